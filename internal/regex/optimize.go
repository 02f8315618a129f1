package regex

import "slices"

// optimize prepares the program to run. Nothing here changes what it matches,
// only how few dead ends it walks into.
func (c *compiler) optimize() {
	first := c.firstSets()
	c.first, c.lookedBack = first, []*class{wordClass}
	sure := make([]bool, len(c.insts))
	for _, in := range c.insts {
		sure[in.pc] = isSure(in, sure)
		switch in.op {
		case opSplit:
			c.tabulate(in, first)
		case opRun, opGreedy, opLazy:
			planRun(in, first[in.next.pc], sure[in.next.pc])
		case opPeekBack:
			if !slices.Contains(c.lookedBack, in.class) {
				c.lookedBack = append(c.lookedBack, in.class)
			}
		}
		c.unfused = append(c.unfused, *in)
	}
	c.planSearch(first[c.start.pc])
	// Later instructions come earlier in a match, so each takes in pieces that
	// have not yet been fused themselves.
	for _, in := range slices.Backward(c.insts) {
		fuse(in)
		switch in.op {
		case opAnchor:
			if in.anchor == wordBoundary {
				in.op = opBoundary
			}
		case opGreedy:
			c.addRetry(in, opGiveBack)
		case opLazy:
			c.addRetry(in, opTakeMore)
		case opSearch:
			c.addRetry(in, opNextSpot)
		}
	}
	c.addShortcuts()
}

// firstSets returns, for each instruction, the bytes at which it may do more
// than just fail. Loops make it go round until nothing changes.
func (c *compiler) firstSets() []byteSet {
	first := make([]byteSet, len(c.insts))
	for changed := true; changed; {
		changed = false
		for _, in := range c.insts[1:] {
			if set := firstSet(in, first); set != first[in.pc] {
				first[in.pc], changed = set, true
			}
		}
	}
	return first
}

func firstSet(in *inst, first []byteSet) byteSet {
	switch in.op {
	case opMatch, opBackref, opBack, opCut, opRewind, opReject:
		return everyByte // a cut matters even if what follows it fails
	case opSeq:
		return in.seq[0].first
	case opChars:
		return in.class.first
	}
	next := first[in.next.pc]
	switch in.op {
	case opTail:
		if in.literal.size > 0 {
			return in.literal.first()
		}
	case opRun, opGreedy, opLazy:
		if in.min > 0 {
			return in.class.first
		}
		return next.or(in.class.first)
	case opAnchor:
		return next.and(in.anchor.first())
	case opPeek:
		if in.negated {
			return next.minus(in.class.sure)
		}
		return next.and(in.class.first)
	case opSplit, opLoopEnd:
		return next.or(first[in.alt])
	case opMark:
		if in.alt != 0 {
			return next.and(first[in.alt])
		}
	}
	return next
}

// isSure reports whether in cannot fail before the match, or the atomic group
// that it is in, is settled. No choice made before it is ever taken back.
func isSure(in *inst, sure []bool) bool {
	switch in.op {
	case opMatch, opCut, opRewind, opReject:
		return true
	case opTail, opSave, opGreedy, opLazy, opRun:
		return in.min == 0 && in.literal.size == 0 && sure[in.next.pc]
	case opSplit:
		return sure[in.next.pc] || sure[in.alt]
	}
	return false
}

// tabulate settles what a split does at each byte. Where only one way is open
// and that is another split, it looks through it: a long alternation is one jump.
func (c *compiler) tabulate(split *inst, first []byteSet) {
	choices := new([endOfText + 1]choice)
	only := func(in *inst, b int) choice {
		if in.choices != nil && in.memo == 0 {
			return in.choices[b]
		}
		return choice{first: in.pc}
	}
	next, alt := split.next, c.insts[split.alt]
	for b := range choices {
		switch a, z := first[next.pc].has(b), first[alt.pc].has(b); {
		case a && z:
			choices[b] = choice{next.pc, alt.pc}
			if inner := only(next, b); inner.second == 0 {
				choices[b].first = inner.first
			}
		case a:
			choices[b] = only(next, b)
		case z:
			choices[b] = only(alt, b)
		}
	}
	split.choices = choices
}

