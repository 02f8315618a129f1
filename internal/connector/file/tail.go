package file

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"sluice/component"
	"sluice/internal/vfs"
)

const (
	// Rounds come no closer together than this, so a busy log is read in blocks, not lines.
	roundPace = 5 * time.Millisecond

	// Events only hurry things up: polling decides. Many files are polled less
	// often, so that listing them takes a small share of a core.
	minPoll, maxPoll = 500 * time.Millisecond, 30 * time.Second
	pollShare        = 400
	rescanShare      = 10

	maxHandles = 4096
)

// tailer is one run of the source. One goroutine does all of it, a block at a
// time, so files are still discovered and opened while the sinks are behind.
type tailer struct {
	*source
	in   component.Intake
	disk vfs.Disk

	streams  map[string]*stream // by key
	byID     map[vfs.ID]*stream
	byPath   map[string]*stream
	byStem   map[string][]*stream
	families map[string][]*stream
	firsts   []*stream // of the scan in progress: streams with no predecessor
	order    int64
	started  bool
	changes  component.Notes // to go with the next Emit

	held    map[*stream]bool
	handles int

	due      map[*stream]time.Time // when each is next to be looked at, if ever
	round    []*stream
	waiting  map[string]bool // families in which, this round, an older generation is unfinished
	finished []*stream       // dropped files that are read to their end

	watcher                  *fsnotify.Watcher // nil if there is none
	watched                  map[string]bool
	scanned, scanBy, expired time.Time
	scanGap                  time.Duration

	problems map[string]error // by path, as last logged
}

func newTailer(s *source, in component.Intake) (*tailer, error) {
	t := &tailer{
		source: s, in: in, handles: min(max(s.env.Handles, 2), maxHandles),
		streams: map[string]*stream{}, changes: component.Notes{}, held: map[*stream]bool{},
		due: map[*stream]time.Time{}, watched: map[string]bool{}, problems: map[string]error{},
	}
	if err := t.load(); err != nil {
		return nil, err
	}
	t.index()
	if !in.Once() {
		var err error
		if t.watcher, err = fsnotify.NewBufferedWatcher(256); err != nil {
			in.Log().Warn("cannot watch folders, so changes are only found by polling", "error", err)
		}
	}
	return t, nil
}

func (t *tailer) close() {
	for s := range t.held {
		t.release(s)
	}
	if t.watcher != nil {
		vfs.Release(t.watcher)
	}
}

func (t *tailer) run(ctx context.Context) error {
	t.scan()
	if len(t.byPath) == 0 {
		t.in.Log().Warn("no file matches " + strings.Join(t.Paths, " or "))
	}
	for ctx.Err() == nil {
		t.takeEvents()
		if t.scanDue() {
			t.scan()
		}
		if len(t.round) == 0 {
			t.plan()
		}
		var err error
		switch {
		case !t.in.Ready():
			t.pause(ctx, 4*roundPace)
		case len(t.round) > 0:
			err = t.step(ctx)
		case len(t.finished) > 0:
			err = t.clearAway(ctx)
		case len(t.changes) > 0:
			err = t.emit(ctx, nil)
		case t.in.Once() && len(t.due) == 0 && t.scanBy.Sub(t.scanned) > maxPoll:
			return nil
		default:
			t.idle(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tailer) scanDue() bool { return !time.Now().Before(t.scanBy) }

func (t *tailer) scheduleScan(took time.Duration) {
	poll := min(max(minPoll, pollShare*took), maxPoll)
	if t.in.Once() {
		poll = 1000 * time.Hour
	}
	t.scanGap, t.scanBy = max(roundPace, rescanShare*took), time.Now().Add(poll)
}

// scanSoon asks for a scan as early as its cost allows.
func (t *tailer) scanSoon() {
	if at := t.scanned.Add(t.scanGap); at.Before(t.scanBy) {
		t.scanBy = at
	}
}

// plan starts a round with the streams that are due, oldest first.
func (t *tailer) plan() {
	now := time.Now()
	chosen := map[*stream]bool{}
	for s, at := range t.due {
		if at.After(now) {
			continue
		}
		// Late lines in an older generation come first, even if no event has told of them yet.
		chosen[s] = true
		for _, older := range t.families[s.family] {
			if older.Order >= s.Order {
				break
			} else if !older.rotated.IsZero() && (older.open != nil || older.listed && (older.unread || older.pending)) {
				chosen[older] = true
			}
		}
	}
	t.round, t.waiting = slices.SortedFunc(maps.Keys(chosen), byOrder), map[string]bool{}
	// Sizes are taken newest first. Whatever was written to an older file
	// before a newer one reached its size is then within the older one's.
	for _, s := range slices.Backward(t.round) {
		delete(t.due, s)
		t.measure(s, now)
	}
}

// idle waits for an event, or for the next thing that is due.
func (t *tailer) idle(ctx context.Context) {
	next := t.scanBy
	for _, at := range t.due {
		if at.Before(next) {
			next = at
		}
	}
	t.pause(ctx, min(time.Until(next), roundPace))
	if t.takeEvents() {
		return
	}
	timer := time.NewTimer(time.Until(next))
	defer timer.Stop()
	for {
		events, errs := t.events()
		select {
		case <-ctx.Done():
		case <-timer.C:
		case <-errs:
			t.scanSoon() // events were lost
		case event := <-events:
			if !t.take(event) {
				continue
			}
		}
		return
	}
}

func (t *tailer) pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// complain logs a problem with a file, unless that was the last one logged for it.
func (t *tailer) complain(path string, err error) {
	if t.isNews(path, fmt.Errorf("cannot read %s: %w", path, err)) && !t.in.Once() {
		t.in.Log().Error("cannot read a file; it will be tried again", "file", path, "error", err)
	}
}

// warning marks a problem that does not fail a run.
type warning struct{ error }

func (t *tailer) warnOnce(path, message string) {
	if t.isNews(path, warning{errors.New(message)}) {
		t.in.Log().Warn(message, "file", path)
	}
}

func (t *tailer) isNews(path string, problem error) bool {
	last := t.problems[path]
	if len(t.problems) > maxGone {
		clear(t.problems)
	}
	t.problems[path] = problem
	return last == nil || last.Error() != problem.Error()
}

func (t *tailer) troubled(s *stream) bool { return t.problems[s.Path] != nil }

// failures returns what kept files from being read.
func (t *tailer) failures() []error {
	var errs []error
	for _, path := range slices.Sorted(maps.Keys(t.problems)) {
		if err := t.problems[path]; !errors.As(err, new(warning)) {
			errs = append(errs, err)
		}
	}
	return errs
}
