package expr

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/record"
)

var textFunctions = []function{
	{sql: "UPPER", el: "toUpper", params: takes(Text), result: Text, call: mapRunes(unicode.ToUpper)},
	{sql: "LOWER", el: "toLower", params: takes(Text), result: Text, call: mapRunes(unicode.ToLower)},
	{sql: "CHAR_LENGTH,CHARACTER_LENGTH,LENGTH", el: "length", params: takes(Text), result: Int, elNull: record.Int(0), call: length},
	{el: "trim", params: takes(Text), result: Text, call: elTrim},
	trimming("TRIM", strings.Trim), trimming("LTRIM", strings.TrimLeft), trimming("RTRIM", strings.TrimRight),

	textTest("STARTS_WITH", "startsWith", strings.HasPrefix),
	textTest("ENDS_WITH", "endsWith", strings.HasSuffix),
	textTest("", "contains", strings.Contains),
	search("STRPOS", "", strings.Index, 1), search("", "indexOf", strings.Index, 0), search("", "lastIndexOf", strings.LastIndex, 0),

	{sql: "SUBSTRING,SUBSTR", params: takes(Text, Int, Int), optional: 1, result: Text, call: sqlSubstring},
	{el: "substring", params: takes(Text, Int, Int), optional: 1, result: Text, elNull: record.Text(""), elStrict: true, call: elSubstring},
	{sql: "LEFT", params: takes(Text, Int), result: Text, call: left},
	{sql: "RIGHT", params: takes(Text, Int), result: Text, call: right},
	{sql: "SPLIT_PART", params: takes(Text, Text, Int), result: Text, call: splitPart},
	cutting("substringBefore", strings.Index, false), cutting("substringBeforeLast", strings.LastIndex, false),
	cutting("substringAfter", strings.Index, true), cutting("substringAfterLast", strings.LastIndex, true),

	{sql: "||,CONCAT", el: Join, params: takes(Text), variadic: true, subjectless: true, result: Text, build: concat},
	{el: "append", params: takes(Text, Text), result: Text, build: concat},
	{el: "prepend", params: takes(Text, Text), result: Text, build: prepend},
	{el: "padLeft", params: takes(Text, Int, Text), optional: 1, result: Text, seesNull: true, call: pad(true)},
	{el: "padRight", params: takes(Text, Int, Text), optional: 1, result: Text, seesNull: true, call: pad(false)},
	{el: "repeat", params: takes(Text, Int, Int), optional: 1, result: Text, varies: true, elNull: record.Text(""), elStrict: true, call: repeat},
	{el: "replace", params: takes(Text, Text, Text), result: Text, elStrict: true, call: replace},
}

// maxText keeps a count or a replacement that comes from a record from taking all memory.
const maxText = 64 << 20

var errTooLong = fmt.Errorf("the text would be longer than %d MiB", maxText>>20)

// units counts as Java does, and so NiFi in both languages: in UTF-16 units.
func units(s string) (n int64) {
	for _, r := range s {
		n += runeUnits(r)
	}
	return n
}

func runeUnits(r rune) int64 {
	if r > 0xffff {
		return 2
	}
	return 1
}

// prefix returns as much of the start of s as fits n units. It never cuts a character.
func prefix(s string, n int64) string {
	for i, r := range s {
		if n < runeUnits(r) {
			return s[:i]
		}
		n -= runeUnits(r)
	}
	return s
}

func slice(s string, start, end int64) record.Value {
	s = prefix(s, end)
	return record.Text(s[len(prefix(s, start)):])
}

func length(_ *record.Arena, s, _, _ record.Value) (record.Value, error) {
	return record.Int(units(s.Text())), nil
}

// mapRunes leaves bytes that are not UTF-8 as they are.
func mapRunes(change func(rune) rune) callFunc {
	var ascii [utf8.RuneSelf]byte
	for c := range ascii {
		ascii[c] = byte(change(rune(c)))
	}
	return func(a *record.Arena, v, _, _ record.Value) (record.Value, error) {
		buf, s := a.Buffer(), v.Text()
		for i, r := range s {
			switch {
			case r < utf8.RuneSelf:
				buf = append(buf, ascii[r])
			case r == utf8.RuneError && !strings.HasPrefix(s[i:], "\ufffd"):
				buf = append(buf, s[i])
			default:
				buf = utf8.AppendRune(buf, change(r))
			}
		}
		return record.Text(a.Seal(buf)), nil
	}
}

func elTrim(_ *record.Arena, s, _, _ record.Value) (record.Value, error) {
	return record.Text(trimControls(s.Text())), nil
}

func trimming(name string, trim func(s, set string) string) function {
	call := func(_ *record.Arena, s, set, _ record.Value) (record.Value, error) {
		if set.IsNull() {
			set = record.Text(" ")
		}
		return record.Text(trim(s.Text(), set.Text())), nil
	}
	return function{sql: name, params: takes(Text, Text), optional: 1, result: Text, call: call}
}

func textTest(sql, el string, test func(s, t string) bool) function {
	call := func(_ *record.Arena, s, t, _ record.Value) (record.Value, error) {
		return record.Bool(test(s.Text(), t.Text())), nil
	}
	return function{sql: sql, el: el, params: takes(Text, Text), result: Bool, elNull: record.Bool(false), call: call}
}

