package aggregate

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/sql"
	"sluice/internal/stored"
	"sluice/record"
)

// A row is a result that waits: for its window to close, and then for its turn.
type row struct {
	id     int64
	fields string // encoded as a map
	keys   []expr.SortKey
	time   time.Time
	source *record.Record // what it keeps of the record that it was, outside windows

	stored  bool // it is in the journal
	evicted bool // better rows have filled the LIMIT
}

func (r *row) decode(arena *record.Arena) record.Value {
	d := stored.NewReader(r.fields)
	return d.Value(arena)
}

func (r *row) record(out *component.Output) *record.Record {
	made := out.Make(r.decode(out.Arena).Map(), r.time)
	if r.source != nil {
		made.Raw, made.Attributes, made.Origin = r.source.Raw, r.source.Attributes, r.source.Origin
	}
	return made
}

// rows holds a window's rows. Under a LIMIT it is a heap, with the last in order on top.
type rows struct {
	list  []*row
	order []sql.Ordering
	seen  map[string]struct{} // for DISTINCT
}

func (h *rows) Len() int           { return len(h.list) }
func (h *rows) Less(i, j int) bool { return h.compare(h.list[i], h.list[j]) > 0 }
func (h *rows) Swap(i, j int)      { h.list[i], h.list[j] = h.list[j], h.list[i] }
func (h *rows) Push(r any)         { h.list = append(h.list, r.(*row)) }

func (h *rows) Pop() any {
	last := h.list[len(h.list)-1]
	h.list = h.list[:len(h.list)-1]
	return last
}

// compare leaves rows that tie in the order of their arrival.
func (h *rows) compare(a, b *row) int {
	return cmp.Or(h.compareKeys(a.keys, b.keys), cmp.Compare(a.id, b.id))
}

func (h *rows) compareKeys(a, b []expr.SortKey) int {
	for i, o := range h.order {
		sign, reversed := a[i].Compare(&b[i]), o.Descending
		if a[i].Value.IsNull() || b[i].Value.IsNull() {
			reversed = o.NullsFirst
		}
		switch {
		case sign == 0:
		case reversed:
			return -sign
		default:
			return sign
		}
	}
	return 0
}

// readRow returns the columns of r, and leaves its keys in s.sortKeys.
func (s *Step) readRow(r *record.Record, arena *record.Arena) ([]record.Field, error) {
	for i, key := range s.orderBy {
		v, err := key.Eval(r, arena)
		if err != nil {
			return nil, fmt.Errorf("ordering by %s: %w", sql.Print(s.plan.OrderBy[i].Tree), err)
		}
		s.sortKeys[i] = expr.NewSortKey(v)
	}
	return s.Select(r, arena)
}

// addRow copies what readRow computed into w. It returns nil if DISTINCT or
// LIMIT leaves no place for it.
func (s *Step) addRow(w *window, fields []record.Field, id int64, arena *record.Arena) *row {
	h, limited := &w.rows, s.plan.Limit != sql.NoLimit
	full := limited && int64(h.Len())-s.plan.Offset >= s.plan.Limit
	if full && (h.Len() == 0 || h.compareKeys(s.sortKeys, h.list[0].keys) >= 0) {
		return nil
	}
	if s.plan.Distinct && !s.isNew(&h.seen, record.Map(fields)) {
		return nil
	}
	if full {
		last := heap.Pop(h).(*row)
		last.evicted = true
		s.forgetRow(last)
		s.grow(w, -1)
		if s.plan.Distinct { // should it come again, it is again too far down
			delete(h.seen, string(stored.AppendKey(s.key[:0], last.decode(arena))))
		}
	}
	s.key = stored.AppendValue(s.key[:0], record.Map(fields))
	r := &row{id: id, fields: string(s.key), keys: make([]expr.SortKey, len(s.sortKeys)), time: w.start}
	for i, key := range s.sortKeys {
		r.keys[i] = expr.NewSortKey(own(key.Value))
	}
	if limited {
		heap.Push(h, r)
	} else {
		h.Push(r)
	}
	s.grow(w, 1)
	if s.journaled {
		w.added = append(w.added, r)
	}
	return r
}

// keepSource lets a sorted record stay the record that it was.
func (s *Step) keepSource(r *row, from *record.Record) {
	if o := from.Origin; o != nil && (s.origin == nil || *s.origin != *o) {
		s.origin = &record.Origin{Source: strings.Clone(o.Source), File: strings.Clone(o.File), Host: strings.Clone(o.Host)}
	}
	r.time, r.source = from.Time, &record.Record{Raw: strings.Clone(from.Raw), Origin: s.origin}
	for _, a := range component.WithoutID(from.Attributes) {
		r.source.Attributes = append(r.source.Attributes, record.Attribute{Name: strings.Clone(a.Name), Value: strings.Clone(a.Value)})
	}
}

// finish turns what w holds into rows that are ready to leave.
func (s *Step) finish(w *window, out *component.Output) {
	for i, g := range w.groups {
		s.scratch.Reset()
		if err := s.addGroupRow(w, g); err != nil {
			out.Fail(out.Make(s.results(g, out.Arena), w.start), err)
		}
		s.forgetGroup(g)
		w.groups[i] = nil
	}
	slices.SortFunc(w.rows.list, w.rows.compare)
	for i, r := range w.rows.list {
		s.forgetRow(r)
		if int64(i) >= s.plan.Offset {
			r.id, r.keys = s.newID(), nil
			s.ready = append(s.ready, r)
		}
	}
	s.size -= w.size
}

func (s *Step) addGroupRow(w *window, g *group) error {
	r := s.scratch.Line("", &record.Record{Time: w.start})
	r.Fields = s.results(g, &s.scratch)
	if holds, err := s.having.Holds(r, &s.scratch); !holds {
		return err
	}
	fields, err := s.readRow(r, &s.scratch)
	if err == nil {
		s.addRow(w, fields, g.id, &s.scratch)
	}
	return err
}

// send passes on up to n of the rows that are ready.
func (s *Step) send(n int, out *component.Output) {
	n = min(n, len(s.ready))
	for _, r := range s.ready[:n] {
		out.Keep(r.record(out))
		s.forgetRow(r)
	}
	clear(s.ready[:n])
	s.ready = s.ready[n:]
}

// own returns a copy of v that outlives its record.
func own(v record.Value) record.Value {
	switch {
	case v.Kind() == record.KindText:
		return record.Text(strings.Clone(v.Text()))
	case v.Kind() == record.KindList, v.Kind() == record.KindMap, v.Spelling() != "":
		d := stored.NewReader(string(stored.AppendValue(nil, v)))
		return d.Value(nil)
	}
	return v
}
