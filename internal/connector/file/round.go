package file

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"
)

// This file decides when each stream is read. A round measures the streams that
// are due, and then reads each up to that size, oldest first.

const (
	// Rounds come no closer together than this, so a busy log is read in blocks, not lines.
	roundPace = 5 * time.Millisecond

	// A stream reads this much before the others get a turn.
	quantum = 16 << 20

	// Nothing tells of writes to a file that has left its folder, so it is polled.
	// It is let go when it has settled if it was deleted, and otherwise after keepStray.
	strayPoll = 100 * time.Millisecond
	keepStray = time.Minute

	retryPause = 2 * time.Second

	// With Once, how long an open writer is given to finish its line.
	onceWait = time.Second

	// How long a log whose rotated files will not hold still is kept from starting.
	maxHoldUp = 5 * time.Second
)

// turn is a stream's part in a round. It is judged by how the file was when the
// round began: a slow sink must not make a busy file look quiet.
type turn struct {
	*stream
	size     int64
	modified time.Time
	measured time.Time
	quota    int64
	early    bool // see mayBegin
}

// quiet returns how long the file was known to be unchanged.
func (s *turn) quiet() time.Duration { return max(0, s.measured.Sub(s.changed)) }

// plan starts a round.
func (t *tailer) plan(now time.Time) {
	var due []*stream
	for s, at := range t.due {
		if !at.After(now) {
			due = append(due, s)
		}
	}
	due = t.withOlder(due)
	t.round, t.waiting, t.planned = make([]turn, len(due)), map[string]bool{}, now
	// Sizes are taken newest first. Whatever was written to an older file
	// before a newer one reached its size is then within the older one's.
	for i, s := range slices.Backward(due) {
		delete(t.due, s)
		t.round[i] = t.measure(s)
		t.round[i].early = !t.mayBegin(s)
	}
}

