package expr

import (
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"sluice/record"
)

// elEscapes follow Apache Commons Text, which NiFi uses. Go's html package
// would not do: it knows HTML 5's entities, and escapes only five characters.
var elEscapes = []function{
	escaping("escapeJson", func(dst []byte, s string) ([]byte, error) { return appendJSONEscaped(dst, s, true), nil }),
	escaping("unescapeJson", unescapeJSON),
	escaping("escapeCsv", escapeCSV), escaping("unescapeCsv", unescapeCSV),
	escaping("escapeXml", escapeXML), escaping("unescapeXml", xmlEntities.unescape),
	escaping("escapeHtml3", html3Entities.escape), escaping("unescapeHtml3", html3Entities.unescape),
	escaping("escapeHtml4", html4Entities.escape), escaping("unescapeHtml4", html4Entities.unescape),
}

// A rewrite appends what it makes of s.
type rewrite func(dst []byte, s string) ([]byte, error)

func (f rewrite) call(a *record.Arena, s, _, _ record.Value) (record.Value, error) {
	buf, err := f(a.Buffer(), s.Text())
	if len(buf) > maxText {
		return null, errTooLong
	}
	return record.Text(a.Seal(buf)), err
}

func escaping(name string, f rewrite) function {
	return function{el: name, params: takes(Text), result: Text, elNull: record.Text(""), call: f.call}
}

const (
	upperHex      = "0123456789ABCDEF"
	controls      = "\b\f\n\r\t"
	controlsNamed = "bfnrt"
)

// appendJSONEscaped escapes what JSON must and, if all is set, slashes and
// whatever is not printable ASCII too.
func appendJSONEscaped(dst []byte, s string, all bool) []byte {
	for _, r := range s {
		switch {
		case r == '"' || r == '\\' || all && r == '/':
			dst = append(dst, '\\', byte(r))
		case r >= ' ' && (r <= '~' || !all):
			dst = utf8.AppendRune(dst, r)
		case strings.ContainsRune(controls, r):
			dst = append(dst, '\\', controlsNamed[strings.IndexRune(controls, r)])
		default:
			var pair [2]uint16
			for _, u := range utf16.AppendRune(pair[:0], r) {
				dst = append(dst, '\\', 'u', upperHex[u>>12], upperHex[u>>8&15], upperHex[u>>4&15], upperHex[u&15])
			}
		}
	}
	return dst
}

// A unitWriter appends characters that escapes name by number, and joins the
// halves of a surrogate pair. A half on its own becomes U+FFFD.
type unitWriter struct {
	last rune
	end  int // of the text, when last was appended
}

func (w *unitWriter) append(dst []byte, r rune) []byte {
	if whole := utf16.DecodeRune(w.last, r); whole != utf8.RuneError && w.end == len(dst) {
		dst, r = dst[:len(dst)-len("\ufffd")], whole
	}
	dst = utf8.AppendRune(dst, r)
	w.last, w.end = r, len(dst)
	return dst
}

