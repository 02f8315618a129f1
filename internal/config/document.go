package config

import (
	"encoding/json"
	"reflect"

	"go.yaml.in/yaml/v4"

	"sluice/component"
	"sluice/internal/jsontext"
	"sluice/record"
)

// maxVisited keeps a few lines of aliases from standing for billions of values.
const maxVisited = 1 << 20

func (d *document) visit(node *yaml.Node) bool {
	before := d.visited
	if d.visited += 1 + len(node.Content); before <= maxVisited && d.visited > maxVisited {
		d.fail(node, "with its aliases written out, the config has more than a million values")
	}
	return d.visited <= maxVisited
}

// document reads an option that holds structured data.
func (d *document) document(node *yaml.Node, name string) component.Document {
	if node.Kind != yaml.ScalarNode {
		return component.Document(d.value(node, 0).AppendJSON(nil))
	}
	var s string
	d.scalar(node, name, reflect.ValueOf(&s).Elem(), nil)
	return component.Document(s)
}

// value returns what a node says, as a record's value.
func (d *document) value(node *yaml.Node, depth int) record.Value {
	node = resolve(node)
	switch tag := node.ShortTag(); {
	case depth > jsontext.MaxDepth:
		d.fail(node, "this is nested more than %d deep", jsontext.MaxDepth)
	case !d.visit(node):
	case node.Kind == yaml.MappingNode:
		var fields []record.Field
		for _, e := range d.entries(node, "the map") {
			fields = append(fields, record.Field{Name: e.key.Value, Value: d.value(e.value, depth+1)})
		}
		return record.Map(fields)
	case node.Kind == yaml.SequenceNode:
		var items []record.Value
		for _, item := range node.Content {
			items = append(items, d.value(item, depth+1))
		}
		return record.List(items)
	case tag == "!!bool" || tag == "!!null":
		return d.typed(node, "the value")
	case (tag == "!!int" || tag == "!!float") && json.Valid([]byte(node.Value)):
		v, _, _ := new(jsontext.Parser).Parse(node.Value, nil) // it is a valid number, which needs no arena
		return v
	default:
		s, _ := d.expand(node, nil)
		return record.Text(s)
	}
	return record.Value{}
}
