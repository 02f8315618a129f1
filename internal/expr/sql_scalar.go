package expr

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"sluice/internal/jsonpath"
	"sluice/record"
)

// sqlFunctions are those that only SQL has.
var sqlFunctions = slices.Concat(sqlScalarFunctions, sqlPatternFunctions, sqlTimeFunctions, rpathFunctions)

var sqlScalarFunctions = []function{
	{sql: "BETWEEN SYMMETRIC", params: takes(Any, Any, Any), result: Bool, build: betweenSymmetric},
	{sql: "TRY", params: takes(Any), build: orNull},
	{sql: "ARRAY", params: takes(Any), variadic: true, build: withAll(listOf)},
	{sql: "CARDINALITY", params: takes(Any), result: Int, call: cardinality},
	{sql: "JSON_VALUE", params: takes(Any, Text), result: Text, build: jsonValue},

	{sql: "OCTET_LENGTH", params: takes(Text), result: Int, call: octetLength},
	{sql: "ASCII", params: takes(Text), result: Int, call: firstCode},
	{sql: "CHR", params: takes(Int), result: Text, call: ofCode},
	{sql: "INITCAP", params: takes(Text), result: Text, call: initCap},
	{sql: "REVERSE", params: takes(Text), result: Text, call: reversed},
	{sql: "LOCATE IN", params: takes(Text, Text, Int), result: Int, call: locate},
	{sql: "OVERLAY", params: takes(Text, Text, Int, Int), optional: 1, result: Text, build: withAll(overlay)},
	{sql: "CONCAT_WS", params: takes(Text, Text), variadic: true, result: Text, build: withAll(concatWith)},
	{sql: "LPAD", params: takes(Text, Int, Text), optional: 1, result: Text, call: fitted(pad(true))},
	{sql: "RPAD", params: takes(Text, Int, Text), optional: 1, result: Text, call: fitted(pad(false))},
	{sql: "REPLACE", params: takes(Text, Text, Text), result: Text, call: sqlReplace},
	{sql: "REPEAT", params: takes(Text, Int), result: Text, call: sqlRepeat},
	{sql: "TO_BASE64", params: takes(Text), result: Text, call: rewrite(base64Encode).call},
	{sql: "FROM_BASE64", params: takes(Text), result: Text, call: rewrite(base64Decode).call},
	hashWith("MD5", "MD5"), hashWith("SHA1", "SHA-1"), hashWith("SHA256", "SHA-256"), hashWith("SHA512", "SHA-512"),

	{sql: "PI", result: Number, call: func(_ *record.Arena, _, _, _ record.Value) (record.Value, error) { return record.Float(math.Pi), nil }},
	{sql: "RAND", result: Number, varies: true, call: randomFloat},
	arithmetic("ATAN2", "", nil, math.Atan2),
	floatFunction("CBRT", math.Cbrt), floatFunction("LOG2", math.Log2),
	floatFunction("SIN", math.Sin), floatFunction("COS", math.Cos), floatFunction("TAN", math.Tan),
	floatFunction("ASIN", math.Asin), floatFunction("ACOS", arcCosine), floatFunction("ATAN", math.Atan),
	floatFunction("COT", func(x float64) float64 { return 1 / math.Tan(x) }),
	floatFunction("DEGREES", func(x float64) float64 { return x * (180 / math.Pi) }),
	floatFunction("RADIANS", func(x float64) float64 { return x * (math.Pi / 180) }),
}

// arcCosine stays precise close to 1, where math.Acos loses half its digits.
func arcCosine(x float64) float64 { return 2 * math.Atan2(math.Sqrt(1-x), math.Sqrt(1+x)) }

func hashWith(name, algorithm string) function {
	build := func(c *compiler, args []*Expr) evalFunc {
		return hashing(c, append(args, Const(record.Text(algorithm))))
	}
	return function{sql: name, params: takes(Text), result: Text, build: build}
}

func betweenSymmetric(c *compiler, args []*Expr) evalFunc {
	swapped := []*Expr{args[0], args[2], args[1]}
	return connective(true)(c, []*Expr{{eval: between(c, args)}, {eval: between(c, swapped)}})
}

func orNull(_ *compiler, args []*Expr) evalFunc {
	return func(r *record.Record, a *record.Arena) (record.Value, error) {
		if v, err := args[0].eval(r, a); err == nil {
			return v, nil
		}
		return null, nil
	}
}

func listOf(_ *record.Arena, items []record.Value) (record.Value, error) {
	return record.List(items), nil
}

func cardinality(_ *record.Arena, v, _, _ record.Value) (record.Value, error) {
	if v.Kind() != record.KindList && v.Kind() != record.KindMap {
		return null, notA(Any, v)
	}
	return record.Int(int64(len(v.List()) + len(v.Map()))), nil
}

