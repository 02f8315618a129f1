package step

import "testing"

func TestRename(t *testing.T) {
	check := func(want string, names ...string) {
		t.Helper()
		expect(t, `{"a":1,"b":2,"m":{"k":3}}`, want, asJSON, &Rename{textPairs(names...)})
	}
	check(`{"c":1,"b":2,"m":{"k":3}}`, "A", "c", "missing", "b")
	check(`{"b":1,"a":2,"m":{"k":3}}`, "a", "b", "b", "a")
	check(`failed: cannot rename "a": the record already has a field "b"; remove that first`, "a", "b")
	check(`failed: cannot rename "b": the record already has a field "a"; remove that first`, "b", "a")
	check(`failed: cannot rename "a": the record already has a field "c"; remove that first`, "a", "c", "b", "c")
	check(`failed: cannot rename "m.k", which is an attribute or inside a map; copy it with set`, "m.k", "k")
	check("error: _host is a built-in, and cannot be the name of a field", "a", "_host")
	check(`error: expected a new name for "a"; the remove step takes a field out`, "a", "")
	expect(t, "x", `{"line":"x"}`, &Rename{textPairs("message", "line")})
	if r, out := processFields(t, &Rename{textPairs("b", "c")}, "a", "1"); out.Kept[0] != r {
		t.Error("renaming nothing made a new record")
	}
	if _, out := processFields(t, &Rename{textPairs("a", "c")}, "a", "1"); out.Kept[0].Fields[0].Name != "c" {
		t.Errorf("got %v", out.Kept[0].Fields)
	}
}
