package sql

import (
	"errors"
	"strings"

	"sluice/internal/expr"
)

// reserved holds only the words that would make the grammar ambiguous as names.
// Calcite reserves many more, among them user, time and result.
var reserved = wordSet("SELECT DISTINCT FROM WHERE AS AND OR NOT IS IN BETWEEN LIKE ILIKE CASE WHEN THEN ELSE NULL TRUE FALSE")

func wordSet(words string) map[string]bool {
	set := make(map[string]bool)
	for _, w := range strings.Fields(words) {
		set[w] = true
	}
	return set
}

// A parser stops at its first syntax error by moving to the end of the tokens.
// Every rule then returns at once, and none has to check.
type parser struct {
	tokens []token
	at     int
	depth  int
	tables []string // the names that may qualify a field
	errs   []error
	failed bool

	noAggregates string // the clause being read, if it cannot have one
}

func parse[T any](s string, rule func(*parser) *T) (*T, error) {
	tokens, err := lex(s)
	if err != nil {
		return nil, err
	}
	p := &parser{tokens: tokens, tables: []string{table}}
	result := rule(p)
	if p.peek().kind != end {
		p.expected("an operator or the end")
	}
	if len(p.errs) > 0 {
		return nil, errors.Join(p.errs...)
	}
	return result, nil
}

func (p *parser) peek() token { return p.tokens[p.at] }

func (p *parser) take() token {
	t := p.peek()
	if t.kind != end {
		p.at++
	}
	return t
}

// is reports whether a keyword or a symbol is next.
func (p *parser) is(value string) bool {
	t := p.peek()
	return t.value == value && (t.kind == word || t.kind == symbol)
}

func (p *parser) accept(value string) bool {
	found := p.is(value)
	if found {
		p.at++
	}
	return found
}

func (p *parser) expect(value string) {
	if !p.accept(value) {
		p.expected(value)
	}
}

// name reads a word, in the case that it was written in, or a quoted name.
func (p *parser) name() string {
	switch t := p.peek(); {
	case t.kind == word:
		return p.take().source
	case t.kind == quotedName && t.value != "":
		return p.take().value
	}
	p.expected("a name")
	return ""
}

func (p *parser) expected(what string) {
	if t := p.peek(); t.kind == end {
		p.fail(t.offset, "expected %s, but the text ends", what)
	} else {
		p.fail(t.offset, "expected %s, not %s", what, t.source)
	}
}

func (p *parser) fail(offset int, format string, args ...any) {
	p.stop(expr.ErrorAt(offset, format, args...))
}

func (p *parser) stop(err error) {
	p.note(err)
	p.failed, p.at = true, len(p.tokens)-1
}

// note records a mistake after which parsing can go on.
func (p *parser) note(err error) {
	if !p.failed {
		p.errs = append(p.errs, err)
	}
}

// ahead returns the token n places after the next.
func (p *parser) ahead(n int) token { return p.tokens[min(p.at+n, len(p.tokens)-1)] }
