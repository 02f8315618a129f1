package step

import (
	"errors"
	"slices"
	"time"

	"sluice/component"
	"sluice/internal/aggregate"
	"sluice/internal/expr"
	"sluice/internal/expr/sql"
	"sluice/record"
)

// SQLType is the sql step.
var SQLType = component.Type[component.StepOptions]{
	Name:    "sql",
	Summary: "Pick, compute, filter, group and sort with a SELECT statement.",
	Options: func() component.StepOptions { return &SQL{Grace: 10 * time.Second, MaxGroups: 1_000_000} },
}

// SQL holds the options of the sql step.
type SQL struct {
	Query     string        `option:"query,main,required" help:"A statement such as SELECT a, b FROM FLOWFILE WHERE c >= 500."`
	Window    time.Duration `option:"window" help:"The period of _time that aggregates, DISTINCT, ORDER BY and LIMIT span. Only a pipe can do without."`
	Grace     time.Duration `option:"grace" help:"How long past its end a window waits for records. Later ones make a further row."`
	MaxGroups int           `option:"max_groups" help:"How many groups, rows and distinct or listed values the open windows hold before they close early."`
}

// Build implements component.StepOptions.
func (o *SQL) Build(scope *component.Scope) (component.Step, error) {
	query, err := sql.ParseQuery(o.Query)
	if err != nil {
		return nil, component.InOption(err, "query")
	}
	plan, err := query.Plan(scope.Shape, o.Window)
	if err != nil {
		return nil, component.InOption(err, "query")
	}
	rowScope := scope
	if plan.Grouped {
		rowScope = &component.Scope{Env: scope.Env, Flow: scope.Flow, Shape: component.Shape{Fields: plan.GroupFields}}
	}
	s, err := newSQLStep(plan, scope, rowScope)
	errs := []error{err}
	for i, c := range query.Columns {
		errs = append(errs, checkColumn(c, query.Columns[:i]))
	}
	var step component.Step = s
	switch {
	case plan.SpansRecords():
		options := aggregate.Options{Window: o.Window, Grace: o.Grace, MaxSize: o.MaxGroups, Where: s.filter.passes, Select: s.project}
		step, err = aggregate.New(plan, options, scope, rowScope)
		errs = append(errs, err)
	case plan.SelectsAll():
		step = s.filter // which passes on the very records that it is given
	}
	scope.Shape = s.shape(rowScope.Shape)
	if err := errors.Join(component.InOption(errors.Join(errs...), "query"), o.checkWindow(plan, scope)); err != nil {
		return nil, err
	}
	return step, nil
}

func (o *SQL) checkWindow(plan *sql.Plan, scope *component.Scope) error {
	switch {
	case o.Window < 0:
		return component.InOption(errors.New("a window cannot be negative"), "window")
	case o.Grace < 0:
		return component.InOption(errors.New("a grace cannot be negative"), "grace")
	case o.Window > 0 && o.MaxGroups < 1:
		return component.InOption(errors.New("max_groups must be 1 or more"), "max_groups")
	case o.Window > 0 && !plan.SpansRecords():
		return component.InOption(errors.New("this query takes each record alone, so a window has no effect; remove it, or add an aggregate"), "window")
	case o.Window == 0 && plan.SpansRecords() && !scope.Bounded:
		return component.InOption(errors.New("this query needs to see many records, and here the input never ends; "+
			"give it a window, as in sql: {query: 'SELECT ...', window: 1m}"), "query")
	}
	return nil
}

func checkColumn(c sql.Column, earlier []sql.Column) error {
	repeated := slices.ContainsFunc(earlier, func(e sql.Column) bool { return e.Name == c.Name })
	switch {
	case c.Tree == nil && repeated:
		return expr.ErrorAt(c.Offset, "* is already in the list")
	case repeated:
		return expr.ErrorAt(c.Offset, "there is already a column %q; give this one another name with AS", c.Name)
	case c.Tree != nil && c.Tree.Kind == expr.Field && c.Tree.Name == c.Name:
		return nil // SELECT _time writes a built-in out, and hides nothing
	}
	if err := assignable(c.Name); err != nil {
		return &component.TextError{Offset: c.Offset, Err: err}
	}
	return nil
}

type sqlStep struct {
	filter        whereStep
	before, after assignments // the columns on either side of the *
	star          bool
}

// newSQLStep compiles WHERE in scope, and the SELECT list in rowScope.
func newSQLStep(plan *sql.Plan, scope, rowScope *component.Scope) (s *sqlStep, err error) {
	s = &sqlStep{filter: whereStep{expr.Const(record.Bool(true))}}
	var errs []error
	for _, c := range plan.Columns {
		if c.Tree == nil {
			s.star = true
			continue
		}
		value, err := expr.Compile(c.Tree, expr.Any, expr.SQL, rowScope)
		errs = append(errs, err)
		if s.star {
			s.after = append(s.after, assignment{c.Name, value})
		} else {
			s.before = append(s.before, assignment{c.Name, value})
		}
	}
	if plan.Where != nil {
		s.filter.condition, err = expr.Compile(plan.Where, expr.Bool, expr.SQL, scope)
	}
	return s, errors.Join(append(errs, err)...)
}

func (s *sqlStep) shape(in component.Shape) component.Shape {
	out := component.Shape{Fields: s.before.names(), Attributes: in.Attributes}
	if s.star {
		out = out.Union(in)
	}
	return out.With(s.after.names()...)
}

func (s *sqlStep) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		if !s.filter.passes(r, out) {
			continue
		}
		if fields, err := s.project(r, out.Arena); err != nil {
			out.Fail(r, err)
		} else {
			out.Keep(out.Arena.Derive(r, fields))
		}
	}
}

// project lets a column take over from a field of the same name that * brings.
func (s *sqlStep) project(r *record.Record, arena *record.Arena) ([]record.Field, error) {
	if !s.star {
		return s.before.apply(arena.Fields(len(s.before)), r, arena)
	}
	fields, err := s.before.apply(arena.Fields(len(s.before)+len(r.Fields)+len(s.after)), r, arena)
	if err != nil {
		return nil, err
	}
	for _, f := range r.Fields {
		if record.IndexExact(fields[:len(s.before)], f.Name) < 0 {
			fields = append(fields, f)
		}
	}
	return s.after.apply(fields, r, arena)
}
