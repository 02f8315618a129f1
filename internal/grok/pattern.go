package grok

import (
	"fmt"
	"slices"
	"strings"

	"sluice/component"
	"sluice/internal/regex"
	"sluice/record"
)

// Pattern is a compiled grok pattern. It is safe for concurrent use.
type Pattern struct {
	*regex.Regexp
	fields []field
}

// A field is a name that a pattern assigns to. It has captures or inner fields.
type field struct {
	name     string
	captures []capture
	inner    []field
}

type capture struct {
	span    int       // where the group starts in a match's spans
	convert converter // nil for text
}

// Compile compiles a pattern as Logstash reads it.
func (d Dictionary) Compile(pattern string) (*Pattern, error) {
	named := func(name string) bool { return name != "" }
	re, err := regex.Options{Dialect: regex.Oniguruma, Lookup: d.lookup, Capture: named}.Compile(pattern)
	if err != nil {
		return nil, err
	}
	p := &Pattern{Regexp: re}
	for group, name := range re.Names() {
		if !named(name) {
			continue
		}
		if err := p.add(group, name); err != nil {
			return nil, Blame(err, pattern, name)
		}
	}
	return p, nil
}

// Blame places err at the capture in pattern that has the given name, if it is
// there and not in a definition.
func Blame(err error, pattern, name string) error {
	for _, capture := range []string{":" + name + "}", ":" + name + ":", "<" + name + ">"} {
		if i := strings.Index(pattern, capture); i >= 0 {
			return &component.TextError{Offset: i + 1, Err: err}
		}
	}
	return err
}

// add assigns a group to the field that its name describes: a, a:int or [a][b].
func (p *Pattern) add(group int, description string) error {
	name, typeName, _ := strings.Cut(description, ":")
	convert, err := converterTo(typeName)
	if err != nil {
		return err
	}
	path := []string{name}
	if strings.HasPrefix(name, "[") && strings.HasSuffix(name, "]") {
		path = strings.Split(name[1:len(name)-1], "][")
	}
	fields := &p.fields
	for depth, step := range path {
		if step == "" || strings.ContainsAny(step, "[]") {
			return fmt.Errorf("%q is not a field name; write name or [outer][inner]", name)
		}
		i := slices.IndexFunc(*fields, func(f field) bool { return f.name == step })
		if i < 0 {
			i, *fields = len(*fields), append(*fields, field{name: step})
		}
		f, last := &(*fields)[i], depth == len(path)-1
		if last && f.inner != nil || !last && f.captures != nil {
			return fmt.Errorf("the field %q cannot both be a value and hold other fields", step)
		}
		if fields = &f.inner; last {
			f.captures = append(f.captures, capture{2 * group, convert})
		}
	}
	return nil
}

// Fields returns the names of the outermost fields that p may extract, in order.
func (p *Pattern) Fields() []string {
	names := make([]string, len(p.fields))
	for i, f := range p.fields {
		names[i] = f.name
	}
	return names
}

// OnlyText reports whether every field that it extracts is sure to be text.
func (p *Pattern) OnlyText() bool {
	return !slices.ContainsFunc(p.fields, func(f field) bool { return len(f.captures) != 1 || f.captures[0].convert != nil })
}

// Extract returns the fields of a match in text. As in Logstash, a capture that
// is empty or took no part is left out, and several of one name make a list.
// The fields point into text and arena.
func (p *Pattern) Extract(text string, spans []int, arena *record.Arena) ([]record.Field, error) {
	return extract(p.fields, text, spans, arena)
}

func extract(fields []field, text string, spans []int, arena *record.Arena) ([]record.Field, error) {
	out := arena.Fields(len(fields))
	for i := range fields {
		f := &fields[i]
		if len(f.captures) == 1 && f.captures[0].convert == nil {
			if s := f.captures[0].text(text, spans); s != "" {
				out = append(out, record.Field{Name: f.name, Value: record.Text(s)})
			}
			continue
		}
		v, err := f.value(text, spans, arena)
		if err != nil {
			return nil, err
		}
		if !v.IsNull() {
			out = append(out, record.Field{Name: f.name, Value: v})
		}
	}
	return out, nil
}

func (c *capture) text(text string, spans []int) string {
	start, end := spans[c.span], spans[c.span+1]
	if start >= end {
		return ""
	}
	return text[start:end]
}

// value returns null if nothing was captured for f.
func (f *field) value(text string, spans []int, arena *record.Arena) (record.Value, error) {
	if f.inner != nil {
		inner, err := extract(f.inner, text, spans, arena)
		if len(inner) == 0 {
			return record.Value{}, err
		}
		return record.Map(inner), nil
	}
	values := arena.Values(len(f.captures))
	for _, c := range f.captures {
		switch s := c.text(text, spans); {
		case s == "":
		case c.convert == nil:
			values = append(values, record.Text(s))
		default:
			v, err := c.convert(s)
			if err != nil {
				return record.Value{}, fmt.Errorf("field %q: %.80q %w", f.name, s, err)
			}
			values = append(values, v)
		}
	}
	switch len(values) {
	case 0:
		return record.Value{}, nil
	case 1:
		return values[0], nil
	}
	return record.List(values), nil
}
