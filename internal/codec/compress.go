package codec

import (
	"bufio"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Compression is a way of packing a file. In both, packed pieces that follow
// one another are a valid file, so one can be written a piece at a time.
type Compression struct {
	Name, Extension string
	NewWriter       func() Packer
	newReader       func(io.Reader) (io.ReadCloser, error)
}

// NewReader unpacks r. Each read fills its buffer, or ends with an error.
func (c *Compression) NewReader(r io.Reader) (io.ReadCloser, error) {
	unpacked, err := c.newReader(bufio.NewReaderSize(r, 64<<10))
	if err != nil {
		return nil, err
	}
	return filling{unpacked}, nil
}

// filling is not io.ReadFull, which reports a short file as it does a cut-off one.
type filling struct{ io.ReadCloser }

func (f filling) Read(p []byte) (total int, err error) {
	for n := 0; total < len(p) && err == nil; total += n {
		n, err = f.ReadCloser.Read(p[total:])
	}
	return total, err
}

// Packer packs one piece after each Reset, and ends it at Close.
type Packer interface {
	io.WriteCloser
	Reset(io.Writer)
}

var compressions = []*Compression{
	{
		Name: "gzip", Extension: ".gz",
		newReader: func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
		NewWriter: func() Packer { return gzip.NewWriter(nil) },
	},
	{
		Name: "zstd", Extension: ".zst",
		newReader: func(r io.Reader) (io.ReadCloser, error) {
			d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
			if err != nil {
				return nil, err
			}
			return d.IOReadCloser(), nil
		},
		NewWriter: func() Packer {
			e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)) // only a bad option fails
			return e
		},
	},
}

// CompressionNamed returns gzip or zstd, or nil for any other name.
func CompressionNamed(name string) *Compression {
	for _, c := range compressions {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// CompressionOf returns the compression that a file's extension names, or nil.
func CompressionOf(file string) *Compression {
	ext := strings.ToLower(path.Ext(file))
	for _, c := range compressions {
		if ext == c.Extension || ext == "."+c.Name {
			return c
		}
	}
	return nil
}
