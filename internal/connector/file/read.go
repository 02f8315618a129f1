package file

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/record"
)

const (
	// A stream reads this much before the others get a turn.
	quantum = 16 << 20

	// Nothing tells of writes to a file that has left its folder, so it is polled.
	// It is let go when it has settled if it was deleted, and otherwise after this long.
	strayPoll = 100 * time.Millisecond
	keepStray = time.Minute

	retryPause = 2 * time.Second

	// With Once, how long an open writer is given to finish its line.
	onceWait = time.Second
)

// measure sets how far s is read in this round.
func (t *tailer) measure(s *stream, now time.Time) {
	if s.open != nil {
		if info, err := s.open.file.Info(); err == nil {
			s.observe(info, now)
		}
	} else if info, err := t.disk.Stat(s.Path); err == nil && info.ID == s.ID {
		s.observe(info, now)
	}
	s.limit, s.quota = s.info.Size, quantum
}

// step reads one block of the round's first stream.
func (t *tailer) step(ctx context.Context) error {
	s, now := t.round[0], time.Now()
	if s.Offset == 0 && s.listed && s.limit > 0 && !t.in.Once() && now.Sub(t.scanned) > t.scanGap {
		// With nothing read, no fingerprint would show that its first lines were
		// copied away meanwhile. A fresh scan does.
		for _, s := range t.round {
			t.due[s] = now
		}
		t.round, t.scanBy = nil, now
		return nil
	}
	var more bool
	var err error
	switch {
	case !s.listed && s.open == nil:
	case t.waiting[s.family]:
		t.due[s] = now.Add(4 * roundPace)
	case !s.unread && !s.pending:
		t.rest(s, now)
	default:
		if more, err = t.read(ctx, s); ctx.Err() != nil {
			return ctx.Err()
		}
		t.afterRead(s, more, err)
	}
	if !more || s.quota <= 0 {
		t.round = t.round[1:]
	}
	return nil
}

func (t *tailer) afterRead(s *stream, more bool, err error) {
	now := time.Now()
	switch {
	case errors.Is(err, errMoved):
		t.waiting[s.family], t.due[s] = true, now.Add(roundPace)
		t.scanSoon()
	case err != nil:
		// A packed file that stops short is most likely still being written.
		growing := errors.Is(err, io.ErrUnexpectedEOF) && now.Sub(s.changed) < t.Settle
		if t.release(s); growing {
			t.waiting[s.family], t.due[s] = t.waiting[s.family] || !s.rotated.IsZero(), now.Add(strayPoll)
			return
		}
		if t.complain(s.Path, err); s.isPacked() && s.Offset > 0 {
			s.unread, s.pending = false, false // until it changes
		} else if !t.in.Once() {
			t.due[s] = now.Add(retryPause)
		}
	case more && s.quota <= 0:
		t.waiting[s.family], t.due[s] = t.waiting[s.family] || !s.rotated.IsZero(), now
	case !more:
		delete(t.problems, s.Path)
		t.rest(s, now)
	}
}

// rest decides when a stream that is read as far as it can be is next looked at.
func (t *tailer) rest(s *stream, now time.Time) {
	quiet, rotated := now.Sub(s.changed), !s.rotated.IsZero()
	after := func(d time.Duration) {
		if at, ok := t.due[s]; quiet < d && (!ok || at.After(s.changed.Add(d))) {
			t.due[s] = s.changed.Add(d)
		}
	}
	if s.pending {
		if t.in.Once() && !t.dropFolder() {
			if s.Offset < s.limit {
				after(onceWait)
			}
			return
		}
		after(t.framer.Timeout())
		// Its last record goes before the next generation's first, unless that takes too long.
		t.waiting[s.family] = t.waiting[s.family] || rotated && now.Sub(s.rotated) < 2*t.Settle
	}
	switch keep := t.keepFor(s); {
	case !rotated && !t.dropFolder():
		if s.isPacked() {
			t.release(s)
		}
	case !t.dropFolder() && t.in.Once() || quiet >= keep && (!t.dropFolder() || !s.listed):
		t.release(s)
	case quiet < keep:
		if after(keep); !s.listed {
			t.due[s] = now.Add(strayPoll)
		}
	case !s.pending && t.hold(s) == nil && !s.open.file.BeingWritten():
		t.finished = append(t.finished, s)
	case !t.in.Once():
		t.due[s] = now.Add(retryPause)
	}
}

func (t *tailer) keepFor(s *stream) time.Duration {
	if !s.listed && !s.info.Deleted {
		return max(t.Settle, keepStray)
	}
	return t.Settle
}

// ending says how to take the end of a stream's bytes.
func (t *tailer) ending(s *stream) codec.Ending {
	quiet := time.Since(s.changed)
	switch {
	case s.isPacked():
		return codec.Final
	case t.dropFolder():
		if quiet >= t.Settle && !s.open.file.BeingWritten() {
			return codec.Final
		}
	case t.in.Once():
		if quiet >= onceWait || !s.open.file.BeingWritten() {
			return codec.Final
		}
	case !s.rotated.IsZero() && quiet >= t.Settle:
		return codec.Final
	}
	if quiet >= t.framer.Timeout() && !t.in.Once() {
		return codec.Quiet
	}
	return codec.More
}

