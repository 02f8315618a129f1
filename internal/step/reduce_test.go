package step

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/config"
	"sluice/record"
)

// reducer is steps built from flags, as a user writes them, and what has come out of them.
type reducer struct {
	t     testing.TB
	scope *component.Scope
	steps []component.Step
	arena record.Arena

	kept, dropped []*record.Record
	failed        []component.Failure
	tolerated     int
}

var reducerOrigin = &record.Origin{Source: "src", File: "/logs/a.log", Host: "host1"}

// buildReducer takes flags such as "json" and "dedupe {key: a}".
func buildReducer(t testing.TB, flags ...string) (*reducer, error) {
	types := []component.Type[component.StepOptions]{
		JSONType, GrokType, SetType, RemoveType, WhereType, RouteType, DedupeType, ThrottleType, SampleType,
		MaskType, LookupType, GeoIPType, UserAgentType, IfType, TryType, ScriptType,
	}
	d := &reducer{t: t, scope: &component.Scope{Flow: "test", Shape: component.LineShape()}}
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, " ")
		cfg, problems := config.StepFromFlag(name, value, types)
		if len(problems) > 0 {
			return nil, problems
		}
		step, err := cfg.Options.Build(d.scope)
		if err != nil {
			return nil, cfg.Place.Explain(err)
		}
		d.steps = append(d.steps, step)
	}
	return d, nil
}

func newReducer(t testing.TB, flags ...string) *reducer {
	t.Helper()
	d, err := buildReducer(t, flags...)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// reducerRefuses checks that the flags do not build, and why.
func reducerRefuses(t *testing.T, want string, flags ...string) {
	t.Helper()
	if _, err := buildReducer(t, flags...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%q\n got %v\nwant %s", flags, err, want)
	}
}

// records makes a record of each line. One that starts with "12s " has a time so long after arrival.
func (d *reducer) records(lines ...string) (records []*record.Record) {
	for _, line := range lines {
		like := record.Record{Time: arrival, Origin: reducerOrigin}
		if first, rest, ok := strings.Cut(line, " "); ok {
			if after, err := time.ParseDuration(first); err == nil {
				like.Time, line = arrival.Add(after), rest
			}
		}
		records = append(records, d.arena.Line(line, &like))
	}
	return records
}

func (d *reducer) output() *component.Output {
	return &component.Output{Arena: &d.arena, Origin: reducerOrigin, WantDropped: true}
}

func (d *reducer) feed(lines ...string) *reducer { return d.process(d.records(lines...), d.steps) }

func (d *reducer) process(records []*record.Record, steps []component.Step) *reducer {
	for _, step := range steps {
		out := d.output()
		step.Process(records, out)
		records, d.dropped, d.failed = out.Kept, append(d.dropped, out.Dropped...), append(d.failed, out.Failed...)
		d.tolerated += out.Tolerated
	}
	d.kept = append(d.kept, records...)
	return d
}

// tick comes at so long after arrival, by the wall clock.
func (d *reducer) tick(after time.Duration, final bool) *reducer {
	for i, step := range d.steps {
		for s, more := step.(component.Stateful); more; {
			out := d.output()
			more = s.Tick(arrival.Add(after), final, out)
			d.process(out.Kept, d.steps[i+1:])
		}
	}
	return d
}

func (d *reducer) finish() *reducer { return d.tick(0, true) }

// take returns what was kept and then what failed since the last call, one to a line.
func (d *reducer) take() string {
	d.t.Helper()
	var lines []string
	for _, r := range d.kept {
		lines = append(lines, record.Map(r.Fields).String())
		for _, f := range r.Fields {
			if shape := d.scope.Shape; !shape.Open && shape.Index(f.Name) < 0 {
				d.t.Errorf("field %q is not in the declared shape %v", f.Name, shape.Fields)
			}
		}
	}
	for _, f := range d.failed {
		lines = append(lines, fmt.Sprintf("failed %s: %v", record.Map(f.Record.Fields), f.Err))
	}
	d.kept, d.failed = nil, nil
	return strings.Join(lines, "\n")
}

func (d *reducer) expect(want ...string) *reducer {
	d.t.Helper()
	if got := d.take(); got != strings.Join(want, "\n") {
		d.t.Errorf("got\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
	return d
}

// lastStepLoop returns a function that takes the lines, parsed already, through the last step.
func (d *reducer) lastStepLoop(lines ...string) func() {
	last := len(d.steps) - 1
	in, out := d.process(d.records(lines...), d.steps[:last]).kept, &component.Output{Arena: new(record.Arena), Origin: reducerOrigin}
	return func() {
		out.Arena.Reset()
		out.Reset()
		d.steps[last].Process(in, out)
	}
}

func (d *reducer) expectNoAllocation(lines ...string) {
	d.t.Helper()
	// The race detector empties pools at random, so only what grows with the batch counts.
	const copies = 200
	var many []string
	for range copies {
		many = append(many, lines...)
	}
	loop := d.lastStepLoop(many...)
	for range 5 {
		loop()
	}
	if n := testing.AllocsPerRun(10, loop); n >= copies {
		d.t.Errorf("%v allocations for %d records", n, len(many))
	}
}

func reducerFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func BenchmarkReduce(b *testing.B) {
	const (
		parse = "grok %{COMBINEDAPACHELOG}"
		rules = "mask emails,cards,ips,tokens"
		line  = `%s - - [01/Mar/2026:12:00:%02d +0000] "GET /shop/items/%d?colour=red&size=large HTTP/1.1" 200 5120 ` +
			`"https://example.com/shop/index.html" "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"`
	)
	for _, c := range []struct {
		name, client string
		flags        []string
	}{
		{"dedupe", "web", []string{"dedupe"}},
		{"dedupe by key", "web", []string{parse, "dedupe request"}},
		{"throttle", "web", []string{"throttle 10"}},
		{"sample", "web", []string{"sample 10"}},
		{"sample by key", "web", []string{parse, "sample {rate: 10, key: request}"}},
		{"mask clean line", "web", []string{rules}},
		{"mask clean line of emails", "web", []string{"mask emails"}},
		{"mask clean fields", "web", []string{parse, rules}},
		{"mask line", "192.0.2.7", []string{rules}},
		{"mask field by hash", "192.0.2.7", []string{parse, "mask {fields: clientip, key: k}"}},
		{"lookup", "web", []string{parse, "lookup " + reducerFile(b, "t.csv", "response,meaning\n200,OK\n")}},
		{"geoip", "192.0.2.7", []string{parse, "geoip " + geoTestFile(b, "Test-City", geoTestCity("Aville"))}},
		{"user_agent", "web", []string{parse, "user_agent"}},
		{"if", "web", []string{parse, "if {condition: response = 200, then: [set: {ok: true}]}"}},
		{"script", "web", []string{parse, `script record["ok"] = record["response"] == "200"`}},
	} {
		b.Run(c.name, func(b *testing.B) {
			lines := make([]string, 256)
			for i := range lines {
				lines[i] = fmt.Sprintf(line, c.client, i%60, i)
			}
			loop := newReducer(b, c.flags...).lastStepLoop(lines...)
			loop()
			b.ReportAllocs()
			for b.Loop() {
				loop()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(lines)), "ns/record")
		})
	}
}
