package step

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// reloadEvery is how often a file is looked at, and how long it must have been
// left alone: half a table may well parse.
const reloadEvery = time.Second

// reloaded is what was parsed from a file, kept up to date as the file changes.
// It needs no goroutine: the worker that notices a change reads the file, and
// the others go on with what there was.
type reloaded[T any] struct {
	path    string
	parse   func(data []byte, old *T) (*T, error) // old is nil the first time
	current atomic.Pointer[T]

	mu      sync.Mutex
	checked time.Time
	seen    os.FileInfo // of the last version that was read, good or bad; nil if there was no file
}

var errBeingWritten = errors.New("it changed while it was being read")

func newReloaded[T any](path string, parse func([]byte, *T) (*T, error)) (*reloaded[T], error) {
	f := &reloaded[T]{path: path, parse: parse, checked: time.Now()}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return f, f.load(info)
}

// get returns the newest good version.
func (f *reloaded[T]) get(now time.Time) *T {
	if f.mu.TryLock() {
		if now.Sub(f.checked) >= reloadEvery {
			f.checked = now
			f.refresh(now)
		}
		f.mu.Unlock()
	}
	return f.current.Load()
}

func (f *reloaded[T]) refresh(now time.Time) {
	info, err := os.Stat(f.path)
	switch {
	case err != nil && f.seen == nil: // that has been said
		return
	case err != nil:
		f.seen = nil
	case sameVersion(info, f.seen), now.Sub(info.ModTime()).Abs() < reloadEvery:
		return
	default:
		err = f.load(info)
	}
	if err != nil {
		slog.Warn("keeping the old version of a file", "reason", err)
	} else {
		slog.Info("read a changed file", "path", f.path)
	}
}

func (f *reloaded[T]) load(info os.FileInfo) error {
	f.seen = info
	data, err := os.ReadFile(f.path)
	if err != nil {
		return err
	}
	parsed, err := f.parse(data, f.current.Load())
	if after, _ := os.Stat(f.path); info.Mode().IsRegular() && !sameVersion(info, after) {
		err = errBeingWritten
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	f.current.Store(parsed)
	return nil
}

func sameVersion(a, b os.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}
