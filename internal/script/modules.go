package script

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"sync"
	"unicode/utf8"

	"go.starlark.net/lib/json"
	"go.starlark.net/lib/math"
	"go.starlark.net/lib/time"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"sluice/internal/regex"
)

func predeclared(maxSteps int) starlark.StringDict {
	clockless := maps.Clone(time.Module.Members)
	delete(clockless, "now")
	return starlark.StringDict{
		"json":  json.Module,
		"math":  math.Module,
		"time":  &starlarkstruct.Module{Name: "time", Members: clockless},
		"re":    new(patterns).module(),
		"range": boundedRange(maxSteps),
	}
}

// boundedRange closes a gap in the step limit: max(range(1 << 60)) is one step.
func boundedRange(maxSteps int) *starlark.Builtin {
	return starlark.NewBuiltin("range", func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		r, err := starlark.Call(thread, starlark.Universe["range"], args, kwargs)
		if err == nil && starlark.Len(r) > maxSteps {
			return nil, fmt.Errorf("%s is longer than max_steps (%d)", r, maxSteps)
		}
		return r, err
	})
}

const maxPatterns = 256

// patterns is the re module, and its cache of compiled patterns.
type patterns struct {
	mu       sync.RWMutex
	compiled map[string]*regex.Regexp
}

func (p *patterns) compile(pattern string) (*regex.Regexp, error) {
	p.mu.RLock()
	re := p.compiled[pattern]
	p.mu.RUnlock()
	if re != nil {
		return re, nil
	}
	pattern = strings.Clone(pattern) // it may be part of a record
	re, err := regex.Compile(pattern, regex.Java)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.compiled == nil || len(p.compiled) == maxPatterns {
		p.compiled = map[string]*regex.Regexp{}
	}
	p.compiled[pattern] = re
	return re, nil
}

// A search is one call of a function of re: a pattern and the texts that follow it.
type search struct {
	re                *regex.Regexp
	replacement, text string
}

func (p *patterns) module() *starlarkstruct.Module {
	members := starlark.StringDict{}
	for name, function := range map[string]func(search) (starlark.Value, error){
		"search": search.first, "findall": search.all, "sub": search.replace, "split": search.split,
	} {
		members[name] = starlark.NewBuiltin("re."+name, func(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			var s search
			var pattern string
			targets := []any{&pattern, &s.text}
			if name == "sub" {
				targets = []any{&pattern, &s.replacement, &s.text}
			}
			err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, len(targets), targets...)
			if err != nil {
				return nil, err
			}
			if s.re, err = p.compile(pattern); err != nil {
				return nil, fmt.Errorf("%s: %w", b.Name(), err)
			}
			return function(s)
		})
	}
	return &starlarkstruct.Module{Name: "re", Members: members}
}

// each calls found with the spans of each match, until it returns false.
func (s search) each(found func(spans []int) bool) error {
	m := s.re.Matcher()
	defer m.Release()
	for from := 0; from <= len(s.text); {
		ok, err := m.Find(s.text, from)
		if !ok || !found(m.Spans()) {
			return err
		}
		if from = m.Spans()[1]; from == m.Spans()[0] {
			_, size := utf8.DecodeRuneInString(s.text[from:])
			from += max(size, 1)
		}
	}
	return nil
}

// groups returns the whole match and each group, with None for one that took no part.
func (s search) groups(spans []int) starlark.Tuple {
	groups := make(starlark.Tuple, len(spans)/2)
	for g := range groups {
		if groups[g] = starlark.None; spans[2*g] >= 0 {
			groups[g] = starlark.String(s.text[spans[2*g]:spans[2*g+1]])
		}
	}
	return groups
}

func (s search) first() (starlark.Value, error) {
	var result starlark.Value = starlark.None
	err := s.each(func(spans []int) bool {
		result = s.groups(spans)
		return false
	})
	return result, err
}

// all follows Python: each item is the match, its one group, or a tuple of its groups.
func (s search) all() (starlark.Value, error) {
	var items []starlark.Value
	err := s.each(func(spans []int) bool {
		if groups := s.groups(spans); len(groups) > 2 {
			items = append(items, groups[1:])
		} else {
			items = append(items, groups[len(groups)-1])
		}
		return true
	})
	return starlark.NewList(items), err
}

// replace reads \1 to \9 in the replacement as groups, and \\ as a backslash.
func (s search) replace() (starlark.Value, error) {
	var result strings.Builder
	var missing error
	done := 0
	err := s.each(func(spans []int) bool {
		result.WriteString(s.text[done:spans[0]])
		done = spans[1]
		for i, r := 0, s.replacement; i < len(r); i++ {
			if r[i] != '\\' || i+1 == len(r) || !strings.ContainsRune(`\0123456789`, rune(r[i+1])) {
				result.WriteByte(r[i])
				continue
			}
			i++
			switch g := int(r[i] - '0'); {
			case r[i] == '\\':
				result.WriteByte('\\')
			case g > s.re.Groups():
				missing = fmt.Errorf("re.sub: the pattern has no group %d", g)
			case spans[2*g] >= 0:
				result.WriteString(s.text[spans[2*g]:spans[2*g+1]])
			}
		}
		return missing == nil
	})
	return starlark.String(result.String() + s.text[done:]), cmp.Or(err, missing)
}

func (s search) split() (starlark.Value, error) {
	var parts []starlark.Value
	done := 0
	err := s.each(func(spans []int) bool {
		parts, done = append(parts, starlark.String(s.text[done:spans[0]])), spans[1]
		return true
	})
	return starlark.NewList(append(parts, starlark.String(s.text[done:]))), err
}
