package regex

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/internal/swar"
)

// endOfText stands in for the byte after the last.
const endOfText = 256

func byteAt(s string, pos int) int {
	if uint(pos) < uint(len(s)) {
		return int(s[pos])
	}
	return endOfText
}

// A byteSet is a set of bytes, and perhaps endOfText.
type byteSet [5]uint64

const allBits = 1<<64 - 1

var (
	everyByte         = byteSet{allBits, allBits, allBits, allBits, 1}
	highBytes         = byteSet{2: allBits, 3: allBits} // 0x80 to 0xff
	continuationBytes = byteSet{2: allBits}             // 0x80 to 0xbf
)

func bytesOf(s string) (set byteSet) {
	for i := range len(s) {
		set = set.with(int(s[i]))
	}
	return set
}

func (s *byteSet) has(b int) bool { return s[b>>6]>>(b&63)&1 != 0 }

func (s byteSet) with(b int) byteSet {
	s[b>>6] |= 1 << (b & 63)
	return s
}

func (s byteSet) or(t byteSet) byteSet {
	for i := range s {
		s[i] |= t[i]
	}
	return s
}

func (s byteSet) minus(t byteSet) byteSet {
	for i := range s {
		s[i] &^= t[i]
	}
	return s
}

func (s byteSet) and(t byteSet) byteSet { return s.minus(s.minus(t)) }

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// zeros marks the zero bytes of w in its high bits, and may mark bytes above
// those. Its other bits mean nothing.
func zeros(w uint64) uint64 { return (w - ones) &^ w }

// A scanner skips the bytes of a set, in the fastest way that suits the set.
type scanner struct {
	method scanMethod

	// Each is one byte, eight times. A byte that stops the scan is less than
	// below, or equals a or b, or has a bit of high.
	below, a, b, high uint64

	pass [256]bool
}

type scanMethod uint8

const (
	byTable scanMethod = iota
	byWords            // few bytes stop the scan
	byIndex            // only a does
	toEnd              // none does
)

func newScanner(pass byteSet) scanner {
	var sc scanner
	var low, printable, high []uint64 // the bytes that stop it
	for b := range uint64(256) {
		switch sc.pass[b] = pass.has(int(b)); {
		case sc.pass[b]:
		case b <= ' ':
			low = append(low, b)
		case b < utf8.RuneSelf && len(printable) <= 2:
			printable = append(printable, b)
		case b >= utf8.RuneSelf && len(high) <= 2:
			high = append(high, b)
		}
	}
	stops := append(printable, high...) //nolint:gocritic // printable keeps its length
	if len(stops) > 2 {
		stops, sc.high = printable, highs
	}
	if len(stops)+len(low) <= 2 {
		stops = append(stops, low...)
	} else if len(low) > 0 {
		sc.below = ones * (low[len(low)-1] + 1)
	}
	if len(stops) > 0 {
		sc.a, sc.b = ones*stops[0], ones*stops[len(stops)-1]
	}
	switch exact := sc.below == 0 && sc.high == 0; {
	case exact && len(stops) == 0:
		sc.method = toEnd
	case exact && len(stops) == 1:
		sc.method = byIndex
	case len(stops) <= 2:
		sc.method = byWords
	}
	return sc
}

// skip returns the position of the first byte from pos on that does not pass.
func (sc *scanner) skip(s string, pos int) int {
	switch sc.method {
	case toEnd:
		return len(s)
	case byIndex:
		if i := strings.IndexByte(s[pos:], byte(sc.a)); i >= 0 {
			return pos + i
		}
		return len(s)
	case byWords:
		for pos+8 <= len(s) {
			w := swar.Load(s, pos)
			marks := ((w-sc.below)&^w | zeros(w^sc.a) | zeros(w^sc.b) | w&sc.high) & highs
			if marks == 0 {
				pos += 8
				continue
			}
			if pos += swar.First(marks); !sc.pass[s[pos]] {
				return pos
			}
			pos++
		}
	}
	for pos < len(s) && sc.pass[s[pos]] {
		pos++
	}
	return pos
}

// A class is a set of characters, prepared for matching bytes. Its scanner
// passes the bytes that need no decoding, and never stops inside a character.
type class struct {
	ascii bool // it has no other characters, so each is one byte
	plain bool // it has all others or none, so the scanner has the last word
	scanner
	runes runeSet
	first byteSet // the bytes that one of its characters may start with
	sure  byteSet // the bytes that only its characters start with
}

func newClass(runes runeSet) *class {
	c := &class{runes: runes, ascii: runes.isASCII()}
	invalid := runes.has(utf8.RuneError)
	for b := range 256 {
		some, all := runes.covers(startingWith(rune(b)))
		if b >= utf8.RuneSelf { // it may turn out to start no valid character
			some, all = some || invalid, all && invalid
		}
		if some {
			c.first = c.first.with(b)
		}
		if all {
			c.sure = c.sure.with(b)
		}
	}
	c.scanner, c.plain = newScanner(c.sure), c.first == c.sure
	return c
}

// A classCache prepares each class of a pattern once.
type classCache map[string]*class

func (cache classCache) get(runes runeSet) *class {
	key := make([]byte, 0, 64)
	for _, r := range runes {
		key = binary.BigEndian.AppendUint64(key, uint64(r.lo)<<32|uint64(r.hi))
	}
	if cache[string(key)] == nil {
		cache[string(key)] = newClass(runes)
	}
	return cache[string(key)]
}

// startingWith returns the range of the characters whose first byte is b.
func startingWith(b rune) (lo, hi rune) {
	switch {
	case b < utf8.RuneSelf:
		return b, b
	case b < 0xc2 || b > 0xf4:
		return utf8.RuneError, utf8.RuneError
	case b < 0xe0:
		return b & 0x1f << 6, b&0x1f<<6 | 0x3f
	case b < 0xf0:
		return max(b&0xf<<12, 0x800), b&0xf<<12 | 0xfff
	}
	return max(b&7<<18, 0x10000), min(b&7<<18|0x3ffff, unicode.MaxRune)
}

// size returns the length of the character at pos if it is in c, else 0.
func (c *class) size(s string, pos int) int {
	if pos >= len(s) {
		return 0
	}
	if s[pos] < utf8.RuneSelf {
		if c.pass[s[pos]] {
			return 1
		}
		return 0
	}
	if r, size := utf8.DecodeRuneInString(s[pos:]); c.pass[s[pos]] || c.runes.has(r) {
		return size
	}
	return 0
}

// run returns where the run of c's characters that starts at pos ends.
func (c *class) run(s string, pos int) int {
	for {
		pos = c.skip(s, pos)
		if pos == len(s) || s[pos] < utf8.RuneSelf {
			return pos
		}
		size := c.size(s, pos)
		if size == 0 {
			return pos
		}
		pos += size
	}
}

// take is run for at most n characters. It also returns how many there were.
func (c *class) take(s string, pos, n int) (end, taken int) {
	for ; taken < n; taken++ {
		size := c.size(s, pos)
		if size == 0 {
			break
		}
		pos += size
	}
	return pos, taken
}
