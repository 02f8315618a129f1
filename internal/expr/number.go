package expr

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"sluice/record"
)

var numberFunctions = []function{
	arithmetic("+", "plus", add, func(x, y float64) float64 { return x + y }),
	arithmetic("-", "minus", subtract, func(x, y float64) float64 { return x - y }),
	arithmetic("*", "multiply", multiply, func(x, y float64) float64 { return x * y }),
	arithmetic("/", "divide", divide, func(x, y float64) float64 { return x / y }),
	arithmetic("MOD", "mod", remainder, math.Mod),
	arithmetic("POWER", "", nil, math.Pow),

	{sql: "MINUS OF", params: takes(Number), result: Number, call: negate},
	{sql: "ABS", params: takes(Number), result: Number, call: abs},
	{sql: "SIGN", params: takes(Number), result: Int, call: sign},
	{sql: "ROUND", params: takes(Number, Int), optional: 1, result: Number, call: rounding(math.Round)},
	{sql: "TRUNCATE", params: takes(Number, Int), optional: 1, result: Number, call: rounding(math.Trunc)},
	{sql: "FLOOR", params: takes(Number), result: Number, call: rounding(math.Floor)},
	{sql: "CEIL,CEILING", params: takes(Number), result: Number, call: rounding(math.Ceil)},
	floatFunction("SQRT", math.Sqrt), floatFunction("EXP", math.Exp),
	floatFunction("LN", math.Log), floatFunction("LOG10", math.Log10),
}

var (
	errOverflow = errors.New("the result does not fit a 64-bit whole number")
	errByZero   = errors.New("division by zero")
	errNoResult = errors.New("the result is not a finite number")
)

// arithmetic keeps whole numbers whole. Where Expression Language wraps round
// or yields an infinity, as Java does, SQL fails.
func arithmetic(sql, el string, ints func(x, y int64) (int64, error), floats func(x, y float64) float64) function {
	build := func(c *compiler, args []*Expr) evalFunc {
		checked, name := c.language == SQL, [...]string{SQL: sql, EL: el}[c.language]
		return c.plain(&function{call: func(_ *record.Arena, x, y, _ record.Value) (v record.Value, err error) {
			if ints != nil && x.Kind() == record.KindInt && y.Kind() == record.KindInt {
				var n int64
				n, err = ints(x.Int(), y.Int())
				v = record.Int(n)
			} else {
				v, err = finite(floats(float(x), float(y)))
			}
			if err != nil && (checked || errors.Is(err, errByZero)) {
				return null, fmt.Errorf("%s %s %s: %w", Quote(x), name, Quote(y), err)
			}
			return v, nil
		}}, args)
	}
	return function{sql: sql, el: el, params: takes(Number, Number), result: Number, build: build}
}

func finite(f float64) (record.Value, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return record.Float(f), errNoResult
	}
	return record.Float(f), nil
}

func overflowIf(overflowed bool) error {
	if overflowed {
		return errOverflow
	}
	return nil
}

func add(x, y int64) (int64, error)      { return x + y, overflowIf((x+y > x) != (y > 0)) }
func subtract(x, y int64) (int64, error) { return x - y, overflowIf((x-y < x) != (y > 0)) }

func multiply(x, y int64) (int64, error) {
	return x * y, overflowIf(x != 0 && (x*y/x != y || x == -1 && y == math.MinInt64))
}

func divide(x, y int64) (int64, error) {
	if y == 0 {
		return 0, errByZero
	}
	return x / y, overflowIf(x == math.MinInt64 && y == -1)
}

func remainder(x, y int64) (int64, error) {
	if y == 0 {
		return 0, errByZero
	}
	return x % y, nil
}

func negate(_ *record.Arena, x, _, _ record.Value) (record.Value, error) {
	if x.Kind() == record.KindFloat {
		return record.Float(-x.Float()), nil
	}
	n, err := subtract(0, x.Int())
	return record.Int(n), err
}

func abs(a *record.Arena, x, _, _ record.Value) (record.Value, error) {
	if math.Signbit(float(x)) {
		return negate(a, x, null, null)
	}
	return x, nil
}

func sign(_ *record.Arena, x, _, _ record.Value) (record.Value, error) {
	o := compareNumbers(x, record.Int(0))
	return record.Int(bit(o.in(greater)) - bit(o.in(less))), nil
}

// rounding rounds to a number of decimal places, and keeps the number's kind.
func rounding(round func(float64) float64) callFunc {
	return func(_ *record.Arena, x, digits, _ record.Value) (record.Value, error) {
		places := min(max(digits.Int(), -400), 400)
		switch {
		case x.Kind() == record.KindFloat:
			if scaled := shift(x.Float(), places); math.Abs(scaled) < 1<<53 {
				x = record.Float(shift(round(scaled), -places) + 0) // adding zero drops the sign of -0
			}
			return x, nil
		case places >= 0:
			return x, nil
		case places < -18:
			return record.Int(0), nil
		}
		unit := int64(math.Pow10(int(-places)))
		carry := round(float64(x.Int()%unit) / float64(unit))
		n, err := multiply(x.Int()/unit+int64(carry), unit)
		return record.Int(n), err
	}
}

// shift moves the decimal point. Multiplying would make 1.005 into 100.49999.
func shift(f float64, places int64) float64 {
	if places == 0 || math.IsNaN(f) || math.IsInf(f, 0) {
		return f
	}
	var scratch [32]byte
	mantissa, exponent := scientific(scratch[:0], f)
	f, _ = strconv.ParseFloat(string(strconv.AppendInt(append(mantissa, 'e'), exponent+places, 10)), 64)
	return f
}

func floatFunction(name string, f func(float64) float64) function {
	call := func(_ *record.Arena, x, _, _ record.Value) (record.Value, error) {
		v, err := finite(f(float(x)))
		if err != nil {
			return null, fmt.Errorf("%s(%s): %w", name, Quote(x), err)
		}
		return v, nil
	}
	return function{sql: name, params: takes(Number), result: Number, call: call}
}
