package expr

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"sluice/record"
)

var comparisons = []function{
	sqlComparison("=", equal), sqlComparison("<>", less|greater),
	sqlComparison("<", less), sqlComparison("<=", less|equal),
	sqlComparison(">", greater), sqlComparison(">=", greater|equal),
	{sql: "IS DISTINCT FROM", params: takes(Any, Any), result: Bool, seesNull: true, call: distinct},
	{sql: "NULLIF", params: takes(Any, Any), seesNull: true, call: nullIf},
	{sql: "BETWEEN", params: takes(Any, Any, Any), result: Bool, build: between},
	{sql: "IN", params: takes(Any, Any), variadic: true, result: Bool, build: sqlIn},
	{sql: "LEAST", params: takes(Any), variadic: true, build: extreme(less)},
	{sql: "GREATEST", params: takes(Any), variadic: true, build: extreme(greater)},

	elComparison("lt", less), elComparison("le", less|equal),
	elComparison("gt", greater), elComparison("ge", greater|equal),
	{el: "equals", params: takes(Any, Any), result: Bool, build: elEquals},
	{el: "in", params: takes(Any, Any), variadic: true, result: Bool, build: elIn},
	textTest("", "equalsIgnoreCase", strings.EqualFold),
}

// An order is the outcome of a comparison, or a set of outcomes. Zero is SQL's unknown.
type order uint8

const (
	less order = 1 << iota
	equal
	greater
)

func orderOf(sign int) order { return 1 << (sign + 1) }

// mirror returns the set that holds when the operands change sides.
func (o order) mirror() order { return o&equal | o&less<<2 | o&greater>>2 }

// in returns whether o is in set, as a value.
func (o order) in(set order) record.Value {
	if o == 0 {
		return null
	}
	return record.Bool(o&set != 0)
}

// compare is SQL's comparison. Text takes the type of the other side.
func compare(a *record.Arena, x, y record.Value) (order, error) {
	tx, ty := typeOf(x), typeOf(y)
	switch {
	case x.IsNull() || y.IsNull():
		return 0, nil
	case tx.numeric() && ty.numeric():
		return compareNumbers(x, y), nil
	case tx == Text && ty == Text:
		return orderOf(strings.Compare(x.Text(), y.Text())), nil
	case tx == Time && ty == Time:
		return orderOf(x.Time().Compare(y.Time())), nil
	case tx == Bool && ty == Bool:
		return orderOf(cmp.Compare(bit(x), bit(y))), nil
	case tx == Text && ty != Any, ty == Time && tx.numeric(): // the number counts from 1970
		x, err := conversions[SQL][widest(ty)](a, x)
		if err != nil {
			return 0, err
		}
		return compare(a, x, y)
	case ty == Text && tx != Any, tx == Time && ty.numeric():
		o, err := compare(a, y, x)
		return o.mirror(), err
	}
	return 0, fmt.Errorf("cannot compare %s with %s", Quote(x), Quote(y))
}

func widest(t Type) Type {
	if t == Int {
		return Number
	}
	return t
}

func bit(v record.Value) int64 {
	if v.Bool() {
		return 1
	}
	return 0
}

// compareNumbers is exact for whole numbers of any size.
func compareNumbers(x, y record.Value) order {
	if x.Kind() == record.KindInt && y.Kind() == record.KindInt {
		return orderOf(cmp.Compare(x.Int(), y.Int()))
	}
	// Rounding to a float keeps the order, but from 2^53 up it makes neighbours equal.
	fx, fy := float(x), float(y)
	if fx != fy || math.Abs(fx) < 1<<53 {
		return orderOf(cmp.Compare(fx, fy))
	}
	var bx, by [64]byte
	dx, dy := appendDigits(bx[:0], x), appendDigits(by[:0], y)
	o := orderOf(cmp.Or(cmp.Compare(len(dx), len(dy)), bytes.Compare(dx, dy)))
	if fx < 0 {
		return o.mirror()
	}
	return o
}

