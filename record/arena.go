package record

import "unsafe"

// Arena is the memory for the records, fields and text that one worker makes.
// It is reused, so the steady state allocates nothing. Whatever it hands out is
// valid until Reset. The zero Arena is ready to use, by one goroutine at a time.
type Arena struct {
	records slab[Record]
	fields  slab[Field]
	values  slab[Value]
	text    slab[byte]

	attributes slab[Attribute]
}

// Reset takes back everything that the arena handed out.
func (a *Arena) Reset() {
	a.records.reset()
	a.fields.reset()
	a.values.reset()
	a.text.reset()
	a.attributes.reset()
}

// Line returns the record of a line that has just arrived: raw, as its one field.
func (a *Arena) Line(raw string, like *Record) *Record {
	fields := a.fields.take(1)
	fields[0] = Field{Message, Text(raw)}
	r := &a.records.take(1)[0]
	*r = *like
	r.Fields, r.Raw = fields, raw
	return r
}

// Derive returns a copy of r that has other fields. The caller may change the
// copy until it passes it on.
func (a *Arena) Derive(r *Record, fields []Field) *Record {
	d := a.Copy(r)
	d.Fields, d.JSON = fields, ""
	return d
}

// Piece is Derive for one of several records that r is split into. Its _raw is
// its own text, or its fields as JSON: r's would hold all its siblings too.
func (a *Arena) Piece(r *Record, fields []Field) *Record {
	d := a.Derive(r, fields)
	if len(fields) == 1 && fields[0].Name == Message && fields[0].Value.kind == KindText {
		d.Raw = fields[0].Value.Text()
	} else {
		d.Raw = a.Seal(Map(fields).AppendJSON(a.Buffer()))
		d.JSON = d.Raw
	}
	return d
}

// Copy is Derive for a change that leaves the fields as they are.
func (a *Arena) Copy(r *Record) *Record {
	d := &a.records.take(1)[0]
	*d = *r
	d.Parent = r
	return d
}

// Fields returns an empty slice with room for n fields.
func (a *Arena) Fields(n int) []Field { return a.fields.take(n)[:0] }

// Attributes returns an empty slice with room for n attributes.
func (a *Arena) Attributes(n int) []Attribute { return a.attributes.take(n)[:0] }

// Values returns an empty slice with room for n values.
func (a *Arena) Values(n int) []Value { return a.values.take(n)[:0] }

// Buffer returns an empty slice to append text to and pass to Seal. No other
// text may be made in the arena between the two calls.
func (a *Arena) Buffer() []byte { return a.text.buf[a.text.used:a.text.used] }

// Seal turns what was appended to Buffer into a string, without a copy.
func (a *Arena) Seal(buf []byte) string {
	// If append outgrew the slab, buf has memory of its own, and take grows
	// the slab for the next time.
	a.text.take(len(buf))
	return unsafe.String(unsafe.SliceData(buf), len(buf))
}

// TextOf returns v as Value.AppendText writes it.
func (a *Arena) TextOf(v Value) string {
	if v.kind == KindText {
		return v.Text()
	}
	return a.Seal(v.AppendText(a.Buffer()))
}

// A slab is a bump allocator. When it runs out it starts a larger buffer, and
// the old one lives for as long as something points into it.
type slab[T any] struct {
	buf  []T
	used int
}

// maxIdleSlab keeps one huge record from holding its memory for good.
const maxIdleSlab = 4 << 20

func (s *slab[T]) take(n int) []T {
	if s.used+n > len(s.buf) {
		s.buf, s.used = make([]T, max(2*len(s.buf), n, 64)), 0
	}
	s.used += n
	return s.buf[s.used-n : s.used : s.used]
}

func (s *slab[T]) reset() {
	var item T
	if uintptr(len(s.buf))*unsafe.Sizeof(item) > maxIdleSlab {
		s.buf = nil
	}
	s.used = 0
}
