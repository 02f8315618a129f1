// Package sender is the Writer of every sink that delivers by requests. It forms
// the batches, sets their deadlines, and decides what a failure means: retry,
// split, or dead-letter. A sink only has to send one batch and read the reply.
package sender

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sluice/component"
)

// Options is the options of every sink that delivers by requests.
type Options struct {
	Batch Limits `option:"batch" help:"The most that one request carries."`
}

// Limits bounds one request. Zero is no limit. A request never waits to be filled.
type Limits struct {
	Size  component.Size `option:"size" help:"Bytes, before compression."`
	Count int            `option:"count" help:"Records."`
}

// DefaultOptions returns the options' defaults.
func DefaultOptions() Options { return Options{Batch: Limits{Size: 1 << 20}} }

// Batch is records that share a destination. It is valid until Send returns.
type Batch struct {
	Dest, Header string
	Records      [][]byte
	Size         int // of all the records
}

// Destination is one connection to a sink's system.
type Destination interface {
	// Send returns nil if all of b is taken. Otherwise it returns Results, a
	// Refusal, or any other error to say that the destination is at fault and
	// all of b is to be tried again later.
	Send(ctx context.Context, b Batch) error
	Close()
}

// Confirmer is a Destination where taken does not yet mean safe.
type Confirmer interface {
	// Confirm waits until all that Send took is safe. After an error, all of that is sent again.
	Confirm(ctx context.Context) error
}

// Refusal says that the records are at fault, by their content or their size.
// Of a whole batch, it has that halved until the guilty ones stand alone, and
// they become dead letters.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }
func (r Refusal) Unwrap() error { return r.Err }

// Results is a reply for each record of a batch: nil if it is taken, a Refusal
// to make it a dead letter, ErrNotTried to send it again at once, and any other
// error to send it again later.
type Results []error

func (r Results) Error() string { return fmt.Sprint(errors.Join(r...)) }

// ErrNotTried is the result of a record that the server did not get to.
var ErrNotTried = errors.New("the server stopped before this record")

// Sender belongs to a sink, and outlives its Writers. It remembers which records
// of the undelivered chunks are settled, so that after an outage only the others
// are sent again. A later Sender goes on from the ProgressNote.
type Sender struct {
	limits  Limits
	timeout time.Duration
	settled map[component.Mark]*progress
}

// savePace is how often a slow Write stores how far it has got.
const savePace = time.Second

// New makes the Sender of one sink. With no timeout, its Destination must set its own deadlines.
func New(o Options, t Timeouts) *Sender {
	return &Sender{o.Batch, t.Timeout, map[component.Mark]*progress{}}
}

// Writer returns a component.Writer that sends to d, and closes it.
func (s *Sender) Writer(d Destination, ledger component.Ledger) component.Writer {
	return &writer{Sender: s, Destination: d, ledger: ledger, note: ledger.Notes()[ProgressNote]}
}

type writer struct {
	*Sender
	Destination
	ledger  component.Ledger
	through component.Mark     // every chunk up to here is settled
	open    []*component.Chunk // those after it, during a Write
	note    []byte             // as it is stored
	saved   time.Time
	lost    error // why Confirm failed

	items   []item
	records [][]byte
}

// item is one record that is not yet settled.
type item struct {
	chunk    *component.Chunk
	progress *progress
	index    int
}

func (i item) data() []byte { return i.chunk.Records(i.index, i.index+1) }

func (w *writer) Write(ctx context.Context, chunks []*component.Chunk) error {
	w.items = w.items[:0]
	for _, c := range chunks {
		p := w.settled[c.Mark]
		if p == nil {
			p = resume(c, w.note)
			w.settled[c.Mark] = p
		}
		for index, done := range p.done {
			if !done {
				w.items = append(w.items, item{c, p, index})
			}
		}
	}
	w.open, w.saved = chunks, time.Now()
	err := w.sendAll(ctx, w.items)
	if w.advance(); err != nil {
		_ = w.Finish(ctx) // what it cannot give up now, a later one will
	}
	w.open = nil
	return err
}

