package avro

import (
	"slices"
	"sort"
)

// A sender's numbers arrive nearly in order, so they soon merge into one range. Gaps
// last where records went to another receiver, and then only the highest ranges are kept.
const maxRanges = 1024

// ranges is a set of numbers, as ascending intervals that do not touch.
type ranges []interval

// interval is the numbers from one up to, but not including, another.
type interval struct{ from, to int64 }

// find returns the first interval that holds n, ends just before it, or lies above it.
func (r ranges) find(n int64) int {
	return sort.Search(len(r), func(i int) bool { return r[i].to >= n })
}

func (r ranges) has(n int64) bool {
	i := r.find(n)
	return i < len(r) && r[i].from <= n && n < r[i].to
}

// add reports whether n is new.
func (r *ranges) add(n int64) bool {
	s, i := *r, r.find(n)
	switch {
	case i == len(s) || n < s[i].from-1:
		s = slices.Insert(s, i, interval{n, n + 1})
		*r = s[max(0, len(s)-maxRanges):]
	case n == s[i].from-1:
		s[i].from = n
	case n < s[i].to:
		return false
	case i+1 < len(s) && s[i+1].from == n+1:
		s[i].to = s[i+1].to
		*r = slices.Delete(s, i+1, i+2)
	default:
		s[i].to++
	}
	return true
}
