package step

import (
	"errors"
	"fmt"
	"slices"

	"sluice/component"
	"sluice/internal/grok"
	"sluice/internal/regex"
	"sluice/record"
)

// GrokType is the grok step.
var GrokType = component.Type[component.StepOptions]{
	Name:    "grok",
	Summary: "Parse text into fields with a pattern, as Logstash does.",
	Options: func() component.StepOptions { return &Grok{Input: Input{Field: record.Message}} },
}

// Grok is the options of the grok step.
type Grok struct {
	Pattern []string `option:"pattern,main,required" help:"A pattern such as '%{IP:client} %{INT:bytes:int}', or a list in which the first that matches wins."`
	Input
	Patterns    []string        `option:"patterns" help:"Dictionary files, or folders of them, in Logstash's format."`
	Definitions component.Pairs `option:"definitions" help:"Named patterns for this step alone."`
}

type grokStep struct {
	input    parsed
	patterns []grokPattern
	noMatch  error
}

type grokPattern struct {
	*grok.Pattern
	captures   bool
	overBudget error
}

var errNoPattern = component.InOption(errors.New("there must be at least one pattern"), "pattern")

// Build implements component.StepOptions.
func (o *Grok) Build(scope *component.Scope) (component.Step, error) {
	if len(o.Pattern) == 0 {
		return nil, errNoPattern
	}
	// If a pattern is wrong its fields are unknown, and later steps are not to blame.
	input, err := o.build(scope)
	before := scope.Shape
	scope.Shape.Open = true
	dictionary, dictionaryErr := o.dictionary(scope.Env)
	if dictionaryErr != nil {
		return nil, errors.Join(err, dictionaryErr)
	}

	s := &grokStep{input: input, noMatch: fmt.Errorf("no match for the pattern %s", quotePattern(o.Pattern[0]))}
	if more := len(o.Pattern) - 1; more > 0 {
		s.noMatch = fmt.Errorf("%w or the %d after it", s.noMatch, more)
	}
	var extracted component.Shape
	for i, text := range o.Pattern {
		p, patternErr := compileGrok(dictionary, text)
		if patternErr != nil {
			err = errors.Join(err, component.InOption(patternErr, "pattern", i))
			continue
		}
		extracted = extracted.With(p.Fields()...)
		s.patterns = append(s.patterns, grokPattern{p, len(p.Fields()) > 0, overBudget(text)})
	}
	if err != nil {
		return nil, err
	}
	scope.Shape = before.Replace(o.Field, extracted.Fields...)
	if slices.ContainsFunc(s.patterns, func(p grokPattern) bool { return !p.captures }) {
		scope.Shape = before.Union(scope.Shape)
	}
	return s, nil
}

func (o *Grok) dictionary(env component.Env) (grok.Dictionary, error) {
	dictionary, err := grok.Load(env)
	if err != nil {
		return nil, err
	}
	for i, path := range o.Patterns {
		err = errors.Join(err, component.InOption(dictionary.Add(env.Path(path)), "patterns", i))
	}
	for _, definition := range o.Definitions {
		dictionary[definition.Key] = definition.Value.String()
	}
	return dictionary, err
}

func compileGrok(dictionary grok.Dictionary, text string) (*grok.Pattern, error) {
	p, err := dictionary.Compile(text)
	if err != nil {
		return nil, err
	}
	for _, name := range p.Fields() {
		if err := assignable(name); err != nil {
			return nil, grok.Blame(err, text, name)
		}
	}
	return p, nil
}

// quotePattern shortens a pattern, since every dead letter carries its reason.
func quotePattern(pattern string) string {
	const longest = 60
	if runes := []rune(pattern); len(runes) > longest {
		pattern = string(runes[:longest]) + "..."
	}
	return "'" + pattern + "'"
}

func overBudget(pattern string) error {
	return fmt.Errorf("gave up on %s: %w", quotePattern(pattern), regex.ErrBudget)
}

// OnlyText reports whether every field that the step adds is sure to be text.
func (s *grokStep) OnlyText() bool {
	return !slices.ContainsFunc(s.patterns, func(p grokPattern) bool { return !p.OnlyText() })
}

func (s *grokStep) Process(in []*record.Record, out *component.Output) {
	matchers := make([]*regex.Matcher, 0, 16) // on the stack
	for _, p := range s.patterns {
		matchers = append(matchers, p.Matcher())
	}
	for _, r := range in {
		if result, err := s.parse(r, matchers, out.Arena); err != nil {
			unparsable(r, err, out)
		} else {
			out.Keep(result)
		}
	}
	for _, m := range matchers {
		m.Release()
	}
}

func (s *grokStep) parse(r *record.Record, matchers []*regex.Matcher, arena *record.Arena) (*record.Record, error) {
	text, err := s.input.text(r, arena)
	if err != nil {
		return nil, err
	}
	for i, m := range matchers {
		p := &s.patterns[i]
		switch found, err := m.Find(text, 0); {
		case err != nil:
			return nil, p.overBudget
		case !found:
			continue
		case !p.captures:
			return r, nil
		}
		fields, err := p.Extract(text, m.Spans(), arena)
		if err != nil {
			return nil, err
		}
		mergeMaps(fields, r.Fields, arena)
		return s.input.replace(r, fields, arena), nil
	}
	return nil, s.noMatch
}

// mergeMaps makes [a][b] add to a map a that the record has, not replace it.
func mergeMaps(extracted, existing []record.Field, arena *record.Arena) {
	for _, old := range existing {
		if old.Value.Kind() != record.KindMap {
			continue
		}
		i := record.IndexExact(extracted, old.Name)
		if i < 0 || extracted[i].Value.Kind() != record.KindMap {
			continue
		}
		kept, added := old.Value.Map(), extracted[i].Value.Map()
		mergeMaps(added, kept, arena)
		merged := append(arena.Fields(len(kept)+len(added)), kept...)
		for _, f := range added {
			merged = record.Set(merged, f.Name, f.Value)
		}
		extracted[i].Value = record.Map(merged)
	}
}
