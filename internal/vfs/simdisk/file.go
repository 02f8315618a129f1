package simdisk

import (
	"io"
	"io/fs"
	"syscall"
	"time"

	"sluice/internal/vfs"
)

type file struct {
	disk     *Disk
	node     *node
	name     string
	process  int
	writable bool
	closed   bool
}

// use runs do with the disk locked, if f is still good.
func (f *file) use(changes bool, do func() error) error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	switch {
	case f.disk.down || f.process != f.disk.process:
		return ErrDown
	case f.closed:
		return failure(f.name, fs.ErrClosed)
	case changes && !f.writable:
		return failure(f.name, syscall.EBADF)
	}
	return do()
}

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.use(false, func() error {
		if n = copy(p, f.node.data[min(offset, int64(len(f.node.data))):]); n < len(p) {
			return io.EOF
		}
		return nil
	})
	return n, err
}

func (f *file) Write(p []byte) (int, error) { return f.WriteAt(p, -1) }

// WriteAt appends if offset is negative.
func (f *file) WriteAt(p []byte, offset int64) (n int, err error) {
	err = f.use(true, func() error {
		if len(p) == 0 {
			return nil
		}
		size := int64(len(f.node.data))
		if offset < 0 {
			offset = size
		}
		write := func(count int) {
			if end := offset + int64(count); end > size {
				count = max(0, count-int(max(0, end-size-f.disk.free())))
			}
			if count > 0 {
				f.node.resize(max(size, offset+int64(count)))
				n = copy(f.node.data[offset:], p[:count])
			}
		}
		if err := f.disk.step("write", f.name, func() { write(f.disk.random.IntN(len(p))) }); err != nil {
			return err
		}
		if write(len(p)); n < len(p) {
			return failure(f.name, syscall.ENOSPC)
		}
		return nil
	})
	return n, err
}

func (n *node) resize(size int64) {
	n.data, n.dirty, n.modified = resized(n.data, int(size)), true, time.Now()
}

func resized(data []byte, size int) []byte {
	if size <= len(data) {
		return data[:size]
	}
	return append(data, make([]byte, size-len(data))...)
}

func (f *file) Truncate(size int64) error {
	return f.use(true, func() error {
		err := f.disk.step("truncate", f.name, nil)
		if err == nil {
			f.node.resize(size)
		}
		return err
	})
}

func (f *file) Sync() error {
	return f.use(true, func() error {
		err := f.disk.step("sync", f.name, nil)
		switch {
		case err == nil:
			f.node.store()
		case !f.disk.down:
			// As on Linux, what could not be written is gone, and the next sync succeeds.
			f.disk.settle(f.node, len(f.node.data))
		}
		return err
	})
}

func (n *node) store() {
	if n.dirty {
		n.stored, n.dirty = append(n.stored[:0], n.data...), false
	}
}

func (f *file) Info() (info vfs.Info, err error) {
	err = f.use(false, func() error {
		info = f.node.info()
		return nil
	})
	return info, err
}

func (f *file) Close() error {
	return f.use(false, func() error {
		f.closed = true
		f.disk.handles--
		return nil
	})
}
