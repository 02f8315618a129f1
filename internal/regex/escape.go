package regex

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// escape reads what follows the backslash at start, outside a class.
func (p *parser) escape(start int) *node {
	switch {
	case p.eat("A"):
		return anchored(textStart)
	case p.eat("z"):
		return anchored(textEnd)
	case p.eat("Z"):
		return anchored(p.dollar(false))
	case p.eat("b"):
		return anchored(wordBoundary)
	case p.eat("B"):
		return anchored(notWordBoundary)
	case p.eat("R"):
		crlf := wrap(nodeConcat, char(single('\r')), char(single('\n')))
		n := wrap(nodeAlternate, crlf, char(verticalSpace))
		if p.dialect == Oniguruma {
			return wrap(nodeAtomic, n)
		}
		return n
	case p.eat("k<"):
		return p.backref(start, p.groupName(">"))
	case p.eat("k'"):
		return p.backref(start, p.groupName("'"))
	}
	if number := p.groupNumber(); number != "" {
		return p.backref(start, number)
	}
	if set, ok := p.classEscape(start); ok {
		return char(set)
	}
	return char(single(p.charEscape(start)).fold(p.folding()))
}

// groupNumber reads the digits of a back-reference, if that is what they are.
func (p *parser) groupNumber() string {
	digits := p.peekDigits(3, 10)
	if digits == "" || digits[0] == '0' {
		return ""
	}
	for len(digits) > 1 {
		if g, _ := strconv.Atoi(digits); g < len(p.names) {
			break
		}
		if p.dialect == Oniguruma {
			return "" // an octal code
		}
		digits = digits[:len(digits)-1]
	}
	p.pos += len(digits)
	return digits
}

// classEscape reads an escape that stands for several characters, if one is next.
func (p *parser) classEscape(start int) (runeSet, bool) {
	if p.done() || !isLetter(p.text[p.pos]) {
		return nil, false
	}
	var set runeSet
	letter := p.text[p.pos]
	p.pos++
	switch lower := letter | caseBit; {
	case lower == 'd':
		set = posixClasses["digit"].runes(p.unicodeClass)
	case lower == 's':
		set = posixClasses["space"].runes(p.unicodeClass)
	case lower == 'w':
		set = posixClasses["word"].runes(p.unicodeClass)
	case lower == 'h' && p.dialect == Oniguruma:
		set = posixClasses["xdigit"].ascii
	case lower == 'h':
		set = horizontalSpace
	case lower == 'v' && p.dialect == Java:
		set = verticalSpace
	case lower == 'p' && p.eat("{"):
		set = p.namedClass(start, p.until("}"))
	case lower == 'p':
		set = p.namedClass(start, string(p.next()))
	default:
		p.pos--
		return nil, false
	}
	if letter&caseBit == 0 {
		set = set.negate()
	}
	return set, true
}

// namedClass resolves the name in \p{name} or [:name:], which ^ may negate.
func (p *parser) namedClass(start int, name string) runeSet {
	name, negated := strings.CutPrefix(name, "^")
	set, ok := property(name, p.unicodeClass || p.dialect == Oniguruma)
	if !ok {
		p.fail(start, "%q is not a supported class of characters", name)
	}
	if set = set.fold(p.folding()); negated {
		return set.negate()
	}
	return set
}

// charEscape reads an escape that stands for one character.
func (p *parser) charEscape(start int) rune {
	if p.done() {
		p.fail(start, `the pattern ends in a backslash; write \\ for the character`)
		return 0
	}
	if p.dialect == Oniguruma && p.peekDigits(1, 8) != "" {
		return p.byteCode(start, p.code(start, 1, 3, 8))
	}
	r := p.next()
	if i := strings.IndexRune("abtnvfre", r); i >= 0 {
		return rune("\a\b\t\n\v\f\r\x1b"[i])
	}
	switch {
	case r == '0' && p.peekDigits(3, 8) >= "4":
		return p.code(start, 1, 2, 8)
	case r == '0':
		return p.code(start, 1, 3, 8)
	case (r == 'x' || r == 'u') && p.eat("{"):
		code := p.code(start, 1, 8, 16)
		if !p.eat("}") {
			p.fail(start, "missing }")
		}
		return code
	case r == 'x' && p.dialect == Oniguruma:
		return p.byteCode(start, p.code(start, 1, 2, 16))
	case r == 'x':
		return p.code(start, 2, 2, 16)
	case r == 'u':
		code := p.code(start, 4, 4, 16)
		if utf16.IsSurrogate(code) && p.eat(`\u`) {
			return utf16.DecodeRune(code, p.code(start, 4, 4, 16))
		}
		return code
	case r == 'c' && !p.done() && p.dialect == Java:
		return p.next() ^ 0x40
	case r == 'c' && !p.done():
		return p.next() & 0x1f
	case r < utf8.RuneSelf && (isLetter(r) || isDigit(byte(r))):
		p.fail(start, `\%c is not a supported escape`, r)
	}
	return r
}

