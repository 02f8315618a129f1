package keyed

import (
	"sluice/internal/stored"
	"sluice/record"
)

// Version is the first byte of every note. Users' stored state must open in
// later releases: a new layout takes a new number, and the old stays readable.
const Version = 1

// AppendInts appends numbers for stored.Reader.Int.
func AppendInts(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = stored.AppendInt(dst, n)
	}
	return dst
}

// AppendRecord appends r for ReadRecord. Unlike JSON it keeps every type and every byte.
func AppendRecord(dst []byte, r *record.Record) []byte {
	dst = stored.AppendTime(dst, r.Time)
	for _, text := range []string{r.Raw, r.Origin.Source, r.Origin.File, r.Origin.Host} {
		dst = stored.AppendText(dst, text)
	}
	dst = stored.AppendInt(dst, len(r.Attributes))
	for _, a := range r.Attributes {
		dst = stored.AppendText(stored.AppendText(dst, a.Name), a.Value)
	}
	if f := r.Fields; len(f) == 1 && f[0].Name == record.Message && f[0].Value.Kind() == record.KindText && f[0].Value.Text() == r.Raw {
		return stored.AppendValue(dst, record.Value{}) // a line is stored once
	}
	return stored.AppendValue(dst, record.Map(r.Fields))
}

// ReadRecord reads what AppendRecord wrote. The record's origin is returned beside it.
func ReadRecord(r *stored.Reader, arena *record.Arena) (record.Record, record.Origin) {
	rec := record.Record{Time: r.Time(), Raw: r.Text()}
	origin := record.Origin{Source: r.Text(), File: r.Text(), Host: r.Text()}
	for range r.Length() {
		rec.Attributes = append(rec.Attributes, record.Attribute{Name: r.Text(), Value: r.Text()})
	}
	fields := r.Value(arena)
	if rec.Fields = fields.Map(); fields.IsNull() {
		rec.Fields = append(arena.Fields(1), record.Field{Name: record.Message, Value: record.Text(rec.Raw)})
	}
	return rec, origin
}
