package step

import (
	"strings"
	"sync"

	"github.com/ua-parser/uap-go/uaparser"

	"sluice/component"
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

// agentParser compiles over a thousand patterns, so it waits for the first agent.
var agentParser = sync.OnceValues(func() (*uaparser.Parser, error) {
	return uaparser.New(uaparser.WithCacheSize(1)) // its cache allocates on every hit
})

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
	parser, err := agentParser()
	if err != nil {
		return nil, err
	}
	agent = strings.Clone(agent)
	browser, system := parser.ParseUserAgent(agent), parser.ParseOs(agent)
	fields := knownFields(s.names,
		record.Text(browser.Family), record.Text(browser.ToVersionString()),
		record.Text(system.Family), record.Text(system.ToVersionString()),
		record.Text(parser.ParseDevice(agent).Family))
	s.cache.put(agent, fields)
	return fields, nil
}
