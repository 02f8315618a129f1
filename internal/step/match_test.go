package step

import (
	"slices"
	"strings"
	"testing"

	"sluice/component"
)

func TestMatchAndExclude(t *testing.T) {
	f := func(line string, found bool, patterns ...string) {
		t.Helper()
		match, exclude := `{"message":"`+line+`"}`, "dropped"
		if !found {
			match, exclude = exclude, match
		}
		expect(t, line, match, &Match{Pattern: patterns})
		expect(t, line, exclude, &Exclude{Pattern: patterns})
	}
	f("a WARN b", true, ` WARN `)
	f("a warn b", false, ` WARN `)
	f("a warn b", true, `ERROR`, `(?i)WARN`)
	f("user=alice2", false, `user=alice\b`)
	f("from 192.0.2.7", true, `from %{IP}$`)
	f("from 192.0.2.777", false, `from %{IP}$`)
}

func TestMatchAfterParsing(t *testing.T) {
	parse := grokOf(`%{WORD:verb}(?: %{INT:status:int})?`)
	expect(t, "GET 503 slow", `{"verb":"GET","status":503}`, parse, &Match{Pattern: []string{`slow`}})
	expect(t, "GET 503", `{"verb":"GET","status":503}`, parse, &Match{Pattern: []string{`^5`}, Field: "status"})
	expect(t, "GET", "dropped", parse, &Match{Pattern: []string{`^`}, Field: "status"})
	expect(t, "GET", `{"verb":"GET"}`, parse, &Exclude{Pattern: []string{`^`}, Field: "status"})
}

func TestMatchMistakes(t *testing.T) {
	expect(t, "a", `error: missing ); write \( for the character`, &Match{Pattern: []string{`a`, `(`}})
	expect(t, "a", `error: there must be at least one pattern`, &Exclude{})

	const slow = `^(a|aa)+\1$`
	line := strings.Repeat("a", 200) + "!"
	expect(t, line, "failed: gave up on '"+slow+"': the pattern backtracks too much on this text", &Exclude{Pattern: []string{slow}})
	expect(t, line, "dropped", &Exclude{Pattern: []string{slow, `!`}})
}

func TestMatchNeedles(t *testing.T) {
	f := func(options component.StepOptions, want ...string) {
		t.Helper()
		step, err := options.Build(&component.Scope{Shape: component.LineShape()})
		if err != nil {
			t.Fatal(err)
		}
		if got := step.(component.Selector).Needles(); !slices.Equal(got, want) {
			t.Errorf("%+v: got %q, want %q", options, got, want)
		}
	}
	f(&Match{Pattern: []string{` WARN `, `user=\w+`}}, " WARN ", "user=")
	f(&Match{Pattern: []string{` WARN `, `\d`}})
	f(&Match{Pattern: []string{` WARN `}, Field: "_file"})
	f(&Exclude{Pattern: []string{` WARN `}})
}
