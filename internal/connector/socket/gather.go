package socket

import (
	"context"
	"sync"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/record"
)

// gatherTime is the longest that a message waits for others to share its batch.
const gatherTime = 5 * time.Millisecond

// gatherer makes batches of the messages of all senders. They come a few at a
// time, and a batch for each read would cost far more than the messages do.
type gatherer struct {
	ctx   context.Context // never ends: what has been read exists nowhere else
	in    component.Intake
	timer *time.Timer

	mu    sync.Mutex
	batch *record.Batch // nil if no message waits
	err   error         // of the first Emit that failed
}

func newGatherer(ctx context.Context, in component.Intake) *gatherer {
	g := &gatherer{ctx: context.WithoutCancel(ctx), in: in}
	g.timer = time.AfterFunc(time.Hour, func() { _ = g.flush() }) // the next call reports it
	g.timer.Stop()
	return g
}

// gather runs fill, which may call add. It waits while the engine is behind.
func (g *gatherer) gather(fill func()) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	fill()
	return g.err
}

// add copies a message. Those of one sender should share their attributes' memory.
func (g *gatherer) add(message []byte, attributes []record.Attribute, err error) {
	if g.batch != nil && len(g.batch.Data)+len(message)+len(g.batch.Events) > codec.BlockSize {
		g.emit()
	}
	if g.batch == nil {
		g.batch = g.in.Batch()
		g.batch.Attributes, g.batch.Time = attributes, time.Now().UTC()
		g.timer.Reset(gatherTime)
	}
	b := g.batch
	b.Data = append(b.Data, message...)
	b.Add(len(b.Data)-len(message), len(b.Data))
	if err != nil || &attributes[0] != &b.Attributes[0] {
		b.Describe(record.Detail{Attributes: attributes, Err: err})
	}
}

// flush emits what waits.
func (g *gatherer) flush() error { return g.gather(g.emit) }

func (g *gatherer) emit() {
	if g.timer.Stop(); g.batch != nil && g.err == nil {
		g.err = g.in.Emit(g.ctx, g.batch, nil)
	}
	g.batch = nil
}