// advance passes the leading chunks that are settled.
func (w *writer) advance() {
	for ; len(w.open) > 0 && w.lost == nil; w.open = w.open[1:] {
		c := w.open[0]
		p := w.settled[c.Mark]
		if slices.Contains(p.done, false) {
			return
		}
		for index := 0; len(p.refused) > 0 && index < len(p.done); index++ {
			if reason := p.refused[index]; reason != nil {
				w.ledger.Reject(c, index, reason)
			}
		}
		w.through = c.Mark
	}
}

func (w *writer) sendAll(ctx context.Context, items []item) error {
	for len(items) > 0 {
		n, size := 1, len(items[0].data())
		for ; n < len(items) && n != w.limits.Count; n++ {
			next, first := items[n], items[0].chunk
			if size += len(next.data()); w.limits.Size > 0 && size > int(w.limits.Size) || next.chunk.Dest != first.Dest || next.chunk.Header != first.Header {
				break
			}
		}
		if err := w.send(ctx, items[:n]); err != nil {
			return err
		}
		if items = items[n:]; len(items) > 0 && time.Since(w.saved) >= savePace {
			w.advance()
			if err := w.Finish(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) send(ctx context.Context, items []item) error {
	for len(items) > 0 {
		err := w.request(ctx, items)
		var results Results
		switch refused := errors.As(err, new(Refusal)); {
		case err == nil:
			for _, i := range items {
				i.progress.done[i.index] = true
			}
			return nil
		case errors.As(err, &results):
		case refused && len(items) == 1:
			results = Results{err}
		case refused:
			if err := w.send(ctx, items[:len(items)/2]); err != nil {
				return err
			}
			return w.send(ctx, items[len(items)/2:])
		default:
			return err
		}
		if items, err = settle(items, results); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) request(ctx context.Context, items []item) error {
	b := Batch{Dest: items[0].chunk.Dest, Header: items[0].chunk.Header, Records: w.records[:0]}
	for _, i := range items {
		data := i.data()
		b.Records, b.Size = append(b.Records, data), b.Size+len(data)
	}
	w.records = b.Records
	if w.timeout == 0 {
		return w.Send(ctx, b)
	}
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	return w.Send(ctx, b)
}

// settle takes in a reply for each item, and returns those to send again at once.
func settle(items []item, results Results) (untried []item, err error) {
	if len(results) != len(items) {
		return nil, fmt.Errorf("the reply has %d results for %d records", len(results), len(items))
	}
	for n, result := range results {
		switch i := items[n]; {
		case result == nil:
			i.progress.done[i.index] = true
		case errors.As(result, new(Refusal)):
			if i.progress.refused == nil {
				i.progress.refused = map[int]error{}
			}
			i.progress.done[i.index], i.progress.refused[i.index] = true, result
		case errors.Is(result, ErrNotTried):
			untried = append(untried, i)
		case err == nil:
			err = result
		}
	}
	if err == nil && len(untried) == len(items) {
		err = ErrNotTried
	}
	return untried, err
}

func (w *writer) Sync(ctx context.Context) (time.Time, error) { return time.Time{}, w.Finish(ctx) }

func (w *writer) Finish(ctx context.Context) error {
	if confirmer, ok := w.Destination.(Confirmer); ok && w.lost == nil {
		w.lost = confirmer.Confirm(ctx)
	}
	if w.lost != nil {
		clear(w.settled)
		return w.lost
	}
	note := w.note
	if len(w.open) > 0 {
		note = w.settled[w.open[0].Mark].note(w.open[0])
	} else if w.through > 0 {
		note = nil
	}
	var changes component.Notes
	if !bytes.Equal(note, w.note) {
		changes = component.Notes{ProgressNote: note}
	}
	if err := w.ledger.Delivered(w.through, changes); err != nil {
		return err
	}
	w.note, w.saved = note, time.Now()
	for mark := range w.settled {
		if mark <= w.through {
			delete(w.settled, mark)
		}
	}
	return nil
}
