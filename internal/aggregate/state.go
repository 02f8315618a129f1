package aggregate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/stored"
	"sluice/record"
)

// The state is one note for each group and row, so that a commit holds only what
// changed. A note's key is the id of its owner and a part number, and its value
// is the version, one of the kinds below, and what the kind lists.
//
// Users' state must open in every later release: to change a layout, raise the
// version and go on reading the old one.
const stateVersion = 1

const (
	noteClock   = 'c' // the time of the last record; its id is 0
	noteGroup   = 'g' // the newest time in its window, the keys, and the tallies
	noteValues  = 'v' // for each call, the values that the group came to hold since its last part
	noteWaiting = 'w' // a row of an open window: the newest time in that, the fields, and the sort keys
	noteReady   = 'r' // a row of a closed window: its time, and the fields
)

func noteKey(id int64, part int) string { return strconv.FormatInt(id, 10) + "." + strconv.Itoa(part) }

func newNote(kind byte) []byte { return append(make([]byte, 0, 64), stateVersion, kind) }

func (s *Step) forgetGroup(g *group) {
	for part := range g.notes {
		s.forgotten = append(s.forgotten, noteKey(g.id, part))
	}
}

func (s *Step) forgetRow(r *row) {
	if r.stored {
		r.stored, s.forgotten = false, append(s.forgotten, noteKey(r.id, 0))
	}
}

// Changes implements component.Stateful.
func (s *Step) Changes() (component.Notes, bool) {
	notes := make(component.Notes)
	for _, key := range s.forgotten {
		notes[key] = nil
	}
	s.forgotten = nil
	if !s.previous.Equal(s.storedPrevious) || !s.closedAt.Equal(s.storedClosedAt) {
		s.storedClosedAt = s.closedAt
		s.storedPrevious, notes[noteKey(0, 0)] = s.previous, stored.AppendTime(stored.AppendTime(newNote(noteClock), s.previous), s.closedAt)
	}
	for _, w := range s.windows {
		for _, g := range w.changed {
			storeGroup(notes, w, g)
		}
		for _, r := range w.added {
			if !r.evicted {
				storeRow(notes, noteWaiting, w.newest, r)
			}
		}
		w.changed, w.added = w.changed[:0], nil
	}
	for _, r := range slices.Backward(s.ready) {
		if r.stored { // and so are all before it
			break
		}
		storeRow(notes, noteReady, r.time, r)
	}
	return notes, len(s.windows) > 0 || len(s.ready) > 0
}

func storeGroup(notes component.Notes, w *window, g *group) {
	note := stored.AppendTime(newNote(noteGroup), w.newest)
	for _, v := range g.keys {
		note = stored.AppendValue(note, v)
	}
	for i := range g.tallies {
		note = g.tallies[i].append(note)
	}
	notes[noteKey(g.id, 0)], g.notes, g.changed = note, max(g.notes, 1), false

	// Held values only grow. Storing them all each time would take quadratic time.
	if !slices.ContainsFunc(g.tallies, func(t tally) bool { return t.held != nil && t.held.stored < len(t.held.values) }) {
		return
	}
	note = newNote(noteValues)
	for _, t := range g.tallies {
		var fresh []record.Value
		if h := t.held; h != nil {
			fresh, h.stored = h.values[h.stored:], len(h.values)
		}
		note = stored.AppendValue(note, record.List(fresh))
	}
	notes[noteKey(g.id, g.notes)] = note
	g.notes++
}

func storeRow(notes component.Notes, kind byte, at time.Time, r *row) {
	note := stored.AppendText(stored.AppendTime(newNote(kind), at), r.fields)
	for _, key := range r.keys {
		note = stored.AppendValue(note, key.Value)
	}
	notes[noteKey(r.id, 0)], r.stored = note, true
}

// The flags of a stored tally. Most tallies are only a count.
const (
	hasWholes = 1 << iota
	hasFloats
	hasChoice
	sawFloat
	sawText
)

