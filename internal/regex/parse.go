package regex

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"sluice/component"
)

// Limits on a pattern, with its references expanded.
const (
	maxNodes      = 200_000
	maxDepth      = 250
	maxCount      = 100_000 // in {n,m}
	maxLookBehind = 1000    // characters
)

// source is the text being read: the pattern, or a definition that it refers to.
type source struct {
	text    string
	pos     int
	dialect Dialect
	quoting bool // inside \Q...\E
	flags
}

func newSource(text string, d Dialect) source {
	ruby := d == Oniguruma
	return source{text: text, dialect: d, flags: flags{unicodeCase: ruby, multiline: ruby, unixLines: ruby}}
}

// A parser turns a pattern into a tree. It keeps the first mistake that it
// meets and jumps to the end of the text, so its methods return no errors.
type parser struct {
	source
	lookup func(name string) (string, error)

	names      []string // of the groups so far, by number
	open       []int    // the groups whose ) is yet to come
	referenced []int    // the groups that back-references name
	numbered   int      // the offset of a back-reference by number, if not 0
	expanding  []string // the definitions being read, outermost first
	nodes      int
	depth      int
	err        *component.TextError
}

func (p *parser) parse() (*node, error) {
	if !utf8.ValidString(p.text) {
		p.fail(0, "the pattern is not valid UTF-8")
	}
	tree := p.all()
	if p.numbered > 0 && p.dialect == Oniguruma && strings.Join(p.names, "") != "" {
		p.fail(p.numbered, `a pattern with named groups must refer to groups by name, as in \k<name>`)
	}
	if p.err != nil {
		return nil, p.err
	}
	return tree, nil
}

func (p *parser) fail(offset int, format string, args ...any) *node {
	if p.err == nil {
		err := fmt.Errorf(format, args...)
		if n := len(p.expanding); n > 0 {
			err = fmt.Errorf("in the definition of %s: %w", p.expanding[n-1], err)
		}
		p.err = &component.TextError{Offset: offset, Err: err}
	}
	p.pos = len(p.text)
	return wrap(nodeConcat)
}

func (p *parser) rest() string { return p.text[p.pos:] }
func (p *parser) done() bool   { return p.pos == len(p.text) }

// at reports whether syntax comes next. Quoted text is never syntax.
func (p *parser) at(syntax string) bool {
	return !p.quoting && strings.HasPrefix(p.rest(), syntax)
}

func (p *parser) eat(syntax string) bool {
	if !p.at(syntax) {
		return false
	}
	p.pos += len(syntax)
	return true
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest())
	p.pos += size
	return r
}

// until returns the text before end, and moves past both.
func (p *parser) until(end string) string {
	text, _, ok := strings.Cut(p.rest(), end)
	if !ok {
		p.fail(p.pos-1, "missing %s", end)
		return ""
	}
	p.pos += len(text) + len(end)
	return text
}

// skip moves past what matches nothing: the marks around quoted text and, if
// spaces is set, white space and comments.
func (p *parser) skip(spaces bool) {
	for !p.done() {
		switch {
		case p.quoting && strings.HasPrefix(p.rest(), `\E`):
			p.pos, p.quoting = p.pos+2, false
		case p.quoting:
			return
		case p.eat(`\Q`):
			p.quoting = true
		case spaces && strings.IndexByte(" \t\n\v\f\r", p.text[p.pos]) >= 0:
			p.pos++
		case spaces && p.at("#"):
			comment, _, _ := strings.Cut(p.rest(), "\n")
			p.pos += len(comment)
		default:
			return
		}
	}
}

// all reads to the end of the source.
func (p *parser) all() *node {
	n := p.alternation()
	if !p.done() {
		return p.fail(p.pos, `unmatched ); write \) for the character`)
	}
	return n
}

func (p *parser) alternation() *node {
	if p.depth++; p.depth > maxDepth {
		return p.fail(p.pos, "groups are nested more than %d deep", maxDepth)
	}
	branches := []*node{p.concatenation()}
	for p.eat("|") {
		branches = append(branches, p.concatenation())
	}
	p.depth--
	return join(nodeAlternate, branches)
}

func (p *parser) concatenation() *node {
	var items []*node
	for p.skip(p.extended); !p.done() && !p.at("|") && !p.at(")"); p.skip(p.extended) {
		if p.nodes++; p.nodes > maxNodes {
			return p.fail(p.pos, "%w", errTooLarge)
		}
		items = append(items, p.repeats(p.atom()))
	}
	return join(nodeConcat, items)
}

