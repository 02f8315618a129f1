package regex

import (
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

// byte returns the byte at i, in lower case if either case matches.
func (w *word) byte(i int) (b byte, blind bool) {
	mask := byte(w.mask >> (8 * i))
	return byte(w.bits>>(8*i)) | ^mask, mask != 0xff
}

func (w *word) first() byteSet {
	if w.size == 0 {
		return everyByte
	}
	lower, _ := w.byte(0)
	return byteSet{}.with(int(lower)).with(int(byte(w.bits)))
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

// A finder searches for a literal by way of its two rarest bytes.
type finder struct {
	words       []word
	size        int
	rare, other probe
	byIndex     bool // rare is so rare that package strings finds it fastest
}

// A probe is one byte of a literal.
type probe struct {
	offset     int
	want, fold uint64 // eight times the byte, and the bit to set before comparing
	frequency  int
}

// commonBytes lists bytes from the most to the least frequent in logs.
const commonBytes = ` e0ta1o2rs.inc:l-d/"3u45p6m879hfg,b_vwy=[]k`

func newFinder(words []word) *finder {
	f := &finder{words: words}
	for _, w := range words {
		for i := range w.size {
			b, blind := w.byte(i)
			p := probe{offset: f.size, want: ones * uint64(b)}
			if blind {
				p.fold = ones * caseBit
			}
			if rank := strings.IndexByte(commonBytes, b); rank >= 0 {
				p.frequency = len(commonBytes) - rank
			}
			switch {
			case f.size == 0:
				f.rare, f.other = p, p
			case p.frequency < f.rare.frequency:
				f.rare, f.other = p, f.rare
			case p.frequency < f.other.frequency || f.size == 1:
				f.other = p
			}
			f.size++
		}
	}
	f.byIndex = f.rare.fold == 0 && (f.rare.frequency <= maxRareFrequency || f.size == 1)
	return f
}

const (
	maxRareFrequency = 8
	maxFalseStarts   = 4 // after which a byte is not rare in this text
)

// index returns the first position from pos on where the literal is, or -1.
func (f *finder) index(s string, pos int) int {
	last := len(s) - f.size
	for misses := 0; f.byIndex && misses < maxFalseStarts && pos <= last; misses++ {
		i := strings.IndexByte(s[pos+f.rare.offset:last+f.rare.offset+1], byte(f.rare.want))
		if i < 0 {
			return -1
		}
		if f.at(s, pos+i) {
			return pos + i
		}
		pos += i + 1
	}
	for pos <= last {
		if pos = f.candidate(s, pos, last); pos <= last && f.at(s, pos) {
			return pos
		}
		pos++
	}
	return -1
}

// candidate skips positions at which one of the two probes fails.
func (f *finder) candidate(s string, pos, last int) int {
	if last < 7 {
		return pos
	}
	a, b := s[f.rare.offset:], s[f.other.offset:]
	wantA, foldA, wantB, foldB := f.rare.want, f.rare.fold, f.other.want, f.other.fold
	differ := func(i int) uint64 {
		return ((swar.Load(a, i) | foldA) ^ wantA) | ((swar.Load(b, i) | foldB) ^ wantB)
	}
	for ; pos+7 <= last; pos += 8 {
		if marks := zeros(differ(pos)) & highs; marks != 0 {
			return pos + swar.First(marks)
		}
	}
	// The last eight positions overlap some that are done.
	marks := zeros(differ(last-7)) & highs >> (8 * uint(pos+7-last))
	return pos + swar.First(marks)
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
