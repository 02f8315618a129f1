package hocon

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A scanner is what is left of a file, and the place where that starts.
type scanner struct {
	rest string
	at   Pos
}

// take moves past n bytes, and returns them.
func (s *scanner) take(n int) string {
	taken := s.rest[:n]
	for _, c := range taken {
		if s.at.Column++; c == '\n' {
			s.at.Line, s.at.Column = s.at.Line+1, 1
		}
	}
	s.rest = s.rest[n:]
	return taken
}

func (s *scanner) sees(prefix string) bool { return strings.HasPrefix(s.rest, prefix) }

func (s *scanner) accept(prefix string) bool {
	found := s.sees(prefix)
	if found {
		s.take(len(prefix))
	}
	return found
}

func (s *scanner) expected(what string) {
	if s.rest == "" {
		fail(s.at, "expected %s, and the file ends", what)
	}
	c, _ := utf8.DecodeRuneInString(s.rest)
	if strings.ContainsRune(reserved, c) && !strings.ContainsRune(`{}[],"`, c) {
		fail(s.at, "expected %s, not %q; text that holds it needs double quotes", what, c)
	}
	fail(s.at, "expected %s, not %q", what, c)
}

const reserved = "$\"{}[]:=,+#`^?!@*&\\"

func isSpace(c rune) bool {
	return c != '\n' && c != '\u0085' && (unicode.IsSpace(c) || c == '\ufeff' || c >= 0x1c && c <= 0x1f)
}

// spaces reads white space within a line.
func (s *scanner) spaces() string {
	return s.take(len(s.rest) - len(strings.TrimLeftFunc(s.rest, isSpace)))
}

// skip moves past white space and comments, and reports whether a line ended.
func (s *scanner) skip() (newline bool) {
	for {
		s.spaces()
		if s.sees("#") || s.sees("//") {
			comment, _, _ := strings.Cut(s.rest, "\n")
			s.take(len(comment))
		}
		if !s.accept("\n") {
			return newline
		}
		newline = true
	}
}

var (
	numberLike = regexp.MustCompile(`^[-0-9][-+.0-9eE]*`)
	number     = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
)

// unquoted reads a number, a keyword or other text without quotes. It returns nil if none is next.
func (s *scanner) unquoted() *Value {
	v := &Value{Kind: String, Pos: s.at}
	if digits := numberLike.FindString(s.rest); number.MatchString(digits) {
		v.Kind, v.Text = Number, s.take(len(digits))
		return v
	}
	end := len(s.rest)
	for i, c := range s.rest {
		if c == '\n' || isSpace(c) || strings.ContainsRune(reserved, c) || strings.HasPrefix(s.rest[i:], "//") {
			end = i
			break
		}
	}
	switch v.Text = s.take(end); v.Text {
	case "":
		return nil
	case "true", "false":
		v.Kind = Bool
	case "null":
		v.Kind = Null
	}
	return v
}

// quoted reads text in one pair of quotes, with JSON's escapes, or in three, with none.
func (s *scanner) quoted() string {
	start := s.at
	if s.accept(`"""`) {
		end := strings.Index(s.rest, `"""`)
		if end < 0 {
			fail(start, `this """ is never closed`)
		}
		for strings.HasPrefix(s.rest[end+3:], `"`) { // only the last three close it
			end++
		}
		return s.take(end + 3)[:end]
	}
	for i := 1; i < len(s.rest) && s.rest[i] != '\n'; i++ {
		switch s.rest[i] {
		case '\\':
			if i++; i < len(s.rest) && !strings.ContainsRune(`"\/bfnrtu`, rune(s.rest[i])) {
				s.take(i - 1)
				fail(s.at, `this is not an escape; write \\ for a backslash, or put the text in triple quotes`)
			}
		case '"':
			var text string
			if json.Unmarshal([]byte(s.take(i+1)), &text) != nil {
				fail(start, `this text holds a tab or another control character, or a \u without four digits`)
			}
			return text
		}
	}
	fail(start, "this quote is not closed on its line")
	return ""
}