// byteCode refuses what Oniguruma takes for one byte of a longer character.
func (p *parser) byteCode(start int, code rune) rune {
	if code >= utf8.RuneSelf {
		p.fail(start, `%s is a byte, not a character; write the character, or its code as in \u00e9`, p.text[start:p.pos])
	}
	return code
}

// peekDigits returns the digits that come next, up to most of them.
func (p *parser) peekDigits(most, base int) string {
	s := p.rest()
	n := 0
	for n < min(most, len(s)) {
		if _, err := strconv.ParseUint(s[n:n+1], base, 8); err != nil {
			break
		}
		n++
	}
	return s[:n]
}

// code reads the number of a character.
func (p *parser) code(start, fewest, most, base int) rune {
	digits := p.peekDigits(most, base)
	p.pos += len(digits)
	code, err := strconv.ParseInt(digits, base, 32)
	if err != nil || len(digits) < fewest || code > unicode.MaxRune {
		p.fail(start, "%s is not the code of a character", p.text[start:p.pos])
		return 0
	}
	return rune(code)
}

// class reads what follows the [ at start.
func (p *parser) class(start int) runeSet {
	if p.depth++; p.depth > maxDepth {
		p.fail(start, "classes are nested more than %d deep", maxDepth)
	}
	negated := p.eat("^")
	set := p.classItems(true)
	for p.eat("&&") {
		other := p.classItems(false)
		if set == nil || other == nil {
			p.fail(start, `&& needs characters on both sides; write one & for the character`)
		}
		set = set.intersect(other)
	}
	if !p.eat("]") {
		p.fail(start, `missing ]; write \[ for the character`)
	}
	p.depth--
	if negated {
		return set.negate()
	}
	return set
}

// classItems reads up to the next && or ]. A ] that comes first is a character.
func (p *parser) classItems(first bool) runeSet {
	var items []runeRange
	for ; ; first = false {
		p.skip(p.extended && p.dialect == Java)
		if p.done() || p.at("&&") || p.at("]") && !first {
			return normalize(items)
		}
		items = append(items, p.classItem()...)
	}
}

func (p *parser) classItem() runeSet {
	start := p.pos
	if p.atReference() {
		p.fail(start, `a %%{...} reference cannot be inside [...]; write \[ and \] for the characters`)
		return nil
	}
	lo, set, isSet := p.classAtom()
	if isSet {
		return set
	}
	hi := lo
	if p.skip(false); !p.at("-]") && !p.at("-[") && !p.at("-&&") && p.eat("-") {
		p.skip(false)
		if hi, _, isSet = p.classAtom(); !p.done() && (isSet || hi < lo) {
			p.fail(start, `%s is not a range; write \- for the character`, p.text[start:p.pos])
		}
	}
	return runeSet{{lo, max(lo, hi)}}.fold(p.folding())
}

// classAtom reads one character, or one set of them.
func (p *parser) classAtom() (r rune, set runeSet, isSet bool) {
	start := p.pos
	if p.at("[:") {
		name, _, closed := strings.Cut(p.rest()[2:], ":]")
		if _, ok := posixClasses[strings.TrimPrefix(name, "^")]; ok && closed {
			p.pos += len(name) + len("[::]")
			return 0, p.namedClass(start, name), true
		}
	}
	switch {
	case p.eat("["):
		return 0, p.class(start), true
	case !p.eat(`\`):
		return p.next(), nil, false
	}
	if set, ok := p.classEscape(start); ok {
		return 0, set, true
	}
	return p.charEscape(start), nil, false
}
