package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"sluice/component"
)

// Problem is one mistake in a config. Line and Column count from 1, and are 0
// where they are unknown. For a command-line flag, File is the flag.
type Problem struct {
	File         string
	Line, Column int
	Message      string
}

func (p Problem) String() string {
	switch {
	case p.Line > 0:
		return fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, p.Message)
	case p.Column > 0:
		return fmt.Sprintf("%s, column %d: %s", p.File, p.Column, p.Message)
	default:
		return p.File + ": " + p.Message
	}
}

// Problems is all the mistakes in a config.
type Problems []Problem

// Error lists them in the order of the file, one to a line.
func (ps Problems) Error() string {
	sorted := slices.Clone(ps)
	slices.SortStableFunc(sorted, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	var lines []string
	for _, p := range sorted {
		// An anchor's mistake is met once for each use of it.
		if line := p.String(); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// AsWarnings returns the problems, each marked as one that stops nothing.
func (ps Problems) AsWarnings() Problems {
	marked := slices.Clone(ps)
	for i := range marked {
		marked[i].Message = "warning: " + marked[i].Message
	}
	return marked
}

// Place is where a component and each of its options stand in the config.
type Place struct {
	Subject string // such as `sink "archive"`

	doc     *document
	node    *yaml.Node
	options map[string]*yaml.Node
}

func (d *document) place(subject string, node *yaml.Node) *Place {
	return &Place{Subject: subject, doc: d, node: node, options: map[string]*yaml.Node{}}
}

func (p *Place) remember(path []string, node *yaml.Node) {
	p.options[strings.Join(path, "\x00")] = node
}

func (p *Place) rememberItem(path []string, i int, node *yaml.Node) {
	p.remember(append(slices.Clip(path), strconv.Itoa(i)), node)
}

// adopt makes inner the place of what is below path.
func (p *Place) adopt(path []string, inner *Place) {
	p.remember(path, inner.node)
	for key, node := range inner.options {
		p.remember(append(slices.Clip(path), key), node)
	}
}

// find returns the node at path, or the nearest above it.
func (p *Place) find(path []string) *yaml.Node {
	for ; len(path) > 0; path = path[:len(path)-1] {
		if node := p.options[strings.Join(path, "\x00")]; node != nil {
			return node
		}
	}
	return p.node
}

// At returns a problem with the option at path, or with the whole component.
func (p *Place) At(message string, path ...any) Problem {
	return p.Explain(component.InOption(errors.New(message), path...))[0]
}

// Explain turns what a component's Build returned into problems.
func (p *Place) Explain(err error) Problems { return p.explain(err, nil) }

func (p *Place) explain(err error, path []string) Problems {
	switch e := err.(type) { //nolint:errorlint // this walks the tree of errors one level at a time
	case nil:
		return nil
	case interface{ Unwrap() []error }:
		var problems Problems
		for _, each := range e.Unwrap() {
			problems = append(problems, p.explain(each, path)...)
		}
		return problems
	case *component.OptionError:
		return p.explain(e.Err, slices.Concat(path, e.Path))
	}
	node := p.find(path)
	line, column := node.Line, node.Column
	if at := new(component.TextError); errors.As(err, &at) {
		line, column = p.doc.locate(node, at.Offset)
	}
	message := err.Error()
	if !p.doc.flag {
		message = p.Subject + ": " + message
	}
	problem := p.doc.problem(line, column, message)
	if problem.File == "--" && len(path) > 0 {
		problem.File += Option{Name: path[0]}.Flag()
	}
	return Problems{problem}
}

// locate finds the byte at offset in a scalar's value in the config's text.
// Quotes, escapes and folding make the two differ, so it pairs off the visible
// characters of the value with the same ones in the text.
func (d *document) locate(node *yaml.Node, offset int) (line, column int) {
	lines := strings.Split(d.text, "\n")
	if node.Line == 0 || offset > len(node.Value) || node.Kind != yaml.ScalarNode || envReference.MatchString(node.Value) {
		return node.Line, node.Column
	}
	row, at := node.Line-1, node.Column-1
	quoted := node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	if quoted {
		at++
	} else if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		row, at = row+1, 0
	}
	text := []rune(lines[min(row, len(lines)-1)])
	for i, want := range node.Value {
		if unicode.IsSpace(want) && want != '\u00a0' {
			continue
		}
		for at >= len(text) || text[at] != want {
			if at++; at >= len(text) {
				if row, at = row+1, 0; row >= len(lines) {
					return node.Line, node.Column
				}
				text = []rune(lines[row])
			}
		}
		if i >= offset {
			break
		}
		at++
		if want == '\'' && node.Style == yaml.SingleQuotedStyle || want == '\\' && node.Style == yaml.DoubleQuotedStyle {
			at++ // it is written twice
		}
	}
	return row + 1, at + 1
}

func (d *document) problem(line, column int, message string) Problem {
	if d.flag && line <= 1 {
		line = 0
	}
	return Problem{d.file, line, column, message}
}

func (d *document) fail(node *yaml.Node, format string, args ...any) {
	d.problems = append(d.problems, d.problem(node.Line, node.Column, fmt.Sprintf(format, args...)))
}
