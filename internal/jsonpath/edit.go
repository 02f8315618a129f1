package jsonpath

import (
	"errors"
	"slices"
	"time"

	"sluice/record"
)

// An Edit is a change to each value that a path selects.
type Edit uint8

// The edits.
const (
	Set    Edit = iota // replace it
	Add                // append to it, a list
	Put                // set a key in it, a map
	Delete             // take it out of its list or map
)

// The ways in which an edit can miss.
var (
	ErrNotFound   = errors.New("the path is not in the document")
	ErrUnsuitable = errors.New("the path selects a value that cannot be changed in this way")
)

// deleted marks the values to sweep out. No JSON text parses to a time.
var deleted = record.Time(time.Time{})

// Edit returns doc with the edit made. It changes doc in place, so doc must come
// straight from Parse. Only Put uses key, and Delete uses no value.
func (p *Path) Edit(doc record.Value, edit Edit, key string, value record.Value, arena *record.Arena) (record.Value, error) {
	w := newWalker(doc, arena)
	defer w.release()
	w.editing = true
	found := w.walk(p, 0, &w.root)
	switch {
	case w.err != nil:
		return doc, w.err
	case p.call != nil:
		return doc, ErrUnsuitable
	case !found || len(w.matches) == 0:
		return doc, ErrNotFound
	}
	// Inner matches come later and must go first, since adding copies the outer list.
	for _, at := range slices.Backward(w.matches) {
		switch {
		case edit == Set && at != &w.root:
			*at = value
		case edit == Delete && at != &w.root:
			*at = deleted
		case edit == Add && at.Kind() == record.KindList:
			*at = extended(arena, *at, value)
		case edit == Put && at.Kind() == record.KindMap:
			*at = record.Map(record.Set(append(arena.Fields(len(at.Map())+1), at.Map()...), key, value))
		case !at.IsNull() || at == &w.root:
			return doc, ErrUnsuitable
		}
	}
	if edit == Delete {
		sweep(&w.root)
	}
	return w.root, nil
}

// sweep removes what is marked as deleted below v, and reports whether v is so marked.
func sweep(v *record.Value) bool {
	switch v.Kind() {
	case record.KindList:
		items, kept := v.List(), v.List()[:0]
		for i := range items {
			if !sweep(&items[i]) {
				kept = append(kept, items[i])
			}
		}
		*v = record.List(kept)
	case record.KindMap:
		fields, kept := v.Map(), v.Map()[:0]
		for i := range fields {
			if !sweep(&fields[i].Value) {
				kept = append(kept, fields[i])
			}
		}
		*v = record.Map(kept)
	}
	return v.Kind() == deleted.Kind()
}
