// Package intaketest runs a source in a test, with no engine behind it.
package intaketest

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice/component"
	"sluice/record"
)

// ErrCrashed is what a crashed Intake answers.
var ErrCrashed = errors.New("crashed")

// Event is one event that was emitted.
type Event struct {
	Text, File string
	Failed     bool
}

// Intake is a component.Intake that commits at once, and keeps all it gets from
// one run to the next. Its zero value is ready.
type Intake struct {
	OneShot atomic.Bool // what Once reports
	Stalled atomic.Bool // the sinks have no room
	Crashed atomic.Bool // nothing more is taken, as after kill -9

	// Hooks that run on the source's goroutine. Set them between runs.
	AfterEmit func()
	OnSync    func() error

	mu        sync.Mutex
	events    []Event
	details   []record.Detail
	positions component.Notes
	log       bytes.Buffer
}

func (in *Intake) Once() bool           { return in.OneShot.Load() }
func (in *Intake) Ready() bool          { return !in.Stalled.Load() }
func (in *Intake) Batch() *record.Batch { return new(record.Batch) }
func (in *Intake) Log() *slog.Logger    { return slog.New(slog.NewTextHandler((*logWriter)(in), nil)) }

func (in *Intake) Positions() component.Notes {
	in.mu.Lock()
	defer in.mu.Unlock()
	return maps.Clone(in.positions)
}

func (in *Intake) Sync(context.Context) error {
	if in.OnSync != nil {
		return in.OnSync()
	}
	return nil
}

func (in *Intake) Emit(_ context.Context, b *record.Batch, positions component.Notes) error {
	if in.Crashed.Load() {
		return ErrCrashed
	}
	in.commit(b, positions)
	if in.AfterEmit != nil {
		in.AfterEmit()
	}
	return nil
}

func (in *Intake) commit(b *record.Batch, positions component.Notes) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if b != nil {
		for i, e := range b.Events {
			in.events = append(in.events, Event{strings.Clone(b.Text(e)), b.Origin.File, b.Detail(i).Err != nil})
			in.details = append(in.details, detailOf(b, i))
		}
	}
	if in.positions == nil {
		in.positions = component.Notes{}
	}
	for key, value := range positions {
		if in.positions[key] = value; value == nil {
			delete(in.positions, key)
		}
	}
}

// Events returns all that was emitted.
func (in *Intake) Events() []Event {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.events)
}

// Texts returns the text of each event.
func (in *Intake) Texts() []string {
	var texts []string
	for _, e := range in.Events() {
		texts = append(texts, e.Text)
	}
	return texts
}

// Logged returns all that the source has logged.
func (in *Intake) Logged() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.log.String()
}

type logWriter Intake

func (w *logWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(p)
}

// Start runs source until stop is called, which returns Run's error, or until the test ends.
func (in *Intake) Start(t testing.TB, source component.Source) (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- source.Run(ctx, in) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	t.Cleanup(func() { _ = stop() }) // a test that cares has called it
	return stop
}

// Await waits until done reports true, for longer than any loaded machine needs.
func (in *Intake) Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			texts := in.Texts()
			t.Fatalf("gave up waiting for %s\n%d events, ending in %.60q\nlog: %s", what, len(texts), texts[max(0, len(texts)-10):], in.Logged())
		}
	}
}
