package codec

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"sluice/component"
	"sluice/record"
)

// BlockSize is how much input a source reads into one batch. It leaves room in
// a core's cache for the records and the output that are made of it.
const BlockSize = 256 << 10

// Stream emits the records of r, which has no positions, until it ends. What
// was read before an error is emitted too.
func (f *Framer) Stream(ctx context.Context, r io.Reader, origin record.Origin, in component.Intake) error {
	s := &stream{Framer: f, in: in, origin: origin, line: 1}
	// A read cannot be interrupted, so a timer sends the record that waits for more lines.
	quiet := time.AfterFunc(time.Hour, func() { s.flush(ctx) })
	quiet.Stop()
	for {
		// The block leaves room for what waits, which the timer can only shrink.
		b, room := in.Batch(), s.waiting()
		b.Data = slices.Grow(b.Data, room+max(BlockSize-room, room))
		n, err := read(r, b.Data[room:cap(b.Data)], room >= BlockSize)
		quiet.Stop()
		b.Data = b.Data[:room+n]
		if err != nil {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return errors.Join(err, s.emit(ctx, b, room, Final))
		}
		if err := s.emit(ctx, b, room, More); err != nil {
			return err
		}
		if f.timeout > 0 {
			quiet.Reset(f.timeout)
		}
	}
}

// read reads once or, inside a long line, on to its end: a pipe gives little at
// a time, and the line would be copied and searched again for each piece.
func read(r io.Reader, buf []byte, longLine bool) (int, error) {
	for total := 0; ; {
		n, err := r.Read(buf[total:])
		total += n
		if err != nil || !longLine || total == len(buf) || bytes.IndexByte(buf[total-n:total], '\n') >= 0 {
			return total, err
		}
	}
}

type stream struct {
	*Framer
	in     component.Intake
	origin record.Origin

	mu    sync.Mutex
	rest  []byte // read, and not yet part of a record
	state FrameState
	line  int64
	fed   time.Time // when bytes last came
}

func (s *stream) waiting() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.rest)
}

// flush sends the record that waits for more lines, unless they have just come.
func (s *stream) flush(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.rest) > 0 && time.Since(s.fed) >= s.timeout {
		b := s.in.Batch()
		b.Data = append(b.Data, s.rest...)
		_ = s.frame(ctx, b, len(s.rest), Quiet) // the next emit meets the same error
	}
}

// emit frames what waits, followed by b.Data[room:].
func (s *stream) emit(ctx context.Context, b *record.Batch, room int, ending Ending) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.frame(ctx, b, room, ending)
	if s.fed = time.Now(); err != nil {
		s.rest = nil // so that a late timer sends nothing
	}
	return err
}

func (s *stream) frame(ctx context.Context, b *record.Batch, room int, ending Ending) error {
	from, end := room-len(s.rest), len(b.Data)
	copy(b.Data[from:], s.rest)
	b.Origin = s.origin
	framed := s.Frame(b, from, &s.state, ending)
	s.rest = append(s.rest[:0], b.Data[from+framed.Consumed:end]...)
	if s.start != nil || b.HasDetails() || s.state.Records != asLines && s.state.Records != "" {
		s.line = 0 // events are no longer lines
	}
	if b.Line = s.line; s.line > 0 {
		s.line += int64(len(b.Events))
	}
	return s.in.Emit(ctx, b, nil)
}
