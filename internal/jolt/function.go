package jolt

import (
	"cmp"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"sluice/record"
)

// A function has one argument or more, which it must not keep. Arguments that
// do not suit it are no error: it then has no result.
type function func(r *Runner, args []record.Value) (record.Value, bool)

var none record.Value

// The int functions are the long ones: no number is cut down to Java's 32 bits.
var functions = map[string]function{
	"toLower":   each(mapLetters(unicode.ToLower)),
	"toUpper":   each(mapLetters(unicode.ToUpper)),
	"trim":      each(trim),
	"concat":    overList(concat),
	"join":      join,
	"split":     splitByData,
	"substring": overList(substring),
	"leftPad":   pad(true),
	"rightPad":  pad(false),

	"abs":            each(abs),
	"min":            extreme(-1),
	"max":            extreme(1),
	"avg":            overList(average),
	"intSum":         overList(sum(toLong)),
	"longSum":        overList(sum(toLong)),
	"doubleSum":      overList(sum(toDouble)),
	"intSubtract":    overList(subtract(record.KindInt)),
	"longSubtract":   overList(subtract(record.KindInt)),
	"doubleSubtract": overList(subtract(record.KindFloat)),
	"divide":         overList(divide),
	"divideAndRound": divideAndRound,

	"toInteger": each(toLong),
	"toLong":    each(toLong),
	"toDouble":  each(toDouble),
	"toBoolean": each(toBoolean),
	"toString":  each(func(r *Runner, v record.Value) (record.Value, bool) { return record.Text(r.javaText(v)), true }),

	"size":                   size,
	"toList":                 toList,
	"sort":                   sortItems,
	"firstElement":           overList(func(_ *Runner, items []record.Value) (record.Value, bool) { return items[0], true }),
	"lastElement":            overList(func(_ *Runner, items []record.Value) (record.Value, bool) { return items[len(items)-1], true }),
	"elementAt":              elementAt,
	"squashNulls":            whole(func(r *Runner, v record.Value) record.Value { return r.squashNulls(v, false) }),
	"recursivelySquashNulls": whole(func(r *Runner, v record.Value) record.Value { return r.squashNulls(v, true) }),
	"squashDuplicates":       whole((*Runner).squashDuplicates),

	"noop":      func(*Runner, []record.Value) (record.Value, bool) { return none, false },
	"isPresent": func(_ *Runner, args []record.Value) (record.Value, bool) { return args[0], true },
	"notNull":   func(_ *Runner, args []record.Value) (record.Value, bool) { return args[0], !args[0].IsNull() },
	"isNull":    func(_ *Runner, args []record.Value) (record.Value, bool) { return args[0], args[0].IsNull() },
}

// A conversion is a function of one value.
type conversion func(*Runner, record.Value) (record.Value, bool)

// spread returns several arguments, or the items of a list that is the only one.
func spread(args []record.Value) (items []record.Value, isList bool) {
	if len(args) == 1 && args[0].Kind() == record.KindList {
		return args[0].List(), true
	}
	return args, len(args) > 1
}

// overList makes a function that needs a list with items in it.
func overList(f function) function {
	return func(r *Runner, args []record.Value) (record.Value, bool) {
		if items, isList := spread(args); isList && len(items) > 0 {
			return f(r, items)
		}
		return none, false
	}
}

// each makes a function that converts one value, or those items of a list that it can.
func each(convert conversion) function {
	return func(r *Runner, args []record.Value) (record.Value, bool) {
		items, isList := spread(args)
		if isList {
			return r.convertAll(items, convert), len(items) > 0
		} else if args[0].IsNull() {
			return none, false
		}
		return convert(r, args[0])
	}
}

func (r *Runner) convertAll(items []record.Value, convert conversion) record.Value {
	converted := r.arena.Values(len(items))
	for _, item := range items {
		if v, ok := convert(r, item); ok {
			item = v
		}
		converted = append(converted, item)
	}
	return record.List(converted)
}

