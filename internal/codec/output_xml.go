package codec

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/record"
)

// appendElements appends what a field becomes: nothing for null, an element for
// each item of a list, and otherwise one element.
func appendElements(dst []byte, name string, v record.Value) []byte {
	if v.Kind() != record.KindList && !v.IsNull() {
		return appendElement(dst, name, v)
	}
	for _, item := range v.List() {
		dst = appendElement(dst, name, item)
	}
	return dst
}

func appendElement(dst []byte, name string, v record.Value) []byte {
	start := len(dst) + len("<")
	dst = appendElementName(append(dst, '<'), name)
	end := len(dst)
	if v.IsNull() {
		return append(dst, ` xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"/>`...)
	}
	dst = append(dst, '>')
	switch v.Kind() {
	case record.KindText:
		dst = appendCharacters(dst, v.Text())
	case record.KindMap:
		for _, f := range v.Map() {
			dst = appendElements(dst, f.Name, f.Value)
		}
	case record.KindList:
		dst = appendElements(dst, "item", v)
	default:
		dst = v.AppendText(dst)
	}
	return append(append(append(dst, "</"...), dst[start:end]...), '>')
}

// elementLetters are letters that every edition of XML allows in names. Most
// parsers follow the fourth, which has gaps in nearly every script.
var elementLetters = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0xc0, Hi: 0xd6, Stride: 1}, {Lo: 0xd8, Hi: 0xf6, Stride: 1}, {Lo: 0xf8, Hi: 0x131, Stride: 1},
	{Lo: 0x141, Hi: 0x148, Stride: 1}, {Lo: 0x14a, Hi: 0x17e, Stride: 1},
	{Lo: 0x391, Hi: 0x3a1, Stride: 1}, {Lo: 0x3a3, Hi: 0x3ce, Stride: 1}, {Lo: 0x40e, Hi: 0x44f, Stride: 1},
	{Lo: 0x3041, Hi: 0x3094, Stride: 1}, {Lo: 0x30a1, Hi: 0x30fa, Stride: 1},
	{Lo: 0x4e00, Hi: 0x9fa5, Stride: 1}, {Lo: 0xac00, Hi: 0xd7a3, Stride: 1},
}}

// appendElementName writes what a name cannot hold as _xHHHH_, as SQL/XML and
// .NET do. The underscore of what only looks like that is written so too.
func appendElementName(dst []byte, name string) []byte {
	const hex, empty = "0123456789ABCDEF", "_x_"
	if name == "" {
		return append(dst, empty...)
	}
	for i, r := range name {
		switch {
		case r|0x20 >= 'a' && r|0x20 <= 'z', i > 0 && (r >= '0' && r <= '9' || r == '-' || r == '.'):
			dst = append(dst, byte(r))
		case r == '_' && name != empty && !startsEscape(name[i:]), r >= utf8.RuneSelf && unicode.Is(elementLetters, r):
			dst = utf8.AppendRune(dst, r)
		default:
			shift := 12
			if r > 0xffff {
				shift = 28
			}
			for dst = append(dst, "_x"...); shift >= 0; shift -= 4 {
				dst = append(dst, hex[r>>shift&15])
			}
			dst = append(dst, '_')
		}
	}
	return dst
}

func startsEscape(s string) bool {
	return len(s) >= 6 && s[1] == 'x' && strings.Trim(s[2:6], "0123456789ABCDEFabcdef") == ""
}

var plainCharacter = func() (plain [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		plain[c] = c != '<' && c != '>' && c != '&'
	}
	plain['\t'], plain['\n'] = true, true
	return plain
}()

// appendCharacters changes no text that XML can hold. It can hold no control
// character, even as a reference, so each is written as its picture, ␛ for ESC.
// A picture that the text had is written as a reference, which tells them apart.
func appendCharacters(dst []byte, s string) []byte {
	const pictures, hex = 0x2400, "0123456789ABCDEF"
	for {
		n := 0
		for n < len(s) && plainCharacter[s[n]] {
			n++
		}
		if dst = append(dst, s[:n]...); n == len(s) {
			return dst
		}
		r, size := utf8.DecodeRuneInString(s[n:])
		switch s = s[n+size:]; {
		case r == '<':
			dst = append(dst, "&lt;"...)
		case r == '>':
			dst = append(dst, "&gt;"...)
		case r == '&':
			dst = append(dst, "&amp;"...)
		case r == '\r': // a parser would make a line feed of it
			dst = append(dst, "&#13;"...)
		case r < ' ':
			dst = utf8.AppendRune(dst, pictures+r)
		case r >= pictures && r < pictures+' ':
			dst = append(append(dst, "&#x24"...), hex[r>>4&1], hex[r&15], ';')
		case r == 0xfffe || r == 0xffff:
			dst = utf8.AppendRune(dst, utf8.RuneError)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
}
