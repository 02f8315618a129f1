package step

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/component"
	"sluice/internal/grok"
	"sluice/internal/mask"
	"sluice/internal/regex"
	"sluice/record"
)

// MaskType is the mask step.
var MaskType = component.Type[component.StepOptions]{
	Name:    "mask",
	Summary: "Hide secrets and personal data, in the fields and in _raw.",
	Options: func() component.StepOptions { return &Mask{Replacement: "[masked]"} },
}

// Mask holds the options of the mask step.
type Mask struct {
	Rules       []string         `option:"rules,names,main" choices:"emails,cards,ips,tokens" help:"The ready rules to apply."`
	Patterns    []string         `option:"patterns" help:"Java regular expressions, which may use grok's %{NAME}. Their groups are hidden, or the whole match if they have none."`
	Fields      []string         `option:"fields,names" help:"Fields and attributes to hide whole; a.b is the field b of the map a."`
	Replacement string           `option:"replacement" help:"The text that takes a secret's place, unless there is a secret."`
	Secret      component.Secret `option:"secret" help:"With it, what is hidden is replaced by its HMAC-SHA256."`
}

var maskRules = map[string]mask.Rules{"emails": mask.Emails, "cards": mask.Cards, "ips": mask.IPs, "tokens": mask.Tokens}

// Build implements component.StepOptions.
func (o *Mask) Build(scope *component.Scope) (component.Step, error) {
	if len(o.Rules)+len(o.Patterns)+len(o.Fields) == 0 {
		return nil, errors.New(`it needs "rules" (emails, cards, ips, tokens), "patterns" or "fields"`)
	}
	key, err := o.key()
	m, errs := &mask.Masker{Fields: o.Fields, Declared: scope.Shape.Fields, Replacement: o.Replacement, Key: key}, []error{err}
	for _, name := range o.Rules {
		m.Rules |= maskRules[name]
	}
	for i, text := range o.Patterns {
		p, err := compileMaskPattern(text, scope.Env)
		m.Patterns, errs = append(m.Patterns, p), append(errs, component.InOption(err, "patterns", i))
	}
	step := maskStep{masker: m}
	for i, name := range o.Fields {
		ref, err := scope.Ref(name)
		if slices.Contains(component.Builtins, name) {
			err = fmt.Errorf("%s is a built-in; name fields, and what they hold is hidden in _raw too", name)
		}
		step.named, errs = append(step.named, ref), append(errs, component.InOption(err, "fields", i))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return step, nil
}

// key returns nil if there is none. Its errors never quote it.
func (o *Mask) key() ([]byte, error) {
	switch {
	case o.Secret == "":
		return nil, nil
	case strings.HasPrefix(string(o.Secret), "${"):
		return nil, component.InOption(errors.New("the secret is not a template; take it from the environment as ${env:NAME}"), "secret")
	}
	return []byte(o.Secret), nil
}

// compileMaskPattern hides only the groups that the user wrote. Those inside a
// grok definition would leave the rest of its match in sight.
func compileMaskPattern(text string, env component.Env) (mask.Pattern, error) {
	if _, err := grok.CompileMatch(text, env); err != nil {
		return mask.Pattern{}, err
	}
	dictionary, err := grok.Load(env)
	if err != nil {
		return mask.Pattern{}, err
	}
	own := func(name string) bool {
		if name == "" {
			return !strings.Contains(text, "%{")
		}
		return strings.Contains(text, ":"+name+"}") || strings.Contains(text, "<"+name+">")
	}
	re, err := regex.Options{Capture: own, Lookup: func(name string) (string, error) { return dictionary[name], nil }}.Compile(text)
	if err != nil {
		return mask.Pattern{}, err
	}
	p := mask.Pattern{Regexp: re}
	for group, name := range re.Names() {
		if group > 0 && own(name) {
			p.Groups = append(p.Groups, group)
		}
	}
	return p, nil
}

type maskStep struct {
	masker *mask.Masker
	named  []*component.Ref
}

func (s maskStep) Process(in []*record.Record, out *component.Output) {
	session := s.masker.Begin(out.Arena)
	defer session.End()
	for _, r := range in {
		for _, ref := range s.named {
			ref.Get(r) // so that a name that no record has is reported
		}
		out.Keep(session.Mask(r))
	}
}

// IsBoundary implements component.Boundary.
func (maskStep) IsBoundary() bool { return true }

func (maskStep) masks() bool { return true }
