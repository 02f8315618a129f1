package engine

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"sluice/component"
	"sluice/internal/secure"
	"sluice/record"
)

// intake runs one source, and is its component.Intake.
type intake struct {
	*engine
	source *source
	log    *slog.Logger

	stop    context.CancelFunc
	stopped <-chan struct{}
	done    chan struct{}
	err     error // once done; only with Once

	pausedLogged atomic.Int64
}

func (e *engine) startSource(s *source) *intake {
	ctx, stop := context.WithCancel(e.reading)
	in := &intake{engine: e, source: s, log: e.Log.With("source", s.Name), stop: stop, stopped: ctx.Done(), done: make(chan struct{})}
	go func() {
		defer close(in.done)
		in.err = in.run(ctx)
	}()
	return in
}

func (in *intake) run(ctx context.Context) error {
	trouble := outage{log: in.log}
	// The sync makes what an earlier run emitted show in Positions.
	for in.Sync(ctx) == nil {
		started := time.Now()
		err := in.source.component.Run(ctx, in)
		if err == nil || ctx.Err() != nil {
			break
		}
		if in.Once() {
			return fmt.Errorf("source %q: %w", in.source.Name, secure.Explain(err))
		}
		if time.Since(started) > reminder {
			trouble = outage{log: in.log}
		}
		if !sleep(ctx, trouble.failed("the source stopped, and will be started again", err)) {
			break
		}
	}
	return nil //nolint:nilerr // an error that comes of being stopped is none
}

func (in *intake) Once() bool        { return in.Options.Once }
func (in *intake) Log() *slog.Logger { return in.log }

func (in *intake) Positions() component.Notes {
	return in.Journal.Notes(ownerSource + in.source.Name)
}

func (in *intake) Ready() bool {
	full := in.fullQueue()
	if full == "" {
		return !in.stuck.Load()
	}
	why := fmt.Sprintf("sink %q has used its allowance of the journal", full)
	if full == deadQueue {
		why = "the dead letters have used their allowance of the journal; replay or drop them with `sluice state`"
	}
	if _, down := in.givenUp.Load(full); in.Once() && (down || full == deadQueue) {
		in.stopReading(fmt.Errorf("source %q is not read to its end: %s", in.source.Name, why))
	} else if now := time.Now().UnixNano(); now-in.pausedLogged.Load() > int64(reminder) {
		in.pausedLogged.Store(now)
		in.log.Warn("paused: " + why)
	}
	return false
}

// fullQueue returns the name of a queue that the source feeds and that has no room, or "".
func (in *intake) fullQueue() string {
	g, _ := in.current()
	if in.Journal.Queue(deadQueue).Backlog >= int64(g.deadLetters.Allowance) {
		return deadQueue
	}
	if s := g.source(in.source.Name); s != nil {
		for _, sink := range s.sinks {
			if in.Journal.Queue(sink.Name).Backlog >= int64(sink.Allowance) {
				return sink.Name
			}
		}
	}
	return ""
}

func (in *intake) Emit(ctx context.Context, b *record.Batch, positions component.Notes) error {
	for b != nil && len(b.Events) > 0 && !in.Ready() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-in.stopped:
			// What a stopping source has in hand is better stored past the allowance than lost.
			return in.emit(ctx, in.source.Name, b, positions)
		case <-time.After(commitPace):
		}
	}
	return in.emit(ctx, in.source.Name, b, positions)
}

func (in *intake) Sync(ctx context.Context) error { return in.flush(ctx) }

// Track implements component.Tracker.
func (in *intake) Track() func() bool {
	ends := map[string]component.Mark{}
	if g, _ := in.current(); g.source(in.source.Name) != nil {
		for _, sink := range g.source(in.source.Name).sinks {
			ends[sink.Name] = in.Journal.Queue(sink.Name).End
		}
	}
	return func() bool {
		for name, end := range ends {
			if q := in.Journal.Queue(name); q.End-component.Mark(q.Backlog) < end {
				return false
			}
		}
		return true
	}
}

// flush waits until all that was submitted is committed.
func (e *engine) flush(ctx context.Context) error {
	committed := make(chan struct{})
	err := e.submit(ctx, 0, func(j *job) bool {
		j.committed = committed
		return true
	})
	if err != nil {
		return err
	}
	select {
	case <-committed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-e.running.Done():
		return e.running.Err()
	}
}
