package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"
)

// finishDropped lines a file up for clearAway if it is read and its writer is done.
func (t *tailer) finishDropped(s *turn) {
	switch {
	case s.quiet() < t.Settle:
		t.wakeWhenQuiet(s, t.Settle)
	case !s.pending && t.hold(s.stream) == nil && !s.open.file.BeingWritten():
		t.finished = append(t.finished, s.stream)
	case !t.in.Once():
		t.wake(s.stream, min(t.Settle+strayPoll, retryPause))
	}
	if s.isPacked() {
		t.release(s.stream) // the unpacker would not see it grow
	}
}

// clearAway deletes or renames the dropped files that are read to their end,
// once their records are safe in the journal.
func (t *tailer) clearAway(ctx context.Context) error {
	if err := errors.Join(t.emit(ctx, nil), t.in.Sync(ctx)); err != nil {
		return err
	}
	dirs := map[string][]*stream{}
	for _, s := range t.finished {
		info, err := t.disk.Stat(s.Name)
		if err != nil || info.ID != s.ID {
			continue
		}
		if s.observe(info, time.Now()); s.unread {
			t.wake(s, 0)
		} else if err := t.remove(s.Name); err != nil {
			t.warnOnce(s.Name, "it is read, but stays: "+err.Error())
			if !t.in.Once() {
				t.wake(s, retryPause)
			}
		} else {
			dirs[dirOf(s.Name)] = append(dirs[dirOf(s.Name)], s)
		}
	}
	t.finished = nil
	for dir, streams := range dirs {
		// Until this, a power cut could bring a file back, and it must still be known.
		if t.disk.SyncDir(dir) == nil {
			for _, s := range streams {
				t.forget(s)
			}
		}
	}
	t.index()
	return nil
}

func (t *tailer) remove(path string) error {
	if t.AfterRead == "delete" {
		return t.disk.Remove(path)
	}
	done := path + t.DoneSuffix
	for n := 2; ; n++ {
		if _, err := t.disk.Stat(done); errors.Is(err, fs.ErrNotExist) {
			return t.disk.Rename(path, done)
		} else if err != nil {
			return err
		}
		done = fmt.Sprintf("%s.%d%s", path, n, t.DoneSuffix)
	}
}
