package aggregate

import (
	"math"
	"math/big"
	"math/bits"
	"unsafe"

	"sluice/internal/expr"
	"sluice/record"
)

// A function is an aggregate such as SUM. It never sees null.
type function struct {
	takes  expr.Type // a Number is converted by the caller, which notes if it was text
	lists  bool      // its result is made of all its values
	add    func(t *tally, v record.Value)
	result func(t *tally, separator string, arena *record.Arena) record.Value // once there is a value
}

var functions = map[string]function{
	"COUNT":       {result: func(t *tally, _ string, _ *record.Arena) record.Value { return record.Int(t.count) }},
	"SUM":         {takes: expr.Number, add: (*tally).sum, result: total},
	"AVG":         {takes: expr.Number, add: (*tally).sum, result: mean},
	"MIN":         {add: (*tally).least, result: chosen},
	"MAX":         {add: (*tally).greatest, result: chosen},
	"EVERY":       {takes: expr.Bool, add: (*tally).least, result: chosen},
	"SOME":        {takes: expr.Bool, add: (*tally).greatest, result: chosen},
	"ANY_VALUE":   {add: (*tally).first, result: chosen},
	"VAR_POP":     spread(0, false),
	"VAR_SAMP":    spread(1, false),
	"STDDEV_POP":  spread(0, true),
	"STDDEV_SAMP": spread(1, true),
	"LISTAGG":     {takes: expr.Text, lists: true, result: joined},
	"COLLECT":     {lists: true, result: func(t *tally, _ string, _ *record.Arena) record.Value { return record.List(t.held.values) }},
}

// A tally is what one aggregate knows of one group.
type tally struct {
	count int64 // of values, with the one being added

	// Whole numbers are summed in 128 bits, so that no order of records overflows.
	high, low uint64
	floats    float64 // the sum of the rest; for a spread, the mean
	squares   float64 // for a spread, of the distances from the mean
	sawFloat  bool
	sawText   bool

	choice *choice
	held   *held
}

// A choice is the value that MIN or its kin has picked so far.
type choice struct {
	key  expr.SortKey
	text []byte // reused, since in a log the newest time is a new maximum each time
}

// held is the values that a list or a DISTINCT needs.
type held struct {
	values []record.Value
	seen   map[string]struct{} // for DISTINCT, by key
	stored int                 // how many of values are in the journal
}

func (t *tally) sum(v record.Value) {
	if v.Kind() == record.KindFloat {
		t.floats, t.sawFloat = t.floats+v.Float(), true
		return
	}
	var carry uint64
	t.low, carry = bits.Add64(t.low, uint64(v.Int()), 0)
	t.high += carry + uint64(v.Int()>>63)
}

// wholes returns the sum of the whole numbers, divided by n.
func (t *tally) wholes(n int64) record.Value {
	if int64(t.high) == int64(t.low)>>63 {
		return record.Int(int64(t.low) / n)
	}
	sum := big.NewInt(int64(t.high))
	sum.Lsh(sum, 64).Add(sum, new(big.Int).SetUint64(t.low))
	return expr.ParseNumber(sum.Quo(sum, big.NewInt(n)).String())
}

// float returns an int or a float as a float.
func float(v record.Value) float64 { return float64(v.Int()) + v.Float() }

func total(t *tally, _ string, _ *record.Arena) record.Value {
	if t.sawFloat {
		return record.Float(t.floats + float(t.wholes(1)))
	}
	return t.wholes(1)
}

// mean truncates only if all values were ints, as Calcite does.
func mean(t *tally, _ string, _ *record.Arena) record.Value {
	if t.sawFloat || t.sawText {
		return record.Float((t.floats + float(t.wholes(1))) / float64(t.count))
	}
	return t.wholes(t.count)
}

// spread uses Welford's method, which stays exact for large values that lie close together.
func spread(lostFreedom int64, root bool) function {
	add := func(t *tally, v record.Value) {
		x := float(v)
		distance := x - t.floats
		t.floats += distance / float64(t.count)
		t.squares += distance * (x - t.floats)
	}
	result := func(t *tally, _ string, _ *record.Arena) record.Value {
		if t.count == lostFreedom {
			return record.Value{}
		}
		variance := t.squares / float64(t.count-lostFreedom)
		if root {
			return record.Float(math.Sqrt(variance))
		}
		return record.Float(variance)
	}
	return function{takes: expr.Number, add: add, result: result}
}

func (t *tally) choose(v record.Value) {
	if t.choice == nil {
		t.choice = new(choice)
	}
	c := t.choice
	switch {
	case v.Kind() == record.KindText:
		v = record.Text(c.copy(v.Text()))
	case v.Spelling() != "":
		v = v.Spelled(c.copy(v.Spelling()))
	default:
		v = own(v)
	}
	c.key = expr.NewSortKey(v)
}

// copy returns a copy of s that is valid until the next call.
func (c *choice) copy(s string) string {
	c.text = append(c.text[:0], s...)
	return unsafe.String(unsafe.SliceData(c.text), len(c.text))
}

func (t *tally) first(v record.Value) {
	if t.choice == nil {
		t.choose(v)
	}
}

func (t *tally) greatest(v record.Value) {
	if key := expr.NewSortKey(v); t.choice == nil || key.Compare(&t.choice.key) > 0 {
		t.choose(v)
	}
}

// least prefers a number to the "-" that stands for none, although that sorts first.
func (t *tally) least(v record.Value) {
	switch key := expr.NewSortKey(v); {
	case t.choice == nil, key.IsNumber() && t.choice.key.IsBlank():
		t.choose(v)
	case key.IsBlank() && t.choice.key.IsNumber():
	case key.Compare(&t.choice.key) < 0:
		t.choose(v)
	}
}

func chosen(t *tally, _ string, _ *record.Arena) record.Value { return t.choice.key.Value }

func joined(t *tally, separator string, arena *record.Arena) record.Value {
	buf := arena.Buffer()
	for i, v := range t.held.values {
		if i > 0 {
			buf = append(buf, separator...)
		}
		buf = append(buf, v.Text()...)
	}
	return record.Text(arena.Seal(buf))
}
