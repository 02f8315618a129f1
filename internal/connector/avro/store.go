package avro

import (
	"bytes"
	"context"
	"slices"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/flumeevent"
	"sluice/record"
)

// store turns one connection's calls into batches.
type store struct {
	in    component.Intake
	marks *marks

	batch  *record.Batch // or nil
	weight int

	// Neighbours often have the same headers, and then share them.
	headers    []byte
	attributes []record.Attribute
}

// An event and a header each take about this much memory besides their bytes.
const itemWeight = 32

// put emits the events of calls that have not been stored before.
func (s *store) put(ctx context.Context, calls []call) error {
	if !slices.ContainsFunc(calls, func(c call) bool { return len(c.runs) > 0 }) {
		return s.putAll(calls, func() error { return s.emit(ctx, nil) })
	}
	s.marks.Lock()
	defer s.marks.Unlock()
	return s.putAll(calls, func() error {
		return s.marks.commit(time.Now(), func(moved component.Notes) error { return s.emit(ctx, moved) })
	})
}

func (s *store) putAll(calls []call, flush func() error) error {
	for _, c := range calls {
		runs := flumeevent.Decoder{Rest: c.runs}
		var r run          // what is left of it
		var stored *ranges // of its sender
		for e := range c.each {
			if r.count == 0 && len(runs.Rest) > 0 {
				r, stored = readRun(&runs), nil
			}
			if r.count > 0 {
				if stored == nil {
					stored = s.marks.of(r.sender)
				}
				isNew := stored.add(r.first)
				if r.first, r.count = r.first+1, r.count-1; !isNew {
					continue
				}
			}
			if s.add(e); s.weight >= 2*codec.BlockSize {
				if err := flush(); err != nil {
					return err
				}
				stored = nil
			}
		}
	}
	return flush()
}

func (s *store) add(e flumeevent.Event) {
	if s.batch == nil {
		s.batch = s.in.Batch()
	}
	b := s.batch
	start := len(b.Data)
	b.Data = append(b.Data, e.Body...)
	b.Add(start, len(b.Data))
	if e.Count > 0 {
		if !bytes.Equal(e.Headers, s.headers) {
			b.Data = append(b.Data, e.Headers...)
			s.headers = b.Data[len(b.Data)-len(e.Headers):]
			s.attributes = flumeevent.AppendHeaders(b.NewAttributes(e.Count), s.headers)
			s.weight += e.Count * itemWeight
		}
		b.Describe(record.Detail{Attributes: s.attributes})
	}
	s.weight += len(b.Data) - start + itemWeight
}

func (s *store) emit(ctx context.Context, positions component.Notes) error {
	b := s.batch
	*s = store{in: s.in, marks: s.marks}
	return s.in.Emit(ctx, b, positions)
}
