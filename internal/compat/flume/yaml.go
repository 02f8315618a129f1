package flume

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// mapping is a YAML map that keeps its order. Its nodes carry lines of the
// Flume file, so a mistake that only the native loader finds still points there.
type mapping struct {
	node *yaml.Node

	headers []string // if it is a step that only sets these, from no other header
}

// mapping returns a map of the keys and values given in turn, as set takes them.
func (s *section) mapping(pairs ...any) *mapping {
	m := &mapping{node: &yaml.Node{Kind: yaml.MappingNode, Line: s.line, Column: 1}}
	for i := 0; i < len(pairs); i += 2 {
		m.set(fmt.Sprint(pairs[i]), pairs[i+1])
	}
	return m
}

// set adds or replaces a key. The value is a setting, string, bool, int,
// time.Duration, []string, *mapping or []*mapping.
func (m *mapping) set(key string, value any) *mapping {
	node := toNode(value, m.node.Line)
	for i := 0; i < len(m.node.Content); i += 2 {
		if m.node.Content[i].Value == key {
			m.node.Content[i+1] = node
			return m
		}
	}
	m.node.Content = append(m.node.Content, toNode(key, node.Line), node)
	return m
}

// optional is set for a value that is left out if it is empty.
func (m *mapping) optional(key string, value any) *mapping {
	if node := toNode(value, 0); node.Value != "" || len(node.Content) > 0 {
		m.set(key, value)
	}
	return m
}

func (m *mapping) empty() bool { return len(m.node.Content) == 0 }

func toNode(value any, line int) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: line, Column: 1}
	switch v := value.(type) {
	case *mapping:
		return v.node
	case setting:
		return toNode(v.text, cmp.Or(v.line, line))
	case string:
		node.Tag, node.Value = "!!str", v
		if !plain.MatchString(v) {
			node.Style = yaml.SingleQuotedStyle
		}
	case bool:
		node.Tag, node.Value = "!!bool", strconv.FormatBool(v)
	case int:
		node.Tag, node.Value = "!!int", strconv.Itoa(v)
	case time.Duration:
		return toNode(shortDuration(v), line)
	case []string:
		node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
		for _, item := range v {
			node.Content = append(node.Content, toNode(item, line))
		}
	case []*mapping:
		node.Kind = yaml.SequenceNode
		for _, item := range v {
			node.Content = append(node.Content, item.node)
		}
	default:
		panic(fmt.Sprintf("bug: a mapping cannot hold a %T", value))
	}
	return node
}

func shortDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

var (
	plain        = regexp.MustCompile(`^[\w/][\w/.:-]*$`)
	envReference = regexp.MustCompile(`\$\{env:[A-Za-z_]\w*\}`)
	opener       = regexp.MustCompile(`(\$+)\{[^}]*\}`)
)

// literal makes text stand for itself in a template. A ${env:NAME} stays a reference.
func literal(text string) string {
	return opener.ReplaceAllStringFunc(text, func(match string) string {
		if envReference.FindString(match) == match {
			return match
		}
		return match[:strings.IndexByte(match, '{')] + match
	})
}

// quote makes text a string of Expression Language.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(literal(text)) + `"`
}
