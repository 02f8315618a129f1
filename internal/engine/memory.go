package engine

import (
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"sluice/component"
	"sluice/internal/journal"
	"sluice/record"
)

// This file is how stateful steps fit between parallel workers and grouped commits.
//
// Jobs take turns at each such step, in the order that they were submitted.
// Between batches the pool puts checkpoints: jobs with no input, which tick the
// steps and collect their changes. A commit always ends with one, so the state in
// it is exactly that of the positions in it.

// tickPace is how often an idle pipeline ticks its stateful steps.
const tickPace = 200 * time.Millisecond

// memory is a stateful step for as long as any graph has it.
type memory struct {
	key   string
	step  component.Stateful
	holds bool
	last  chan struct{} // closed when the newest job has had its turn; pool.mu guards it
}

// turn is one job's place in the line for a memory.
type turn struct {
	*memory
	after  <-chan struct{} // nil once it has begun
	done   chan struct{}   // nil once it is over
	final  bool
	origin record.Origin // of the records that the step makes in it
}

func (t *turn) begin() {
	if t.after != nil {
		<-t.after
		t.after = nil
	}
}

func (t *turn) end() {
	if t.done != nil {
		t.begin()
		close(t.done)
		t.done = nil
	}
}

// stateKey names a step's state. It survives any edit but one of the step itself.
func stateKey(f *flow, s *step) string {
	hash := fnv.New64a()
	for _, other := range f.steps[:slices.Index(f.steps, s)+1] {
		if other.Type == s.Type && other.Identity == s.Identity {
			_, _ = hash.Write([]byte(s.Identity)) // a hash takes any write
		}
	}
	return fmt.Sprintf("%s/%s/%016x", f.Name, s.Type, hash.Sum64())
}

// recall returns a memory for each of g's stateful steps: the running one if
// there is one, or else one with the state that j holds. j may be nil.
func recall(g *Graph, running []*memory, j *journal.Journal) ([]*memory, error) {
	memories := make([]*memory, len(g.stateful))
	for i, s := range g.stateful {
		if memories[i] = find(running, func(m *memory) bool { return m.key == s.key }); memories[i] != nil {
			continue
		}
		m := &memory{key: s.key, step: s.component.(component.Stateful)}
		var notes component.Notes
		if j != nil {
			notes, m.holds = j.Notes(ownerStep+s.key), j.Notes(ownerHolding)[s.key] != nil
		}
		if err := m.step.Restore(notes); err != nil {
			return nil, fmt.Errorf("cannot restore the step %s: %w; to start it afresh: sluice state drop CONFIG --step %[1]s", s.key, err)
		}
		memories[i] = m
	}
	return memories, nil
}

// collect adds what has changed in m to changes.
func (m *memory) collect(changes journal.State) {
	notes, holds := m.step.Changes()
	changes.Merge(ownerStep+m.key, notes)
	switch {
	case holds && !m.holds:
		changes.Set(ownerHolding, m.key, []byte{})
	case m.holds && !holds:
		changes.Set(ownerHolding, m.key, nil)
	}
	m.holds = holds
}

// checkpoint is the task of a job that ticks every stateful step.
func (w *worker) checkpoint() {
	w.now = time.Now()
	for w.more = true; w.more; w.firstEvent++ {
		w.more = false
		w.arena.Reset()
		w.clearPorts()
		w.runAll(w.graph.flows)
	}
	w.now = time.Time{}
	if w.pool.durable {
		w.job.notes = journal.State{}
		for _, t := range w.job.turns {
			t.collect(w.job.notes)
		}
	}
}

// remember is Process for a stateful step.
func (w *worker) remember(f *flow, t *turn, in []*record.Record, out *component.Output) {
	t.begin()
	if t.origin = w.pool.origin; len(f.sources) == 1 {
		t.origin.Source = f.sources[0]
	}
	out.Origin, out.FirstEvent = &t.origin, w.firstEvent
	if len(in) > 0 {
		t.step.Process(in, out)
	}
	// A step is not at its end while one before it has more to send.
	if !w.now.IsZero() && t.step.Tick(w.now, t.final && !w.more, out) {
		w.more = true
	}
	if out.Exhausted {
		w.pool.exhausted.send()
	}
	if w.lastWindow {
		t.end()
	}
}
