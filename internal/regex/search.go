package regex

import "unicode/utf8"

// sieveAfter is how many starts must have failed before a sieve, which takes a
// few milliseconds to make, is likely to pay.
const sieveAfter = 5000

// firstStart returns where to try first, or -1 if s plainly has no match.
func (re *Regexp) firstStart(s string, from int) int {
	// A caller that goes from match to match would search the rest each time.
	if from > len(s) || from == 0 && re.required != nil && !re.hasRequired(s) {
		return -1
	}
	if re.prog.prefix != nil {
		return re.prog.prefix.index(s, from)
	}
	for !atCharStart(s, from) {
		from++
	}
	return from
}

func (re *Regexp) hasRequired(s string) bool {
	for _, f := range re.required {
		if f.index(s, 0) >= 0 {
			return true
		}
	}
	return false
}

// nextStart returns where to try next after no match started at pos, or -1.
func (m *Matcher) nextStart(s string, pos int) int {
	if pos == len(s) {
		return -1
	}
	p := m.prog
	_, size := utf8.DecodeRuneInString(s[pos:])
	next := pos + size
	if p.futile != nil {
		next = max(next, p.futile.run(s, pos))
	}
	if p.prefix != nil {
		return p.prefix.index(s, next)
	}
	if m.falseStarts++; m.falseStarts == sieveAfter && !p.rareStart {
		m.sieve = m.re.sieve()
	}
	if m.sieve != nil && next >= m.sifted {
		if next, m.sifted = m.sieve.scan(s, next); next < 0 {
			return -1
		}
	}
	if next, ok := p.skipper.seek(s, next, len(s), false, nil); ok {
		return next
	}
	return -1
}

// worthPrefiltering reports whether a search for the needles is likely to be
// quicker than the program is at failing.
func (re *Regexp) worthPrefiltering() bool {
	const maxSearches, tellingPrefix = 6, 4
	switch prog := re.prog; {
	case len(re.needles) > maxSearches:
		return false
	case prog.prefix != nil:
		return prog.prefix.size < min(tellingPrefix, re.needles.shortest())
	case prog.start.op == opSearch && !prog.linesOnly:
		return true
	}
	for _, in := range re.prog.insts {
		if in.follow != nil && in.max == unbounded {
			return true
		}
	}
	return false
}
