// Package vfs is the file system as durable code sees it, so that the same code
// runs on a local disk, on a remote store, and on a disk that tests can break.
package vfs

import (
	"errors"
	"io"
	"io/fs"
	"path"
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

// MkdirAll makes dir and any missing parents, durably.
func MkdirAll(fsys FS, dir string) error {
	if _, err := fsys.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := path.Dir(dir)
	if err := MkdirAll(fsys, parent); err != nil {
		return err
	}
	if err := fsys.Mkdir(dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := fsys.SyncDir(parent); err != nil {
		// If it stayed, the next call would take it for durable.
		_ = fsys.Remove(dir)
		return err
	}
	return nil
}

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
