package morphline

import (
	"testing"

	"sluice/component"
	"sluice/record"
)

func BenchmarkGrok(b *testing.B) {
	const line = `192.0.2.8 - ann [02/Mar/2026:09:00:16 +0000] "GET /orders/12?view=full HTTP/1.1" 200 512 "https://example.org/" "Mozilla/5.0 (X11; Linux x86_64)"`
	step, err := (&Options{Commands: `[{readLine {}}, {grok.expressions.message : """^(?<host>[^ ]+) (?<ident>[^ ]+) (?<user>[^ ]+) \[(?<time>[^\]]+)\] ` +
		`"(?<method>[^ ]+) (?<path>[^ ]+) (?<protocol>[^"]+)" (?<status>[^ ]+) (?<bytes>[^ ]+) "(?<referer>[^"]*)" "(?<agent>[^"]*)"$"""}, {setValues.message : []}]`,
	}).Build(new(component.Scope))
	if err != nil {
		b.Fatal(err)
	}
	in, out := make([]*record.Record, 100), &component.Output{Arena: new(record.Arena)}
	for i := range in {
		in[i] = new(record.Arena).Line(line, new(record.Record))
	}
	for b.Loop() {
		out.Reset()
		out.Arena.Reset()
		if step.Process(in, out); len(out.Kept) != len(in) {
			b.Fatal(out.Failed[0].Err)
		}
	}
}
