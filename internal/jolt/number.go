package jolt

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"sluice/record"
)

// number returns v as an int or a float, reading text if need be, or null.
func number(v record.Value) record.Value {
	switch s := v.Text(); {
	case v.Kind() == record.KindInt || v.Kind() == record.KindFloat:
		return v
	case strings.Trim(s, "+-") != "" && strings.Trim(s, "+-0123456789") == "":
		if n, err := strconv.ParseInt(s, 10, 64); err == nil {
			return record.Int(n)
		}
	}
	// The check spares most texts that are no number an error, which allocates.
	if s := strings.TrimSpace(v.Text()); s != "" && strings.Trim(s, "+-0123456789.eE") == "" {
		if f, err := strconv.ParseFloat(s, 64); err == nil {
			return record.Float(f)
		}
	}
	return none
}

// float returns the int or float v as a float.
func float(v record.Value) float64 { return float64(v.Int()) + v.Float() }

// truncate drops the fraction, and stops at the ends of the range.
func truncate(f float64) int64 {
	if f >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(max(f, math.MinInt64))
}

func toDouble(_ *Runner, v record.Value) (record.Value, bool) {
	v = number(v)
	return record.Float(float(v)), !v.IsNull()
}

func toLong(_ *Runner, v record.Value) (record.Value, bool) {
	v = number(v)
	return record.Int(v.Int() + truncate(v.Float())), !v.IsNull()
}

func abs(_ *Runner, v record.Value) (record.Value, bool) {
	if v = number(v); v.Kind() == record.KindInt {
		return record.Int(max(v.Int(), -v.Int())), true
	}
	return record.Float(math.Abs(v.Float())), !v.IsNull()
}

// extreme makes min for a sign of -1, and max for 1. Of an int and a float that are equal, it gives the int.
func extreme(sign int) function {
	return func(_ *Runner, args []record.Value) (record.Value, bool) {
		items, isList := spread(args)
		best := none
		for _, item := range items {
			n := number(item)
			if n.IsNull() || !isList && item.Kind() == record.KindText {
				continue
			}
			order := cmp.Compare(float(n), float(best))
			if n.Kind() == record.KindInt && best.Kind() == record.KindInt {
				order = cmp.Compare(n.Int(), best.Int())
			}
			if best.IsNull() || order == sign || order == 0 && n.Kind() == record.KindInt {
				best = n
			}
		}
		return best, !best.IsNull()
	}
}

func average(_ *Runner, items []record.Value) (record.Value, bool) {
	var total, count float64
	for _, item := range items {
		if n := number(item); !n.IsNull() {
			total, count = total+float(n), count+1
		}
	}
	return record.Float(total / count), count > 0
}

// add returns a + sign*b, for two ints or two floats.
func add(a, b record.Value, sign int64) record.Value {
	if a.Kind() == record.KindInt {
		return record.Int(a.Int() + sign*b.Int())
	}
	return record.Float(a.Float() + float64(sign)*b.Float())
}

func sum(convert conversion) function {
	return func(r *Runner, items []record.Value) (record.Value, bool) {
		total, _ := convert(r, record.Int(0))
		for _, item := range items {
			if n, ok := convert(r, item); ok {
				total = add(total, n, 1)
			}
		}
		return total, true
	}
}

// subtract converts nothing, unlike sum.
func subtract(kind record.Kind) function {
	return func(_ *Runner, items []record.Value) (record.Value, bool) {
		a, b := items[0], items[len(items)-1]
		return add(a, b, -1), len(items) == 2 && a.Kind() == kind && b.Kind() == kind
	}
}

func divide(_ *Runner, items []record.Value) (record.Value, bool) {
	if len(items) != 2 {
		return none, false
	}
	a, b := number(items[0]), number(items[1])
	return record.Float(float(a) / float(b)), !a.IsNull() && float(b) != 0
}

// divideAndRound rounds the quotient's exact value, with halves away from zero.
func divideAndRound(r *Runner, args []record.Value) (record.Value, bool) {
	const maxDigits = 350 // past the last that a float has
	digits, items, _, _ := leading(record.KindInt, args)
	quotient, ok := divide(r, items)
	f, places := quotient.Float(), int(min(max(digits.Int(), -maxDigits), maxDigits))
	if !ok || math.IsInf(f, 0) || math.IsNaN(f) {
		return none, false
	}
	if places < 0 {
		unit := math.Pow10(min(-places, 308))
		return record.Float(math.Round(f/unit) * unit), true
	}
	// A half at this place is an odd multiple of a power of two. Formatting would round it to even.
	if math.Abs(math.Mod(math.Ldexp(f, places+1), 2)) == 1 {
		f = math.Nextafter(f, 2*f)
	}
	f, _ = strconv.ParseFloat(r.arena.Seal(strconv.AppendFloat(r.arena.Buffer(), f, 'f', places, 64)), 64)
	return record.Float(f), true
}
