package config

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"sluice/component"
	"sluice/internal/suggest"
)

// Option is one field of an options struct, as its tags describe it.
type Option struct {
	Name, Help     string
	Main, Required bool
	Names          bool // it lists names, so a flag may part them with commas
	Choices        []string

	value reflect.Value
}

// Options lists the options of the structs that targets point to.
func Options(targets ...any) []Option {
	var options []Option
	for _, target := range targets {
		v := reflect.ValueOf(target).Elem()
		for _, field := range reflect.VisibleFields(v.Type()) {
			tag, ok := field.Tag.Lookup("option")
			if !ok {
				continue
			}
			words := strings.Split(tag, ",")
			options = append(options, Option{
				Name:     words[0],
				Help:     field.Tag.Get("help"),
				Main:     slices.Contains(words[1:], "main"),
				Required: slices.Contains(words[1:], "required"),
				Names:    slices.Contains(words[1:], "names"),
				Choices:  strings.FieldsFunc(field.Tag.Get("choices"), func(r rune) bool { return r == ',' }),
				value:    v.FieldByIndex(field.Index),
			})
		}
	}
	return options
}

func optionNames(options []Option) []string {
	names := make([]string, len(options))
	for i, o := range options {
		names[i] = o.Name
	}
	return names
}

// decode fills the targets from entries, and reports whether it found no mistake.
func (d *document) decode(place *Place, entries []entry, targets ...any) bool {
	before := len(d.problems)
	d.decodeAt(place, nil, entries, Options(targets...))
	return len(d.problems) == before
}

func (d *document) decodeAt(place *Place, path []string, entries []entry, options []Option) {
	subject := place.Subject
	if len(path) > 0 {
		subject = `"` + strings.Join(path, ".") + `" of ` + subject
	}
	names, given, hints := optionNames(options), map[string]bool{}, ""
	for _, e := range entries {
		i := slices.Index(names, e.key.Value)
		if secret := slices.Index(names, strings.TrimSuffix(e.key.Value, "_file")); i < 0 && secret >= 0 && holds[component.Secret](options[secret]) {
			given[names[secret]] = true
			d.secretFile(e, options[secret], entries)
		} else if i < 0 {
			hint := suggest.Hint(e.key.Value, names)
			d.fail(e.key, "%s has no option %q%s", subject, e.key.Value, hint)
			hints += hint
		} else if !isEmpty(e.value) {
			given[e.key.Value] = true
			d.decodeOption(place, append(slices.Clip(path), e.key.Value), e.value, options[i])
		}
	}
	for _, o := range options {
		// A misspelt option is one mistake, not two.
		if o.Required && !given[o.Name] && !strings.Contains(hints, `"`+o.Name+`"`) {
			d.fail(place.find(path), "%s needs %q", subject, o.Name)
		}
	}
}

func isEmpty(n *yaml.Node) bool {
	return isNull(n) || n.Kind == yaml.SequenceNode && len(n.Content) == 0
}

func (d *document) decodeOption(place *Place, path []string, node *yaml.Node, o Option) {
	place.remember(path, node)
	name := `"` + o.Name + `"`
	switch target := o.value.Addr().Interface().(type) {
	case **yaml.Node:
		*target = node
	case *component.Steps:
		*target = d.nestedSteps(place, path, node, name)
	case *component.Sinks:
		*target = d.nestedSinks(place, path, node, name)
	case *component.Document:
		*target = d.document(node, name)
	case *component.Pairs:
		for _, e := range d.entries(node, name) {
			place.remember(append(slices.Clip(path), e.key.Value), e.value)
			*target = append(*target, component.Pair{Key: e.key.Value, Value: d.typed(e.value, `"`+e.key.Value+`"`)})
		}
	case *[]string:
		items := []*yaml.Node{node}
		if node.Kind == yaml.SequenceNode {
			items = node.Content
		}
		*target = make([]string, len(items))
		for i, item := range items {
			item = resolve(item)
			place.rememberItem(path, i, item)
			d.scalar(item, name, reflect.ValueOf(&(*target)[i]).Elem(), o.Choices)
		}
	default:
		if o.value.Kind() == reflect.Struct {
			d.decodeStruct(place, path, node, target)
		} else {
			d.scalar(node, name, o.value, o.Choices)
		}
	}
}

func (d *document) decodeStruct(place *Place, path []string, node *yaml.Node, target any) {
	main := MainOption(target)
	if node.Kind != yaml.MappingNode && main.Name != "" {
		d.decodeAt(place, path, []entry{{text(main.Name, node), node}}, Options(target))
		return
	}
	before := len(d.problems)
	if entries := d.entries(node, `"`+path[len(path)-1]+`"`); len(d.problems) == before {
		d.decodeAt(place, path, entries, Options(target))
	}
}
