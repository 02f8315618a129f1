// Package needle looks for many strings in a text at once, ignoring ASCII case,
// at a cost that hardly depends on how many there are.
//
// A needle of n bytes holds n-3 overlapping runs of four. If the shortest has k
// of them, then probing the text at every k-th byte is sure to land on one of
// them, wherever a needle lies. Each probe is one multiplication and one look
// into a table. An automaton would have to take every byte in turn.
package needle

import "math/bits"

// MinLength is the length of the shortest needle that a Set takes.
const MinLength = 4

const (
	maxStride = 16
	fold      = 0x20202020 // makes ASCII letters lower case, and harms no comparison of other bytes
)

// Set is a fixed set of needles, each with an owner. It is safe for concurrent use.
type Set struct {
	stride  int
	shift   uint
	table   []uint32 // by a gram's hash: 1 + the index of its first entry
	entries []entry
}

type entry struct {
	gram   uint32
	next   uint32 // as in table
	offset int    // of the gram in the needle
	needle string
	owner  int
}

// NewSet makes a set in which needles[owner] are those of one owner.
func NewSet(needles [][]string) *Set {
	s, count := &Set{stride: maxStride}, 0
	for _, owned := range needles {
		for _, n := range owned {
			s.stride, count = min(s.stride, len(n)-MinLength+1), count+1
		}
	}
	// A sparse table makes a probe that finds nothing easy to predict.
	size := min(max(bits.Len(uint(count*s.stride))+5, 11), 18)
	s.shift, s.table = uint(32-size), make([]uint32, 1<<size)
	shared := map[uint32]int{}
	for _, owned := range needles {
		for _, n := range owned {
			for i := 0; i+MinLength <= len(n); i++ {
				shared[gramAt(n, i)]++
			}
		}
	}
	for owner, owned := range needles {
		for _, n := range owned {
			start := s.rarestWindow(n, shared)
			for i := start; i < start+s.stride; i++ {
				slot := &s.table[s.hash(gramAt(n, i))]
				s.entries = append(s.entries, entry{gramAt(n, i), *slot, i, n, owner})
				*slot = uint32(len(s.entries))
			}
		}
	}
	return s
}

// rarestWindow picks the grams that stand for n. Needles often share a start,
// as in user=alice and user=bob, and would all be compared at each "user".
func (s *Set) rarestWindow(n string, shared map[uint32]int) int {
	best, lowest := 0, -1
	for start := 0; start+s.stride+MinLength-1 <= len(n); start++ {
		cost := 0
		for i := range s.stride {
			cost += shared[gramAt(n, start+i)]
		}
		if lowest < 0 || cost <= lowest {
			best, lowest = start, cost
		}
	}
	return best
}

func gramAt(s string, i int) uint32 {
	s = s[i : i+4]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24 | fold
}

func (s *Set) hash(gram uint32) uint32 { return gram * 0x9e3779b1 >> (s.shift & 31) }

// Find calls found with the owner of each needle in text, maybe more than once.
func (s *Set) Find(text string, found func(owner int)) {
	for i := s.probe(text, 0); i+MinLength <= len(text); i = s.probe(text, i+s.stride) {
		gram := gramAt(text, i)
		for at := s.table[s.hash(gram)]; at != 0; {
			e := &s.entries[at-1]
			if e.gram == gram && i >= e.offset && hasPrefixFold(text[i-e.offset:], e.needle) {
				found(e.owner)
			}
			at = e.next
		}
	}
}

// probe returns the first of i, i+stride, ... whose gram may be a needle's, or one past the last gram.
func (s *Set) probe(text string, i int) int {
	table, stride, shift := s.table, s.stride, s.shift&31
	for ; i >= 0 && i <= len(text)-MinLength; i += stride {
		if table[gramAt(text, i)*0x9e3779b1>>shift] != 0 {
			break
		}
	}
	return i
}

func hasPrefixFold(text, needle string) bool {
	if len(text) < len(needle) {
		return false
	}
	for i := range len(needle) {
		if a, b := text[i], needle[i]; a != b && (a^b != 0x20 || a|0x20-'a' > 'z'-'a') {
			return false
		}
	}
	return true
}
