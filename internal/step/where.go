package step

import (
	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/lang"
	"sluice/record"
)

// WhereType is the where step.
var WhereType = component.Type[component.StepOptions]{
	Name:    "where",
	Summary: "Keep the records for which a condition holds.",
	Options: func() component.StepOptions { return new(Where) },
}

// Where holds the options of the where step.
type Where struct {
	Condition string `option:"condition,main,required" help:"A SQL predicate, or Expression Language if it starts with ${."`
}

// Build implements component.StepOptions.
func (o *Where) Build(scope *component.Scope) (component.Step, error) {
	condition, err := lang.Condition(o.Condition, scope)
	if err != nil {
		return nil, component.InOption(err, "condition")
	}
	return whereStep{condition}, nil
}

type whereStep struct {
	condition *expr.Expr
}

func (s whereStep) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		if s.passes(r, out) {
			out.Keep(r)
		}
	}
}

// passes reports whether the condition holds. If not, it has accounted for r.
func (s whereStep) passes(r *record.Record, out *component.Output) bool {
	holds, err := s.condition.Holds(r, out.Arena)
	if err != nil {
		out.Fail(r, err)
	} else if !holds {
		out.Drop(r)
	}
	return holds
}