// whole makes a function of one value, for which several arguments are a list.
func whole(f func(*Runner, record.Value) record.Value) function {
	return func(r *Runner, args []record.Value) (record.Value, bool) {
		if _, isList := spread(args); !isList {
			return f(r, args[0]), !args[0].IsNull()
		}
		list, ok := toList(r, args)
		return f(r, list), ok
	}
}

// leading parts a first argument of some kind from those that it is applied to.
func leading(kind record.Kind, args []record.Value) (first record.Value, rest []record.Value, isList, ok bool) {
	if args, _ = spread(args); len(args) < 2 || args[0].Kind() != kind {
		return none, nil, false, false
	}
	rest, isList = spread(args[1:])
	return args[0], rest, isList, true
}

func size(_ *Runner, args []record.Value) (record.Value, bool) {
	switch v := args[0]; {
	case len(args) > 1:
		return record.Int(int64(len(args))), true
	case v.Kind() == record.KindText:
		return record.Int(int64(utf8.RuneCountInString(v.Text()))), true
	default:
		return record.Int(int64(view{value: v}.size())), v.Kind() >= record.KindList
	}
}

func toList(r *Runner, args []record.Value) (record.Value, bool) {
	items, isList := spread(args)
	return record.List(append(r.arena.Values(len(items)), items...)), len(items) > 0 && (isList || !args[0].IsNull())
}

func elementAt(_ *Runner, args []record.Value) (record.Value, bool) {
	index, items, isList, ok := leading(record.KindInt, args)
	if !ok || !isList || uint64(index.Int()) >= uint64(len(items)) {
		return none, false
	}
	return items[index.Int()], true
}

// sortItems sorts scalars that are all of one kind.
func sortItems(r *Runner, args []record.Value) (record.Value, bool) {
	items, isList := spread(args)
	if !isList {
		return args[0], !args[0].IsNull()
	}
	for i := 1; i < len(items); i++ {
		if kind := items[i].Kind(); kind != items[0].Kind() || kind == record.KindNull || kind >= record.KindList {
			return none, false
		}
	}
	items = append(r.arena.Values(len(items)), items...)
	slices.SortStableFunc(items, compare)
	return record.List(items), len(items) > 0
}

// compare orders two scalars of one kind.
func compare(a, b record.Value) int {
	if a.Kind() == record.KindBool {
		return cmp.Compare(strconv.FormatBool(a.Bool()), strconv.FormatBool(b.Bool()))
	}
	return cmp.Or(cmp.Compare(a.Text(), b.Text()), cmp.Compare(a.Int(), b.Int()), cmp.Compare(a.Float(), b.Float()), a.Time().Compare(b.Time()))
}

func (r *Runner) squashNulls(v record.Value, deep bool) record.Value {
	inner := func(v record.Value) record.Value {
		if deep {
			return r.squashNulls(v, true)
		}
		return v
	}
	switch v.Kind() {
	case record.KindList:
		items := r.arena.Values(len(v.List()))
		for _, item := range v.List() {
			if !item.IsNull() {
				items = append(items, inner(item))
			}
		}
		return record.List(items)
	case record.KindMap:
		fields := r.arena.Fields(len(v.Map()))
		for _, f := range v.Map() {
			if !f.Value.IsNull() {
				fields = append(fields, record.Field{Name: f.Name, Value: inner(f.Value)})
			}
		}
		return record.Map(fields)
	}
	return v
}

func (r *Runner) squashDuplicates(v record.Value) record.Value {
	if v.Kind() != record.KindList {
		return v
	}
	seen := r.open(&node{value: emptyMap})
	items := r.arena.Values(len(v.List()))
	for _, item := range v.List() {
		plain := r.sorted(item)
		if key := r.arena.Seal(plain.AppendJSON(r.arena.Buffer())); seen.find(key) < 0 {
			seen.add(key)
			items = append(items, item)
		}
	}
	return record.List(items)
}
