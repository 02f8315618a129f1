// Package jsontext reads JSON text into record values. It sits below both the
// codecs and the expression languages, which share it.
package jsontext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"sluice/internal/swar"
	"sluice/record"
)

// MaxDepth is how deep lists and maps may nest in any input.
const MaxDepth = 512

// Parser reads strict JSON into values that point into the text and an
// arena. It is written here because the libraries that validate as strictly
// take twice as long. The zero value is ready, for one goroutine at a time.
//
// Each method takes the offset at which its value starts and returns the one
// after it, or -1 once it has set err.
type Parser struct {
	Deeper int // levels of nesting to allow beyond MaxDepth

	text  string
	arena *record.Arena
	depth int
	err   error

	// The members of the objects and arrays that are open, innermost last.
	fields []record.Field
	items  []record.Value

	verbatim bool

	keys   *keyGuesses // nil until it has had some use
	parses int
}

// Parse reads one JSON value. Of keys that repeat, the last counts. It also
// reports whether text is one line and says each key once, and so can stand
// for the value in JSON output.
func (p *Parser) Parse(text string, arena *record.Arena) (v record.Value, verbatim bool, err error) {
	p.text, p.arena, p.depth, p.err, p.verbatim = text, arena, 0, nil, true
	p.fields, p.items = p.fields[:0], p.items[:0]
	if p.parses++; p.keys == nil && p.parses > 8 {
		p.keys = new(keyGuesses)
	}
	v, i := p.value(p.space(0))
	if i >= 0 {
		if i = p.space(i); i < len(text) {
			p.fail(i, "the end")
		}
	}
	return v, p.verbatim, p.err
}

// Next reads the first of several JSON values in text, and returns what follows it.
func (p *Parser) Next(text string, arena *record.Arena) (v record.Value, rest string, err error) {
	*p = Parser{Deeper: p.Deeper, text: text, arena: arena, fields: p.fields[:0], items: p.items[:0]}
	v, i := p.value(p.space(0))
	if i < 0 {
		return v, "", p.err
	}
	return v, text[i:], nil
}

func (p *Parser) fail(i int, expected string) int {
	found := "the text ends"
	if i < len(p.text) {
		r, _ := utf8.DecodeRuneInString(p.text[i:])
		found = fmt.Sprintf("found %q", r)
	}
	p.err = fmt.Errorf("not valid JSON: expected %s at byte %d, but %s", expected, i+1, found)
	return -1
}

// peek returns the byte at i, or 0 past the end.
func (p *Parser) peek(i int) byte {
	if uint(i) < uint(len(p.text)) {
		return p.text[i]
	}
	return 0
}

func (p *Parser) space(i int) int {
	for ; uint(i) < uint(len(p.text)) && p.text[i] <= ' '; i++ {
		if c := p.text[i]; c == '\n' || c == '\r' {
			p.verbatim = false
		} else if c != ' ' && c != '\t' {
			break
		}
	}
	return i
}

func (p *Parser) value(i int) (record.Value, int) {
	switch c := p.peek(i); {
	case c == '"':
		s, end := p.quoted(i + 1)
		return record.Text(s), end
	case c == '-' || c-'0' < 10:
		return p.number(i)
	case c == '{' || c == '[':
		if p.depth++; p.depth > MaxDepth+p.Deeper {
			p.err = fmt.Errorf("the JSON is nested more than %d deep", MaxDepth)
			return record.Value{}, -1
		}
		if c == '{' {
			return p.object(p.space(i + 1))
		}
		return p.array(p.space(i + 1))
	case strings.HasPrefix(p.text[i:], "true"):
		return record.Bool(true), i + 4
	case strings.HasPrefix(p.text[i:], "false"):
		return record.Bool(false), i + 5
	case strings.HasPrefix(p.text[i:], "null"):
		return record.Value{}, i + 4
	}
	return record.Value{}, p.fail(i, "a value")
}

func (p *Parser) object(i int) (record.Value, int) {
	base := len(p.fields)
	var seen [8]uint64 // a bit for each key's hash; only on a clash may a key repeat
	clashes := 0
	h := uint32(p.depth) // of the key before
	for more := p.peek(i) != '}'; more; {
		var name string
		var value record.Value
		if g := p.keys.after(h); g != nil && g.length > 0 && i+16 <= len(p.text) && g.isAt(p.text, i) {
			name, h, i = p.text[i+1:i+g.length-2], g.hash, i+g.length
		} else if name, i = p.key(i, g); i < 0 {
			return record.Value{}, i
		} else {
			h = keyHash(name)
		}
		// Plain texts are most of a log, and are worth sparing the calls.
		if i = p.space(i); p.peek(i) != '"' {
			value, i = p.value(i)
		} else if end := swar.IndexJSONSpecial(p.text, i+1); p.peek(end) == '"' {
			value, i = record.Text(p.text[i+1:end]), end+1
		} else {
			var text string
			text, i = p.escaped(i+1, end)
			value = record.Text(text)
		}
		if i < 0 {
			return record.Value{}, i
		}
		if seen[h>>6&7]>>(h&63)&1 != 0 && (len(p.fields)-base > 64 || record.IndexExact(p.fields[base:], name) >= 0) {
			clashes++
		}
		seen[h>>6&7] |= 1 << (h & 63)
		// Filling a field in place is much faster than appending one, which copies it through the stack.
		p.fields = append(p.fields, record.Field{})
		f := &p.fields[len(p.fields)-1]
		f.Name, f.Value = name, value
		i = p.space(i)
		if more = p.peek(i) == ','; more {
			i = p.space(i + 1)
		} else if p.peek(i) != '}' {
			return record.Value{}, p.fail(i, "a comma or }")
		}
	}
	members := p.fields[base:]
	if clashes > 0 {
		members = p.withoutRepeats(members)
	}
	p.fields = p.fields[:base]
	p.depth--
	return record.Map(append(p.arena.Fields(len(members)), members...)), i + 1
}

