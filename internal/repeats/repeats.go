// Package repeats makes lists of the values of names that repeat, as XML tags
// and the keys of key=value text may.
package repeats

import "sluice/record"

// maxSearched is the number of names beyond which a map beats a search.
const maxSearched = 64

// Merger is the scratch space of Merge. The zero value is ready, for one
// goroutine at a time.
type Merger struct {
	groupOf []int32 // for each field
	groups  []group
	index   map[string]int32
}

type group struct {
	name  string
	count int
	items []record.Value
}

// Merge returns fields with each name once, where it first was. A name that
// repeats has the list of its values. The result may overwrite fields.
func (m *Merger) Merge(fields []record.Field, arena *record.Arena) []record.Field {
	if len(fields) < 2 || len(fields) == 2 && fields[0].Name != fields[1].Name {
		return fields
	}
	return m.merge(fields, arena)
}

func (m *Merger) merge(fields []record.Field, arena *record.Arena) []record.Field {
	same := 1
	for same < len(fields) && fields[same].Name == fields[0].Name {
		same++
	}
	if same == len(fields) { // a plain list, which needs no bookkeeping
		items := arena.Values(same)[:same]
		for i := range items {
			items[i] = fields[i].Value
		}
		fields[0].Value = record.List(items)
		return fields[:1]
	}
	m.groupOf, m.groups = m.groupOf[:0], m.groups[:0]
	var g int32
	for i := range fields {
		if i == 0 || fields[i].Name != fields[i-1].Name {
			g = m.find(fields[i].Name)
		}
		m.groups[g].count++
		m.groupOf = append(m.groupOf, g)
	}
	if len(m.groups) > maxSearched {
		clear(m.index)
	}
	if len(m.groups) == len(fields) {
		return fields
	}
	for i, at := range m.groupOf {
		g, value := &m.groups[at], fields[i].Value
		if g.count > 1 {
			if g.items == nil {
				g.items = arena.Values(g.count)
			}
			if g.items = append(g.items, value); len(g.items) < g.count {
				continue
			}
			value = record.List(g.items)
		}
		fields[at] = record.Field{Name: g.name, Value: value} // at <= i, so it has been read
	}
	return fields[:len(m.groups)]
}

// find returns the group of name, which it starts if there is none.
func (m *Merger) find(name string) int32 {
	for i := range min(len(m.groups), maxSearched) {
		if m.groups[i].name == name {
			return int32(i)
		}
	}
	next := int32(len(m.groups))
	if next >= maxSearched {
		if at, ok := m.index[name]; ok {
			return at
		}
		if m.index == nil {
			m.index = map[string]int32{}
		}
		m.index[name] = next
	}
	m.groups = append(m.groups, group{name: name})
	return next
}
