package step

import (
	"sluice/component"
	"sluice/record"
)

// TryType is the try step.
var TryType = component.Type[component.StepOptions]{
	Name:    "try",
	Summary: "Take records through steps, and carry on with those that fail in them.",
	Options: func() component.StepOptions { return new(Try) },
}

// Try holds the options of the try step.
type Try struct {
	Steps component.Steps `option:"steps,main,required" help:"The steps to try."`
	Else  component.Steps `option:"else" help:"The steps for a record that failed, as it arrived. Without them it goes on unchanged."`
}

// Build implements component.StepOptions.
func (o *Try) Build(scope *component.Scope) (component.Step, error) {
	ways, err := buildFork("steps", o.Steps, o.Else, scope)
	return tryStep{ways}, err
}

type tryStep struct{ fork }

func (s tryStep) Process(in []*record.Record, out *component.Output) {
	main, otherwise := s.main.begin(out), s.otherwise.begin(out)
	defer s.main.outputs.Put(main)
	defer s.otherwise.outputs.Put(otherwise)
	for i := range in {
		if s.main.run(in[i:i+1], main, out).err == nil {
			continue
		}
		if len(s.otherwise.steps) == 0 {
			out.Tolerated++
		}
		s.otherwise.runOrFail(in[i:i+1], otherwise, out)
	}
}
