package step

import (
	"errors"
	"fmt"
	"sync"

	"sluice/component"
	"sluice/record"
)

// A branch is the steps inside an if or a try. It takes one record at a time.
// That keeps the order, and lets it discard all that came of a record that fails.
type branch struct {
	steps    []branchStep
	boundary bool
	masks    bool
	outputs  sync.Pool // of *branchOutputs
}

type branchStep struct {
	component.Step
	component.NestedStep
}

// branchOutputs has one output for each step.
type branchOutputs []component.Output

// masking is a step that may hide something.
type masking interface{ masks() bool }

// buildBranch builds the steps of an option, and leaves their shape in scope.
func buildBranch(option string, steps component.Steps, scope *component.Scope) (*branch, error) {
	b := new(branch)
	var errs []error
	for i, nested := range steps {
		before := scope.Shape
		step, err := nested.Options.Build(scope)
		if err != nil {
			scope.Shape = component.Shape{Open: true} // so that no second mistake follows from it
		} else {
			err = b.add(branchStep{step, nested})
		}
		if nested.KeepFailed {
			scope.Shape = scope.Shape.Union(before)
		}
		errs = append(errs, component.InOption(err, option, i))
	}
	return b, errors.Join(errs...)
}

func (b *branch) add(s branchStep) error {
	switch step := s.Step.(type) {
	case component.Stateful:
		return fmt.Errorf("this %s keeps state, so it cannot be inside another step; give it a flow of its own, after a where or a route", s.Type)
	case component.Router:
		return fmt.Errorf("%s has side outputs, so it cannot be inside another step; give it a flow of its own", s.Type)
	case component.Boundary:
		b.boundary = b.boundary || step.IsBoundary()
	}
	if _, infallible := s.Step.(maskStep); b.masks && !infallible && !s.KeepFailed {
		return fmt.Errorf("if %s failed here, the record would go back to what it was before the mask; put the mask last, or give %[1]s `on_failure: keep`", s.Type)
	}
	if m, ok := s.Step.(masking); ok && m.masks() {
		b.masks = true
	}
	b.steps = append(b.steps, s)
	return nil
}

// begin returns scratch space for run, to be put back in b.outputs.
func (b *branch) begin(out *component.Output) *branchOutputs {
	outputs, ok := b.outputs.Get().(*branchOutputs)
	if !ok {
		outputs = new(make(branchOutputs, len(b.steps)))
	}
	for i, s := range b.steps {
		o := &(*outputs)[i]
		o.Arena, o.Origin, o.KeepFailed, o.WantDropped = out.Arena, out.Origin, s.KeepFailed, out.WantDropped
	}
	return outputs
}

// run takes one record through the steps, and accounts for it in out. If a step
// fails it, out is left alone, and the result says which and why.
func (b *branch) run(one []*record.Record, scratch *branchOutputs, out *component.Output) branchFailure {
	outputs, ran := *scratch, 0
	records := one
	for ; ran < len(b.steps) && len(records) > 0; ran++ {
		o := &outputs[ran]
		o.Reset()
		b.steps[ran].Process(records, o)
		if len(o.Failed) > 0 {
			return branchFailure{b.steps[ran].Type, o.Failed[0].Err}
		}
		records = o.Kept
	}
	for i := range ran {
		o := &outputs[i]
		out.Dropped, out.Drops, out.Tolerated = append(out.Dropped, o.Dropped...), out.Drops+o.Drops, out.Tolerated+o.Tolerated
	}
	out.Kept = append(out.Kept, records...)
	return branchFailure{}
}

// runOrFail is run, and fails the record as it entered if a step fails it.
func (b *branch) runOrFail(one []*record.Record, scratch *branchOutputs, out *component.Output) {
	if failure := b.run(one, scratch, out); failure.err != nil {
		out.Fail(one[0], fmt.Errorf("%s: %w", failure.step, failure.err))
	}
}

// branchFailure is not an error yet, because try would only throw that away.
type branchFailure struct {
	step string
	err  error
}

// fork is the two ways that a record can take through an if or a try.
type fork struct {
	main, otherwise *branch
}

func buildFork(option string, main, otherwise component.Steps, scope *component.Scope) (fork, error) {
	before := scope.Shape
	first, firstErr := buildBranch(option, main, scope)
	afterFirst := scope.Shape
	scope.Shape = before
	second, secondErr := buildBranch("else", otherwise, scope)
	scope.Shape = afterFirst.Union(scope.Shape)
	return fork{first, second}, errors.Join(firstErr, secondErr)
}

// IsBoundary implements component.Boundary.
func (f fork) IsBoundary() bool { return f.main.boundary || f.otherwise.boundary }

func (f fork) masks() bool { return f.main.masks || f.otherwise.masks }
