package jsonpath

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"sluice/component"
	"sluice/record"
)

const sample = `{"id":7,"tags":["a","b","c"],"none":null,"a.b":1,
	"rows":[{"n":1,"s":"x","l":[1,2]},{"n":2.50,"s":"Xy","l":[]},{"n":"3","m":{"n":4}}]}`

func parse(t testing.TB, text string) record.Value {
	t.Helper()
	doc, err := Parse(text, new(record.Arena))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestRead(t *testing.T) {
	doc := parse(t, sample)
	check := func(text, want string) {
		t.Helper()
		got := "not found"
		path, err := Compile(text)
		if at, ok := errors.AsType[*component.TextError](err); ok {
			got = fmt.Sprintf("%d: %v", at.Offset, err)
		} else if v, found, _ := path.Read(doc, new(record.Arena)); found {
			got = string(v.AppendJSON(nil))
		}
		if got != want {
			t.Errorf("%.80s\n got %s\nwant %s", text, got, want)
		}
	}
	check("$.id", "7")
	check("rows[-1].m.n", "4")
	check("$['a.b']", "1")
	check("$.none", "null")
	check("$.ID", "not found")
	check("$.tags[3]", "not found")
	check("$.absent[*]", "not found")
	check("$.rows[*].absent", "[]")
	check("$['id','absent','none']", `{"id":7,"none":null}`)
	check("$.tags[0,2]", `["a","c"]`)
	check("$.tags[-2:]", `["b","c"]`)
	check("$.tags[:-2]", `["a"]`)
	check("$..n", `[1,2.50,"3",4]`)
	check("$..[?(@.n > 2)].n", "[2.50,4]")
	check("$..[0].s", `["x"]`)
	check("$.rows[?(@.n == 3 || @.s =~ /x./i && !(@.l size 2))].n", `[2.50,"3"]`)
	check("$.rows[?(@.s in ['x', 'z'])].n", "[1]")
	check("$.rows[?(@.l subsetof [1] )].n", "[2.50]")
	check("$.rows[?(!@.s)].n", `["3"]`)
	check("$.rows[?(@.l[?(@ > 1)])].n", "[1]")
	check("$.rows[?(@.n < $.id && @.l.length() > 0)].s", `["x"]`)
	check("$.tags.length()", "3")
	check("$.rows[*].l.length()", "[2,0]")
	check("$..l.length()", "2")
	check("$..n.sum()", "7.5")
	check("$.max($.id, 9)", "9.0")
	check("$.tags.avg()", "not found")
	check("$.rows[0].keys()", `["n","s","l"]`)
	check("$.tags.concat('!')", `"abc!"`)
	check("$.tags.last()", `"c"`)

	check("$.", "2: expected a name, but the path ends")
	check("$.a b", `4: expected ".", "[" or the end of the path, not "b"`)
	check("$[1x]", `2: "1x" is not an index`)
	check("$['a]", "2: expected a closing ' for this string")
	check("$.a.lengt()", `4: unknown function "lengt"; did you mean "length"?`)
	check("$[?(@.a == x)]", `11: expected a path, a number, 'text' in quotes, true, false or null, not "x"`)
	check("$[?(@.a contain 'x')]", `8: unknown operator "contain"; did you mean "contains"?`)
	check("$[?"+strings.Repeat("(", 10000), "204: the path nests more than 200 deep")
	check("$"+strings.Repeat(".a", 10000), "403: the path has more than 200 parts")
}

func TestEdit(t *testing.T) {
	check := func(edit Edit, text, want string) {
		t.Helper()
		path, err := Compile(text)
		if err != nil {
			t.Fatal(err)
		}
		doc, err := path.Edit(parse(t, `{"a":[1,{"a":[]},3],"b":null}`), edit, "k", record.Int(0), new(record.Arena))
		if got := doc.String(); err == nil && got != want || err != nil && err.Error() != want {
			t.Errorf("%s\n got %s, %v\nwant %s", text, got, err, want)
		}
	}
	check(Set, "$.a[?(@ > 1)]", `{"a":[1,{"a":[]},0],"b":null}`)
	check(Delete, "$.a[0,2,0]", `{"a":[{"a":[]}],"b":null}`)
	check(Delete, "$['a','b']", `{}`)
	check(Add, "$..a", `{"a":[1,{"a":[0]},3,0],"b":null}`)
	check(Put, "$", `{"a":[1,{"a":[]},3],"b":null,"k":0}`)
	check(Put, "$.a", ErrUnsuitable.Error())
	check(Delete, "$", ErrUnsuitable.Error())
	check(Set, "$.c", ErrNotFound.Error())
}

func TestWorkIsBounded(t *testing.T) {
	path, _ := Compile("$..*..*..*..*..x")
	doc := parse(t, strings.Repeat("[", 500)+strings.Repeat("]", 500))
	if _, _, err := path.Read(doc, new(record.Arena)); !errors.Is(err, ErrBudget) {
		t.Errorf("got %v", err)
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{
		"$..rows[1:][*]['n',\"\\u0073\"]", "rows[?(@.n >= 1.5 && !(@.s =~ /x\\/.*/i) || @.l anyof [1, {'a': null}])].l[0,-1]", "$..n.sum($.id, 2)",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := Compile(text)
		if err != nil {
			if at, ok := errors.AsType[*component.TextError](err); !ok || at.Offset > len(text) {
				t.Fatalf("the error has no place in the text: %v", err)
			}
			return
		}
		doc, arena := parse(t, sample), new(record.Arena)
		before := doc.String()
		if v, found, _ := path.Read(doc, arena); found && !path.Definite() && v.Kind() != record.KindList || doc.String() != before {
			t.Fatalf("reading gave %v, and left %v", v, doc)
		}
		if edited, err := path.Edit(doc, Delete, "", record.Value{}, arena); err == nil && len(edited.String()) >= len(before) {
			t.Fatalf("deleting left %v", edited)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, text := range []string{"$.rows[1].s", "$.rows[?(@.n > 1)].s", "$..n"} {
		b.Run(text, func(b *testing.B) {
			path, _ := Compile(text)
			doc, arena := parse(b, sample), new(record.Arena)
			b.ReportAllocs()
			for b.Loop() {
				arena.Reset()
				if _, found, err := path.Read(doc, arena); !found {
					b.Fatal(err)
				}
			}
		})
	}
}
