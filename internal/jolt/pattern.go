package jolt

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

// A pattern is a key with stars, as the literal parts around them. A star
// stands for one character or more, and for as few as it can. A lone star
// matches every key.
type pattern []string

func parsePattern(key string) pattern {
	parts := splitUnescaped(key, '*')
	for i := range parts {
		parts[i] = unescape(parts[i])
	}
	return parts
}

func (p pattern) isAny() bool { return len(p) == 2 && p[0] == "" && p[1] == "" }

func (p pattern) matches(key string) bool {
	if len(p) == 1 {
		return key == p[0]
	}
	return p.isAny() || p.capture(key, len(p)-1) != ""
}

// capture returns what the nth star stands for, or "" if key does not match that far.
func (p pattern) capture(key string, n int) string {
	rest, prefixed := strings.CutPrefix(key, p[0])
	rest, suffixed := strings.CutSuffix(rest, p[len(p)-1])
	if !prefixed || !suffixed {
		return ""
	}
	for i := 1; i < len(p)-1 && rest != ""; i++ {
		_, first := utf8.DecodeRuneInString(rest)
		at := strings.Index(rest[first:], p[i])
		if at < 0 {
			return ""
		} else if i == n {
			return rest[:first+at]
		}
		rest = rest[first+at+len(p[i]):]
	}
	return rest
}

// moreSpecific orders computed keys as they are tried: the longest first, then by alphabet.
func moreSpecific(a, b string) int {
	return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b))
}

// indexUnescaped returns the offset of the first of chars that no backslash escapes, or -1.
func indexUnescaped(s, chars string) int {
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' {
			i++
		} else if strings.IndexByte(chars, s[i]) >= 0 {
			return i
		}
	}
	return -1
}

func splitUnescaped(s string, separator byte) []string {
	var parts []string
	for {
		i := indexUnescaped(s, string(separator))
		if i < 0 {
			return append(parts, s)
		}
		parts, s = append(parts, s[:i]), s[i+1:]
	}
}

func unescape(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' {
			if i++; i == len(s) {
				break
			}
		}
		b.WriteByte(s[i])
	}
	return b.String()
}
