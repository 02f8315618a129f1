package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"sluice/internal/regex"
	"sluice/record"
)

var patternFunctions = []function{
	{sql: "LIKE", params: takes(Text, Text, Text), optional: 1, result: Bool, build: like},
	{sql: "REGEXP_LIKE", el: "find", params: takes(Text, Text), result: Bool, build: matching(anywhere)},
	{el: "matches", params: takes(Text, Text), result: Bool, build: matching(entirely)},
	{sql: "REGEXP_REPLACE", el: "replaceAll", params: takes(Text, Text, Text), result: Text, elStrict: true, build: replacing(true)},
	{el: "replaceFirst", params: takes(Text, Text, Text), result: Text, elStrict: true, build: replacing(false)},
	{el: "replaceByPattern", params: takes(Text, Text), result: Text, build: replaceByPattern},
}

func anywhere(pattern string) (*regex.Regexp, error) { return regex.Compile(pattern, regex.Java) }
func entirely(pattern string) (*regex.Regexp, error) { return regex.CompileWhole(pattern, regex.Java) }

// prepared returns compile for the values of arg, which is a pattern, a zone or
// the like. A constant is compiled at load. Of the values that come from
// records, the latest is remembered.
func prepared[P any](c *compiler, arg *Expr, what string, compile func(string) (P, error)) func(string) (P, error) {
	type compiled struct {
		text    string
		pattern P
	}
	var latest atomic.Pointer[compiled]
	load := func(text string) (P, error) {
		if p := latest.Load(); p != nil && p.text == text {
			return p.pattern, nil
		}
		text = strings.Clone(text)
		pattern, err := compile(text)
		if err != nil {
			// Not wrapped: an offset in the pattern is not one in the expression.
			return pattern, fmt.Errorf("in the %s %s: %s", what, Quote(record.Text(text)), err.Error())
		}
		latest.Store(&compiled{text, pattern})
		return pattern, nil
	}
	if !arg.constant || arg.value.IsNull() {
		return load
	}
	pattern, err := load(arg.value.Text())
	if err != nil {
		c.fail(arg.offset, "%w", err)
		err = errReported
	}
	return func(string) (P, error) { return pattern, err }
}

// withPattern compiles a call on a subject, a pattern and perhaps one more text.
func withPattern[P any](c *compiler, args []*Expr, elNull record.Value, compile func(string) (P, error),
	run func(a *record.Arena, pattern P, subject, extra string) (record.Value, error),
) evalFunc {
	load := prepared(c, args[1], "pattern", compile)
	return c.plain(&function{elNull: elNull, call: func(a *record.Arena, subject, text, extra record.Value) (record.Value, error) {
		pattern, err := load(text.Text())
		if err != nil {
			return null, err
		}
		return run(a, pattern, subject.Text(), extra.Text())
	}}, args)
}

func matching(compile func(string) (*regex.Regexp, error)) func(*compiler, []*Expr) evalFunc {
	return func(c *compiler, args []*Expr) evalFunc {
		return withPattern(c, args, record.Bool(false), compile, func(_ *record.Arena, re *regex.Regexp, s, _ string) (record.Value, error) {
			found, err := re.Match(s)
			return record.Bool(found), err
		})
	}
}

var spanPool = sync.Pool{New: func() any { return new([]int) }}

func replacing(all bool) func(*compiler, []*Expr) evalFunc {
	return func(c *compiler, args []*Expr) evalFunc {
		compile := func(pattern string) (*regex.Regexp, error) {
			re, err := anywhere(pattern)
			if err == nil && args[2].constant { // a trial on no text finds a $2 without a group
				_, err = expand(nil, args[2].value.Text(), re, "", make([]int, 2*re.Groups()+2))
			}
			return re, err
		}
		return withPattern(c, args, null, compile, func(a *record.Arena, re *regex.Regexp, s, replacement string) (record.Value, error) {
			spans := spanPool.Get().(*[]int)
			defer spanPool.Put(spans)
			size := 2*re.Groups() + 2
			*spans = slices.Grow((*spans)[:0], size)[:size]
			buf, err := AppendReplaced(a.Buffer(), s, re, replacement, all, *spans)
			return record.Text(a.Seal(buf)), err
		})
	}
}

// AppendReplaced appends s with the first or all matches of re replaced, as Java
// does it. spans is scratch space with room for every group.
func AppendReplaced(dst []byte, s string, re *regex.Regexp, replacement string, all bool, spans []int) ([]byte, error) {
	copied := 0
	for from := 0; ; {
		found, err := re.Find(s, from, spans)
		if err != nil {
			return nil, err
		}
		if !found {
			break
		}
		if dst, err = expand(append(dst, s[copied:spans[0]]...), replacement, re, s, spans); err != nil {
			return nil, err
		}
		if len(dst) > maxText {
			return nil, errTooLong
		}
		copied, from = spans[1], spans[1]
		empty := spans[0] == spans[1]
		if !all || empty && from == len(s) {
			break
		}
		if empty {
			from = len(s) - len(afterRune(s[from:]))
		}
	}
	return append(dst, s[copied:]...), nil
}

// expand appends a replacement in Java's syntax: $1, ${name}, and \ to escape.
func expand(dst []byte, replacement string, re *regex.Regexp, s string, spans []int) ([]byte, error) {
	for rest := replacement; ; {
		i := strings.IndexAny(rest, `$\`)
		if i < 0 {
			return append(dst, rest...), nil
		}
		dst = append(dst, rest[:i]...)
		special, after := rest[i], rest[i+1:]
		if special == '\\' && after != "" {
			dst, rest = append(dst, after[0]), after[1:]
			continue
		}
		group, n := groupAt(after, re)
		if group < 0 {
			return nil, fmt.Errorf(`the replacement %q has a %c that names no group; write \%[2]c for the character itself`, replacement, special)
		}
		if start := spans[2*group]; start >= 0 {
			dst = append(dst, s[start:spans[2*group+1]]...)
		}
		rest = after[n:]
	}
}

// groupAt reads {name}, or as many digits as make the number of a group. It
// returns that number or -1, and how much it read.
func groupAt(s string, re *regex.Regexp) (group, n int) {
	if end := strings.IndexByte(s, '}'); end > 1 && s[0] == '{' {
		return slices.Index(re.Names(), s[1:end]), end + 1
	}
	for ; n < skipDigits(s, 0) && group*10+int(s[n]-'0') <= re.Groups(); n++ {
		group = group*10 + int(s[n]-'0')
	}
	if n == 0 {
		return -1, 0
	}
	return group, n
}

func replaceByPattern(c *compiler, args []*Expr) evalFunc {
	type rule struct {
		re    *regex.Regexp
		value string
	}
	compile := func(list string) (rules []rule, err error) {
		if list == "" {
			return nil, nil
		}
		for entry := range strings.SplitSeq(list, ",") {
			pattern, value, ok := strings.Cut(trimControls(entry), ":")
			if !ok {
				return nil, errors.New("expected pattern:value, with commas between several")
			}
			re, err := entirely(pattern)
			if err != nil {
				return nil, err
			}
			rules = append(rules, rule{re, value})
		}
		return rules, nil
	}
	args[1] = c.orEmpty(args[1])
	return withPattern(c, args, null, compile, func(_ *record.Arena, rules []rule, s, _ string) (record.Value, error) {
		for _, rule := range rules {
			if found, err := rule.re.Match(s); found || err != nil {
				return record.Text(rule.value), err
			}
		}
		return record.Text(s), nil
	})
}
