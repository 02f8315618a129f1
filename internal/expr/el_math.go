package expr

import (
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"sluice/internal/suggest"
	"sluice/record"
)

var elMaths = []function{
	{el: "toRadix", params: takes(Int, Int, Int), optional: 1, result: Text, seesNull: true, call: toRadix},
	{el: "fromRadix", params: takes(Text, Int), result: Int, call: fromRadix},
	{el: "math", params: takes(Number, Text, Number), optional: 1, result: Number, build: javaMath},
}

// toRadix follows Java in taking a radix out of range for 10, and NiFi in
// padding before the sign.
func toRadix(a *record.Arena, n, radix, width record.Value) (record.Value, error) {
	if n.IsNull() || radix.IsNull() {
		return null, nil
	}
	base := radix.Int()
	if base < 2 || base > 36 {
		base = 10
	}
	digits := a.Seal(strconv.AppendInt(a.Buffer(), n.Int(), int(base)))
	return padZeros(a, record.Text(digits), width, record.Text("0"))
}

var padZeros = pad(true)

func fromRadix(_ *record.Arena, s, radix, _ record.Value) (record.Value, error) {
	if base := radix.Int(); base >= 2 && base <= 36 {
		if n, err := strconv.ParseInt(s.Text(), int(base), 64); err == nil {
			return record.Int(n), nil
		}
	}
	return null, fmt.Errorf("%s is not a 64-bit whole number in radix %d", Quote(s), radix.Int())
}

// A method is one of java.lang.Math, with a field for each overload that NiFi can reach.
type method struct {
	decimal  func(x float64) float64
	toWhole  func(x float64) int64
	decimals func(x, y float64) float64
	scale    func(x float64, n int) float64
	whole    func(x int64) (int64, error)
	wholes   func(x, y int64) (int64, error)
}

var methods = map[string]*method{
	"sin": {decimal: math.Sin}, "cos": {decimal: math.Cos}, "tan": {decimal: math.Tan},
	"asin": {decimal: math.Asin}, "acos": {decimal: math.Acos}, "atan": {decimal: math.Atan},
	"sinh": {decimal: math.Sinh}, "cosh": {decimal: math.Cosh}, "tanh": {decimal: math.Tanh},
	"exp": {decimal: math.Exp}, "expm1": {decimal: math.Expm1},
	"log": {decimal: naturalLog}, "log10": {decimal: log10}, "log1p": {decimal: math.Log1p},
	"sqrt": {decimal: math.Sqrt}, "cbrt": {decimal: math.Cbrt},
	"ceil": {decimal: math.Ceil}, "floor": {decimal: math.Floor}, "rint": {decimal: math.RoundToEven},
	"pow": {decimals: javaPow}, "atan2": {decimals: math.Atan2}, "hypot": {decimals: math.Hypot},
	"IEEEremainder": {decimals: math.Remainder}, "copySign": {decimals: math.Copysign},
	"nextAfter": {decimals: math.Nextafter}, "scalb": {scale: math.Ldexp},

	"round":       {toWhole: roundHalfUp},
	"getExponent": {toWhole: func(x float64) int64 { return int64(math.Float64bits(x)>>52&0x7ff) - 1023 }},
	"toRadians":   {decimal: func(x float64) float64 { return x * (math.Pi / 180) }},
	"toDegrees":   {decimal: func(x float64) float64 { return x * (180 / math.Pi) }},
	"nextUp":      {decimal: func(x float64) float64 { return math.Nextafter(x, math.Inf(1)) }},
	"nextDown":    {decimal: func(x float64) float64 { return math.Nextafter(x, math.Inf(-1)) }},
	"ulp":         {decimal: ulp},
	"signum":      {decimal: signum},

	"abs": {decimal: math.Abs, whole: func(x int64) (int64, error) { return max(x, -x), nil }},
	"min": {
		decimals: func(x, y float64) float64 { return min(x, y) },
		wholes:   func(x, y int64) (int64, error) { return min(x, y), nil },
	},
	"max": {
		decimals: func(x, y float64) float64 { return max(x, y) },
		wholes:   func(x, y int64) (int64, error) { return max(x, y), nil },
	},

	"addExact": {wholes: add}, "subtractExact": {wholes: subtract}, "multiplyExact": {wholes: multiply},
	"floorDiv": {wholes: floorDiv}, "floorMod": {wholes: floorMod}, "multiplyHigh": {wholes: multiplyHigh},
	"incrementExact": {whole: func(x int64) (int64, error) { return add(x, 1) }},
	"decrementExact": {whole: func(x int64) (int64, error) { return subtract(x, 1) }},
	"negateExact":    {whole: func(x int64) (int64, error) { return subtract(0, x) }},
	"absExact":       {whole: func(x int64) (int64, error) { return max(x, -x), overflowIf(x == math.MinInt64) }},
	"toIntExact":     {whole: toIntExact},
}