func appendDigits(dst []byte, v record.Value) []byte {
	if v.Kind() == record.KindInt {
		return strconv.AppendInt(dst, v.Int(), 10)
	}
	if s := v.Spelling(); s != "" && !strings.ContainsAny(s, ".eE") {
		return append(dst, s...)
	}
	return strconv.AppendFloat(dst, v.Float(), 'f', -1, 64)
}

func sqlComparison(name string, set order) function {
	build := func(c *compiler, args []*Expr) evalFunc { return c.comparison(args[0], set, args[1]).eval }
	return function{sql: name, params: takes(Any, Any), result: Bool, build: build}
}

func (c *compiler) comparison(x *Expr, set order, y *Expr) *Expr {
	if x.constant && !y.constant {
		x, set, y = y, set.mirror(), x
	}
	// Where the types are known, text is converted and checked at load.
	switch {
	case x.typ == Any || y.typ == Any:
	case x.typ == Text:
		x = c.convert(x, widest(y.typ))
	default:
		y = c.convert(y, widest(x.typ))
	}
	general := func(a *record.Arena, vx, vy record.Value) (record.Value, error) {
		o, err := compare(a, vx, vy)
		if err != nil && y.ref == nil {
			err = x.blame(err)
		}
		return o.in(set), err
	}
	if x.ref != nil && y.constant {
		return &Expr{typ: Bool, eval: compareField(x, set, y.value, general)}
	}
	return &Expr{typ: Bool, eval: func(r *record.Record, a *record.Arena) (record.Value, error) {
		vx, vy, err := evalBoth(x, y, r, a)
		if err != nil {
			return null, err
		}
		return general(a, vx, vy)
	}}
}

// compareField is the short way for what most conditions are: a field against a
// constant. What is not plain it leaves to general, so the result is the same.
func compareField(field *Expr, set order, k record.Value, general func(a *record.Arena, x, y record.Value) (record.Value, error)) evalFunc {
	ref := field.ref
	if k.Kind() == record.KindInt {
		limit := k.Int()
		return func(r *record.Record, a *record.Arena) (record.Value, error) {
			v := ref.Get(r)
			n, ok := v.Int(), v.Kind() == record.KindInt
			if !ok {
				n, ok = plainInt(v.Text())
			}
			if ok {
				return record.Bool(orderOf(cmp.Compare(n, limit))&set != 0), nil
			}
			return general(a, v, k)
		}
	}
	text, wanted := k.Text(), set == equal
	equality := k.Kind() == record.KindText && (set == equal || set == less|greater)
	return func(r *record.Record, a *record.Arena) (record.Value, error) {
		v := ref.Get(r)
		if equality && v.Kind() == record.KindText {
			return record.Bool((v.Text() == text) == wanted), nil
		}
		return general(a, v, k)
	}
}

func evalBoth(x, y *Expr, r *record.Record, a *record.Arena) (vx, vy record.Value, err error) {
	if vx, err = x.eval(r, a); err == nil {
		vy, err = y.eval(r, a)
	}
	return vx, vy, err
}

func distinct(a *record.Arena, x, y, _ record.Value) (record.Value, error) {
	o, err := compare(a, x, y)
	return record.Bool(o != equal && (!x.IsNull() || !y.IsNull())), err
}

func nullIf(a *record.Arena, x, y, _ record.Value) (record.Value, error) {
	if o, err := compare(a, x, y); o == equal || err != nil {
		return null, err
	}
	return x, nil
}

func between(c *compiler, args []*Expr) evalFunc {
	return connective(false)(c, []*Expr{c.comparison(args[0], greater|equal, args[1]), c.comparison(args[0], less|equal, args[2])})
}

func extreme(wanted order) func(*compiler, []*Expr) evalFunc {
	return func(_ *compiler, args []*Expr) evalFunc {
		return func(r *record.Record, a *record.Arena) (record.Value, error) {
			var best record.Value
			for i, arg := range args {
				v, err := arg.eval(r, a)
				if err != nil {
					return null, err
				}
				if i > 0 {
					o, err := compare(a, v, best)
					if o == 0 {
						return null, err
					}
					if o != wanted {
						continue
					}
				}
				best = v
			}
			return best, nil
		}
	}
}

