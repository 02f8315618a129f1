package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"sluice/component"
	"sluice/internal/expr/recordpath"
	"sluice/internal/jsonpath"
	"sluice/internal/suggest"
	"sluice/record"
)

var rpathFunctions = []function{
	{sql: "RPATH", params: takes(Any, Text), build: rpath},
	typedRPath("RPATH_STRING", Text, sqlText),
	typedRPath("RPATH_INT,RPATH_LONG", Int, whole(sqlNumber)),
	typedRPath("RPATH_FLOAT,RPATH_DOUBLE", Number, func(a *record.Arena, v record.Value) (record.Value, error) {
		n, err := sqlNumber(a, v)
		if n.IsNull() {
			return null, err
		}
		return toFloat(a, n, null, null)
	}),
	typedRPath("RPATH_DATE", Int, func(a *record.Arena, v record.Value) (_ record.Value, err error) {
		if v, err = asTimestamp(a, v, null, null); v.IsNull() {
			return null, err
		}
		return record.Int(v.Time().UnixMilli()), nil
	}),
}

var asTimestamp = toTime(0)

// withRPath compiles a call on a column and a path. The path starts from the
// column, or from each of its items if it is a list.
func withRPath(c *compiler, args []*Expr, result func(*record.Arena, []record.Value) (record.Value, error)) evalFunc {
	if !args[1].constant {
		return c.fail(args[1].offset, "expected a path in single quotes, such as '/name'").eval
	}
	path, err := recordpath.Compile(args[1].value.Text(), c.bindPathFunction)
	if at, ok := errors.AsType[*component.TextError](err); ok {
		return c.fail(args[1].offset, "in this path, at character %d: %w", at.Offset+1, at.Err).eval
	}
	return c.plain(&function{call: func(a *record.Arena, column, _, _ record.Value) (record.Value, error) {
		roots := column.List()
		if column.Kind() != record.KindList {
			roots = append(a.Values(1), column)
		}
		hits, err := path.Select(roots, a)
		if err != nil || len(hits) == 0 {
			return null, err
		}
		return result(a, hits)
	}}, args[:1])
}

func rpath(c *compiler, args []*Expr) evalFunc {
	return withRPath(c, args, func(_ *record.Arena, hits []record.Value) (record.Value, error) {
		if len(hits) == 1 {
			return hits[0], nil
		}
		return record.List(hits), nil
	})
}

func typedRPath(names string, result Type, convert func(*record.Arena, record.Value) (record.Value, error)) function {
	build := func(c *compiler, args []*Expr) evalFunc {
		return withRPath(c, args, func(a *record.Arena, hits []record.Value) (record.Value, error) {
			switch hits = slices.DeleteFunc(hits, record.Value.IsNull); len(hits) {
			case 0:
				return null, nil
			case 1:
				return convert(a, hits[0])
			}
			return null, fmt.Errorf("the path %s selects %d values; only plain RPATH takes more than one", Quote(args[1].value), len(hits))
		})
	}
	return function{sql: names, params: takes(Any, Text), result: result, build: build}
}

// A borrowed function is one that RecordPath has from another language.
type borrowed struct {
	language Language
	*function
}

var pathFunctions = func() map[string]borrowed {
	shared := index(logicFunctions, comparisons, textFunctions, patternFunctions, numberFunctions, valueFunctions, elFunctions, sqlScalarFunctions)
	all := make(map[string]borrowed)
	for name, as := range map[string]string{
		"=": "=", "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">=", "coalesce": "COALESCE", "replaceNull": "COALESCE", "arrayOf": "ARRAY",
		"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "toNumber": "AS DECIMAL",
	} {
		all[name] = borrowed{SQL, shared[SQL][as]}
	}
	for name, as := range map[string]string{
		"containsRegex": "find", "matchesRegex": "matches", "isBlank": "isEmpty", "replaceRegex": "replaceAll",
		"toUpperCase": "toUpper", "toLowerCase": "toLower", "uuid5": "UUID5",
	} {
		all[name] = borrowed{EL, shared[EL][as]}
	}
	for _, name := range []string{
		"contains", "startsWith", "endsWith", "substringBefore", "substringBeforeLast", "substringAfter", "substringAfterLast",
		"replace", "trim", "padLeft", "padRight", "toDate", "format", "base64Encode", "base64Decode", "hash",
	} {
		all[name] = borrowed{EL, shared[EL][name]}
	}
	for name, f := range ownPathFunctions {
		all[name] = borrowed{SQL, &f}
	}
	return all
}()

