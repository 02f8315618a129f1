package jolt

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"sluice/internal/regex"
	"sluice/record"
)

func (r *Runner) javaText(v record.Value) string {
	if v.Kind() == record.KindText {
		return v.Text()
	}
	return r.arena.Seal(appendJava(r.arena.Buffer(), v))
}

// appendJava appends v as Java prints it, as in {a=[1, null]}.
func appendJava(dst []byte, v record.Value) []byte {
	switch v.Kind() {
	case record.KindNull:
		return append(dst, "null"...)
	case record.KindList:
		dst = append(dst, '[')
		for i, item := range v.List() {
			dst = appendJava(append(dst, ", "[:min(2*i, 2)]...), item)
		}
		return append(dst, ']')
	case record.KindMap:
		dst = append(dst, '{')
		for i, f := range v.Map() {
			dst = append(append(dst, ", "[:min(2*i, 2)]...), f.Name...)
			dst = appendJava(append(dst, '='), f.Value)
		}
		return append(dst, '}')
	}
	return v.AppendText(dst)
}

func mapLetters(to func(rune) rune) conversion {
	return func(r *Runner, v record.Value) (record.Value, bool) {
		buf := r.arena.Buffer()
		for _, letter := range v.Text() {
			buf = utf8.AppendRune(buf, to(letter))
		}
		return record.Text(r.arena.Seal(buf)), v.Kind() == record.KindText
	}
}

func trim(_ *Runner, v record.Value) (record.Value, bool) {
	return record.Text(strings.TrimFunc(v.Text(), func(r rune) bool { return r <= ' ' })), v.Kind() == record.KindText
}

func toBoolean(_ *Runner, v record.Value) (record.Value, bool) {
	isTrue := v.Bool() || strings.EqualFold(v.Text(), "true")
	return record.Bool(isTrue), isTrue || v.Kind() == record.KindBool || strings.EqualFold(v.Text(), "false")
}

func concat(r *Runner, items []record.Value) (record.Value, bool) { return r.joined("", items), true }

func join(r *Runner, args []record.Value) (record.Value, bool) {
	separator, items, isList, ok := leading(record.KindText, args)
	return r.joined(separator.Text(), items), ok && isList
}

// joined passes over nulls and empty texts, though a separator stays before one that is last.
func (r *Runner) joined(separator string, items []record.Value) record.Value {
	buf := r.arena.Buffer()
	for i, item := range items {
		if item.IsNull() || item.Kind() == record.KindText && item.Text() == "" {
			continue
		}
		if buf = appendJava(buf, item); i < len(items)-1 {
			buf = append(buf, separator...)
		}
	}
	return record.Text(r.arena.Seal(buf))
}

// splitter makes the function split for a pattern, which is also its first argument.
func splitter(re *regex.Regexp) function {
	return func(r *Runner, args []record.Value) (record.Value, bool) {
		_, items, isList, ok := leading(record.KindText, args)
		if !ok {
			return none, false
		}
		split := func(r *Runner, v record.Value) (record.Value, bool) {
			return r.split(re, v.Text()), v.Kind() == record.KindText
		}
		if isList {
			return r.convertAll(items, split), true
		}
		return split(r, items[0])
	}
}

// splitByData is split for a pattern that is not known until the record is.
func splitByData(r *Runner, args []record.Value) (record.Value, bool) {
	source, _, _, ok := leading(record.KindText, args)
	if !ok {
		return none, false
	}
	if r.pattern == nil || r.patternSource != source.Text() {
		r.patternSource = strings.Clone(source.Text())
		var err error
		if r.pattern, err = regex.Compile(r.patternSource, regex.Java); err != nil {
			return none, false
		}
	}
	return splitter(r.pattern)(r, args)
}

// split cuts as Java does: with no empty piece at the end, nor for an empty match at the start.
func (r *Runner) split(re *regex.Regexp, s string) record.Value {
	list := node{value: emptyList}
	pieces := r.open(&list)
	start := 0
	var span [2]int
	for from := 0; from < len(s); {
		found, err := re.Find(s, from, span[:])
		if err != nil {
			r.err = fmt.Errorf("split: %w", err)
		}
		if !found {
			break
		}
		if span[1] > 0 {
			pieces.push().value, start = record.Text(s[start:span[0]]), span[1]
		}
		if from = span[1]; span[0] == from {
			_, size := utf8.DecodeRuneInString(s[from:])
			from += size
		}
	}
	pieces.push().value = record.Text(s[start:])
	for n := len(pieces.items); s != "" && n > 0 && pieces.items[n-1].value.Text() == ""; n-- {
		pieces.items = pieces.items[:n-1]
	}
	return r.freeze(&list)
}

func substring(_ *Runner, args []record.Value) (record.Value, bool) {
	if len(args) != 3 || args[1].Kind() != record.KindInt {
		return none, false
	}
	s, from, to := args[0].Text(), args[1].Int(), args[2].Int()
	if from < 0 || from >= to || to > int64(utf8.RuneCountInString(s)) {
		return none, false
	}
	s = s[offsetOf(s, from):]
	return record.Text(s[:offsetOf(s, to-from)]), true
}

// offsetOf returns the length of the first n characters of s.
func offsetOf(s string, n int64) int {
	for i := range s {
		if n--; n < 0 {
			return i
		}
	}
	return len(s)
}

func pad(left bool) function {
	const maxWidth = 500 // as in Jolt
	return func(r *Runner, args []record.Value) (record.Value, bool) {
		text, rest, _, ok := leading(record.KindText, args)
		if !ok || len(rest) < 2 || rest[0].Int() <= 0 || rest[0].Int() > maxWidth || utf8.RuneCountInString(rest[1].Text()) != 1 {
			return none, false
		}
		before, after := text.Text(), ""
		if left {
			before, after = after, before
		}
		buf := append(r.arena.Buffer(), before...)
		for range int(rest[0].Int()) - utf8.RuneCountInString(text.Text()) {
			buf = append(buf, rest[1].Text()...)
		}
		return record.Text(r.arena.Seal(append(buf, after...))), true
	}
}