// key reads a key and its colon, and has g, which may be nil, expect them from now on.
func (p *Parser) key(start int, g *keyGuess) (string, int) {
	if p.peek(start) != '"' {
		return "", p.fail(start, "a key in double quotes")
	}
	name, i := p.quoted(start + 1)
	if i < 0 {
		return "", i
	}
	if i = p.space(i); p.peek(i) != ':' {
		return "", p.fail(i, "a colon")
	}
	if i-start == len(name)+2 { // with no escape and no space
		g.learn(p.text, start, name)
	}
	return name, i + 1
}

func keyHash(key string) uint32 {
	n := len(key)
	if n == 0 {
		return 0
	}
	return (uint32(n) | uint32(key[0])<<8 | uint32(key[n/2])<<16 | uint32(key[n-1])<<24) * 0x9e3779b1 >> 23
}

func (p *Parser) withoutRepeats(members []record.Field) []record.Field {
	at := make(map[string]int, len(members))
	unique := members[:0]
	for _, f := range members {
		if i, ok := at[f.Name]; ok {
			unique[i], p.verbatim = f, false
		} else {
			at[f.Name], unique = len(unique), append(unique, f)
		}
	}
	return unique
}

func (p *Parser) array(i int) (record.Value, int) {
	base := len(p.items)
	for more := p.peek(i) != ']'; more; {
		var item record.Value
		if item, i = p.value(i); i < 0 {
			return record.Value{}, i
		}
		p.items = append(p.items, item)
		i = p.space(i)
		if more = p.peek(i) == ','; more {
			i = p.space(i + 1)
		} else if p.peek(i) != ']' {
			return record.Value{}, p.fail(i, "a comma or ]")
		}
	}
	items := p.items[base:]
	p.items = p.items[:base]
	p.depth--
	return record.List(append(p.arena.Values(len(items)), items...)), i + 1
}

// quoted starts after the opening quote.
func (p *Parser) quoted(start int) (string, int) {
	i := swar.IndexJSONSpecial(p.text, start)
	if p.peek(i) == '"' {
		return p.text[start:i], i + 1
	}
	return p.escaped(start, i)
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escaped goes on with a string in which the byte at i is not plain.
func (p *Parser) escaped(start, i int) (string, int) {
	buf := p.arena.Buffer()
	for {
		buf = append(buf, p.text[start:i]...)
		switch c, next := p.peek(i), p.peek(i+1); {
		case c == '"':
			return p.arena.Seal(buf), i + 1
		case c != '\\':
			return "", p.fail(i, "a closing quote")
		case unescaped[next] != 0:
			buf, start = append(buf, unescaped[next]), i+2
		default:
			r, ok := p.codeUnit(i)
			if start = i + 6; !ok {
				return "", p.fail(i+1, `an escape such as \n or \u00e9`)
			}
			if low, _ := p.codeUnit(start); utf16.DecodeRune(r, low) != utf8.RuneError {
				r, start = utf16.DecodeRune(r, low), start+6
			}
			buf = utf8.AppendRune(buf, r)
		}
		i = swar.IndexJSONSpecial(p.text, start)
	}
}

func (p *Parser) codeUnit(i int) (rune, bool) {
	if i+6 > len(p.text) || p.text[i:i+2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(p.text[i+2:i+6], 16, 16)
	return rune(n), err == nil
}

func (p *Parser) number(start int) (record.Value, int) {
	first := start
	if p.text[start] == '-' {
		first++
	}
	var n int64
	i := first
	for ; p.peek(i)-'0' < 10; i++ {
		n = n*10 + int64(p.text[i]-'0')
	}
	if i == first {
		return record.Value{}, p.fail(i, "a digit")
	} else if p.text[first] == '0' && i > first+1 {
		return record.Value{}, p.fail(first+1, "no digit after a leading zero")
	}
	if c := p.peek(i); c == '.' || c|0x20 == 'e' || i-first > 18 {
		return p.longNumber(start, i)
	}
	if first > start {
		n = -n
	}
	return record.Int(n).Spelled(p.text[start:i]), i
}

// longNumber goes on with a number whose whole part ends at i.
func (p *Parser) longNumber(start, i int) (record.Value, int) {
	whole := i
	if p.peek(i) == '.' {
		i = p.digits(i + 1)
	}
	if p.peek(i)|0x20 == 'e' {
		if i++; p.peek(i) == '+' || p.peek(i) == '-' {
			i++
		}
		i = p.digits(i)
	}
	if i < 0 {
		return record.Value{}, i
	}
	spelling := p.text[start:i]
	if i == whole {
		if n, err := strconv.ParseInt(spelling, 10, 64); err == nil {
			return record.Int(n).Spelled(spelling), i
		}
	}
	f, _ := strconv.ParseFloat(spelling, 64) // out of range is infinite, and the spelling keeps the digits
	return record.Float(f).Spelled(spelling), i
}

func (p *Parser) digits(start int) int {
	i := start
	for p.peek(i)-'0' < 10 {
		i++
	}
	if i == start {
		return p.fail(i, "a digit")
	}
	return i
}
