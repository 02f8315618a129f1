package table

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"sync"
	"unsafe"

	"sluice/internal/stored"
	"sluice/record"
)

// Version numbers the form of rows, which outlive the program that made them.
//
// A row is the CRC-32C of all that follows, the length of its payload, and the
// payload; both numbers are 32 bits, little-endian. The payload of AppendRow is
// pairs of a name and a value, as package stored writes them.
const Version = 1

const rowHead = 8

// Making the table takes a noticeable part of the program's start.
var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

func beginRow(dst []byte) []byte { return append(dst, make([]byte, rowHead)...) }

func sealRow(row []byte) {
	binary.LittleEndian.PutUint32(row[4:], uint32(len(row)-rowHead))
	binary.LittleEndian.PutUint32(row, crc32.Checksum(row[4:], castagnoli()))
}

// AppendRow appends a row for a file whose schema is inferred. The fields named
// in leading come first, as nulls if need be, so that every file has their columns.
func AppendRow(dst []byte, fields []record.Field, leading []string) []byte {
	start, found := len(dst), 0
	dst = beginRow(dst)
	for _, name := range leading {
		at := found
		if at >= len(fields) || fields[at].Name != name {
			at = record.IndexExact(fields, name)
		}
		var v record.Value
		if at >= 0 {
			v, found = fields[at].Value, found+1
		}
		dst = stored.AppendValue(stored.AppendText(dst, name), v)
	}
	for i := 0; i < len(fields) && found < len(fields); i++ {
		if !slices.Contains(leading, fields[i].Name) {
			dst = stored.AppendValue(stored.AppendText(dst, fields[i].Name), fields[i].Value)
		}
	}
	sealRow(dst[start:])
	return dst
}

func appendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// eachRow visits each payload, which is valid during the call.
func eachRow(rows *io.SectionReader, visit func(payload []byte) error) error {
	size := rows.Size()
	in := bufio.NewReaderSize(io.NewSectionReader(rows, 0, size), int(min(size, 256<<10)))
	var row []byte
	for at, count := int64(0), 0; at < size; at, count = at+int64(len(row)), count+1 {
		head, err := in.Peek(rowHead)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		length := int64(rowHead)
		if err == nil {
			length += int64(binary.LittleEndian.Uint32(head[4:]))
		}
		if at+length > size {
			return fmt.Errorf("%w: row %d is cut off", ErrDamaged, count+1)
		}
		row = slices.Grow(row[:0], int(length))[:length]
		if _, err := io.ReadFull(in, row); err != nil {
			return err
		}
		if binary.LittleEndian.Uint32(row) != crc32.Checksum(row[4:], castagnoli()) {
			return fmt.Errorf("%w: row %d fails its checksum", ErrDamaged, count+1)
		}
		if err := visit(row[rowHead:]); err != nil {
			return err
		}
	}
	return nil
}

// eachRecord visits what AppendRow was given. It resets arena for each row.
func eachRecord(rows *io.SectionReader, arena *record.Arena, visit func([]record.Field) error) error {
	var fields []record.Field
	return eachRow(rows, func(payload []byte) error {
		arena.Reset()
		fields = fields[:0]
		for in := stored.NewReader(unsafe.String(unsafe.SliceData(payload), len(payload))); in.More(); {
			fields = append(fields, record.Field{Name: in.Text(), Value: in.Value(arena)})
		}
		return visit(fields)
	})
}

// cursor reads bytes that this package wrote and a checksum has vouched for.
// What it returns points into them.
type cursor struct {
	data []byte
	at   int
}

func (c *cursor) take(n int) []byte {
	c.at += n
	return c.data[c.at-n : c.at]
}

func (c *cursor) long() int64 {
	if b := int64(c.data[c.at]); b < 0x80 {
		c.at++
		return b>>1 ^ -(b & 1)
	}
	n, size := binary.Varint(c.data[c.at:])
	c.at += size
	return n
}

func (c *cursor) bool() bool      { return c.take(1)[0] != 0 }
func (c *cursor) bytes() []byte   { return c.take(int(c.long())) }
func (c *cursor) float() float32  { return math.Float32frombits(binary.LittleEndian.Uint32(c.take(4))) }
func (c *cursor) double() float64 { return math.Float64frombits(binary.LittleEndian.Uint64(c.take(8))) }
