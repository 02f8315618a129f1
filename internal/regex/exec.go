package regex

import (
	"math/bits"
	"unicode/utf8"

	"sluice/internal/swar"
)

// A frame is a way that has not been tried yet.
type frame struct {
	pc    pc
	trail uint32 // the length of the trail when it was left
	pos   int
	bound int // how far a run may still shrink or grow
}

// An undo is the value that a slot had before a save.
type undo struct{ slot, value int }

// exec runs the program on s from pos. It is one function because a call for
// each instruction would cost more than most instructions do.
func (m *Matcher) exec(s string, pos int) (bool, error) {
	in := m.prog.start
	for {
		switch in.op {
		case opFail:
			goto fail
		case opMatch:
			return true, nil
		case opTail:

		case opSeq:
			if len(s)-pos < len(in.seq) {
				goto fail
			}
			for _, class := range in.seq {
				if !class.pass[s[pos]] {
					goto fail
				}
				pos++
			}
		case opChars:
			var taken int
			if pos, taken = in.class.take(s, pos, in.min); taken < in.min {
				goto fail
			}
		case opBackref:
			size, work := in.ref.match(s, s[pos:], m.Spans())
			if !m.spend(work) {
				return false, ErrBudget
			}
			if size < 0 {
				goto fail
			}
			pos += size

		case opASCIIRun:
			if !m.careful {
				least, limit, pass := pos+in.min, min(len(s), pos+in.max), &in.class.pass
				for pos < limit && pass[s[pos]] {
					pos++
				}
				if pos < least {
					goto fail
				}
				break
			}
			fallthrough
		case opRun:
			least, fresh := pos+in.min, true
			if in.class.plain && in.max == unbounded && !m.careful {
				pos = in.class.skip(s, pos)
			} else {
				pos, fresh = m.runEnd(in, s, pos)
			}
			if !fresh || pos < least {
				goto fail
			}
		case opGreedy:
			m.bound = pos + in.min
			pos, _ = m.runEnd(in, s, pos)
			fallthrough
		case opGiveBack:
			end := in.lastEnd(s, pos, m.bound)
			if end < 0 {
				goto fail
			}
			m.steps -= pos - end
			if pos = end; pos > m.bound {
				m.push(in.alt, pos-1)
			}
		case opLazy, opTakeMore:
			var ok bool
			if pos, ok = m.lazyEnd(in, s, pos); !ok {
				goto fail
			}
			m.push(in.alt, pos)

		case opAnchor:
			if !in.anchor.holds(s, pos) {
				goto fail
			}
		case opBoundary:
			before, after := byteAt(s, pos-1), byteAt(s, pos)
			if (before|after)&utf8.RuneSelf != 0 {
				if !wordBoundary.holds(s, pos) {
					goto fail
				}
			} else if wordClass.pass[byte(before)] == wordClass.pass[byte(after)] { // endOfText becomes NUL
				goto fail
			}
		case opPeek:
			if (pos < len(s) && (in.class.pass[s[pos]] || !in.class.ascii && in.class.size(s, pos) > 0)) == in.negated {
				goto fail
			}
		case opPeekBack:
			at := pos - 1
			if !in.class.ascii {
				at = charBefore(s, pos)
			}
			if (pos > 0 && (in.class.pass[s[at]] || !in.class.ascii && in.class.size(s, at) > 0)) == in.negated {
				goto fail
			}

		case opSplit:
			if m.careful && in.memo != 0 && !m.row(in, s).visit(pos) {
				goto fail
			}
			choice := in.choices[byteAt(s, pos)]
			if choice.second != 0 {
				m.push(choice.second, pos)
			}
			if len(m.stack)+len(m.trail) > maxFrames {
				return false, ErrBudget
			}
			in = m.prog.insts[choice.first]
			continue
		case opShortcut:
			if e := &m.table.entries[in.slot]; e.debt > maxDebt || m.careful {
				e.debt--
				in = in.next
				continue
			}
			to, end, wasted := m.table.cross(m.prog, in, s, pos)
			if !m.spend(wasted) {
				return false, ErrBudget
			}
			in, pos = m.prog.insts[to], end
			continue
		case opSave, opLoopStart:
			m.trail = append(m.trail, undo{in.slot, m.slots[in.slot]})
			m.slots[in.slot] = pos
		case opLoopEnd:
			if pos == m.slots[in.slot] {
				in = m.prog.insts[in.alt]
				continue
			}

		case opMark:
			m.slots[in.slot], m.slots[in.slot+1] = len(m.stack), pos
		case opRewind:
			marked := m.slots[in.slot+1]
			if !m.spend(pos - marked) {
				return false, ErrBudget
			}
			pos = marked
			fallthrough
		case opCut:
			m.stack = m.stack[:m.slots[in.slot]]
		case opReject:
			m.stack = m.stack[:m.slots[in.slot]]
			goto fail
		case opBack:
			m.steps -= in.min
			for range in.min {
				if pos == 0 {
					goto fail
				}
				pos = charBefore(s, pos)
			}
		case opAtMark:
			if pos != m.slots[in.slot+1] {
				goto fail
			}

		case opNextSpot:
			if pos = m.nextStart(s, pos); pos < 0 {
				return false, nil
			}
			fallthrough
		case opSearch:
			m.push(in.alt, pos)
		}

		// The tail. The usual case of word.at is written out, as it is not inlined.
		m.slots[in.before] = pos
		if pos+8 <= len(s) {
			if swar.Load(s, pos)&in.literal.mask != in.literal.bits {
				goto fail
			}
		} else if !in.literal.at(s, pos) {
			goto fail
		}
		pos += in.literal.size
		m.slots[in.after] = pos
		in = in.next
		continue

	fail:
		if len(m.stack) == 0 {
			return false, nil
		}
		f := &m.stack[len(m.stack)-1]
		m.stack = m.stack[:len(m.stack)-1]
		// Only work that is thrown away counts, so going forward needs no count.
		if !m.spend(1 + max(pos-f.pos, 0)) {
			return false, ErrBudget
		}
		m.undo(int(f.trail))
		in, pos, m.bound = m.prog.insts[f.pc], f.pos, f.bound
	}
}

