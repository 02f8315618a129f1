// Package keyed is the memory of steps that remember something about each key:
// a bounded table, and the compact binary form in which it is stored.
package keyed

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"

	"sluice/component"
	"sluice/internal/stored"
)

// Key is a digest of what the user keys by, so that long keys cost no more than short ones.
type Key [16]byte

// Entry is a key and what is known of it. It is valid until it is removed.
type Entry[V any] struct {
	Value V

	key          Key
	rank         uint64 // the order of age, for Restore
	older, newer *Entry[V]
	changed      bool // it is in Table.changed
	stored       bool // Changes has returned it
}

// Newer returns the entry that is next in age, or nil.
func (e *Entry[V]) Newer() *Entry[V] { return e.newer }

// Table holds entries in order of age, and knows which have changed. Removed
// entries are used again, so the steady state allocates nothing, and it stays
// bounded even if Changes is never called.
type Table[V any] struct {
	limit          int
	entries        map[Key]*Entry[V]
	oldest, newest *Entry[V]
	spare          *Entry[V] // linked by newer
	rank           uint64

	changed []*Entry[V]
	removed []Key // that were stored
}

// NewTable returns a table for at most limit keys.
func NewTable[V any](limit int) *Table[V] {
	return &Table[V]{limit: limit, entries: map[Key]*Entry[V]{}}
}

// Get returns the entry of key, or nil.
func (t *Table[V]) Get(key Key) *Entry[V] { return t.entries[key] }

// Oldest returns the entry that was added or renewed longest ago, or nil.
func (t *Table[V]) Oldest() *Entry[V] { return t.oldest }

// Add makes the newest entry, for a key that has none. If the table is full it
// forgets the oldest, after showing it to evict.
func (t *Table[V]) Add(key Key, value V, evict func(*Entry[V])) *Entry[V] {
	for len(t.entries) >= t.limit {
		evict(t.oldest)
		t.Remove(t.oldest)
	}
	e := t.spare
	if e == nil {
		e = new(Entry[V])
	}
	t.spare = e.newer
	e.key, e.Value, t.entries[key] = key, value, e
	t.link(e)
	t.Touch(e)
	return e
}

// Touch notes that the value of e has changed.
func (t *Table[V]) Touch(e *Entry[V]) {
	if !e.changed {
		e.changed, t.changed = true, append(t.changed, e)
	}
}

// Renew makes e the newest entry.
func (t *Table[V]) Renew(e *Entry[V]) {
	t.unlink(e)
	t.link(e)
	t.Touch(e)
}

// Remove forgets e.
func (t *Table[V]) Remove(e *Entry[V]) {
	t.unlink(e)
	delete(t.entries, e.key)
	if e.stored {
		t.removed = append(t.removed, e.key)
	}
	*e = Entry[V]{changed: e.changed, newer: t.spare}
	t.spare = e
}

func (t *Table[V]) link(e *Entry[V]) {
	t.rank++
	e.rank, e.older, e.newer = t.rank, t.newest, nil
	if t.newest == nil {
		t.oldest = e
	} else {
		t.newest.newer = e
	}
	t.newest = e
}

func (t *Table[V]) unlink(e *Entry[V]) {
	if e.older == nil {
		t.oldest = e.newer
	} else {
		e.older.newer = e.newer
	}
	if e.newer == nil {
		t.newest = e.older
	} else {
		e.newer.older = e.older
	}
}

func (k Key) name() string { return base64.RawURLEncoding.EncodeToString(k[:]) }

// Changes returns a note for each key that changed since the last call: the
// version, the entry's rank, and what appendValue adds.
func (t *Table[V]) Changes(appendValue func([]byte, *V) []byte) component.Notes {
	notes := make(component.Notes, len(t.removed)+len(t.changed))
	for _, key := range t.removed {
		notes[key.name()] = nil
	}
	var scratch []byte
	for _, e := range t.changed {
		if e.changed = false; e.rank == 0 {
			continue // it has been removed since
		}
		scratch = appendValue(stored.AppendInt(append(scratch[:0], Version), int64(e.rank)), &e.Value)
		notes[e.key.name()], e.stored = slices.Clone(scratch), true
	}
	t.changed, t.removed = t.changed[:0], t.removed[:0]
	return notes
}

// Restore fills an empty table from what Changes returned. It passes over notes
// whose names are not keys, so a step can keep notes of its own beside them.
func (t *Table[V]) Restore(notes component.Notes, readValue func(*stored.Reader) V) error {
	var entries []*Entry[V]
	for name, note := range notes {
		key, err := base64.RawURLEncoding.DecodeString(name)
		if err != nil || len(key) != len(Key{}) {
			continue
		}
		r := stored.Open(note, Version)
		e := &Entry[V]{key: Key(key), rank: uint64(r.Int()), stored: true}
		if e.Value = readValue(r); r.Err() != nil {
			return fmt.Errorf("key %s: %w", name, r.Err())
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b *Entry[V]) int { return cmp.Compare(a.rank, b.rank) })
	for _, e := range entries {
		t.entries[e.key], t.rank = e, e.rank-1 // so that link leaves its rank as stored
		t.link(e)
	}
	return nil
}
