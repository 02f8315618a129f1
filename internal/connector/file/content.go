package file

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"syscall"

	"sluice/internal/codec"
	"sluice/internal/vfs"
)

// errMoved means that a path no longer leads to the file that a scan saw there.
var errMoved = errors.New("the file has moved")

// content is an open file's bytes, unpacked if its name says that it is packed.
// Offsets always count unpacked bytes.
type content struct {
	file    vfs.DiskFile
	packing *codec.Compression

	// Unpacking only goes forward. What was unpacked from start on is kept,
	// and a read before that begins again.
	unpacker io.ReadCloser
	kept     []byte
	start    int64
	err      error // that ended the unpacking
}

func openContent(path string, id vfs.ID) (*content, error) {
	// Without O_NONBLOCK, a pipe that has just taken the name would hang the source.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errMoved
	} else if err != nil {
		return nil, err
	}
	c := &content{file: vfs.DiskFile{File: f}, packing: codec.CompressionOf(path)}
	info, err := c.file.Info()
	if err == nil && info.ID != id {
		err = errMoved
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *content) close() {
	c.rewind()
	vfs.Release(c.file)
}

func (c *content) rewind() {
	vfs.Release(c.unpacker)
	c.unpacker, c.kept, c.start, c.err = nil, nil, 0, nil
}

// readAt is short only at the end, or with an error. A packed file that is not
// yet written to its end gives io.ErrUnexpectedEOF.
func (c *content) readAt(p []byte, offset int64) (n int, err error) {
	if c.packing == nil {
		n, err = c.file.ReadAt(p, offset)
	} else {
		n, err = c.unpackAt(p, offset)
	}
	if n == len(p) || errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

func (c *content) unpackAt(p []byte, offset int64) (int, error) {
	if offset < c.start {
		c.rewind()
	}
	if c.unpacker == nil && c.err == nil {
		if c.unpacker, c.err = c.packing.NewReader(io.NewSectionReader(c.file, 0, math.MaxInt64)); errors.Is(c.err, io.EOF) {
			c.err = io.ErrUnexpectedEOF // it is empty so far
		}
	}
	passed := min(offset-c.start, int64(len(c.kept)))
	c.kept, c.start = slices.Delete(c.kept, 0, int(passed)), c.start+passed
	if c.start < offset && c.err == nil {
		var skipped int64
		skipped, c.err = io.CopyN(io.Discard, c.unpacker, offset-c.start)
		c.start += skipped
	}
	if have := len(c.kept); have < len(p) && c.err == nil {
		var n int
		c.kept = slices.Grow(c.kept, len(p)-have)
		n, c.err = c.unpacker.Read(c.kept[have:len(p)])
		c.kept = c.kept[:have+n]
	}
	return copy(p, c.kept), c.err
}

func (c *content) length() (int64, error) {
	if c.packing == nil {
		info, err := c.file.Info()
		return info.Size, err
	}
	_, err := c.readAt(make([]byte, 1), math.MaxInt64)
	return c.start, err
}

// maxCompared is how far two files are compared. Logs that agree so far are copies.
const maxCompared = 1 << 20

// isPrefixOf reports whether other starts with all that c holds so far.
func (c *content) isPrefixOf(other *content) (bool, error) {
	for offset, size := int64(0), window; offset < maxCompared; offset, size = offset+int64(size), 2*size {
		mine, theirs := make([]byte, size), make([]byte, size)
		n, err := c.readAt(mine, offset)
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return false, err
		}
		m, err := other.readAt(theirs[:n], offset)
		if same := bytes.Equal(mine[:n], theirs[:m]); !same || n < size {
			return same, err
		}
	}
	return true, nil
}
