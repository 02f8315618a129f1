package aggregate_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/jsonpath"
	"sluice/internal/step"
	"sluice/record"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// A rig runs a sql step as the engine does, and notes what comes out.
type rig struct {
	t       testing.TB
	options step.SQL
	step    component.Stateful
	out     component.Output
	journal component.Notes
	results []string
}

func build(options step.SQL) (component.Step, error) {
	return options.Build(&component.Scope{Bounded: options.Window == 0, Shape: component.Shape{Open: true}})
}

func newRig(t testing.TB, options step.SQL) *rig {
	r := &rig{t: t, options: options, out: component.Output{Arena: new(record.Arena)}, journal: make(component.Notes)}
	r.restart()
	return r
}

func windowed(t testing.TB, query string) *rig {
	return newRig(t, step.SQL{Query: query, Window: time.Minute, Grace: 10 * time.Second, MaxGroups: 1000})
}

func (r *rig) restart() {
	s, err := build(r.options)
	if err != nil {
		r.t.Fatalf("%s: %v", r.options.Query, err)
	}
	r.step = s.(component.Stateful)
	if err := r.step.Restore(maps.Clone(r.journal)); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) commit() (changes component.Notes, holds bool) {
	changes, holds = r.step.Changes()
	maps.Copy(r.journal, changes)
	maps.DeleteFunc(r.journal, func(_ string, note []byte) bool { return note == nil })
	return changes, holds
}

// parse makes a record of JSON, whose _time is its field t in seconds after noon.
func (r *rig) parse(line string, arena *record.Arena) *record.Record {
	v, err := jsonpath.Parse(line, arena)
	if err != nil {
		r.t.Fatal(err)
	}
	made := &record.Record{Fields: v.Map(), Raw: line, Origin: &record.Origin{File: "a.log"}}
	seconds, _ := made.Get("t")
	made.Time = noon.Add(time.Duration(seconds.Int()) * time.Second)
	return made
}

// feed lends each line to the step and then overwrites it, as the engine does.
func (r *rig) feed(lines ...string) *rig {
	for _, line := range lines {
		arena := r.out.Arena
		lent := append(arena.Buffer(), line...)
		r.step.Process([]*record.Record{r.parse(arena.Seal(lent), arena)}, &r.out)
		r.collect()
		clear(lent)
	}
	return r
}

func (r *rig) tick(now time.Time, final bool) (more bool) {
	more = r.step.Tick(now, final, &r.out)
	r.collect()
	return more
}

func (r *rig) finish() *rig {
	for more := true; more; {
		more = r.tick(noon, true)
	}
	return r
}

// collect writes a row as its values, with times of the one day as mm:ss.
func (r *rig) collect() {
	for _, f := range r.out.Failed {
		r.results = append(r.results, "failed: "+f.Err.Error())
	}
	for _, row := range r.out.Kept {
		var values []string
		for _, f := range row.Fields {
			if t := f.Value.Time(); t.Truncate(time.Hour).Equal(noon) {
				values = append(values, t.Format("04:05"))
			} else {
				values = append(values, string(f.Value.AppendJSON(nil)))
			}
		}
		r.results = append(r.results, strings.Join(values, " "))
	}
	r.out.Reset()
	r.out.Arena.Reset()
}

// expect checks what came out since the last call.
func (r *rig) expect(want string) *rig {
	r.t.Helper()
	if got := strings.Join(r.results, " | "); got != want {
		r.t.Errorf("%s\n got %s\nwant %s", r.options.Query, got, want)
	}
	r.results = nil
	return r
}

func TestQueries(t *testing.T) {
	check := func(query, want string) {
		t.Helper()
		newRig(t, step.SQL{Query: query}).feed(
			`{"verb": "PUT", "bytes": "9", "n": 1, "f": 1.0}`,
			`{"verb": "GET", "bytes": "-", "n": 2, "f": 1}`,
			`{"verb": "GET", "bytes": "100", "n": 5, "f": 2.50}`,
			`{"bytes": "20", "n": 9223372036854775807}`,
			`{"verb": "GET", "bytes": "9", "n": 2, "m": {"k": ["v"]}}`,
		).finish().expect(want)
	}
	check("SELECT verb, COUNT(*), COUNT(f), COUNT(DISTINCT n) GROUP BY verb", `"PUT" 1 1 1 | "GET" 3 2 2 | null 1 0 1`)
	check("SELECT LOWER(verb) AS v, COUNT(*) AS c GROUP BY v HAVING c > 1", `"get" 3`)
	check("SELECT VERB || '!', COUNT(*) * 2 GROUP BY verb ORDER BY COUNT(*) DESC, 1", `"GET!" 6 | "PUT!" 2 | null 2`)
	check("SELECT n / 2 AS n, COUNT(*) WHERE n < 9 GROUP BY 1", "0 1 | 1 2 | 2 1")
	check("SELECT f, COUNT(*) GROUP BY f", "1.0 2 | 2.50 1 | null 2")
	check("SELECT _file, MAX(_time) GROUP BY _file", `"a.log" 00:00`)
	check("SELECT SUM(n) AS n WHERE n < 9 HAVING n > 9", "10")

	check("SELECT SUM(bytes), AVG(bytes), MIN(bytes), MAX(bytes)", `138 34.5 "9" "100"`)
	check("SELECT SUM(n), AVG(n), SUM(f), SUM(DISTINCT bytes)", "9223372036854775817 1844674407370955163 4.5 129")
	check("SELECT VAR_POP(n), VARIANCE(n), STDDEV_POP(n), STDDEV(f) WHERE n IN (2, 5)", "2.0 3.0 1.4142135623730951 1.0606601717798212")
	check("SELECT LISTAGG(verb), LISTAGG(DISTINCT verb, ''), COLLECT(m), ANY_VALUE(m)", `"PUT,GET,GET,GET" "PUTGET" [{"k":["v"]}] {"k":["v"]}`)
	check("SELECT COUNT(*) FILTER (WHERE bytes > 9), EVERY(n > 1), SOME(n > 1)", "2 false true")
	check("SELECT COUNT(*), SUM(TRY_CAST(COALESCE(verb, bytes) AS INTEGER))", "5 20")
	check("SELECT COUNT(*), SUM(n), COLLECT(n) WHERE n < 0", "0 null []")
	check("SELECT verb WHERE n < 0 GROUP BY verb", "")

	check("SELECT bytes ORDER BY bytes DESC", `"100" | "20" | "9" | "9" | "-"`)
	check("SELECT n ORDER BY verb, f DESC NULLS LAST LIMIT 3 OFFSET 1", "2 | 2 | 1")
	check("SELECT DISTINCT verb ORDER BY verb NULLS FIRST FETCH FIRST 2 ROWS ONLY", `null | "GET"`)
	check("SELECT DISTINCT verb OFFSET 1", `"GET" | null`)
	check("SELECT DISTINCT COUNT(*) GROUP BY verb", "1 | 3")
	check("SELECT * ORDER BY n LIMIT 0", "")

	check("SELECT verb, 6 / (COUNT(*) - 3) AS x GROUP BY verb", `failed: computing x: 6 / 0: division by zero | "PUT" -3 | null -3`)
}

