package step

import (
	"errors"
	"fmt"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/lang"
	"sluice/record"
)

// SetType is the set step.
var SetType = component.Type[component.StepOptions]{
	Name:    "set",
	Summary: "Add fields, or give them new values.",
	Options: func() component.StepOptions { return new(Set) },
}

// Set holds the options of the set step.
type Set struct {
	Fields component.Pairs `option:"fields,main,required" help:"Names and their values, which may hold ${...}. All are computed from the incoming record."`
}

// Build implements component.StepOptions.
func (o *Set) Build(scope *component.Scope) (component.Step, error) {
	var (
		s    assignments
		errs []error
	)
	for _, pair := range o.Fields {
		value, err := pairValue(pair, scope)
		errs = append(errs, component.InOption(assignable(pair.Key), "fields", pair.Key), component.InOption(err, "fields", pair.Key))
		s = append(s, assignment{pair.Key, value})
	}
	scope.Shape = scope.Shape.With(s.names()...)
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return setStep{s}, nil
}

// pairValue compiles text as a template. Any other value stands for itself.
func pairValue(pair component.Pair, scope *component.Scope) (*expr.Expr, error) {
	if pair.Value.Kind() == record.KindText {
		return lang.Template(component.Template(pair.Value.Text()), scope)
	}
	return expr.Const(pair.Value), nil
}

type setStep struct {
	assignments assignments
}

func (s setStep) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		fields := append(out.Arena.Fields(len(r.Fields)+len(s.assignments)), r.Fields...)
		if fields, err := s.assignments.apply(fields, r, out.Arena); err != nil {
			out.Fail(r, err)
		} else {
			out.Keep(out.Arena.Derive(r, fields))
		}
	}
}

// An assignment is a computed field, of set or of a SELECT list.
type assignment struct {
	name  string
	value *expr.Expr
}

type assignments []assignment

func (as assignments) names() []string {
	names := make([]string, len(as))
	for i, a := range as {
		names[i] = a.name
	}
	return names
}

// apply computes each value from r, and sets it in fields.
func (as assignments) apply(fields []record.Field, r *record.Record, arena *record.Arena) ([]record.Field, error) {
	for _, a := range as {
		v, err := a.value.Eval(r, arena)
		if err != nil {
			return nil, fmt.Errorf("computing %s: %w", a.name, err)
		}
		fields = record.Set(fields, a.name, v)
	}
	return fields, nil
}
