package codec

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/snappy"

	"sluice/component"
	"sluice/record"
)

// A Hadoop SequenceFile here has _time in milliseconds as each key, and the
// record as each value. A row is a record as an uncompressed file holds it:
// the length of key and value, the length of the key, the key, and the value.
const (
	sequenceFile = "sequence_file"

	sequenceKey   = 8
	sequenceHead  = 4 + 4 + sequenceKey
	sequenceBlock = 256 << 10 // between sync points, where a reader can start
	snappyPiece   = 32 << 10  // Hadoop unpacks each into a buffer of a fixed size
)

var hadoopCodecs = map[string]string{"gzip": "GzipCodec", "snappy": "SnappyCodec", "zstd": "ZStandardCodec"}

func (o Output) sequence(scope *component.Scope) (Format, error) {
	value, err := Line{}.For(scope)
	c := o.container()
	c.Value = cmp.Or(o.SequenceValue, "bytes")
	header := c.header()
	return Format{".seq", c, func(_ []*record.Record, arena *record.Arena) (string, appendRecord) {
		return header, func(dst []byte, r *record.Record) ([]byte, error) {
			text, err := value.Text(r, arena)
			if err != nil {
				return dst, err
			}
			start := len(dst)
			dst = binary.BigEndian.AppendUint64(append(dst, 0, 0, 0, 0, 0, 0, 0, sequenceKey), uint64(r.Time.UnixMilli()))
			if c.Value == "text" {
				dst = appendVInt(dst, len(text))
			} else {
				dst = binary.BigEndian.AppendUint32(dst, uint32(len(text)))
			}
			dst = append(dst, text...)
			binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-8))
			return dst, nil
		}
	}}, err
}

// appendVInt appends n, which is not negative, as Hadoop's variable-length integer.
func appendVInt(dst []byte, n int) []byte {
	if n < 128 {
		return append(dst, byte(n))
	}
	size := (bits.Len(uint(n)) + 7) / 8
	dst = append(dst, byte(-112-size))
	for size--; size >= 0; size-- {
		dst = append(dst, byte(n>>(8*size)))
	}
	return dst
}

type sequenceWriter struct {
	w           io.Writer
	compression string // a key of hadoopCodecs, or ""
	packer      Packer
	sync        []byte // a sync point
	rows        []byte // of the next block
}

func (c *Container) writeSequence(w io.Writer, rows *io.SectionReader) error {
	s := &sequenceWriter{w: w, sync: append([]byte{0xff, 0xff, 0xff, 0xff}, rand.Text()[:16]...)}
	if hadoopCodecs[c.Compression] != "" {
		s.compression = c.Compression
	}
	if packing := CompressionNamed(c.Compression); packing != nil {
		s.packer = packing.NewWriter()
	}
	if _, err := w.Write(s.header(c.Value)); err != nil {
		return err
	}
	in := bufio.NewReaderSize(rows, 128<<10)
	for left := rows.Size(); left > 0; {
		head, err := in.Peek(sequenceHead)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err != nil || binary.BigEndian.Uint32(head[4:]) != sequenceKey || rowSize(head) <= sequenceHead || int64(rowSize(head)) > left {
			return cmp.Or(s.flush(), fmt.Errorf("%w: a row's length is wrong", ErrDamaged))
		}
		start, size := len(s.rows), rowSize(head)
		s.rows, left = slices.Grow(s.rows, size)[:start+size], left-int64(size)
		if _, err := io.ReadFull(in, s.rows[start:]); err != nil {
			return err
		}
		if len(s.rows) >= sequenceBlock {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return s.flush()
}

func rowSize(row []byte) int { return 8 + int(binary.BigEndian.Uint32(row)) }

func (s *sequenceWriter) header(value string) []byte {
	class := func(dst []byte, name string) []byte {
		name = "org.apache.hadoop.io." + name
		return append(appendVInt(dst, len(name)), name...)
	}
	header := class([]byte("SEQ\x06"), "LongWritable")
	if value == "text" {
		header = class(header, "Text")
	} else {
		header = class(header, "BytesWritable")
	}
	if s.compression == "" {
		header = append(header, 0, 0)
	} else {
		header = class(append(header, 1, 1), "compress."+hadoopCodecs[s.compression]) // packed, and in blocks
	}
	return append(append(header, 0, 0, 0, 0), s.sync[4:]...) // no metadata
}

// flush writes a sync point and the rows. Packed, they are four columns: the keys' lengths, the keys, and the same for values.
func (s *sequenceWriter) flush() error {
	rows := s.rows
	if s.rows = s.rows[:0]; len(rows) == 0 {
		return nil
	}
	if s.compression == "" {
		_, err := s.w.Write(slices.Concat(s.sync, rows))
		return err
	}
	var columns [4][]byte
	for ; len(rows) > 0; rows = rows[rowSize(rows):] {
		value := rows[sequenceHead:rowSize(rows)]
		columns[0], columns[1] = append(columns[0], sequenceKey), append(columns[1], rows[8:sequenceHead]...)
		columns[2], columns[3] = appendVInt(columns[2], len(value)), append(columns[3], value...)
	}
	block := appendVInt(slices.Clone(s.sync), len(columns[0]))
	for _, column := range columns {
		packed, err := s.pack(column)
		if err != nil {
			return err
		}
		block = append(appendVInt(block, len(packed)), packed...)
	}
	_, err := s.w.Write(block)
	return err
}

func (s *sequenceWriter) pack(data []byte) ([]byte, error) {
	if s.packer != nil {
		var packed bytes.Buffer
		s.packer.Reset(&packed)
		_, err := s.packer.Write(data)
		err = errors.Join(err, s.packer.Close())
		return packed.Bytes(), err
	}
	packed := binary.BigEndian.AppendUint32(nil, uint32(len(data)))
	for piece := range slices.Chunk(data, snappyPiece) {
		piece = snappy.Encode(nil, piece)
		packed = append(binary.BigEndian.AppendUint32(packed, uint32(len(piece))), piece...)
	}
	return packed, nil
}
