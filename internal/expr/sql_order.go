package expr

import (
	"cmp"
	"slices"
	"strings"

	"sluice/record"
)

// SortKey is a value made ready for ORDER BY, MIN and MAX. Unlike the comparison
// operators they need an order over all values, in which text that spells a
// number, as grok's captures do, stands where the number would.
type SortKey struct {
	Value  record.Value
	number record.Value
	class  sortClass
}

type sortClass uint8

const (
	sortsAsBlank sortClass = iota
	sortsAsBool
	sortsAsNumber
	sortsAsTime
	sortsAsText
	sortsAsNested
	sortsAsNull
)

var sortClasses = [...]sortClass{
	record.KindNull: sortsAsNull, record.KindBool: sortsAsBool, record.KindInt: sortsAsNumber, record.KindFloat: sortsAsNumber,
	record.KindText: sortsAsText, record.KindTime: sortsAsTime, record.KindList: sortsAsNested, record.KindMap: sortsAsNested,
}

// NewSortKey returns the key of v, which shares its memory.
func NewSortKey(v record.Value) SortKey {
	k := SortKey{Value: v, number: v, class: sortClasses[v.Kind()]}
	if k.class == sortsAsText {
		if k.number = ParseNumber(v.Text()); !k.number.IsNull() {
			k.class = sortsAsNumber
		} else if noValue(v.Text()) {
			k.class = sortsAsBlank
		}
	}
	return k
}

// IsNumber reports whether the value is a number, or spells one.
func (k *SortKey) IsNumber() bool { return k.class == sortsAsNumber }

// IsBlank reports whether the value is what logs write where they have none.
func (k *SortKey) IsBlank() bool { return k.class == sortsAsBlank }

// Compare returns -1, 0 or 1 as k comes before, with or after other.
func (k *SortKey) Compare(other *SortKey) int {
	x, y := k.Value, other.Value
	switch {
	case k.class != other.class:
		return cmp.Compare(k.class, other.class)
	case k.class == sortsAsNumber:
		o := compareNumbers(k.number, other.number)
		return int(bit(o.in(greater)) - bit(o.in(less)))
	case k.class == sortsAsBool:
		return cmp.Compare(bit(x), bit(y))
	case k.class == sortsAsTime:
		return x.Time().Compare(y.Time())
	case k.class == sortsAsNested:
		return compareNested(x, y)
	}
	return strings.Compare(x.Text(), y.Text())
}

// compareNested goes item by item, and puts lists before maps.
func compareNested(x, y record.Value) int {
	values := func(x, y record.Value) int {
		kx, ky := NewSortKey(x), NewSortKey(y)
		return kx.Compare(&ky)
	}
	return cmp.Or(
		cmp.Compare(x.Kind(), y.Kind()),
		slices.CompareFunc(x.List(), y.List(), values),
		slices.CompareFunc(x.Map(), y.Map(), func(f, g record.Field) int {
			return cmp.Or(strings.Compare(f.Name, g.Name), values(f.Value, g.Value))
		}),
	)
}

// AsNumber returns v, which is not null, as SQL's arithmetic reads it.
func AsNumber(v record.Value) (record.Value, error) { return sqlNumber(nil, v) }