func (m *Matcher) push(to pc, pos int) {
	m.stack = append(m.stack, frame{to, uint32(len(m.trail)), pos, m.bound})
}

// undo takes back saves until the trail is n long.
func (m *Matcher) undo(n int) {
	for i := len(m.trail) - 1; i >= n; i-- {
		m.slots[m.trail[i].slot] = m.trail[i].value
	}
	m.trail = m.trail[:n]
}

// runEnd returns the furthest that a run can go from pos. If fresh is false,
// the run goes on beyond that, but into positions that have failed before.
func (m *Matcher) runEnd(run *inst, s string, pos int) (end int, fresh bool) {
	switch {
	case run.max != unbounded:
		end, _ = run.class.take(s, pos, run.max)
		return end, true
	case !m.careful || run.memo == 0:
		return run.class.run(s, pos), true
	}
	end, taken := run.class.take(s, pos, run.min)
	if taken < run.min {
		return end, true
	}
	row := m.row(run, s)
	for {
		if end, fresh = row.skip(&run.class.scanner, s, end); !fresh {
			return end - 1, false
		}
		size := run.class.size(s, end)
		if size == 0 {
			return end, true
		}
		end += size
	}
}

// mayEnd reports whether what follows a run could match at pos.
func (in *inst) mayEnd(s string, pos int) bool {
	return in.follow.first[byteAt(s, pos)] && in.literal.at(s, pos) && atCharStart(s, pos)
}

// lastEnd returns the last position from least to pos where a run may end, or -1.
func (in *inst) lastEnd(s string, pos, least int) int {
	// Eight positions at a time, look for the first and last bytes of the literal.
	if last := in.literal.size - 1; last >= 0 {
		a, b := in.literal.probe(0), in.literal.probe(last)
		for pos = min(pos, len(s)-1-last); pos-7 >= least; {
			marks := zeros(a.differ(s, pos-7)|b.differ(s, pos-7+last)) & highs
			if marks == 0 {
				pos -= 8
				continue
			}
			if pos -= bits.LeadingZeros64(marks) / 8; in.mayEnd(s, pos) {
				return pos
			}
			pos--
		}
	}
	for first := &in.follow.first; pos >= least; pos-- {
		if first[byteAt(s, pos)] && in.mayEnd(s, pos) {
			return pos
		}
	}
	return -1
}

// lazyEnd returns the next position where a lazy run may end, or where it gave up.
func (m *Matcher) lazyEnd(run *inst, s string, pos int) (end int, ok bool) {
	tried := run.op == opTakeMore
	if !tried {
		if m.bound = len(s); run.max != unbounded {
			m.bound, _ = run.class.take(s, pos, run.max)
		}
	}
	var row positions
	if m.careful && run.memo != 0 {
		row = m.row(run, s)
	}
	return run.seek(s, pos, m.bound, tried, row)
}

// seek moves along a lazy run to the first position up to limit where it may
// end, other than pos if that has been tried. It marks its way in row, if any.
func (in *inst) seek(s string, pos, limit int, tried bool, row positions) (end int, ok bool) {
	for ; ; tried = true {
		if tried {
			size := in.class.size(s[:limit], pos)
			if size == 0 {
				return pos, false
			}
			pos += size
		}
		if row == nil {
			pos = in.follow.skip(s[:limit], pos)
		} else if pos, ok = row.skip(&in.follow.scanner, s, pos); !ok {
			return pos, false
		}
		if in.mayEnd(s, pos) {
			return pos, true
		}
	}
}
