//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"sluice/bench/loggen"
	"sluice/component"
	steps "sluice/internal/step"
	"sluice/record"
)

// A condition says one thing in both languages.
type condition struct{ name, sql, el string }

var typicalConditions = []condition{
	{"equality", "repo = 'cm_hive'", "${repo:equals('cm_hive')}"},
	{"number", "event_count > 10", "${event_count:gt(10)}"},
	{"prefix", "resource LIKE '/warehouse/%'", "${resource:startsWith('/warehouse/')}"},
	{"substring", "resource LIKE '%payroll%'", "${resource:contains('payroll')}"},
	{"lower case", "LOWER(access) = 'select'", "${access:toLower():equals('select')}"},
	{"regex", "reqUser SIMILAR TO '(etl|bi)[_][a-z]+'", "${reqUser:matches('(etl|bi)_[a-z]+')}"},
	{"null", "reqData IS NULL", "${reqData:isNull()}"},
}

const (
	conditionRecords = 2000 // few enough to stay in the cache, as a batch that was just parsed does
	conditionPasses  = 20   // over the records, for one timing
	conditionTimings = 25
)

// compareConditions times the where step alone, in this process: in a whole
// run, parsing would hide any difference between the languages.
func (b *bench) compareConditions(ranger rangerExamples, card *scorecard) error {
	progress("conditions: measuring")
	records, scope, err := b.parsedAudits(ranger.byRecord)
	if err != nil {
		return err
	}
	t := table{{"condition", "SQL ns", "Expression Language ns", "records kept"}}
	for _, c := range append(ranger.conditions(), typicalConditions...) {
		sql, el, kept, err := c.measure(records, scope)
		if err != nil {
			return fmt.Errorf("condition %s: %w", c.name, err)
		}
		t.add(c.name, fmt.Sprintf("%.1f", sql), fmt.Sprintf("%.1f", el), fmt.Sprintf("%.1f%%", 100*float64(kept)/float64(len(records))))
		card.score("condition "+c.name+": dearer language over cheaper", max(sql, el)/min(sql, el), "x", atMost(1.2))
	}
	fmt.Printf("CPU time of `where` for each parsed record, best of %d. Both languages kept the same records.\n\n", conditionTimings)
	t.print()
	return nil
}

// conditions pairs each route of one example with the query of that name in the other.
func (r rangerExamples) conditions() (all []condition) {
	predicates := map[string]string{}
	eachStep(r.byRecord, func(flow string, o *steps.SQL) { _, predicates[flow], _ = strings.Cut(o.Query, " WHERE ") })
	eachStep(r.byAttribute, func(_ string, o *steps.Route) {
		for _, route := range o.Routes {
			all = append(all, condition{route.Key, predicates[route.Key], route.Value.String()})
		}
	})
	return all
}

// parsedAudits returns records as the example's first flow leaves them, and the scope after it.
func (b *bench) parsedAudits(e example) (records []*record.Record, scope *component.Scope, err error) {
	var docs strings.Builder
	if err := loggen.Solr.Write(&docs, conditionRecords, b.seed); err != nil {
		return nil, nil, err
	}
	arena := new(record.Arena)
	for doc := range strings.Lines(docs.String()) {
		records = append(records, arena.Line(doc, &record.Record{Origin: new(record.Origin)}))
	}
	scope = &component.Scope{Env: e.Env, Shape: component.LineShape()}
	for _, s := range e.Flows[0].Steps {
		built, err := s.Options.Build(scope)
		if err != nil {
			return nil, nil, err
		}
		out := &component.Output{Arena: arena}
		if built.Process(records, out); len(out.Failed) > 0 {
			return nil, nil, out.Failed[0].Err
		}
		records = out.Kept
	}
	return records, scope, nil
}

// measure returns the nanoseconds for a record in each language. They take turns.
func (c condition) measure(records []*record.Record, scope *component.Scope) (sql, el float64, kept int, err error) {
	sqlStep, sqlErr := (&steps.Where{Condition: c.sql}).Build(scope)
	elStep, elErr := (&steps.Where{Condition: c.el}).Build(scope)
	if err := errors.Join(sqlErr, elErr); err != nil {
		return 0, 0, 0, err
	}
	sqlOut, elOut := &component.Output{Arena: new(record.Arena)}, &component.Output{Arena: new(record.Arena)}
	sql, el = math.Inf(1), math.Inf(1)
	for range conditionTimings {
		sql = min(sql, timeStep(sqlStep, records, sqlOut))
		el = min(el, timeStep(elStep, records, elOut))
	}
	switch failed := slices.Concat(sqlOut.Failed, elOut.Failed); {
	case len(failed) > 0:
		err = failed[0].Err
	case !slices.Equal(sqlOut.Kept, elOut.Kept):
		err = fmt.Errorf("the languages keep different records: %d in SQL, %d in Expression Language", len(sqlOut.Kept), len(elOut.Kept))
	case len(sqlOut.Kept) == 0 || sqlOut.Drops == 0:
		err = errors.New("it keeps all records or none, so agreeing shows nothing")
	}
	return sql, el, len(sqlOut.Kept), err
}

// timeStep returns nanoseconds of CPU for a record.
func timeStep(s component.Step, records []*record.Record, out *component.Output) float64 {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	begin := threadCPU()
	for range conditionPasses {
		out.Reset()
		out.Arena.Reset()
		s.Process(records, out)
	}
	return float64(threadCPU()-begin) / float64(conditionPasses*len(records))
}

func threadCPU() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t) // fails only for an unknown clock
	return time.Duration(t.Nano())
}
