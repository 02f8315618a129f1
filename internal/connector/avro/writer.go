package avro

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"sluice/component"
	"sluice/internal/flumeevent"
)

const (
	// A call takes at most this much besides its events and runs.
	callOverhead = 128

	// Calls that need no reply yet are gathered into writes of this size.
	writeSize = 128 << 10
)

// writer is not a sender.Writer, as it has several calls under way. Write returns once all are answered.
type writer struct {
	*sink
	ledger  component.Ledger
	client  *client        // nil until there is something to send
	through component.Mark // every chunk up to here is settled

	// The call that is being filled.
	events      [][]byte
	size, start int // its bytes, and its first run
	stamp       []byte

	runs       []run // of this Write
	unanswered []int // where in runs each call that is under way ends
	answered   int   // and where the last that was taken does
}

func (w *writer) Write(ctx context.Context, chunks []*component.Chunk) (err error) {
	if w.client == nil {
		if w.client, err = w.connect(ctx); err != nil {
			return err
		}
	}
	defer context.AfterFunc(ctx, w.client.close)()
	w.runs, w.start, w.answered = w.runs[:0], 0, 0
	if err := w.sendAll(chunks); err != nil {
		w.salvage(chunks)
		return fmt.Errorf("%s: %w", w.Server, err)
	}
	if len(chunks) > 0 {
		w.through = chunks[len(chunks)-1].Mark
	}
	return nil
}

// salvage keeps what was acknowledged before a failure from being sent again, since Flume would store it again.
func (w *writer) salvage(chunks []*component.Chunk) {
	for _, r := range w.runs[:w.answered] {
		if w.taken[r.sender] == nil {
			w.taken[r.sender] = new(ranges)
		}
		for n := range r.count {
			w.taken[r.sender].add(r.first + n)
		}
	}
	for _, c := range chunks {
		taken, i := w.taken[c.Header], 0
		for taken != nil && i < len(c.Ends) && taken.has(numberOf(c.Records(i, i+1))) {
			i++
		}
		if i < len(c.Ends) {
			break
		}
		w.through = c.Mark
	}
	_ = w.ledger.Delivered(w.through, nil) // what it cannot give up now, a later writer will
}

var errForeign = errors.New("this record was not encoded for a flume_avro sink")

func (w *writer) sendAll(chunks []*component.Chunk) error {
	room := math.MaxInt32 - callOverhead
	if w.client.limit > 0 {
		room = w.client.limit - callOverhead
	}
	target := room
	if w.Batch.Size > 0 {
		target = min(room, int(w.Batch.Size))
	}
	for _, c := range chunks {
		taken := w.taken[c.Header]
		for i := range c.Ends {
			data := c.Records(i, i+1)
			switch size := len(data) + maxRunSize; {
			case c.Dest != chunkDest || len(c.Header) != senderLength:
				w.ledger.Reject(c, i, errForeign)
			case size > room:
				w.ledger.Reject(c, i, fmt.Errorf("the event has %d bytes, and the receiver's max_request is %d", len(data)-numberSize, w.client.limit))
			case taken == nil || !taken.has(numberOf(data)):
				if n := len(w.events); n > 0 && (n == w.Batch.Count || w.size+size > target) {
					if err := w.call(true); err != nil {
						return err
					}
				}
				w.add(c.Header, numberOf(data), data[numberSize:])
			}
		}
	}
	if len(w.events) == 0 {
		return nil
	}
	return w.call(false)
}

func (w *writer) add(sender string, number int64, event []byte) {
	if n := len(w.runs) - 1; n < w.start || w.runs[n].first+w.runs[n].count != number || w.runs[n].sender != sender {
		w.runs, w.size = append(w.runs, run{sender, number, 0}), w.size+maxRunSize
	}
	w.runs[len(w.runs)-1].count++
	w.events, w.size = append(w.events, event), w.size+len(event)
}

// call sends the events as one appendBatch. Flume may fail one call and take the
// next, which would change the order, so only a Sluice is sent more before it replies.
func (w *writer) call(more bool) error {
	c := w.client
	more = more && c.limit > 0 && len(w.unanswered)+1 < window
	start := len(c.out)
	c.out = flumeevent.AppendBytes(appendMeta(c.begin(), w.makeStamp(more)), "appendBatch")
	c.out = flumeevent.AppendLong(c.out, len(w.events))
	for _, event := range w.events {
		c.out = append(c.out, event...)
	}
	c.out = append(c.out, 0)
	endFrame(c.out[start:])
	w.unanswered = append(w.unanswered, len(w.runs))
	w.events, w.size, w.start = w.events[:0], 0, len(w.runs)
	if more && len(c.out) < writeSize {
		return nil
	}
	if err := c.flush(); err != nil || more {
		return err
	}
	return w.await()
}

// makeStamp returns nil for Flume.
func (w *writer) makeStamp(more bool) []byte {
	if w.client.limit == 0 {
		return nil
	}
	if w.stamp = append(w.stamp[:0], 0); more {
		w.stamp[0] = 1
	}
	for _, r := range w.runs[w.start:] {
		w.stamp = appendRun(w.stamp, r)
	}
	return w.stamp
}

func (w *writer) await() error {
	for _, end := range w.unanswered {
		reply, err := w.client.receive()
		if err == nil {
			err = readReply(reply)
		}
		if err != nil {
			return err
		}
		w.answered = end
	}
	w.unanswered = w.unanswered[:0]
	return nil
}

func (w *writer) Sync(ctx context.Context) (time.Time, error) { return time.Time{}, w.Finish(ctx) }

func (w *writer) Finish(context.Context) error {
	err := w.ledger.Delivered(w.through, nil)
	if err == nil && w.through != 0 {
		clear(w.taken)
	}
	return err
}

func (w *writer) Close() {
	if w.client != nil {
		w.client.close()
	}
}
