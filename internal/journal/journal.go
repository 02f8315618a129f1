// Package journal is the durable middle of a pipeline: a queue of encoded
// chunks for each sink, and the notes of sources and sinks, changed together.
//
// A commit first writes and syncs its chunks past the end of their queues, and
// then writes and syncs one checksummed state entry that holds the new ends and
// the notes. That entry is the commit: without it the chunks do not exist, and
// the source positions that produced them have not moved.
package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sluice/component"
	"sluice/internal/vfs"
)

// Version names the folder that holds this format. See docs/journal.md.
const Version = "v1"

// The journal's own notes on each queue.
const (
	ownerQueue   = "queue/"
	keyEnd       = "end"
	keyCursor    = "cursor"
	keyDamaged   = "damaged"
	keyDamageEnd = "damage-end"
)

// ErrInUse means that another process has the data directory.
var ErrInUse = errors.New("another sluice process is using it")

// ErrGone means that the open data directory was deleted or replaced. Nothing
// that is written to it can be delivered, and waiting will not mend that.
var ErrGone = errors.New("the data directory was deleted or moved while in use")

// Journal is an open data directory. It is safe for concurrent use.
type Journal struct {
	fs   vfs.Local
	dir  string
	log  *slog.Logger
	lock io.Closer
	id   vfs.ID // of the first state file

	segmentSize int64

	committing sync.Mutex
	states     *stateLog // nil if the journal was opened only to look
	closed     bool

	mu     sync.Mutex // taken after committing, and never held across I/O
	state  State
	queues map[string]*queue
}

// Open takes the data directory, which it creates if need be, and recovers
// from whatever ended the last process.
func Open(fsys vfs.Local, dataDir string, log *slog.Logger) (*Journal, error) {
	j := newJournal(fsys, dataDir, log)
	if err := j.open(dataDir); err != nil {
		j.release()
		return nil, fmt.Errorf("cannot use the data directory %s: %w", dataDir, err)
	}
	return j, nil
}

// Inspect opens a data directory only to look at it, even while it is in use.
func Inspect(fsys vfs.Local, dataDir string, log *slog.Logger) (*Journal, error) {
	for try := 1; ; try++ {
		j := newJournal(fsys, dataDir, log)
		loaded, err := j.load(dataDir)
		switch {
		case (err != nil || loaded.gaps > 0) && try < 5:
			// The owner may have been writing a snapshot over each copy as it was read.
		case err != nil:
			return nil, fmt.Errorf("cannot read the data directory %s: %w", dataDir, err)
		default:
			return j, nil
		}
	}
}

func newJournal(fsys vfs.Local, dataDir string, log *slog.Logger) *Journal {
	return &Journal{fs: fsys, dir: filepath.Join(dataDir, Version), log: log, segmentSize: segmentSize, queues: map[string]*queue{}}
}

func (j *Journal) open(dataDir string) (err error) {
	if err := vfs.MkdirAll(j.fs, dataDir); err != nil {
		return err
	}
	if j.lock, err = j.fs.Lock(filepath.Join(dataDir, "lock")); errors.Is(err, vfs.ErrLocked) {
		return ErrInUse
	} else if err != nil {
		return err
	}
	loaded, err := j.load(dataDir)
	if err != nil {
		return err
	}
	if loaded.gaps > 0 {
		j.log.Error("some commits are damaged in both copies of the state; their records may be sent again", "commits", loaded.gaps)
	}
	if err := vfs.MkdirAll(j.fs, j.dir); err != nil {
		return err
	}
	if j.states, err = openStateLog(j.fs, j.dir, loaded); err != nil {
		return err
	}
	info, err := j.fs.Stat(filepath.Join(j.dir, stateFiles[0]))
	if j.id = info.ID; err != nil {
		return err
	}
	// This folder says that a snapshot was once whole, and so tells lost state
	// from a first start that was cut short.
	if err := vfs.MkdirAll(j.fs, j.queuesDir()); err != nil {
		return err
	}
	if err := vfs.SyncPaths(j.fs, j.queuesDir()); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(j.queues)) {
		if err := j.free(j.queues[name], false); err != nil {
			return err
		}
	}
	return nil
}

func (j *Journal) queuesDir() string { return filepath.Join(j.dir, "queues") }

var versionName = regexp.MustCompile(`^v\d+$`)

func (j *Journal) load(dataDir string) (loadedState, error) {
	entries, err := j.fs.List(dataDir)
	if err != nil {
		return loadedState{}, err
	}
	for _, e := range entries {
		if e.Name != Version && versionName.MatchString(e.Name) {
			return loadedState{}, fmt.Errorf("it has format %s and this sluice knows %s; use a newer sluice", e.Name, Version)
		}
	}
	loaded, err := readState(j.fs, j.dir)
	if err != nil {
		return loaded, err
	}
	folders, err := j.fs.List(j.queuesDir())
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return loaded, err
	case loaded.state == nil && err == nil:
		return loaded, fmt.Errorf("both copies of its state (%s and %s in %s) are unreadable, so what was sent is unknown; "+
			"restore one, or move the directory away to read every source from its start", stateFiles[0], stateFiles[1], Version)
	case loaded.state == nil:
		loaded.state = State{}
	}
	j.state = loaded.state
	for _, name := range j.Owners(ownerQueue) {
		j.queue(name)
	}
	for _, e := range folders {
		if e.Type.IsDir() {
			if err := j.queue(e.Name).findSegments(j.fs); err != nil {
				return loaded, err
			}
		}
	}
	return loaded, nil
}

