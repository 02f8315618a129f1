package table

import (
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

const avroBlock = 256 << 10

type avroWriter struct{ *ocf.Writer }

func newAvroWriter(w io.Writer, l *Layout, compression string) (fileWriter, error) {
	parsed, err := avro.Parse(l.JSON)
	if err != nil {
		return nil, err
	}
	var codec ocf.Codec // nil is none
	switch compression {
	case "", "gzip": // the one codec that every reader must have
		codec = &deflate{Codec: ocf.DeflateCodec(flate.DefaultCompression)}
	case "snappy":
		codec = ocf.SnappyCodec()
	case "zstd":
		if codec, err = ocf.ZstdCodec([]zstd.EOption{zstd.WithWindowSize(avroBlock)}, nil); err != nil {
			return nil, err
		}
	}
	out, err := ocf.NewWriter(w, parsed, ocf.WithSchema(l.JSON), ocf.WithCodec(codec), ocf.WithBlockBytes(avroBlock))
	return avroWriter{out}, err
}

func (w avroWriter) add(datum []byte) error {
	_, err := w.Write(datum)
	return err
}

// deflate packs with a faster compressor than package ocf, and keeps it from block to block.
type deflate struct {
	ocf.Codec
	packer *flate.Writer
	packed bytes.Buffer
}

func (d *deflate) Compress(block []byte) ([]byte, error) {
	if d.packer == nil {
		d.packer, _ = flate.NewWriter(nil, flate.DefaultCompression) // only a bad level fails
	}
	d.packed.Reset()
	d.packer.Reset(&d.packed)
	_, err := d.packer.Write(block)
	err = errors.Join(err, d.packer.Close())
	return d.packed.Bytes(), err
}
