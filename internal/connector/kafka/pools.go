package kafka

import (
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// pools lets the client use again the memory of records that were emitted.
type pools struct {
	unpacked pool[byte]
	records  pool[kgo.Record]
}

// GetDecompressBytes guesses low: the client grows the slice, and gives that back.
func (p *pools) GetDecompressBytes(packed []byte, _ kgo.CompressionCodecType) []byte {
	return p.unpacked.get(len(packed))
}

func (p *pools) PutDecompressBytes(b []byte)     { p.unpacked.put(b) }
func (p *pools) GetRecords(n int) []kgo.Record   { return p.records.get(n) }
func (p *pools) PutRecords(records []kgo.Record) { p.records.put(records) }

func recycle(records []*kgo.Record) {
	for _, m := range records {
		m.Recycle()
	}
}

type pool[T any] struct{ sync.Pool }

// get passes over a slice that is far too large, as the client clears all of it after each use.
func (p *pool[T]) get(n int) []T {
	if s, ok := p.Get().(*[]T); ok && cap(*s) <= 32*n {
		return slices.Grow((*s)[:0], n)
	}
	return make([]T, 0, n)
}

func (p *pool[T]) put(s []T) { p.Put(&s) }
