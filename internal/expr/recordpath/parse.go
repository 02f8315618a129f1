package recordpath

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"sluice/component"
	"sluice/record"
)

const maxDepth = 100

// A parser stops at its first error by skipping the rest of the text.
type parser struct {
	text, rest string
	bind       Binder
	depth      int
	err        error
}

// Compile parses a path. Its error is a component.TextError.
func Compile(text string, bind Binder) (*Path, error) {
	p := &parser{text: text, rest: text, bind: bind}
	path := p.comparison()
	if p.skipSpace(); p.rest != "" {
		p.expected("/, [ or the end")
	}
	return path, p.err
}

func (p *parser) offset() int { return len(p.text) - len(p.rest) }

func (p *parser) fail(offset int, err error) {
	if p.err == nil {
		p.err = &component.TextError{Offset: offset, Err: err}
	}
	p.rest = ""
}

func (p *parser) expected(what string) {
	if next, _ := utf8.DecodeRuneInString(p.rest); p.rest != "" {
		p.fail(p.offset(), fmt.Errorf("expected %s, not %c", what, next))
	}
	p.fail(p.offset(), fmt.Errorf("expected %s, but the path ends", what))
}

const spaces = " \t\r\n"

func (p *parser) skipSpace() { p.rest = strings.TrimLeft(p.rest, spaces) }

func (p *parser) accept(symbol string) (found bool) {
	p.skipSpace()
	p.rest, found = strings.CutPrefix(p.rest, symbol)
	return found
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.expected(symbol)
	}
}

func (p *parser) comparison() *Path {
	if p.depth++; p.depth > maxDepth {
		p.fail(p.offset(), fmt.Errorf("the path nests more than %d deep", maxDepth))
	}
	defer func() { p.depth-- }()
	left := p.path()
	for _, operator := range []string{"!=", "<=", ">=", "=", "<", ">"} {
		if at := p.offset(); p.accept(operator) {
			return p.bound(at, operator, []*Path{left, p.path()})
		}
	}
	return left
}

func (p *parser) path() *Path {
	path := p.start()
	for {
		switch {
		case p.accept("//"):
			path.steps = append(path.steps, step{kind: descendants}, p.child())
		case p.accept("/"):
			path.steps = append(path.steps, p.child())
		case p.accept("["):
			path.steps = append(path.steps, p.subscript())
			p.expect("]")
		default:
			return path
		}
	}
}

func (p *parser) start() *Path {
	if v, ok := p.literal(); ok {
		return &Path{from: fromLiteral, literal: v}
	}
	switch {
	case p.accept(".."):
		return &Path{from: fromCurrent, steps: []step{{kind: parent}}}
	case p.accept("."):
		return &Path{from: fromCurrent}
	case p.depth == 1 && strings.TrimRight(p.rest, spaces) == "/":
		p.rest = ""
		fallthrough
	case strings.HasPrefix(p.rest, "/"):
		return &Path{from: fromRoot}
	}
	at, name := p.offset(), p.word()
	if name == "" || !p.accept("(") {
		p.rest = p.text[at:]
		p.expected("a path that starts with / or ., a value or a function")
		return new(Path)
	}
	var args []*Path
	for more := true; more; more = p.accept(",") {
		args = append(args, p.comparison())
	}
	p.expect(")")
	return p.bound(at, name, args)
}

// bound returns the call of a function or an operator.
func (p *parser) bound(at int, name string, args []*Path) *Path {
	path := &Path{from: fromCall, args: args}
	if f, ok := pathFunctions[name]; ok {
		if path.from = f.from; len(args) != f.arguments {
			p.fail(at, fmt.Errorf("expected %s", f.form))
		}
		return path
	}
	constants := make([]record.Value, len(args))
	for i, arg := range args {
		if len(arg.steps) == 0 {
			constants[i] = arg.literal
		}
	}
	var err error
	if path.call, err = p.bind(name, constants); err != nil {
		p.fail(at, err)
	}
	return path
}

// pathFunctions need the fields that a path selects, and not only their values.
var pathFunctions = map[string]struct {
	from      origin
	arguments int
	form      string
}{
	"count":     {fromCount, 1, "count(path)"},
	"fieldName": {fromName, 1, "fieldName(path)"},
	"anchored":  {fromAnchor, 2, "anchored(root, path)"},
}

func (p *parser) child() step {
	switch {
	case p.accept("*"):
		return step{kind: children}
	case p.accept(".."):
		return step{kind: parent}
	case p.accept("."):
		return step{kind: self}
	}
	name, ok := p.quoted()
	if !ok {
		if name = p.word(); name == "" {
			p.expected("the name of a field")
		}
	}
	return step{kind: named, names: []string{name}}
}

func (p *parser) subscript() step {
	if p.accept("*") {
		return step{kind: items}
	}
	// A predicate too can start with a value, as in ['a' = ./x].
	start, s := p.rest, step{kind: named}
	for more := true; more; more = p.accept(",") {
		if name, ok := p.quoted(); ok {
			s.names = append(s.names, name)
		} else if first, ok := p.integer(); ok {
			s.kind, s.spans = indexed, append(s.spans, [2]int{first, p.lastIndex(first)})
		}
	}
	if p.skipSpace(); p.err != nil || strings.HasPrefix(p.rest, "]") && (s.names == nil) != (s.spans == nil) {
		return s
	}
	p.rest = start
	return step{kind: filtered, test: p.comparison()}
}

func (p *parser) lastIndex(first int) int {
	if !p.accept("..") {
		return first
	}
	last, ok := p.integer()
	if !ok {
		p.expected("the last index")
	}
	return last
}

func (p *parser) word() string {
	p.skipSpace()
	n := strings.IndexAny(p.rest+" ", spaces+`/[]()*,'"=!<>`)
	word := p.rest[:n]
	p.rest = p.rest[n:]
	return word
}

func (p *parser) integer() (int, bool) {
	p.skipSpace()
	after := strings.TrimLeft(strings.TrimPrefix(p.rest, "-"), "0123456789")
	n, err := strconv.Atoi(p.rest[:len(p.rest)-len(after)])
	if err == nil {
		p.rest = after
	}
	return n, err == nil
}

func (p *parser) literal() (record.Value, bool) {
	if s, ok := p.quoted(); ok {
		return record.Text(s), true
	}
	start := p.rest
	word := p.word()
	if n, err := strconv.ParseInt(word, 10, 64); err == nil {
		return record.Int(n), true
	}
	if f, err := strconv.ParseFloat(word, 64); err == nil && strings.Trim(word, "-.0123456789") == "" {
		return record.Float(f), true
	}
	if slices.Contains([]string{"true", "false"}, word) {
		return record.Bool(word == "true"), true
	}
	p.rest = start
	return record.Value{}, false
}

// quoted keeps a backslash that starts no escape, so that patterns need only one.
func (p *parser) quoted() (string, bool) {
	const escapes, meanings = `'"\nrt`, "'\"\\\n\r\t"
	if p.skipSpace(); p.rest == "" || p.rest[0] != '\'' && p.rest[0] != '"' {
		return "", false
	}
	var text []byte
	for s, i := p.rest, 1; i < len(s); i++ {
		c := s[i]
		if c == s[0] {
			p.rest = s[i+1:]
			return string(text), true
		}
		if c == '\\' && i+1 < len(s) {
			if e := strings.IndexByte(escapes, s[i+1]); e >= 0 {
				c, i = meanings[e], i+1
			}
		}
		text = append(text, c)
	}
	p.fail(p.offset(), fmt.Errorf("expected a closing %c for this one", p.rest[0]))
	return "", false
}
