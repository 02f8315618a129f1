package expr

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"sluice/record"
)

// likePattern is a LIKE pattern, cut at its wildcards.
type likePattern []likePiece

type likePiece struct {
	wildcard byte // % or _, or 0 for text
	text     string
}

func like(c *compiler, args []*Expr) evalFunc {
	escape, ok := escapeOf(c, args)
	if !ok {
		return faulty
	}
	compile := func(pattern string) (likePattern, error) { return compileLike(pattern, escape) }
	return withPattern(c, args[:2], null, compile, func(_ *record.Arena, p likePattern, s, _ string) (record.Value, error) {
		return record.Bool(p.match(s)), nil
	})
}

// escapeOf returns the ESCAPE character among the operands of a pattern test, or -1.
func escapeOf(c *compiler, args []*Expr) (escape rune, ok bool) {
	if len(args) < 3 {
		return -1, true
	}
	s := args[2].value.Text()
	if utf8.RuneCountInString(s) != 1 {
		c.fail(args[2].offset, "expected one character in quotes after ESCAPE")
		return -1, false
	}
	return []rune(s)[0], true
}

func compileLike(pattern string, escape rune) (likePattern, error) {
	var p likePattern
	for s := pattern; s != ""; {
		r, n := utf8.DecodeRuneInString(s)
		escaped := r == escape
		if escaped {
			s = s[n:]
			if r, n = utf8.DecodeRuneInString(s); r != '%' && r != '_' && r != escape {
				return nil, fmt.Errorf("expected %%, _ or %c after the escape character %[1]c", escape)
			}
		}
		switch last := len(p) - 1; {
		case !escaped && (r == '%' || r == '_'):
			p = append(p, likePiece{wildcard: byte(r)})
		case last >= 0 && p[last].wildcard == 0:
			p[last].text += s[:n]
		default:
			p = append(p, likePiece{text: s[:n]})
		}
		s = s[n:]
	}
	return p, nil
}

// match only ever goes back to the latest %, so no pattern is exponential.
func (p likePattern) match(s string) bool {
	retry, retryAt := -1, "" // the piece after that %, and the text that it was last tried on
	for i := 0; i < len(p) || s != ""; {
		switch {
		case i == len(p):
		case p[i].wildcard == '%':
			if i++; i == len(p) {
				return true
			}
			retry, retryAt = i, s
			continue
		case p[i].wildcard == '_':
			if s != "" {
				i, s = i+1, afterRune(s)
				continue
			}
		case i == retry:
			at := strings.Index(s, p[i].text)
			if at < 0 {
				return false
			}
			i, s, retryAt = i+1, s[at+len(p[i].text):], s[at:]
			continue
		case strings.HasPrefix(s, p[i].text):
			i, s = i+1, s[len(p[i].text):]
			continue
		}
		if retryAt == "" {
			return false
		}
		retryAt = afterRune(retryAt)
		i, s = retry, retryAt
	}
	return true
}

func afterRune(s string) string {
	_, n := utf8.DecodeRuneInString(s)
	return s[n:]
}
