package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"time"

	"sluice/internal/vfs"
)

// fileSystem is the sink's vfs.FS, over either protocol.
//
// A file whose writer died, or failed to close it, is still leased, and its length
// at the namenode is stale. So a file is recovered before it is opened or renamed.
// That would break another program's writer: only the sink's own files are opened.
type fileSystem struct {
	ctx     context.Context
	client  client
	timeout time.Duration
	writing map[string]*file
}

// storable escapes the colon, which no name in HDFS can have, as Hive does.
func storable(name string) string { return strings.ReplaceAll(name, ":", "%3A") }

func (f *fileSystem) Stat(name string) (vfs.Info, error) {
	name = storable(name)
	s, err := f.client.stat(name)
	// A namenode says the same of a path that leads through a file.
	if errors.Is(err, fs.ErrPermission) && name != "/" {
		if parent, parentErr := f.Stat(path.Dir(name)); parent.Regular || errors.Is(parentErr, syscall.ENOTDIR) {
			err = &fs.PathError{Op: "stat", Path: name, Err: syscall.ENOTDIR}
		}
	}
	if err != nil {
		return vfs.Info{}, err
	}
	if open := f.writing[name]; open != nil {
		s.size = open.size
	}
	return vfs.Info{ID: vfs.ID{Inode: s.id}, Size: s.size, Modified: s.modified, Regular: !s.isDir}, nil
}

func (f *fileSystem) List(dir string) ([]vfs.Entry, error) {
	listed, err := f.client.list(storable(dir))
	entries := make([]vfs.Entry, len(listed))
	for i, s := range listed {
		if entries[i].Name = s.name; s.isDir {
			entries[i].Type = fs.ModeDir
		}
	}
	return entries, err
}

func (f *fileSystem) Mkdir(dir string) error   { return f.client.mkdir(storable(dir)) }
func (f *fileSystem) Remove(name string) error { return f.client.remove(storable(name)) }

// SyncDir has nothing to do: a namenode answers only after it has logged a change.
func (f *fileSystem) SyncDir(string) error { return nil }

// Rename does not replace a file.
func (f *fileSystem) Rename(from, to string) error {
	from, to = storable(from), storable(to)
	if err := f.recover(from); err != nil {
		return err
	}
	if _, err := f.client.stat(to); err == nil {
		return fmt.Errorf("cannot finish %s, since something else has the name %s; move that away: %w", from, path.Base(to), fs.ErrExist)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.client.rename(from, to)
}

func (f *fileSystem) recover(name string) error {
	return await(f.ctx, f.timeout, "recovering the lease of "+name, func() (bool, error) { return f.client.recoverLease(name) })
}

func (f *fileSystem) Open(name string) (vfs.File, error) {
	if err := f.recover(storable(name)); err != nil {
		return nil, err
	}
	return readOnly{f}.Open(name)
}

// readOnly opens finished files without a recovery, which takes the right to write.
type readOnly struct{ *fileSystem }

func (r readOnly) Open(name string) (vfs.File, error) {
	name = storable(name)
	s, err := r.client.stat(name)
	if err != nil {
		return nil, err
	}
	return &file{fs: r.fileSystem, name: name, size: s.size}, nil
}

func (f *fileSystem) Append(name string) (vfs.File, error) {
	if existing, err := f.Open(name); !errors.Is(err, fs.ErrNotExist) {
		return existing, err
	}
	name = storable(name)
	folder, err := f.client.stat(path.Dir(name))
	if err != nil {
		return nil, err
	}
	out, err := f.client.create(name, folder)
	if err != nil {
		return nil, err
	}
	f.writing[name] = &file{fs: f, name: name, out: out}
	return f.writing[name], nil
}

// file takes a lease only when it is written to.
type file struct {
	fs   *fileSystem
	name string
	size int64 // with all that was written
	out  output

	in     io.ReadCloser // kept for the next read, which mostly follows on
	offset int64         // of in
}

func (f *file) Info() (vfs.Info, error) { return vfs.Info{Size: f.size, Regular: true}, nil }

func (f *file) Write(p []byte) (int, error) {
	if len(p) == 0 { // it would start an empty block
		return 0, nil
	}
	if f.out == nil {
		out, err := f.fs.client.append(f.name)
		if err != nil {
			return 0, err
		}
		f.out, f.fs.writing[f.name] = out, f
	}
	n, err := f.out.Write(p)
	f.size += int64(n)
	return n, err
}

func (f *file) Sync() error {
	if f.out == nil {
		return nil
	}
	if err := f.out.Sync(); err != nil {
		return err
	}
	s, err := f.fs.client.stat(f.name)
	if err == nil && s.size != f.size {
		err = fmt.Errorf("%s has %d bytes, and %d were written to it", f.name, s.size, f.size)
	}
	return err
}

func (f *file) Truncate(size int64) error {
	if err := f.Close(); err != nil || size == f.size {
		return err
	}
	f.size = size
	return await(f.fs.ctx, f.fs.timeout, "truncating "+f.name, func() (bool, error) { return f.fs.client.truncate(f.name, size) })
}

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	if f.in == nil || f.offset != offset {
		vfs.Release(f.in)
		if f.in, _, err = f.fs.client.open(f.name, offset); err != nil {
			return 0, err
		}
	}
	n, err = io.ReadFull(f.in, p)
	if f.offset = offset + int64(n); err == nil {
		return n, nil
	} else if f.offset >= f.size {
		return n, io.EOF
	}
	// Wrapped, the cause could pass for the end of the file, and the file for damaged.
	return n, fmt.Errorf("cannot read %s at %d: %s", f.name, f.offset, err.Error())
}

func (f *file) Close() error {
	in, out := f.in, f.out
	f.in, f.out = nil, nil
	if vfs.Release(in); out == nil {
		return nil
	}
	delete(f.fs.writing, f.name)
	return out.Close()
}
