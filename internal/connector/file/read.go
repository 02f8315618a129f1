package file

import (
	"context"
	"slices"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/record"
)

// read emits one block of s, and reports whether there is more in this turn.
func (t *tailer) read(ctx context.Context, s *turn) (more bool, err error) {
	if err := t.hold(s.stream); err != nil {
		return false, err
	}
	// The bytes before the offset come in the same read, so they vouch for those after it.
	before, size := int(min(s.Offset, window)), t.blockSize(s)
	start := s.Offset - int64(before)
	b := t.in.Batch()
	b.Data = slices.Grow(b.Data, before+size)[:before+size]
	n, readErr := s.open.readAt(b.Data, start)
	if n < before && readErr != nil {
		return false, readErr
	}
	b.Data = b.Data[:n]
	if err := t.verify(s.stream, b.Data, start); err != nil {
		return false, err
	}

	end := start + int64(n)
	atEnd := n < before+size || !s.isPacked() && !t.in.Once() && end >= s.size
	ending := codec.More
	if atEnd && readErr == nil {
		ending = t.ending(s, end)
	}
	framed, err := t.emitBlock(ctx, s, b, start, ending)
	if err != nil {
		return false, err
	}

	if s.holes += int64(framed.Holes); s.holes > 0 && (framed.Holes < n-before || atEnd) {
		t.in.Log().Warn("skipped NUL bytes where a line should start", "file", s.Name, "bytes", s.holes)
		s.holes = 0
	}
	if s.block = 0; framed.Consumed == 0 && !atEnd {
		s.block = 2 * size // one record is longer than the block
	}
	if !t.in.Once() {
		s.quota -= int64(framed.Consumed)
	}
	more = !atEnd && (s.isPacked() || s.Offset < s.size)
	s.unread = more || readErr != nil || s.differs(s.size, s.modified) // a scan may have seen it grow meanwhile
	s.pending = atEnd && s.Offset < end
	return more, readErr
}

// blockSize returns how much to read after the offset.
func (t *tailer) blockSize(s *turn) int {
	size, left := max(s.block, codec.BlockSize), max(0, s.size-s.Offset)
	switch {
	case s.isPacked() || left >= int64(size): // a packed file's size says nothing of its content
		return size
	case t.in.Once(): // the line that crosses the measured size is read to its end, since no later round would
		return max(s.block, int(left)+window)
	}
	return int(left)
}

// verify returns errMoved unless the file still holds what was seen in it. The
// block at start has the fingerprint's tail, and the head is checked after it,
// so a truncation before the block was read cannot slip between the two.
func (t *tailer) verify(s *stream, block []byte, start int64) error {
	if s.Offset == 0 {
		if v, _ := s.first.compare(inMemory(block, 0)); v != same {
			s.first, s.sighted = fingerprint{}, time.Time{}
			return errMoved
		}
		return nil
	}
	v, _ := compareSum(inMemory(block, start), s.Offset, s.Tail)
	intact := v == same
	if intact && start > 0 && !s.isPacked() {
		head, err := headOf(s.open)
		if err != nil {
			return err
		}
		intact = head.Offset == window && s.beginsLike(head)
	}
	if !intact {
		t.detach(s)
		return errMoved
	}
	return nil
}

// ending says how to take the last bytes of a file, which reach up to end.
func (t *tailer) ending(s *turn, end int64) codec.Ending {
	quiet := s.quiet()
	if end != s.size {
		quiet = 0
	}
	var final bool
	switch {
	case s.isPacked() || s.abandoned:
		final = true
	case t.dropFolder() && s.listed:
		final = quiet >= t.Settle && !s.open.file.BeingWritten()
	case t.in.Once():
		final = quiet >= onceWait || end == s.size && !s.open.file.BeingWritten()
	default:
		final = s.isRotated() && quiet >= t.Settle
	}
	if final {
		return codec.Final
	} else if quiet >= t.framer.Timeout() && !t.in.Once() {
		return codec.Quiet
	}
	return codec.More
}

// emitBlock hands over the whole records in b, which holds the file from start
// on, together with the position after them.
func (t *tailer) emitBlock(ctx context.Context, s *turn, b *record.Batch, start int64, ending codec.Ending) (codec.Framed, error) {
	next := s.position
	framed := t.framer.Frame(b, int(s.Offset-start), &next.Frame, ending)
	if s.isPacked() && ending == codec.Final {
		next.Packed = s.size
	}
	if framed.Consumed == 0 && next.Packed == s.Packed {
		return framed, t.emit(ctx, b)
	}
	next.fingerprint, _ = s.advance(s.Offset+int64(framed.Consumed), inMemory(b.Data, start)) // memory cannot fail
	next.Modified = s.modified.UnixNano()
	b.Origin.File, t.changes[s.key] = s.Name, t.encode(next)
	if err := t.emit(ctx, b); err != nil {
		t.save(s.stream)
		return framed, err
	}
	s.position = next
	return framed, nil
}

// intakeError is the engine's refusal, which is no fault of a file.
type intakeError struct{ error }

func (e intakeError) Unwrap() error { return e.error }

// emit hands over b, which may be nil, with all positions that have changed.
func (t *tailer) emit(ctx context.Context, b *record.Batch) error {
	if err := t.in.Emit(ctx, b, t.changes); err != nil {
		return intakeError{err}
	}
	t.changes = component.Notes{}
	return nil
}
