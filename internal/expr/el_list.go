package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"sluice/record"
)

// elLists work on text that holds items with a delimiter between them.
var elLists = []function{
	{el: "getDelimitedField", params: takes(Text, Int, Text, Text, Text, Bool), optional: 4, result: Text, build: withAll(delimitedField)},
	delimitedList("unique", firstOccurrences),
	delimitedList("compactDelimitedList", func(_ *record.Arena, items []record.Value) []record.Value {
		return slices.DeleteFunc(items, func(item record.Value) bool { return item.Text() == "" })
	}),
	delimitedList("trimDelimitedList", func(_ *record.Arena, items []record.Value) []record.Value {
		for len(items) > 0 && items[0].Text() == "" {
			items = items[1:]
		}
		for len(items) > 0 && items[len(items)-1].Text() == "" {
			items = items[:len(items)-1]
		}
		return items
	}),
}

func delimitedList(name string, keep func(*record.Arena, []record.Value) []record.Value) function {
	call := func(a *record.Arena, list, separator, _ record.Value) (record.Value, error) {
		if list.IsNull() || separator.Text() == "" {
			return record.Text(list.Text()), nil
		}
		items := a.Values(strings.Count(list.Text(), separator.Text()) + 1)
		for item, rest, more := "", list.Text(), true; more; {
			item, rest, more = strings.Cut(rest, separator.Text())
			items = append(items, record.Text(item))
		}
		return joinItems(a, record.List(keep(a, items)), separator, null)
	}
	return function{el: name, params: takes(Text, Text), result: Text, seesNull: true, call: call}
}

// firstOccurrences finds repeats by sorting positions, which needs no map.
func firstOccurrences(a *record.Arena, items []record.Value) []record.Value {
	positions := a.Values(len(items))
	for i := range items {
		positions = append(positions, record.Int(int64(i)))
	}
	slices.SortStableFunc(positions, func(x, y record.Value) int {
		return strings.Compare(items[x.Int()].Text(), items[y.Int()].Text())
	})
	for i := len(positions) - 1; i > 0; i-- {
		if at := positions[i].Int(); items[at].Text() == items[positions[i-1].Int()].Text() {
			items[at] = null
		}
	}
	return slices.DeleteFunc(items, record.Value.IsNull)
}

var errSameMarks = errors.New("getDelimitedField needs a delimiter, a quote and an escape that all differ")

// delimitedField takes a subject and an index, then perhaps a delimiter, a
// quote, an escape, and whether to strip the last two.
func delimitedField(a *record.Arena, args []record.Value) (record.Value, error) {
	s, wanted := args[0].Text(), args[1].Int()
	if s != "" && args[1].IsNull() {
		return null, errNullArgument
	}
	if s == "" || wanted < 1 {
		return record.Text(""), nil
	}
	marks := [...]rune{',', '"', '\\'}
	for i, arg := range args[2:min(len(args), 5)] {
		if units(arg.Text()) != 1 {
			return null, fmt.Errorf("getDelimitedField needs a single character, not %q", arg.Text())
		}
		marks[i], _ = utf8.DecodeRuneInString(arg.Text())
	}
	delimiter, quote, escape := marks[0], marks[1], marks[2]
	if delimiter == quote || quote == escape || escape == delimiter {
		return null, errSameMarks
	}
	strip := len(args) == 6 && args[5].Bool()

	buf, field, quoted, escaped := a.Buffer(), int64(1), false, false
	for s != "" && field <= wanted {
		r, size := utf8.DecodeRuneInString(s)
		keep := !strip || r != escape
		switch {
		case escaped:
		case r == quote:
			quoted, keep = !quoted, !strip
		case r == delimiter && !quoted:
			field, keep = field+1, false
		}
		if keep && field == wanted {
			buf = append(buf, s[:size]...)
		}
		s, escaped = s[size:], r == escape && !escaped
	}
	return record.Text(a.Seal(buf)), nil
}
