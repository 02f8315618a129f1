package step

import (
	"errors"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/lang"
	"sluice/record"
)

// IfType is the if step.
var IfType = component.Type[component.StepOptions]{
	Name:    "if",
	Summary: "Take records through some steps or others, as a condition says.",
	Options: func() component.StepOptions { return new(If) },
}

// If holds the options of the if step.
type If struct {
	Condition string          `option:"condition,main,required" help:"A SQL predicate, or Expression Language if it starts with ${."`
	Then      component.Steps `option:"then" help:"The steps for the records for which the condition holds."`
	Else      component.Steps `option:"else" help:"The steps for all other records."`
}

// Build implements component.StepOptions.
func (o *If) Build(scope *component.Scope) (component.Step, error) {
	if len(o.Then)+len(o.Else) == 0 {
		return nil, errors.New(`it needs "then" or "else"; to keep only the records for which a condition holds, use where`)
	}
	condition, conditionErr := lang.Condition(o.Condition, scope)
	ways, err := buildFork("then", o.Then, o.Else, scope)
	return ifStep{ways, condition}, errors.Join(component.InOption(conditionErr, "condition"), err)
}

type ifStep struct {
	fork
	condition *expr.Expr
}

func (s ifStep) Process(in []*record.Record, out *component.Output) {
	main, otherwise := s.main.begin(out), s.otherwise.begin(out)
	defer s.main.outputs.Put(main)
	defer s.otherwise.outputs.Put(otherwise)
	for i, r := range in {
		switch holds, err := s.condition.Holds(r, out.Arena); {
		case err != nil:
			out.Fail(r, err)
		case holds:
			s.main.runOrFail(in[i:i+1], main, out)
		default:
			s.otherwise.runOrFail(in[i:i+1], otherwise, out)
		}
	}
}
