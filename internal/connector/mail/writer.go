package mail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"sluice/component"
)

const stateKey = "digests"

// state is the sink's one note. Each record up to Counted is in one of its
// digests, or is done with.
type state struct {
	Counted component.Mark
	Growing *digest   // it takes new records
	Sealed  *digest   // the server may have it, so it no longer changes
	Doubts  int       // how often it was sent and no answer came
	Mailed  time.Time // when a mail was last sent, or may have been
}

// writer keeps a digest's chunks in the journal until it is settled. Once a
// digest only counts, the note says all that the chunks could, and only the
// newest stays: so the sink has a backlog for as long as it owes a mail.
type writer struct {
	*sink
	state
	ledger       component.Ledger
	newest, prev component.Mark // the last two chunks that this writer was given
	spent        component.Mark // the chunks up to here are no longer needed
	dirty        bool
}

// Open implements component.Sink.
func (s *sink) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	w := &writer{sink: s, ledger: ledger}
	if note := ledger.Notes()[stateKey]; note != nil {
		if err := json.Unmarshal(note, &w.state); err != nil {
			return nil, fmt.Errorf("the stored digest cannot be read: %w", err)
		}
	}
	if now := s.now(); w.Mailed.After(now) {
		w.Mailed = now // the clock was set back
	}
	return w, nil
}

func (w *writer) Write(_ context.Context, chunks []*component.Chunk) error {
	for _, c := range chunks {
		if c.Mark > w.Counted || c.Fresh {
			w.count(c)
		}
		w.prev, w.newest, w.dirty = w.newest, c.Mark, true
	}
	return nil
}

func (w *writer) count(c *component.Chunk) {
	for i := range c.Ends {
		a, err := parseAlert(c.Records(i, i+1))
		if err != nil {
			w.ledger.Reject(c, i, err)
			continue
		}
		if w.expire(a.arrived); w.Growing == nil {
			w.Growing = newDigest(a)
			if w.Sealed == nil {
				w.spent = w.newest
			}
		}
		w.Growing.add(a, w.Show, w.Threshold)
	}
	w.Counted = c.Mark
}

// expire drops the growing digest if its period has passed below the threshold.
func (w *writer) expire(now time.Time) {
	if d := w.Growing; d != nil && d.Reached.IsZero() && !now.Before(d.Opened.Add(w.Period)) {
		w.ledger.Log().Info("no mail: too few records in the period", "records", d.Count, "threshold", w.Threshold, "period", w.Period)
		w.Growing, w.dirty = nil, true
	}
}

// due returns when the next mail is to be sent, if one is owed.
func (w *writer) due(gather time.Duration) (at time.Time, owed bool) {
	at = w.Mailed.Add(w.Period)
	switch {
	case w.Sealed != nil && w.Doubts < 2:
		return w.Mailed, true
	case w.Sealed != nil: // a server that takes mail and never says so must not cause a storm
		return at, true
	case w.Growing == nil || w.Growing.Reached.IsZero():
		return time.Time{}, false
	}
	if gathered := w.Growing.Reached.Add(gather); gathered.After(at) {
		at = gathered
	}
	return at, true
}

func (w *writer) Sync(ctx context.Context) (time.Time, error) {
	if err := w.settle(ctx, w.Gather); err != nil {
		return time.Time{}, err
	}
	at, owed := w.due(w.Gather)
	if !owed && w.Growing != nil {
		at = w.Growing.Opened.Add(w.Period)
	}
	return at, nil
}

// Finish does not wait to gather, but it keeps to the period: a process that
// is restarted over and over would otherwise mail each time.
func (w *writer) Finish(ctx context.Context) error {
	if err := w.settle(ctx, 0); err != nil {
		return err
	}
	if at, owed := w.due(0); owed {
		w.ledger.Log().Warn("a mail was sent less than a period ago, so the next waits in the journal until Sluice runs again", "due", at)
	} else if w.spent < w.newest {
		// Records below the threshold are no unfinished work. The note goes on counting them.
		w.spent, w.dirty = w.newest, true
	}
	return w.store()
}

func (w *writer) Close() {}

func (w *writer) settle(ctx context.Context, gather time.Duration) error {
	now := w.now()
	w.expire(now)
	// Stored first, so that a burst frees the journal even while the server is down.
	if err := w.store(); err != nil {
		return err
	}
	if at, owed := w.due(gather); !owed || now.Before(at) {
		return nil
	}
	return w.mail(ctx)
}

func (w *writer) mail(ctx context.Context) error {
	session, err := w.relay.open(ctx)
	if err != nil {
		return err
	}
	defer session.close()
	before := w.state
	if w.Sealed == nil {
		w.Sealed, w.Growing = w.Growing, nil
	}
	w.Doubts, w.Mailed, w.dirty = w.Doubts+1, w.now(), true
	if err := w.store(); err != nil {
		return err
	}
	sendErr, again := session.send(w.Sealed.message(w.relay)), false
	switch {
	case sendErr == nil:
		w.ledger.Log().Info("mailed a digest", "records", w.Sealed.Count)
		for _, refusal := range session.refused {
			w.ledger.Log().Error("the digest went only to the other recipients", "error", refusal)
		}
		w.Sealed, w.Doubts = nil, 0
	case errors.Is(sendErr, errContent) && !w.Sealed.Withheld:
		w.ledger.Log().Error("the digest will be sent again with only its count", "error", w.relay.explain(sendErr))
		w.Sealed, w.Doubts, sendErr, again = w.Sealed.countOnly(), 0, nil, true
	case replyCode(sendErr) != 0:
		w.state = before // it is certain that nothing was sent
	}
	w.dirty = true
	if err := w.store(); err != nil {
		return err
	} else if again {
		session.close() // some servers take one connection at a time
		return w.mail(ctx)
	} else if sendErr == nil {
		return nil
	}
	return w.relay.explain(sendErr)
}

func (w *writer) store() error {
	if !w.dirty {
		return nil
	}
	switch {
	case w.Growing == nil && w.Sealed == nil:
		w.spent = w.newest
	case w.Growing != nil && w.Growing.Count > len(w.Growing.Lines):
		w.spent = max(w.spent, w.prev)
	}
	stored := w.state
	if w.spent >= w.Counted {
		stored.Counted = 0 // none of them can come again
	}
	note, err := json.Marshal(stored)
	if err != nil {
		return fmt.Errorf("cannot store the digest: %w", err)
	}
	w.dirty = false
	return w.ledger.Delivered(w.spent, component.Notes{stateKey: note})
}
