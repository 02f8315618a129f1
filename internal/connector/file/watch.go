package file

import (
	"context"
	"time"

	"github.com/fsnotify/fsnotify"

	"sluice/internal/vfs"
)

// watch asks for the events of dirs and no others, and reports whether any is new.
func (t *tailer) watch(dirs map[string][]vfs.Entry) (added bool) {
	if t.watcher == nil {
		return false
	}
	for dir := range t.watched {
		if _, ok := dirs[dir]; !ok {
			_ = t.watcher.Remove(dir) // a deleted folder has lost its watch already
			delete(t.watched, dir)
		}
	}
	for dir := range dirs {
		if !t.watched[dir] {
			t.watched[dir], added = true, true
			if err := t.watcher.Add(dir); err != nil {
				t.warnOnce("folders", "cannot watch some folders, so changes there are only found by polling: "+err.Error())
			}
		}
	}
	return added
}

func (t *tailer) events() (<-chan fsnotify.Event, <-chan error) {
	if t.watcher == nil {
		return nil, nil
	}
	return t.watcher.Events, t.watcher.Errors
}

// takeEvents handles the events that are waiting.
func (t *tailer) takeEvents() {
	events, errs := t.events()
	for range len(events) {
		t.take(<-events)
	}
	select {
	case <-errs:
		t.rescan = true // events were lost
	default:
	}
}

// awaitEvent waits for an event that matters, but not past until.
func (t *tailer) awaitEvent(ctx context.Context, until time.Time) {
	events, errs := t.events()
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
		case <-timer.C:
		case <-errs:
			t.rescan = true
		case event := <-events:
			if !t.take(event) {
				continue
			}
		}
		return
	}
}

func (t *tailer) take(event fsnotify.Event) (mattered bool) {
	if event.Has(fsnotify.Create | fsnotify.Rename | fsnotify.Remove) {
		delete(t.watched, event.Name) // if a folder comes back, it needs a new watch
		mattered, t.rescan = !t.rescan, true
		return mattered
	}
	s := t.byPath[event.Name]
	if s == nil || !s.listed {
		return false
	}
	t.wake(s, 0)
	return true
}
