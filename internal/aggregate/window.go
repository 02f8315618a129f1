package aggregate

import (
	"slices"
	"time"

	"sluice/component"
)

const (
	// maxWindows bounds the open windows of a log whose times are in no order.
	maxWindows = 4096

	// maxLeap is how far beyond one window a record may move the time on its own.
	maxLeap = time.Hour
)

// A window holds the records of one period, or of all the input.
//
// Nothing remembers that a window has closed. A late record simply opens it
// again, and so no time, however wrong, has an effect that lasts.
type window struct {
	start, end time.Time
	newest     time.Time // of its records
	quietSince time.Time // by the clock; zero if a record came since the last Tick

	groups []*group // in the order first seen
	byKey  map[string]*group
	rows   rows
	size   int // of groups, rows and held values

	// Since the last call of Changes.
	changed []*group
	added   []*row
}

// windowOf returns the window for a record of the time t, and opens it if need be.
func (s *Step) windowOf(t time.Time) *window {
	w := s.current
	if w == nil || s.Window > 0 && (t.Before(w.start) || !t.Before(w.end)) {
		w = s.open(t.Truncate(s.Window))
		s.current = w
	}
	if t.After(w.newest) {
		w.newest = t
	}
	w.quietSince = time.Time{}
	return w
}

func (s *Step) open(start time.Time) *window {
	i, found := slices.BinarySearchFunc(s.windows, start, func(w *window, t time.Time) int { return w.start.Compare(t) })
	if !found {
		w := &window{start: start, end: start.Add(s.Window), newest: start, byKey: make(map[string]*group), rows: rows{order: s.plan.OrderBy}}
		s.windows = slices.Insert(s.windows, i, w)
	}
	return s.windows[i]
}

func (s *Step) grow(w *window, n int) { w.size, s.size = w.size+n, s.size+n }

// advance closes the windows that a record of the time t shows to be over. A
// leap ahead may be one bad clock, so it counts only once the next record agrees.
func (s *Step) advance(t time.Time, out *component.Output) {
	previous := s.previous
	s.previous = t
	if len(s.windows) == 0 || t.Before(s.windows[0].end) {
		return
	}
	if t.Sub(previous)-s.Window > maxLeap {
		t = previous
	}
	// A window that late records have opened again waits for the next boundary.
	// Otherwise each record from a host whose clock lags would make its own row.
	if over := t.Add(-s.Grace).Truncate(s.Window); !over.Before(s.windows[0].end) && !over.Equal(s.closedAt) {
		s.closedAt = over
		s.closeIf(out, func(w *window) bool { return !over.Before(w.end) })
	}
}

// closeQuiet lets the time run on by the clock from each window's newest record.
// So a window closes when it would have in a busy log, however old the log is.
func (s *Step) closeQuiet(now time.Time, out *component.Output) {
	s.closeIf(out, func(w *window) bool {
		if w.quietSince.IsZero() {
			w.quietSince = now
		}
		return now.Sub(w.quietSince)-s.Grace >= w.end.Sub(w.newest)
	})
}

func (s *Step) closeAll(out *component.Output) { s.closeIf(out, func(*window) bool { return true }) }

func (s *Step) closeIf(out *component.Output, due func(*window) bool) {
	s.current = nil
	s.windows = slices.DeleteFunc(s.windows, func(w *window) bool {
		closes := due(w)
		if closes {
			s.finish(w, out)
		}
		return closes
	})
}
