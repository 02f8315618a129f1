package config

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"sluice/component"
)

// Flag returns the command-line flag for the option, without its dashes.
func (o Option) Flag() string { return strings.ReplaceAll(o.Name, "_", "-") }

// IsSwitch reports whether the option is true or false.
func (o Option) IsSwitch() bool { return o.value.Kind() == reflect.Bool }

func flagDocument(flag, value string) *document {
	return &document{file: "--" + flag, flag: true, text: value}
}

var mapStart = regexp.MustCompile(`^\{\s*([\pL_][\pL\pN_.-]*)\s*:`)

// flagValue reads the value of a flag that sets main, or several of options. It
// is plain text, unless it is a YAML map that starts with one of options: so a
// pattern needs no quotes of YAML's, even if it starts with a brace. Where main
// is a map, the value is name=value, and where it lists names, a,b.
func (d *document) flagValue(main Option, options []Option) *yaml.Node {
	node := text(d.text, &yaml.Node{Line: 1, Column: 1})
	switch key := mapStart.FindStringSubmatch(d.text); {
	case d.text == "":
		node.Tag = "!!null"
	case key != nil && (main.isPairs() || slices.Contains(optionNames(options), key[1])), holds[component.Steps](main), isJSONOf(d.text, options):
		return d.parse([]byte(d.text))
	case main.isPairs():
		key, rest, ok := strings.Cut(d.text, "=")
		if !ok {
			d.fail(node, "write it as name=value")
			return nil
		}
		after := &yaml.Node{Line: 1, Column: len([]rune(key)) + 2}
		return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text(strings.TrimSpace(key), node), text(rest, after)}}
	case main.Names:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for name := range strings.SplitSeq(d.text, ",") {
			list.Content = append(list.Content, text(strings.TrimSpace(name), &yaml.Node{}))
		}
		return list
	}
	return node
}

// isJSONOf reports whether text is a JSON object whose keys are all options.
func isJSONOf(text string, options []Option) bool {
	var object map[string]json.RawMessage
	if !strings.HasPrefix(text, "{") || json.Unmarshal([]byte(text), &object) != nil || len(object) == 0 {
		return false
	}
	for _, name := range optionNames(options) {
		delete(object, name)
	}
	return len(object) == 0
}

// StepFromFlag reads a step as a command line gives it.
func StepFromFlag(name, value string, steps []component.Type[component.StepOptions]) (*Step, Problems) {
	d := flagDocument(name, value)
	d.steps = steps
	typ, ok := findType(d, text(name, &yaml.Node{}), "step", steps)
	if !ok {
		return &Step{}, d.problems
	}
	options := typ.Options()
	node := d.flagValue(MainOption(options), Options(&Step{}, options))
	if node == nil {
		return &Step{}, d.problems
	}
	return d.stepOptions(typ, text(typ.Name, &yaml.Node{}), node), d.problems
}

// FromFlags sets the targets' options from values by option name. The place that
// it returns blames a later mistake in an option on that option's flag.
func FromFlags(values map[string]string, targets ...any) (*Place, Problems) {
	var problems Problems
	place, options := flagDocument("", "").place("", &yaml.Node{}), Options(targets...)
	for name := range values {
		if !slices.Contains(optionNames(options), name) {
			problems = append(problems, Problem{File: name, Message: "there is no such setting"})
		}
	}
	for _, o := range options {
		value, given := values[o.Name]
		if !given {
			continue
		}
		d := flagDocument(o.Flag(), value)
		if node := d.flagValue(o, o.Inner()); node != nil {
			d.decodeOption(d.place("it", node), []string{o.Name}, node, o)
		}
		problems = append(problems, d.problems...)
	}
	return place, problems
}
