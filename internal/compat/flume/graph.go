package flume

import (
	"fmt"
	"slices"
	"strings"

	"sluice/internal/suggest"
)

// This file wires the native config. Each source gets a flow with its
// interceptors and its selector, and each channel a flow that leads to its sinks.

// channel is one of Flume's, and what feeds it.
type channel struct {
	*section
	from  []string
	steps []*mapping // that undo what a selector added

	// A Kafka channel has a sink that writes its topic, and a source that reads it.
	producer *mapping
	consumer *inlet
}

func (t *translation) wire() {
	sources := t.agent.members("sources", "source")
	var channels []*channel
	for _, s := range t.agent.members("channels", "channel") {
		c := &channel{section: s}
		if translate, ok := lookUp(s, "type", "", channelKinds, "use a file channel, which becomes the journal"); ok {
			translate(c)
		}
		channels = append(channels, c)
	}
	for _, s := range sources {
		t.wireSource(s, channels)
	}
	outlets := t.outlets()
	for _, c := range channels {
		t.wireChannel(c, outlets[c.name])
	}
	for _, s := range t.agent.members("sinks", "sink") {
		if name := s.text("channel", ""); name != "" && findChannel(channels, name) == nil {
			s.refuse("channel", "there is no channel %q%s", name, suggest.Hint(name, t.agent.words("channels")))
		}
	}
	if t.sources.empty() && len(t.problems) == 0 {
		t.agent.refuse("sinks", "it has no source; to drain a file channel, run this file with Flume itself")
	}
}

func findChannel(channels []*channel, name string) *channel {
	if i := slices.IndexFunc(channels, func(c *channel) bool { return c.name == name }); i >= 0 {
		return channels[i]
	}
	return nil
}

// unique returns a name for a native source or flow. Those share one set of names, where Flume's do not.
func (t *translation) unique(wanted string) string {
	base := []rune(nativeName(wanted))
	name := string(base[:min(len(base), 60)])
	for n, stem := 2, name; name == "" || t.names[strings.ToLower(name)]; n++ {
		name = nativeName(fmt.Sprintf("%s-%d", stem, n))
	}
	t.names[strings.ToLower(name)] = true
	return name
}

// addInlet adds a native source, and returns its name.
func (t *translation) addInlet(s *section, in inlet) string {
	name := t.unique(s.name + in.suffix)
	t.sources.set(name, in.options)
	return name
}

func (t *translation) addFlow(s *section, name string, from []string, steps []*mapping, to []string) string {
	name = t.unique(name)
	t.flows.set(name, s.mapping("from", from).optional("steps", steps).optional("to", to))
	return name
}

func (t *translation) wireSource(s *section, channels []*channel) {
	var own []*channel
	if s.need("channels").set {
		for _, name := range s.words("channels") {
			if c := findChannel(channels, name); c != nil {
				own = append(own, c)
			} else {
				s.warn("channels", "there is no channel %q, so that name is ignored, as in Flume", name)
			}
		}
		if len(own) == 0 {
			s.refuse("channels", "none of its channels is listed in %schannels", t.agent.prefix)
		}
	}
	shared, selected := interceptors(s), selector(s, own)
	var from []string
	var steps []*mapping
	if translate, ok := lookUp(s, "type", "", sourceKinds, "have it write lines to an exec, netcat or http source"); ok {
		inlets := translate(s)
		for _, in := range inlets {
			name := t.addInlet(s, in)
			if len(inlets) == 1 {
				steps = in.steps
			} else if len(in.steps) > 0 {
				name = t.addFlow(s, name+"-headers", []string{name}, in.steps, nil)
			}
			from = append(from, name)
		}
	}
	flow := t.addFlow(s, s.name+"-events", from, slices.Concat(steps, shared, selected.steps), nil)
	t.counters = append(t.counters, counted{kind: "SOURCE", name: s.name, flow: flow})
	for _, c := range own {
		if output, ok := selected.outputs[c]; ok {
			c.from = append(c.from, flow+output)
		}
	}
}

func (t *translation) wireChannel(c *channel, out outlet) {
	var sinks []string
	for _, s := range t.agent.members("sinks", "sink") {
		if s.text("channel", "") == c.name {
			sinks = append(sinks, s.name)
		}
	}
	count := counted{kind: "CHANNEL", name: c.name}
	if c.consumer != nil {
		if len(c.from) > 0 {
			count.to = []string{t.unique(c.name + "-topic")}
			t.sinks.set(count.to[0], c.producer)
			count.flow = t.addFlow(c.section, c.name+"-puts", c.from, c.steps, count.to)
		}
		if c.from, c.steps = nil, c.consumer.steps; len(sinks) > 0 {
			c.from = []string{t.addInlet(c.section, *c.consumer)}
		}
	}
	switch {
	case len(c.from) > 0 && len(sinks) == 0:
		c.refuse("type", "no sink takes from it, so its events would be lost; give it one, which may be of type null")
	case len(c.from) > 0:
		count.flow, count.to = t.addFlow(c.section, c.name+"-channel", c.from, slices.Concat(c.steps, out.steps), out.to), out.to
	case count.flow == "":
		c.warn("type", "no source puts events into it")
	}
	t.counters = append(t.counters, count)
	for i, name := range sinks {
		// Sinks on one channel share one queue, so the first has the counts of all.
		if count.kind, count.name = "SINK", name; i > 0 {
			count.flow, count.to = "", nil
		}
		t.counters = append(t.counters, count)
	}
}
