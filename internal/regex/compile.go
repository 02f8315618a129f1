package regex

import (
	"errors"
	"math"
	"unicode/utf8"
)

var errTooLarge = errors.New("the pattern is too large")

// maxSeqCount is the largest n for which x{n} is written out in an opSeq.
const maxSeqCount = 16

// A compiler turns a tree into a program, back to front: each method takes the
// instruction that follows a piece, and returns the piece's first.
type compiler struct {
	program
	wanted   []bool // by group
	backrefs bool
	classes  classCache
	work     int
}

// A context is what a node's surroundings mean for its instructions.
type context struct {
	// optional: a match need not come this way last, so saves must be undone.
	optional bool
	// stateful: what happens next depends on more than the position, so having
	// failed there before proves nothing.
	stateful bool
}

func compile(tree *node, wanted []bool, backrefs bool) (*program, error) {
	c := &compiler{wanted: wanted, backrefs: backrefs, classes: make(classCache)}
	c.slots, c.memos = firstSpanSlot+2*len(wanted), 1
	c.emit(inst{op: opFail})
	c.start = c.node(wrap(nodeCapture, tree), c.emit(inst{op: opMatch}), context{stateful: backrefs})
	if !c.tooLarge() {
		c.optimize()
	}
	if c.tooLarge() {
		return nil, errTooLarge
	}
	return &c.program, nil
}

func (c *compiler) tooLarge() bool { return len(c.insts) > math.MaxUint16 || c.work > 4*maxNodes }

func (c *compiler) emit(in inst) *inst {
	in.pc = pc(len(c.insts))
	c.insts = append(c.insts, &in)
	return &in
}

func (c *compiler) newSlots(n int) int {
	c.slots += n
	return c.slots - n
}

func (c *compiler) newMemo(ctx context) int {
	if ctx.stateful {
		return 0
	}
	c.memos++
	return c.memos - 1
}

func (c *compiler) node(n *node, next *inst, ctx context) *inst {
	if c.work++; c.tooLarge() {
		return next
	}
	switch n.kind {
	case nodeConcat:
		return c.concat(n.subs, next, ctx)
	case nodeChar:
		return c.concat([]*node{n}, next, ctx)
	case nodeAlternate:
		ctx.optional = true
		last := len(n.subs) - 1
		rest := c.node(n.subs[last], next, ctx)
		for i := last - 1; i >= 0; i-- {
			rest = c.split(c.node(n.subs[i], next, ctx), rest)
		}
		return rest
	case nodeRepeat:
		if n.subs[0].kind == nodeChar {
			return c.run(opGreedy, n, next, ctx)
		}
		return c.loop(n, next, ctx)
	case nodeCapture:
		if !c.wanted[n.group] {
			return c.node(n.subs[0], next, ctx)
		}
		slot := firstSpanSlot + 2*n.group
		return c.save(slot, c.node(n.subs[0], c.save(slot+1, next, ctx), ctx), ctx)
	case nodeAtomic:
		return c.atomic(n.subs[0], next, ctx)
	case nodeLook:
		return c.look(n, next, ctx)
	case nodeAnchor:
		return c.emit(inst{op: opAnchor, anchor: n.anchor, next: next})
	}
	return c.emit(inst{op: opBackref, ref: &n.ref, next: next})
}

func (c *compiler) split(first, second *inst) *inst {
	return c.emit(inst{op: opSplit, next: first, alt: second.pc})
}

func (c *compiler) save(slot int, next *inst, ctx context) *inst {
	if ctx.optional {
		return c.emit(inst{op: opSave, slot: slot, next: next})
	}
	return c.emit(inst{op: opTail, before: int32(slot), next: next})
}

// concat gathers literals into words, and rows of ASCII classes into an opSeq.
func (c *compiler) concat(items []*node, next *inst, ctx context) *inst {
	for len(items) > 0 {
		last := items[len(items)-1]
		var row []*node
		switch {
		case isLiteral(last):
			items, row = cutRow(items, isLiteral)
			next = c.literals(row, next)
		case isFixedASCII(last):
			items, row = cutRow(items, isFixedASCII)
			// Leading literals are better off in the tail of what comes before.
			for isLiteral(row[0]) {
				items, row = items[:len(items)+1], row[1:]
			}
			next = c.seq(row, next)
		case last.kind == nodeChar:
			items = items[:len(items)-1]
			next = c.emit(inst{op: opChars, class: c.classes.get(last.runes), min: 1, next: next})
		default:
			items = items[:len(items)-1]
			next = c.node(last, next, ctx)
		}
	}
	return next
}

// cutRow splits off the items at the end that all fit.
func cutRow(items []*node, fits func(*node) bool) (before, row []*node) {
	i := len(items)
	for i > 0 && fits(items[i-1]) {
		i--
	}
	return items[:i], items[i:]
}

func isLiteral(n *node) bool {
	_, _, ok := n.literal()
	return ok
}

