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

// writer is not a sender.Writer, as it needs each record's position and has several calls under way.
//
// Write returns only once all is acknowledged. So no record is ever sent while
// one before it is in doubt elsewhere, which is what lets a receiver keep one mark.
type writer struct {
	*sink
	ledger  component.Ledger
	client  *client        // nil until there is something to send
	through component.Mark // every chunk up to here is settled

	spans       []span // the call that is being filled
	count, size int
	stamp       []byte
	unanswered  []position // where each call that is under way ends
}

// span is the records of a chunk from one index up to another.
type span struct {
	chunk    *component.Chunk
	from, to int
}

func (w *writer) Write(ctx context.Context, chunks []*component.Chunk) (err error) {
	if w.client == nil {
		if w.client, err = w.connect(ctx); err != nil {
			return err
		}
	}
	defer context.AfterFunc(ctx, w.client.close)()
	err = w.sendAll(chunks)
	for _, c := range chunks {
		if err != nil && w.taken.before(position{int64(c.Mark), int64(len(c.Ends))}) {
			break
		}
		w.through = c.Mark
	}
	if err != nil {
		_ = w.Finish(ctx) // what it cannot give up now, a later one will
		return fmt.Errorf("%s: %w", w.Server, err)
	}
	return nil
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
		for i := range c.Ends {
			size := len(c.Records(i, i+1))
			switch {
			case c.Dest != chunkDest:
				w.ledger.Reject(c, i, errForeign)
			case size+maxRunSize > room:
				w.ledger.Reject(c, i, fmt.Errorf("the event has %d bytes, and the receiver's max_request is %d", size, w.client.limit))
			case !(position{int64(c.Mark), int64(i)}).before(w.taken):
				if w.count > 0 && (w.count == w.Batch.Count || w.size+size+maxRunSize > target) {
					if err := w.call(true); err != nil {
						return err
					}
				}
				w.add(c, i, size)
			}
		}
	}
	if w.count == 0 {
		return nil
	}
	return w.call(false)
}

func (w *writer) add(c *component.Chunk, index, size int) {
	if n := len(w.spans); n == 0 || w.spans[n-1].chunk != c || w.spans[n-1].to != index {
		w.spans, w.size = append(w.spans, span{c, index, index}), w.size+maxRunSize
	}
	w.spans[len(w.spans)-1].to++
	w.count, w.size = w.count+1, w.size+size
}

// call sends the spans as one appendBatch. Flume may fail one call and take the
// next, which would change the order, so only a Sluice is sent more before it replies.
func (w *writer) call(more bool) error {
	c := w.client
	more = more && c.limit > 0 && len(w.unanswered)+1 < window
	start := len(c.out)
	out := flumeevent.AppendBytes(appendMeta(c.begin(), w.makeStamp(more)), "appendBatch")
	out = flumeevent.AppendLong(out, w.count)
	for _, s := range w.spans {
		out = append(out, s.chunk.Records(s.from, s.to)...)
	}
	c.out = append(out, 0)
	endFrame(c.out[start:])
	last := w.spans[len(w.spans)-1]
	w.unanswered = append(w.unanswered, position{int64(last.chunk.Mark), int64(last.to)})
	w.spans, w.count, w.size = w.spans[:0], 0, 0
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
	for _, s := range w.spans {
		w.stamp = appendRun(w.stamp, w.senderOf(s.chunk), position{int64(s.chunk.Mark), int64(s.from)}, s.to-s.from)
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
		w.taken = end
	}
	w.unanswered = w.unanswered[:0]
	return nil
}

func (w *writer) Sync(ctx context.Context) (time.Time, error) { return time.Time{}, w.Finish(ctx) }

func (w *writer) Finish(context.Context) error { return w.ledger.Delivered(w.through, nil) }

func (w *writer) Close() {
	if w.client != nil {
		w.client.close()
	}
}
