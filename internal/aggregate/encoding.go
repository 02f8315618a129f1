package aggregate

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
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

func appendValue(dst []byte, v record.Value) []byte { return encode(dst, v, true) }

// appendKey is appendValue for telling values apart: 1, 1.0 and 1e0 are one.
func appendKey(dst []byte, v record.Value) []byte { return encode(dst, v, false) }

func encode(dst []byte, v record.Value, exact bool) []byte {
	switch v.Kind() {
	case record.KindText:
		return appendText(append(dst, tagText), v.Text())
	case record.KindInt, record.KindFloat:
		return appendNumber(dst, v, exact)
	case record.KindBool:
		if v.Bool() {
			return append(dst, tagTrue)
		}
		return append(dst, tagFalse)
	case record.KindTime:
		return appendTime(append(dst, tagTime), v.Time())
	case record.KindList:
		dst = appendInt(append(dst, tagList), len(v.List()))
		for _, item := range v.List() {
			dst = encode(dst, item, exact)
		}
		return dst
	case record.KindMap:
		dst = appendInt(append(dst, tagMap), len(v.Map()))
		for _, f := range v.Map() {
			dst = encode(appendText(dst, f.Name), f.Value, exact)
		}
		return dst
	}
	return append(dst, tagNull)
}

func appendNumber(dst []byte, v record.Value, exact bool) []byte {
	f := v.Float()
	huge := !(math.Abs(f) < 1<<63) // then only its digits tell a whole number from its neighbours
	if digits := v.Spelling(); digits != "" && (exact || huge) {
		dst = appendText(append(dst, tagSpelled), digits)
	}
	switch {
	case v.Kind() == record.KindInt:
		return appendInt(append(dst, tagInt), v.Int())
	case !exact && !huge && f == math.Trunc(f):
		return appendInt(append(dst, tagInt), int64(f))
	}
	return appendFloat(append(dst, tagFloat), f)
}

func appendInt[N int | int64](dst []byte, n N) []byte { return binary.AppendVarint(dst, int64(n)) }

func appendText(dst []byte, s string) []byte { return append(appendInt(dst, len(s)), s...) }

func appendFloat(dst []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}

func appendTime(dst []byte, t time.Time) []byte {
	return appendInt(appendInt(dst, t.Unix()), t.Nanosecond())
}

var errDamaged = errors.New("it is damaged")

// A decoder reads what the functions above wrote. Its values share the memory
// of rest. After an error it yields zeros, so only its last caller has to check.
type decoder struct {
	rest string
	err  error
}

func (d *decoder) take(n int) string {
	if n > len(d.rest) {
		d.rest, d.err = "", errDamaged
		return string(make([]byte, n))
	}
	s := d.rest[:n]
	d.rest = d.rest[n:]
	return s
}

func (d *decoder) int() int64 {
	n, size := binary.Varint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		d.rest, d.err = "", errDamaged
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// length reads a number of things that follow, each of a byte or more.
func (d *decoder) length() int {
	n := d.int()
	if n < 0 || n > int64(len(d.rest)) {
		d.rest, d.err = "", errDamaged
		return 0
	}
	return int(n)
}

func (d *decoder) text() string    { return d.take(d.length()) }
func (d *decoder) time() time.Time { return time.Unix(d.int(), d.int()).UTC() }

func (d *decoder) float() float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64([]byte(d.take(8))))
}

// value takes the room for lists and maps from arena, or from the heap if it is nil.
func (d *decoder) value(arena *record.Arena) record.Value {
	switch tag := d.take(1)[0]; tag {
	case tagNull:
	case tagFalse, tagTrue:
		return record.Bool(tag == tagTrue)
	case tagInt:
		return record.Int(d.int())
	case tagFloat:
		return record.Float(d.float())
	case tagText:
		return record.Text(d.text())
	case tagTime:
		return record.Time(d.time())
	case tagSpelled:
		digits := d.text()
		return d.value(arena).Spelled(digits)
	case tagList:
		items := room(arena, (*record.Arena).Values, d.length())
		for i := range items {
			items[i] = d.value(arena)
		}
		return record.List(items)
	case tagMap:
		fields := room(arena, (*record.Arena).Fields, d.length())
		for i := range fields {
			fields[i] = record.Field{Name: d.text(), Value: d.value(arena)}
		}
		return record.Map(fields)
	default:
		d.rest, d.err = "", errDamaged
	}
	return record.Value{}
}

func room[T any](arena *record.Arena, take func(*record.Arena, int) []T, n int) []T {
	if arena == nil {
		return make([]T, n)
	}
	return take(arena, n)[:n]
}

// own returns a copy of v that outlives its record.
func own(v record.Value) record.Value {
	switch {
	case v.Kind() == record.KindText:
		return record.Text(strings.Clone(v.Text()))
	case v.Kind() == record.KindList, v.Kind() == record.KindMap, v.Spelling() != "":
		d := decoder{rest: string(appendValue(nil, v))}
		return d.value(nil)
	}
	return v
}
