package step

import (
	"errors"
	"fmt"
	"slices"

	"sluice/component"
	"sluice/internal/regex"
	"sluice/record"
)

// AttributesType is the attributes step.
var AttributesType = component.Type[component.StepOptions]{
	Name:    "attributes",
	Summary: "Set and remove attributes, which travel beside a record and are not written with it.",
	Options: func() component.StepOptions { return new(Attributes) },
}

// Attributes holds the options of the attributes step. They apply in this order.
type Attributes struct {
	Set            component.Pairs `option:"set" help:"Names and their values, which may hold ${...}. All are computed from the incoming record, and null sets nothing."`
	Default        component.Pairs `option:"default" help:"The same, for attributes that the record does not have."`
	Extract        Extraction      `option:"extract" help:"Take attributes from the line, if a pattern is found in it."`
	Remove         []string        `option:"remove,names" help:"The attributes to remove, in their exact case."`
	RemoveMatching string          `option:"remove_matching" help:"Also remove those whose whole name this Java regular expression matches."`
}

// Extraction is a pattern whose groups become attributes.
type Extraction struct {
	Pattern string   `option:"pattern,required" help:"A Java regular expression."`
	Names   []string `option:"names,required" help:"The attribute for each of its groups in turn. A group that takes no part sets nothing."`
}

// Build implements component.StepOptions.
func (o *Attributes) Build(scope *component.Scope) (component.Step, error) {
	s := &attributesStep{Attributes: o, room: len(o.Set) + len(o.Default) + len(o.Extract.Names)}
	if s.room+len(o.Remove) == 0 && o.RemoveMatching == "" {
		return nil, errors.New(`it needs "set", "default", "extract", "remove" or "remove_matching"`)
	}
	var errs []error
	compile := func(option string, pairs component.Pairs) (as assignments) {
		for _, pair := range pairs {
			value, err := pairValue(pair, scope)
			as, errs = append(as, assignment{pair.Key, value}), append(errs, component.InOption(err, option, pair.Key))
		}
		return as
	}
	s.set, s.defaults = compile("set", o.Set), compile("default", o.Default)
	var err error
	if o.Extract.Pattern != "" {
		if s.pattern, err = regex.Compile(o.Extract.Pattern, regex.Java); err == nil && s.pattern.Groups() < len(o.Extract.Names) {
			err = fmt.Errorf("the pattern has fewer groups (%d) than there are names", s.pattern.Groups())
		}
		errs = append(errs, component.InOption(err, "extract", "pattern"))
	}
	if o.RemoveMatching != "" {
		s.unwanted, err = regex.CompileWhole(o.RemoveMatching, regex.Java)
		errs = append(errs, component.InOption(err, "remove_matching"))
	}
	scope.Shape.Attributes = true
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return s, nil
}

type attributesStep struct {
	*Attributes
	set, defaults     assignments
	pattern, unwanted *regex.Regexp // or nil
	room              int           // how many attributes it can add
}

func (s *attributesStep) Process(in []*record.Record, out *component.Output) {
	var spans []int
	if s.pattern != nil {
		spans = make([]int, 2+2*len(s.Extract.Names))
	}
	for _, r := range in {
		attributes, err := s.assign(r, out.Arena)
		if err == nil && s.pattern != nil {
			attributes, err = s.extract(attributes, r.Line(), spans)
		}
		if err != nil {
			out.Fail(r, err)
			continue
		}
		if len(s.Remove) > 0 || s.unwanted != nil {
			attributes = slices.DeleteFunc(attributes, s.removes)
		}
		changed := out.Arena.Copy(r)
		changed.Attributes = attributes
		out.Keep(changed)
	}
}

func (s *attributesStep) assign(r *record.Record, arena *record.Arena) ([]record.Attribute, error) {
	attributes := append(arena.Attributes(len(r.Attributes)+s.room), r.Attributes...)
	for pass, as := range [...]assignments{s.set, s.defaults} {
		for _, a := range as {
			if pass == 1 && attributeIndex(attributes, a.name) >= 0 {
				continue
			}
			if v, err := a.value.Eval(r, arena); err != nil {
				return nil, fmt.Errorf("computing %s: %w", a.name, err)
			} else if !v.IsNull() {
				attributes = setAttribute(attributes, a.name, arena.TextOf(v))
			}
		}
	}
	return attributes, nil
}

func (s *attributesStep) extract(attributes []record.Attribute, line string, spans []int) ([]record.Attribute, error) {
	found, err := s.pattern.Find(line, 0, spans)
	for i, name := range s.Extract.Names {
		if start, end := spans[2*i+2], spans[2*i+3]; found && start >= 0 {
			attributes = setAttribute(attributes, name, line[start:end])
		}
	}
	return attributes, err
}

func (s *attributesStep) removes(a record.Attribute) bool {
	if listed := slices.Contains(s.Remove, a.Name); listed || s.unwanted == nil {
		return listed
	}
	matches, err := s.unwanted.Match(a.Name)
	return matches || err != nil // a name that exhausts the pattern must not slip through
}

func attributeIndex(attributes []record.Attribute, name string) int {
	return slices.IndexFunc(attributes, func(a record.Attribute) bool { return a.Name == name })
}

func setAttribute(attributes []record.Attribute, name, value string) []record.Attribute {
	if i := attributeIndex(attributes, name); i >= 0 {
		attributes[i].Value = value
		return attributes
	}
	return append(attributes, record.Attribute{Name: name, Value: value})
}
