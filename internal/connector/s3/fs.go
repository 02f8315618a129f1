package s3

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"path"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"

	"sluice/internal/rolling"
	"sluice/internal/vfs"
)

// fileSystem shows a bucket to package rolling, under paths like /bucket/key.
//
// Files in progress are in the spool, and renaming one uploads it. It leaves the
// spool only once the store has it, so every try sends the same bytes to the same
// key. Until then the writer fails and takes no more records, which bounds the spool.
type fileSystem struct {
	*sink
	ctx    context.Context
	client *client
	log    *slog.Logger

	retrying bool                // the files are those that an earlier writer left
	changed  bool                // the spool's names may not be durable
	listed   map[string]vfs.Info // the objects found since the fixed folder was last listed
}

var disk = vfs.Disk{Private: true}

// local returns where a file in progress is. Its name alone is unique.
func (f *fileSystem) local(name string) (_ string, inProgress bool) {
	return filepath.Join(f.spool, path.Base(name)), len(name) > len(f.files.Base()) && rolling.InProgress(name)
}

func (f *fileSystem) Append(name string) (vfs.File, error) {
	local, _ := f.local(name)
	f.changed = true
	return disk.Append(local)
}

func (f *fileSystem) Open(name string) (vfs.File, error) {
	if local, ok := f.local(name); ok {
		return disk.Open(local)
	}
	o, err := f.client.Client.GetObject(f.ctx, f.bucket, f.key(name), minio.GetObjectOptions{})
	return object{o, f.listed[name]}, f.client.explain("read", f.bucket, f.key(name), err)
}

// Stat calls only a file in progress regular. Any other name can be a folder,
// which needs no making, even if an object has that name too.
func (f *fileSystem) Stat(name string) (vfs.Info, error) {
	if local, ok := f.local(name); ok {
		return disk.Stat(local)
	}
	return f.listed[name], nil
}

func (f *fileSystem) List(dir string) (entries []vfs.Entry, _ error) {
	if dir == f.files.Base() {
		clear(f.listed)
	}
	prefix := f.key(dir + "/")
	err := f.client.list(f.ctx, f.bucket, prefix, false, func(o minio.ObjectInfo) bool {
		switch name, isDir := strings.CutSuffix(strings.TrimPrefix(o.Key, prefix), "/"); {
		case name == "" || name == "." || name == "..": // no key of ours
		case isDir:
			entries = append(entries, vfs.Entry{Name: name, Type: fs.ModeDir})
		default:
			entries = append(entries, vfs.Entry{Name: name})
			f.listed[path.Join(dir, name)] = vfs.Info{Size: o.Size, Modified: o.LastModified}
		}
		return true
	})
	if err != nil {
		f.log.Warn("cannot look for old objects", "error", err)
		return nil, err
	}
	// Removing a folder must not remove someone's object of the same name.
	for _, e := range entries {
		if e.Type.IsDir() {
			delete(f.listed, path.Join(dir, e.Name))
		}
	}
	return entries, nil
}

func (f *fileSystem) Rename(from, to string) error {
	file, err := f.Open(from)
	if err != nil {
		return err
	}
	defer vfs.Release(file)
	info, err := file.Info()
	if err != nil {
		return err
	}
	u := upload{f.client, f.bucket, f.key(to), io.NewSectionReader(file, 0, info.Size), f.partSize}
	if f.retrying {
		err = u.again(f.ctx, f.log)
	} else {
		err = u.send(f.ctx, minio.PutObjectOptions{})
	}
	if err != nil {
		return f.client.explain("write", u.bucket, u.key, err)
	}
	return f.Remove(from)
}

func (f *fileSystem) Remove(name string) error {
	if local, ok := f.local(name); ok {
		f.changed = true
		return disk.Remove(local)
	} else if _, isObject := f.listed[name]; !isObject {
		return nil
	}
	return f.client.explain("delete", f.bucket, f.key(name), f.client.RemoveObject(f.ctx, f.bucket, f.key(name), minio.RemoveObjectOptions{}))
}

func (*fileSystem) Mkdir(string) error { return nil }

func (f *fileSystem) SyncDir(string) error {
	if !f.changed {
		return nil
	}
	err := disk.SyncDir(f.spool)
	f.changed = err != nil
	return err
}

// object is a stored object as a vfs.File, which can only be read.
type object struct {
	*minio.Object
	info vfs.Info
}

func (o object) Info() (vfs.Info, error) { return o.info, nil }
func (object) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }
func (object) Truncate(int64) error      { return errors.ErrUnsupported }
func (object) Sync() error               { return nil }
