// Package jsonpath evaluates paths such as $.items[?(@.size > 10)].name over
// record values. The dialect is Jayway's, which NiFi uses, and not RFC 9535.
package jsonpath

import (
	"errors"
	"sync"

	"sluice/internal/jsontext"
	"sluice/record"
)

// Path is a compiled path. It is safe for concurrent use.
type Path struct {
	relative bool // it starts at @, the item that a filter is testing
	segments []segment
	call     *call // the function that ends it, if any

	// How many segments there are before the first that may select several values.
	single int
}

type segmentKind uint8

const (
	byName segmentKind = iota
	byIndex
	bySlice
	byWildcard
	byFilter
)

type segment struct {
	kind     segmentKind
	scan     bool // it follows .., and so applies at every depth
	names    []string
	indexes  []int
	from, to bound
	filter   condition
}

type bound struct {
	index int
	given bool
}

// Definite reports whether p names one value. Any other path yields a list.
func (p *Path) Definite() bool { return p.single == len(p.segments) || p.aggregates() }

// aggregates reports whether the function gets all matches at once, as in
// $..price.sum(). Otherwise it gets each in turn, as in $.rows[*].sum().
func (p *Path) aggregates() bool { return p.call != nil && len(p.segments) > 0 && p.segments[0].scan }

// maxSteps stops paths such as $..*..*..*, whose work is a power of the depth.
const maxSteps = 1 << 22

// ErrBudget means that a path was given up because it took too many steps.
var ErrBudget = errors.New("the path visits too many values of this document")

// Parse reads a JSON document into values that point into text and arena.
func Parse(text string, arena *record.Arena) (record.Value, error) {
	w := newWalker(record.Value{}, arena)
	defer w.release()
	v, _, err := w.parser.Parse(text, arena)
	return v, err
}

// Read returns what p selects in doc, which the result may point into. A path
// is not found if it is definite and selects nothing, if the definite part that
// it starts with runs into a missing name, or if its function has no answer.
func (p *Path) Read(doc record.Value, arena *record.Arena) (v record.Value, found bool, err error) {
	w := newWalker(doc, arena)
	defer w.release()
	v, found = w.read(p, &w.root)
	return v, found && w.err == nil, w.err
}

// A walker is the state of one evaluation.
type walker struct {
	root    record.Value
	arena   *record.Arena
	matches []*record.Value // a stack: a filter's own paths push above those of the outer one
	editing bool
	void    bool // the filter being run has met a scalar where it needs a list
	steps   int
	err     error
	parser  jsontext.Parser
}

var walkers = sync.Pool{New: func() any { return new(walker) }}

func newWalker(root record.Value, arena *record.Arena) *walker {
	w := walkers.Get().(*walker)
	w.root, w.arena, w.matches, w.editing, w.steps, w.err = root, arena, w.matches[:0], false, 0, nil
	return w
}

func (w *walker) release() { walkers.Put(w) }

// spend counts a step, and reports whether the walk may go on.
func (w *walker) spend() bool {
	if w.steps++; w.steps > maxSteps {
		w.err = ErrBudget
	}
	return w.err == nil
}

func (w *walker) read(p *Path, current *record.Value) (record.Value, bool) {
	if !p.relative {
		current = &w.root
	}
	base, editing := len(w.matches), w.editing
	w.editing = false
	found := w.walk(p, 0, current)
	matches := w.matches[base:]
	w.matches, w.editing = w.matches[:base], editing
	if !found || len(matches) == 0 && p.single == len(p.segments) {
		return record.Value{}, false
	}
	if p.single == len(p.segments) {
		return w.finish(p, *matches[0])
	}
	values := w.arena.Values(len(matches))
	for _, match := range matches {
		values = append(values, *match)
	}
	if p.aggregates() {
		return w.finish(p, record.List(values))
	}
	for i := range values {
		if values[i], found = w.finish(p, values[i]); !found {
			return record.Value{}, false
		}
	}
	return record.List(values), true
}

