//go:build integration

package morphlines

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"sluice/integration/java"
	"sluice/integration/server"
	"sluice/internal/hocon"
)

var documents = []string{
	"", "a : 1, b = two words, c { d : [1, 2.50, true, null, ] }", "{\r\n a : 1 // one\r\n # two\r\n b : /x/y-z.txt\r\n}",
	`a : """x "y" \d""""`, "a : \"\"\"two\nlines\"\"\" more", `a.b."c.d" : 1, a { e : "\u00e9\n" }`, "a b : 1, 3.14 : pi, true : 1",
	"a : 1\n, b : 2", "a\n:\n1", "a : 10.0bar, b : 1e3, c : 007, d : -, e : 1.2.3, f : truefoo, g : 2026-03-01, h : 5.",
	"a { x : 1 }, a : 5, a { y : 2 }", "a { b { x : 1 } }, a { b : 5, b { y : 2 } }", "a : [1] [2], b : {x : 1} {y : 2}",
	"a : ${b}, b : ${c} x, c : 1", "a : ${?none}, b : [${?none}], c : x${?none}y, d : 1, d : ${?none}", `a : "${b}"`,
	"a : [1], a += 2, a += [3], b += x", "a { b : [1] }, a { b += 2, b += 3 }", "p : a, p : ${p}/b, p : ${p}/c",
	"a { x : 1, y : ${a.x} }", "base { x : 1 }, a : ${base} { y : ${base.x} }, a { z : 3 }", "a { b : ${c.d} , e : 1 }, c { d : 2, f : ${a.e} }",
	"a : ${none}, a : 1", "a : { b : { c : 1 } }, a : ${a.b}, a { d : 2 }",

	"a : {", "a : [1", "a : 1 }", "a : [1,,2]", "a : [,1]", "a", "a :", "a..b : 1", ".a : 1", `a : "\d"`, `a : "x`, `a : """x`, "a : http://x",
	"a : ${none}", "a : ${a}", "a : ${b}, b : ${a}", "a { b : ${a} }", "a : {} []", "a : 1, a += 2", "a : x*", "a : 1 b : 2", "a : [{ b += 1 }]",
}

// document has substitutions only of keys that come earlier in the alphabet, or of
// the key itself, since HOCON leaves open what a cycle through several keys gives.
func (g generator) document() string {
	keys := []string{"a", "b", "c", "d"}
	return g.several(7, g.pick("\n", ", ", " # note\n", "\r\n"), func() string {
		n := g.IntN(len(keys))
		key := keys[n] + g.pick("", "", ".x", ".y", `."x"`)
		switch g.IntN(12) {
		case 0:
			return "list += " + g.hocon(1, keys)
		case 1:
			return "path = ${?path}/" + g.pick("x", "1")
		}
		return key + g.pick(" : ", "=", ":\n") + g.hocon(2, keys[:n])
	})
}

func (g generator) hocon(depth int, known []string) string {
	substitution := func() string { return "${" + g.pick("?", "?", "?", "") + g.pick(known...) + g.pick("", "", ".x") + "}" }
	inner := func() string { return g.hocon(depth-1, known) }
	switch n := g.IntN(8); {
	case n < 2 && depth > 0:
		return "{" + g.several(3, g.pick(",", "\n"), func() string { return g.pick("x", "y", "x.y") + " : " + inner() }) + "}"
	case n == 2 && depth > 0:
		return "[" + g.several(3, g.pick(",", "\n"), inner) + "]"
	case n == 3 && len(known) > 0:
		return substitution()
	case n == 4 && len(known) > 0:
		return substitution() + g.pick(" { y : 1 }", " [1]", " text", "-x")
	}
	return g.pick("1", "2.5", "true", "null", "UTF-8", "two  words", `"q\t"`, `"""r\"""`, `1 "a" null`, "/a/b")
}

// TestHOCONAgainstTypesafe gives written and generated documents to Typesafe Config and to us.
func TestHOCONAgainstTypesafe(t *testing.T) {
	server.Debian(t, "libtypesafe-config-java")
	own, err := os.ReadFile(morphlinesFile)
	if err != nil {
		t.Fatal(err)
	}
	all, g := append([]string{string(own)}, documents...), generator{rand.New(rand.NewPCG(6, 1))}
	for range 5000 {
		all = append(all, g.document())
	}
	answers := strings.Split(java.Run(t, "/usr/share/java/typesafe-config.jar", "testdata/HoconOracle.java", strings.Join(all, "\x00")), "\n")
	var differences []string
	accepted, lenient := 0, 0
	for i, text := range all {
		got, want := `"refused"`, canonical(t, answers[i])
		v, err := hocon.Options{}.Parse("test", text)
		if err == nil {
			got = canonical(t, v.Record().String())
			accepted++
		}
		switch {
		case got == want, want == `"broken"`:
		case i > len(documents) && want == `"refused"`:
			lenient++ // it also resolves some values that a later one hides, and may find a mistake there
		default:
			differences = append(differences, fmt.Sprintf("%q\n got %s\nwant %s", text, got, want))
		}
	}
	t.Logf("%d of %d documents are valid; only we accept %d", accepted, len(all), lenient)
	if accepted < len(all)/2 || lenient > len(all)/50 {
		t.Error("too few of the documents test anything")
	}
	report(t, differences)
}
