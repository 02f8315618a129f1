package regex

import (
	"math/bits"
	"slices"
)

// A step is one backtrack, or one byte that a backtrack gives up. A match that
// has taken quickSteps is going in circles, and becomes careful: each loop
// remembers the positions where it has been, and fails at once if it comes back.
// That makes most patterns linear, and carefulSteps stops the rest.
const (
	quickSteps, quickStepsPerByte     = 256, 4
	carefulSteps, carefulStepsPerByte = 2 << 20, 256

	maxFrames   = 4 << 20  // choices and saves that may be pending
	maxIdleSize = 64 << 10 // of a stack whose memory is worth keeping
)

// Matcher matches one Regexp against text after text, for one goroutine. It
// saves a caller with a batch of texts the cost of finding scratch space for each.
type Matcher struct {
	re   *Regexp
	prog *program

	slots []int
	stack []frame
	trail []undo
	bound int // of the run in hand
	table table

	falseStarts int // in all texts so far
	sieve       *sieve
	sifted      int // how far the sieve has read

	size    int // of the text
	steps   int // that are left
	careful bool
	visited []positions // by loop; empty until used
}

// Matcher returns a Matcher, which the caller gives back with Release.
func (re *Regexp) Matcher() *Matcher {
	if m, ok := re.matchers.Get().(*Matcher); ok {
		return m
	}
	return &Matcher{
		re: re, prog: re.prog,
		slots: slices.Repeat([]int{-1}, re.prog.slots),
		table: table{entries: slices.Repeat([]entry{{debt: initialDebt}}, re.prog.shortcuts)},
	}
}

// Release ends the use of m and of its spans.
func (m *Matcher) Release() {
	if cap(m.stack) <= maxIdleSize && cap(m.trail) <= maxIdleSize {
		m.re.matchers.Put(m)
	}
}

// Find is Regexp.Find, with the groups left in Spans.
func (m *Matcher) Find(s string, from int) (bool, error) {
	if from = m.re.firstStart(s, from); from < 0 {
		return false, nil
	}
	m.reset(s)
	return m.exec(s, from)
}

func (m *Matcher) reset(s string) {
	m.undo(0)
	m.stack, m.careful, m.sifted = m.stack[:0], false, 0
	m.size, m.steps = len(s), quickSteps+quickStepsPerByte*len(s)
}

// Spans returns the groups of the match that Find has just found, laid out as
// for Regexp.Find. They are valid until the next Find, and must not be changed.
func (m *Matcher) Spans() []int {
	return m.slots[firstSpanSlot : firstSpanSlot+2*len(m.re.names)]
}

// spend takes steps from the budget, and reports whether the match may go on.
func (m *Matcher) spend(steps int) bool {
	m.steps -= steps
	return m.steps >= 0 || m.becomeCareful()
}

func (m *Matcher) becomeCareful() bool {
	if m.careful {
		return false
	}
	m.careful, m.steps = true, carefulSteps+carefulStepsPerByte*m.size
	if m.visited == nil {
		m.visited = make([]positions, m.prog.memos)
	}
	for i, row := range m.visited {
		m.visited[i] = row[:0]
	}
	return true
}

// row returns the positions where a loop has been.
func (m *Matcher) row(loop *inst, s string) positions {
	row := &m.visited[loop.memo]
	if len(*row) == 0 {
		n := len(s)/64 + 1
		*row = slices.Grow(*row, n)[:n]
		clear(*row)
	}
	return *row
}

// positions has a bit for each position in a text.
type positions []uint64

// visit marks pos, and reports whether this is the first time.
func (ps positions) visit(pos int) bool {
	word, bit := &ps[pos/64], uint64(1)<<(pos%64)
	first := *word&bit == 0
	*word |= bit
	return first
}

// skip is sc.skip that visits each position, the last included. If fresh is
// false, it stopped early at one that was marked already.
func (ps positions) skip(sc *scanner, s string, pos int) (stop int, fresh bool) {
	for {
		word, bit := &ps[pos/64], pos%64
		limit := pos + min(bits.TrailingZeros64(*word>>bit), 64-bit)
		if limit == pos {
			return pos, false
		}
		stop = sc.skip(s[:min(limit, len(s))], pos)
		*word |= (1<<(min(stop+1, limit)-pos) - 1) << bit
		if stop < limit {
			return stop, true
		}
		pos = limit
	}
}
