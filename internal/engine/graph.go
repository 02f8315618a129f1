// Package engine runs a config: it wires sources, flows and sinks into a graph,
// takes batches through it on one worker a core, and commits the results in
// order. It knows no component by name.
package engine

import (
	"fmt"
	"hash/fnv"
	"maps"
	"slices"

	"sluice/component"
	"sluice/internal/config"
	"sluice/internal/needle"
)

// Graph is a config made ready to run. It does not change: a reload makes another.
type Graph struct {
	// Warnings are what is allowed and probably not meant.
	Warnings config.Problems

	sources  []*source
	flows    []*flow // each after all that it reads
	sinks    []*sink
	stateful []*step
	named    map[string]*port
	ports    int
	steps    int

	deadLetters config.Queueing
}

// A port is something that flows can read: a source, a flow or a side output.
type port struct {
	id      int
	shape   component.Shape
	readers []*flow

	// search finds, in one pass, the records that matter to each of searchers.
	search    *needle.Set
	searchers []*flow
}

type source struct {
	*config.Source
	component component.Source
	records   string // the Env.Records that it was built with
	out       *port
	failed    *port

	// All that its records can reach, in the graph's order.
	flows    []*flow
	sinks    []*sink
	stateful []int // in Graph.stateful
}

type flow struct {
	*config.Flow
	id      int
	inputs  []*port
	steps   []*step
	targets []target
	scopes  []*component.Scope

	out, dropped, failed *port
	routes               []*port

	sources  []string // that reach it
	searched bool     // its input's search picks the records that its first step sees
}

type step struct {
	*config.Step
	id        int
	component component.Step

	key      string // of its state, if it is stateful
	turn     int    // its place in Graph.stateful
	boundary string // if it is one: a digest of the flow up to and with it
}

type target struct {
	sink    *sink
	encoder component.Encoder
}

type sink struct {
	*config.Sink
	id        int
	component component.Sink
}

// minSearchers is how many flows it takes for one search to beat their own.
const minSearchers = 3

// plan does the part of building that cannot fail.
func (g *Graph) plan() {
	for _, f := range g.flows {
		passed := fnv.New64a()
		for _, s := range f.steps {
			fmt.Fprintln(passed, s.Type)
			boundary, _ := s.component.(component.Boundary)
			if _, ok := s.component.(component.Stateful); ok {
				s.key, s.turn = stateKey(f, s), len(g.stateful)
				g.stateful = append(g.stateful, s)
			} else if boundary == nil || !boundary.IsBoundary() {
				continue
			}
			fmt.Fprintln(passed, s.Identity)
			s.boundary = fmt.Sprintf("%016x", passed.Sum64())
		}
	}
	for _, s := range g.sources {
		reached := map[*port]bool{s.out: true, s.failed: true}
		for _, f := range g.flows {
			if !slices.ContainsFunc(f.inputs, func(p *port) bool { return reached[p] }) {
				continue
			}
			s.flows, f.sources = append(s.flows, f), append(f.sources, s.Name)
			for _, p := range f.ports() {
				reached[p] = true
			}
			for _, step := range f.steps {
				if step.key != "" {
					s.stateful = append(s.stateful, step.turn)
				}
			}
			for _, t := range f.targets {
				if !slices.Contains(s.sinks, t.sink) {
					s.sinks = append(s.sinks, t.sink)
				}
			}
		}
		for p := range reached {
			p.planSearch()
		}
	}
}

func (f *flow) ports() []*port { return append([]*port{f.out, f.dropped, f.failed}, f.routes...) }

func (p *port) planSearch() {
	var searchers []*flow
	var needles [][]string
	for _, f := range p.readers {
		if len(f.inputs) > 1 || len(f.steps) == 0 || len(f.dropped.readers) > 0 {
			continue
		}
		selector, ok := f.steps[0].component.(component.Selector)
		if !ok {
			continue
		}
		own := selector.Needles()
		if len(own) > 0 && !slices.ContainsFunc(own, func(n string) bool { return len(n) < needle.MinLength }) {
			searchers, needles = append(searchers, f), append(needles, own)
		}
	}
	if len(searchers) < minSearchers || p.search != nil {
		return
	}
	p.search, p.searchers = needle.NewSet(needles), searchers
	for _, f := range searchers {
		f.searched = true
	}
}

func (g *Graph) source(name string) *source {
	return find(g.sources, func(s *source) bool { return s.Name == name })
}

func (g *Graph) flow(name string) *flow {
	return find(g.flows, func(f *flow) bool { return f.Name == name })
}

func (g *Graph) sink(name string) *sink {
	return find(g.sinks, func(s *sink) bool { return s.Name == name })
}

func (g *Graph) statefulStep(key string) *step {
	return find(g.stateful, func(s *step) bool { return s.key == key })
}

func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}

// Size returns how many sources, flows and sinks there are.
func (g *Graph) Size() (sources, flows, sinks int) { return len(g.sources), len(g.flows), len(g.sinks) }

// Inputs returns the names of the sources, and of all that a flow can read.
func (g *Graph) Inputs() (sources, all []string) {
	for _, s := range g.sources {
		sources = append(sources, s.Name)
	}
	return sources, slices.Sorted(maps.Keys(g.named))
}

// Reader returns the name of a source that would read the file at path, or "".
func (g *Graph) Reader(path string) string {
	for _, s := range g.sources {
		if files, ok := s.component.(component.FileReader); ok && files.Reads(path) {
			return s.Name
		}
	}
	return ""
}
