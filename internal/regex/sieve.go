package regex

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// A sieve finds the stretches of a text in which a match may start, for one
// table look-up a byte. It is a deterministic automaton for a looser pattern:
// one without anchors, look-arounds or upper counts, and cut short where the
// states run out. So it lets through more than matches, but never less.
type sieve struct {
	column [256]uint8 // bytes that the pattern cannot tell apart share a column
	next   []uint16   // rows of columns; a state is the offset of its row
}

// Two states have fixed numbers.
const (
	idle  = 0         // no match is under way
	maybe = 1<<16 - 1 // one may be complete
)

const (
	maxSieveStates = 250
	maxSievePlaces = 4000
	maxSieveCopies = 8 // of the body of a counted repeat
)

// scan reads s from pos. If a match may start at or after pos, then none starts
// before start, and until is how far it has read. Otherwise start is -1.
func (sv *sieve) scan(s string, pos int) (start, until int) {
	start = pos
	for state, next := idle, sv.next; pos < len(s); {
		state = int(next[state+int(sv.column[s[pos]])])
		pos++
		if state == maybe {
			return start, pos
		}
		if state == idle {
			start = pos
		}
	}
	return -1, pos
}

// A place is a state of the nondeterministic automaton that a sieve is made
// from. It moves on at one of its bytes, or at once if it has none.
type place struct {
	bytes *byteSet
	next  []int
}

// accepted is the place at the end of the pattern.
const accepted = 0

type sieveBuilder struct {
	places  []place
	classes classCache
	sets    []byteSet // those of the places, once each
	seen    []int     // by place: the last round of reach that met it
	round   int
}

// newSieve returns nil if a match could start anywhere.
func newSieve(tree *node) *sieve {
	b := &sieveBuilder{places: []place{accepted: {}}, classes: make(classCache)}
	entry := b.node(tree, accepted)
	b.seen = make([]int, len(b.places))
	starts := b.reach([]int{entry})
	if starts == nil {
		return nil
	}

	// A state is the places reached by at least one byte, so idle has none.
	sv := new(sieve)
	samples := b.columns(&sv.column)
	states, numbers := [][]int{idle: nil}, map[string]int{"": idle}
	for i := 0; i < len(states); i++ {
		from := slices.Concat(starts, states[i])
		for _, sample := range samples {
			to, ok := b.step(from, sample)
			key := stateKey(to)
			number, known := numbers[key]
			switch {
			case !ok || !known && len(states) == maxSieveStates:
				number = maybe
			case !known:
				number = len(states) * len(samples)
				states, numbers[key] = append(states, to), number
			}
			sv.next = append(sv.next, uint16(number))
		}
	}
	return sv
}

func stateKey(places []int) string {
	var key []byte
	for _, p := range places {
		key = binary.AppendUvarint(key, uint64(p))
	}
	return string(key)
}

func (b *sieveBuilder) add(bytes *byteSet, next ...int) int {
	b.places = append(b.places, place{bytes, next})
	return len(b.places) - 1
}

// take returns a place that goes to next at one of bytes.
func (b *sieveBuilder) take(bytes byteSet, next int) int {
	if !slices.Contains(b.sets, bytes) {
		b.sets = append(b.sets, bytes)
	}
	return b.add(&bytes, next)
}

// loop returns a place that goes through body any number of times, and then to next.
func (b *sieveBuilder) loop(next int, body func(head int) int) int {
	head := b.add(nil, next)
	again := body(head)
	b.places[head].next = append(b.places[head].next, again)
	return head
}

// node returns the first place of n, given the one that follows it.
func (b *sieveBuilder) node(n *node, next int) int {
	if len(b.places) > maxSievePlaces {
		return accepted
	}
	switch n.kind {
	case nodeAnchor, nodeLook:
		return next
	case nodeBackref:
		return accepted
	case nodeChar:
		return b.char(n.runes, next)
	case nodeAlternate:
		var branches []int
		for _, sub := range n.subs {
			branches = append(branches, b.node(sub, next))
		}
		return b.add(nil, branches...)
	case nodeRepeat:
		body := func(next int) int { return b.node(n.subs[0], next) }
		copies := min(n.min, maxSieveCopies)
		if n.max > copies+1 {
			next = b.loop(next, body)
		} else if n.max > copies {
			next = b.add(nil, body(next), next)
		}
		for range copies {
			next = body(next)
		}
		return next
	}
	for _, sub := range slices.Backward(n.subs) {
		next = b.node(sub, next)
	}
	return next
}

// char spells out a few characters beyond ASCII, such as the cases of a letter.
// Of more than that it tests only the first byte.
func (b *sieveBuilder) char(runes runeSet, next int) int {
	const few = 4
	many := len(runes) > few || slices.ContainsFunc(runes, func(r runeRange) bool { return r.hi-r.lo >= few })
	switch {
	case runes.isASCII():
		return b.take(b.classes.get(runes).first, next)
	case many || runes.has(utf8.RuneError):
		rest := b.loop(next, func(head int) int { return b.take(continuationBytes, head) })
		return b.take(b.classes.get(runes).first, rest)
	}
	var spellings []int
	for _, span := range runes {
		for r := span.lo; r <= span.hi; r++ {
			first := next
			for _, c := range slices.Backward(utf8.AppendRune(nil, r)) {
				first = b.take(byteSet{}.with(int(c)), first)
			}
			spellings = append(spellings, first)
		}
	}
	return b.add(nil, spellings...)
}

// columns sorts the bytes into columns, and returns one byte of each.
func (b *sieveBuilder) columns(column *[256]uint8) (samples []int) {
	for c := range column {
		i := slices.IndexFunc(samples, func(sample int) bool {
			return !slices.ContainsFunc(b.sets, func(set byteSet) bool { return set.has(c) != set.has(sample) })
		})
		if i < 0 {
			i, samples = len(samples), append(samples, c)
		}
		column[c] = uint8(i)
	}
	return samples
}

// step returns the places that c leads to. It is not ok if one is the end.
func (b *sieveBuilder) step(from []int, c int) (to []int, ok bool) {
	for _, p := range from {
		if b.places[p].bytes.has(c) {
			to = append(to, b.places[p].next...)
		}
	}
	if to == nil {
		return nil, true
	}
	to = b.reach(to)
	return to, to != nil
}

// reach follows the moves that take no byte, and returns in order the places
// that wait for one, or nil if it meets the end of the pattern.
func (b *sieveBuilder) reach(todo []int) (waiting []int) {
	for b.round++; len(todo) > 0; {
		p := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		switch {
		case p == accepted:
			return nil
		case b.seen[p] == b.round:
		case b.places[p].bytes != nil:
			waiting = append(waiting, p)
		default:
			todo = append(todo, b.places[p].next...)
		}
		b.seen[p] = b.round
	}
	slices.Sort(waiting)
	return waiting
}