// search counts positions from first, and yields one less for no position.
func search(sql, el string, index func(s, t string) int, first int64) function {
	call := func(_ *record.Arena, s, t, _ record.Value) (record.Value, error) {
		if i := index(s.Text(), t.Text()); i >= 0 {
			return record.Int(first + units(s.Text()[:i])), nil
		}
		return record.Int(first - 1), nil
	}
	return function{sql: sql, el: el, params: takes(Text, Text), result: Int, elNull: record.Int(-1), elStrict: true, call: call}
}

func sqlSubstring(_ *record.Arena, s, from, count record.Value) (record.Value, error) {
	if count.Int() < 0 {
		return null, fmt.Errorf("SUBSTRING cannot take %d characters", count.Int())
	}
	start := max(from.Int(), math.MinInt64+1) - 1
	end, overflow := add(start, count.Int())
	if count.IsNull() || overflow != nil {
		end = math.MaxInt64
	}
	return slice(s.Text(), start, end), nil
}

// elSubstring does not clamp: any index out of range yields empty text.
func elSubstring(_ *record.Arena, s, from, to record.Value) (record.Value, error) {
	size := units(s.Text())
	start, end := from.Int(), size
	if !to.IsNull() {
		end = to.Int()
	}
	if start < 0 || start > end || end > size {
		return record.Text(""), nil
	}
	return slice(s.Text(), start, end), nil
}

func left(_ *record.Arena, s, n, _ record.Value) (record.Value, error) {
	return slice(s.Text(), 0, n.Int()), nil
}

func right(_ *record.Arena, s, n, _ record.Value) (record.Value, error) {
	size := units(s.Text())
	return slice(s.Text(), size-max(n.Int(), 0), size), nil
}

func splitPart(_ *record.Arena, s, separator, n record.Value) (record.Value, error) {
	i := n.Int()
	for part := range strings.SplitSeq(s.Text(), separator.Text()) {
		if i--; i == 0 {
			return record.Text(part), nil
		}
	}
	return record.Text(""), nil
}

// cutting yields the whole subject if the marker is not in it.
func cutting(name string, index func(s, t string) int, after bool) function {
	call := func(_ *record.Arena, subject, marker, _ record.Value) (record.Value, error) {
		s, m := subject.Text(), marker.Text()
		switch i := index(s, m); {
		case i < 0 || m == "":
			return record.Text(s), nil
		case after:
			return record.Text(s[i+len(m):]), nil
		default:
			return record.Text(s[:i]), nil
		}
	}
	return function{el: name, params: takes(Text, Text), result: Text, seesNull: true, call: call}
}

// concat is null if any piece is, in SQL. Expression Language skips such pieces.
func concat(c *compiler, args []*Expr) evalFunc {
	strict := c.language == SQL
	return func(r *record.Record, a *record.Arena) (record.Value, error) {
		// A piece may make text of its own, so all come before the buffer is opened.
		var few [8]record.Value
		pieces := few[:0]
		if len(args) > len(few) {
			pieces = a.Values(len(args))
		}
		for _, arg := range args {
			v, err := arg.eval(r, a)
			if err != nil || strict && v.IsNull() {
				return null, err
			}
			pieces = append(pieces, v)
		}
		buf := a.Buffer()
		for _, piece := range pieces {
			buf = append(buf, piece.Text()...)
		}
		return record.Text(a.Seal(buf)), nil
	}
}

func prepend(c *compiler, args []*Expr) evalFunc {
	slices.Reverse(args)
	return concat(c, args)
}

func pad(onLeft bool) callFunc {
	return func(a *record.Arena, s, width, with record.Value) (record.Value, error) {
		size, filler := units(s.Text()), with.Text()
		switch {
		case s.IsNull() || width.Int() <= size:
			return s, nil
		case width.Int() > maxText:
			return null, errTooLong
		case filler == "":
			filler = "_"
		}
		buf := a.Buffer()
		if !onLeft {
			buf = append(buf, s.Text()...)
		}
		for missing, each := width.Int()-size, units(filler); missing > 0; missing -= each {
			buf = append(buf, prefix(filler, missing)...)
		}
		if onLeft {
			buf = append(buf, s.Text()...)
		}
		return record.Text(a.Seal(buf)), nil
	}
}

// repeat picks a count at random when it is given a range.
func repeat(a *record.Arena, s, least, most record.Value) (record.Value, error) {
	if most.IsNull() {
		most = least
	}
	switch {
	case least.Int() < 1:
		return null, fmt.Errorf("repeat needs a count of 1 or more, not %d", least.Int())
	case most.Int() < least.Int():
		return null, fmt.Errorf("repeat was given the empty range %d to %d", least.Int(), most.Int())
	case most.Int() > maxText/int64(max(len(s.Text()), 1)):
		return null, errTooLong
	}
	buf := a.Buffer()
	for range least.Int() + rand.Int64N(most.Int()-least.Int()+1) {
		buf = append(buf, s.Text()...)
	}
	return record.Text(a.Seal(buf)), nil
}

// replace finds empty text around every character, as Java does.
func replace(a *record.Arena, subject, old, with record.Value) (record.Value, error) {
	s := subject.Text()
	switch n := strings.Count(s, old.Text()); {
	case n == 0:
		return subject, nil
	case n*len(with.Text()) > maxText:
		return null, errTooLong
	}
	buf, first := a.Buffer(), old.Text() != ""
	for piece := range strings.SplitSeq(s, old.Text()) {
		if !first {
			buf = append(buf, with.Text()...)
		}
		buf, first = append(buf, piece...), false
	}
	if old.Text() == "" {
		buf = append(buf, with.Text()...)
	}
	return record.Text(a.Seal(buf)), nil
}
