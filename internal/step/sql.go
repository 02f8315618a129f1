package step

import (
	"errors"
	"slices"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/sql"
	"sluice/record"
)

// SQLType is the sql step.
var SQLType = component.Type[component.StepOptions]{
	Name:    "sql",
	Summary: "Pick, compute and filter fields with a SELECT statement.",
	Options: func() component.StepOptions { return new(SQL) },
}

// SQL holds the options of the sql step.
type SQL struct {
	Query string `option:"query,main,required" help:"A statement such as SELECT a, b FROM FLOWFILE WHERE c >= 500."`
}

// Build implements component.StepOptions.
func (o *SQL) Build(scope *component.Scope) (component.Step, error) {
	query, err := sql.ParseQuery(o.Query)
	if err != nil {
		return nil, component.InOption(err, "query")
	}
	s := &sqlStep{filter: whereStep{expr.Const(record.Bool(true))}}
	var errs []error
	for i, c := range query.Columns {
		errs = append(errs, checkColumn(c, query.Columns[:i]))
		if c.Tree == nil {
			s.star = true
			continue
		}
		value, err := expr.Compile(c.Tree, expr.Any, expr.SQL, scope)
		errs = append(errs, err)
		if s.star {
			s.after = append(s.after, assignment{c.Name, value})
		} else {
			s.before = append(s.before, assignment{c.Name, value})
		}
	}
	if query.Where != nil {
		s.filter.condition, err = expr.Compile(query.Where, expr.Bool, expr.SQL, scope)
		errs = append(errs, err)
	}
	scope.Shape = s.shape(scope.Shape)
	if err := errors.Join(errs...); err != nil {
		return nil, component.InOption(err, "query")
	}
	if s.star && len(query.Columns) == 1 {
		return s.filter, nil // which passes on the very records that it is given
	}
	return s, nil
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