// jsonValue is null unless the path leads to one value that is no list or map.
func jsonValue(c *compiler, args []*Expr) evalFunc {
	if path := args[1]; path.constant {
		args[1] = constAt(path.offset, record.Text(strings.TrimPrefix(strings.TrimPrefix(path.value.Text(), "lax "), "strict ")))
	}
	read := withPath(c, args, func(a *record.Arena, doc record.Value, path *jsonpath.Path, _ []record.Value) (record.Value, error) {
		v, _, err := path.Read(doc, a)
		if v.IsNull() || isContainer(v) {
			return null, err
		}
		return sqlText(a, v)
	})
	return orNull(c, []*Expr{{eval: read}})
}

func octetLength(_ *record.Arena, s, _, _ record.Value) (record.Value, error) {
	return record.Int(int64(len(s.Text()))), nil
}

func firstCode(_ *record.Arena, s, _, _ record.Value) (record.Value, error) {
	for _, r := range s.Text() {
		return record.Int(int64(r)), nil
	}
	return record.Int(0), nil
}

func ofCode(a *record.Arena, n, _, _ record.Value) (record.Value, error) {
	if r := rune(n.Int()); int64(r) == n.Int() && utf8.ValidRune(r) {
		return record.Text(a.Seal(utf8.AppendRune(a.Buffer(), r))), nil
	}
	return null, fmt.Errorf("no character has the code %d", n.Int())
}

// initCap knows only ASCII letters and digits as parts of words, as Calcite does.
func initCap(a *record.Arena, s, _, _ record.Value) (record.Value, error) {
	buf, inWord := append(a.Buffer(), s.Text()...), false
	for i, c := range buf {
		letter := c|0x20-'a' < 26
		if letter && inWord {
			buf[i] |= 0x20
		} else if letter {
			buf[i] &^= 0x20
		}
		inWord = letter || c-'0' < 10
	}
	return record.Text(a.Seal(buf)), nil
}

func reversed(a *record.Arena, v, _, _ record.Value) (record.Value, error) {
	buf := a.Buffer()
	for s := v.Text(); s != ""; {
		_, n := utf8.DecodeLastRuneInString(s)
		buf, s = append(buf, s[len(s)-n:]...), s[:len(s)-n]
	}
	return record.Text(a.Seal(buf)), nil
}

// locate searches from a position on.
func locate(_ *record.Arena, v, needle, from record.Value) (record.Value, error) {
	s, n := v.Text(), from.Int()
	if n < 1 {
		return null, fmt.Errorf("POSITION counts from 1, and cannot start at %d", n)
	}
	start := len(prefix(s, n-1))
	if at := strings.Index(s[start:], needle.Text()); at >= 0 && n <= units(s) {
		return record.Int(units(s[:start+at]) + 1), nil
	}
	return record.Int(0), nil
}

func overlay(a *record.Arena, args []record.Value) (record.Value, error) {
	if slices.ContainsFunc(args, record.Value.IsNull) {
		return null, nil
	}
	s, with, start := args[0].Text(), args[1].Text(), args[2].Int()
	count := units(with)
	if len(args) > 3 {
		count = args[3].Int()
	}
	end, err := add(start, count)
	if start < 1 || count < 0 || err != nil {
		return null, fmt.Errorf("OVERLAY cannot replace %d characters from position %d", count, start)
	}
	buf := append(append(a.Buffer(), prefix(s, start-1)...), with...)
	return record.Text(a.Seal(append(buf, s[len(prefix(s, end-1)):]...))), nil
}

// concatWith leaves out the pieces that are null.
func concatWith(a *record.Arena, args []record.Value) (record.Value, error) {
	if args[0].IsNull() {
		return null, nil
	}
	buf, separator := a.Buffer(), ""
	for _, piece := range args[1:] {
		if !piece.IsNull() {
			buf, separator = piece.AppendText(append(buf, separator...)), args[0].Text()
		}
	}
	return record.Text(a.Seal(buf)), nil
}

// fitted pads with spaces unless told otherwise, and cuts text that is too long.
func fitted(pad callFunc) callFunc {
	return func(a *record.Arena, s, width, with record.Value) (record.Value, error) {
		if with.Text() == "" {
			with = record.Text(" ")
		}
		return pad(a, slice(s.Text(), 0, width.Int()), width, with)
	}
}

// sqlReplace finds empty text nowhere.
func sqlReplace(a *record.Arena, s, old, with record.Value) (record.Value, error) {
	if old.Text() == "" {
		return s, nil
	}
	return replace(a, s, old, with)
}

func sqlRepeat(a *record.Arena, s, n, _ record.Value) (record.Value, error) {
	if n.Int() < 1 {
		return record.Text(""), nil
	}
	return repeat(a, s, n, null)
}
