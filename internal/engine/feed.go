package engine

import (
	"fmt"
	"slices"

	"sluice/component"
	"sluice/internal/suggest"
)

// Feed is a sink, and what is known at load of the records that reach it.
type Feed struct {
	Sink  component.Sink
	Shape component.Shape // of all its flows together

	Sources []component.Source
	Steps   []FeedStep // all that lie between the sources and the sink
}

// FeedStep is one step, with the name of its type.
type FeedStep struct {
	Type string
	Step component.Step
}

// Feed describes the sink with this name.
func (g *Graph) Feed(name string) (Feed, error) {
	s := g.sink(name)
	if s == nil {
		var names []string
		for _, s := range g.sinks {
			names = append(names, s.Name)
		}
		return Feed{}, fmt.Errorf("there is no sink %q%s", name, suggest.Hint(name, names))
	}
	feed := Feed{Sink: s.component}
	var upstream []*port
	isUpstream := func(p *port) bool { return slices.Contains(upstream, p) }
	for _, f := range g.flows {
		if slices.ContainsFunc(f.targets, func(t target) bool { return t.sink == s }) {
			feed.Shape, upstream = feed.Shape.Union(f.out.shape), append(upstream, f.out)
		}
	}
	for _, f := range slices.Backward(g.flows) {
		if slices.ContainsFunc(f.ports(), isUpstream) {
			upstream = append(upstream, f.inputs...)
			for _, step := range f.steps {
				feed.Steps = append(feed.Steps, FeedStep{step.Type, step.component})
			}
		}
	}
	for _, source := range g.sources {
		if isUpstream(source.out) || isUpstream(source.failed) {
			feed.Sources = append(feed.Sources, source.component)
		}
	}
	return feed, nil
}
