package step

import (
	"errors"
	"fmt"
	"sync"

	"sluice/component"
	"sluice/internal/jolt"
	"sluice/internal/jsontext"
	"sluice/record"
)

// JoltType is the jolt step.
var JoltType = component.Type[component.StepOptions]{
	Name:    "jolt",
	Summary: "Reshape records with a Jolt spec.",
	Options: func() component.StepOptions { return new(Jolt) },
}

// Jolt is the options of the jolt step.
type Jolt struct {
	Spec      component.Document `option:"spec,main" help:"The spec: in place, as JSON or YAML, or a JSON file. Only sort needs none."`
	Operation string             `option:"operation" help:"What the spec is for: chain, shift, default, remove, cardinality, sort, modify-overwrite, modify-default or modify-define. By default a list is a chain and a map a shift."`
	Context   component.Document `option:"context" help:"The data that ^ reads in a modify spec: in place, or a JSON file."`
}

// Build implements component.StepOptions.
func (o *Jolt) Build(scope *component.Scope) (component.Step, error) {
	lines := scope.Shape.IsLine()
	scope.Shape = component.Shape{Open: true, Attributes: scope.Shape.Attributes}
	spec, specErr := joltDocument(o.Spec, scope.Env)
	context, contextErr := joltDocument(o.Context, scope.Env)
	if err := errors.Join(component.InOption(specErr, "spec"), component.InOption(contextErr, "context")); err != nil {
		return nil, err
	}
	transform, err := jolt.Compile(o.Operation, spec, context)
	if errors.Is(err, jolt.ErrOperation) {
		return nil, component.InOption(err, "operation")
	}
	return joltStep{transform, lines}, component.InOption(err, "spec")
}

func joltDocument(doc component.Document, env component.Env) (record.Value, error) {
	if doc == "" {
		return record.Value{}, nil
	}
	text, err := env.Read(doc)
	if err != nil {
		return record.Value{}, err
	}
	return jolt.ParseJSON(text)
}

type joltStep struct {
	transform *jolt.Transform
	lines     bool // no step before it parses
}

var joltRunners = sync.Pool{New: func() any { return new(jolt.Runner) }}

// IsBoundary implements component.Boundary.
func (joltStep) IsBoundary() bool { return true }

func (s joltStep) Process(in []*record.Record, out *component.Output) {
	runner, parser := joltRunners.Get().(*jolt.Runner), jsonParsers.Get().(*jsontext.Parser)
	defer joltRunners.Put(runner)
	defer jsonParsers.Put(parser)
	for _, r := range in {
		v, err := record.Map(r.Fields), error(nil)
		if s.readsLine(r) {
			v, _, err = parser.Parse(r.Line(), out.Arena)
		}
		if err == nil {
			v, err = runner.Run(s.transform, v, out.Arena)
		}
		if err == nil {
			err = keepResult(r, v, out)
		}
		if err != nil {
			unparsable(r, err, out)
		}
	}
}

// readsLine reports whether r is still a line, and not the fields of one that has just a message.
func (s joltStep) readsLine(r *record.Record) bool {
	return len(r.Fields) == 1 && r.Fields[0].Name == record.Message && (s.lines || r.Parent == nil && r.Line() == r.Raw)
}

// keepResult makes a record of a map, and one of each map in a list. With none, it drops r.
func keepResult(r *record.Record, result record.Value, out *component.Output) error {
	items, derive := result.List(), (*record.Arena).Piece
	if result.Kind() != record.KindList {
		items, derive = append(out.Arena.Values(1), result), (*record.Arena).Derive
	}
	for _, item := range items {
		if item.Kind() != record.KindMap && !item.IsNull() {
			return fmt.Errorf("expected the spec to make a map or a list of maps, and it made %.100s", result.AppendJSON(nil))
		}
	}
	before := len(out.Kept)
	for _, item := range items {
		if !item.IsNull() {
			out.Keep(derive(out.Arena, r, item.Map()))
		}
	}
	if len(out.Kept) == before {
		out.Drop(r)
	}
	return nil
}
