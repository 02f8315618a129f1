package keyed

import (
	"time"

	"sluice/internal/stored"
)

// Instant returns t in microseconds. Absurd times are clamped, so that the
// difference of two instants cannot overflow.
func Instant(t time.Time) int64 {
	const limit = 1 << 41 // seconds: about 70,000 years
	return min(max(t.Unix(), -limit), limit)*1e6 + int64(t.Nanosecond()/1e3)
}

// Clock tells the time by the records that pass, so that an old log replays as
// it was tailed. It believes only what two records in a row say, which makes one
// wrong time harmless. It goes back only once older records have run on for a
// whole period by themselves, as when yesterday's file follows today's.
type Clock struct {
	Period int64 // in microseconds, like every time here

	now, last   int64
	behindSince int64 // the first of the records in a row that are far behind now, else now
	started     bool
}

// Now returns the time that the records have reached.
func (c *Clock) Now() int64 { return c.now }

// Latest is Now, or the time of the last record if that is a little later.
func (c *Clock) Latest() int64 {
	if c.Near(c.last, c.now) {
		return max(c.last, c.now)
	}
	return c.now
}

// Near reports whether a and b are less than a period apart.
func (c *Clock) Near(a, b int64) bool { return a-b < c.Period && b-a < c.Period }

// Observe takes the time of the next record.
func (c *Clock) Observe(t int64) {
	if !c.started {
		c.now, c.last, c.behindSince, c.started = t, t, t, true
	}
	agreed := min(t, c.last)
	c.last = t
	switch {
	case c.now-agreed < c.Period:
		c.now = max(c.now, agreed)
		c.behindSince = c.now
	case c.behindSince == c.now:
		c.behindSince = agreed
	case !c.Near(agreed, c.behindSince):
		c.now, c.behindSince = agreed, agreed
	}
}

// Note returns the state of a clock that has observed something.
func (c *Clock) Note() []byte {
	return AppendInts([]byte{Version}, c.now, c.last, c.behindSince)
}

// Restore takes what Note returned, or nil.
func (c *Clock) Restore(note []byte) error {
	if note == nil {
		return nil
	}
	r := stored.Open(note, Version)
	c.now, c.last, c.behindSince, c.started = r.Int(), r.Int(), r.Int(), true
	return r.Err()
}
