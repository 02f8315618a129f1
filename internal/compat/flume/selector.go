package flume

import (
	"fmt"
	"slices"
	"strings"
)

// selection is the steps that end a source's flow, and for each channel what
// follows the flow's name in the output that it reads.
type selection struct {
	steps   []*mapping
	outputs map[*channel]string
}

var selectorKinds = []kind[func(*section, []*channel) selection]{
	{alias: "replicating", class: "channel.ReplicatingChannelSelector", translate: replicating},
	{alias: "multiplexing", class: "channel.MultiplexingChannelSelector", translate: multiplexing},
	{alias: "load_balancing", class: "channel.LoadBalancingChannelSelector", translate: loadBalancing},
}

func selector(source *section, channels []*channel) selection {
	s := source.sub("selector")
	if translate, ok := lookUp(s, "type", "replicating", selectorKinds, "use a multiplexing selector, or a native route step"); ok {
		return translate(s, channels)
	}
	return replicating(s, channels)
}

func replicating(s *section, channels []*channel) selection {
	s.noEffect(noOptional, "optional")
	outputs := map[*channel]string{}
	for _, c := range channels {
		outputs[c] = ""
	}
	return selection{outputs: outputs}
}

const noOptional = "an optional channel gets every event too, and pauses the source once its sink's allowance is used"

// routed ends a flow in a route for each channel that has a condition.
func routed(s *section, channels []*channel, condition func(i int, c *channel) string) selection {
	routes, outputs := s.mapping(), map[*channel]string{}
	for i, c := range channels {
		if text := condition(i, c); text != "" {
			name := "to-" + strings.ReplaceAll(c.name, ".", "/") // a route's name cannot hold a dot
			routes.set(name, text)
			outputs[c] = "." + name
		}
	}
	return selection{[]*mapping{s.mapping("route", routes)}, outputs}
}

func multiplexing(s *section, channels []*channel) selection {
	header := s.text("header", "flume.selector.header")
	listed := func(key string) []string {
		for _, name := range s.words(key) {
			if findChannel(channels, name) == nil {
				s.refuse(key, "selector.%s names %q, which is not one of the source's channels", key, name)
			}
		}
		return s.words(key)
	}
	fallback, targets := listed("default"), map[string][]string{}
	values := slices.Concat(s.sub("mapping").keys(), s.sub("optional").keys())
	slices.Sort(values)
	values = slices.Compact(values)
	for _, value := range values {
		if targets[value] = listed("mapping." + value); targets[value] == nil {
			targets[value] = fallback
		}
		targets[value] = slices.Concat(targets[value], listed("optional."+value))
	}
	if len(fallback) == 0 && len(values) == 0 {
		s.refuse("type", "the selector has neither a mapping nor a default, so every event would be dropped")
	} else if len(fallback) == 0 {
		s.warn("type", "the selector has no default, so an event whose %s is not mapped is dropped, as in Flume", header)
	}
	return routed(s, channels, func(_ int, c *channel) string {
		// A default channel takes all but the values that go elsewhere.
		isDefault := slices.Contains(fallback, c.name)
		var named []string
		for _, value := range values {
			if slices.Contains(targets[value], c.name) != isDefault {
				named = append(named, quote(value))
			}
		}
		test := ":in(" + strings.Join(named, ", ") + ")"
		switch {
		case isDefault && named == nil:
			return "TRUE"
		case isDefault:
			return lookup(header, test+":not()")
		case named == nil:
			return ""
		}
		return lookup(header, test)
	})
}

// turnAttribute holds the position of the channel that an event goes to, until it is there.
const turnAttribute = "sluice_channel"

func loadBalancing(s *section, channels []*channel) selection {
	draw := map[string]string{"round_robin": "nextInt", "random": "random"}[s.choice("policy", "round_robin", "random")]
	selected := routed(s, channels, func(i int, c *channel) string {
		c.steps = []*mapping{s.removeAttributes(turnAttribute)}
		return lookup(turnAttribute, fmt.Sprintf(":equals(%d)", i))
	})
	selected.steps = slices.Insert(selected.steps, 0, s.setAttributes(turnAttribute, fmt.Sprintf("${%s():mod(%d)}", draw, max(1, len(channels)))))
	return selected
}
