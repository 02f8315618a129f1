package regex

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// atReference reports whether %{NAME} comes next, as opposed to %{2}.
func (p *parser) atReference() bool {
	if p.lookup == nil || !p.at("%{") {
		return false
	}
	after := strings.TrimLeft(p.rest()[2:], "0123456789")
	return after != "" && (isLetter(after[0]) || after[0] == '_')
}

// reference reads %{NAME} or %{NAME:group}, and the definition of NAME in its place.
func (p *parser) reference() *node {
	start := p.pos
	p.pos += len("%{")
	name, group, named := strings.Cut(p.until("}"), ":")
	definition, err := p.lookup(name)
	switch {
	case p.err != nil:
		return wrap(nodeConcat)
	case err != nil:
		return p.fail(start, "%w", err)
	case named && (group == "" || strings.Contains(group, "%{")):
		return p.fail(start, "%%{%s: needs a field name and then }", name)
	case slices.Contains(p.expanding, name):
		return p.fail(start, "%s refers to itself: %s -> %s", name, strings.Join(p.expanding, " -> "), name)
	}
	body := func() *node { return p.definition(start, name, definition) }
	if named {
		return p.capture(group, body)
	}
	return body()
}

// definition reads text as a group. Dictionaries are written for Oniguruma,
// whatever the dialect of the pattern that uses them.
func (p *parser) definition(start int, name, text string) *node {
	outer := p.source
	p.source = newSource(text, Oniguruma)
	p.ignoreCase, p.dotAll, p.extended = outer.ignoreCase, outer.dotAll, outer.extended && outer.dialect == Oniguruma
	p.expanding = append(p.expanding, name)
	n := p.all()
	p.expanding = p.expanding[:len(p.expanding)-1]
	p.source = outer
	if p.err != nil {
		// The user is shown the outermost reference, which comes here last.
		p.err.Offset, p.pos = start, len(p.text)
		if errors.Is(p.err, errTooLarge) {
			p.err.Err = fmt.Errorf("with %s expanded, %w", name, errTooLarge)
		}
	}
	return n
}

// backref makes a reference to the groups with the given name or number.
func (p *parser) backref(start int, name string) *node {
	if isNumber(name) {
		if len(p.expanding) > 0 {
			return p.fail(start, `a definition must refer to groups by name, as in \k<name>`)
		}
		p.numbered = start
	}
	n := &node{kind: nodeBackref, ref: reference{folding: p.folding()}}
	for g := len(p.names) - 1; g > 0; g-- {
		if (p.names[g] == name || strconv.Itoa(g) == name) && !slices.Contains(p.open, g) {
			n.ref.groups = append(n.ref.groups, g)
		}
	}
	if len(n.ref.groups) == 0 {
		return p.fail(start, "%s refers to no group that ends before it", p.text[start:p.pos])
	}
	p.referenced = append(p.referenced, n.ref.groups...)
	return n
}

// A reference is a back-reference: it matches what a group has captured.
type reference struct {
	groups  []int // those that have the name, the last first
	folding folding
}

// match returns the length of the captured text if s starts with it, else -1,
// and how many bytes it may have compared.
func (r *reference) match(text, s string, spans []int) (size, work int) {
	for _, g := range r.groups {
		if spans[2*g] < 0 {
			continue
		}
		want := text[spans[2*g]:spans[2*g+1]]
		work += len(want)
		if len(want) <= len(s) && r.folding.equal(want, s[:len(want)]) && atCharStart(s, len(want)) {
			return len(want), work
		}
	}
	return -1, work
}

// equal compares two texts of one length.
func (f folding) equal(a, b string) bool {
	if f == foldUnicode {
		return strings.EqualFold(a, b)
	}
	for i := range len(a) {
		if a[i] != b[i] && (f == foldNone || !isLetter(a[i]) || a[i]^b[i] != caseBit) {
			return false
		}
	}
	return true
}