// unescapeJSON knows Java's octal escapes too, and drops any other backslash.
func unescapeJSON(dst []byte, text string) ([]byte, error) {
	var w unitWriter
	for s := text; ; {
		plain, rest, _ := strings.Cut(s, `\`)
		if dst = append(dst, plain...); rest == "" {
			return dst, nil
		}
		switch c := rest[0]; {
		case c == 'u':
			s = strings.TrimPrefix(strings.TrimLeft(rest, "u"), "+")
			r, n := leadingDigits(s[:min(len(s), 4)], 16)
			if n < 4 {
				return nil, fmt.Errorf(`%s has a \u without four hexadecimal digits`, Quote(record.Text(text)))
			}
			dst, s = w.append(dst, r), s[n:]
		case c-'0' < 8:
			r, n := leadingDigits(rest[:min(len(rest), 3)], 8)
			if r > 0xff {
				r, n = r>>3, 2
			}
			dst, s = w.append(dst, r), rest[n:]
		case strings.IndexByte(controlsNamed, c) >= 0:
			dst, s = append(dst, controls[strings.IndexByte(controlsNamed, c)]), rest[1:]
		default:
			dst, s = append(dst, c), rest[1:]
		}
	}
}

// leadingDigits reads the number that s starts with, up to base 16. One beyond
// all characters stays just beyond them.
func leadingDigits(s string, base int) (r rune, n int) {
	for ; n < len(s); n++ {
		digit := strings.IndexByte("0123456789abcdef"[:base], s[n]|s[n]>>1&0x20)
		if digit < 0 {
			break
		}
		r = min(r*rune(base)+rune(digit), utf8.MaxRune+1)
	}
	return r, n
}

func escapeCSV(dst []byte, s string) ([]byte, error) {
	if !strings.ContainsAny(s, ",\"\r\n") {
		return append(dst, s...), nil
	}
	dst = append(dst, '"')
	for i := range len(s) {
		if dst = append(dst, s[i]); s[i] == '"' {
			dst = append(dst, '"')
		}
	}
	return append(dst, '"'), nil
}

func unescapeCSV(dst []byte, s string) ([]byte, error) {
	if len(s) < 2 || s[0] != '"' || s[len(s)-1] != '"' {
		return append(dst, s...), nil
	}
	for s = s[1 : len(s)-1]; ; dst = append(dst, '"') {
		plain, rest, doubled := strings.Cut(s, `""`)
		if dst, s = append(dst, plain...), rest; !doubled {
			return dst, nil
		}
	}
}

// entities is one set of named characters.
type entities struct {
	names      map[rune]string
	characters map[string]rune
}

var (
	xmlEntities   = newEntities(map[string]string{"quot": `"`, "amp": "&", "lt": "<", "gt": ">", "apos": "'"}, 0x7f)
	html3Entities = newEntities(xml.HTMLEntity, 0xff)
	html4Entities = newEntities(xml.HTMLEntity, utf8.MaxRune)
)

func newEntities(all map[string]string, highest rune) entities {
	e := entities{map[rune]string{}, map[string]rune{}}
	for name, text := range all {
		if r, _ := utf8.DecodeRuneInString(text); r <= highest {
			e.names[r], e.characters[name] = name, r
		}
	}
	return e
}

func (e entities) escape(dst []byte, s string) ([]byte, error) {
	for _, r := range s {
		dst = e.appendRune(dst, r)
	}
	return dst, nil
}

func (e entities) appendRune(dst []byte, r rune) []byte {
	if r <= '>' || r >= utf8.RuneSelf { // no letter has a name
		if name := e.names[r]; name != "" {
			return append(append(append(dst, '&'), name...), ';')
		}
	}
	return utf8.AppendRune(dst, r)
}

// escapeXML drops what XML 1.0 forbids, and numbers what it discourages.
func escapeXML(dst []byte, s string) ([]byte, error) {
	for _, r := range s {
		switch {
		case r < ' ' && r != '\t' && r != '\n' && r != '\r', r == 0xfffe, r == 0xffff:
		case r >= 0x7f && r <= 0x9f && r != 0x85:
			dst = append(strconv.AppendInt(append(dst, "&#"...), int64(r), 10), ';')
		default:
			dst = xmlEntities.appendRune(dst, r)
		}
	}
	return dst, nil
}

// unescape leaves alone an ampersand that starts no entity it knows.
func (e entities) unescape(dst []byte, s string) ([]byte, error) {
	var w unitWriter
	for {
		plain, rest, found := strings.Cut(s, "&")
		if dst = append(dst, plain...); !found {
			return dst, nil
		}
		if r, n := e.character(rest); n > 0 {
			dst, s = w.append(dst, r), rest[n:]
		} else {
			dst, s = append(dst, '&'), rest
		}
	}
}

// character reads an entity that has lost its ampersand, and returns its length or 0.
func (e entities) character(s string) (rune, int) {
	if digits, numeric := strings.CutPrefix(s, "#"); numeric {
		base := 10
		if digits != "" && digits[0]|0x20 == 'x' {
			digits, base = digits[1:], 16
		}
		if r, n := leadingDigits(digits, base); n > 0 && r <= utf8.MaxRune && strings.HasPrefix(digits[n:], ";") {
			return r, len(s) - len(digits) + n + 1
		}
	}
	name, _, closed := strings.Cut(s[:min(len(s), len("thetasym;"))], ";")
	if r, known := e.characters[name]; closed && known {
		return r, len(name) + 1
	}
	return 0, 0
}
