package expr

import (
	"errors"

	"sluice/record"
)

var logicFunctions = []function{
	{sql: "AND", params: takes(Bool), variadic: true, result: Bool, build: connective(false)},
	{sql: "OR", params: takes(Bool), variadic: true, result: Bool, build: connective(true)},
	{el: "and", params: takes(Bool, Bool), result: Bool, build: elConnective(false)},
	{el: "or", params: takes(Bool, Bool), result: Bool, build: elConnective(true)},
	{sql: "NOT", el: "not", params: takes(Bool), result: Bool, build: not},

	valueTest("IS NULL", "isNull", Any, record.Value.IsNull),
	valueTest("", "notNull", Any, notNull),
	valueTest("", "isEmpty", Text, blank),
	valueTest("IS TRUE", "", Bool, record.Value.Bool),
	valueTest("IS FALSE", "", Bool, func(v record.Value) bool { return !v.IsNull() && !v.Bool() }),

	{sql: "COALESCE,IFNULL,NVL", params: takes(Any), variadic: true, build: firstThat(notNull)},
	{el: "replaceNull", params: takes(Text, Text), result: Text, build: firstThat(notNull)},
	{el: "replaceEmpty", params: takes(Text, Text), result: Text, build: firstThat(func(v record.Value) bool { return !blank(v) })},

	// CASE takes pairs of a condition and a result, and then the ELSE. CASE OF
	// takes an operand first, and values to compare it with for conditions.
	{sql: "CASE", params: takes(Any), variadic: true, build: choose},
	{sql: "CASE OF", params: takes(Any), variadic: true, build: chooseByValue},
	{el: "ifElse", params: takes(Bool, Text, Text), result: Text, build: choose},
}

func notNull(v record.Value) bool { return !v.IsNull() }
func blank(v record.Value) bool   { return trimControls(v.Text()) == "" }

func valueTest(sql, el string, param Type, test func(record.Value) bool) function {
	call := func(_ *record.Arena, x, _, _ record.Value) (record.Value, error) { return record.Bool(test(x)), nil }
	return function{sql: sql, el: el, params: takes(param), result: Bool, seesNull: true, call: call}
}

// connective is three-valued OR if true is decisive, and AND if false is.
func connective(decisive bool) func(*compiler, []*Expr) evalFunc {
	return func(_ *compiler, args []*Expr) evalFunc {
		return func(r *record.Record, a *record.Arena) (record.Value, error) {
			result := record.Bool(!decisive)
			for _, arg := range args {
				switch v, err := arg.eval(r, a); {
				case err != nil:
					return null, err
				case v.IsNull():
					result = null
				case v.Bool() == decisive:
					return v, nil
				}
			}
			return result, nil
		}
	}
}

// elConnective differs from connective in that a null subject yields the argument.
func elConnective(decisive bool) func(*compiler, []*Expr) evalFunc {
	return func(_ *compiler, args []*Expr) evalFunc {
		subject, other := args[0].eval, args[1].eval
		return func(r *record.Record, a *record.Arena) (record.Value, error) {
			if v, err := subject(r, a); err != nil || !v.IsNull() && v.Bool() == decisive {
				return v, err
			}
			return other(r, a)
		}
	}
}

var errNotOfNull = errors.New("not() was given null; put replaceNull('false') before it")

func not(c *compiler, args []*Expr) evalFunc {
	var ifNull error
	if c.language == EL {
		ifNull = errNotOfNull
	}
	operand := args[0].eval
	return func(r *record.Record, a *record.Arena) (record.Value, error) {
		v, err := operand(r, a)
		if err == nil && v.IsNull() {
			return null, ifNull
		}
		return record.Bool(!v.Bool()), err
	}
}

// firstThat yields the first argument that is good, or else the last.
func firstThat(good func(record.Value) bool) func(*compiler, []*Expr) evalFunc {
	return func(_ *compiler, args []*Expr) evalFunc {
		return func(r *record.Record, a *record.Arena) (v record.Value, err error) {
			for _, arg := range args {
				if v, err = arg.eval(r, a); err != nil || good(v) {
					break
				}
			}
			return v, err
		}
	}
}

func choose(c *compiler, args []*Expr) evalFunc {
	last := len(args) - 1
	for i := 0; i < last; i += 2 {
		args[i] = c.convert(args[i], Bool)
	}
	return func(r *record.Record, a *record.Arena) (record.Value, error) {
		for i := 0; i < last; i += 2 {
			holds, err := args[i].Holds(r, a)
			if err != nil {
				return null, err
			}
			if holds {
				return args[i+1].eval(r, a)
			}
		}
		return args[last].eval(r, a)
	}
}

func chooseByValue(c *compiler, args []*Expr) evalFunc {
	for i := 1; i < len(args)-1; i += 2 {
		args[i] = c.comparison(args[0], equal, args[i])
	}
	return choose(c, args[1:])
}