func isFixedASCII(n *node) bool {
	if n.kind == nodeRepeat && n.min == n.max && 0 < n.min && n.min <= maxSeqCount {
		n = n.subs[0]
	}
	return n.kind == nodeChar && n.runes.isASCII()
}

func (c *compiler) literals(row []*node, next *inst) *inst {
	var words []word
	for _, n := range row {
		r, blind, _ := n.literal()
		for _, b := range utf8.AppendRune(nil, r) {
			words = appendByte(words, b, blind)
		}
	}
	for i := len(words) - 1; i >= 0; i-- {
		next = c.emit(inst{op: opTail, literal: words[i], next: next})
	}
	return next
}

func (c *compiler) seq(row []*node, next *inst) *inst {
	var seq []*class
	for _, n := range row {
		count := 1
		if n.kind == nodeRepeat {
			count, n = n.min, n.subs[0]
		}
		for range count {
			seq = append(seq, c.classes.get(n.runes))
		}
	}
	c.work += len(seq)
	return c.emit(inst{op: opSeq, seq: seq, next: next})
}

// run compiles a repeat of one character, as kind unless it is lazy.
func (c *compiler) run(kind op, n *node, next *inst, ctx context) *inst {
	run := inst{op: kind, class: c.classes.get(n.subs[0].runes), min: n.min, max: n.max, next: next}
	if n.lazy {
		run.op = opLazy
	}
	// A run measures its minimum in bytes, so characters are counted apart.
	counted := 0
	if n.lazy || n.min == n.max || n.min > 1 && !run.class.ascii {
		counted, run.min = n.min, 0
	}
	if n.max == unbounded {
		run.memo = c.newMemo(ctx)
	} else {
		run.max -= counted
	}
	if run.max > 0 {
		next = c.emit(run)
	}
	if counted > 0 {
		next = c.emit(inst{op: opChars, class: run.class, min: counted, next: next})
	}
	return next
}

// loop compiles any other repeat. Counts are written out, so that the state of
// a match is no more than an instruction and a position.
func (c *compiler) loop(n *node, exit *inst, ctx context) *inst {
	body := n.subs[0]
	ctx.optional = true
	either := func(again *inst) inst {
		if n.lazy {
			return inst{op: opSplit, next: exit, alt: again.pc}
		}
		return inst{op: opSplit, next: again, alt: exit.pc}
	}
	// A round that matches nothing ends the loop.
	round := func(next *inst) *inst {
		if fewest, _ := body.width(); fewest > 0 || next == exit {
			return c.node(body, next, ctx)
		}
		slot := c.newSlots(1)
		end := c.emit(inst{op: opLoopEnd, slot: slot, next: next, alt: exit.pc})
		return c.emit(inst{op: opLoopStart, slot: slot, next: c.node(body, end, context{optional: true, stateful: true})})
	}

	next := exit
	if n.max == unbounded {
		head := c.emit(inst{op: opSplit, memo: c.newMemo(ctx)})
		next = round(head)
		split := either(next)
		head.next, head.alt = split.next, split.alt
		if n.min == 0 {
			return head
		}
	} else {
		for i := n.min; i < n.max && !c.tooLarge(); i++ {
			next = c.emit(either(round(next)))
		}
		if n.min > 0 {
			next = round(next)
		}
	}
	for i := 1; i < n.min && !c.tooLarge(); i++ {
		next = c.node(body, next, ctx)
	}
	return next
}

func (c *compiler) atomic(body *node, next *inst, ctx context) *inst {
	if body.kind == nodeRepeat && !body.lazy && body.subs[0].kind == nodeChar {
		return c.run(opRun, body, next, ctx)
	}
	slot := c.newSlots(2)
	ctx.stateful = true
	cut := c.emit(inst{op: opCut, slot: slot, next: next})
	return c.emit(inst{op: opMark, slot: slot, next: c.node(body, cut, ctx)})
}

func (c *compiler) look(n *node, next *inst, ctx context) *inst {
	body := n.subs[0]
	if body.kind == nodeChar {
		peek := inst{op: opPeek, class: c.classes.get(body.runes), negated: n.negated, next: next}
		if n.behind {
			peek.op = opPeekBack
		}
		return c.emit(peek)
	}
	slot := c.newSlots(2)
	ctx = context{optional: ctx.optional || n.negated, stateful: true}
	in := c.emit(inst{op: opRewind, slot: slot, next: next})
	if n.negated {
		in.op = opReject
	}
	if n.behind {
		// As in Java, the nearest start from which the body ends here wins.
		start := c.node(body, c.emit(inst{op: opAtMark, slot: slot, next: in}), ctx)
		fewest, most := body.width()
		in = c.emit(inst{op: opBack, min: most, next: start})
		for width := most - 1; width >= fewest; width-- {
			in = c.split(c.emit(inst{op: opBack, min: width, next: start}), in)
		}
	} else {
		in = c.node(body, in, ctx)
	}
	if n.negated {
		in = c.split(in, next)
	}
	return c.emit(inst{op: opMark, slot: slot, next: in, alt: next.pc})
}
