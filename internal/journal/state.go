package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"sluice/component"
	"sluice/internal/vfs"
)

// State is notes by owner. As a change, a nil value deletes.
type State map[string]component.Notes

// Set records one change.
func (s State) Set(owner, key string, value []byte) {
	if s[owner] == nil {
		s[owner] = component.Notes{}
	}
	s[owner][key] = value
}

// Merge records several changes of one owner.
func (s State) Merge(owner string, changes component.Notes) {
	for key, value := range changes {
		s.Set(owner, key, value)
	}
}

// Apply carries out changes.
func (s State) Apply(changes State) {
	for owner, notes := range changes {
		s.Merge(owner, notes)
		for key, value := range notes {
			if value == nil {
				delete(s[owner], key)
			}
		}
		if len(s[owner]) == 0 {
			delete(s, owner)
		}
	}
}

// stateLog stores a State as a snapshot and the numbered changes since.
//
// It writes everything to two files, so damage to one loses nothing. Only the
// first is synced at each change. When they are long, each in turn is written
// again from its start while the other is whole. They are never shortened, so a
// sink can still record its progress, and so free space, when the disk is full.
type stateLog struct {
	copies [2]vfs.RandomFile
	number uint64 // of the last entry that was written or tried
	size   int64  // in use
	limit  int64
	stale  int // the copy to write a snapshot to first

	// broken means that the files may not say what the caller believes: a
	// write failed. A snapshot must come before anything else.
	broken bool
}

const (
	stateReserve = 256 << 10

	entryChange   = 0
	entrySnapshot = 1
)

var stateFiles = [2]string{"state.a", "state.b"}

type entry struct {
	kind    uint64
	changes State
}

// loadedState is what readState found.
type loadedState struct {
	state  State
	number uint64
	best   int // the copy that holds the newest snapshot
	gaps   int // entries that neither copy has
}

// readState returns a nil state if there is no snapshot to start from.
func readState(fsys vfs.FS, dir string) (loadedState, error) {
	var loaded loadedState
	var start uint64
	entries := map[uint64]entry{}
	for i, name := range stateFiles {
		data, err := readFile(fsys, filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return loaded, err
		}
		for at := nextFrame(data, 0); at < len(data); at += nextFrame(data[at:], int64(at)) {
			payload, _ := payloadOf(data[at:], int64(at))
			at += frameHeader + len(payload)
			number, e, err := decodeEntry(payload)
			if err != nil {
				return loaded, err
			}
			entries[number] = e
			if e.kind == entrySnapshot && number > start {
				start, loaded.best = number, i
			}
		}
	}
	if start == 0 {
		return loaded, nil
	}
	loaded.state, loaded.number = State{}, start-1
	for _, number := range slices.Sorted(maps.Keys(entries)) {
		if number >= start {
			loaded.gaps += int(number - loaded.number - 1)
			loaded.number = number
			loaded.state.Apply(entries[number].changes)
		}
	}
	return loaded, nil
}

func readFile(fsys vfs.FS, name string) ([]byte, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer vfs.Release(f)
	info, err := f.Info()
	if err != nil {
		return nil, err
	}
	data := make([]byte, info.Size)
	_, err = f.ReadAt(data, 0)
	return data, err
}

func decodeEntry(payload []byte) (uint64, entry, error) {
	f := fields{rest: payload}
	number, e := f.number(), entry{kind: f.number(), changes: State{}}
	for len(f.rest) > 0 {
		owner, key := string(f.bytes()), string(f.bytes())
		var value []byte
		if f.number() != 0 {
			value = bytes.Clone(f.bytes())
		}
		e.changes.Set(owner, key, value)
	}
	return number, e, f.err
}

func (l *stateLog) encode(e entry, position int64) []byte {
	l.number++
	frame := binary.AppendUvarint(make([]byte, frameHeader, 512), l.number)
	frame = binary.AppendUvarint(frame, e.kind)
	for owner, notes := range e.changes {
		for key, value := range notes {
			frame = appendBytes(appendBytes(frame, owner), key)
			if value == nil {
				frame = append(frame, 0)
			} else {
				frame = appendBytes(append(frame, 1), value)
			}
		}
	}
	putHeader(frame, position, nil)
	return frame
}

// openStateLog continues after what readState found.
func openStateLog(fsys vfs.Local, dir string, loaded loadedState) (_ *stateLog, err error) {
	l := &stateLog{number: loaded.number, stale: 1 - loaded.best, broken: true}
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	for i, name := range stateFiles {
		if l.copies[i], err = fsys.Overwrite(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
		// Either copy may hold what the other lacks, and so far only in memory.
		if err := l.copies[i].Sync(); err != nil {
			return nil, err
		}
		info, err := l.copies[i].Info()
		if err != nil {
			return nil, err
		}
		if _, err := l.copies[i].WriteAt(make([]byte, max(0, stateReserve-info.Size)), info.Size); err != nil {
			return nil, err
		}
	}
	if err := l.prepare(loaded.state); err != nil {
		return nil, err
	}
	return l, fsys.SyncDir(dir)
}

// prepare writes a snapshot of current if one is due. It comes before the
// queues are written to, because an entry whose sync failed may be on disk all
// the same, and must not outlive the queue bytes that it speaks of.
func (l *stateLog) prepare(current State) error {
	if !l.broken && l.size < l.limit {
		return nil
	}
	l.broken = true
	if err := l.copies[1-l.stale].Sync(); err != nil {
		return err
	}
	frame := l.encode(entry{entrySnapshot, current}, 0)
	for range l.copies {
		if err := writeSynced(l.copies[l.stale], frame, 0); err != nil {
			return err
		}
		l.stale = 1 - l.stale
	}
	// From here the second copy is the one that may lag.
	l.size, l.limit, l.stale, l.broken = int64(len(frame)), max(stateReserve*3/4, 4*int64(len(frame))), 1, false
	return nil
}

// write stores changes durably, or leaves the log broken.
func (l *stateLog) write(changes State) error {
	frame := l.encode(entry{entryChange, changes}, l.size)
	l.broken = true
	if _, err := l.copies[1].WriteAt(frame, l.size); err != nil {
		return err
	}
	if err := writeSynced(l.copies[0], frame, l.size); err != nil {
		// The failure may have cost this copy earlier entries in the same block.
		l.stale = 0
		return err
	}
	l.size, l.broken = l.size+int64(len(frame)), false
	return nil
}

func writeSynced(f vfs.RandomFile, data []byte, offset int64) error {
	if _, err := f.WriteAt(data, offset); err != nil {
		return err
	}
	return f.Sync()
}

func (l *stateLog) close() {
	vfs.Release(l.copies[0])
	vfs.Release(l.copies[1])
}
