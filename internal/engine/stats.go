package engine

import (
	"fmt"
	"sync"
)

// Counts is what one flow did. Every record in is out, dropped or failed.
type Counts struct {
	In, Out   int64
	Dropped   int64 // on purpose, by a filter
	Failed    int64
	Tolerated int64 // failed in a step with on_failure: keep, and went on

	// BytesIn counts the original lines. BytesOut counts what is encoded for the
	// sink that takes the most, or the original lines if the flow has no sink.
	BytesIn, BytesOut int64
}

// FlowSummary is one flow's Counts.
type FlowSummary struct {
	Name string
	Counts
}

// Summary is what a run did.
type Summary struct {
	Flows       []FlowSummary
	DeadLetters int64    // failed records that no flow read
	Replayed    int64    // dead letters, by a replay
	Notices     []string // what looks wrong, though nothing failed
}

// stats holds the counts by flow name, so they carry on across reloads.
type stats struct {
	mu          sync.Mutex
	flows       map[string]*Counts
	deadLetters int64
}

func (s *stats) add(g *Graph, byFlow []Counts) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, c := range byFlow {
		if c == (Counts{}) {
			continue
		}
		total := s.of(g.flows[id].Name)
		total.In, total.Out, total.Dropped = total.In+c.In, total.Out+c.Out, total.Dropped+c.Dropped
		total.Failed, total.Tolerated = total.Failed+c.Failed, total.Tolerated+c.Tolerated
		total.BytesIn, total.BytesOut = total.BytesIn+c.BytesIn, total.BytesOut+c.BytesOut
	}
}

func (s *stats) of(flow string) *Counts {
	if s.flows == nil {
		s.flows = map[string]*Counts{}
	}
	if s.flows[flow] == nil {
		s.flows[flow] = new(Counts)
	}
	return s.flows[flow]
}

// addDeadLetters returns how many there were before.
func (s *stats) addDeadLetters(n int) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deadLetters += int64(n)
	return s.deadLetters - int64(n)
}

func (s *stats) summary(g *Graph) Summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	summary := Summary{DeadLetters: s.deadLetters, Notices: g.notices()}
	for _, f := range g.flows {
		summary.Flows = append(summary.Flows, FlowSummary{f.Name, *s.of(f.Name)})
	}
	return summary
}

func (g *Graph) notices() []string {
	var notices []string
	for _, f := range g.flows {
		for _, scope := range f.scopes {
			for _, name := range scope.NeverFound() {
				notices = append(notices, fmt.Sprintf("no record in flow %q has had the field %q, so it is always NULL; is it misspelt?", f.Name, name))
			}
		}
	}
	return notices
}
