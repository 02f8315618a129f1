package flume

import (
	"cmp"
	"slices"
	"time"

	"go.yaml.in/yaml/v4"

	"sluice/internal/suggest"
)

// taker is one of Flume's sinks, translated.
type taker struct {
	*section
	channel string
	options *mapping // nil if it is refused
	steps   []*mapping

	group    *sinkGroup // or nil
	priority int
}

type sinkGroup struct {
	*section
	policy  string
	backoff time.Duration // the longest
}

var processorKinds = []kind[string]{
	{alias: "default", class: "sink.DefaultSinkProcessor", translate: "default"},
	{alias: "failover", class: "sink.FailoverSinkProcessor", translate: "failover"},
	{alias: "load_balance", class: "sink.LoadBalancingSinkProcessor", translate: "round_robin"},
}

// outlets translates the sinks and sink groups into t.sinks, and returns the
// outlet of each channel that has a sink, by the channel's Flume name.
func (t *translation) outlets() map[string]outlet {
	var takers []*taker
	for _, s := range t.agent.members("sinks", "sink") {
		k := &taker{section: s, channel: s.need("channel").text}
		if translate, ok := lookUp(s, "type", "", sinkKinds, "use a built-in sink, or an avro sink to a Flume agent that keeps this one"); ok {
			k.options, k.steps = translate(s)
		}
		takers = append(takers, k)
	}
	for _, s := range t.agent.members("sinkgroups", "sink group") {
		readGroup(s, takers)
	}
	takers = slices.DeleteFunc(takers, func(k *taker) bool { return k.options == nil })
	outlets := map[string]outlet{}
	for _, k := range takers {
		if _, done := outlets[k.channel]; !done {
			outlets[k.channel] = t.share(slices.DeleteFunc(slices.Clone(takers), func(other *taker) bool { return other.channel != k.channel }))
		}
	}
	return outlets
}

func readGroup(s *section, takers []*taker) {
	s.need("sinks")
	g, names, processor := &sinkGroup{section: s}, s.words("sinks"), s.sub("processor")
	switch g.policy, _ = lookUp(processor, "type", "default", processorKinds, "use failover or load_balance"); g.policy {
	case "failover":
		g.backoff = processor.duration("maxpenalty", 30000, time.Millisecond)
	case "round_robin":
		processor.tuning("backoff")
		g.policy, g.backoff = processor.choice("selector", "round_robin", "random"), processor.duration("selector.maxTimeOut", 30000, time.Millisecond)
	case "default":
		if len(names) > 1 {
			s.refuse("sinks", "the default processor takes one sink; set processor.type to failover or load_balance")
		}
	}
	channel := ""
	for place, name := range names {
		i := slices.IndexFunc(takers, func(k *taker) bool { return k.name == name })
		if i < 0 {
			s.refuse("sinks", "there is no sink %q%s", name, suggest.Hint(name, s.t.agent.words("sinks")))
			continue
		}
		k := takers[i]
		if k.group != nil {
			s.refuse("sinks", "sink %q is already in %s", name, k.group.subject)
		}
		if k.group, k.priority = g, -place-1; g.policy == "failover" {
			k.priority = processor.number("priority."+name, k.priority)
		}
		if channel = cmp.Or(channel, k.channel); channel != k.channel && g.policy == "failover" {
			s.warn("sinks", "sink %q has a channel of its own, which it empties all the time, and not only when the others fail", name)
		}
	}
}

// share makes one native sink of all that take from a channel, since each event goes to only one of them.
func (t *translation) share(takers []*taker) outlet {
	first := takers[0]
	if len(takers) == 1 {
		name := t.unique(first.name)
		t.sinks.set(name, first.options)
		return outlet{first.steps, []string{name}}
	}
	name, options := first.channel+"-sinks", first.mapping("type", "group", "policy", "round_robin")
	if g := first.group; g != nil && !slices.ContainsFunc(takers, func(k *taker) bool { return k.group != g }) {
		name, options = g.name, g.mapping("type", "group", "policy", g.policy, "max_backoff", g.backoff)
		slices.SortStableFunc(takers, func(a, b *taker) int { return cmp.Compare(b.priority, a.priority) })
	} else if i := slices.IndexFunc(takers, func(k *taker) bool { return k.group != nil && k.group.policy == "failover" }); i >= 0 {
		takers[i].group.refuse("sinks", "other sinks take from channel %q too; put them all in this group", first.channel)
	}
	members := first.mapping()
	var steps []*mapping
	for _, k := range takers {
		members.set(k.native(), k.options)
		if changesBody(k.steps) || changesBody(takers[0].steps) {
			if spell(k.steps) != spell(takers[0].steps) {
				k.refuse("channel", "it shares a channel with %s, which makes other records of the events; give both the same type and morphline", takers[0].subject)
			}
			steps = k.steps
			continue
		}
		for _, step := range k.steps {
			if !slices.ContainsFunc(steps, func(other *mapping) bool { return spell([]*mapping{other}) == spell([]*mapping{step}) }) {
				steps = append(steps, step)
			}
		}
	}
	name = t.unique(name)
	t.sinks.set(name, options.set("members", members))
	return outlet{steps, []string{name}}
}

// changesBody reports whether steps do more than any sink can bear.
func changesBody(steps []*mapping) bool {
	return slices.ContainsFunc(steps, func(step *mapping) bool {
		name := step.node.Content[0].Value
		return name != "time" && name != "attributes"
	})
}

func spell(steps []*mapping) string {
	text, _ := yaml.Dump(toNode(steps, 0)) // the builder makes only nodes that print
	return string(text)
}
