// Package xmltext reads one XML element from text, as fields or for XPath.
//
// It checks that the text is well-formed UTF-8 XML, but not that namespace
// prefixes are declared, since the element may have been cut out of a larger
// document. It skips a DOCTYPE, so no entity but XML's own five is ever expanded.
package xmltext

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"sluice/internal/jsontext"
	"sluice/internal/repeats"
	"sluice/record"
)

// Document is a parsed text. It points into that text and an arena, and reuses
// its memory from one Parse to the next. The zero value is ready, for one
// goroutine at a time.
//
// Each scanning method takes the offset at which to start and returns the one
// after what it read, or -1 once it has set err.
type Document struct {
	// nodes are in document order, from the root node at 0. An element's
	// attributes follow it, and then its children.
	nodes []node

	text    string
	arena   *record.Arena
	err     error
	decoded []string // the values that are no span of text

	merger repeats.Merger
	names  map[string]bool // of the attributes of a tag that has very many

	copies []navigator // for XPath
	copied int         // how many of them are taken
}

type kind uint8

const (
	rootNode kind = iota
	elementNode
	attributeNode
	namespaceNode // an xmlns attribute
	textNode
	commentNode
)

// A node holds offsets and no pointers, which makes it cheap to write.
type node struct {
	name    span
	local   int32 // where the name starts without its prefix
	value   span
	parent  int32
	end     int32 // the node after all that this one holds
	members int32 // its attributes and child elements
	kind    kind
}

// A span is a part of Document.text or, if from is negative, decoded[to].
type span struct{ from, to int32 }

func (d *Document) at(s span) string {
	if s.from < 0 {
		return d.decoded[s.to]
	}
	return d.text[s.from:s.to]
}

func (d *Document) localName(n *node) string { return d.text[n.local:n.name.to] }

// Parse reads text, which must hold exactly one element.
func (d *Document) Parse(text string, arena *record.Arena) error {
	d.text, d.arena, d.err, d.decoded = strings.TrimPrefix(text, "\ufeff"), arena, nil, d.decoded[:0]
	d.nodes = d.nodes[:0]
	d.add(rootNode, -1)
	if len(text) > 1<<31-1 {
		return fmt.Errorf("the XML has %d bytes, which is more than 2 GiB", len(text))
	}
	i := d.outside(0, true)
	if i >= 0 {
		i = d.element(i)
	}
	if i >= 0 {
		i = d.outside(i, false)
	}
	if i >= 0 && i < len(d.text) {
		d.fail(i, "the end")
	}
	d.nodes[0].end = int32(len(d.nodes))
	return d.err
}

// add appends a node, to which the result points until the next call.
func (d *Document) add(k kind, parent int32) *node {
	d.nodes = append(d.nodes, node{})
	n := &d.nodes[len(d.nodes)-1]
	n.kind, n.parent, n.end = k, parent, int32(len(d.nodes))
	return n
}

func (d *Document) fail(i int, expected string) int {
	found := "the text ends"
	if i < len(d.text) {
		_, size := utf8.DecodeRuneInString(d.text[i:])
		found = fmt.Sprintf("found %q", d.text[i:i+size])
	}
	return d.failf("expected %s at byte %d, but %s", expected, i+1, found)
}

func (d *Document) failf(format string, args ...any) int {
	d.err = fmt.Errorf("not valid XML: "+format, args...)
	return -1
}

// peek returns the byte at i, or 0 past the end.
func (d *Document) peek(i int) byte {
	if uint(i) < uint(len(d.text)) {
		return d.text[i]
	}
	return 0
}

func (d *Document) has(i int, prefix string) bool { return strings.HasPrefix(d.text[i:], prefix) }

func (d *Document) space(i int) int {
	for class[d.peek(i)]&isSpace != 0 {
		i++
	}
	return i
}

// outside reads what may stand before or after the element.
func (d *Document) outside(i int, mayDeclare bool) int {
	for i >= 0 {
		switch i = d.space(i); {
		case d.peek(i) != '<':
			return i
		case d.has(i, "<?"):
			i = d.instruction(i)
		case d.has(i, "<!--"):
			i = d.comment(i, 0)
		case d.has(i, "<!DOCTYPE") && mayDeclare:
			i, mayDeclare = d.doctype(i), false
		default:
			return i
		}
	}
	return i
}

// element reads the outermost element.
func (d *Document) element(i int) int {
	if d.peek(i) != '<' {
		return d.fail(i, "an element")
	}
	open, depth := int32(0), 0
	for {
		switch next := d.peek(i + 1); {
		case d.peek(i) != '<' || next == '?' || next == '!' && !d.has(i, "<!--"):
			if depth == 0 {
				return d.fail(i+1, "a name")
			} else if i == len(d.text) {
				return d.fail(i, "</"+d.at(d.nodes[open].name)+">")
			}
			i = d.characters(i, open)
		case next == '!':
			i = d.comment(i, open)
		case next == '/' && depth > 0:
			i = d.endTag(i, open)
			open, depth = d.nodes[open].parent, depth-1
		case depth == jsontext.MaxDepth:
			d.err = fmt.Errorf("the XML is nested more than %d deep", jsontext.MaxDepth)
			return -1
		default:
			self := int32(len(d.nodes))
			if i = d.startTag(i, open); i >= 0 && d.text[i-2] != '/' {
				open, depth = self, depth+1
			}
		}
		if i < 0 || depth == 0 {
			return i
		}
	}
}

