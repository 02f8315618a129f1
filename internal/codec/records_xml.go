package codec

import (
	"fmt"
	"regexp"
	"strings"

	"sluice/internal/swar"
)

type tagKind int

const (
	startTag tagKind = iota
	emptyTag
	endTag
	cdata
	ignorable // a comment, a declaration or a DOCTYPE
)

type tag struct {
	kind tagKind
	name string
	end  int // -1 if the text does not finish it
}

// tagAt reads the markup that starts with the < at i.
func (s *scanner) tagAt(i int) tag {
	rest := s.text[i:]
	until := func(kind tagKind, closer string) tag {
		if n := strings.Index(rest, closer); n >= 0 {
			return tag{kind: kind, end: i + n + len(closer)}
		}
		return tag{end: -1}
	}
	t, at := tag{end: -1}, 1
	switch {
	case len(rest) < 2:
		return t
	case rest[1] == '/':
		t.kind, at = endTag, 2
	case rest[1] == '?':
		return until(ignorable, "?>")
	case strings.HasPrefix(rest, "<!--"):
		return until(ignorable, "-->")
	case strings.HasPrefix(rest, "<![CDATA["):
		return until(cdata, "]]>")
	case rest[1] == '!':
		if n := strings.IndexAny(rest, "[>"); n >= 0 && rest[n] == '[' {
			return until(ignorable, "]>")
		}
		return until(ignorable, ">")
	}
	name := at
	for at < len(rest) && !isSpace(rest[at]) && rest[at] != '>' && rest[at] != '/' && rest[at] != '<' {
		at++
	}
	t.name = rest[name:at]
	// A < cannot stand inside a tag, so there a broken one ends.
	for quote := byte(0); at < len(rest); at++ {
		switch c := rest[at]; {
		case c == '<':
			t.end = i + at
			return t
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '>':
			if t.end = i + at + 1; rest[at-1] == '/' && t.kind == startTag {
				t.kind = emptyTag
			}
			return t
		}
	}
	return t
}

// nextElement returns the next start, empty or end tag from i on, and whether there is text before it.
func (s *scanner) nextElement(i int) (t tag, at int, afterText bool) {
	for {
		n := strings.IndexByte(s.text[i:], '<')
		if n < 0 {
			return tag{end: -1}, i, afterText
		}
		t = s.tagAt(i + n)
		if afterText = afterText || s.skipSpace(i) < i+n || t.kind == cdata; t.end < 0 || t.kind < cdata {
			return t, i + n, afterText
		}
		i = t.end
	}
}

// sniffXML settles whether the outermost element is a record or a list of them.
// It is a list if it has no attributes, and its children are alike and are more than a name and a text.
func (s *scanner) sniffXML() int {
	if start := s.skipSpace(0); start < len(s.text) && s.text[start] != '<' {
		s.Records = asLines
		return 0
	}
	wrapped, sure := s.isWrapped()
	if sure || s.decided() || s.framer.element != "" && s.skipSpace(0) < len(s.text) && strings.Contains(s.text, ">") {
		s.Records, s.Wrapped = asXML, wrapped
	}
	return 0
}

func (s *scanner) isWrapped() (wrapped, sure bool) {
	outer, at, _ := s.nextElement(0)
	if outer.end < 0 || outer.kind == endTag || s.saysSomething(at, outer) {
		return false, outer.end >= 0
	} else if outer.kind == emptyTag {
		return true, true
	}
	first, at, afterText := s.nextElement(outer.end)
	if first.end < 0 || afterText || first.kind == endTag {
		return first.kind == endTag && !afterText, first.end >= 0
	}
	if first.kind == startTag {
		if inner, _, afterText := s.nextElement(first.end); inner.end < 0 || afterText || inner.kind == endTag {
			return false, inner.end >= 0
		}
	}
	end := s.endOfElement(at, first)
	if end < 0 {
		return true, false
	}
	second, _, _ := s.nextElement(end)
	return second.end < 0 || second.kind == endTag && first.kind == startTag || second.name == first.name, second.end >= 0
}

var schemaAttribute = regexp.MustCompile(`\s(xmlns|xmlns:[\w.-]+|xsi:\w+)\s*=`)

// saysSomething reports whether the tag at i has attributes that would be lost if it were no record.
func (s *scanner) saysSomething(i int, t tag) bool {
	text := s.text[i:t.end]
	return strings.Contains(text, "=") && strings.Count(text, `="`)+strings.Count(text, `='`) != len(schemaAttribute.FindAllString(text, -1)) ||
		strings.Contains(text, "= ")
}

