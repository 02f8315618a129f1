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

// tailer is one run of the source. One goroutine does all of it, a block at a
// time, so files are still discovered and opened while the sinks are behind.
type tailer struct {
	*source
	in   component.Intake
	disk vfs.Disk

	streams map[string]*stream // by key
	lookup
	order    int64              // the last that was given out
	mostLive int                // streams that had a file at one time
	started  bool               // the very first start is over
	offsets  map[handover]int64 // from resume_from, for that start
	changes  component.Notes    // to go with the next Emit

	held    map[*stream]bool
	handles int

	due      map[*stream]time.Time // when each is next to be looked at, if ever
	round    []turn
	planned  time.Time       // when the round began
	waiting  map[string]bool // families in which, this round, an older generation is unfinished
	finished []*stream       // dropped files that are read to their end

	scanBegan, scanEnded time.Time
	listTime             time.Duration   // what one listing took
	rescan               bool            // something has happened since the last scan
	reconciled           bool            // once, in this run
	unsettled            map[string]bool // families whose files moved under the last scan
	arrived              map[string]bool // during a scan: homes of logs that were not rotated under our eyes

	watcher *fsnotify.Watcher // nil if there is none
	watched map[string]bool

	problems map[string]error // by path, as last logged
}

func newTailer(s *source, in component.Intake) (*tailer, error) {
	t := &tailer{
		source: s, in: in, handles: min(max(s.env.Handles, 2), maxHandles),
		streams: map[string]*stream{}, changes: component.Notes{}, held: map[*stream]bool{},
		due: map[*stream]time.Time{}, arrived: map[string]bool{}, watched: map[string]bool{}, problems: map[string]error{},
	}
	if err := t.load(); err != nil {
		return nil, err
	}
	if err := t.loadOffsets(); err != nil {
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
	if !slices.ContainsFunc(slices.Collect(maps.Values(t.streams)), func(s *stream) bool { return s.listed }) {
		t.in.Log().Warn("no file matches " + strings.Join(t.Paths, " or "))
	}
	for ctx.Err() == nil {
		t.takeEvents()
		if !time.Now().Before(t.nextScan()) {
			t.scan()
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
		case t.in.Once() && len(t.due) == 0 && !t.rescan:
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

// idle starts a round if a stream is due, and otherwise waits for something to do.
func (t *tailer) idle(ctx context.Context) {
	t.pause(ctx, time.Until(t.planned.Add(roundPace)))
	t.takeEvents()
	now, next := time.Now(), t.nextScan()
	for _, at := range t.due {
		if !at.After(now) {
			t.plan(now)
			return
		} else if at.Before(next) {
			next = at
		}
	}
	t.awaitEvent(ctx, next)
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

// recovered forgets why a file could not be read.
func (t *tailer) recovered(path string) {
	if !errors.As(t.problems[path], new(warning)) {
		delete(t.problems, path)
	}
}

func (t *tailer) troubled(s *stream) bool {
	err := t.problems[s.Path]
	return err != nil && !errors.As(err, new(warning))
}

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
