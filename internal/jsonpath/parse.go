package jsonpath

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"sluice/component"
	"sluice/internal/jsontext"
	"sluice/record"
)

// maxDepth limits both the segments of a path and the nesting of its filters.
const maxDepth = 200

// Compile parses a path. The leading $. may be left out. Its error is a
// component.TextError.
func Compile(text string) (*Path, error) {
	p := &parser{text: text}
	p.skipSpace()
	path := p.path()
	if p.skipSpace(); p.rest() != "" {
		p.expected(`".", "[" or the end of the path`)
	}
	if p.err != nil {
		return nil, p.err
	}
	return path, nil
}

// A parser keeps its first error and then sees no more text, so that every
// loop ends without checks of its own.
type parser struct {
	text  string
	at    int
	depth int // above zero inside a filter or a function's arguments
	err   error
}

func (p *parser) rest() string { return p.text[p.at:] }

func (p *parser) fail(offset int, format string, args ...any) {
	if p.err == nil {
		p.err = &component.TextError{Offset: offset, Err: fmt.Errorf(format, args...)}
	}
	p.at = len(p.text)
}

func (p *parser) expected(what string) {
	if r, size := utf8.DecodeRuneInString(p.rest()); size > 0 {
		p.fail(p.at, "expected %s, not %q", what, string(r))
	} else {
		p.fail(p.at, "expected %s, but the path ends", what)
	}
}

func (p *parser) skipSpace() { p.at = len(p.text) - len(strings.TrimLeft(p.rest(), " \t\r\n")) }

// touches takes token if it is next, with no space before it.
func (p *parser) touches(token string) bool {
	found := strings.HasPrefix(p.rest(), token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) accept(token string) bool {
	p.skipSpace()
	return p.touches(token)
}

func (p *parser) require(token string) {
	if !p.accept(token) {
		p.expected(strconv.Quote(token))
	}
}

// peek reports whether the next token starts with one of chars.
func (p *parser) peek(chars string) bool {
	p.skipSpace()
	return p.rest() != "" && strings.IndexByte(chars, p.text[p.at]) >= 0
}

// until takes the text up to the first of chars.
func (p *parser) until(chars string) string {
	word := p.rest()
	if n := strings.IndexAny(word, chars); n >= 0 {
		word = word[:n]
	}
	p.at += len(word)
	return word
}

// nest enters one more level. The caller leaves it with p.depth--.
func (p *parser) nest() {
	if p.depth++; p.depth > maxDepth {
		p.fail(p.at, "the path nests more than %d deep", maxDepth)
	}
}

func (p *parser) path() *Path {
	path := &Path{relative: p.touches("@")}
	if !path.relative && !p.touches("$") {
		p.member(path, false)
	}
	for more := true; more && path.call == nil; {
		switch {
		case len(path.segments) > maxDepth:
			p.fail(p.at, "the path has more than %d parts", maxDepth)
			more = false
		case p.touches(".."):
			p.member(path, true)
		case p.touches("."), strings.HasPrefix(p.rest(), "["):
			p.member(path, false)
		default:
			more = false
		}
	}
	for i, s := range path.segments {
		one := s.kind == byIndex && len(s.indexes) == 1 || s.kind == byName && (len(s.names) == 1 || path.ends(i))
		if s.scan || !one {
			break
		}
		path.single++
	}
	return path
}

// member parses a name, a wildcard, a bracket or a function.
func (p *parser) member(path *Path, scan bool) {
	s := segment{kind: byWildcard}
	switch {
	case p.touches("["):
		s = p.bracket()
		p.require("]")
	case p.touches("*"):
	default:
		start, stops := p.at, ".[( \t\r\n"
		if p.depth > 0 {
			stops += ")]<>=!~&|,"
		}
		name := p.until(stops)
		if name == "" {
			p.expected("a name")
		}
		if !scan && p.touches("(") {
			path.call = p.call(start, name)
			return
		}
		s = segment{kind: byName, names: []string{name}}
	}
	s.scan = scan
	path.segments = append(path.segments, s)
}

func (p *parser) bracket() (s segment) {
	switch {
	case p.accept("*"):
		s.kind = byWildcard
	case p.accept("?"):
		p.require("(")
		s.kind, s.filter = byFilter, p.or()
		p.require(")")
	case p.peek(`'"`):
		for more := true; more; more = p.accept(",") {
			s.names = append(s.names, p.quoted())
		}
	default:
		if s.from = p.bound(); p.accept(":") {
			s.kind, s.to = bySlice, p.bound()
			return s
		}
		for s.kind = byIndex; s.from.given; s.from = p.bound() {
			if s.indexes = append(s.indexes, s.from.index); !p.accept(",") {
				return s
			}
		}
		p.expected("an index, a 'name' in quotes, * or ?(...)")
	}
	return s
}

func (p *parser) bound() bound {
	if !p.peek("-0123456789") {
		return bound{}
	}
	start := p.at
	word := p.until(" ,:]")
	n, err := strconv.ParseInt(word, 10, 32)
	if err != nil {
		p.fail(start, "%q is not an index", word)
	}
	return bound{int(n), true}
}

// quoted parses a string in either kind of quotes, with Java's escapes.
func (p *parser) quoted() string {
	if !p.peek(`'"`) {
		p.expected("a 'name' in quotes")
		return ""
	}
	start, quote := p.at, p.rest()[:1]
	var units []uint16
	for p.at++; !p.touches(quote); {
		escaped := p.touches(`\`)
		r, size := utf8.DecodeRuneInString(p.rest())
		if p.at += size; size == 0 {
			p.fail(start, "expected a closing %s for this string", quote)
			break
		}
		if i := strings.IndexRune("bfnrt", r); escaped && i >= 0 {
			r = rune("\b\f\n\r\t"[i])
		} else if escaped && r == 'u' {
			n, err := strconv.ParseUint(p.rest()[:min(4, len(p.rest()))], 16, 16)
			if err != nil || len(p.rest()) < 4 {
				p.expected(`four hexadecimal digits after \u`)
				break
			}
			units, p.at = append(units, uint16(n)), p.at+4
			continue
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units))
}

// literal parses JSON in which strings may have single quotes too.
func (p *parser) literal() record.Value {
	p.nest()
	defer func() { p.depth-- }()
	switch {
	case p.peek(`'"`):
		return record.Text(p.quoted())
	case p.accept("["):
		var items []record.Value
		p.list("]", func() { items = append(items, p.literal()) })
		return record.List(slices.Clip(items))
	case p.accept("{"):
		var fields []record.Field
		p.list("}", func() {
			name := p.quoted()
			p.require(":")
			fields = record.Set(fields, name, p.literal())
		})
		return record.Map(fields)
	}
	start := p.at
	v, _, err := new(jsontext.Parser).Parse(p.until(" \t\r\n,)]}<>=!&|"), new(record.Arena))
	if err != nil && p.err == nil {
		p.at = start
		p.expected("a path, a number, 'text' in quotes, true, false or null")
	}
	return v
}

// list parses items with commas between them, and the token that closes them.
func (p *parser) list(closer string, item func()) {
	for more := !p.peek(closer); more; more = p.accept(",") {
		item()
	}
	p.require(closer)
}
