package regex

// An inst is one instruction of a backtracking program.
//
// Most do their op and then a tail: save the position in the slot before, match
// a literal, save the position in the slot after, and go to next. The tail takes
// no branches when it is empty, and makes `([^ ]+) (` a single instruction.
type inst struct {
	op      op
	negated bool   // opPeek, opPeekBack
	anchor  anchor // opAnchor
	alt     pc     // the other way on; see each op

	before, after int32
	literal       word
	next          *inst

	class    *class
	min, max int // how many characters a run takes
	slot     int
	memo     int // for a loop, its row of Matcher.visited; 0 if it may have none

	choices *[endOfText + 1]choice // opSplit: by the next byte
	seq     []*class               // opSeq
	follow  *follow                // opGreedy, opLazy
	ref     *reference             // opBackref

	pc pc
}

// pc is the number of an instruction. Number 0 is always opFail.
type pc uint16

type op uint8

const (
	opFail op = iota
	opMatch
	opTail // nothing but the tail

	opSeq     // one ASCII character of each class of seq
	opChars   // exactly min characters
	opBackref // what a group captured

	// Runs of min to max characters. Unless the class is ASCII, min is 0 or 1.
	opRun      // as many as there are, for good
	opASCIIRun // opRun that the matcher scans inline
	opGreedy   // as many as there are, and then by way of alt...
	opGiveBack // ...fewer
	opLazy     // as few as will do, and then by way of alt...
	opTakeMore // ...more

	opAnchor
	opBoundary // opAnchor for \b, which the matcher tests inline
	opPeek     // the next character is in class, or not
	opPeekBack // the previous one is, or not

	opSplit     // try next, then alt
	opShortcut  // go where shortcut number slot leads, or else to next
	opSave      // save the position in slot, until backtracking undoes that
	opLoopStart // opSave, for opLoopEnd
	opLoopEnd   // go to alt if the position is still that in slot

	// Atomic groups and look-arounds.
	opMark   // save the depth of the stack in slot, and the position in slot+1; alt follows a look-around
	opCut    // forget the choices made since the mark
	opRewind // opCut, and return to the marked position
	opReject // opCut, and fail
	opBack   // move min characters back
	opAtMark // be at the marked position

	opSearch   // try a match here, and then by way of alt...
	opNextSpot // ...further on
)

// A choice is what an opSplit does at one byte: it goes to first, and keeps
// second for later unless that is 0.
type choice struct{ first, second pc }

// follow describes what comes after a run, so that the run can go straight to
// the positions that are worth trying.
type follow struct {
	first   [endOfText + 1]bool
	scanner // of a lazy run: passes the bytes of its class that are not first
}

// Slot 0 takes the saves of tails that have nothing to save. Then come two
// slots for each group, and then those of loops and marks.
const firstSpanSlot = 1

type program struct {
	insts []*inst
	start *inst
	slots int
	memos int // rows of Matcher.visited, the unused row 0 included

	// What shortcuts are worked out from.
	shortcuts  int
	unfused    []inst
	first      []byteSet // by instruction: the bytes at which it may do more than fail
	lookedBack []*class

	// Where a match may start, for opNextSpot.
	prefix    *finder // at this literal, if there is one
	skipper   *inst   // where this lazy run of any characters would stop
	futile    *class  // not inside a run of these that began at a failed start
	rareStart bool    // at so few bytes that looking for those is quicker than a sieve
	linesOnly bool    // only at the start of a line
}
