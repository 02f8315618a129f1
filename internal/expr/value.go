package expr

import (
	"time"

	"sluice/component"
	"sluice/record"
)

// valueFunctions reach values, and change their types.
var valueFunctions = []function{
	{el: Indirect, params: takes(Text), subjectless: true, varies: true, build: indirect},
	{sql: "ITEM OF", params: takes(Any, Any), call: item},

	// Converting the argument is most of a cast.
	{sql: "AS VARCHAR", el: "toString", params: takes(Text), result: Text, build: same},
	{sql: "AS BIGINT", el: "toNumber", params: takes(Int), result: Int, build: same},
	{sql: "AS DOUBLE", el: "toDecimal", params: takes(Number), result: Number, call: toFloat},
	{sql: "AS DECIMAL", params: takes(Number), result: Number, build: same},
	{sql: "AS BOOLEAN", params: takes(Bool), result: Bool, build: same},
	{sql: "AS TIMESTAMP", params: takes(Any), result: Time, call: toTime(0)},
	{sql: "AS DATE", params: takes(Any), result: Time, call: toTime(24 * time.Hour)},
}

func same(_ *compiler, args []*Expr) evalFunc { return args[0].eval }

func toFloat(_ *record.Arena, x, _, _ record.Value) (record.Value, error) {
	return record.Float(float(x)), nil
}

func toTime(unit time.Duration) callFunc {
	return func(a *record.Arena, x, _, _ record.Value) (v record.Value, err error) {
		if x.Kind() != record.KindTime {
			if x, err = sqlTime(a, x); x.IsNull() {
				return null, err
			}
		}
		return record.Time(x.Time().Truncate(unit)), nil
	}
}

// item is map['key'], and list[n] counted from 1. What is not there is null.
func item(a *record.Arena, x, key, _ record.Value) (record.Value, error) {
	if list, n := x.List(), key.Int(); n >= 1 && n <= int64(len(list)) {
		return list[n-1], nil
	}
	if i := record.Index(x.Map(), a.TextOf(key)); i >= 0 {
		return x.Map()[i].Value, nil
	}
	return null, nil
}

func indirect(c *compiler, args []*Expr) evalFunc {
	builtins := make(map[string]*component.Ref)
	for _, name := range component.Builtins {
		builtins[name], _ = c.scope.Ref(name) // a built-in always resolves
	}
	return func(r *record.Record, a *record.Arena) (record.Value, error) {
		name, err := args[0].eval(r, a)
		if err != nil || name.IsNull() {
			return null, err
		}
		if ref := builtins[name.Text()]; ref != nil {
			return ref.Get(r), nil
		}
		v, _ := r.Get(name.Text())
		return v, nil
	}
}
