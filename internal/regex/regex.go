// Package regex is the one matcher that every feature uses. It runs Java's and
// Oniguruma's patterns, look-around and atomic groups included, over bytes.
//
// A pattern is parsed into a tree (parse.go), compiled to a backtracking program
// (compile.go), told which ways are dead ends (optimize.go), and run (exec.go)
// at the places where a match may start (search.go).
// Once warm, matching allocates nothing. It has a budget of steps (matcher.go),
// and no recursion that depends on the text.
//
// A byte that is not valid UTF-8 is one character, U+FFFD.
package regex

import (
	"errors"
	"sync"
)

// Dialect is the syntax that a pattern is written in.
type Dialect uint8

// The dialects.
const (
	Java      Dialect = iota // java.util.regex, as in Flume and NiFi
	Oniguruma                // Ruby's, as in Logstash
)

// ErrBudget means that a match was given up because it took too many steps.
var ErrBudget = errors.New("the pattern backtracks too much on this text")

// Options say how to compile a pattern.
type Options struct {
	Dialect Dialect

	// Whole makes the pattern match all of a text or nothing.
	Whole bool

	// Capture chooses the groups to report, by name; "" is a group with none.
	// The others keep their numbers, cost nothing, and may seem to take no
	// part. Nil chooses all.
	Capture func(name string) bool

	// Lookup, if set, gives the definitions for %{NAME} and %{NAME:group}.
	// Each is an Oniguruma pattern, and may hold such references itself.
	Lookup func(name string) (string, error)
}

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	prog     *program
	names    []string
	needles  needles
	required []*finder     // a text that has none of these cannot match
	sieve    func() *sieve // made when it is first wanted
	matchers sync.Pool
}

// Compile compiles a pattern that may match anywhere in a text. A mistake at a
// known place is a *component.TextError.
func Compile(pattern string, d Dialect) (*Regexp, error) {
	return Options{Dialect: d}.Compile(pattern)
}

// CompileWhole compiles a pattern that must match all of a text.
func CompileWhole(pattern string, d Dialect) (*Regexp, error) {
	return Options{Dialect: d, Whole: true}.Compile(pattern)
}

// Compile is the function Compile, with options.
func (o Options) Compile(pattern string) (*Regexp, error) {
	p := parser{source: newSource(pattern, o.Dialect), lookup: o.Lookup, names: []string{""}}
	tree, err := p.parse()
	if err != nil {
		return nil, err
	}
	if o.Whole {
		tree = wrap(nodeConcat, anchored(textStart), tree, anchored(textEnd))
	}
	wanted := make([]bool, len(p.names))
	for g, name := range p.names {
		wanted[g] = g == 0 || o.Capture == nil || o.Capture(name)
	}
	for _, g := range p.referenced {
		wanted[g] = true
	}
	re := &Regexp{names: p.names, sieve: sync.OnceValue(func() *sieve { return newSieve(tree) })}
	if re.prog, err = compile(tree, wanted, p.referenced != nil); err != nil {
		return nil, err
	}
	_, re.needles = needlesOf(tree)
	if re.worthPrefiltering() {
		for _, n := range re.needles {
			re.required = append(re.required, n.finder())
		}
	}
	return re, nil
}

// Groups returns the number of groups, not counting group 0, the whole match.
// They are numbered in the order of their opening parentheses.
func (re *Regexp) Groups() int { return len(re.names) - 1 }

// Names returns the name of each group by its number, "" if it has none.
// Several may have one name. The caller must not change the slice.
func (re *Regexp) Names() []string { return re.names }

// Needles returns strings such that the pattern is found only in texts that
// hold one of them, ignoring ASCII case. Nil promises nothing.
func (re *Regexp) Needles() []string {
	var texts []string
	for _, n := range re.needles {
		texts = append(texts, n.text)
	}
	return texts
}

// Match reports whether the pattern is found in s. The only error is ErrBudget.
func (re *Regexp) Match(s string) (bool, error) { return re.Find(s, 0, nil) }

// Find looks for the first match that starts at or after the byte offset from.
// Group g is then s[spans[2*g]:spans[2*g+1]], or both are -1 if it took no part.
// Groups that spans has no room for are not reported. The only error is ErrBudget.
func (re *Regexp) Find(s string, from int, spans []int) (bool, error) {
	if from = re.firstStart(s, from); from < 0 {
		return false, nil
	}
	m := re.Matcher()
	m.reset(s)
	found, err := m.exec(s, from)
	if found {
		copy(spans, m.Spans())
	}
	m.Release()
	return found, err
}