func TestAFailedRecordLeavesNoTrace(t *testing.T) {
	newRig(t, step.SQL{Query: "SELECT k, COUNT(*), COLLECT(a), SUM(b) GROUP BY k"}).
		feed(`{"k": 1, "a": 1, "b": 1}`, `{"k": 1, "a": 2, "b": "x"}`, `{"k": 2, "b": true}`).finish().
		expect(`failed: computing SUM(b): "x" is not a number | failed: computing SUM(b): true is not a number | 1 1 [1] 1`)
}

func TestMistakes(t *testing.T) {
	check := func(query, want string) {
		t.Helper()
		if _, err := build(step.SQL{Query: query}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\n got %v\nwant %s", query, err, want)
		}
	}
	check("SELECT a, COUNT(*)", "a may differ within a group; add it to GROUP BY, or use an aggregate such as ANY_VALUE(a)")
	check("SELECT * GROUP BY a", "* cannot be selected from groups")
	check("SELECT a WHERE SUM(b) > 1", "SUM cannot stand in WHERE")
	check("SELECT SUM(COUNT(*))", "COUNT cannot stand in another aggregate")
	check("SELECT COUNT(*) GROUP BY 1", "cannot group by an aggregate")
	check("SELECT a ORDER BY 2", "there is no column 2; the SELECT list has 1")
	check("SELECT DISTINCT a ORDER BY b", "ORDER BY can use only what is in the SELECT list")
	check("SELECT a LIMIT -1", "expected a number of rows, not -")
	check("SELECT SUM(a) OVER ()", "OVER is not supported")
}

func TestLimitStreams(t *testing.T) {
	r := newRig(t, step.SQL{Query: "SELECT DISTINCT a LIMIT 2"})
	if r.feed(`{"a": 1}`, `{"a": 1}`).expect("1"); r.out.Exhausted {
		t.Error("exhausted after one row")
	}
	if r.feed(`{"a": 2}`, `{"a": 3}`).expect("2"); !r.out.Exhausted {
		t.Error("not exhausted after two rows")
	}
}

func TestSortedRecordsKeepTheirBuiltins(t *testing.T) {
	r := newRig(t, step.SQL{Query: "SELECT a ORDER BY a"}).feed(`{"a": 2}`, `{"a": 1, "t": 5}`)
	r.step.Tick(noon, true, &r.out)
	if got := r.out.Kept[0]; got.Raw != `{"a": 1, "t": 5}` || got.Time.Second() != 5 || got.Origin.File != "a.log" {
		t.Errorf("got %+v", got)
	}
}

func steadyState(t testing.TB, query string) (process func(), records int) {
	r, arena := newRig(t, step.SQL{Query: query}), new(record.Arena)
	var in []*record.Record
	for i := range 512 {
		in = append(in, r.parse(fmt.Sprintf(`{"repoType": 1, "repo": "cm_%d", "reqUser": "user%d", "evtTime": "2026-01-01 00:00:00.%03d", "access": "READ",
			"resource": "/a", "result": 1, "policy": -1, "cliIP": "10.0.0.1", "id": "x", "event_count": %[3]d}`, i%4, i%23, i), arena))
	}
	return func() {
		r.out.Reset()
		r.out.Arena.Reset()
		r.step.Process(in, &r.out)
	}, len(in)
}

var steadyQueries = []string{
	"SELECT repo, reqUser, count(*) AS n, sum(event_count) AS events GROUP BY repo, reqUser",
	"SELECT repo, count(DISTINCT reqUser), max(evtTime), stddev(event_count) GROUP BY repo",
	"SELECT * ORDER BY event_count DESC LIMIT 1",
	"SELECT DISTINCT reqUser",
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	for _, query := range steadyQueries {
		process, _ := steadyState(t, query)
		if n := testing.AllocsPerRun(20, process); n > 0 {
			t.Errorf("%s allocates %v times a batch", query, n)
		}
	}
}

func BenchmarkQuery(b *testing.B) {
	for _, query := range steadyQueries {
		b.Run(query, func(b *testing.B) {
			process, records := steadyState(b, query)
			b.ReportAllocs()
			for b.Loop() {
				process()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*records), "ns/record")
		})
	}
}
