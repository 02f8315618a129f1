package regex

import (
	"slices"
	"strings"

	"sluice/internal/swar"
)

// A word is up to eight literal bytes, which one masked comparison matches in
// one case or in either. The zero word matches everywhere.
type word struct {
	bits, mask uint64
	size       int
}

// appendByte adds b to the last of words, or to a new one if that is full.
func appendByte(words []word, b byte, blind bool) []word {
	if len(words) == 0 || words[len(words)-1].size == 8 {
		words = append(words, word{})
	}
	mask := byte(0xff)
	if blind && isLetter(b) {
		mask &^= caseBit
	}
	w := &words[len(words)-1]
	w.bits |= uint64(b&mask) << (8 * w.size)
	w.mask |= uint64(mask) << (8 * w.size)
	w.size++
	return words
}

// first returns the bytes that w, which is not empty, may start with.
func (w *word) first() byteSet {
	return byteSet{}.with(int(byte(w.bits))).with(int(byte(w.probe(0).want)))
}

func (w *word) at(s string, pos int) bool {
	if pos+8 <= len(s) {
		return swar.Load(s, pos)&w.mask == w.bits
	}
	if pos+w.size > len(s) {
		return false
	}
	var bits uint64
	for i := range w.size {
		bits |= uint64(s[pos+i]) << (8 * i)
	}
	return bits&w.mask == w.bits
}

// A probe tests one byte of a literal at eight positions at once.
type probe struct {
	want, fold uint64 // eight times the byte, and the bit to set before comparing
}

func (w *word) probe(i int) probe {
	fold := ^byte(w.mask >> (8 * i))
	return probe{ones * uint64(byte(w.bits>>(8*i))|fold), ones * uint64(fold)}
}

// differ has a zero byte for each of s[pos:pos+8] that matches.
func (p probe) differ(s string, pos int) uint64 { return (swar.Load(s, pos) | p.fold) ^ p.want }

// commonBytes lists bytes from the most to the least frequent in logs.
const commonBytes = ` e0ta1o2rs.inc:l-d/"3u45p6m879hfg,b_vwy=[]k`

func (p probe) frequency() int {
	if rank := strings.IndexByte(commonBytes, byte(p.want)); rank >= 0 {
		return len(commonBytes) - rank
	}
	return 0
}

// A finder searches for a literal by way of its two rarest bytes.
type finder struct {
	words           []word
	size            int
	rare, other     probe
	rareAt, otherAt int
	byIndex         bool // rare is so rare that package strings finds it fastest
}

const (
	maxRareFrequency = 3
	maxFalseStarts   = 4 // after which a byte is not rare in this text
)

func newFinder(words []word) *finder {
	var probes []probe
	var order []int
	for _, w := range words {
		for i := range w.size {
			order, probes = append(order, len(probes)), append(probes, w.probe(i))
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return probes[i].frequency() - probes[j].frequency() })
	f := &finder{words: words, size: len(probes), rareAt: order[0], otherAt: order[min(1, len(order)-1)]}
	f.rare, f.other = probes[f.rareAt], probes[f.otherAt]
	f.byIndex = f.rare.fold == 0 && (f.rare.frequency() <= maxRareFrequency || f.size == 1)
	return f
}

// index returns the first position from pos on where the literal is, or -1.
func (f *finder) index(s string, pos int) int {
	starts := len(s) - f.size + 1
	if pos >= starts {
		return -1
	}
	rare, other := s[f.rareAt:][:starts], s[f.otherAt:][:starts]
	for misses := 0; f.byIndex && misses < maxFalseStarts; misses++ {
		i := strings.IndexByte(rare[pos:], byte(f.rare.want))
		if i < 0 {
			return -1
		}
		if f.at(s, pos+i) {
			return pos + i
		}
		pos += i + 1
	}
	for ; ; pos++ {
		if pos = candidate(rare, other, pos, f.rare, f.other); pos >= starts {
			return -1
		}
		if f.at(s, pos) {
			return pos
		}
	}
}

// candidate skips positions at which p fails in a, or q in b, which is as long.
func candidate(a, b string, pos int, p, q probe) int {
	last := len(a) - 16
	if last < 0 {
		return pos
	}
	for b = b[:len(a)]; pos < len(a); {
		at := min(pos, last) // the last block overlaps the one before
		x, y := a[at:at+16], b[at:at+16]
		low, high := zeros(p.differ(x, 0)|q.differ(y, 0)), zeros(p.differ(x, 8)|q.differ(y, 8))
		if (low|high)&highs != 0 {
			if low&highs != 0 {
				return max(pos, at+swar.First(low&highs))
			}
			return max(pos, at+8+swar.First(high&highs))
		}
		pos += 16
	}
	return pos
}

func (f *finder) at(s string, pos int) bool {
	for i := range f.words {
		if !f.words[i].at(s, pos) {
			return false
		}
		pos += f.words[i].size
	}
	return true
}
