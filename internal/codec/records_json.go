package codec

import (
	"strings"

	"sluice/internal/swar"
)

// sniffJSON tells JSON lines, where a cut-off line must not swallow the next,
// from arrays and from objects that span lines.
func (s *scanner) sniffJSON() int {
	start := s.skipSpace(0)
	next := s.skipSpace(min(start+1, len(s.text)))
	if next == len(s.text) && !s.decided() {
		return 0
	}
	s.Records = asLines
	if next == len(s.text) {
		return 0
	}
	switch line := s.lineEnd(start); {
	case s.text[start] == '[' && (s.text[next] == '{' || s.text[next] == ']'):
		s.Records = asJSON
	case s.text[start] != '{':
	case line < 0 && !s.full:
		s.Records = ""
	case line < 0 || next > line:
		s.Records = asJSON
	default:
		s.Records = s.afterFirstLine(start, line)
	}
	return 0
}

func (s *scanner) afterFirstLine(start, line int) string {
	first := scanner{text: s.text[start:line]}
	if end := first.endOfJSON(0); end >= 0 {
		if strings.HasPrefix(first.text[first.skipSpace(end):], "{") {
			return asJSON
		}
		return asLines
	}
	switch {
	case line+1 >= len(s.text) && !s.decided():
		return ""
	case line+1 < len(s.text) && strings.IndexByte(" \t\"", s.text[line+1]) >= 0:
		return asJSON // the object goes on
	default:
		return asLines
	}
}

func (s *scanner) scanJSON() int {
	for i := s.skipSpace(0); ; i = s.skipSpace(i) {
		if i == len(s.text) {
			return i
		}
		end := i + 1
		switch c := s.text[i]; {
		case c == '[' && s.Depth == 0:
			s.Depth = 1
		case c == ']' && s.Depth == 1:
			s.Depth = 0
		case c == ',':
		default:
			if end = s.endOfJSON(i); end < 0 {
				return i
			}
			s.trimmed(i, end)
		}
		i = end
	}
}

// endOfJSON returns the end of the value at i, or -1. What is no valid value
// ends as early as it safely can, and then fails in the step.
func (s *scanner) endOfJSON(start int) int {
	text, depth := s.text, 0
	last := byte(0) // the last that was not space
	for i := start; i < len(text); i++ {
		c := text[i]
		switch c {
		case '"':
			if i = endOfString(text, i+1); i == len(text) {
				return s.cutOff()
			} else if text[i] == '\n' {
				return i
			}
		case '{', '[':
			if depth > 0 && c == '{' && last != ':' && last != ',' && last != '[' {
				return i // no value can stand here, so the one before was cut off
			}
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			} else if depth < 0 {
				return max(i, start+1)
			}
		case ',', '\n':
			if depth == 0 {
				return i
			}
		}
		if c > ' ' {
			last = c
		}
	}
	return s.cutOff()
}

// endOfString returns the offset of the closing quote, of a line end, or len(text).
func endOfString(text string, i int) int {
	for i = swar.IndexJSONSpecial(text, i); i < len(text) && text[i] != '"' && text[i] != '\n'; i = swar.IndexJSONSpecial(text, i) {
		if text[i] == '\\' && i+1 < len(text) && text[i+1] != '\n' {
			i++
		}
		i++
	}
	return i
}
