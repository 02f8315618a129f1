package vfs

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Disk is the machine's own file system.
type Disk struct {
	// Private makes new files and folders readable by their owner only.
	// Otherwise the owner's group may read them too.
	Private bool
}

func (d Disk) mode(shared fs.FileMode) fs.FileMode {
	if d.Private {
		return shared & 0o700
	}
	return shared
}

func (d Disk) open(name string, flag int) (RandomFile, error) {
	f, err := os.OpenFile(name, flag, d.mode(0o640))
	if err != nil {
		return nil, err
	}
	return DiskFile{f}, nil
}

// Append implements FS.
func (d Disk) Append(name string) (File, error) {
	return d.open(name, os.O_RDWR|os.O_CREATE|os.O_APPEND)
}

// Open implements FS.
func (d Disk) Open(name string) (File, error) { return d.open(name, os.O_RDONLY) }

// Overwrite implements Local.
func (d Disk) Overwrite(name string) (RandomFile, error) { return d.open(name, os.O_RDWR|os.O_CREATE) }

// Stat implements FS.
func (Disk) Stat(name string) (Info, error) {
	info, err := statPath(name)
	if err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	return info, nil
}

// List implements FS.
func (Disk) List(dir string) ([]Entry, error) {
	found, err := os.ReadDir(dir)
	entries := make([]Entry, len(found))
	for i, e := range found {
		entries[i] = Entry{e.Name(), e.Type()}
	}
	return entries, err
}

// Rename implements FS.
func (Disk) Rename(from, to string) error { return os.Rename(from, to) }

// Remove implements FS.
func (Disk) Remove(name string) error { return os.Remove(name) }

// Mkdir implements FS.
func (d Disk) Mkdir(dir string) error { return os.Mkdir(dir, d.mode(0o750)) }

// SyncDir implements FS.
func (Disk) SyncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer Release(f)
	// Some network file systems have no such call, and need none.
	if err := f.Sync(); !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOTSUP) {
		return err
	}
	return nil
}

// Lock implements Local.
func (d Disk) Lock(name string) (io.Closer, error) {
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, d.mode(0o640))
	if err != nil {
		return nil, err
	}
	// A process that was killed just now holds the lock until it has gone.
	for deadline := time.Now().Add(time.Second); ; time.Sleep(10 * time.Millisecond) {
		if err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) || time.Now().After(deadline) {
			break
		}
	}
	if err != nil {
		Release(f)
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, ErrLocked
		}
		return nil, &fs.PathError{Op: "lock", Path: name, Err: err}
	}
	return f, nil
}

// Free implements Local. A disk that does not tell has no limit.
func (Disk) Free(dir string) int64 {
	var s unix.Statfs_t
	if err := unix.Statfs(dir, &s); err != nil || s.Blocks == 0 {
		return math.MaxInt64
	}
	return int64(min(s.Bavail*uint64(s.Bsize), math.MaxInt64))
}

// DiskFile is the File that Disk opens.
type DiskFile struct{ *os.File }

// Info implements File.
func (f DiskFile) Info() (Info, error) {
	info, err := statOpen(int(f.Fd()))
	if err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: f.Name(), Err: err}
	}
	return info, nil
}

// HandleLimit returns how many files the process may hold open.
func HandleLimit() int {
	limit := unix.Rlimit{Cur: 256}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // on failure, the lowest in use stands
	return int(min(limit.Cur, 1<<20))
}

func infoOf(s *unix.Stat_t) Info {
	return Info{
		ID:       ID{Device: uint64(s.Dev), Inode: s.Ino}, //nolint:unconvert // Dev's type differs between systems
		Size:     s.Size,
		Modified: time.Unix(s.Mtim.Unix()),
		Regular:  s.Mode&unix.S_IFMT == unix.S_IFREG,
		Deleted:  s.Nlink == 0,
	}
}
