// Package vfs is the file system as durable code sees it, so that the same code
// runs on a local disk, on a remote store, and on a disk that tests can break.
package vfs

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"syscall"
	"time"
)

// FS is what writing and rolling output files needs. Paths are absolute.
// Nothing is durable until it is synced: data by File.Sync, names by SyncDir.
type FS interface {
	// Append opens a file for writing at its end, and creates it if need be.
	Append(name string) (File, error)
	Open(name string) (File, error)
	Stat(name string) (Info, error)
	List(dir string) ([]Entry, error)
	Rename(from, to string) error
	Remove(name string) error
	Mkdir(dir string) error
	SyncDir(dir string) error
}

// Local is an FS that can also do what only the journal needs.
type Local interface {
	FS

	// Overwrite opens a file for writing anywhere, and creates it if need be.
	Overwrite(name string) (RandomFile, error)

	// Lock takes a lock that ends with the process, or returns ErrLocked.
	Lock(name string) (io.Closer, error)

	// Free returns how many more bytes the disk under dir can take.
	Free(dir string) int64
}

// ErrLocked means that someone else holds the lock.
var ErrLocked = errors.New("locked")

// File is an open file. One from FS.Open can only be read.
type File interface {
	io.ReaderAt
	io.WriteCloser
	Truncate(size int64) error
	Info() (Info, error)

	// Sync makes the data durable. If it fails, what was not stored may read as zeros.
	Sync() error
}

// RandomFile is a File from Local.Overwrite.
type RandomFile interface {
	File
	io.WriterAt
}

// Entry is one name in a folder.
type Entry struct {
	Name string
	Type fs.FileMode
}

// ID tells a file from others, whatever its name. Inode numbers are reused, so
// it holds the time of birth too, where the file system keeps one.
type ID struct {
	Device uint64 `json:"device"`
	Inode  uint64 `json:"inode"`
	Born   int64  `json:"born"` // Unix nanoseconds, or 0
}

// Info describes a file, behind any symbolic links.
type Info struct {
	ID       ID
	Size     int64
	Modified time.Time
	Regular  bool
	Deleted  bool // it is open, and has no name left
}

// MkdirAll makes dir and any missing parents. SyncPaths makes them durable.
func MkdirAll(fsys FS, dir string) error {
	if info, err := fsys.Stat(dir); err == nil && info.Regular {
		return &fs.PathError{Op: "mkdir", Path: dir, Err: syscall.ENOTDIR}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := MkdirAll(fsys, path.Dir(dir)); err != nil {
		return err
	}
	if err := fsys.Mkdir(dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// SyncPaths makes the names in dirs durable, and every name that leads to them.
// That a folder exists proves nothing: whoever made it may have died at once.
func SyncPaths(fsys FS, dirs ...string) error {
	var all []string
	for _, dir := range dirs {
		for all = append(all, dir); dir != path.Dir(dir); all = append(all, dir) {
			dir = path.Dir(dir)
		}
	}
	slices.Sort(all)
	for _, dir := range slices.Compact(all) {
		// A folder that we may not read, or change, is none of our making.
		if err := fsys.SyncDir(dir); err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EROFS) {
			return err
		}
	}
	return nil
}

// Absent reports whether err says that there is no such file.
func Absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

// Discard removes a file that may be gone already.
func Discard(fsys FS, name string) error {
	if err := fsys.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Release closes a handle whose error can lose nothing: it was only read, or
// what it wrote is synced or will be written again.
func Release(c io.Closer) {
	if c != nil {
		_ = c.Close()
	}
}
