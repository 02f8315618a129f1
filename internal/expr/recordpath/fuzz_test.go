package recordpath_test

import (
	"errors"
	"testing"

	"sluice/component"
	"sluice/internal/expr/recordpath"
	"sluice/internal/jsonpath"
	"sluice/record"
)

// What paths select is tested through RPATH, in the scripts of package lang.

const document = `{"a": [{"b": 1, "c": [2, 3]}, {"b": "x"}], "d": {"e": null}}`

func lastArgument(string, []record.Value) (recordpath.Function, error) {
	return func(_ *record.Arena, args []record.Value) (record.Value, error) { return args[len(args)-1], nil }, nil
}

func selectIn(t *testing.T, path *recordpath.Path) (record.Value, error) {
	arena := new(record.Arena)
	root, err := jsonpath.Parse(document, arena)
	if err != nil {
		t.Fatal(err)
	}
	values, err := path.Select([]record.Value{root}, arena)
	if root.String() != `{"a":[{"b":1,"c":[2,3]},{"b":"x"}],"d":{"e":null}}` {
		t.Errorf("selecting changed the record to %s", root)
	}
	return record.List(values), err
}

func TestAnchored(t *testing.T) {
	path, err := recordpath.Compile("anchored(/a, /b)", lastArgument)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := selectIn(t, path); got.String() != `[1,"x"]` || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{"/a[0, -1..1]/b", "//c[*][. > 2]/..", `/d['e', "f\n"]`, "f(count(/*), fieldName(.), 1.5)", "anchored(/a, /b)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := recordpath.Compile(text, lastArgument)
		if err != nil {
			if at, ok := errors.AsType[*component.TextError](err); !ok || at.Offset < 0 || at.Offset > len(text) {
				t.Fatalf("the error has no place in the text: %v", err)
			}
			return
		}
		first, _ := selectIn(t, path)
		if again, _ := selectIn(t, path); first.String() != again.String() {
			t.Errorf("selected %s, and then %s", first, again)
		}
	})
}
