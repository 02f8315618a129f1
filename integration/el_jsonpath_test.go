//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sluice/internal/jsonpath"
	"sluice/record"
)

type pathCase struct {
	Path     string `json:"path"`
	Document string `json:"document"`
}

// TestJSONPathAgainstJayway reads generated paths from generated documents. A
// path that is not found is an error in Jayway, and counts as one here.
func TestJSONPathAgainstJayway(t *testing.T) {
	g := pathGenerator{rand.New(rand.NewPCG(4, 2))}
	cases := make([]pathCase, 30000)
	for i := range cases {
		cases[i] = pathCase{g.path(), g.container(0)}
	}
	var same, found, unexplained int
	intended := map[string]int{}
	for i, theirs := range askNiFi(t, "1.28.1", cases) {
		c := cases[i]
		theirs.Value = pathCanonical(theirs.Value)
		if ours := c.read(t); ours.agrees(theirs) {
			if same++; ours.Error == "" && ours.Value != "[]" {
				found++
			}
		} else if reason := c.intended(ours, theirs); reason != "" {
			intended[reason]++
		} else if unexplained++; unexplained <= 30 {
			t.Errorf("%s\n  on     %s\n  ours   %.200v\n  Jayway %.200v", c.Path, c.Document, ours, theirs)
		}
	}
	t.Logf("%d paths agree, %d of them on something found; intended differences: %v", same, found, intended)
	if unexplained > 0 || found < 5000 {
		t.Errorf("expected 5,000 to find the same, and no differences but the intended; %d differ", unexplained)
	}
}

func (c pathCase) read(t *testing.T) elAnswer {
	arena := new(record.Arena)
	path, err := jsonpath.Compile(c.Path)
	if err != nil {
		t.Fatalf("%s: %v", c.Path, err)
	}
	doc, err := jsonpath.Parse(c.Document, arena)
	if err != nil {
		t.Fatal(err)
	}
	v, found, err := path.Read(doc, arena)
	if !found {
		return elAnswer{Error: fmt.Sprint("not found: ", err)}
	}
	return elAnswer{Value: pathCanonical(string(v.AppendJSON(nil)))}
}

// pathCanonical settles how numbers and strings are spelt.
func pathCanonical(text string) string {
	var v any
	if json.Unmarshal([]byte(text), &v) != nil {
		return text
	}
	canonical, _ := json.Marshal(v)
	return string(canonical)
}

type pathGenerator struct{ *rand.Rand }

func (g pathGenerator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g pathGenerator) container(depth int) string {
	var members []string
	if g.IntN(5) < 2 {
		for range g.IntN(5) {
			members = append(members, g.value(depth+1))
		}
		return "[" + strings.Join(members, ",") + "]"
	}
	for _, i := range g.Perm(3)[:min(g.IntN(6), 3)] {
		members = append(members, `"`+[]string{"a", "b", "é"}[i]+`":`+g.value(depth+1))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (g pathGenerator) value(depth int) string {
	if g.IntN(4) >= depth+g.IntN(2) {
		return g.container(depth)
	}
	return g.pick("0", "1", "2", "-3", "1.5", "2.0", "9007199254740993", `"1"`, `"x"`, `"Xy"`, `""`, `"é😀"`, "true", "false", "null")
}

func (g pathGenerator) path() string {
	path := "$"
	for range g.IntN(3) + g.IntN(2) {
		switch g.IntN(14) {
		case 0:
			path += ".." + g.pick("a", "b", "a", "*", "[0]", "['a','b']", "[?("+g.condition(0)+")]")
		case 1, 2, 3:
			path += g.pick(".*", "[*]")
		case 4:
			path += g.pick("[0]", "[1]", "[-1]", "[7]", "[0,2]", "[ 1 , -2 ]")
		case 5:
			path += g.pick("[1:]", "[:2]", "[-2:]", "[:-1]", "[1:3]", "[-2:1]", "[1:-1]")
		case 6, 7, 8, 9:
			path += "[?(" + g.condition(0) + ")]"
		default:
			path += g.pick(".a", ".a", ".b", ".é", "['a']", `["b"]`, `['\u00e9']`, "['a','b']")
		}
	}
	if g.IntN(6) == 0 {
		path += g.pick(".length()", ".length()", ".size()", ".keys()", ".sum()", ".min()", ".max()", ".avg()", ".stddev()",
			".first()", ".last()", ".index(1)", ".index(-1)", `.concat("-")`, ".append(5)", ".sum(1, 2)")
	}
	if rest, ok := strings.CutPrefix(path, "$.a"); ok && g.IntN(5) == 0 && !strings.HasPrefix(rest, "ppend") && !strings.HasPrefix(rest, "vg") {
		return "a" + rest
	}
	return path
}

func (g pathGenerator) condition(depth int) string {
	left := g.pick("@", "@", "@.a", "@.a", "@.b", "@['é']", "@.a.b", "@[0]", "@.a.length()", "$.a", "@.*")
	switch n := g.IntN(16); {
	case n < 2 && depth < 2:
		return g.condition(depth+1) + g.pick(" && ", " || ") + g.condition(depth+1)
	case n == 2 && depth < 2:
		return g.pick("(", "!(") + g.condition(depth+1) + ")"
	case n < 5:
		return g.pick("", "!") + g.pick("@.a", "@.b", "@.a.b", "@[1]", "@.*")
	case n == 5:
		return left + " =~ " + g.pick("/x.*/", "/x.*/i", `/\d+/`, "/é./", `/true|a\/b/`, "/.*/")
	case n == 6:
		return left + g.pick(" in ", " nin ", " subsetof ", " anyof ", " noneof ") + g.pick("[1, 2]", "['x', '1', null, true]", "[]", "$.b")
	case n == 7:
		return left + g.pick(" size 2", " size 3", " empty true", " empty false", " contains 'y'", " contains 1")
	}
	return left + g.pick(" == ", "==", " != ", " < ", " <= ", ">", " >= ", " === ", " !== ") + g.pick("1", "2", "1.5", "-3", "'x'", `"1"`, "true", "null", "@.b", "9007199254740992")
}
