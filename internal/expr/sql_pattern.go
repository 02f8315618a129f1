package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"sluice/internal/regex"
	"sluice/record"
)

var sqlPatternFunctions = []function{
	{sql: "SIMILAR TO", params: takes(Text, Text, Text), optional: 1, result: Bool, build: similarTo},
	{sql: "REGEXP_EXTRACT,REGEXP_SUBSTR", params: takes(Text, Text, Text), optional: 1, result: Text, build: regexpExtract},
}

func similarTo(c *compiler, args []*Expr) evalFunc {
	escape, ok := escapeOf(c, args)
	if !ok {
		return faulty
	}
	return matching(func(pattern string) (*regex.Regexp, error) {
		translated, err := similarAsRegex(pattern, escape)
		if err != nil {
			return nil, err
		}
		return entirely(translated)
	})(c, args[:2])
}

var similarClasses = [][2]string{
	{"[:alpha:]", `\p{Alpha}`}, {"[:upper:]", `\p{Upper}`}, {"[:lower:]", `\p{Lower}`}, {"[:digit:]", `\d`},
	{"[:alnum:]", `\p{Alnum}`}, {"[:space:]", " "}, {"[:whitespace:]", `\s`},
}

// similarAsRegex translates a pattern that has LIKE's wildcards, and the
// operators of a regular expression but for its anchors and backslash. As in
// Calcite, and unlike in the standard, a dot is any character.
func similarAsRegex(pattern string, escape rune) (string, error) {
	var re strings.Builder
	re.WriteString("(?s)")
	inSet := false
	for s := pattern; s != ""; {
		r, n := utf8.DecodeRuneInString(s)
		piece := s[:n]
		class := slices.IndexFunc(similarClasses, func(class [2]string) bool {
			return strings.HasPrefix(s, class[0]) || strings.HasPrefix(s, strings.ToUpper(class[0]))
		})
		switch {
		case r == escape:
			s = s[n:]
			if r, n = utf8.DecodeRuneInString(s); r != escape && !strings.ContainsRune(`[]()|^-+*_%?{}$.\`, r) {
				return "", fmt.Errorf("expected an operator or %c after the escape character %[1]c", escape)
			}
			piece = fmt.Sprintf(`\x{%x}`, r)
		case class >= 0:
			piece, n = "["+similarClasses[class][1]+"]", len(similarClasses[class][0])
		case r == '[' || r == ']':
			inSet = r == '['
		case r == '^' && inSet:
		case strings.ContainsRune(`^$\&`, r):
			piece = `\` + piece
		case inSet:
		case r == '%':
			piece = "(?:.*)"
		case r == '_':
			piece = "."
		case strings.HasPrefix(s, "(?"):
			return "", errors.New("expected something to repeat before ?")
		}
		re.WriteString(piece)
		s = s[n:]
	}
	return re.String(), nil
}

// regexpExtract yields a group of the first match: the one that it is given by
// number or name, or else the first, or else all of the match.
func regexpExtract(c *compiler, args []*Expr) evalFunc {
	groupOf := func(re *regex.Regexp, name string) (int, error) {
		if name == "" {
			return min(re.Groups(), 1), nil
		}
		if n, ok := plainInt(name); ok && n <= int64(re.Groups()) {
			return int(n), nil
		}
		if i := slices.Index(re.Names(), name); i >= 0 {
			return i, nil
		}
		return 0, fmt.Errorf("there is no group %s", name)
	}
	compile := func(pattern string) (*regex.Regexp, error) {
		re, err := anywhere(pattern)
		if err == nil && len(args) > 2 {
			_, err = groupOf(re, args[2].value.Text())
		}
		return re, err
	}
	return withPattern(c, args, null, compile, func(_ *record.Arena, re *regex.Regexp, s, name string) (record.Value, error) {
		group, err := groupOf(re, name)
		if err != nil {
			return null, err
		}
		m := re.Matcher()
		defer m.Release()
		if found, err := m.Find(s, 0); !found || m.Spans()[2*group] < 0 {
			return null, err
		}
		return record.Text(s[m.Spans()[2*group]:m.Spans()[2*group+1]]), nil
	})
}
