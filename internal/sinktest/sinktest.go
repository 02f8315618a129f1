// Package sinktest runs a sink in a test, with no engine behind it.
package sinktest

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"sluice/component"
	"sluice/record"
)

// Arrival is the _time of every record.
var Arrival = time.Date(2026, 3, 1, 12, 0, 0, 5e6, time.UTC)

// Rig is one flow, called test, and the journal of its sink.
type Rig struct {
	Sink       component.Sink
	Attributes []record.Attribute // of the lines that are added
	Dead       []string           // each dead letter, as "record: reason"

	t        testing.TB
	steps    []component.Step
	encoder  component.Encoder
	waiting  []*component.Chunk
	last     component.Mark
	rejected map[component.Mark][]string
}

// New builds a sink and the steps before it. It returns the mistakes in their options.
func New(t testing.TB, options component.SinkOptions, steps ...component.StepOptions) (*Rig, error) {
	r, scope := &Rig{t: t}, &component.Scope{Flow: "test", Shape: component.LineShape()}
	scope.Shape.Attributes = true
	var err error
	if r.Sink, err = options.Build(scope.Env); err != nil {
		return nil, err
	}
	for _, o := range steps {
		step, stepErr := o.Build(scope)
		r.steps, err = append(r.steps, step), errors.Join(err, stepErr)
	}
	if err == nil {
		r.encoder, err = r.Sink.Encoder(scope)
	}
	return r, err
}

// Must is New for options that are right.
func Must(t testing.TB, options component.SinkOptions, steps ...component.StepOptions) *Rig {
	t.Helper()
	r, err := New(t, options, steps...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Rebuild is a reload with other options for the sink, and no steps. What waits stays as it was encoded.
func (r *Rig) Rebuild(options component.SinkOptions) *Rig {
	r.t.Helper()
	other := Must(r.t, options)
	r.Sink, r.steps, r.encoder = other.Sink, nil, other.encoder
	return r
}

func (r *Rig) records(lines []string, arena *record.Arena) (records []*record.Record) {
	like := record.Record{Time: Arrival, Origin: &record.Origin{Host: "host1"}, Attributes: r.Attributes}
	for ; like.Event < len(lines); like.Event++ {
		records = append(records, arena.Line(lines[like.Event], &like))
	}
	for _, step := range r.steps {
		out := &component.Output{Arena: arena}
		if step.Process(records, out); len(out.Failed) > 0 {
			r.t.Fatal(out.Failed[0].Err)
		}
		records = out.Kept
	}
	return records
}

// Add encodes lines, which then wait to be delivered.
func (r *Rig) Add(lines ...string) *Rig {
	out := &component.Chunks{Arena: new(record.Arena)}
	r.encoder.Encode(r.records(lines, out.Arena), out)
	for _, f := range out.Failed {
		r.Dead = append(r.Dead, fmt.Sprintf("%s: %v", f.Record.Raw, f.Err))
	}
	for _, c := range out.List {
		if r.last++; len(c.Ends) > 0 {
			c.Mark, r.waiting = r.last, append(r.waiting, c)
		}
	}
	return r
}

// CheckAllocations fails the test if encoding a line allocates.
func (r *Rig) CheckAllocations(line string) {
	r.t.Helper()
	const lines = 200
	records, out := r.records(slices.Repeat([]string{line}, lines), new(record.Arena)), &component.Chunks{Arena: new(record.Arena)}
	n := testing.AllocsPerRun(10, func() {
		out.Reset()
		out.Arena.Reset()
		r.encoder.Encode(records, out)
	})
	if n > lines/10 || len(out.Failed) > 0 {
		r.t.Errorf("%v allocations for %d records, and these failures: %v", n, lines, out.Failed)
	}
}

// Deliver is one of the engine's tries: it opens a writer, and gives it all that waits.
func (r *Rig) Deliver() error {
	w := r.Open()
	defer w.Close()
	return r.Write(w)
}

// MustDeliver is Deliver where that has to work.
func (r *Rig) MustDeliver() {
	r.t.Helper()
	if err := r.Deliver(); err != nil || len(r.waiting) > 0 {
		r.t.Fatalf("%d chunks still wait: %v", len(r.waiting), err)
	}
}

// Open opens a writer, for a test that writes to one several times.
func (r *Rig) Open() component.Writer {
	r.t.Helper()
	r.rejected = map[component.Mark][]string{}
	w, err := r.Sink.Open(r.t.Context(), ledger{rig: r})
	if err != nil {
		r.t.Fatal(err)
	}
	return w
}

// Write gives w all that waits, and has it finish.
func (r *Rig) Write(w component.Writer) error {
	if err := w.Write(r.t.Context(), r.waiting); err != nil {
		return err
	}
	return w.Finish(r.t.Context())
}

// Waiting returns how many records are not yet delivered.
func (r *Rig) Waiting() (n int) {
	for _, c := range r.waiting {
		n += len(c.Ends)
	}
	return n
}

// ledger is for sinks that keep no notes.
type ledger struct {
	component.Ledger
	rig *Rig
}

func (ledger) Notes() component.Notes { return nil }
func (ledger) Log() *slog.Logger      { return slog.New(slog.DiscardHandler) }

func (l ledger) Reject(c *component.Chunk, index int, err error) {
	l.rig.rejected[c.Mark] = append(l.rig.rejected[c.Mark], fmt.Sprintf("%s: %v", c.Records(index, index+1), err))
}

func (l ledger) Delivered(through component.Mark, _ component.Notes) error {
	for r := l.rig; len(r.waiting) > 0 && r.waiting[0].Mark <= through; r.waiting = r.waiting[1:] {
		r.Dead = append(r.Dead, r.rejected[r.waiting[0].Mark]...)
	}
	return nil
}
