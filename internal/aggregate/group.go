package aggregate

import (
	"fmt"

	"sluice/internal/expr"
	"sluice/internal/stored"
	"sluice/record"
)

// A call is a compiled aggregate.
type call struct {
	function
	name      string // as it was written
	argument  *expr.Expr
	filter    *expr.Expr // nil if there is none
	distinct  bool
	separator string
	ifNone    record.Value
}

// An input is what one record gives to one call.
type input struct {
	value   record.Value // null for nothing
	wasText bool
}

func (c *call) read(r *record.Record, arena *record.Arena, in *input) (err error) {
	if c.filter != nil {
		if holds, err := c.filter.Holds(r, arena); !holds {
			*in = input{}
			return err
		}
	}
	in.value, err = c.argument.Eval(r, arena)
	kind := in.value.Kind()
	in.wasText = kind == record.KindText
	if err == nil && c.takes == expr.Number && kind != record.KindInt && kind != record.KindNull {
		in.value, err = expr.AsNumber(in.value)
	}
	return err
}

// A group is the records of one window that agree in GROUP BY.
type group struct {
	id      int64
	keys    []record.Value
	tallies []tally

	changed bool // it is in its window's list of such
	notes   int  // how many it has in the journal: itself, and then its held values
}

// readGroup computes all that r gives to its group, and changes no state. So a
// record that fails has no effect on any aggregate.
func (s *Step) readGroup(r *record.Record, arena *record.Arena) (err error) {
	s.key = s.key[:0]
	for i, key := range s.groupBy {
		if s.keys[i], err = key.Eval(r, arena); err != nil {
			return fmt.Errorf("grouping by %s: %w", s.groupFields[i], err)
		}
		s.key = stored.AppendKey(s.key, s.keys[i])
	}
	for i := range s.calls {
		if err := s.calls[i].read(r, arena, &s.inputs[i]); err != nil {
			return fmt.Errorf("computing %s: %w", s.calls[i].name, err)
		}
	}
	return nil
}

// addToGroup applies what readGroup computed.
func (s *Step) addToGroup(w *window) {
	g := w.byKey[string(s.key)]
	if g == nil {
		g = s.newGroup(w, s.newID())
	}
	if !g.changed {
		g.changed, w.changed = true, append(w.changed, g)
	}
	for i := range s.calls {
		c, t, in := &s.calls[i], &g.tallies[i], &s.inputs[i]
		if in.value.IsNull() || (c.distinct || c.lists) && !s.hold(w, c, t, in.value) {
			continue
		}
		t.count++
		t.sawText = t.sawText || in.wasText
		if c.add != nil {
			c.add(t, in.value)
		}
	}
}

// newGroup makes the group of s.key and s.keys.
func (s *Step) newGroup(w *window, id int64) *group {
	g := &group{id: id, keys: make([]record.Value, len(s.keys)), tallies: make([]tally, len(s.calls))}
	for i, v := range s.keys {
		g.keys[i] = own(v)
	}
	w.byKey[string(s.key)], w.groups = g, append(w.groups, g)
	s.grow(w, 1)
	return g
}

// hold keeps v in t, unless the call is DISTINCT and has seen it.
func (s *Step) hold(w *window, c *call, t *tally, v record.Value) bool {
	if t.held == nil {
		t.held = new(held)
	}
	if c.distinct && !s.isNew(&t.held.seen, v) {
		return false
	}
	if c.lists || s.journaled {
		t.held.values = append(t.held.values, own(v))
	}
	s.grow(w, 1)
	return true
}

// isNew adds v to a set, and reports whether it was not there.
func (s *Step) isNew(set *map[string]struct{}, v record.Value) bool {
	s.key = stored.AppendKey(s.key[:0], v)
	if _, seen := (*set)[string(s.key)]; seen {
		return false
	}
	if *set == nil {
		*set = make(map[string]struct{})
	}
	(*set)[string(s.key)] = struct{}{}
	return true
}

// results returns the fields that SELECT, HAVING and ORDER BY see of g.
func (s *Step) results(g *group, arena *record.Arena) []record.Field {
	fields := arena.Fields(len(s.groupFields))
	for i, v := range g.keys {
		fields = append(fields, record.Field{Name: s.groupFields[i], Value: v})
	}
	for i := range s.calls {
		c := &s.calls[i]
		v := c.ifNone
		if t := &g.tallies[i]; t.count > 0 {
			v = c.result(t, c.separator, arena)
		}
		fields = append(fields, record.Field{Name: c.name, Value: v})
	}
	return fields
}