func methodNamed(name string) (*method, error) {
	if m := methods[name]; m != nil {
		return m, nil
	}
	return nil, fmt.Errorf("java.lang.Math has no such method%s", suggest.Hint(name, slices.Sorted(maps.Keys(methods))))
}

func javaMath(c *compiler, args []*Expr) evalFunc {
	find := prepared(c, args[1], "method", methodNamed)
	return c.plain(&function{call: func(_ *record.Arena, x, name, y record.Value) (record.Value, error) {
		m, err := find(name.Text())
		if err != nil {
			return null, err
		}
		var n int64
		switch kinds := [2]record.Kind{x.Kind(), y.Kind()}; {
		case m.decimal != nil && kinds == [2]record.Kind{record.KindFloat}:
			return record.Float(m.decimal(x.Float())), nil
		case m.decimals != nil && kinds == [2]record.Kind{record.KindFloat, record.KindFloat}:
			return record.Float(m.decimals(x.Float(), y.Float())), nil
		case m.scale != nil && kinds == [2]record.Kind{record.KindFloat, record.KindInt}:
			return record.Float(m.scale(x.Float(), int(int32(y.Int())))), nil
		case m.toWhole != nil && kinds == [2]record.Kind{record.KindFloat}:
			n = m.toWhole(x.Float())
		case m.whole != nil && kinds == [2]record.Kind{record.KindInt}:
			n, err = m.whole(x.Int())
		case m.wholes != nil && kinds == [2]record.Kind{record.KindInt, record.KindInt}:
			n, err = m.wholes(x.Int(), y.Int())
		default:
			err = fmt.Errorf("math(%s) does not take these numbers; toDecimal() and toNumber() change their types", Quote(name))
		}
		return record.Int(n), err
	}}, args)
}

// naturalLog scales up the tiniest numbers, which math.Log gets wrong on amd64.
func naturalLog(x float64) float64 {
	if x > 0 && x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	if n := math.Round(math.Log10(x)); n >= 0 && n <= 22 && math.Pow10(int(n)) == x {
		return n
	}
	return naturalLog(x) / math.Ln10
}

func javaPow(x, y float64) float64 {
	if math.Abs(x) == 1 && (math.IsNaN(y) || math.IsInf(y, 0)) {
		return math.NaN()
	}
	return math.Pow(x, y)
}

func roundHalfUp(x float64) int64 {
	floor := math.Floor(x)
	if x-floor >= 0.5 {
		floor++
	}
	return saturate(floor)
}

// saturate is Java's cast to long.
func saturate(f float64) int64 {
	switch {
	case math.IsNaN(f):
		return 0
	case f >= 1<<63:
		return math.MaxInt64
	case f <= -1<<63:
		return math.MinInt64
	}
	return int64(f)
}

func ulp(x float64) float64 {
	if x = math.Abs(x); math.IsNaN(x) || math.IsInf(x, 0) {
		return x
	}
	return math.Ldexp(1, max(math.Ilogb(x), -1022)-52)
}

func signum(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

func floorMod(x, y int64) (int64, error) {
	m, err := remainder(x, y)
	if m != 0 && (m < 0) != (y < 0) {
		m += y
	}
	return m, err
}

func floorDiv(x, y int64) (int64, error) {
	m, err := floorMod(x, y)
	switch {
	case err != nil:
		return 0, err
	case m != x%y:
		return x/y - 1, nil
	}
	return x / y, nil
}

func multiplyHigh(x, y int64) (int64, error) {
	high, _ := bits.Mul64(uint64(x), uint64(y))
	return int64(high) - x>>63&y - y>>63&x, nil
}

func toIntExact(x int64) (int64, error) {
	if x != int64(int32(x)) {
		return 0, fmt.Errorf("%d does not fit a 32-bit whole number", x)
	}
	return x, nil
}
