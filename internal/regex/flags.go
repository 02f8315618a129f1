package regex

// flags are the modes that (?i) and its kin set.
type flags struct {
	ignoreCase   bool
	unicodeCase  bool
	unicodeClass bool // \d, \s and \w reach beyond ASCII
	dotAll       bool
	multiline    bool // ^ and $ match at every line
	unixLines    bool // only \n ends a line
	extended     bool // spaces and # comments are skipped
}

func (f flags) folding() folding {
	switch {
	case !f.ignoreCase:
		return foldNone
	case f.unicodeCase:
		return foldUnicode
	}
	return foldASCII
}

func (f flags) dot() runeSet {
	switch {
	case f.dotAll:
		return anyChar
	case f.unixLines:
		return notNewline
	}
	return notJavaNewline
}

func (f flags) caret() anchor {
	switch {
	case !f.multiline:
		return textStart
	case f.unixLines:
		return lineStart
	}
	return javaLineStart
}

func (f flags) dollar(everyLine bool) anchor {
	switch {
	case everyLine && f.unixLines:
		return lineEnd
	case everyLine:
		return javaLineEnd
	case f.unixLines:
		return lastLineEnd
	}
	return javaLastLineEnd
}

// flagGroup reads the rest of (?i) or (?i-s:...).
func (p *parser) flagGroup(start int) *node {
	outer, on := p.flags, true
	for {
		switch {
		case p.eat(":"):
			return p.groupBody(start, outer)
		case p.eat(")"):
			if p.dialect == Oniguruma {
				return p.alternation() // a(?i)b|c is a(?i:b|c)
			}
			return wrap(nodeConcat)
		case p.eat("-"):
			on = false
		case !p.setFlag(p.next(), on):
			return p.fail(start, "%s is not a supported kind of group", p.text[start:p.pos])
		}
	}
}

func (p *parser) setFlag(letter rune, on bool) bool {
	java := p.dialect == Java
	switch {
	case letter == 'i':
		p.ignoreCase = on
	case letter == 'x':
		p.extended = on
	case letter == 's', letter == 'm' && !java:
		p.dotAll = on
	case letter == 'm':
		p.multiline = on
	case letter == 'd' && java:
		p.unixLines = on
	case letter == 'u' && java:
		p.unicodeCase = on
	case letter == 'u':
		p.unicodeClass = on
	case letter == 'U' && java:
		p.unicodeClass, p.unicodeCase = on, on
	default:
		return false
	}
	return true
}
