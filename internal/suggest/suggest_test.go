package suggest

import "testing"

func TestHint(t *testing.T) {
	check := func(name, want string, known ...string) {
		t.Helper()
		if got := Hint(name, known); got != want {
			t.Errorf("Hint(%q, %q) = %q, want %q", name, known, got, want)
		}
	}
	check("patern", `; did you mean "pattern"?`, "field", "pattern")
	check("WROD", `; did you mean "WORD"?`, "PROG", "WORD")
	check("Paths", `; did you mean "paths"?`, "path", "paths")
	check("status", "; the choices are verb, response", "verb", "response")
	check("x", "")
}
