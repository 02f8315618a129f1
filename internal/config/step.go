package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"

	"sluice/component"
)

const maxNesting = 16

func (d *document) flow(f *Flow, node *yaml.Node) {
	var rest struct {
		Steps *yaml.Node `option:"steps"`
	}
	d.decode(f.Place, d.entries(node, f.Place.Subject), f, &rest)
	if rest.Steps != nil {
		f.Steps = d.stepList(rest.Steps, `"steps"`)
	}
}

func (d *document) stepList(node *yaml.Node, name string) []*Step {
	d.nesting++
	defer func() { d.nesting-- }()
	switch {
	case node.Kind != yaml.SequenceNode:
		d.fail(node, `%s must be a list: start each step with "- "`, name)
	case d.nesting > maxNesting:
		d.fail(node, "steps can be nested %d deep at most", maxNesting)
	case d.visit(node):
		steps := make([]*Step, len(node.Content))
		for i, item := range node.Content {
			steps[i] = d.step(resolve(item))
		}
		return steps
	}
	return []*Step{{}}
}

// nestedSteps reads an option that is a list of steps. Their places become
// part of their owner's, since it is the owner's Build that reports for them.
func (d *document) nestedSteps(owner *Place, path []string, node *yaml.Node, name string) component.Steps {
	var nested component.Steps
	for i, step := range d.stepList(node, name) {
		if step.Options == nil {
			continue
		}
		nested = append(nested, component.NestedStep{Type: step.Type, Options: step.Options, KeepFailed: step.OnFailure == "keep"})
		owner.adopt(append(slices.Clip(path), strconv.Itoa(i)), step.Place)
	}
	return nested
}

// step reads one item of `steps`: a map of one key, or a bare name.
func (d *document) step(item *yaml.Node) *Step {
	entries := []entry{{item, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}}}
	if item.Kind != yaml.ScalarNode {
		entries = d.entries(item, "a step")
	}
	if len(entries) == 0 {
		d.fail(item, "a step is a name and its options, such as `- match: ERROR`")
		return &Step{}
	}
	name, value := entries[0].key, entries[0].value
	typ, ok := findType(d, name, "step", d.steps)
	if !ok {
		return &Step{}
	}
	for _, extra := range entries[1:] {
		if slices.Contains(typeNames(d.steps), extra.key.Value) {
			d.fail(extra.key, `a step has one key; start the next step with "- %s:"`, extra.key.Value)
		} else {
			d.fail(extra.key, "a step has one key; put its options in a map below it: `- %s: {%s: ..., %s: ...}`",
				name.Value, MainOption(typ.Options()).Name, extra.key.Value)
		}
		ok = false
	}
	if !ok {
		return &Step{}
	}
	return d.stepOptions(typ, name, value)
}

// stepOptions reads a step's value: its main option, or a map of options.
func (d *document) stepOptions(typ component.Type[component.StepOptions], name, value *yaml.Node) *Step {
	step := &Step{Type: typ.Name, Place: d.place(fmt.Sprintf("step %q", typ.Name), name)}
	options := typ.Options()
	main := MainOption(options)
	var entries []entry
	switch {
	case isNull(value):
	case value.Kind == yaml.MappingNode && !main.isWhole(value, Options(step, options)):
		entries = d.entries(value, step.Place.Subject)
		if main.isPairs() {
			entries = wrapPairs(entries, main.Name, value)
		}
	case main.Name == "":
		d.fail(value, "%s takes a map of options", step.Place.Subject)
		return step
	default:
		entries = []entry{{text(main.Name, name), value}}
	}
	if d.decode(step.Place, entries, step, options) {
		step.Options, step.Identity = options, string(d.value(value, 0).AppendJSON(nil))
	}
	return step
}

// wrapPairs turns the short form of a step whose main option is itself a map,
// as in `set: {a: 1, on_failure: keep}`, into its options.
func wrapPairs(entries []entry, main string, at *yaml.Node) []entry {
	if slices.ContainsFunc(entries, func(e entry) bool { return e.key.Value == main && e.value.Kind == yaml.MappingNode }) {
		return entries
	}
	pairs := &yaml.Node{Kind: yaml.MappingNode, Line: at.Line, Column: at.Column}
	options := []entry{{text(main, at), pairs}}
	for _, e := range entries {
		if e.key.Value == "on_failure" {
			options = append(options, e)
		} else {
			pairs.Content = append(pairs.Content, e.key, e.value)
		}
	}
	return options
}

// MainOption returns the option that a short form sets, or the zero Option.
func MainOption(options any) Option {
	for _, o := range Options(options) {
		if o.Main {
			return o
		}
	}
	return Option{}
}

func (o Option) isPairs() bool { return holds[component.Pairs](o) }

func holds[T any](o Option) bool { return o.value.IsValid() && o.value.Type() == reflect.TypeFor[T]() }

// isWhole reports whether a map is the main option's own document, not a map of options.
func (o Option) isWhole(node *yaml.Node, options []Option) bool {
	for pair := range slices.Chunk(node.Content, 2) {
		if slices.Contains(optionNames(options), pair[0].Value) {
			return false
		}
	}
	return holds[component.Document](o)
}

func text(value string, at *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Line: at.Line, Column: at.Column}
}