// withOlder adds the earlier generations that may have late lines, which come
// first even if no event has told of them yet, and puts all in order.
func (t *tailer) withOlder(streams []*stream) []*stream {
	chosen, newest := map[*stream]bool{}, map[string]int64{}
	for _, s := range streams {
		chosen[s], newest[s.family] = true, max(newest[s.family], s.Order)
	}
	for family, order := range newest {
		for _, s := range t.retired[family] {
			if s.Order < order && (s.open != nil || s.listed && (s.unread || s.pending)) {
				chosen[s] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(chosen), byOrder)
}

func (t *tailer) measure(s *stream) turn {
	now := time.Now()
	if info, ok := t.stat(s); ok {
		s.observe(info, now)
	}
	return turn{stream: s, size: s.info.Size, modified: s.info.Modified, measured: now, quota: quantum}
}

// mayBegin keeps a stream that has read nothing from overtaking earlier lines.
// It has no fingerprint to show that they were copied away and the file truncated.
// So its first bytes are noted, a scan finds all that came before them, and the
// first read checks that they are still there.
func (t *tailer) mayBegin(s *stream) bool {
	if s.Offset > 0 || s.info.Size == 0 || t.dropFolder() {
		return true
	}
	if s.sighted.IsZero() && t.glimpse(s) {
		s.sighted = time.Now()
	}
	scanned := !s.sighted.IsZero() && t.scanBegan.After(s.sighted)
	return scanned && (!t.unsettled[s.family] || time.Since(s.sighted) > maxHoldUp)
}

// glimpse notes the first bytes of s. It returns false if they have just gone.
func (t *tailer) glimpse(s *stream) bool {
	if s.first = (fingerprint{}); s.isPacked() {
		return true
	}
	err := t.hold(s)
	if err == nil {
		s.first, err = headOf(s.open)
	}
	return s.first.Offset > 0 || err != nil && !errors.Is(err, errMoved) // reading reports the error
}

// step reads one block of the round's first stream, or ends its turn.
func (t *tailer) step(ctx context.Context) error {
	s := &t.round[0]
	switch {
	case !s.listed && s.open == nil: // lost since the round began
	case s.early:
		t.rescan = true // which makes it due again, if it is listed
		if t.holdUpNewer(s.stream); !s.listed {
			t.wake(s.stream, strayPoll)
		}
	case t.waiting[s.family]:
		t.wake(s.stream, 4*roundPace)
	case !s.unread && !s.pending:
		t.rest(s)
	default:
		more, err := t.read(ctx, s)
		switch {
		case ctx.Err() != nil || errors.As(err, new(intakeError)):
			return err
		case err != nil:
			t.retry(s, err)
		case !more:
			t.recovered(s.Path)
			t.rest(s)
		case s.quota > 0:
			return nil
		default:
			t.holdUpNewer(s.stream)
			t.wake(s.stream, 0)
		}
	}
	t.round = t.round[1:]
	return nil
}

// wake has s looked at after d, at the latest.
func (t *tailer) wake(s *stream, d time.Duration) {
	at := time.Now().Add(d)
	if earlier, ok := t.due[s]; !ok || at.Before(earlier) {
		t.due[s] = at
	}
}

// wakeWhenQuiet has s looked at when it will have been unchanged for d.
func (t *tailer) wakeWhenQuiet(s *turn, d time.Duration) {
	if s.quiet() < d {
		t.wake(s.stream, time.Until(s.changed.Add(d)))
	}
}

// holdUpNewer keeps the generations after s waiting for the rest of the round.
func (t *tailer) holdUpNewer(s *stream) {
	if s.isRotated() {
		t.waiting[s.family] = true
	}
}

// retry deals with a failed read.
func (t *tailer) retry(s *turn, err error) {
	if errors.Is(err, errMoved) {
		t.waiting[s.family], t.rescan = true, true
		t.wake(s.stream, roundPace)
		return
	}
	if s.listed || s.isPacked() || s.quiet() >= keepStray { // a handle may be all that is left of the file
		t.release(s.stream)
	}
	// A packed file that stops short is most likely still being written.
	if errors.Is(err, io.ErrUnexpectedEOF) && s.quiet() < t.Settle {
		t.holdUpNewer(s.stream)
		t.wake(s.stream, strayPoll)
		return
	}
	t.complain(s.Path, err)
	if s.isPacked() && s.Offset > 0 {
		s.unread, s.pending = false, false // until it changes
	} else if !t.in.Once() {
		t.wake(s.stream, retryPause)
	}
}

// rest deals with a stream that is read as far as it can be for now.
func (t *tailer) rest(s *turn) {
	if s.pending {
		t.awaitRecord(s)
	}
	switch {
	case t.dropFolder() && s.listed:
		t.finishDropped(s)
	case s.isPacked():
		t.release(s.stream)
	case s.isRotated():
		t.awaitLateLines(s)
	}
}

// awaitRecord comes back to an unfinished record when its ending may have changed.
func (t *tailer) awaitRecord(s *turn) {
	if t.in.Once() && !t.dropFolder() {
		// Only once, or a busy writer would keep the run from ever ending.
		if !s.awaited && s.Offset < s.size {
			s.awaited = true
			t.wakeWhenQuiet(s, onceWait)
		}
		if _, again := t.due[s.stream]; again {
			t.holdUpNewer(s.stream)
		}
		return
	}
	t.wakeWhenQuiet(s, t.framer.Timeout())
	// Its last record goes before the next generation's first, unless that takes too long.
	if time.Since(s.rotated) < 2*t.Settle {
		t.holdUpNewer(s.stream)
	}
}

// awaitLateLines keeps a rotated file open until its writer seems to have let go.
func (t *tailer) awaitLateLines(s *turn) {
	keep := t.Settle
	if !s.listed && !s.info.Deleted {
		keep = max(keep, keepStray)
	}
	switch {
	case t.in.Once() && (s.listed || !s.pending), s.quiet() >= keep:
		t.release(s.stream)
	case s.listed:
		t.wakeWhenQuiet(s, keep)
	default:
		t.wake(s.stream, strayPoll*time.Duration(1+len(t.held)/400)) // many are polled less often
	}
}

// rescue runs when the source is told to stop. It reads to their end the files
// that only our handles keep alive: no later run could.
func (t *tailer) rescue(ctx context.Context) error {
	doomed := func(s *stream) bool { return !s.listed || s.info.Deleted }
	var streams []*stream
	for s := range t.held {
		if t.measure(s); doomed(s) && (s.unread || s.pending) {
			streams = append(streams, s)
		}
	}
	for _, s := range t.withOlder(streams) {
		last := t.measure(s)
		s.abandoned = doomed(s)
		for more := true; more; {
			var err error
			if more, err = t.read(ctx, &last); err != nil && s.abandoned {
				t.in.Log().Error("the rest of a file that is gone cannot be read", "file", s.Name, "bytes", last.size-s.Offset, "error", err)
			}
		}
	}
	return t.emit(ctx, nil)
}