// walk pushes what the segments from i on select in at. It returns false if
// the path is broken before it has branched.
func (w *walker) walk(p *Path, i int, at *record.Value) bool {
	switch {
	case !w.spend():
		return false
	case i == len(p.segments):
		w.matches = append(w.matches, at)
		return true
	case p.segments[i].scan:
		w.scan(p, i, at)
		return true
	}
	return w.apply(p, i, at) || i > p.single
}

func (w *walker) scan(p *Path, i int, at *record.Value) {
	fields, items := at.Map(), at.List()
	switch s := &p.segments[i]; {
	case !w.spend():
		return
	case s.kind == byFilter && at.Kind() != record.KindMap: // the maps in a list get their turn below
	case s.kind == byName && p.ends(i) && !hasAll(fields, s.names):
	default:
		w.apply(p, i, at)
	}
	for j := range fields {
		w.scan(p, i, &fields[j].Value)
	}
	for j := range items {
		w.scan(p, i, &items[j])
	}
}

func hasAll(fields []record.Field, names []string) bool {
	for _, name := range names {
		if record.IndexExact(fields, name) < 0 {
			return false
		}
	}
	return true
}

// apply runs segment i on at alone. It returns false if at does not suit it.
func (w *walker) apply(p *Path, i int, at *record.Value) bool {
	s, fields, items := &p.segments[i], at.Map(), at.List()
	switch s.kind {
	case byName:
		return at.Kind() == record.KindMap && w.names(p, i, fields)
	case byIndex:
		for _, index := range s.indexes {
			if !w.item(p, i, items, index) {
				return false
			}
		}
	case bySlice:
		for index, end := s.span(len(items)); index < end; index++ {
			w.item(p, i, items, index)
		}
	case byWildcard:
		for j := range fields {
			w.walk(p, i+1, &fields[j].Value)
		}
		for j := range items {
			w.walk(p, i+1, &items[j])
		}
		return true
	case byFilter:
		if at.Kind() == record.KindMap {
			return !w.accepts(s.filter, at) || w.walk(p, i+1, at)
		}
		for j := range items {
			if w.accepts(s.filter, &items[j]) {
				w.walk(p, i+1, &items[j])
			}
		}
	}
	return at.Kind() == record.KindList
}

func (w *walker) names(p *Path, i int, fields []record.Field) bool {
	names := p.segments[i].names
	if len(names) > 1 && p.ends(i) && !w.editing {
		// At the end of a path, several names make one smaller map.
		picked := w.arena.Fields(len(names))
		for _, name := range names {
			if j := record.IndexExact(fields, name); j >= 0 {
				picked = record.Set(picked, name, fields[j].Value)
			}
		}
		return w.walk(p, i+1, &append(w.arena.Values(1), record.Map(picked))[0])
	}
	for _, name := range names {
		j := record.IndexExact(fields, name)
		if (j < 0 || !w.walk(p, i+1, &fields[j].Value)) && len(names) == 1 {
			return false
		}
	}
	return true
}

// ends reports whether the matches of segment i go no further one by one.
func (p *Path) ends(i int) bool { return i == len(p.segments)-1 && (p.call == nil || p.aggregates()) }

// item counts a negative index from the end. One out of range selects nothing.
func (w *walker) item(p *Path, i int, items []record.Value, index int) bool {
	if index < 0 {
		index += len(items)
	}
	return index < 0 || index >= len(items) || w.walk(p, i+1, &items[index])
}

// span returns the indexes of a slice. With both bounds given, Jayway counts
// from one to the other as they are: [-2:1] is the last two and the first.
func (s *segment) span(length int) (from, to int) {
	switch {
	case s.from.given && s.to.given:
		return max(s.from.index, -length), min(s.to.index, length)
	case s.from.index < 0:
		return max(length+s.from.index, 0), length
	case s.to.index < 0:
		return 0, length + s.to.index
	case s.to.given:
		return 0, min(s.to.index, length)
	}
	return s.from.index, length
}
