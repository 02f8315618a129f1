package regex

import (
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A runeSet is a set of characters, as sorted ranges that do not touch.
// Its methods leave the receiver alone.
type runeSet []runeRange

type runeRange struct{ lo, hi rune }

func single(r rune) runeSet { return runeSet{{r, r}} }

// ranges makes a set from the first and last characters of each range: "09af".
func ranges(ends string) runeSet {
	var set runeSet
	for r := []rune(ends); len(r) > 0; r = r[2:] {
		set = append(set, runeRange{r[0], r[1]})
	}
	return normalize(set)
}

func fromTables(tables ...*unicode.RangeTable) runeSet {
	var set runeSet
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			set = append(set, runeRange{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			set = append(set, runeRange{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return normalize(set)
}

// normalize makes a set of any list of ranges, in place.
func normalize(list []runeRange) runeSet {
	slices.SortFunc(list, func(a, b runeRange) int { return cmp.Compare(a.lo, b.lo) })
	set := list[:0]
	for _, r := range list {
		if last := len(set) - 1; last >= 0 && r.lo <= set[last].hi+1 {
			set[last].hi = max(set[last].hi, r.hi)
		} else {
			set = append(set, r)
		}
	}
	return set
}

func (s runeSet) union(t runeSet) runeSet     { return normalize(slices.Concat(s, t)) }
func (s runeSet) intersect(t runeSet) runeSet { return s.negate().union(t.negate()).negate() }

func (s runeSet) negate() runeSet {
	rest := make(runeSet, 0, len(s)+1)
	next := rune(0)
	for _, r := range s {
		if r.lo > next {
			rest = append(rest, runeRange{next, r.lo - 1})
		}
		next = r.hi + 1
	}
	if next <= unicode.MaxRune {
		rest = append(rest, runeRange{next, unicode.MaxRune})
	}
	return rest
}

func (s runeSet) isASCII() bool { return len(s) == 0 || s[len(s)-1].hi < utf8.RuneSelf }

func (s runeSet) has(r rune) bool {
	some, _ := s.covers(r, r)
	return some
}

// covers reports whether s has some, and whether all, of the characters lo to hi.
func (s runeSet) covers(lo, hi rune) (some, all bool) {
	i, j := 0, len(s)
	for i < j {
		if mid := (i + j) / 2; s[mid].hi < lo {
			i = mid + 1
		} else {
			j = mid
		}
	}
	if i == len(s) {
		return false, false
	}
	return s[i].lo <= hi, s[i].lo <= lo && hi <= s[i].hi
}

// folding says which letters match in either case.
type folding uint8

const (
	foldNone folding = iota
	foldASCII
	foldUnicode
)

// fold adds the other cases of the letters in s.
func (s runeSet) fold(f folding) runeSet {
	if f == foldNone {
		return s
	}
	list := slices.Clone(s)
	for _, cased := range unicode.CaseRanges {
		if f == foldASCII && cased.Lo >= utf8.RuneSelf {
			break
		}
		if some, _ := s.covers(rune(cased.Lo), rune(cased.Hi)); !some {
			continue
		}
		for r := rune(cased.Lo); r <= rune(cased.Hi); r++ {
			for other := unicode.SimpleFold(r); other != r && s.has(r); other = unicode.SimpleFold(other) {
				// The Kelvin sign is not a k here, so that ASCII words stay ASCII.
				if (other < utf8.RuneSelf) == (r < utf8.RuneSelf) {
					list = append(list, runeRange{other, other})
				}
			}
		}
	}
	return normalize(list)
}
