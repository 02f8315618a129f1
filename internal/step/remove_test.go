package step

import "testing"

func TestRemove(t *testing.T) {
	check := func(want string, fields ...string) {
		t.Helper()
		expect(t, `{"a":1,"b":2,"m":{"k":3,"n":{"p":4}}}`, want, asJSON, &Remove{fields})
	}
	check(`{"b":2}`, "A", "m", "missing")
	check(`{"a":1,"b":2,"m":{"n":{}}}`, "m.k", "m.n.p", "a.x")
	check("error: _raw is a built-in, which every record has; only fields can be removed or renamed", "_raw")
	expect(t, "x", `error: no step before this one produces a field "b"; the choices are message, a`,
		&Set{textPairs("a", "1", "b", "2")}, &Remove{[]string{"b"}}, &Where{"b = 2"})
	if r, out := processFields(t, &Remove{[]string{"b"}}, "a", "1"); out.Kept[0] != r {
		t.Error("removing nothing made a new record")
	}
	if _, out := processFields(t, &Remove{[]string{"a", "b"}}, "a", "1", "b", "2", "c", "3"); len(out.Kept[0].Fields) != 1 {
		t.Errorf("got %v", out.Kept[0].Fields)
	}
}
