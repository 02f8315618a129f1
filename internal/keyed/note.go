package keyed

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"sluice/record"
)

// Version is the first byte of every note. Users' stored state must open in
// later releases: a new layout takes a new number, and the old stays readable.
const Version = 1

var errDamaged = errors.New("the stored state is damaged")

// AppendInts appends numbers for Reader.Int.
func AppendInts(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = binary.AppendVarint(dst, n)
	}
	return dst
}

// AppendTexts appends texts for Reader.Text.
func AppendTexts(dst []byte, texts ...string) []byte {
	for _, s := range texts {
		dst = append(binary.AppendUvarint(dst, uint64(len(s))), s...)
	}
	return dst
}

// AppendRecord appends r for Reader.Record. Unlike JSON it keeps every type and every byte.
func AppendRecord(dst []byte, r *record.Record) []byte {
	dst = AppendTexts(appendTime(dst, r.Time), r.Raw, r.Origin.Source, r.Origin.File, r.Origin.Host)
	dst = binary.AppendUvarint(dst, uint64(len(r.Attributes)))
	for _, a := range r.Attributes {
		dst = AppendTexts(dst, a.Name, a.Value)
	}
	return appendValue(dst, record.Map(r.Fields), r.Raw)
}

// AppendFields appends fields in a form that no other fields have.
func AppendFields(dst []byte, fields []record.Field) []byte {
	return appendValue(dst, record.Map(fields), "")
}

func appendTime(dst []byte, t time.Time) []byte {
	return AppendInts(dst, t.Unix(), int64(t.Nanosecond()))
}

// A value starts with one of these. They are stored, so they are not record.Kind.
const (
	tagNull = iota
	tagFalse
	tagTrue
	tagInt
	tagFloat
	tagText
	tagRaw // text that is the record's _raw, as a line's message is
	tagTime
	tagList
	tagMap
)

func appendValue(dst []byte, v record.Value, raw string) []byte {
	switch v.Kind() {
	case record.KindBool:
		if v.Bool() {
			return append(dst, tagTrue)
		}
		return append(dst, tagFalse)
	case record.KindInt:
		return AppendTexts(AppendInts(append(dst, tagInt), v.Int()), v.Spelling())
	case record.KindFloat:
		return AppendTexts(binary.AppendUvarint(append(dst, tagFloat), math.Float64bits(v.Float())), v.Spelling())
	case record.KindText:
		if v.Text() == raw {
			return append(dst, tagRaw)
		}
		return AppendTexts(append(dst, tagText), v.Text())
	case record.KindTime:
		return appendTime(append(dst, tagTime), v.Time())
	case record.KindList:
		dst = binary.AppendUvarint(append(dst, tagList), uint64(len(v.List())))
		for _, item := range v.List() {
			dst = appendValue(dst, item, raw)
		}
		return dst
	case record.KindMap:
		dst = binary.AppendUvarint(append(dst, tagMap), uint64(len(v.Map())))
		for _, f := range v.Map() {
			dst = appendValue(AppendTexts(dst, f.Name), f.Value, raw)
		}
		return dst
	default:
		return append(dst, tagNull)
	}
}

// Reader takes a note apart. After a mistake it returns zeros, and Err says why.
// The texts that it returns point into the note.
type Reader struct {
	rest string
	err  error
}

// NewReader reads what the Append functions wrote.
func NewReader(data string) *Reader { return &Reader{rest: data} }

// Open reads a note that starts with its version.
func Open(note []byte) *Reader {
	r := NewReader(string(note))
	if version := r.Uint(); version != Version {
		r.fail(fmt.Errorf("the stored state has version %d, and this release reads version %d", version, Version))
	}
	return r
}

// Err returns the first mistake.
func (r *Reader) Err() error { return r.err }

func (r *Reader) fail(err error) {
	if r.rest = ""; r.err == nil {
		r.err = err
	}
}

// Uint reads what binary.AppendUvarint wrote.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		r.fail(errDamaged)
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// Int reads one of AppendInts.
func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// count reads how many things follow, each of which takes at least a byte.
func (r *Reader) count() int {
	n := r.Uint()
	if n > uint64(len(r.rest)) {
		r.fail(errDamaged)
		return 0
	}
	return int(n)
}

// Text reads one of AppendTexts.
func (r *Reader) Text() string {
	n := r.count()
	s := r.rest[:n]
	r.rest = r.rest[n:]
	return s
}

func (r *Reader) time() time.Time { return time.Unix(r.Int(), r.Int()).UTC() }

// Record reads what AppendRecord wrote. The record's origin is returned beside it.
func (r *Reader) Record(arena *record.Arena) (record.Record, record.Origin) {
	rec := record.Record{Time: r.time(), Raw: r.Text()}
	origin := record.Origin{Source: r.Text(), File: r.Text(), Host: r.Text()}
	for range r.count() {
		rec.Attributes = append(rec.Attributes, record.Attribute{Name: r.Text(), Value: r.Text()})
	}
	rec.Fields = r.value(rec.Raw, arena).Map()
	return rec, origin
}

func (r *Reader) value(raw string, arena *record.Arena) record.Value {
	switch tag := r.Uint(); tag {
	case tagNull:
	case tagFalse, tagTrue:
		return record.Bool(tag == tagTrue)
	case tagInt:
		return record.Int(r.Int()).Spelled(r.Text())
	case tagFloat:
		return record.Float(math.Float64frombits(r.Uint())).Spelled(r.Text())
	case tagText:
		return record.Text(r.Text())
	case tagRaw:
		return record.Text(raw)
	case tagTime:
		return record.Time(r.time())
	case tagList:
		items := arena.Values(r.count())
		for range cap(items) {
			items = append(items, r.value(raw, arena))
		}
		return record.List(items)
	case tagMap:
		fields := arena.Fields(r.count())
		for range cap(fields) {
			fields = append(fields, record.Field{Name: r.Text(), Value: r.value(raw, arena)})
		}
		return record.Map(fields)
	default:
		r.fail(errDamaged)
	}
	return record.Value{}
}
