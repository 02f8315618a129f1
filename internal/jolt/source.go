package jolt

import (
	"maps"
	"slices"
	"strings"

	"sluice/internal/regex"
	"sluice/internal/suggest"
	"sluice/record"
)

// A source is where modify gets a value, or a function its argument. It is a
// literal unless one of the others is set.
type source struct {
	literal  record.Value
	lookup   *lookup
	context  *path
	function function
	args     []source // with none, the function takes the value that is being modified
}

func (c *compiler) sources(spec record.Value) []source {
	items := spec.List()
	if len(items) == 0 {
		items = []record.Value{spec}
	}
	var sources []source
	for _, item := range items {
		s := c.operand(item)
		if call, ok := strings.CutPrefix(item.Text(), "="); ok {
			s = c.call(call)
		} else if l := s.lookup; l != nil && l.path == nil && l.level < len(c.scopes)-1 {
			c.fail("%q would put a map or a list inside itself", item.Text())
		}
		sources = append(sources, s)
	}
	return sources
}

func (c *compiler) operand(v record.Value) source {
	switch text := v.Text(); {
	case strings.HasPrefix(text, "@"):
		return source{lookup: c.lookup(text)}
	case strings.HasPrefix(text, "^"):
		p := c.readPath(text[1:])
		return source{context: &p}
	}
	return source{literal: v}
}

func (c *compiler) call(text string) source {
	name, list, hasArgs := strings.Cut(text, "(")
	s := source{function: functions[strings.TrimSpace(name)]}
	if s.function == nil {
		c.fail("there is no function %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(functions))))
	}
	if !hasArgs {
		return s
	}
	list, closed := strings.CutSuffix(strings.TrimSpace(list), ")")
	if !closed {
		c.fail("expected %q to end with its closing parenthesis", "="+text)
	}
	for _, arg := range splitArguments(list) {
		s.args = append(s.args, c.argument(strings.TrimSpace(arg)))
	}
	if strings.TrimSpace(name) == "split" && s.args[0].literal.Kind() == record.KindText {
		re, err := regex.Compile(s.args[0].literal.Text(), regex.Java)
		if s.function = splitter(re); err != nil {
			c.fail("the pattern of split: %s", err.Error())
		}
	}
	return s
}

// splitArguments cuts at the commas that are outside quotes and parentheses.
func splitArguments(list string) []string {
	var args []string
	start, depth, quoted := 0, 0, false
	for i := range len(list) {
		switch c := list[i]; {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ',' && depth == 0:
			args, start = append(args, list[start:i]), i+1
		}
	}
	return append(args, list[start:])
}

func (c *compiler) argument(text string) source {
	switch n := number(record.Text(text)); {
	case text == "":
		return source{}
	case len(text) > 1 && text[0] == '\'' && text[len(text)-1] == '\'':
		return source{literal: record.Text(text[1 : len(text)-1])}
	case strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
		return source{literal: record.Bool(strings.EqualFold(text, "true"))}
	case !n.IsNull():
		return source{literal: n}
	case text[0] == '=':
		c.fail("%q is a call within a call; use two operations of a chain", text)
	}
	return c.operand(record.Text(text))
}

// evaluate returns the value of s for the member at a level, if it has one.
func (r *Runner) evaluate(s *source, level int, present bool) (record.Value, bool) {
	switch {
	case s.lookup != nil:
		n, ok := r.look(s.lookup)
		return r.freeze(&node{value: n.value, box: n.box}), ok
	case s.context != nil:
		n, ok := r.read(view{value: r.context}, *s.context)
		return n.value, ok
	case s.function == nil:
		return s.literal, true
	}
	r.args = r.args[:0]
	if s.args == nil && present {
		r.args = append(r.args, r.freeze(&r.levels[level].node))
	}
	for i := range s.args {
		if v, ok := r.evaluate(&s.args[i], level, present); ok || len(s.args) > 1 {
			r.args = append(r.args, v)
		}
	}
	if len(r.args) == 0 {
		return record.Value{}, false
	}
	return s.function(r, r.args)
}
