package regex

import "slices"

// A needle is literal text that a match holds.
type needle struct {
	text  string
	blind bool // to ASCII case
}

// needles is a choice: one of them is there. Nil says nothing.
type needles []needle

const (
	maxNeedles    = 64
	maxProduct    = 8  // of the choices in a row that are multiplied out
	maxNeedleSize = 64 // bytes, beyond which a needle is no more telling
)

// needlesOf returns all that n can match, if that is a short list, and else or
// besides the most telling needles of which any text that n matches in has one.
func needlesOf(n *node) (exact, required needles) {
	switch n.kind {
	case nodeChar:
		if r, blind, ok := n.literal(); ok {
			exact = needles{{string(r), blind}}
		}
		return exact, exact
	case nodeAnchor:
		return needles{{}}, nil
	case nodeLook:
		if !n.negated {
			_, required = needlesOf(n.subs[0])
		}
		return needles{{}}, required
	case nodeCapture, nodeAtomic:
		return needlesOf(n.subs[0])
	case nodeRepeat:
		if n.min > 0 {
			_, required = needlesOf(n.subs[0])
		}
		return nil, required
	case nodeAlternate:
		return needlesOfAny(n.subs)
	case nodeConcat:
		return needlesOfAll(n.subs)
	}
	return nil, nil
}

func needlesOfAny(branches []*node) (exact, required needles) {
	exact, required = needles{}, needles{}
	for _, branch := range branches {
		e, r := needlesOf(branch)
		if exact, required = exact.or(e), required.or(r); exact == nil && required == nil {
			break
		}
	}
	return exact, required
}

func needlesOfAll(items []*node) (exact, required needles) {
	row, whole := needles{{}}, true // what the latest items match together
	for _, item := range items {
		e, r := needlesOf(item)
		if longer := row.then(e); longer != nil {
			row = longer
		} else if row, whole = e, false; e == nil {
			row = needles{{}}
		}
		required = required.best(r).best(row)
	}
	if !whole {
		return nil, required
	}
	return row, required
}

func (ns needles) or(more needles) needles {
	if ns == nil || more == nil || len(ns)+len(more) > maxNeedles {
		return nil
	}
	for _, n := range more {
		if !slices.Contains(ns, n) {
			ns = append(ns, n)
		}
	}
	return ns
}

// then returns each of ns followed by each of next, or nil if that is too much.
func (ns needles) then(next needles) (product needles) {
	if len(ns)*len(next) > maxProduct || len(ns[0].text) >= maxNeedleSize {
		return nil
	}
	for _, a := range ns {
		for _, b := range next {
			product = append(product, needle{a.text + b.text, a.blind || b.blind})
		}
	}
	return product
}

// best returns the choice that is likely to turn away more lines for less work.
func (ns needles) best(other needles) needles {
	if other.shortest() > 0 && (ns == nil || other.worth() > ns.worth()) {
		return other
	}
	return ns
}

func (ns needles) worth() int { return 100 * ns.shortest() / (len(ns) + 2) }

func (ns needles) shortest() int {
	if len(ns) == 0 {
		return 0
	}
	return len(slices.MinFunc(ns, func(a, b needle) int { return len(a.text) - len(b.text) }).text)
}

func (n needle) finder() *finder {
	var words []word
	for i := range len(n.text) {
		words = appendByte(words, n.text[i], n.blind)
	}
	return newFinder(words)
}
