package schema

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/internal/jsontext"
	"sluice/internal/timefmt"
	"sluice/record"
)

// scalar converts v, if t is a scalar type that can hold all of it.
func (t *Type) scalar(v record.Value, arena *record.Arena) (record.Value, bool) {
	if t.Kind >= Record || v.Kind() == record.KindList || v.Kind() == record.KindMap {
		return v, false
	}
	switch t.Kind {
	case String, Bytes, Fixed, Enum:
		s := arena.TextOf(v)
		return record.Text(s), (t.Kind != Fixed || len(s) == t.Size) && (t.Kind != Enum || slices.Contains(t.Symbols, s))
	}
	if v.Kind() == record.KindText {
		if v = record.Text(strings.TrimSpace(v.Text())); v.Text() == "" {
			return record.Value{}, true
		}
	}
	switch t.Kind {
	case Boolean:
		isTrue := v.Bool() || strings.EqualFold(v.Text(), "true")
		return record.Bool(isTrue), isTrue || v.Kind() == record.KindBool || strings.EqualFold(v.Text(), "false")
	case Int, Long:
		n, ok := whole(v)
		return record.Int(n), ok && (t.Kind == Long || n == int64(int32(n)))
	case Float, Double:
		if v = number(v); v.Kind() == record.KindInt {
			v = record.Float(float64(v.Int()))
		}
		return v, v.Kind() == record.KindFloat
	case Decimal:
		v = number(v)
		return v, !v.IsNull()
	case Date, Timestamp:
		return t.instant(v)
	}
	return v, false
}

// number returns v as an int or a float that keeps its digits, or null.
func number(v record.Value) record.Value {
	if v.Kind() == record.KindInt || v.Kind() == record.KindFloat {
		return v
	}
	s := v.Text()
	if s == "" || strings.Trim(s, "0123456789+-.eE") != "" || strings.LastIndexByte(s, '-') > strings.IndexAny(s, "eE")+1 {
		return record.Value{} // sparing the parsers an error, which allocates
	}
	if n, _, err := new(jsontext.Parser).Parse(s, nil); err == nil { // a number needs no arena
		return n
	}
	if n, err := strconv.ParseInt(s, 10, 64); err == nil { // such as 007 or +1
		return record.Int(n)
	}
	if f, err := strconv.ParseFloat(s, 64); err == nil {
		return record.Float(f)
	}
	return record.Value{}
}

func whole(v record.Value) (int64, bool) {
	if v = number(v); v.Kind() == record.KindFloat {
		f := v.Float()
		return int64(f), f == math.Trunc(f) && math.Abs(f) < 1<<53
	}
	return v.Int(), v.Kind() == record.KindInt
}

// instant reads a count of the type's units since 1970, or a time in one of the usual spellings.
func (t *Type) instant(v record.Value) (record.Value, bool) {
	if v.Kind() == record.KindTime {
		return v, true
	}
	n, ok := whole(v)
	if !ok {
		at, err := timefmt.Auto(v.Text(), timefmt.Defaults{})
		return record.Time(at), err == nil
	}
	at := time.Unix(int64(int32(n))*24*60*60, 0)
	if t.Kind == Timestamp {
		perSecond := int64(time.Second / t.Unit)
		at = time.Unix(n/perSecond, n%perSecond*int64(t.Unit))
	}
	year := at.UTC().Year()
	return record.Time(at), year >= 0 && year <= 9999 && (t.Kind == Timestamp || n == int64(int32(n)))
}
