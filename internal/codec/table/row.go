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
	"time"
	"unsafe"

	"sluice/record"
)

// Version numbers the form of rows, which outlive the program that made them.
//
// A row is the CRC-32C of all that follows, the length of its payload, and the
// payload; both numbers are 32 bits, little-endian. The payload of AppendRow is
// pairs of a name and a value. A value is its record.Kind in a byte, and then:
//
//	bool   a byte
//	int    a varint
//	float  its 64 bits, and its spelling as text
//	text   a varint length, and the bytes
//	time   varints of Unix seconds and nanoseconds
//	list   a varint count, and the values
//	map    a varint count, and the pairs
//
// Varints are Avro's: zigzag, and seven bits to a byte.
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
		dst = appendValue(appendBytes(dst, name), v)
	}
	for i := 0; i < len(fields) && found < len(fields); i++ {
		if !slices.Contains(leading, fields[i].Name) {
			dst = appendValue(appendBytes(dst, fields[i].Name), fields[i].Value)
		}
	}
	sealRow(dst[start:])
	return dst
}

func appendLong[T int | int64](dst []byte, n T) []byte { return binary.AppendVarint(dst, int64(n)) }

func appendBytes(dst []byte, s string) []byte { return append(appendLong(dst, len(s)), s...) }

func appendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}

func appendDouble(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}

func appendValue(dst []byte, v record.Value) []byte {
	dst = append(dst, byte(v.Kind()))
	switch v.Kind() {
	case record.KindBool:
		dst = appendBool(dst, v.Bool())
	case record.KindInt:
		dst = appendLong(dst, v.Int())
	case record.KindFloat:
		dst = appendBytes(appendDouble(dst, v.Float()), v.Spelling())
	case record.KindText:
		dst = appendBytes(dst, v.Text())
	case record.KindTime:
		dst = appendLong(appendLong(dst, v.Time().Unix()), v.Time().Nanosecond())
	case record.KindList:
		dst = appendLong(dst, len(v.List()))
		for _, item := range v.List() {
			dst = appendValue(dst, item)
		}
	case record.KindMap:
		dst = appendLong(dst, len(v.Map()))
		for _, f := range v.Map() {
			dst = appendValue(appendBytes(dst, f.Name), f.Value)
		}
	}
	return dst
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
		for in := (cursor{data: payload}); in.at < len(payload); {
			fields = append(fields, record.Field{Name: in.text(), Value: in.value(arena)})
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

func (c *cursor) text() string {
	b := c.bytes()
	return unsafe.String(unsafe.SliceData(b), len(b))
}

func (c *cursor) value(arena *record.Arena) record.Value {
	switch record.Kind(c.take(1)[0]) {
	case record.KindBool:
		return record.Bool(c.bool())
	case record.KindInt:
		return record.Int(c.long())
	case record.KindFloat:
		return record.Float(c.double()).Spelled(c.text())
	case record.KindText:
		return record.Text(c.text())
	case record.KindTime:
		return record.Time(time.Unix(c.long(), c.long()))
	case record.KindList:
		count := int(c.long())
		items := arena.Values(count)
		for range count {
			items = append(items, c.value(arena))
		}
		return record.List(items)
	case record.KindMap:
		count := int(c.long())
		fields := arena.Fields(count)
		for range count {
			fields = append(fields, record.Field{Name: c.text(), Value: c.value(arena)})
		}
		return record.Map(fields)
	}
	return record.Value{}
}
