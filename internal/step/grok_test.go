package step

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/component"
	"sluice/record"
)

func grokOf(patterns ...string) *Grok {
	return &Grok{Input: Input{Field: record.Message}, Pattern: patterns}
}

func TestGrok(t *testing.T) {
	f := func(pattern, line, want string) {
		t.Helper()
		expect(t, line, want, grokOf(pattern))
	}
	f(`%{WORD:verb} (?<rest>.+)`, "- GET /a b", `{"verb":"GET","rest":"/a b"}`)
	f(`%{WORD:level} %{GREEDYDATA:message}`, "INFO up", `{"level":"INFO","message":"up"}`)
	f(`(%{INT:n}|%{WORD:w})`, "word", `{"w":"word"}`)
	f(`"%{DATA:a}" "%{DATA:b}"`, `"" "x"`, `{"b":"x"}`)
	f(`%{INT:n:int} %{WORD:n} %{DATA:n}$`, "1 b ", `{"n":[1,"b"]}`)
	f(`%{WORD:[a][b]} %{WORD:[c]} %{INT:[a][d][e]:int}(?<[f][g]>!)?`, "x y 1", `{"a":{"b":"x","d":{"e":1}},"c":"y"}`)
	f(`%{WORD:a.b}`, "x", `{"a.b":"x"}`)
	f(`^(%{INT})$`, "12", `{"message":"12"}`)
	f(`(?<=id=)(?>(?<id>\d+))(?!x)`, "id=12x id=34", `{"id":"34"}`)
	f(`^at %{GREEDYDATA:place}$`, "oops\nat home\nmore", `{"place":"home"}`)
	f(`(?m)oops%{GREEDYDATA:trace}`, "oops\nat home", `{"trace":"\nat home"}`)
	f(`%{IP:ip}`, "none", `failed: no match for the pattern '%{IP:ip}'`)
	f(`%{WORD:_time}`, "x", `error: _time is a built-in, and cannot be the name of a field`)
	f(`%{WORDS:w}`, "x", `error: there is no grok pattern "WORDS"; did you mean "WORD"?`)
}

func TestGrokConversions(t *testing.T) {
	f := func(kind, text, want string) {
		t.Helper()
		expect(t, text, want, grokOf("%{GREEDYDATA:n:"+kind+"}"))
	}
	f("int", " +007", `{"n":7}`)
	f("int", "-5.00", `{"n":-5}`)
	f("int", "18446744073709551615", `{"n":18446744073709551615}`)
	f("int", "1.5", `failed: field "n": "1.5" is not a whole number`)
	f("int", "-", `failed: field "n": "-" is not a whole number`)
	f("int", "99999999999999999999e1", `failed: field "n": "99999999999999999999e1" is not a whole number`)
	f("float", "-.5", `{"n":-0.5}`)
	f("float", "2e3", `{"n":2000.0}`)
	f("float", "3ms", `failed: field "n": "3ms" is not a number`)
	f("float", "NaN", `failed: field "n": "NaN" is not a number`)
	f("string", "007", `{"n":"007"}`)
}

func TestGrokOptions(t *testing.T) {
	list := grokOf(`^%{INT:n}$`, `^%{WORD:w}$`, `^-$`)
	expect(t, "1", `{"n":"1"}`, list)
	expect(t, "a", `{"w":"a"}`, list)
	expect(t, "-", `{"message":"-"}`, list)
	expect(t, "a b", `failed: no match for the pattern '^%{INT:n}$' or the 2 after it`, list)
	expect(t, "a", `error: there must be at least one pattern`, grokOf())

	first, second := grokOf(`%{WORD:[url][host]}(?: %{NOTSPACE:rest} %{INT:n})?`), grokOf(`:%{INT:[url][port]} ?(?<m>.*)`)
	second.Field = "rest"
	expect(t, "h :80/a 1", `{"url":{"host":"h","port":"80"},"m":"/a","n":"1"}`, first, second)
	expect(t, "h", `failed: the record has no field "rest"`, first, second)

	file := filepath.Join(t.TempDir(), "own")
	if err := os.WriteFile(file, []byte("TICKET %{PROJECT}-\\d+\nPROJECT [a-z]+\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	own := grokOf(`%{TICKET:ticket}`)
	own.Patterns, own.Definitions = []string{file}, component.Pairs{{Key: "PROJECT", Value: record.Text("[A-Z]+")}}
	expect(t, "ab-1 CD-2", `{"ticket":"CD-2"}`, own)
}

func TestGrokShape(t *testing.T) {
	scope := &component.Scope{Shape: component.LineShape()}
	if _, err := grokOf(`%{INT:a} %{INT:[b][c]}`, `%{WORD:d} %{INT:a}`).Build(scope); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(scope.Shape.Fields, []string{"a", "b", "d"}) || scope.Shape.Open {
		t.Errorf("got %+v", scope.Shape)
	}
}

func TestGrokNearMiss(t *testing.T) {
	line := strings.Repeat("ab ", 22_000) + "!"
	const greedy, nested = `%{GREEDYDATA:a} %{GREEDYDATA:b} %{GREEDYDATA:c} \w$`, `^(?<w>\w+ ?)+\k<w>$`
	expect(t, line, "failed: no match for the pattern '"+greedy+"'", grokOf(greedy))
	expect(t, line, "failed: gave up on '"+nested+"': the pattern backtracks too much on this text", grokOf(nested))
}

func TestPatternStepsDoNotAllocate(t *testing.T) {
	like := new(record.Record)
	var in []*record.Record
	for range 500 {
		for _, line := range []string{`192.0.2.7 - - [01/Mar/2026:08:15:00 +0100] "GET / HTTP/1.1" 200 17 "-" "curl"`, "1 2 3.5", `é] "`} {
			in = append(in, new(record.Arena).Line(line, like))
		}
	}
	for _, options := range []component.StepOptions{
		grokOf(`%{COMBINEDAPACHELOG}`, `%{INT:[a][b]:int} %{INT:c} %{NUMBER:c:float}`),
		&Match{Pattern: []string{`(?i)timeout`, `user=%{WORD}`}},
	} {
		step, err := options.Build(&component.Scope{Shape: component.LineShape()})
		if err != nil {
			t.Fatal(err)
		}
		out := &component.Output{Arena: new(record.Arena)}
		process := func() {
			out.Reset()
			out.Arena.Reset()
			step.Process(in, out)
		}
		// The race detector empties pools at random, so take the best of several.
		fewest := testing.AllocsPerRun(1, process)
		for range 30 {
			fewest = min(fewest, testing.AllocsPerRun(1, process))
		}
		if fewest > 0 {
			t.Errorf("%T allocates %v times a batch", options, fewest)
		}
	}
}
