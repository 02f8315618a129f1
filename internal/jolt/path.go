package jolt

import (
	"fmt"
	"strings"

	"sluice/record"
)

// A path leads into a value, as in photos[&1].@id.
type path []segment

// A segment is a key of a map or an index of a list. At most one of its
// template, lookup and counter is set; with none, it is literal.
type segment struct {
	inList   bool
	literal  string
	index    int // of a list, if literal; or one of the constants below
	template template
	lookup   *lookup
	counter  int // the level whose matches are counted
}

func (s *segment) isLiteral() bool { return s.template == nil && s.lookup == nil }

const (
	appended = -1 - iota // []
	counted              // [#n]
	computed             // [&n] or [@...]
)

// A template is a key made of text and references, as in photo-&1-id.
type template []reference

// A reference is a matched key, or what one of its stars stands for.
type reference struct {
	before  string // literal text
	level   int    // -1 for nothing but the text
	pattern pattern
	star    int
}

// A lookup is a value of the input, as in @(2,client.id).
type lookup struct {
	level int
	path  path
}

// above returns the level that is n above the innermost key.
func (c *compiler) above(n int, source string) int {
	if n >= len(c.scopes) {
		c.fail("%q goes up %d levels, which is past the top of the input", source, n)
		return 0
	}
	return len(c.scopes) - 1 - n
}

// reference reads what follows an & or a $: nothing, n, (n) or (n,star). It
// returns the rest of the text, and the reference in its one full spelling.
func (c *compiler) reference(s string) (ref reference, rest, canonical string) {
	up := 0
	if inner, ok := strings.CutPrefix(s[1:], "("); ok {
		inner, rest, ok = strings.Cut(inner, ")")
		first, second, hasStar := strings.Cut(inner, ",")
		if up = parseIndex(first); hasStar {
			ref.star = parseIndex(second)
		}
		if !ok || up < 0 || ref.star < 0 {
			c.fail("expected a reference such as %c(1) or %[1]c(1,2) in %q", s[0], s)
			return reference{}, "", ""
		}
	} else if rest = strings.TrimLeft(s[1:], "0123456789"); len(rest) < len(s)-1 {
		if up = parseIndex(s[1 : len(s)-len(rest)]); up < 0 {
			up = len(c.scopes)
		}
	}
	ref.level = c.scopes[c.above(up, s)].owner
	if ref.pattern = c.scopes[ref.level].pattern; ref.star > 0 && ref.star >= len(ref.pattern) {
		c.fail("%q needs star %d of the key %q, which has no such star", s, ref.star, c.scopes[ref.level].source)
	}
	return ref, rest, fmt.Sprintf("&(%d,%d)", up, ref.star)
}

func (c *compiler) template(s string) (t template, canonical string) {
	for s != "" {
		i := indexUnescaped(s, "&")
		if i < 0 {
			return append(t, reference{before: unescape(s), level: -1}), canonical + s
		}
		ref, rest, spelled := c.reference(s[i:])
		ref.before = unescape(s[:i])
		t, canonical, s = append(t, ref), canonical+s[:i]+spelled, rest
	}
	return t, canonical
}

// lookup reads @, @2, @name, @(name.path) or @(2,name.path).
func (c *compiler) lookup(s string) *lookup {
	inner := s[1:]
	if strings.HasPrefix(inner, "(") {
		if closing(inner) != len(inner)-1 {
			c.fail("expected %q to end with its closing parenthesis", s)
			return new(lookup)
		}
		inner = inner[1 : len(inner)-1]
	}
	up := 0
	if inner != "" && inner[0]-'0' < 10 {
		var digits string
		digits, inner, _ = strings.Cut(inner, ",")
		if up = parseIndex(digits); up < 0 {
			c.fail("expected a number of levels and a comma at the start of %q", s)
			return new(lookup)
		}
	}
	return &lookup{c.above(up, s), c.readPath(inner)}
}

