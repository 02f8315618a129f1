package record

import (
	"math"
	"strconv"
	"time"
	"unsafe"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of value. The zero Value is null.
const (
	KindNull Kind = iota
	KindBool
	KindInt
	KindFloat
	KindText
	KindTime
	KindList
	KindMap
)

func (k Kind) String() string {
	return [...]string{"null", "bool", "int", "float", "text", "time", "list", "map"}[k]
}

// Value is one typed value, packed into three words so that making one never
// allocates. Each accessor returns its type's zero for a value of another kind.
// Do not compare values with ==, which looks at addresses and not contents.
type Value struct {
	// With a fifth field the compiler would no longer keep a Value in registers.

	ptr  unsafe.Pointer // text, a number's spelling, list items or map fields
	num  uint64         // a bool, an int, a float's bits, or Unix seconds
	size uint32         // the length behind ptr, or a time's nanoseconds
	kind Kind
}

// Bool returns a bool value.
func Bool(b bool) Value {
	v := Value{kind: KindBool}
	if b {
		v.num = 1
	}
	return v
}

// Int returns an int value.
func Int(n int64) Value { return Value{kind: KindInt, num: uint64(n)} }

// Float returns a float value.
func Float(f float64) Value { return Value{kind: KindFloat, num: math.Float64bits(f)} }

// Text returns a text value that shares the bytes of s, which need not be valid UTF-8.
func Text(s string) Value {
	return Value{kind: KindText, ptr: unsafe.Pointer(unsafe.StringData(s)), size: uint32(len(s))}
}

// Time returns a time value: an instant, with no zone.
func Time(t time.Time) Value {
	return Value{kind: KindTime, num: uint64(t.Unix()), size: uint32(t.Nanosecond())}
}

// List returns a list value that shares items.
func List(items []Value) Value {
	return Value{kind: KindList, ptr: unsafe.Pointer(unsafe.SliceData(items)), size: uint32(len(items))}
}

// Map returns a map value that shares fields, whose names must differ.
func Map(fields []Field) Value {
	return Value{kind: KindMap, ptr: unsafe.Pointer(unsafe.SliceData(fields)), size: uint32(len(fields))}
}

// Spelled returns the int or float v with the JSON number it was read from.
// It is written out with those digits, however many a float can hold.
func (v Value) Spelled(number string) Value {
	v.ptr, v.size = unsafe.Pointer(unsafe.StringData(number)), uint32(len(number))
	return v
}

// Spelling returns what Spelled was given, or "".
func (v Value) Spelling() string {
	if v.kind != KindInt && v.kind != KindFloat {
		return ""
	}
	return unsafe.String((*byte)(v.ptr), v.size)
}

// Kind returns the type of v.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.kind == KindNull }

// Bool reports whether v is the bool true.
func (v Value) Bool() bool { return v.kind == KindBool && v.num != 0 }

// Int returns the number in an int value.
func (v Value) Int() int64 {
	if v.kind != KindInt {
		return 0
	}
	return int64(v.num)
}

// Float returns the number in a float value.
func (v Value) Float() float64 {
	if v.kind != KindFloat {
		return 0
	}
	return math.Float64frombits(v.num)
}

// Text returns the string in a text value. See Arena.TextOf for the other kinds.
func (v Value) Text() string {
	if v.kind != KindText {
		return ""
	}
	return unsafe.String((*byte)(v.ptr), v.size)
}

// Time returns the instant in a time value, in UTC.
func (v Value) Time() time.Time {
	if v.kind != KindTime {
		return time.Time{}
	}
	return time.Unix(int64(v.num), int64(v.size)).UTC()
}

// List returns the items of a list value. They must not be changed.
func (v Value) List() []Value {
	if v.kind != KindList {
		return nil
	}
	return unsafe.Slice((*Value)(v.ptr), v.size)
}

// Map returns the fields of a map value. They must not be changed.
func (v Value) Map() []Field {
	if v.kind != KindMap {
		return nil
	}
	return unsafe.Slice((*Field)(v.ptr), v.size)
}

// Member returns the field of a map that has exactly this name, or null.
func (v Value) Member(name string) Value {
	if i := IndexExact(v.Map(), name); i >= 0 {
		return v.Map()[i].Value
	}
	return Value{}
}

// Borrow returns b as a string without copying it. It is valid only while b is unchanged.
func Borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// AppendText appends v as plain text: nothing for null, RFC 3339 in UTC for a
// time, and JSON for a list or a map.
func (v Value) AppendText(dst []byte) []byte {
	if digits := v.Spelling(); digits != "" {
		return append(dst, digits...)
	}
	switch v.kind {
	case KindNull:
		return dst
	case KindBool:
		return strconv.AppendBool(dst, v.Bool())
	case KindInt:
		return strconv.AppendInt(dst, v.Int(), 10)
	case KindFloat:
		return appendFloat(dst, v.Float())
	case KindText:
		return append(dst, v.Text()...)
	case KindTime:
		return v.Time().AppendFormat(dst, time.RFC3339Nano)
	default:
		return v.AppendJSON(dst)
	}
}

// String returns what AppendText writes, in memory of its own.
func (v Value) String() string { return string(v.AppendText(nil)) }

// appendFloat keeps the point in a whole number, so that it reads back as a float.
func appendFloat(dst []byte, f float64) []byte {
	switch abs := math.Abs(f); {
	case abs != 0 && (abs < 1e-6 || abs >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, 64), ".0"...)
	default:
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
}