func (d *Document) startTag(i int, parent int32) int {
	self := int32(len(d.nodes))
	d.nodes[parent].members++
	i = d.name(i+1, d.add(elementNode, parent))
	for i >= 0 {
		next := d.space(i)
		if c := d.peek(next); c == '>' || c == '/' && d.peek(next+1) == '>' {
			n := &d.nodes[self]
			n.end = int32(len(d.nodes))
			if n.members = n.end - self - 1; n.members > 1 && !d.distinct(d.nodes[self+1:]) {
				return -1
			}
			if c == '/' {
				next++
			}
			return next + 1
		}
		if next == i {
			return d.fail(i, "a space or >")
		}
		i = d.attribute(next, self)
	}
	return i
}

func (d *Document) attribute(i int, parent int32) int {
	n := d.add(attributeNode, parent)
	if i = d.name(i, n); i < 0 {
		return i
	}
	if name := d.text[n.name.from:i]; name[0] == 'x' && (name == "xmlns" || strings.HasPrefix(name, "xmlns:")) {
		n.kind = namespaceNode
	}
	if i = d.space(i); d.peek(i) != '=' {
		return d.fail(i, "=")
	}
	i = d.space(i + 1)
	quote := d.peek(i)
	if quote != '"' && quote != '\'' {
		return d.fail(i, "a value in quotes")
	}
	end := plainUntil(d.text, i+1, quote)
	n.value = span{int32(i + 1), int32(end)}
	if d.peek(end) != quote {
		if n.value, end = d.decode(i+1, quote); end < 0 {
			return end
		} else if d.peek(end) != quote {
			return d.fail(end, "a closing quote")
		}
	}
	return end + 1
}

// distinct fails unless the attributes of one tag all differ in name.
func (d *Document) distinct(attributes []node) bool {
	const maxCompared = 32
	if len(attributes) > maxCompared {
		d.names = map[string]bool{}
	}
	for i := range attributes {
		name, twice := d.at(attributes[i].name), false
		for j := range min(i, maxCompared) {
			twice = twice || d.at(attributes[j].name) == name
		}
		if i >= maxCompared {
			twice = twice || d.names[name]
			d.names[name] = true
		}
		if twice {
			d.failf("the attribute %q at byte %d is there twice", name, attributes[i].name.from+1)
			return false
		}
	}
	return true
}

func (d *Document) endTag(i int, open int32) int {
	n := &d.nodes[open]
	n.end = int32(len(d.nodes))
	name := d.text[n.name.from:n.name.to]
	if d.has(i+2, name) {
		if end := d.space(i + 2 + len(name)); d.peek(end) == '>' {
			return end + 1
		}
	}
	found, _, _ := strings.Cut(d.text[i+2:], ">")
	return d.failf("expected </%s> at byte %d, but found the end of %.40q", name, i+1, found)
}

// characters reads up to the next tag or comment.
func (d *Document) characters(i int, parent int32) int {
	end := plainUntil(d.text, i, '>')
	value := span{int32(i), int32(end)}
	if next := d.peek(end + 1); d.peek(end) != '<' || next == '!' || next == '?' {
		if value, end = d.decode(i, 0); end < 0 || d.at(value) == "" {
			return end
		}
	}
	d.add(textNode, parent).value = value
	return end
}

func (d *Document) comment(i int, parent int32) int {
	end := d.through(i+len("<!--"), "--")
	if end < 0 {
		return end
	} else if d.peek(end) != '>' {
		return d.fail(end, "> after -- in a comment")
	}
	d.add(commentNode, parent).value = span{int32(i + len("<!--")), int32(end - len("--"))}
	return end + 1
}

// instruction skips a processing instruction, or the XML declaration.
func (d *Document) instruction(i int) int {
	if i = d.name(i+len("<?"), new(node)); i < 0 {
		return i
	} else if d.space(i) == i && !d.has(i, "?>") {
		return d.fail(i, "a space or ?>")
	}
	return d.through(i, "?>")
}

// doctype skips a DOCTYPE, with the declarations in it.
func (d *Document) doctype(i int) int {
	for depth := 0; i >= 0; {
		switch c := d.peek(i); {
		case i == len(d.text):
			return d.fail(i, "the end of the DOCTYPE")
		case c == '"' || c == '\'':
			i = d.through(i+1, d.text[i:i+1])
		case d.has(i, "<!--"):
			i = d.through(i+len("<!--"), "-->")
		case d.has(i, "<?"):
			i = d.instruction(i)
		case c == '>' && depth == 1:
			return i + 1
		case c == '>':
			i, depth = i+1, depth-1
		case c == '<':
			i, depth = i+1, depth+1
		default:
			i++
		}
	}
	return i
}

// through skips to the end of the next closing.
func (d *Document) through(i int, closing string) int {
	n := strings.Index(d.text[i:], closing)
	if n < 0 {
		return d.fail(len(d.text), closing)
	}
	return i + n + len(closing)
}
