package step

import (
	"errors"

	"sluice/component"
	"sluice/internal/grok"
	"sluice/internal/regex"
	"sluice/record"
)

// MatchType is the match step.
var MatchType = component.Type[component.StepOptions]{
	Name:    "match",
	Summary: "Keep the records in which a pattern is found.",
	Options: func() component.StepOptions { return new(Match) },
}

// ExcludeType is the exclude step.
var ExcludeType = component.Type[component.StepOptions]{
	Name:    "exclude",
	Summary: "Drop the records in which a pattern is found.",
	Options: func() component.StepOptions { return new(Exclude) },
}

// Match is the options of the match step.
type Match struct {
	Pattern []string `option:"pattern,main,required" help:"A Java regular expression, which may use grok's %{NAME}, or a list of which any may be found."`
	Field   string   `option:"field" help:"The field to search, in place of the line."`
}

// Exclude is the options of the exclude step.
type Exclude Match

// Build implements component.StepOptions.
func (o *Match) Build(scope *component.Scope) (component.Step, error) {
	return o.build(scope, true)
}

// Build implements component.StepOptions.
func (o *Exclude) Build(scope *component.Scope) (component.Step, error) {
	return (*Match)(o).build(scope, false)
}

type matchStep struct {
	patterns  []matchPattern
	field     *component.Ref // nil for the line
	keepFound bool
}

type matchPattern struct {
	*regex.Regexp
	overBudget error
}

func (o *Match) build(scope *component.Scope, keepFound bool) (component.Step, error) {
	if len(o.Pattern) == 0 {
		return nil, errNoPattern
	}
	s := &matchStep{keepFound: keepFound}
	var errs []error
	if o.Field != "" {
		ref, err := scope.Ref(o.Field)
		s.field, errs = ref, append(errs, component.InOption(err, "field"))
	}
	for i, text := range o.Pattern {
		re, err := grok.CompileMatch(text, scope.Env)
		errs = append(errs, component.InOption(err, "pattern", i))
		s.patterns = append(s.patterns, matchPattern{re, overBudget(text)})
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return s, nil
}

// Needles implements component.Selector.
func (s *matchStep) Needles() []string {
	if !s.keepFound || s.field != nil {
		return nil
	}
	var all []string
	for _, p := range s.patterns {
		needles := p.Needles()
		if needles == nil {
			return nil
		}
		all = append(all, needles...)
	}
	return all
}

func (s *matchStep) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		switch found, err := s.search(r, out.Arena); {
		case err != nil:
			out.Fail(r, err)
		case found == s.keepFound:
			out.Keep(r)
		default:
			out.Drop(r)
		}
	}
}

// search fails only if it gave up on one pattern and no other is found.
func (s *matchStep) search(r *record.Record, arena *record.Arena) (bool, error) {
	var text string
	if s.field == nil {
		text = r.Line()
	} else if v := s.field.Get(r); v.IsNull() {
		return false, nil
	} else {
		text = arena.TextOf(v)
	}
	var gaveUp error
	for _, p := range s.patterns {
		found, err := p.Match(text)
		if found {
			return true, nil
		}
		if err != nil {
			gaveUp = p.overBudget
		}
	}
	return false, gaveUp
}
