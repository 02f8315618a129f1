package config

import (
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v4"

	"sluice/component"
)

func (d *document) flow(f *Flow, node *yaml.Node, catalog component.Catalog) {
	var rest struct {
		Steps *yaml.Node `option:"steps"`
	}
	d.decode(f.Place, d.entries(node, f.Place.Subject), f, &rest)
	if rest.Steps == nil {
		return
	}
	if rest.Steps.Kind != yaml.SequenceNode {
		d.fail(rest.Steps, `"steps" must be a list: start each step with "- "`)
		f.Steps = []*Step{{}}
		return
	}
	for _, item := range rest.Steps.Content {
		f.Steps = append(f.Steps, d.step(resolve(item), catalog))
	}
}

// step reads one item of `steps`: a map of one key, or a bare name.
func (d *document) step(item *yaml.Node, catalog component.Catalog) *Step {
	entries := []entry{{item, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}}}
	if item.Kind != yaml.ScalarNode {
		entries = d.entries(item, "a step")
	}
	if len(entries) == 0 {
		d.fail(item, "a step is a name and its options, such as `- match: ERROR`")
		return &Step{}
	}
	name, value := entries[0].key, entries[0].value
	typ, ok := findType(d, name, "step", catalog.Steps)
	if !ok {
		return &Step{}
	}
	for _, extra := range entries[1:] {
		if slices.Contains(typeNames(catalog.Steps), extra.key.Value) {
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
	case value.Kind == yaml.MappingNode:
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
		step.Options = options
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

func (o Option) isPairs() bool {
	return o.value.IsValid() && o.value.Type() == reflect.TypeFor[component.Pairs]()
}

func text(value string, at *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Line: at.Line, Column: at.Column}
}
