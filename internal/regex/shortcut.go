package regex

import (
	"fmt"
	"slices"
	"unicode/utf8"
)

// Dates, addresses and numbers take many small instructions and hard-to-predict
// branches. A shortcut crosses such a stretch at one table look-up a byte, by
// following all ways through it at once. It ends at the first instruction that
// saves something, or that is quicker by itself. If just one way gets that far,
// backtracking would have come to the same place and had nothing else to try.
// If several do, or a byte is not ASCII, the instructions run after all.

// crossable reports whether a shortcut can do the work of in, before fusing.
func crossable(in *inst) bool {
	switch in.op {
	case opSplit, opSeq, opChars, opPeek, opPeekBack:
		return true
	case opTail:
		return in.literal.size > 0
	case opAnchor:
		return in.anchor == wordBoundary
	case opRun, opASCIIRun, opGreedy, opLazy:
		return in.max != unbounded || in.class.method == byTable
	}
	return false
}

// minShortcut is the fewest instructions that are worth a shortcut.
const minShortcut = 5

// addShortcuts puts an opShortcut in front of each long enough stretch.
func (c *compiler) addShortcuts() {
	for _, in := range c.insts {
		entry := in.op == opSearch || in.op == opNextSpot || in.before != 0 || in.after != 0 ||
			int(in.pc) < len(c.unfused) && !crossable(&c.unfused[in.pc])
		if entry && in.next != nil && len(c.stretch(in.next.pc, nil)) >= minShortcut {
			in.next = c.emit(inst{op: opShortcut, slot: c.shortcuts, next: in.next})
			c.shortcuts++
		}
	}
}

// stretch adds to found the first few crossable instructions from start on.
func (c *compiler) stretch(start pc, found []pc) []pc {
	in := &c.unfused[start]
	if len(found) == minShortcut || !crossable(in) || slices.Contains(found, start) {
		return found
	}
	found = c.stretch(in.next.pc, append(found, start))
	if in.op == opSplit {
		found = c.stretch(in.alt, found)
	}
	return found
}

// A table holds the states of a Matcher's shortcuts. It is filled as texts call
// for it, because few of the states that could occur do.
type table struct {
	moves   []move // a row for each state
	states  []state
	rows    map[string]move // by the state, printed
	entries []entry         // by shortcut
}

// The columns of a row are the ASCII bytes, and these.
const (
	beyondASCII = utf8.RuneSelf + iota
	outsideText
	columns
)

func columnAt(s string, pos int) int {
	if uint(pos) < uint(len(s)) {
		return min(int(s[pos]), beyondASCII)
	}
	return outsideText
}

// A move is where a byte leads: to the row at that offset, unless it is one of these.
type move uint32

const (
	unknown   move = 1<<30 + iota
	undecided      // the instructions must run
	leave          // and above: go on at instruction move-leave, before the byte
)

// A state is all the ways through a stretch that are still open.
type state struct {
	ways     []way
	previous int // the column of the last byte, or of one just like it; -1 if that is yet to be read
}

// A way is an instruction, and how many bytes of it are done.
type way struct {
	pc   pc
	done int
}

type entry struct {
	row move
	// debt grows each time that the shortcut was of no use. It is not taken
	// while that is over maxDebt, and each chance to take it pays off one.
	debt int
}

const (
	maxStates     = 1024
	minCrossing   = 3 // bytes; instructions are quicker at fewer
	maxDebt       = 256
	failureDebt   = 128
	successCredit = 32
	initialDebt   = maxDebt + 200 // so that a few lines never pay for a table
)

// cross takes a shortcut from pos. It returns the instruction to go on with and
// where, and how many bytes it read in vain.
func (t *table) cross(p *program, shortcut *inst, s string, pos int) (to pc, end, wasted int) {
	e := &t.entries[shortcut.slot]
	if e.row == 0 {
		e.row = t.row(state{[]way{{pc: shortcut.next.pc}}, -1})
	}
	if e.row == undecided { // the table was full
		return shortcut.next.pc, pos, 0
	}
	// The first move is on the byte before pos, for the sake of \b and its kin.
	next := e.row
	for end = pos - 1; ; {
		row, column := next, columnAt(s, end)
		if next = t.moves[int(row)+column]; next == unknown {
			next = t.learn(p, row, column)
		}
		if next > unknown {
			break
		}
		next, end = t.follow(s, next, end+1)
	}
	if next == undecided || end-pos < minCrossing && next != leave {
		e.debt += failureDebt
	} else {
		e.debt = max(e.debt-successCredit, 0)
	}
	if next == undecided {
		return shortcut.next.pc, pos, max(end-pos, 0)
	}
	return pc(next - leave), end, 0
}

