package mask

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"sluice/internal/regex"
)

// A span is text[start:end].
type span struct{ start, end int }

// Rules is a set of the ready rules.
type Rules uint8

// The ready rules.
const (
	Emails Rules = 1 << iota
	Cards
	IPs
	Tokens

	escapes // not a rule: it marks the bytes that start an escape
)

// triggers says which rules have to look closer at a byte. Most bytes have none,
// so a text with nothing to hide costs one pass over this table.
var triggers = func() (t [256]Rules) {
	t['@'], t[':'], t['='], t['>'], t['.'] = Emails, IPs|Tokens, Tokens, Tokens, IPs
	t['\\'], t['%'], t['&'] = escapes, escapes, escapes
	for c := '2'; c <= '6'; c++ {
		t[c] = Cards
	}
	return t
}()

// Pattern is a user's pattern.
type Pattern struct {
	*regex.Regexp
	Groups []int // to hide; if none takes part, the whole match
}

// find appends the secrets in text as it is spelled, in no order, and reports
// whether it holds an escape.
func (s *Session) find(dst []span, text string) (_ []span, escaped bool) {
	wanted := s.Rules | escapes
	secretEnd := 0  // following each key inside a secret to its end would take quadratic time
	addressEnd := 0 // and part of an address with the port after it looks like another
	for i := nextTrigger(text, 0, wanted); i < len(text); i = nextTrigger(text, i+1, wanted) {
		rules := triggers[text[i]] & wanted
		var found span
		switch text[i] {
		case '@':
			found = emailAt(text, i)
		case '.':
			found = ipv4At(text, i)
		case ':', '=', '>':
			if rules&Tokens != 0 && i >= secretEnd {
				found = secretAfter(text, i)
				secretEnd = found.end
			}
			if rules&IPs != 0 && found.end == 0 && i >= addressEnd {
				found = ipv6At(text, i)
				addressEnd = found.end
			}
		case '\\', '%', '&':
			_, _, size := escapeAt(text[i:])
			escaped = escaped || size > 0
		default:
			found = cardAt(text, i)
			i = skip(text, i, digit) - 1
		}
		dst = appendSpan(dst, found.start, found.end)
	}
	if s.Rules&Tokens != 0 && s.mayHoldToken(text) {
		dst = findPattern(dst, text, s.tokens, tokenShapes().Groups)
	}
	for i, m := range s.matchers {
		dst = findPattern(dst, text, m, s.Patterns[i].Groups)
	}
	return dst, escaped
}

// nextTrigger returns the position of the next byte that concerns one of rules, or the end.
func nextTrigger(text string, i int, rules Rules) int {
	for ; i+4 <= len(text); i += 4 {
		if s := text[i : i+4]; (triggers[s[0]]|triggers[s[1]]|triggers[s[2]]|triggers[s[3]])&rules != 0 {
			break
		}
	}
	for i < len(text) && triggers[text[i]]&rules == 0 {
		i++
	}
	return i
}

func findPattern(dst []span, text string, m *regex.Matcher, groups []int) []span {
	for from := 0; from <= len(text); {
		found, err := m.Find(text, from)
		if err != nil { // it gave up, so the secret may be anywhere
			return append(dst, span{0, len(text)})
		}
		if !found {
			break
		}
		spans, grouped := m.Spans(), false
		for _, g := range groups {
			if spans[2*g] >= 0 {
				dst, grouped = appendSpan(dst, spans[2*g], spans[2*g+1]), true
			}
		}
		if !grouped {
			dst = appendSpan(dst, spans[0], spans[1])
		}
		if from = spans[1]; from == spans[0] {
			_, size := utf8.DecodeRuneInString(text[from:])
			from += max(size, 1)
		}
	}
	return dst
}

func appendSpan(dst []span, start, end int) []span {
	if start >= end {
		return dst
	}
	return append(dst, span{start, end})
}

// shortLiteral is the length up to which a text is too common to be sought
// inside words. Below it, it is too common to be sought at all.
const shortLiteral = 3

// findLiterals is find for given texts.
func findLiterals(dst []span, text string, literals []string) []span {
	for _, literal := range literals {
		if len(literal) < shortLiteral {
			continue
		}
		for from := 0; ; {
			i := strings.Index(text[from:], literal)
			if i < 0 {
				break
			}
			start := from + i
			from = start + len(literal)
			if len(literal) > shortLiteral || !is(text, start-1, alnum) && !is(text, from, alnum) {
				dst = append(dst, span{start, from})
			}
		}
	}
	return dst
}

// merge sorts spans and joins those that overlap.
func merge(spans []span) []span {
	if len(spans) < 2 {
		return spans
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:1]
	for _, next := range spans[1:] {
		if last := &merged[len(merged)-1]; next.start < last.end {
			last.end = max(last.end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

// The classes of byte.
const (
	digit = 1 << iota
	hexLetter
	letter
	wide  // part of a character beyond ASCII
	local // punctuation in the first half of an email address
	blank

	hexDigit = digit | hexLetter
	alnum    = digit | letter
)

var classes = func() (t [256]uint8) {
	for class, members := range map[uint8]string{digit: "0123456789", hexLetter: "abcdefABCDEF", local: "._+-'", blank: " \t\r\n"} {
		for _, c := range members {
			t[c] |= class
		}
	}
	for c := 'a'; c <= 'z'; c++ {
		t[c] |= letter
		t[c-'a'+'A'] |= letter
	}
	for c := utf8.RuneSelf; c < len(t); c++ {
		t[c] = wide
	}
	return t
}()

// at returns text[i], or 0 outside the text.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func is(text string, i int, class uint8) bool { return classes[at(text, i)]&class != 0 }

// skip returns the end of the run of class that starts at i.
func skip(text string, i int, class uint8) int {
	for is(text, i, class) {
		i++
	}
	return i
}

// skipBack returns the start of the run of class that ends at i.
func skipBack(text string, i int, class uint8) int {
	for is(text, i-1, class) {
		i--
	}
	return i
}
