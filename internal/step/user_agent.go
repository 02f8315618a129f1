package step

import (
	"strings"
	"sync"

	"github.com/ua-parser/uap-go/uaparser"

	"sluice/component"
	"sluice/internal/regex"
	"sluice/record"
)

// maxAgentLength bounds what one agent costs, in time and in the cache. Real ones are shorter.
const maxAgentLength = 512

// UserAgentType is the user_agent step.
var UserAgentType = component.Type[component.StepOptions]{
	Name:    "user_agent",
	Summary: "Add the browser, system and device that a User-Agent header names.",
	Options: func() component.StepOptions { return &UserAgent{Field: "agent", Prefix: "ua_"} },
}

// UserAgent holds the options of the user_agent step.
type UserAgent struct {
	Field  string `option:"field,main" help:"The field that holds the header."`
	Prefix string `option:"prefix" help:"What the names of the added fields start with."`
}

// Build implements component.StepOptions.
func (o *UserAgent) Build(scope *component.Scope) (component.Step, error) {
	agent, err := scope.Ref(o.Field)
	names := prefixedNames(o.Prefix, []string{"browser", "version", "os", "os_version", "device"})
	scope.Shape = scope.Shape.With(names...)
	return &agentStep{agent: agent, names: names}, component.InOption(err, "field")
}

// agentRules is uap-go's rules. Nearly all of them fail on any one agent, and
// our matcher finds that out many times sooner than the one that they come with.
type agentRules struct {
	browsers []agentRule[uaparser.UserAgent]
	systems  []agentRule[uaparser.Os]
	devices  []agentRule[uaparser.Device]
}

type agentRule[T any] struct {
	gate  *regex.Regexp // nil if our matcher does not take the pattern
	match func(string, *T)
}

// loadAgentRules compiles over a thousand patterns, so it waits for the first agent.
var loadAgentRules = sync.OnceValues(func() (rules agentRules, err error) {
	parser, err := uaparser.New()
	if err != nil {
		return rules, err
	}
	for _, r := range parser.UA {
		rules.browsers = append(rules.browsers, newAgentRule(r.Reg.String(), r.Match))
	}
	for _, r := range parser.OS {
		rules.systems = append(rules.systems, newAgentRule(r.Reg.String(), r.Match))
	}
	for _, r := range parser.Device {
		rules.devices = append(rules.devices, newAgentRule(r.Reg.String(), r.Match))
	}
	return rules, nil
})

func newAgentRule[T any](pattern string, match func(string, *T)) agentRule[T] {
	gate, _ := regex.Options{Capture: func(string) bool { return false }}.Compile(pattern)
	return agentRule[T]{gate, match}
}

func (r agentRule[T]) mayMatch(agent string) bool {
	if r.gate == nil {
		return true
	}
	found, err := r.gate.Match(agent)
	return found || err != nil
}

// matchAgent returns what the first rule that names a family says, or else the family Other.
func matchAgent[T any](rules []agentRule[T], agent string, family func(*T) *string) *T {
	result := new(T)
	for _, rule := range rules {
		if !rule.mayMatch(agent) {
			continue
		}
		if rule.match(agent, result); *family(result) != "" {
			return result
		}
	}
	*family(result) = "Other"
	return result
}

func (rules agentRules) parse(agent string) uaparser.Client {
	return uaparser.Client{
		UserAgent: matchAgent(rules.browsers, agent, func(b *uaparser.UserAgent) *string { return &b.Family }),
		Os:        matchAgent(rules.systems, agent, func(s *uaparser.Os) *string { return &s.Family }),
		Device:    matchAgent(rules.devices, agent, func(d *uaparser.Device) *string { return &d.Family }),
	}
}

type agentStep struct {
	agent *component.Ref
	names []string
	cache fieldCache[string]
}

func (s *agentStep) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		if fields, err := s.fields(s.agent.Get(r).Text()); err != nil {
			out.Fail(r, err)
		} else {
			out.Keep(enriched(r, fields, out.Arena))
		}
	}
}

func (s *agentStep) fields(agent string) ([]record.Field, error) {
	agent = strings.Trim(agent, `" `) // %{QS} leaves its quotes
	agent = agent[:min(len(agent), maxAgentLength)]
	if agent == "" || agent == "-" {
		return nil, nil
	}
	if fields, ok := s.cache.get(agent); ok {
		return fields, nil
	}
	rules, err := loadAgentRules()
	if err != nil {
		return nil, err
	}
	agent = strings.Clone(agent)
	client := rules.parse(agent)
	fields := knownFields(s.names,
		record.Text(client.UserAgent.Family), record.Text(client.UserAgent.ToVersionString()),
		record.Text(client.Os.Family), record.Text(client.Os.ToVersionString()), record.Text(client.Device.Family))
	s.cache.put(agent, fields)
	return fields, nil
}
