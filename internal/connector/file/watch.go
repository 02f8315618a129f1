package file

import (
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

// takeEvents handles the events that are waiting, and reports whether any mattered.
func (t *tailer) takeEvents() (mattered bool) {
	events, errs := t.events()
	for range len(events) {
		mattered = t.take(<-events) || mattered
	}
	select {
	case <-errs:
		t.scanSoon() // events were lost
		return true
	default:
		return mattered
	}
}

func (t *tailer) take(event fsnotify.Event) (mattered bool) {
	if event.Has(fsnotify.Create | fsnotify.Rename | fsnotify.Remove) {
		delete(t.watched, event.Name) // if a folder comes back, it needs a new watch
		t.scanSoon()
		return true
	}
	s := t.byPath[event.Name]
	if s != nil && s.listed {
		t.due[s] = time.Time{}
	}
	return s != nil
}
