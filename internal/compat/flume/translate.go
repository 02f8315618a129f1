package flume

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"sluice/internal/config"
	"sluice/internal/suggest"
)

// Agent is a translated agent.
type Agent struct {
	Name     string
	Config   *yaml.Node // its lines are those of the Flume file
	Warnings config.Problems

	stores   []store
	counters []counted
}

var componentKey = regexp.MustCompile(`(?m)(^|\r)[ \t]*[^\s.#!=:{}"']+\.(sources|channels|sinks)(\.\S+)?[ \t]*[=: \t]`)

// Recognize reports whether text looks like a Flume file, and not like HOCON.
func Recognize(text []byte) bool { return componentKey.Match(text) }

// Translate translates one agent of a file. With problems the agent cannot run,
// and is nil if there is nothing more to say of it.
func Translate(file string, text []byte, o Options) (*Agent, config.Problems) {
	t := &translation{Options: o, file: file, byKey: map[string]*property{}, names: map[string]bool{}}
	entries, problems := parseProperties(text)
	for _, p := range problems {
		t.refuse(p.Line, "%s", p.Message)
	}
	if !t.chooseAgent(entries) {
		return nil, t.problems
	}
	t.agent = &section{t: t, prefix: t.Agent + ".", name: t.Agent, subject: fmt.Sprintf("agent %q", t.Agent), line: 1}
	t.take(entries)
	t.sources, t.flows, t.sinks = t.agent.mapping(), t.agent.mapping(), t.agent.mapping()
	if t.agent.get("configfilters", "").set {
		t.agent.refuse("configfilters", "config filters are not supported; put the value in the environment, and write ${env:NAME}")
		t.agent.sub("configfilters").skip()
	}
	t.wire()
	t.warnOfUnread()
	root := t.agent.mapping("sources", t.sources, "flows", t.flows, "sinks", t.sinks)
	slices.SortStableFunc(t.warnings, func(a, b config.Problem) int { return a.Line - b.Line })
	return &Agent{t.Agent, root.node, slices.Compact(t.warnings), t.stores, t.counters}, t.problems
}

func agentsOf(entries []*property) (agents []string) {
	for _, p := range entries {
		name, list, _ := strings.Cut(p.key, ".")
		if (list == "sources" || list == "channels" || list == "sinks") && !slices.Contains(agents, name) {
			agents = append(agents, name)
		}
	}
	return agents
}

func (t *translation) chooseAgent(entries []*property) bool {
	var message string
	switch agents := agentsOf(entries); {
	case slices.Contains(agents, t.Agent):
		return true
	case len(agents) == 0:
		message = "the file describes no agent: it has no key such as NAME.sources"
	case t.Agent != "":
		message = fmt.Sprintf("there is no agent %q%s", t.Agent, suggest.Hint(t.Agent, agents))
	case len(agents) > 1:
		message = fmt.Sprintf("the file describes the agents %s; choose one with -n", strings.Join(agents, ", "))
	default:
		t.Agent = agents[0]
		return true
	}
	t.problems = append(t.problems, config.Problem{File: t.file, Message: message})
	return false
}

// take keeps the entries that count for the agent, as Flume sees them: the last
// of each key, substituted and trimmed, unless that leaves nothing.
func (t *translation) take(entries []*property) {
	agents, last := agentsOf(entries), map[string]*property{}
	for _, p := range entries {
		p.key = trim(p.key)
		if earlier := last[p.key]; earlier != nil && earlier.value != p.value && strings.HasPrefix(p.key, t.agent.prefix) {
			t.warn(earlier.line, "%s is ignored, as in Flume: line %d sets it again", p.key, p.line)
		}
		last[p.key] = p
	}
	variables := &substitution{t: t, keys: last, used: map[string]bool{}}
	var strays []*property
	for _, p := range entries {
		switch owner, _, _ := strings.Cut(p.key, "."); {
		case last[p.key] != p:
		case !slices.Contains(agents, owner):
			strays = append(strays, p)
		case owner == t.Agent:
			own := &property{key: p.key, value: trim(variables.expand(p.value, p.line)), line: p.line}
			if own.value == "" {
				t.warn(p.line, "%s is empty, so its default applies, as in Flume", p.key)
			} else {
				t.properties, t.byKey[p.key] = append(t.properties, own), own
			}
		}
	}
	for _, p := range strays {
		if !variables.used[p.key] {
			t.warn(p.line, "%s is ignored, as in Flume: it belongs to no agent", p.key)
		}
	}
}

// trim is Java's.
func trim(s string) string { return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }) }

func (t *translation) warnOfUnread() {
	unlisted := map[string]bool{}
	for _, p := range t.properties {
		parts := strings.SplitN(p.key, ".", 4)
		switch {
		case p.read:
		case len(parts) < 4:
			t.warn(p.line, "%s is ignored, as in Flume", p.key)
		case !slices.Contains(t.agent.words(parts[1]), parts[2]):
			if component := strings.Join(parts[:3], "."); !unlisted[component] {
				unlisted[component] = true
				t.warn(p.line, "the keys of %s are ignored, as in Flume: %s.%s does not list %s", component, parts[0], parts[1], parts[2])
			}
		default:
			t.warn(p.line, "%s is ignored, as in Flume%s", p.key, t.hint(strings.TrimSuffix(p.key, parts[3]), parts[3]))
		}
	}
}

// hint names the key of a component that key is likely to be meant as, if any.
func (t *translation) hint(prefix, key string) string {
	var known []string
	for _, asked := range t.asked {
		if other, ok := strings.CutPrefix(asked, prefix); ok && t.byKey[asked] == nil {
			if strings.HasSuffix(other, "."+key) || strings.HasSuffix(key, "."+other) {
				return fmt.Sprintf("; did you mean %q?", other)
			}
			known = append(known, other)
		}
	}
	if hint := suggest.Hint(key, known); strings.HasSuffix(hint, "?") {
		return hint
	}
	return ""
}

// YAML returns the native config as text.
func (a *Agent) YAML() ([]byte, error) {
	out := fmt.Appendf(nil, "# The Flume agent %q. Relative paths start from this file's folder.\n", a.Name)
	for pair := range slices.Chunk(a.Config.Content, 2) {
		text, err := yaml.Dump(&yaml.Node{Kind: yaml.MappingNode, Content: pair},
			yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
		if err != nil {
			return nil, err
		}
		out = append(append(out, '\n'), text...)
	}
	return out, nil
}
