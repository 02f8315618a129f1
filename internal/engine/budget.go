package engine

import (
	"context"
	"sync"
)

// budget bounds the memory of the jobs in flight. A job is let in while there
// is any room, and charged what it really holds once that is known: a batch's
// output can be many times its input, as when every line is a dead letter.
type budget struct {
	mu    sync.Mutex
	left  int64
	freed chan struct{} // closed when there is room again, if anyone waits
}

func (b *budget) take(ctx context.Context, n int64) error {
	for ctx.Err() == nil {
		b.mu.Lock()
		if b.left > 0 {
			b.left -= n
			b.mu.Unlock()
			return nil
		}
		if b.freed == nil {
			b.freed = make(chan struct{})
		}
		freed := b.freed
		b.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// give returns n, which may be negative.
func (b *budget) give(n int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.left += n; b.left > 0 && b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}
