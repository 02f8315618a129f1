package config

import (
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice/component"
)

// document is one YAML text, and the mistakes found in it so far.
type document struct {
	file     string
	dir      string // that relative paths start from
	flag     bool   // the text is the value of a command-line flag
	text     string
	problems Problems

	steps   []component.Type[component.StepOptions]
	sinks   []component.Type[component.SinkOptions]
	nesting int // of steps inside steps
	visited int // values, counting each use of an alias
}

// maxRepairs bounds how many syntax errors parse reads on after.
const maxRepairs = 100

// parse returns the root node, or nil if the text is not YAML.
func (d *document) parse(data []byte) *yaml.Node {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	d.text = string(data)
	for repairs := 0; err == nil; repairs++ {
		var root *yaml.Node
		if root, err = d.onlyDocument(); err == nil {
			return root
		}
		if syntax := new(yaml.LoadError); errors.As(err, &syntax) && syntax.Mark.Line > 0 {
			if !d.explainSyntax(syntax) || repairs == maxRepairs {
				return nil
			}
			err = nil
		}
	}
	d.fail(&yaml.Node{}, "%v", err)
	return nil
}

func (d *document) onlyDocument() (*yaml.Node, error) {
	loader, err := yaml.NewLoader(strings.NewReader(d.text))
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for {
		var doc yaml.Node
		switch err := loader.Load(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("the config is empty; it needs sources, flows and sinks")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case len(doc.Content) == 0 || isNull(doc.Content[0]):
		case root == nil:
			root = doc.Content[0]
		default:
			d.fail(doc.Content[0], "a config is one YAML document; remove the --- above this line")
		}
	}
}

type entry struct{ key, value *yaml.Node }

// entries returns a map's keys and values, with aliases and `<<` resolved.
// Nothing counts as an empty map.
func (d *document) entries(node *yaml.Node, what string) []entry {
	return d.mergedEntries(node, what, map[*yaml.Node]bool{})
}

func (d *document) mergedEntries(node *yaml.Node, what string, merged map[*yaml.Node]bool) []entry {
	if node == nil || isNull(node) || merged[node] {
		return nil
	}
	merged[node] = true
	if node.Kind != yaml.MappingNode {
		d.fail(node, "%s must be a map of `key: value` lines, not %s", what, describe(node))
		return nil
	}
	var own, inherited []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := resolve(pair[0]), resolve(pair[1])
		switch first, twice := lines[key.Value]; {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				inherited = append(inherited, d.mergedEntries(resolve(item), "<<", merged)...)
			}
		case key.ShortTag() == "!!merge":
			inherited = append(inherited, d.mergedEntries(value, "<<", merged)...)
		case !d.checkScalar(key, "a key"):
		case twice:
			d.fail(key, "%s has %q twice; the first is on line %d", what, key.Value, first)
		default:
			lines[key.Value] = key.Line
			own = append(own, entry{key, value})
		}
	}
	for _, e := range inherited {
		if _, set := lines[e.key.Value]; !set {
			lines[e.key.Value] = e.key.Line
			own = append(own, e)
		}
	}
	return own
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func describe(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "a map"
	case yaml.SequenceNode:
		return "a list"
	default:
		return "a single value"
	}
}
