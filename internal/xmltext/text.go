package xmltext

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/internal/swar"
)

const (
	isSpace     = 1 << iota
	startsName  // and is ASCII
	inLocalName // and is ASCII
)

var class = func() (class [256]uint8) {
	for c := range byte(utf8.RuneSelf) {
		switch {
		case c == ' ' || c == '\t' || c == '\n' || c == '\r':
			class[c] = isSpace
		case c|0x20-'a' < 26 || c == '_':
			class[c] = startsName | inLocalName
		case c-'0' < 10 || c == '-' || c == '.':
			class[c] = inLocalName
		}
	}
	return class
}()

// name reads the name of n.
func (d *Document) name(start int, n *node) int {
	text, i := d.text, start
	for i < len(text) && class[text[i]]&inLocalName != 0 {
		i++
	}
	n.local = int32(start)
	if c := d.peek(i); c == ':' || c >= utf8.RuneSelf || class[d.peek(start)]&startsName == 0 {
		if i = d.unusualName(start, n); i == start {
			return d.fail(i, "a name")
		}
	}
	n.name = span{int32(start), int32(i)}
	return i
}

// unusualName finds the end of a name that has a prefix, or letters beyond ASCII.
func (d *Document) unusualName(start int, n *node) int {
	i := start
	for {
		r, size := utf8.DecodeRuneInString(d.text[i:])
		letter := r == ':' || r == '_' || unicode.IsLetter(r) && (r < utf8.RuneSelf || r >= 'À')
		if !letter && (i == start || r != '-' && r != '.' && r != '·' && !unicode.In(r, unicode.Digit, unicode.Mark)) {
			break
		}
		i += size
	}
	if prefix, local, _ := strings.Cut(d.text[start:i], ":"); prefix != "" && local != "" {
		n.local = int32(i - len(local))
	}
	return i
}

// plainUntil returns the offset of the first byte from i on that is stop, < or
// &, or is no printable ASCII.
func plainUntil(s string, i int, stop byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for stops := ones * uint64(stop); i+8 <= len(s); i += 8 {
		w := swar.Load(s, i)
		if mask := (w | (w - ones*' ') | (w ^ stops - ones) | (w ^ ones*'<' - ones) | (w ^ ones*'&' - ones)) & highs; mask != 0 {
			return i + swar.First(mask)
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] < utf8.RuneSelf && s[i] != stop && s[i] != '<' && s[i] != '&' {
		i++
	}
	return i
}

// decode reads text that is not plain: an attribute's value up to its quote or,
// if quote is 0, character data with its CDATA sections.
func (d *Document) decode(start int, quote byte) (span, int) {
	buf := d.arena.Buffer()
	copied := start // the text before this is in buf; most text never needs to be
	stop, inCDATA := quote, false
	if quote == 0 {
		stop = ']'
	}
	for i := start; ; {
		i = plainUntil(d.text, i, stop)
		var instead rune // of the text from i to next; 0 for nothing
		next := i + 1
		switch c := d.peek(i); {
		case c == ']' && d.has(i, "]]>"):
			if !inCDATA {
				return span{}, d.failf("the ]]> at byte %d ends no CDATA section", i+1)
			}
			next, inCDATA = i+len("]]>"), false
		case c == '\r' || quote != 0 && (c == '\n' || c == '\t'):
			if d.has(i, "\r\n") {
				next++
			}
			if instead = '\n'; quote != 0 {
				instead = ' '
			}
		case i == len(d.text) && inCDATA:
			return span{}, d.fail(i, "]]>")
		case i < len(d.text) && (inCDATA || c != '<' && c != '&' && (c != quote || c == 0)):
			r, size := utf8.DecodeRuneInString(d.text[i:])
			if !isCharacter(r) || r == utf8.RuneError && size == 1 {
				return span{}, d.fail(i, "a character that XML allows, in UTF-8,")
			}
			i += size
			continue
		case c == '&':
			instead, next = d.entity(i)
		case quote == 0 && d.has(i, "<![CDATA["):
			next, inCDATA = i+len("<![CDATA["), true
		case quote == 0 && d.has(i, "<?"):
			next = d.instruction(i)
		case quote == 0 && d.has(i, "<!") && !d.has(i, "<!--"):
			next = d.fail(i+len("<!"), "a comment or CDATA")
		case copied == start:
			return span{int32(start), int32(i)}, i
		default:
			d.decoded = append(d.decoded, d.arena.Seal(append(buf, d.text[copied:i]...)))
			return span{-1, int32(len(d.decoded) - 1)}, i
		}
		if next < 0 {
			return span{}, next
		}
		if buf = append(buf, d.text[copied:i]...); instead != 0 {
			buf = utf8.AppendRune(buf, instead)
		}
		i, copied = next, next
	}
}

// entity reads a reference such as &amp; or &#xe9;.
func (d *Document) entity(i int) (rune, int) {
	name, _, closed := strings.Cut(d.text[i+1:], ";")
	var r rune
	switch name {
	case "amp":
		r = '&'
	case "lt":
		r = '<'
	case "gt":
		r = '>'
	case "quot":
		r = '"'
	case "apos":
		r = '\''
	default:
		if digits, ok := strings.CutPrefix(name, "#"); ok {
			base := 10
			if digits, ok = strings.CutPrefix(digits, "x"); ok {
				base = 16
			}
			if n, err := strconv.ParseUint(digits, base, 31); err == nil {
				r = rune(n)
			}
		}
	}
	if !closed || !isCharacter(r) {
		return 0, d.failf("expected amp, lt, gt, quot, apos or a character's number, and a semicolon, after the & at byte %d, but found %.20q", i+1, name)
	}
	return r, i + len(name) + len("&;")
}

func isCharacter(r rune) bool {
	if r < ' ' {
		return r == '\t' || r == '\n' || r == '\r'
	}
	return utf8.ValidRune(r) && r != 0xfffe && r != 0xffff
}

func isBlank(s string) bool {
	for i := range len(s) {
		if class[s[i]]&isSpace == 0 {
			return false
		}
	}
	return true
}