// planRun makes a run possessive if it can end in only one place, and else
// tells it what follows.
func planRun(run *inst, next byteSet, sure bool) {
	class := run.class
	disjoint := class.first.and(next) == byteSet{}
	if run.op == opRun || disjoint || sure && run.op == opGreedy || endsWord(run) {
		run.op = opRun
		if class.ascii && class.method == byTable {
			run.op = opASCIIRun
		}
		return
	}
	run.follow = newFollow(class, next)
}

func newFollow(run *class, next byteSet) *follow {
	f := &follow{scanner: newScanner(run.sure.minus(next))}
	for b := range f.first {
		f.first[b] = next.has(b)
	}
	return f
}

// endsWord recognises the likes of \w+\b, which cannot end between two of its characters.
func endsWord(run *inst) bool {
	next := pastSaves(run.next)
	return run.min > 0 && next.op == opAnchor && next.anchor == wordBoundary &&
		run.class.ascii && slices.Equal(run.class.runes.union(asciiWord), asciiWord)
}

func pastSaves(in *inst) *inst {
	for in.op == opSave || in.op == opTail && in.literal.size == 0 {
		in = in.next
	}
	return in
}

// planSearch puts a search for the start in front, unless there can be only one.
func (c *compiler) planSearch(first byteSet) {
	lead := pastSaves(c.start)
	if lead.op != opAnchor {
		c.futile = c.leadingRun(lead)
	} else {
		switch lead.anchor {
		case textStart:
			return
		case lineStart:
			c.futile, c.linesOnly = c.classes.get(notNewline), true
		case javaLineStart:
			c.futile, c.linesOnly = c.classes.get(notJavaNewline), true
		case wordBoundary:
			c.futile = c.classes.get(asciiWord)
		}
	}

	var prefix []word
	for in := lead; in.op == opTail || in.op == opSave || in.op == opAnchor; in = in.next {
		if in.literal.size > 0 {
			prefix = append(prefix, in.literal)
		}
	}
	if prefix != nil {
		c.prefix = newFinder(prefix)
	}
	all := c.classes.get(anyChar)
	c.skipper = &inst{class: all, follow: newFollow(all, first)}
	// In most scripts one or two bytes start nearly every letter.
	c.rareStart = c.skipper.follow.method != byTable && first.and(highBytes) == byteSet{}
	c.start = c.emit(inst{op: opSearch, next: c.start})
}

// leadingRun returns the class of the run that the program starts with, as in
// .*a or (?=.*a)(?=.*b). From further inside it, that could end nowhere new.
func (c *compiler) leadingRun(in *inst) (run *class) {
	isRun := func(in *inst) bool { return in.max == unbounded && (run == nil || run == in.class) }
	for ; in.op == opMark && in.alt != 0 && !c.backrefs; in = pastSaves(c.insts[in.alt]) {
		body := pastSaves(in.next)
		if !isRun(body) {
			return nil
		}
		run = body.class
	}
	switch {
	case in.op == opMatch:
		return run
	case isRun(in) && in.memo != 0:
		return in.class
	}
	return nil
}

// fuse moves the saves and the literal that follow in into its tail.
func fuse(in *inst) {
	if in.next == nil || in.op == opSplit {
		return
	}
	for in.after == 0 && in.next.op == opTail && in.next.after == 0 {
		switch next := in.next; {
		case next.literal.size > 0 && (in.literal.size > 0 || next.before != 0):
			return
		case next.literal.size > 0:
			in.literal = next.literal
		case in.before == 0 && in.literal.size == 0:
			in.before = next.before
		default:
			in.after = next.before
		}
		in.next = in.next.next
	}
}

// addRetry gives in the twin that backtracking comes back to.
func (c *compiler) addRetry(in *inst, retry op) {
	twin := c.emit(*in)
	twin.op, twin.alt, in.alt = retry, twin.pc, twin.pc
}