// follow makes the moves that lead from row to row.
func (t *table) follow(s string, row move, pos int) (move, int) {
	for moves := t.moves; uint(pos) < uint(len(s)); pos++ {
		// Slicing first keeps the addition out of the chain of look-ups.
		next := moves[min(s[pos], beyondASCII):][row]
		if next >= unknown {
			break
		}
		row = next
	}
	return row, pos
}

func (t *table) row(s state) move {
	if t.rows == nil { // no row may be at offset 0
		t.moves, t.states, t.rows = make([]move, columns), []state{{}}, make(map[string]move)
	}
	key := fmt.Sprint(s)
	if _, ok := t.rows[key]; !ok {
		if len(t.states) >= maxStates {
			return undecided
		}
		t.rows[key] = move(len(t.moves))
		t.moves, t.states = append(t.moves, slices.Repeat([]move{unknown}, columns)...), append(t.states, s)
	}
	return t.rows[key]
}

// learn works out one move and stores it.
func (t *table) learn(p *program, row move, column int) move {
	from, next := t.states[row/columns], undecided
	w := walk{program: p, previous: from.previous, column: column, seen: make(map[way]bool)}
	switch {
	case column == beyondASCII:
	case from.previous < 0:
		next = t.row(state{from.ways, p.likeBefore(column)})
	default:
		for _, way := range from.ways {
			w.follow(way)
		}
		switch {
		case len(w.exits) == 0 && len(w.open) == 0:
			next = leave // for opFail
		case len(w.exits) == 0:
			next = t.row(state{w.open, p.likeBefore(column)})
		case len(w.exits) == 1 && len(w.open) == 0:
			next = leave + move(w.exits[0])
		}
	}
	t.moves[int(row)+column] = next
	return next
}

// likeBefore returns the first column that nothing which looks back can tell from c.
func (p *program) likeBefore(c int) int {
	for like := range c {
		differs := func(class *class) bool { return class.hasColumn(like) != class.hasColumn(c) }
		if !slices.ContainsFunc(p.lookedBack, differs) {
			return like
		}
	}
	return c
}

func (c *class) hasColumn(column int) bool { return column < beyondASCII && c.pass[column] }

// A walk follows ways over one byte.
type walk struct {
	*program
	previous, column int
	seen             map[way]bool

	open  []way // those that took the byte
	exits []pc  // the ends of the stretch that may take it
}

func (w *walk) follow(at way) {
	if w.seen[at] {
		return
	}
	w.seen[at] = true
	in := &w.unfused[at.pc]
	if !crossable(in) {
		b := w.column
		if b == outsideText {
			b = endOfText
		}
		if w.first[at.pc].has(b) {
			w.exits = append(w.exits, at.pc)
		}
		return
	}
	var passes bool // to the next instruction, without the byte
	switch in.op {
	case opSplit:
		w.follow(way{pc: in.alt})
		passes = true
	case opAnchor:
		passes = wordClass.hasColumn(w.previous) != wordClass.hasColumn(w.column)
	case opPeek:
		passes = in.class.hasColumn(w.column) != in.negated
	case opPeekBack:
		passes = in.class.hasColumn(w.previous) != in.negated
	case opTail:
		p := in.literal.probe(at.done)
		w.take(at, w.column < beyondASCII && byte(w.column)|byte(p.fold) == byte(p.want), in.literal.size)
	case opSeq:
		w.take(at, in.seq[at.done].hasColumn(w.column), len(in.seq))
	case opChars:
		w.take(at, in.class.hasColumn(w.column), in.min)
	default:
		takes := in.class.hasColumn(w.column)
		passes = at.done >= in.min && (!takes || in.op == opGreedy || in.op == opLazy)
		if in.max == unbounded { // counting stops at the minimum
			at.done = min(at.done, in.min-1)
		}
		w.take(at, takes, in.max)
	}
	if passes {
		w.follow(way{pc: in.next.pc})
	}
}

// take moves a way over the byte if that fits, in an instruction of size bytes.
func (w *walk) take(at way, fits bool, size int) {
	if at.done++; at.done == size {
		at = way{pc: w.unfused[at.pc].next.pc}
	}
	if fits && !slices.Contains(w.open, at) {
		w.open = append(w.open, at)
	}
}
