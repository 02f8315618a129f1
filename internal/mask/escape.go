package mask

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// maxLayers is how many layers of escapes are seen through: a URL within a URL within JSON.
const maxLayers = 3

// A view is a text with one layer of JSON, URL and XML escapes undone.
type view struct {
	text []byte
	from []int32 // where each byte came from, and last the end of the source
}

// unescape makes v the view of source, and returns it unless that is no different.
// It is valid until the next call.
func (v *view) unescape(source string) (string, bool) {
	next := nextEscape(source, 0)
	if next == len(source) {
		return "", false
	}
	v.text, v.from = v.text[:0], v.from[:0]
	for i := 0; i < len(source); next = nextEscape(source, i) {
		v.text = append(v.text, source[i:next]...)
		for ; i < next; i++ {
			v.from = append(v.from, int32(i))
		}
		if i == len(source) {
			break
		}
		c, isByte, size := escapeAt(source[i:])
		if isByte {
			v.text = append(v.text, byte(c))
		} else {
			v.text = utf8.AppendRune(v.text, c)
		}
		for len(v.from) < len(v.text) {
			v.from = append(v.from, int32(i))
		}
		i += size
	}
	v.from = append(v.from, int32(len(source)))
	return borrow(v.text), true
}

func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func nextEscape(text string, i int) int {
	for i = nextTrigger(text, i, escapes); i < len(text); i = nextTrigger(text, i+1, escapes) {
		if _, _, size := escapeAt(text[i:]); size > 0 {
			break
		}
	}
	return i
}

var entities = [...]struct {
	name string
	is   rune
}{{"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&quot;", '"'}, {"&apos;", '\''}}

// escapeAt reads the escape that s starts with. Its size is 0 if there is none.
func escapeAt(s string) (c rune, isByte bool, size int) {
	switch {
	case s[0] == '%':
		if c = hexAt(s, 1, 2); c >= 0 {
			return c, true, 3
		}
	case strings.HasPrefix(s, `\x`):
		if c = hexAt(s, 2, 2); c >= 0 {
			return c, true, 4
		}
	case strings.HasPrefix(s, `\u`):
		if c = hexAt(s, 2, 4); utf16.IsSurrogate(c) && strings.HasPrefix(s[6:], `\u`) {
			if pair := utf16.DecodeRune(c, hexAt(s, 8, 4)); pair != utf8.RuneError {
				return pair, false, 12
			}
		}
		if c >= 0 {
			return c, false, 6
		}
	case s[0] == '\\':
		if i := strings.IndexByte(`"'\/nrtbf`, at(s, 1)); i >= 0 {
			return rune("\"'\\/\n\r\t\b\f"[i]), true, 2
		}
	case strings.HasPrefix(s, "&#"):
		start, class, base := 2, uint8(digit), 10
		if at(s, 2)|0x20 == 'x' {
			start, class, base = 3, hexDigit, 16
		}
		if end := skip(s, start, class); end > start && end-start <= 7 && at(s, end) == ';' {
			n, _ := strconv.ParseInt(s[start:end], base, 32) // it is all digits, and short
			return rune(n), false, end + 1
		}
	default:
		for _, e := range entities {
			if strings.HasPrefix(s, e.name) {
				return e.is, true, len(e.name)
			}
		}
	}
	return 0, false, 0
}

// hexAt reads n hex digits at i, or returns -1.
func hexAt(s string, i, n int) rune {
	if skip(s[:min(len(s), i+n)], i, hexDigit) < i+n {
		return -1
	}
	value, _ := strconv.ParseInt(s[i:i+n], 16, 32)
	return rune(value)
}

// search appends what is found in text, and in what each layer of its escapes
// stands for. With no literals it looks for the rules and the patterns.
func (s *Session) search(dst []span, text string, literals []string, layer int) []span {
	first, escaped := len(dst), true
	if literals == nil {
		dst, escaped = s.find(dst, text)
	} else {
		dst = findLiterals(dst, text, literals)
	}
	if !escaped || layer == maxLayers {
		return dst
	}
	v := &s.views[layer]
	plain, differs := v.unescape(text)
	if !differs {
		return dst
	}
	middle := len(dst)
	dst = s.search(dst, plain, literals, layer+1)
	dst = dst[:middle+len(merge(dst[middle:]))]
	spelled, unescaped := dst[first:middle], dst[middle:]
	for i, found := range unescaped {
		unescaped[i] = span{int(v.from[found.start]), v.endOf(int(v.from[found.end-1]) + 1)}
	}
	// No escape is cut in two. The n of \nbob@example.com seems part of the
	// address, but the unescaped text shows that it is not.
	for i, found := range spelled {
		start := v.endOf(found.start)
		if _, agreed := slices.BinarySearchFunc(unescaped, start, func(s span, at int) int { return s.start - at }); !agreed || start >= found.end {
			start = v.startOf(found.start)
		}
		spelled[i] = span{start, v.endOf(found.end)}
	}
	return dst
}

// endOf moves a position in the source forward to where no escape is cut.
func (v *view) endOf(pos int) int {
	i, _ := slices.BinarySearch(v.from, int32(pos))
	return int(v.from[i])
}

// startOf moves it back.
func (v *view) startOf(pos int) int {
	i, exact := slices.BinarySearch(v.from, int32(pos))
	if !exact {
		i--
	}
	return int(v.from[i])
}

// unescaped calls each with text and then with each layer of it, and returns the last.
// They are valid until the next search.
func (s *Session) unescaped(text string, each func(string)) string {
	for layer := 0; ; layer++ {
		if each != nil {
			each(text)
		}
		if layer == maxLayers {
			return text
		}
		plain, differs := s.views[layer].unescape(text)
		if !differs {
			return text
		}
		text = plain
	}
}
