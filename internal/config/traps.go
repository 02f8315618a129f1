package config

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// This file knows the ways in which YAML bites people who write patterns and SQL.

var (
	unquotedGrok   = regexp.MustCompile(`^(\s*(?:- +)*(?:[\w-]+: +)?)(%\{.*?)\s*$`)
	unquotedInFlow = regexp.MustCompile(`[\[{,]\s*(?:[\w-]+: +)?[^'"\[\]{},]*[$%]\{`)
	unquotedValue  = regexp.MustCompile(`^\s*(?:- +)*[\w-]+: +[^'"\s]`)
)

// explainSyntax reports a syntax error in words that name its usual cause. If
// it can, it mends the text and returns true, so that the rest is checked too.
func (d *document) explainSyntax(err *yaml.LoadError) (mended bool) {
	lines := strings.Split(d.text, "\n")
	row := min(err.Mark.Line, len(lines)) - 1
	line, column := lines[row], err.Mark.Column
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t\u00a0"))]
	message := "this is not valid YAML: " + err.Message
	switch grok := unquotedGrok.FindStringSubmatch(line); {
	case strings.Contains(indent, "\t"):
		message = "YAML cannot be indented with tabs; use spaces"
	case strings.Contains(d.text, "\u00a0\u00a0"):
		message += "; the file is indented with no-break spaces (U+00A0), as text copied from a web page can be: use plain spaces"
	case grok != nil:
		message = "a value that starts with %{ must be in quotes: '" + grok[2] + "'"
		lines[row] = grok[1] + "'" + strings.ReplaceAll(grok[2], "'", "''") + "'"
	case strings.Contains(err.Message, "escape") || strings.Contains(err.Message, "hexdecimal") || strings.Contains(err.Message, "hexadecimal"):
		message = `in double quotes YAML reads \ as an escape; put a pattern in single quotes`
		if strings.Count(line, `"`) == 2 {
			lines[row] = strings.ReplaceAll(strings.ReplaceAll(line, "'", "''"), `"`, "'")
		}
	case unquotedInFlow.MatchString(line):
		message = "inside [...] or {...}, a value that holds ${ or %{ must be in quotes"
	case unquotedValue.MatchString(line):
		message += "; if the value is text, put it in single quotes"
	}
	d.problems = append(d.problems, d.problem(row+1, column, message))
	d.text = strings.Join(lines, "\n")
	return lines[row] != line
}

// checkScalar reports whether node is a single value that means what it seems to.
func (d *document) checkScalar(node *yaml.Node, name string) bool {
	switch {
	case node.Kind != yaml.ScalarNode:
		d.fail(node, "%s must be a single value, not %s; if it is text, put it in single quotes", name, describe(node))
	case node.Style == yaml.DoubleQuotedStyle && strings.Contains(node.Value, "\b"):
		d.fail(node, `in double quotes YAML reads \b as a backspace, not a word boundary; put the pattern in single quotes`)
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		d.fail(node, "YAML reads a leading ! as a tag; put the value in single quotes")
	case node.Style == 0 && !d.flag && curlyQuoted.MatchString(node.Value):
		d.fail(node, "YAML does not know curly quotes, as a word processor writes them; use plain ' quotes")
	case node.Style == 0 && !d.flag && strings.HasPrefix(node.Value, "\u00a0"):
		d.fail(node, "this starts with a no-break space (U+00A0), as text copied from a web page can; use plain spaces")
	default:
		return true
	}
	return false
}

var curlyQuoted = regexp.MustCompile(`^[‘“].*[’”]$`)
