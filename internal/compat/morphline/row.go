package morphline

import (
	"slices"
	"strings"

	"sluice/internal/jsontext"
	"sluice/internal/regex"
	"sluice/record"
)

const (
	attachmentBody     = "_attachment_body"
	attachmentMIMEType = "_attachment_mimetype"
	attachmentCharset  = "_attachment_charset"
	attachmentName     = "_attachment_name"
)

// A row is Kite's record. A field with several values is there once for each,
// so that appending, which most commands do, needs no search. Bytes are text,
// and a list or a map is a JSON tree.
type row struct{ cells []record.Field }

// read fills the row as Flume does: headers, and the body unless it is empty.
func (r *row) read(from *record.Record) {
	for _, a := range from.Attributes {
		if record.IndexExact(from.Fields, a.Name) < 0 || a.Name == record.Message {
			r.addText(a.Name, a.Value)
		}
	}
	for i := range from.Fields {
		f := &from.Fields[i]
		switch kind := f.Value.Kind(); {
		case f.Name == record.Message && kind == record.KindText:
			if f.Value.Text() != "" {
				r.add(attachmentBody, f.Value)
			}
		case kind == record.KindList:
			r.add(f.Name, f.Value.List()...)
		case kind != record.KindNull:
			r.add(f.Name, f.Value)
		}
	}
}

func (r *row) add(name string, values ...record.Value) {
	for _, v := range values {
		r.cell(name).Value = v
	}
}

func (r *row) addText(name, text string) { r.cell(name).Value = record.Text(text) }

// cell adds a cell for the caller to fill. That is several times as fast as to
// append one, which Go would first put together on the stack.
func (r *row) cell(name string) *record.Field {
	n := len(r.cells)
	if n == cap(r.cells) {
		r.cells = append(r.cells, record.Field{})
	}
	r.cells = r.cells[:n+1]
	r.cells[n].Name = name
	return &r.cells[n]
}

func (r *row) remove(name string) {
	kept, from := 0, 0 // the cells between two that go are moved at once
	for i := range r.cells {
		if r.cells[i].Name == name {
			kept, from = kept+copy(r.cells[kept:], r.cells[from:i]), i+1
		}
	}
	if from > 0 {
		r.cells = r.cells[:kept+copy(r.cells[kept:], r.cells[from:])]
	}
}

func (r *row) set(name string, v record.Value) {
	r.remove(name)
	r.add(name, v)
}

func (r *row) first(name string) (record.Value, bool) {
	if i := record.IndexExact(r.cells, name); i >= 0 {
		return r.cells[i].Value, true
	}
	return record.Value{}, false
}

// values returns a field's values as they are now, whatever becomes of the row.
func (r *row) values(name string, arena *record.Arena) []record.Value {
	n := 0
	for i := range r.cells {
		if r.cells[i].Name == name {
			n++
		}
	}
	values := arena.Values(n)
	for i := 0; len(values) < n; i++ {
		if r.cells[i].Name == name {
			values = append(values, r.cells[i].Value)
		}
	}
	return values
}

// fields returns the row as a record's fields: several values make a list.
func (r *row) fields(arena *record.Arena) []record.Field {
	const searchable = 128
	fields := arena.Fields(len(r.cells))
	if len(r.cells) > searchable {
		return r.manyFields(fields)
	}
	if r.singleValued() {
		return append(fields, r.cells...)
	}
	for _, cell := range r.cells {
		if i := record.IndexExact(fields, cell.Name); i < 0 {
			fields = append(fields, cell)
		} else {
			fields[i].Value = record.List(r.values(cell.Name, arena))
		}
	}
	return fields
}

// singleValued searches for a name only if one like it has been seen.
func (r *row) singleValued() bool {
	var seen uint64
	for i := range r.cells {
		name, hash := r.cells[i].Name, uint8(0)
		if n := len(name); n > 0 {
			hash = name[0]*31 + name[n-1]*7 + uint8(n)*73
		}
		bit := uint64(1) << (hash % 64)
		if seen&bit != 0 && record.IndexExact(r.cells[:i], name) >= 0 {
			return false
		}
		seen |= bit
	}
	return true
}

// manyFields is fields in linear time.
func (r *row) manyFields(fields []record.Field) []record.Field {
	values := map[string][]record.Value{}
	for _, cell := range r.cells {
		if values[cell.Name] = append(values[cell.Name], cell.Value); len(values[cell.Name]) == 1 {
			fields = append(fields, cell)
		}
	}
	for i, f := range fields {
		if all := values[f.Name]; len(all) > 1 {
			fields[i].Value = record.List(all)
		}
	}
	return fields
}

// appendText appends the row as Kite prints it: {a=[1], b=[x, y]}.
func (r *row) appendText(dst []byte, arena *record.Arena) []byte {
	cells := append(arena.Fields(len(r.cells)), r.cells...)
	slices.SortStableFunc(cells, func(a, b record.Field) int { return strings.Compare(a.Name, b.Name) })
	dst = append(dst, '{')
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if i == 0 || cells[i-1].Name != cell.Name {
			dst = append(append(dst, cell.Name...), "=["...)
		}
		if dst = cell.Value.AppendText(dst); i == len(cells)-1 || cells[i+1].Name != cell.Name {
			dst = append(dst, ']')
		}
	}
	return append(dst, '}')
}

// A run is one worker's scratch space.
type run struct {
	arena     *record.Arena
	results   [][]record.Field // of the record in hand
	keepAtEnd bool             // there is no loadSolr to say where records leave

	rows  []*row // a stack, of which the first depth are in use
	depth int

	matchers []*regex.Matcher // for each pattern, once it is wanted
	spans    []int
	json     jsontext.Parser
}

func newRun(patterns int, keepAtEnd bool) *run {
	return &run{keepAtEnd: keepAtEnd, matchers: make([]*regex.Matcher, patterns)}
}

// fork returns a copy of r, which is the caller's until it calls pass or discard.
func (x *run) fork(r *row) *row {
	own := x.empty()
	if len(r.cells) > 0 {
		own.cells = append(own.cells, r.cells...)
	}
	return own
}

// empty is fork of a row with no fields.
func (x *run) empty() *row {
	if x.depth == len(x.rows) {
		x.rows = append(x.rows, new(row))
	}
	own := x.rows[x.depth]
	own.cells = own.cells[:0]
	x.depth++
	return own
}

// pass takes the latest fork through next, and then discards it.
func (x *run) pass(next command) error {
	err := next(x, x.rows[x.depth-1])
	x.discard()
	return err
}

func (x *run) discard() { x.depth-- }

func (x *run) keep(r *row) { x.results = append(x.results, r.fields(x.arena)) }

func (x *run) text(v record.Value) string { return x.arena.TextOf(v) }

func (x *run) join(a, b string) string {
	if a == "" {
		return b
	}
	return x.arena.Seal(append(append(x.arena.Buffer(), a...), b...))
}

func (x *run) matcher(p pattern) *regex.Matcher {
	if x.matchers[p.slot] == nil {
		x.matchers[p.slot] = p.Matcher()
	}
	return x.matchers[p.slot]
}

func (x *run) finish() {
	for i, m := range x.matchers {
		if m != nil {
			m.Release()
			x.matchers[i] = nil
		}
	}
}

// trim is Java's: it takes off spaces and control characters.
func trim(s string) string { return strings.TrimFunc(s, func(c rune) bool { return c <= ' ' }) }