// closing returns the offset of the bracket that closes the one that s starts with, or -1.
func closing(s string) int {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '(', '[':
			depth++
		case ')', ']':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func (c *compiler) readPath(s string) path {
	p := c.path(s)
	for _, seg := range p {
		if seg.index == appended {
			c.fail("%q is read, so it cannot have [], which adds to a list", s)
		}
	}
	return p
}

func (c *compiler) path(source string) path {
	var p path
	for s := source; s != "" && c.err == nil; {
		end := indexUnescaped(s, ".[")
		switch {
		case s[0] == '.':
			s = s[1:]
			continue
		case s[0] == '[':
			end = closing(s) + 1
		case strings.HasPrefix(s, "@("):
			end = closing(s[1:]) + 2
		case end < 0:
			end = len(s)
		}
		if end < len(s) && s[end] != '.' && s[end] != '[' || end == 0 {
			c.fail("expected a closing bracket, and then a dot or the end, in %q", source)
			break
		}
		p, s = append(p, c.segment(s[:end])), s[end:]
	}
	return p
}

func (c *compiler) segment(s string) segment {
	switch special := indexUnescaped(s, "*$@]"); {
	case s[0] == '[':
		return c.listSegment(s[1 : len(s)-1])
	case s[0] == '@' && s != "@":
		return segment{lookup: c.lookup(s)}
	case special >= 0:
		c.fail(`%q cannot stand in the path part %q; write \%[1]s for the character itself`, s[special:special+1], s)
	case indexUnescaped(s, "&") >= 0:
		t, _ := c.template(s)
		return segment{template: t}
	}
	return segment{literal: unescape(s)}
}

func (c *compiler) listSegment(s string) segment {
	seg := segment{inList: true, index: computed}
	switch {
	case s == "":
		seg.index = appended
	case s[0] == '&':
		seg.template, _ = c.template(s)
	case s[0] == '@':
		seg.lookup = c.lookup(s)
	case s[0] == '#':
		ref, rest, _ := c.reference(s)
		if seg.index, seg.counter = counted, ref.level; rest != "" {
			c.fail("expected a number after the # in [%s]", s)
		}
	default:
		seg.index = c.index(s)
	}
	return seg
}

// index reads a list index that the spec itself gives.
func (c *compiler) index(s string) int {
	i := parseIndex(s)
	if i < 0 || i > maxPadding {
		c.fail("expected a list index from 0 to %d, and this is %q", maxPadding, s)
		return 0
	}
	return i
}

func (r *Runner) matched(ref *reference) string {
	if ref.level < 0 {
		return ""
	}
	key := r.levels[ref.level].key
	if ref.star > 0 {
		return ref.pattern.capture(key, ref.star)
	}
	return key
}

func (r *Runner) expand(t template) string {
	if len(t) == 1 && t[0].before == "" {
		return r.matched(&t[0])
	}
	buf := r.arena.Buffer()
	for i := range t {
		buf = append(append(buf, t[i].before...), r.matched(&t[i])...)
	}
	return r.arena.Seal(buf)
}

func (r *Runner) look(l *lookup) (view, bool) { return r.read(r.levels[l.level].view(), l.path) }

func (r *Runner) read(n view, p path) (view, bool) {
	for i := range p {
		key, ok := p[i].literal, true
		if !p[i].isLiteral() {
			key, ok = r.key(&p[i])
		}
		switch {
		case !ok:
		case p[i].inList:
			n, ok = n.item(r.listIndex(&p[i], key))
		default:
			n, ok = n.get(key)
		}
		if !ok {
			return view{}, false
		}
	}
	return n, true
}

// key evaluates a segment. It fails if the input has no key or index for it.
func (r *Runner) key(s *segment) (key string, ok bool) {
	switch {
	case s.template != nil:
		key = r.expand(s.template)
	case s.lookup != nil:
		n, _ := r.look(s.lookup)
		switch v := n.value; v.Kind() {
		case record.KindText:
			key = v.Text()
		case record.KindFloat:
			key = r.arena.TextOf(record.Int(truncate(v.Float())))
		case record.KindInt, record.KindBool, record.KindTime:
			key = r.arena.TextOf(v)
		default:
			return "", false
		}
	default:
		return s.literal, true
	}
	return key, !s.inList || parseIndex(key) >= 0
}

// listIndex returns the index that a list's segment stands for, given its key.
func (r *Runner) listIndex(s *segment, key string) int {
	switch s.index {
	case computed:
		return parseIndex(key)
	case counted:
		return r.levels[s.counter].matches
	}
	return s.index
}

// write puts v at p in the output. Where something is already, they make a
// list. Where a value of another kind is in the way, nothing is written.
func (r *Runner) write(p path, v record.Value) {
	// All keys come first, so that a path that fails leaves no empty maps behind.
	r.keys = r.keys[:0]
	for i := range p {
		key, ok := r.key(&p[i])
		if !ok {
			return
		}
		r.keys = append(r.keys, key)
	}
	at := &r.out
	for i := range p {
		s, container := &p[i], emptyMap
		if s.inList {
			container = emptyList
		}
		if at.value.IsNull() {
			at.value = container
		} else if at.value.Kind() != container.Kind() {
			return
		}
		switch b := r.open(at); {
		case !s.inList:
			at = b.member(r.keys[i])
		case s.index == appended:
			at = b.push()
		default:
			index := r.listIndex(s, r.keys[i])
			if !r.extend(b, index+1) {
				return
			}
			at = &b.items[index]
		}
	}
	if at.value.IsNull() {
		at.value = v
		return
	}
	if !at.isList() {
		first := *at
		at.set(emptyList)
		*r.open(at).push() = first
	}
	r.open(at).push().value = v
}
