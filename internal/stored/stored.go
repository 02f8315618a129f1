// Package stored is the one binary form of values, for all that is kept on disk
// with its types and bytes intact: steps' state, and rows that wait for their file.
// Numbers and lengths are varints as Avro has them.
package stored

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"sluice/record"
)

// A value is stored as one of these tags and then its content. Users' state
// holds them, so their numbers never change.
const (
	tagNull    = 0
	tagFalse   = 1
	tagTrue    = 2
	tagInt     = 3 // a varint
	tagFloat   = 4 // eight bytes, little end first
	tagText    = 5 // a length and the bytes
	tagTime    = 6 // Unix seconds and nanoseconds
	tagList    = 7 // a length and the values
	tagMap     = 8 // a length, and a text and a value for each field
	tagSpelled = 9 // a text and the number that it spells
)

// AppendValue appends v for Reader.Value.
func AppendValue(dst []byte, v record.Value) []byte { return encode(dst, v, true) }

// AppendKey is AppendValue for telling values apart: 1, 1.0 and 1e0 are one.
func AppendKey(dst []byte, v record.Value) []byte { return encode(dst, v, false) }

func encode(dst []byte, v record.Value, exact bool) []byte {
	switch v.Kind() {
	case record.KindText:
		return AppendText(append(dst, tagText), v.Text())
	case record.KindInt, record.KindFloat:
		return appendNumber(dst, v, exact)
	case record.KindBool:
		if v.Bool() {
			return append(dst, tagTrue)
		}
		return append(dst, tagFalse)
	case record.KindTime:
		return AppendTime(append(dst, tagTime), v.Time())
	case record.KindList:
		dst = AppendInt(append(dst, tagList), len(v.List()))
		for _, item := range v.List() {
			dst = encode(dst, item, exact)
		}
		return dst
	case record.KindMap:
		dst = AppendInt(append(dst, tagMap), len(v.Map()))
		for _, f := range v.Map() {
			dst = encode(AppendText(dst, f.Name), f.Value, exact)
		}
		return dst
	}
	return append(dst, tagNull)
}

func appendNumber(dst []byte, v record.Value, exact bool) []byte {
	f := v.Float()
	huge := !(math.Abs(f) < 1<<63) // then only its digits tell a whole number from its neighbours
	if digits := v.Spelling(); digits != "" && (exact || huge) {
		dst = AppendText(append(dst, tagSpelled), digits)
	}
	switch {
	case v.Kind() == record.KindInt:
		return AppendInt(append(dst, tagInt), v.Int())
	case !exact && !huge && f == math.Trunc(f):
		return AppendInt(append(dst, tagInt), int64(f))
	}
	return AppendFloat(append(dst, tagFloat), f)
}

func AppendInt[N int | int64](dst []byte, n N) []byte { return binary.AppendVarint(dst, int64(n)) }

func AppendText(dst []byte, s string) []byte { return append(AppendInt(dst, len(s)), s...) }

func AppendFloat(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}

func AppendTime(dst []byte, t time.Time) []byte {
	return AppendInt(AppendInt(dst, t.Unix()), t.Nanosecond())
}

var errDamaged = errors.New("the stored state is damaged")

// A Reader reads what the functions above wrote. Its values share the memory
// of rest. After an error it yields zeros, so only its last caller has to check.
type Reader struct {
	rest string
	err  error
}

// NewReader reads data.
func NewReader(data string) *Reader { return &Reader{rest: data} }

// Open reads a note whose first byte is its version, which must not be past newest.
func Open(note []byte, newest byte) *Reader {
	d := NewReader(string(note))
	if version := d.Byte(); version > newest {
		d.rest, d.err = "", fmt.Errorf("the stored state has version %d, from a newer release; this one reads up to %d", version, newest)
	}
	return d
}

// Err returns the first mistake.
func (d *Reader) Err() error { return d.err }

// More reports whether anything is left to read.
func (d *Reader) More() bool { return d.rest != "" }

// Fail says that what was read makes no sense.
func (d *Reader) Fail() {
	if d.rest = ""; d.err == nil {
		d.err = errDamaged
	}
}

// Byte reads one byte.
func (d *Reader) Byte() byte { return d.take(1)[0] }

func (d *Reader) take(n int) string {
	if n > len(d.rest) {
		d.Fail()
		return string(make([]byte, n))
	}
	s := d.rest[:n]
	d.rest = d.rest[n:]
	return s
}

func (d *Reader) Int() int64 {
	if d.rest != "" && d.rest[0] < 0x80 {
		b := int64(d.Byte())
		return b>>1 ^ -(b & 1)
	}
	n, size := binary.Varint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		d.Fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// Length reads a number of things that follow, each of a byte or more.
func (d *Reader) Length() int {
	n := d.Int()
	if n < 0 || n > int64(len(d.rest)) {
		d.Fail()
		return 0
	}
	return int(n)
}

func (d *Reader) Text() string    { return d.take(d.Length()) }
func (d *Reader) Time() time.Time { return time.Unix(d.Int(), d.Int()).UTC() }

func (d *Reader) Float() float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64([]byte(d.take(8))))
}

// Value takes the room for lists and maps from arena, or from the heap if it is nil.
func (d *Reader) Value(arena *record.Arena) record.Value {
	switch tag := d.Byte(); tag {
	case tagNull:
	case tagFalse, tagTrue:
		return record.Bool(tag == tagTrue)
	case tagInt:
		return record.Int(d.Int())
	case tagFloat:
		return record.Float(d.Float())
	case tagText:
		return record.Text(d.Text())
	case tagTime:
		return record.Time(d.Time())
	case tagSpelled:
		digits := d.Text()
		return d.Value(arena).Spelled(digits)
	case tagList:
		items := room(arena, (*record.Arena).Values, d.Length())
		for i := range items {
			items[i] = d.Value(arena)
		}
		return record.List(items)
	case tagMap:
		fields := room(arena, (*record.Arena).Fields, d.Length())
		for i := range fields {
			fields[i] = record.Field{Name: d.Text(), Value: d.Value(arena)}
		}
		return record.Map(fields)
	default:
		d.Fail()
	}
	return record.Value{}
}

func room[T any](arena *record.Arena, take func(*record.Arena, int) []T, n int) []T {
	if arena == nil {
		return make([]T, n)
	}
	return take(arena, n)[:n]
}