func (s *scanner) scanXML() int {
	for i := s.skipSpace(0); ; i = s.skipSpace(i) {
		if i == len(s.text) {
			return i
		}
		end, isRecord := s.nextPiece(i)
		if end < 0 {
			return i
		} else if isRecord {
			s.trimmed(i, end)
		}
		i = end
	}
}

// nextPiece returns the end of what starts at i, or -1, and whether it goes on
// as a record. So does whatever is out of place, to fail in the step.
func (s *scanner) nextPiece(i int) (end int, isRecord bool) {
	wanted := s.framer.element
	if s.text[i] != '<' {
		if n := strings.IndexAny(s.text[i:], "<\n"); n >= 0 && s.Depth > 0 {
			return i + n, wanted == ""
		}
		return s.lineEnd(i), wanted == "" || s.Depth == 0
	}
	t := s.tagAt(i)
	local := t.name[strings.IndexByte(t.name, ':')+1:]
	switch {
	case t.end < 0:
		return s.cutOff(), true
	case t.kind == ignorable:
		return t.end, false
	case t.kind == cdata:
		return t.end, wanted == ""
	case t.kind == endTag:
		// The stream may have been taken up inside its outermost element.
		if s.Depth = max(0, s.Depth-1); s.Depth == 0 && wanted != "" && !s.Found {
			s.found(i, t.end, fmt.Errorf("the document has no element <%s>", wanted))
		}
		return t.end, false
	case wanted == "" && (s.Depth > 0 || !s.Wrapped || s.saysSomething(i, t)), wanted != "" && (strings.EqualFold(wanted, t.name) || strings.EqualFold(wanted, local)):
		s.Found = true
		return s.endOfElement(i, t), true
	case t.kind == startTag:
		s.Depth++
	}
	return t.end, false
}

// endOfElement returns the end of the element whose first tag, at start, is open; or -1.
func (s *scanner) endOfElement(start int, open tag) int {
	depth, i := 1, open.end
	for open.kind == startTag && depth > 0 {
		i = skipOtherTags(s.text, i, open.name)
		n := strings.IndexByte(s.text[i:], '<')
		if n < 0 || i+n+2 >= len(s.text) {
			return s.cutOff()
		}
		// Only tags of the same name matter, and what can hide them.
		i += n + 1
		name := i
		if s.text[i] == '/' {
			name++
		}
		if c := s.text[i]; c != '!' && c != '?' && open.name != "" && s.text[name] != open.name[0] {
			continue
		}
		t := s.tagAt(i - 1)
		switch {
		case t.end < 0:
			return s.cutOff()
		case t.name != open.name || t.kind == emptyTag || t.kind >= cdata:
		case t.kind == endTag:
			depth--
		case s.Depth == 0 && s.text[i-2] == '\n' && !strings.Contains(s.text[start:i-2], "\n"):
			return i - 1 // in a log of one record to a line, the last was cut off
		default:
			depth++
		}
		i = t.end
	}
	return i
}

// skipOtherTags passes over text in which nothing can start a tag called name,
// a comment, CDATA or an instruction. It may stop early. Tags are so close
// together that this is several times faster than a search for each <.
func skipOtherTags(text string, i int, name string) int {
	for ; name != "" && i+10 <= len(text); i += 8 {
		near := text[i : i+10]
		second, third := swar.Load(near, 1), swar.Load(near, 2)
		follows := swar.Equal(second, name[0]) | swar.Equal(third, name[0]) | swar.Equal(second, '!') | swar.Equal(second, '?')
		if mask := swar.Equal(swar.Load(near, 0), '<') & follows; mask != 0 {
			return i + swar.First(mask)
		}
	}
	return i
}

var xmlEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding=["']([\w.-]+)["']`)

// declaredCharset takes up the encoding that an XML stream declares. One that
// says UTF-16 and was readable without a byte-order mark is mistaken.
func (c *cutter) declaredCharset(text string) {
	if c.state.Records != asXML || c.state.BOM != "" || c.encoding != nil {
		return
	}
	if match := xmlEncoding.FindStringSubmatch(text); match != nil {
		if declared, err := charsetNamed(match[1]); err == nil && declared.unitLength == 1 {
			c.state.BOM, c.charset = strings.Clone(match[1]), declared
		}
	}
}
