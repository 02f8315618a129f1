package record

import (
	"math"
	"unicode/utf8"

	"sluice/internal/swar"
)

// AppendJSON appends v as valid JSON, whatever it holds: bytes that are not
// UTF-8 become U+FFFD, and NaN and the infinities become text.
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.kind {
	case KindText:
		return appendQuoted(dst, v.Text())
	case KindNull:
		return append(dst, "null"...)
	case KindList:
		dst = append(dst, '[')
		for i, item := range v.List() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = item.AppendJSON(dst)
		}
		return append(dst, ']')
	case KindMap:
		dst = append(dst, '{')
		fields := v.Map()
		for i := range fields {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = append(appendQuoted(dst, fields[i].Name), ':')
			if v := fields[i].Value; v.kind == KindText {
				dst = appendQuoted(dst, v.Text())
			} else {
				dst = v.AppendJSON(dst)
			}
		}
		return append(dst, '}')
	}
	f := v.Float()
	if v.kind == KindTime || v.size == 0 && (math.IsNaN(f) || math.IsInf(f, 0)) {
		return append(v.AppendText(append(dst, '"')), '"')
	}
	return v.AppendText(dst)
}

func appendQuoted(dst []byte, s string) []byte {
	start, end := len(dst), len(dst)+len(s)+2
	if end > cap(dst) || !swar.CopyPlainASCII(dst[start+1:end-1], s) {
		return appendEscaped(dst, s)
	}
	dst = dst[:end]
	dst[start], dst[end-1] = '"', '"'
	return dst
}

func appendEscaped(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for {
		n := swar.PlainASCII(s)
		dst, s = append(dst, s[:n]...), s[n:]
		if s == "" {
			return append(dst, '"')
		}
		n = 1
		switch c := s[0]; {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c == '\n':
			dst = append(dst, '\\', 'n')
		case c == '\r':
			dst = append(dst, '\\', 'r')
		case c == '\t':
			dst = append(dst, '\\', 't')
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			for n < len(s) && s[n] >= utf8.RuneSelf {
				n++
			}
			dst = appendUTF8(dst, s[:n])
		}
		s = s[n:]
	}
}

func appendUTF8(dst []byte, s string) []byte {
	if utf8.ValidString(s) {
		return append(dst, s...)
	}
	for _, r := range s {
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}