// queue needs j.mu.
func (j *Journal) queue(name string) *queue {
	if j.queues[name] == nil {
		notes := j.state[ownerQueue+name]
		j.queues[name] = &queue{
			dir:    filepath.Join(j.queuesDir(), name),
			cursor: number(notes[keyCursor]),
			end:    number(notes[keyEnd]),
			grown:  make(chan struct{}),
		}
	}
	return j.queues[name]
}

// Commit is one atomic change to the journal. Queues are named for their sinks.
type Commit struct {
	Chunks    map[string][]*component.Chunk // to append, by queue
	Delivered map[string]component.Mark     // cursors to move, by queue
	Notes     State                         // changes
}

// Commit makes c durable. After an error nothing has changed, and it may be
// tried again. But a crash could still find it committed, whole, until another
// commit succeeds; an empty one will do.
func (j *Journal) Commit(c Commit) error {
	j.committing.Lock()
	defer j.committing.Unlock()
	if j.closed || j.states == nil {
		return fs.ErrClosed
	}
	if info, err := j.fs.Stat(filepath.Join(j.dir, stateFiles[0])); vfs.Absent(err) || err == nil && info.ID != j.id {
		return fmt.Errorf("%w: %s", ErrGone, filepath.Dir(j.dir))
	}
	if err := j.states.prepare(j.state); err != nil {
		return err
	}
	changes := State{}
	for owner, notes := range c.Notes {
		changes.Merge(owner, notes)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Chunks)) {
		if len(c.Chunks[name]) == 0 {
			continue
		}
		q := j.lockedQueue(name)
		// A commit that delivers gives room back, and must not wait for room.
		if len(c.Delivered) == 0 && j.crowds(q) {
			return errCrowded
		}
		end, err := j.append(q, c.Chunks[name])
		if err != nil {
			return err
		}
		changes.Set(ownerQueue+name, keyEnd, numberBytes(end))
	}
	for name, mark := range c.Delivered {
		if int64(mark) > j.lockedQueue(name).cursor {
			changes.Set(ownerQueue+name, keyCursor, numberBytes(int64(mark)))
		}
	}
	if len(changes) == 0 {
		return nil
	}
	if err := j.states.write(changes); err != nil {
		return err
	}
	j.publish(changes)
	for name := range c.Delivered {
		if err := j.free(j.lockedQueue(name), true); err != nil {
			j.log.Warn("cannot free delivered journal space yet", "error", err)
		}
	}
	return nil
}

func (j *Journal) lockedQueue(name string) *queue {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.queue(name)
}

// publish shows durable changes to readers.
func (j *Journal) publish(changes State) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.state.Apply(changes)
	for owner := range changes {
		if name, ok := strings.CutPrefix(owner, ownerQueue); ok {
			q, notes := j.queue(name), j.state[owner]
			q.cursor = number(notes[keyCursor])
			if end := number(notes[keyEnd]); end != q.end {
				close(q.grown)
				q.end, q.grown = end, make(chan struct{})
			}
		}
	}
}

// Notes returns a copy of an owner's committed notes.
func (j *Journal) Notes(owner string) component.Notes {
	j.mu.Lock()
	defer j.mu.Unlock()
	return maps.Clone(j.state[owner])
}

// Owners returns, sorted and without the prefix, the owners that start with it.
func (j *Journal) Owners(prefix string) []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	var names []string
	for owner := range j.state {
		if name, ok := strings.CutPrefix(owner, prefix); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// QueueInfo is how one queue stands.
type QueueInfo struct {
	End     component.Mark
	Backlog int64 // bytes that are not yet delivered
	Damaged int64 // bytes that were ever set aside
}

// Queues returns the names of the queues that were ever written to.
func (j *Journal) Queues() []string { return j.Owners(ownerQueue) }

// Queue describes the named queue.
func (j *Journal) Queue(name string) QueueInfo {
	j.mu.Lock()
	defer j.mu.Unlock()
	q := j.queue(name)
	return QueueInfo{component.Mark(q.end), q.end - q.cursor, number(j.state[ownerQueue+name][keyDamaged])}
}

// Close frees what is delivered and lets go of the data directory. All commits
// are durable without it.
func (j *Journal) Close() error {
	j.committing.Lock()
	defer j.committing.Unlock()
	if j.closed || j.states == nil {
		return nil
	}
	defer j.release()
	// A commit that failed may be on disk, and must go before its chunks do.
	if j.states.broken {
		if err := j.states.prepare(j.state); err != nil {
			return err
		}
	}
	var errs []error
	for _, q := range j.allQueues() {
		errs = append(errs, j.free(q, false))
	}
	return errors.Join(errs...)
}

func (j *Journal) allQueues() []*queue {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Collect(maps.Values(j.queues))
}

func (j *Journal) release() {
	j.closed = true
	for _, q := range j.allQueues() {
		if q.closeActive(); q.idle != nil {
			q.idle.Stop()
		}
	}
	if j.states != nil {
		j.states.close()
	}
	vfs.Release(j.lock)
}

func numberBytes(n int64) []byte { return binary.AppendUvarint(nil, uint64(n)) }

func number(b []byte) int64 {
	n, _ := binary.Uvarint(b)
	return int64(n)
}

// SamplePaths returns the paths of files like those in a data directory.
func SamplePaths(dataDir string) []string {
	dir := filepath.Join(dataDir, Version)
	return []string{filepath.Join(dir, stateFiles[0]), (&queue{dir: filepath.Join(dir, "queues", "sink")}).path(0)}
}
