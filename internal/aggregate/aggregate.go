// Package aggregate runs the SQL queries whose rows depend on several records:
// GROUP BY and the aggregates, DISTINCT, ORDER BY and LIMIT.
//
// A record that passes WHERE goes into a window (window.go), as part of a group
// (group.go) or as a row (row.go). When the window closes its groups become
// rows too, and the rows are sorted, cut, and queued to leave. All of that is
// kept in the journal (state.go). Without a window option, one window spans the
// input.
package aggregate

import (
	"errors"
	"time"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/sql"
	"sluice/record"
)

// rowsPerTick keeps the output of one call small.
const rowsPerTick = 256

// Options is what a Step needs besides its plan.
type Options struct {
	Window, Grace time.Duration
	MaxSize       int // of the groups, rows and held values in open windows

	// Where and Select are the parts that every query has. Where has accounted
	// for a record that does not pass.
	Where  func(*record.Record, *component.Output) bool
	Select func(*record.Record, *record.Arena) ([]record.Field, error)
}

// Step is a component.Stateful.
type Step struct {
	Options
	plan        *sql.Plan
	groupBy     []*expr.Expr
	calls       []call
	groupFields []string
	having      *expr.Expr
	orderBy     []*expr.Expr
	journaled   bool

	windows  []*window // those that are open, oldest first
	current  *window   // of the last record, or nil
	previous time.Time // of the last record
	closedAt time.Time // the boundary at which windows were last closed
	size     int
	lastID   int64 // groups and rows are numbered in the order of their making
	ready    []*row
	origin   *record.Origin // of the last record, for rows to share

	// For a query that streams.
	seen   map[string]struct{}
	passed int64

	finished                       bool
	forgotten                      []string // notes to delete
	storedPrevious, storedClosedAt time.Time

	// Scratch space.
	key      []byte
	keys     []record.Value
	inputs   []input
	sortKeys []expr.SortKey
	scratch  record.Arena
}

// New compiles a plan. Records arrive in scope. What follows grouping is compiled
// in rowScope, which is scope again if the plan has no groups.
func New(plan *sql.Plan, options Options, scope, rowScope *component.Scope) (*Step, error) {
	var errs []error
	compile := func(tree *expr.Node, want expr.Type, scope *component.Scope) *expr.Expr {
		if tree == nil {
			return expr.Const(record.Bool(true))
		}
		e, err := expr.Compile(tree, want, expr.SQL, scope)
		errs = append(errs, err)
		return e
	}
	s := &Step{
		Options: options, plan: plan, groupFields: plan.GroupFields, journaled: !scope.Bounded,
		keys: make([]record.Value, len(plan.GroupBy)), inputs: make([]input, len(plan.Aggregates)), sortKeys: make([]expr.SortKey, len(plan.OrderBy)),
	}
	for _, key := range plan.GroupBy {
		s.groupBy = append(s.groupBy, compile(key, expr.Any, scope))
	}
	for i, a := range plan.Aggregates {
		c := call{function: functions[a.Function], name: plan.GroupFields[len(plan.GroupBy)+i], distinct: a.Distinct, separator: a.Separator}
		want := c.takes
		if want == expr.Number {
			want = expr.Any
		}
		if c.argument = compile(a.Argument, want, scope); a.Filter != nil {
			c.filter = compile(a.Filter, expr.Bool, scope)
		}
		c.ifNone = map[string]record.Value{"COUNT": record.Int(0), "COLLECT": record.List(nil)}[a.Function]
		s.calls = append(s.calls, c)
	}
	s.having = compile(plan.Having, expr.Bool, rowScope)
	for _, o := range plan.OrderBy {
		s.orderBy = append(s.orderBy, compile(o.Tree, expr.Any, rowScope))
	}
	return s, errors.Join(errs...)
}

// Process implements component.Step.
func (s *Step) Process(in []*record.Record, out *component.Output) {
	if s.Window == 0 && !s.plan.Grouped && len(s.orderBy) == 0 {
		s.stream(in, out)
		return
	}
	for _, r := range in {
		if s.Window > 0 {
			s.advance(r.Time, out)
		}
		if !s.Where(r, out) {
			continue
		}
		if err := s.take(r, out.Arena); err != nil {
			out.Fail(r, err)
		}
		if s.Window > 0 && (s.size > s.MaxSize || len(s.windows) > maxWindows) {
			s.closeAll(out)
		}
	}
	// A record makes one row at most, so at this pace the queue cannot grow.
	s.send(max(len(in), rowsPerTick), out)
}

func (s *Step) take(r *record.Record, arena *record.Arena) error {
	if s.plan.Grouped {
		err := s.readGroup(r, arena)
		if err == nil {
			s.addToGroup(s.windowOf(r.Time))
		}
		return err
	}
	fields, err := s.readRow(r, arena)
	if err != nil {
		return err
	}
	if row := s.addRow(s.windowOf(r.Time), fields, s.newID(), arena); row != nil && s.Window == 0 {
		s.keepSource(row, r)
	}
	return nil
}

// stream is DISTINCT, OFFSET and LIMIT over the whole input, where no row has to wait.
func (s *Step) stream(in []*record.Record, out *component.Output) {
	exhausted := func() bool { return s.plan.Limit != sql.NoLimit && s.passed-s.plan.Offset >= s.plan.Limit }
	for i, r := range in {
		if exhausted() {
			out.Drop(in[i:]...)
			break
		}
		if !s.Where(r, out) {
			continue
		}
		fields, err := s.Select(r, out.Arena)
		switch {
		case err != nil:
			out.Fail(r, err)
		case s.plan.Distinct && !s.isNew(&s.seen, record.Map(fields)):
			out.Drop(r)
		case s.passed < s.plan.Offset:
			s.passed++
			out.Drop(r)
		case s.plan.SelectsAll():
			s.passed++
			out.Keep(r)
		default:
			s.passed++
			out.Keep(out.Arena.Derive(r, fields))
		}
	}
	out.Exhausted = exhausted()
}

// Tick implements component.Stateful.
func (s *Step) Tick(now time.Time, final bool, out *component.Output) bool {
	switch {
	case final && s.Window == 0 && !s.finished:
		// An aggregate without GROUP BY has a row even if no record came.
		if s.plan.Grouped && len(s.groupBy) == 0 && len(s.windows) == 0 {
			s.newGroup(s.windowOf(now), s.newID())
		}
		s.finished = true
		fallthrough
	case final:
		s.closeAll(out)
	case s.Window > 0:
		s.closeQuiet(now, out)
	}
	s.send(rowsPerTick, out)
	return len(s.ready) > 0
}

func (s *Step) newID() int64 {
	s.lastID++
	return s.lastID
}