// ownPathFunctions have no twin in the other languages, or one that differs.
var ownPathFunctions = map[string]function{
	"not":       valueTest("", "", Bool, func(v record.Value) bool { return !v.Bool() }),
	"isEmpty":   valueTest("", "", Text, func(v record.Value) bool { return v.Text() == "" }),
	"toString":  {params: takes(Text, Any), optional: 1, build: same},
	"substring": {params: takes(Text, Int, Int), call: pathSubstring},
	"join":      {params: takes(Text, Any), variadic: true, build: withAll(pathJoin)},
	"concat": {params: takes(Text), variadic: true, build: func(c *compiler, args []*Expr) evalFunc {
		return withAll(concatWith)(c, slices.Insert(args, 0, Const(record.Text(""))))
	}},
	"escapeJson": {params: takes(Any), call: func(a *record.Arena, v, _, _ record.Value) (record.Value, error) {
		return record.Text(a.Seal(v.AppendJSON(a.Buffer()))), nil
	}},
	"unescapeJson": {params: takes(Text), call: func(a *record.Arena, s, _, _ record.Value) (record.Value, error) {
		return jsonpath.Parse(s.Text(), a)
	}},
}

// bindPathFunction is a recordpath.Binder. It compiles a function on the fields
// of a record, in which each call then gets its arguments.
func (c *compiler) bindPathFunction(name string, constants []record.Value) (recordpath.Function, error) {
	f, ok := pathFunctions[name]
	switch n := len(constants); {
	case !ok:
		return nil, fmt.Errorf("unknown function %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(pathFunctions))))
	case n < len(f.params)-f.optional || n > len(f.params) && !f.variadic:
		return nil, fmt.Errorf("%s cannot take %d arguments", name, n)
	}
	args := make([]*Expr, len(constants))
	for i, v := range constants {
		if args[i] = Const(v); v.IsNull() {
			args[i] = &Expr{eval: func(r *record.Record, _ *record.Arena) (record.Value, error) { return r.Fields[i].Value, nil }}
		}
	}
	inner := &compiler{language: f.language, scope: c.scope, failedAt: make(map[int]bool)}
	e := inner.apply(f.function, 0, args)
	if len(inner.errs) > 0 {
		return nil, errors.New(inner.errs[0].Error()) // not wrapped: its offset means nothing
	}
	return func(a *record.Arena, values []record.Value) (record.Value, error) {
		r := a.Line("", &record.Record{})
		r.Fields = a.Fields(len(values))
		for _, v := range values {
			r.Fields = append(r.Fields, record.Field{Value: v})
		}
		return e.eval(r, a)
	}, nil
}

// pathSubstring counts a negative index from just past the end.
func pathSubstring(_ *record.Arena, s, from, to record.Value) (record.Value, error) {
	index := func(i record.Value) int64 {
		if i.Int() < 0 {
			return units(s.Text()) + 1 + i.Int()
		}
		return i.Int()
	}
	return slice(s.Text(), index(from), index(to)), nil
}

// pathJoin is concatWith on the items of the arguments that are lists.
func pathJoin(a *record.Arena, args []record.Value) (record.Value, error) {
	var pieces []record.Value
	for _, arg := range args {
		if arg.Kind() != record.KindList {
			pieces = pushValue(a, pieces, arg)
		}
		for _, item := range arg.List() {
			pieces = pushValue(a, pieces, item)
		}
	}
	return concatWith(a, pieces)
}