// read emits one block of s, and reports whether there is more in this round.
func (t *tailer) read(ctx context.Context, s *stream) (more bool, err error) {
	if err := t.hold(s); err != nil {
		return false, err
	}
	// A packed file's size says nothing of its content. With Once, the line that
	// crosses the limit is read to its end, since no later round would.
	bounded := !s.isPacked() && !t.in.Once()
	size := max(s.block, codec.BlockSize)
	if !s.isPacked() && s.limit-s.Offset < int64(size) {
		if size = int(max(0, s.limit-s.Offset)); !bounded {
			size = max(s.block, size+window)
		}
	}
	// The bytes before the offset come in the same read, so they vouch for those after it.
	before := int(min(s.Offset, window))
	start := s.Offset - int64(before)
	b := t.in.Batch()
	b.Data = slices.Grow(b.Data, before+size)[:before+size]
	n, readErr := s.open.readAt(b.Data, start)
	if n < before && readErr != nil {
		return false, readErr
	}
	b.Data = b.Data[:n]
	if intact, err := s.intact(b.Data, start); err != nil {
		return false, err
	} else if !intact {
		t.detach(s)
		return false, errMoved
	}
	atEnd := n < before+size || bounded && start+int64(n) >= s.limit
	next, ending := s.position, codec.More
	if atEnd && readErr == nil {
		ending = t.ending(s)
	}
	framed := t.framer.Frame(b, before, &next.Frame, ending)
	next.fingerprint, _ = s.advance(s.Offset+int64(framed.Consumed), inMemory(b.Data, start)) // memory cannot fail
	if next.Modified = s.info.Modified.UnixNano(); s.isPacked() && ending == codec.Final {
		next.Packed = s.info.Size
	}
	if framed.Consumed > 0 || next.Packed != s.Packed {
		b.Origin.File, t.changes[s.key] = s.Name, t.encode(next)
		if err := t.emit(ctx, b); err != nil {
			t.save(s)
			return false, err
		}
		s.position = next
	} else if err := t.in.Emit(ctx, b, nil); err != nil {
		return false, err
	}
	if s.holes += int64(framed.Holes); s.holes > 0 && (framed.Holes < n-before || atEnd) {
		t.in.Log().Warn("skipped NUL bytes where a line should start", "file", s.Name, "bytes", s.holes)
		s.holes = 0
	}
	if s.block = 0; framed.Consumed == 0 && !atEnd {
		s.block = 2 * size // one record is longer than the block
	}
	if bounded {
		s.quota -= int64(n)
	}
	more = !atEnd && (s.isPacked() || s.Offset < s.limit)
	s.unread, s.pending = more || readErr != nil, atEnd && before+framed.Consumed < n
	return more, readErr
}

// intact reports whether the file still holds what was read from it. The block
// at start has its tail, and the head is checked after it, so a truncation
// before the block was read cannot slip between the two.
func (s *stream) intact(block []byte, start int64) (bool, error) {
	if v, _ := compareSum(inMemory(block, start), s.Offset, s.Tail); v != same {
		return false, nil
	}
	if s.isPacked() || start == 0 {
		return true, nil
	}
	head := make([]byte, window)
	n, err := s.open.readAt(head, 0)
	v, _ := s.compareMarks(headMarks, inMemory(head[:n], 0))
	return v == same, err
}

func (t *tailer) emit(ctx context.Context, b *record.Batch) error {
	if err := t.in.Emit(ctx, b, t.changes); err != nil {
		return err
	}
	t.changes = component.Notes{}
	return nil
}

// skipToEnd moves a new stream past its last whole line.
func (t *tailer) skipToEnd(s *stream) error {
	if err := t.hold(s); err != nil {
		return err
	}
	// Framing the first bytes finds a byte-order mark.
	b := &record.Batch{Data: make([]byte, 4)}
	n, _ := s.open.readAt(b.Data, 0) // the next read meets the same error
	b.Data = b.Data[:n]
	var frame codec.FrameState
	t.framer.Frame(b, 0, &frame, codec.More)
	end, err := s.open.length()
	if err != nil {
		return err
	}
	if !s.isPacked() {
		start := max(0, end-codec.BlockSize) &^ 1
		last := make([]byte, end-start)
		n, err := s.open.readAt(last, start)
		if err != nil {
			return err
		}
		end = start + int64(t.framer.LastLineEnd(last[:n], frame))
	}
	read, err := s.advance(end, s.open.readAt)
	if err == nil && end > 0 {
		s.fingerprint, s.Frame = read, codec.FrameState{Begun: true, BOM: frame.BOM}
		t.save(s)
	}
	return err
}

// rescue runs when the source is told to stop. It reads to their end the files
// that only our handles keep alive: no later run could.
func (t *tailer) rescue(ctx context.Context) error {
	for _, s := range slices.SortedFunc(maps.Keys(t.held), byOrder) {
		if s.listed || s.isPacked() {
			continue
		}
		t.measure(s, time.Now())
		s.changed = time.Time{} // as settled as it will ever be
		for more := true; more; {
			var err error
			if more, err = t.read(ctx, s); err != nil {
				t.in.Log().Error("the rest of a file that is gone cannot be read", "file", s.Name, "bytes", s.limit-s.Offset, "error", err)
			}
		}
	}
	return t.emit(ctx, nil)
}
