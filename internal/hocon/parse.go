package hocon

import (
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// A parser reads one file.
type parser struct {
	*session
	scanner
	prefix  []string // where the file was included
	path    []string // of the value in hand, from the file's root
	nesting int
	lists   int // that are open
}

func (s *session) document(file, text string, prefix []string, nesting int) *Value {
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		fail(Pos{file, 1, 1}, "this file is in UTF-16; save it as UTF-8")
	}
	text = strings.ToValidUTF8(text, "\ufffd")
	p := &parser{session: s, scanner: scanner{strings.TrimPrefix(text, "\ufeff"), Pos{file, 1, 1}}, prefix: prefix, nesting: nesting}
	var root *Value
	if p.skip(); p.sees("{") || p.sees("[") {
		root = p.piece()
	} else {
		root = p.object(p.at, "")
	}
	if p.skip(); p.rest != "" {
		p.expected("the end of the file")
	}
	return root
}

// members calls member for each one, up to the closing bracket or, if there is none, the end.
func (p *parser) members(open Pos, closing string, member func()) {
	if p.nesting++; p.nesting > maxNesting {
		fail(open, "this is nested more than %d deep", maxNesting)
	}
	for parted := true; ; {
		p.skip()
		switch {
		case closing == "" && p.rest == "", closing != "" && p.accept(closing):
			p.nesting--
			return
		case p.rest == "":
			fail(open, "this is never closed with %s", closing)
		case !parted:
			p.expected("a comma or a new line")
		}
		member()
		parted = p.skip()
		parted = p.accept(",") || parted
	}
}

var includeStart = regexp.MustCompile(`^include\s+("|(required|file|url|classpath)\()`)

func (p *parser) object(open Pos, closing string) *Value {
	object := &Value{Kind: Object, Pos: open}
	p.members(open, closing, func() {
		var fields []Field
		if p.sees("include") && includeStart.MatchString(p.rest) {
			fields = p.include()
		} else {
			fields = p.field()
		}
		for _, f := range fields {
			p.put(object, f)
		}
	})
	return object
}

func (p *parser) field() []Field {
	at := p.at
	key := p.key()
	p.skip()
	adds := p.accept("+=")
	if !adds && !p.accept(":") && !p.accept("=") && !p.sees("{") {
		p.expected("a colon after the key " + strings.Join(key, "."))
	}
	p.skip()
	p.path, p.nesting = append(p.path, key...), p.nesting+len(key)-1
	v := p.value()
	if adds {
		if p.lists > 0 {
			fail(at, "+= cannot be used inside a list")
		}
		own := &Value{Kind: substitution, Pos: at, Text: "+=", path: slices.Concat(p.prefix, p.path), optional: true}
		v = &Value{Kind: concatenation, Pos: at, Items: []*Value{own, {Kind: List, Pos: v.Pos, Items: []*Value{v}}}}
	}
	p.path, p.nesting = p.path[:len(p.path)-len(key)], p.nesting-len(key)+1
	return nest(key, at, v).Fields
}

// key reads a path: names with dots between them, unless in quotes.
func (p *parser) key() []string {
	var (
		path []string
		name strings.Builder
		full bool
	)
	start := p.at
	finish := func() {
		if !full {
			fail(start, `this path has an empty name; put a key that starts or ends with a dot in quotes`)
		}
		if path, full = append(path, name.String()), false; len(path) > maxNesting {
			fail(start, "this is nested more than %d deep", maxNesting)
		}
		name.Reset()
	}
	for gap := ""; ; gap = p.spaces() {
		if p.sees(`"`) {
			name.WriteString(gap + p.quoted())
			full = true
			continue
		}
		v := p.unquoted()
		if v == nil {
			break
		}
		for i, part := range strings.Split(gap+v.Text, ".") {
			if i > 0 {
				finish()
			}
			name.WriteString(part)
			full = full || part != ""
		}
	}
	if p.at == start {
		p.expected("a key")
	}
	finish()
	return path
}

// value reads the pieces that stand side by side on a line.
func (p *parser) value() *Value {
	var pieces []*Value
	known := true
	for gap := ""; ; gap = p.spaces() {
		piece := p.piece()
		if piece == nil {
			break
		}
		if gap != "" {
			pieces = append(pieces, &Value{Kind: space, Pos: piece.Pos, Text: gap})
		}
		pieces, known = append(pieces, piece), known && piece.Kind != substitution
	}
	switch {
	case len(pieces) == 0:
		p.expected("a value")
	case len(pieces) == 1:
		return pieces[0]
	case known:
		return p.concatenate(pieces)
	}
	return &Value{Kind: concatenation, Pos: pieces[0].Pos, Items: pieces}
}

func (p *parser) piece() *Value {
	at := p.at
	switch {
	case p.accept("{"):
		return p.object(at, "}")
	case p.accept("["):
		list := &Value{Kind: List, Pos: at}
		p.lists++
		p.members(at, "]", func() { list.Items = append(list.Items, p.value()) })
		p.lists--
		return list
	case p.sees(`"`):
		return &Value{Kind: String, Pos: at, Text: p.quoted()}
	case p.accept("${"):
		v := &Value{Kind: substitution, Pos: at, prefix: p.prefix, optional: p.accept("?")}
		p.spaces()
		if v.path = p.key(); !p.accept("}") {
			p.expected("} to end the substitution")
		}
		return v
	}
	return p.unquoted()
}

// include returns the members of the file that it names. As in HOCON, one that
// does not exist is empty, unless it is required.
func (p *parser) include() []Field {
	at := p.at
	p.take(len("include"))
	opens := func(word string) bool { p.skip(); return p.accept(word + "(") }
	required, plain := opens("required"), opens("file")
	if opens("url") || opens("classpath") {
		fail(at, "only a file can be included, not a URL or a classpath resource")
	}
	if !p.sees(`"`) {
		p.expected("the name of a file, in quotes")
	}
	name := p.quoted()
	for _, open := range []bool{plain, required} {
		if p.spaces(); open && !p.accept(")") {
			p.expected(")")
		}
	}
	if p.includes++; p.includes > maxIncludes {
		fail(at, "there are more than %d includes; does a file include itself?", maxIncludes)
	}
	if p.Include == nil {
		fail(at, "no other file is read here; put the text of %q in place of this include", name)
	}
	file, text, err := p.Include(at.File, name)
	if errors.Is(err, fs.ErrNotExist) && !required {
		return nil
	} else if err != nil {
		fail(at, "cannot include %q: %v", name, err)
	}
	included := p.document(file, text, slices.Concat(p.prefix, p.path), p.nesting)
	if included.Kind != Object {
		fail(at, "%q holds a list, and only an object can be included", name)
	}
	return included.Fields
}