func (p *parser) atom() *node {
	start := p.pos
	if _, _, ok := p.quantifier(); ok {
		return p.fail(start, `%s has nothing to repeat; write \%c for the character`, p.text[start:p.pos], p.text[start])
	}
	switch {
	case p.atReference():
		return p.reference()
	case p.eat("("):
		return p.group(start)
	case p.eat("["):
		return char(p.class(start))
	case p.eat(`\`):
		return p.escape(start)
	case p.eat("."):
		return char(p.dot())
	case p.eat("^"):
		return anchored(p.caret())
	case p.eat("$"):
		return anchored(p.dollar(p.multiline))
	case p.dialect == Java && p.at("{,"):
		// Any other { is itself, as people who search JSON lines expect.
		return p.fail(start, `{ does not start a count such as {2,5}; write \{ for the character`)
	}
	return char(single(p.next()).fold(p.folding()))
}

// repeats applies the quantifiers that follow n.
func (p *parser) repeats(n *node) *node {
	for stacked := 0; ; stacked++ {
		p.skip(p.extended)
		for p.eat("(?#") {
			p.until(")")
			p.skip(p.extended)
		}
		start := p.pos
		lo, hi, ok := p.quantifier()
		text := p.text[start:p.pos]
		switch {
		case !ok:
			return n
		case stacked > 0 && p.dialect == Java || stacked > maxDepth:
			return p.fail(start, "%s repeats a repeat; put the first one in a group", text)
		case lo > hi:
			return p.fail(start, "the counts in %s are in the wrong order", text)
		case lo > maxCount || hi > maxCount && hi != unbounded:
			return p.fail(start, "the count in %s is over %d", text, maxCount)
		}
		n = &node{kind: nodeRepeat, subs: []*node{n}, min: lo, max: hi}
		// To Oniguruma, the ? of {n}? and the + of {n,m}+ are further repeats.
		counted := p.dialect == Oniguruma && text[0] == '{'
		switch {
		case (!counted || strings.Contains(text, ",")) && p.eat("?"):
			n.lazy = true
		case !counted && p.eat("+"):
			n = wrap(nodeAtomic, n)
		}
	}
}

func (p *parser) quantifier() (lo, hi int, ok bool) {
	switch {
	case p.eat("*"):
		return 0, unbounded, true
	case p.eat("+"):
		return 1, unbounded, true
	case p.eat("?"):
		return 0, 1, true
	case !p.at("{"):
		return 0, 0, false
	}
	counts, _, closed := strings.Cut(p.rest()[1:], "}")
	from, to, comma := strings.Cut(counts, ",")
	if !closed || !isNumber(from+to) || from == "" && p.dialect == Java {
		return 0, 0, false
	}
	p.pos += len(counts) + 2
	count := func(digits string) int {
		n, _ := strconv.Atoi(digits) // 0 if empty, and the largest int if too long
		return min(n, maxCount+1)
	}
	switch {
	case !comma:
		return count(from), count(from), true
	case to == "":
		return count(from), unbounded, true
	}
	return count(from), count(to), true
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// group reads what follows the ( at start.
func (p *parser) group(start int) *node {
	body := func() *node { return p.groupBody(start, p.flags) }
	switch {
	case !p.eat("?"):
		if len(p.expanding) > 0 {
			return body() // a definition must not renumber the groups around it
		}
		return p.capture("", body)
	case p.eat(":"):
		return body()
	case p.eat(">"):
		return wrap(nodeAtomic, body())
	case p.eat("#"):
		p.until(")")
		return wrap(nodeConcat)
	case p.at("=") || p.at("!") || p.at("<=") || p.at("<!"):
		look := &node{kind: nodeLook, behind: p.eat("<")}
		look.negated = p.next() == '!'
		look.subs = []*node{body()}
		if _, most := look.subs[0].width(); look.behind && most > maxLookBehind {
			return p.fail(start, "a look-behind may match at most %d characters; use a count such as {1,100} for * or +", maxLookBehind)
		}
		return look
	case p.eat("<") || p.eat("P<"):
		return p.capture(p.groupName(">"), body)
	case p.eat("'"):
		return p.capture(p.groupName("'"), body)
	}
	return p.flagGroup(start)
}

// groupBody reads up to and including a group's ), where the flags become outer again.
func (p *parser) groupBody(start int, outer flags) *node {
	n := p.alternation()
	if !p.eat(")") {
		return p.fail(start, `missing ); write \( for the character`)
	}
	p.flags = outer
	return n
}

func (p *parser) groupName(end string) string {
	start := p.pos
	name := p.until(end)
	if name == "" || strings.ContainsAny(name, `()\`) {
		p.fail(start, "a group needs a name and then %s", end)
	}
	return name
}

func (p *parser) capture(name string, body func() *node) *node {
	n := &node{kind: nodeCapture, group: len(p.names)}
	p.names, p.open = append(p.names, name), append(p.open, n.group)
	n.subs = []*node{body()}
	p.open = p.open[:len(p.open)-1]
	return n
}
