package regex

import "unicode/utf8"

// A node is a piece of a parsed pattern. Dialects and flags are gone by now:
// the parser has spelled out what they mean.
type node struct {
	kind nodeKind
	subs []*node // one, except for a concatenation or an alternation

	runes    runeSet   // nodeChar
	min, max int       // nodeRepeat; max may be unbounded
	lazy     bool      // nodeRepeat
	group    int       // nodeCapture
	anchor   anchor    // nodeAnchor
	behind   bool      // nodeLook
	negated  bool      // nodeLook
	ref      reference // nodeBackref
}

type nodeKind uint8

const (
	nodeConcat nodeKind = iota // of nothing, it matches the empty text
	nodeAlternate
	nodeChar
	nodeRepeat
	nodeCapture
	nodeAtomic
	nodeLook
	nodeAnchor
	nodeBackref
)

// unbounded is more than any count, and safe to add to an offset.
const unbounded = 1 << 30

func wrap(kind nodeKind, subs ...*node) *node { return &node{kind: kind, subs: subs} }
func char(runes runeSet) *node                { return &node{kind: nodeChar, runes: runes} }
func anchored(a anchor) *node                 { return &node{kind: nodeAnchor, anchor: a} }

// join is wrap for lists. It leaves out the levels that group without meaning,
// so that literals meet across the borders of grok references.
func join(kind nodeKind, subs []*node) *node {
	if len(subs) == 1 {
		return subs[0]
	}
	n := &node{kind: kind, subs: make([]*node, 0, len(subs))}
	for _, sub := range subs {
		if sub.kind == kind {
			n.subs = append(n.subs, sub.subs...)
		} else {
			n.subs = append(n.subs, sub)
		}
	}
	return n
}

// width returns the fewest and the most characters that n can match.
func (n *node) width() (fewest, most int) {
	switch n.kind {
	case nodeChar:
		return 1, 1
	case nodeLook, nodeAnchor:
		return 0, 0
	case nodeBackref:
		return 0, unbounded
	case nodeRepeat:
		lo, hi := n.subs[0].width()
		return min(lo*n.min, unbounded), min(hi*n.max, unbounded)
	case nodeAlternate:
		fewest = unbounded
		for _, sub := range n.subs {
			lo, hi := sub.width()
			fewest, most = min(fewest, lo), max(most, hi)
		}
	default:
		for _, sub := range n.subs {
			lo, hi := sub.width()
			fewest, most = min(fewest+lo, unbounded), min(most+hi, unbounded)
		}
	}
	return fewest, most
}

// literal returns the one character that n matches. If blind is set, that is
// an ASCII letter in either case.
func (n *node) literal() (r rune, blind, ok bool) {
	set := n.runes
	switch {
	case len(set) == 1 && set[0].lo == set[0].hi:
		// U+FFFD also stands for every byte that is not UTF-8.
		return set[0].lo, false, set[0].lo != utf8.RuneError && utf8.ValidRune(set[0].lo)
	case len(set) == 2 && set[0].lo == set[0].hi && isLetter(set[0].lo):
		lower := set[0].lo + caseBit
		return lower, true, lower <= 'z' && set[1] == runeRange{lower, lower}
	}
	return 0, false, false
}

// caseBit is the difference between the two cases of an ASCII letter.
const caseBit = 'a' - 'A'

func isLetter[T byte | rune](c T) bool { return 'a' <= c|caseBit && c|caseBit <= 'z' }
func isDigit(c byte) bool              { return '0' <= c && c <= '9' }
