package engine

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"sluice/component"
	"sluice/internal/journal"
	"sluice/internal/secure"
	"sluice/internal/sender"
)

// A sink is synced, and its part of the journal freed, after this much time or data.
const (
	syncPace  = time.Second
	syncBytes = 32 << 20
)

// delivery takes one sink's queue to its destination, for as long as it takes.
type delivery struct {
	*engine
	sink *sink
	log  *slog.Logger

	drain   signal // finish once the queue is empty
	halt    signal // finish now
	lastTry signal // do not wait out an outage
	abort   context.CancelFunc

	done chan struct{}
	err  error // once done
}

// signal is a flag that can be waited for.
type signal struct {
	c    chan struct{}
	send func()
}

func newSignal() signal {
	c := make(chan struct{})
	return signal{c, sync.OnceFunc(func() { close(c) })}
}

func (s signal) sent() bool {
	select {
	case <-s.c:
		return true
	default:
		return false
	}
}

// startSink begins once previous, if any, has let go of the same queue.
func (e *engine) startSink(s *sink, previous *delivery) *delivery {
	ctx, abort := context.WithCancel(e.running)
	d := &delivery{
		engine: e, sink: s, log: e.Log.With("sink", s.Name), abort: abort,
		drain: newSignal(), halt: newSignal(), lastTry: newSignal(), done: make(chan struct{}),
	}
	go func() {
		defer close(d.done)
		defer abort()
		if previous != nil {
			<-previous.done
		}
		if err := d.run(ctx); err != nil {
			d.err = fmt.Errorf("sink %q: %w", s.Name, secure.Explain(err))
			e.givenUp.Store(s.Name, true)
		}
	}()
	return d
}

func (d *delivery) run(ctx context.Context) error {
	trouble := outage{log: d.log}
	for {
		last, before := d.lastTry.sent(), d.progress()
		err := d.session(ctx, &trouble)
		if d.progress() != before {
			trouble.eased()
		}
		if err == nil || last || d.halt.sent() || ctx.Err() != nil {
			return err
		}
		pause := trouble.failed("cannot deliver; the records wait in the journal", err)
		if d.Once && trouble.lasted() > d.Patience {
			return err
		}
		select {
		case <-time.After(pause):
		case <-d.lastTry.c:
		case <-d.halt.c:
			return err
		case <-ctx.Done():
			return err
		}
	}
}

// progress is how far a sink has got: to a chunk, and for some sinks into it.
type progress struct {
	position component.Mark
	within   string
}

func (d *delivery) progress() progress {
	return progress{d.Journal.Read(d.sink.Name).Position(), string(d.Journal.Notes(ownerSink + d.sink.Name)[sender.ProgressNote])}
}

// session delivers from the queue's cursor until it is told to finish, or something fails.
func (d *delivery) session(ctx context.Context, trouble *outage) error {
	// The last session's failed commit may be on disk. It must go before a writer
	// acts on notes that do not show it, as by removing what it called delivered.
	if err := d.Journal.Commit(journal.Commit{}); err != nil {
		return fmt.Errorf("cannot write the journal: %w", err)
	}
	if spooler, ok := d.sink.component.(component.Spooler); ok {
		dir, err := d.Journal.Spool(d.sink.Name)
		if err != nil {
			return err
		}
		spooler.SpoolIn(dir)
	}
	reader, ledger := d.Journal.Read(d.sink.Name), &ledger{delivery: d}
	w, err := d.sink.component.Open(ctx, ledger)
	if err != nil {
		return err
	}
	defer w.Close()
	limit := component.Mark(min(syncBytes, d.sink.Allowance/4))
	synced := reader.Position()
	due := time.Now().Add(syncPace) // zero for never
	for {
		// Asked before the read, so that an empty queue means that all is delivered.
		draining := d.drain.sent()
		if d.halt.sent() {
			return d.finish(ctx, w)
		}
		chunks, err := reader.Next()
		if err != nil {
			return err
		}
		ledger.read(chunks, reader.Position())
		if len(chunks) > 0 {
			if err := w.Write(ctx, chunks); err != nil {
				return err
			}
		} else if draining {
			return d.finish(ctx, w)
		}
		now := time.Now()
		if reader.Position() > synced && (due.IsZero() || due.Sub(now) > syncPace) {
			due = now.Add(syncPace)
		}
		if reader.Position()-synced >= limit || !due.IsZero() && !now.Before(due) {
			if due, err = w.Sync(ctx); err != nil {
				return err
			}
			synced = reader.Position()
			trouble.over()
		}
		if len(chunks) == 0 {
			d.wait(ctx, reader, due)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

func (d *delivery) finish(ctx context.Context, w component.Writer) error {
	if err := w.Finish(ctx); err != nil || d.Journal.Notes(ownerUnfinished)[d.sink.Name] == nil {
		return err
	}
	return d.Journal.Commit(journal.Commit{Notes: journal.State{ownerUnfinished: {d.sink.Name: nil}}})
}

func (d *delivery) wait(ctx context.Context, reader *journal.Reader, due time.Time) {
	var timer <-chan time.Time
	if !due.IsZero() {
		timer = time.After(time.Until(due))
	}
	select {
	case <-reader.More():
	case <-timer:
	case <-d.drain.c:
	case <-d.halt.c:
	case <-ctx.Done():
	}
}

// ledger is the component.Ledger of one session.
type ledger struct {
	*delivery
	rejects []*component.Chunk // dead letters, each with the mark of the chunk that they are from

	// The last chunk that was read, and the end of any damage that follows it.
	last, beyond component.Mark
}

func (l *ledger) read(chunks []*component.Chunk, position component.Mark) {
	if l.beyond = position; len(chunks) > 0 {
		l.last = chunks[len(chunks)-1].Mark
	}
}

func (l *ledger) Log() *slog.Logger                  { return l.log }
func (l *ledger) Notes() component.Notes             { return l.Journal.Notes(ownerSink + l.sink.Name) }
func (l *ledger) Note(changes component.Notes) error { return l.store(0, changes) }

func (l *ledger) Delivered(through component.Mark, changes component.Notes) error {
	if through == l.last {
		through = l.beyond
	}
	return l.store(through, changes)
}

func (l *ledger) store(through component.Mark, changes component.Notes) error {
	n := 0
	for n < len(l.rejects) && l.rejects[n].Mark <= through {
		n++
	}
	if len(changes) == 0 && through == 0 {
		return nil
	}
	notes := journal.State{ownerSink + l.sink.Name: changes}
	if len(changes) > 0 {
		notes.Set(ownerUnfinished, l.sink.Name, []byte{})
	}
	err := l.Journal.Commit(journal.Commit{
		Chunks:    map[string][]*component.Chunk{deadQueue: l.rejects[:n]},
		Delivered: map[string]component.Mark{l.sink.Name: through},
		Notes:     notes,
	})
	if err != nil {
		return fmt.Errorf("cannot write the journal: %w", err)
	}
	for _, letters := range l.rejects[:n] {
		l.noteDeadLetters(letters)
	}
	l.rejects = l.rejects[n:]
	return nil
}

func (l *ledger) Reject(c *component.Chunk, index int, err error) {
	if n := len(l.rejects); n == 0 || l.rejects[n-1].Mark != c.Mark {
		l.rejects = append(l.rejects, &component.Chunk{Mark: c.Mark})
	}
	appendRejected(l.rejects[len(l.rejects)-1], l.sink.Name, c, index, err)
}