func sqlIn(c *compiler, args []*Expr) evalFunc {
	tests := make([]*Expr, len(args)-1)
	for i, item := range args[1:] {
		tests[i] = c.comparison(args[0], equal, item)
	}
	return withSet(args[0], args[1:], connective(true)(c, tests))
}

// withSet answers at once when the subject is text and the items are constant
// texts. It leaves all else to oneByOne.
func withSet(subject *Expr, items []*Expr, oneByOne evalFunc) evalFunc {
	const shortList = 4 // up to here, comparing with each is faster than hashing
	var texts []string
	set := make(map[string]bool)
	for _, item := range items {
		if !item.constant || item.typ != Text {
			return oneByOne
		}
		texts, set[item.value.Text()] = append(texts, item.value.Text()), true
	}
	return func(r *record.Record, a *record.Arena) (record.Value, error) {
		switch v, err := subject.eval(r, a); {
		case err != nil:
			return null, err
		case v.Kind() != record.KindText:
			return oneByOne(r, a)
		case len(texts) <= shortList:
			return record.Bool(slices.Contains(texts, v.Text())), nil
		default:
			return record.Bool(set[v.Text()]), nil
		}
	}
}

func elComparison(name string, set order) function {
	general := func(a *record.Arena, x, y record.Value) (record.Value, error) {
		x, err := elNumber(a, x)
		if x.IsNull() || y.IsNull() || math.IsNaN(x.Float()) || math.IsNaN(y.Float()) {
			return record.Bool(false), err
		}
		if x.Kind() != y.Kind() || x.Kind() == record.KindFloat { // one decimal makes both decimal
			return orderOf(cmp.Compare(float(x), float(y))).in(set), nil
		}
		return compareNumbers(x, y).in(set), nil
	}
	build := func(c *compiler, args []*Expr) evalFunc {
		x, y := args[0], c.convert(args[1], Number)
		if x.ref != nil && y.constant && y.typ == Int {
			return compareField(x, set, y.value, general)
		}
		call := func(a *record.Arena, x, y, _ record.Value) (record.Value, error) { return general(a, x, y) }
		return c.plain(&function{call: call, elNull: record.Bool(false)}, []*Expr{c.convert(x, Number), y})
	}
	return function{el: name, params: takes(Any, Any), result: Bool, build: build}
}

// elEquals is elIn, except that a date counts as its milliseconds since 1970.
func elEquals(c *compiler, args []*Expr) evalFunc {
	for i, arg := range args {
		if arg.typ == Time && arg.form != asInstant {
			args[i] = c.convert(arg, Int)
		}
	}
	return elIn(c, args)
}

// elIn compares by text, so "1.0" is not 1. Null equals nothing.
func elIn(c *compiler, args []*Expr) evalFunc {
	texts := make([]*Expr, len(args))
	for i, arg := range args {
		texts[i] = c.convert(arg, Text)
	}
	subject, items := texts[0], texts[1:]
	if args[0].ref != nil && args[0].typ == Any && len(items) == 1 && items[0].constant && items[0].typ == Text {
		return compareField(args[0], equal, items[0].value, func(a *record.Arena, x, y record.Value) (record.Value, error) {
			if digits := x.Spelling(); digits != "" { // a number from JSON need not be printed
				return record.Bool(digits == y.Text()), nil
			}
			text, err := elText(a, x)
			return record.Bool(!x.IsNull() && text.Text() == y.Text()), err
		})
	}
	return withSet(subject, items, func(r *record.Record, a *record.Arena) (record.Value, error) {
		x, err := subject.eval(r, a)
		if err != nil || x.IsNull() {
			return record.Bool(false), err
		}
		for _, item := range items {
			if y, err := item.eval(r, a); err != nil || !y.IsNull() && x.Text() == y.Text() {
				return record.Bool(true), err
			}
		}
		return record.Bool(false), nil
	})
}
