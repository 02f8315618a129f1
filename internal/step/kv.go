package step

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"sluice/component"
	"sluice/internal/repeats"
	"sluice/record"
)

// KVType is the kv step.
var KVType = component.Type[component.StepOptions]{
	Name:    "kv",
	Summary: "Parse key=value pairs, such as logfmt, into fields.",
	Options: func() component.StepOptions {
		return &KV{Input: Input{record.Message}, ValueSeparator: "=", Rest: "rest", BareKeys: true}
	},
}

// KV is the options of the kv step.
type KV struct {
	Input
	Typed
	PairSeparator  string `option:"pair_separator" help:"What stands between two pairs. By default any white space."`
	ValueSeparator string `option:"value_separator" help:"What stands between a key and its value."`
	Rest           string `option:"rest" help:"The field for the text that is no pair."`
	BareKeys       bool   `option:"bare_keys" help:"Read a word with no value as a key whose value is true, as logfmt does."`
}

// Build implements component.StepOptions.
func (o *KV) Build(scope *component.Scope) (component.Step, error) {
	parser, err := buildTextParser(o.Input, o.Typed, "", scope)
	if o.ValueSeparator == "" || o.ValueSeparator == o.PairSeparator {
		err = errors.Join(err, component.InOption(errors.New("the value separator must not be empty, or the same as the pair separator"), "value_separator"))
	}
	s := &kvStep{textParser: parser, options: *o}
	for _, c := range []byte(" \t\r\n") {
		s.blank[c] = !strings.HasPrefix(o.ValueSeparator, string(c)) && !strings.HasPrefix(o.PairSeparator, string(c))
	}
	s.mayEnd = s.blank
	if o.PairSeparator != "" {
		s.mayEnd = [256]bool{}
		s.mayEnd[o.PairSeparator[0]] = true
	}
	return s, errors.Join(err, component.InOption(assignable(o.Rest), "rest"))
}

type kvStep struct {
	textParser
	options KV
	blank   [256]bool // white space that starts neither separator
	mayEnd  [256]bool // the bytes that a pair separator starts with
}

// A kvScanner reads the pairs of one text after another.
type kvScanner struct {
	*kvStep
	arena  *record.Arena
	fields []record.Field
	rest   []byte
	merger repeats.Merger
}

var (
	kvScanners = sync.Pool{New: func() any { return new(kvScanner) }}
	errNoPairs = errors.New("the text has no key with a value")
)

func (s *kvStep) Process(in []*record.Record, out *component.Output) {
	k := kvScanners.Get().(*kvScanner)
	defer kvScanners.Put(k)
	k.kvStep, k.arena = s, out.Arena
	s.process(in, out, k.parse)
}

func (k *kvScanner) parse(text string) (record.Value, error) {
	k.fields, k.rest = k.fields[:0], k.rest[:0]
	restEnd := -1 // where the last piece ended, if it was no pair
	pairs := 0
	for i := k.skip(text, 0); i < len(text); i = k.skip(text, i) {
		start := i
		var key, value string
		key, i = k.token(text, i, k.options.ValueSeparator)
		isPair := strings.HasPrefix(text[i:], k.options.ValueSeparator)
		if isPair {
			value, i = k.token(text, i+len(k.options.ValueSeparator), "")
		}
		switch {
		case isPair && key != "":
			k.fields, restEnd = append(k.fields, record.Field{Name: key, Value: record.Text(value)}), -1
			pairs++
		case k.options.BareKeys && isWord(key) && text[start] == key[0]:
			k.fields, restEnd = append(k.fields, record.Field{Name: key, Value: record.Bool(true)}), -1
		default:
			if restEnd >= 0 {
				start = restEnd
			} else if len(k.rest) > 0 {
				k.rest = append(k.rest, ' ')
			}
			k.rest, restEnd = append(k.rest, text[start:i]...), i
		}
	}
	if pairs == 0 {
		return record.Value{}, errNoPairs
	}
	if len(k.rest) > 0 {
		k.fields = append(k.fields, record.Field{Name: k.options.Rest, Value: record.Text(k.arena.Seal(append(k.arena.Buffer(), k.rest...)))})
	}
	fields := k.merger.Merge(k.fields, k.arena)
	return record.Map(append(k.arena.Fields(len(fields)), fields...)), nil
}

// isWord reports whether s looks like a key, and not like a date or a piece of a sentence.
func isWord(s string) bool {
	for i, r := range s {
		if !unicode.IsLetter(r) && r != '_' && (i == 0 || !unicode.IsDigit(r) && r != '-' && r != '.') {
			return false
		}
	}
	return s != ""
}

// skip passes over separators and white space.
func (k *kvScanner) skip(text string, i int) int {
	for i < len(text) {
		switch {
		case k.blank[text[i]]:
			i++
		case k.ends(text, i, ""):
			i += len(k.options.PairSeparator)
		default:
			return i
		}
	}
	return i
}

// ends reports whether a pair ends at i, or stop is there.
func (k *kvScanner) ends(text string, i int, stop string) bool {
	return i == len(text) || k.mayEnd[text[i]] && strings.HasPrefix(text[i:], k.options.PairSeparator) ||
		stop != "" && text[i] == stop[0] && strings.HasPrefix(text[i:], stop)
}

// token reads a key or a value, without the white space or the quotes around it.
func (k *kvScanner) token(text string, start int, stop string) (string, int) {
	pad := func(i int) int {
		for i < len(text) && k.blank[text[i]] && !k.mayEnd[text[i]] {
			i++
		}
		return i
	}
	start = pad(start)
	if closing := closingQuote(text, start); closing >= 0 {
		if end := pad(closing + 1); k.ends(text, end, stop) {
			return unescapeKV(text[start+1:closing], k.arena), end
		}
	}
	end := start
	for !k.ends(text, end, stop) {
		end++
	}
	last := end
	for last > start && k.blank[text[last-1]] {
		last--
	}
	return text[start:last], end
}

// closingQuote returns the offset of the quote that closes one at start, or -1.
func closingQuote(text string, start int) int {
	if start == len(text) || text[start] != '"' && text[start] != '\'' {
		return -1
	}
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case text[start]:
			return i
		case '\\':
			i++
		}
	}
	return -1
}

// unescapeKV undoes the escapes that logfmt writers use. Any other backslash stays.
func unescapeKV(s string, arena *record.Arena) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	buf := arena.Buffer()
	for {
		plain, after, _ := strings.Cut(s, `\`)
		if buf = append(buf, plain...); after == "" {
			return arena.Seal(buf)
		}
		if i := strings.IndexByte(`\"'nrt`, after[0]); i >= 0 {
			buf, s = append(buf, "\\\"'\n\r\t"[i]), after[1:]
		} else if r, _, tail, err := strconv.UnquoteChar(s[len(plain):], 0); after[0] == 'u' && err == nil {
			buf, s = utf8.AppendRune(buf, r), tail
		} else {
			buf, s = append(buf, '\\'), after
		}
	}
}
