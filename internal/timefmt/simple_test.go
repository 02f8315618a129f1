package timefmt

import (
	"testing"
	"time"
)

func TestSimpleDate(t *testing.T) {
	berlin, err := Zone("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	out, err := CompileSimpleDate("[yyyy-MM-dd HH:mm:ss.S]")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ pattern, text, want string }{
		{"yyyy-MM-dd Z", "2026-13-32 +0000", "[2027-02-01 00:00:00.0]"},
		{"MMM d hh:mm:ss.SSS", "Mar  2 12:30:00.5", "[1970-03-01 23:30:00.5]"},
		{"yyMMdd h a", "990301 1 PM", "[2099-03-01 12:00:00.0]"},
		{"yyyy-MM-dd HH:mm", "2026-10-25 02:30", "[2026-10-25 01:30:00.0]"},
		{"yyyy-MM-dd", "2026-03-01 and more", ""},
	} {
		in, err := CompileSimpleDate(c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if at, ok := in.Parse(c.text, berlin); ok {
			got = string(out.Append(nil, at.In(time.UTC)))
		}
		if got != c.want {
			t.Errorf("%q as %s: got %q, want %q", c.text, c.pattern, got, c.want)
		}
	}
}
