package step

import (
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/record"
)

var arrival = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// run takes one line through steps and says what became of it: its fields as
// JSON, "dropped", "failed: reason", or "error: reason" if a step did not build.
func run(t *testing.T, line string, steps ...component.StepOptions) string {
	t.Helper()
	scope := &component.Scope{Env: component.Env{Dir: t.TempDir()}, Flow: "test", Shape: component.LineShape()}
	arena := new(record.Arena)
	origin := &record.Origin{Source: "src", File: "/logs/a.log", Host: "host1"}
	records := []*record.Record{arena.Line(line, &record.Record{Time: arrival, Origin: origin})}
	for _, options := range steps {
		step, err := options.Build(scope)
		if err != nil {
			return "error: " + err.Error()
		}
		out := &component.Output{Arena: arena}
		if router, ok := step.(component.Router); ok {
			out.Routed = make([][]*record.Record, len(router.Routes()))
		}
		step.Process(records, out)
		if len(out.Failed) > 0 {
			return "failed: " + out.Failed[0].Err.Error()
		}
		if out.Drops > 0 {
			return "dropped"
		}
		records = out.Kept
	}
	var results []string
	for _, r := range records {
		results = append(results, record.Map(r.Fields).String())
		for _, f := range r.Fields {
			if !scope.Shape.Open && scope.Shape.Index(f.Name) < 0 {
				t.Errorf("field %q is not in the declared shape %v", f.Name, scope.Shape.Fields)
			}
		}
	}
	return strings.Join(results, "\n")
}

// expect fails the test unless run gives want.
func expect(t *testing.T, line, want string, steps ...component.StepOptions) {
	t.Helper()
	if got := run(t, line, steps...); got != want {
		t.Errorf("on %q\n got %s\nwant %s", line, got, want)
	}
}