func (t *tally) append(dst []byte) []byte {
	var flags byte
	for i, set := range [...]bool{t.high|t.low != 0, t.floats != 0 || t.squares != 0, t.choice != nil, t.sawFloat, t.sawText} {
		if set {
			flags |= 1 << i
		}
	}
	dst = stored.AppendInt(append(dst, flags), t.count)
	if flags&hasWholes != 0 {
		dst = stored.AppendInt(stored.AppendInt(dst, int64(t.high)), int64(t.low))
	}
	if flags&hasFloats != 0 {
		dst = stored.AppendFloat(stored.AppendFloat(dst, t.floats), t.squares)
	}
	if flags&hasChoice != 0 {
		dst = stored.AppendValue(dst, t.choice.key.Value)
	}
	return dst
}

func (t *tally) read(d *stored.Reader) {
	flags := d.Byte()
	t.count, t.sawFloat, t.sawText = d.Int(), flags&sawFloat != 0, flags&sawText != 0
	if flags&hasWholes != 0 {
		t.high, t.low = uint64(d.Int()), uint64(d.Int())
	}
	if flags&hasFloats != 0 {
		t.floats, t.squares = d.Float(), d.Float()
	}
	if flags&hasChoice != 0 {
		t.choose(d.Value(nil))
	}
}

// Restore implements component.Stateful.
func (s *Step) Restore(notes component.Notes) error {
	keys := slices.SortedFunc(maps.Keys(notes), func(a, b string) int {
		return cmp.Or(cmp.Compare(noteID(a), noteID(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	for _, key := range keys {
		d := stored.Open(notes[key], stateVersion)
		s.lastID = noteID(key)
		if s.restore(d); d.More() {
			d.Fail()
		}
		if err := d.Err(); err != nil {
			return fmt.Errorf("cannot read note %s of this query's state: %w", key, err)
		}
	}
	for _, w := range s.windows {
		w.added = nil
	}
	return nil
}

func noteID(key string) int64 {
	digits, _, _ := strings.Cut(key, ".")
	id, _ := strconv.ParseInt(digits, 10, 64) // noteKey wrote it
	return id
}

// restore reads a note of s.lastID.
func (s *Step) restore(d *stored.Reader) {
	switch d.Byte() {
	case noteClock:
		s.previous = d.Time()
		if d.More() {
			s.closedAt = d.Time()
		}
		s.storedPrevious, s.storedClosedAt = s.previous, s.closedAt
	case noteGroup:
		w := s.windowOf(d.Time())
		s.key = s.key[:0]
		for i := range s.keys {
			s.keys[i] = d.Value(nil)
			s.key = stored.AppendKey(s.key, s.keys[i])
		}
		g := s.newGroup(w, s.lastID)
		for i := range g.tallies {
			g.tallies[i].read(d)
		}
		g.notes = 1
	case noteValues:
		s.restoreValues(d)
	case noteWaiting:
		w, r := s.windowOf(d.Time()), &row{fields: d.Text()}
		for i := range s.sortKeys {
			s.sortKeys[i] = expr.NewSortKey(d.Value(nil))
		}
		if r = s.addRow(w, r.decode(nil).Map(), s.lastID, nil); r != nil {
			r.stored = true
		}
	case noteReady:
		s.ready = append(s.ready, &row{id: s.lastID, time: d.Time(), fields: d.Text(), stored: true})
	default:
		d.Fail()
	}
}

// restoreValues adds to the group that was restored last.
func (s *Step) restoreValues(d *stored.Reader) {
	w := s.current
	if w == nil || len(w.groups) == 0 {
		d.Fail()
		return
	}
	g := w.groups[len(w.groups)-1]
	for i := range g.tallies {
		t := &g.tallies[i]
		for _, v := range d.Value(nil).List() {
			s.hold(w, &s.calls[i], t, v)
			t.held.stored++
		}
	}
	g.notes++
}
