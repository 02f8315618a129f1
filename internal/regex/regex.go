// Package regex is the one matcher that every feature uses.
package regex

import (
	"errors"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Dialect is the syntax that a pattern is written in.
type Dialect uint8

// The dialects.
const (
	Java Dialect = iota
	Oniguruma
)

// ErrBudget means that a match was given up because it took too many steps.
var ErrBudget = errors.New("the pattern backtracks too much on this text")

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct{ re *regexp2.Regexp }

// Compile compiles a pattern that may match anywhere in a text.
func Compile(pattern string, _ Dialect) (*Regexp, error) {
	re, err := regexp2.Compile(pattern, regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = time.Second
	return &Regexp{re}, nil
}

// CompileWhole compiles a pattern that must match all of a text.
func CompileWhole(pattern string, d Dialect) (*Regexp, error) {
	return Compile(`\A(?:`+pattern+`)\z`, d)
}

// Groups returns the number of groups, not counting group 0, the whole match.
func (re *Regexp) Groups() int { return len(re.Names()) - 1 }

// Names returns the name of each group by its number, "" if it has none.
func (re *Regexp) Names() []string {
	names := re.re.GetGroupNames()
	for i, name := range names {
		if name[0] <= '9' {
			names[i] = ""
		}
	}
	return names
}

// Needles returns strings of which every match holds one, ignoring ASCII case.
// Nil promises nothing.
func (re *Regexp) Needles() []string { return nil }

// Match reports whether the pattern is found in s.
func (re *Regexp) Match(s string) (bool, error) { return re.Find(s, 0, nil) }

// Find looks for the first match that starts at or after the byte offset from.
// Group g is s[spans[2*g]:spans[2*g+1]], or both are -1 if it took no part.
// Groups that spans has no room for are not reported.
func (re *Regexp) Find(s string, from int, spans []int) (bool, error) {
	m, err := re.re.FindStringMatchStartingAt(s, from)
	if err != nil {
		return false, ErrBudget
	}
	if m == nil {
		return false, nil
	}
	for g, group := range m.Groups()[:min(m.GroupCount(), len(spans)/2)] {
		spans[2*g], spans[2*g+1] = -1, -1
		if len(group.Captures) > 0 {
			at, n := group.ByteRange()
			spans[2*g], spans[2*g+1] = at, at+n
		}
	}
	return true, nil
}
