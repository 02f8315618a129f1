package script

import (
	"fmt"
	"math/big"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"sluice/internal/jsontext"
	"sluice/record"
)

// maxValues bounds what a script makes of one record. A few steps can build a
// list that holds the same list a billion times over.
const maxValues = 1 << 20

func toDict(fields []record.Field) *starlark.Dict {
	dict := starlark.NewDict(len(fields) + 1)
	for _, f := range fields {
		setKey(dict, f.Name, f.Value)
	}
	return dict
}

func setKey(dict *starlark.Dict, name string, v record.Value) {
	_ = dict.SetKey(starlark.String(name), toStarlark(v)) // the dict is new, and any string can be a key
}

// toStarlark shares the bytes of texts. A script cannot keep them, as its globals are frozen.
func toStarlark(v record.Value) starlark.Value {
	switch v.Kind() {
	case record.KindBool:
		return starlark.Bool(v.Bool())
	case record.KindInt:
		return starlark.MakeInt64(v.Int())
	case record.KindFloat:
		if digits := v.Spelling(); len(digits) > 18 && len(digits) < 100 {
			if n, whole := new(big.Int).SetString(digits, 10); whole {
				return starlark.MakeBigInt(n)
			}
		}
		return starlark.Float(v.Float())
	case record.KindText:
		return starlark.String(v.Text())
	case record.KindTime:
		return startime.Time(v.Time())
	case record.KindList:
		items := make([]starlark.Value, len(v.List()))
		for i, item := range v.List() {
			items[i] = toStarlark(item)
		}
		return starlark.NewList(items)
	case record.KindMap:
		return toDict(v.Map())
	default:
		return starlark.None
	}
}

// converter makes fields of what a script returned.
type converter struct {
	arena  *record.Arena
	budget int
}

var (
	errTooMany = fmt.Errorf("it returned more than %d values", maxValues)
	errTooDeep = fmt.Errorf("what it returned holds itself, or nests more than %d deep", jsontext.MaxDepth)
)

// fields converts dict, which may have been made from was.
func (c *converter) fields(dict *starlark.Dict, was []record.Field, depth int) ([]record.Field, error) {
	fields := c.arena.Fields(dict.Len())
	for key, item := range dict.Entries() {
		name, ok := key.(starlark.String)
		if !ok {
			return nil, fmt.Errorf("a field's name must be a string, and %.40s is of type %s", key, key.Type())
		}
		var before record.Value
		if i := len(fields); i < len(was) && was[i].Name == string(name) {
			before = was[i].Value
		} else if _, plain := item.(starlark.String); !plain && len(was) < 256 {
			if i := record.IndexExact(was, string(name)); i >= 0 {
				before = was[i].Value
			}
		}
		v, err := c.value(item, before, depth+1)
		if err != nil {
			return nil, err
		}
		fields = append(fields, record.Field{Name: string(name), Value: v})
	}
	return fields, nil
}

// value returns was if v is the same float, so that it keeps its digits.
func (c *converter) value(v starlark.Value, was record.Value, depth int) (record.Value, error) {
	if c.budget--; c.budget < 0 {
		return record.Value{}, errTooMany
	} else if depth > jsontext.MaxDepth {
		return record.Value{}, errTooDeep
	}
	switch v := v.(type) {
	case starlark.NoneType:
		return record.Value{}, nil
	case starlark.Bool:
		return record.Bool(bool(v)), nil
	case starlark.Int:
		if n, fits := v.Int64(); fits {
			return record.Int(n), nil
		}
		return record.Float(float64(v.Float())).Spelled(v.String()), nil
	case starlark.Float:
		if was.Kind() == record.KindFloat && was.Float() == float64(v) {
			return was, nil
		}
		return record.Float(float64(v)), nil
	case starlark.String:
		return record.Text(string(v)), nil
	case starlark.Bytes:
		return record.Text(string(v)), nil
	case startime.Time:
		return record.Time(time.Time(v)), nil
	case startime.Duration:
		return record.Text(v.String()), nil
	case *starlark.Dict:
		fields, err := c.fields(v, was.Map(), depth)
		return record.Map(fields), err
	case starlark.Sequence:
		return c.list(v, was.List(), depth)
	}
	return record.Value{}, fmt.Errorf("a field cannot hold a value of type %s", v.Type())
}

func (c *converter) list(list starlark.Sequence, was []record.Value, depth int) (record.Value, error) {
	if list.Len() > c.budget {
		return record.Value{}, errTooMany
	}
	items := c.arena.Values(list.Len())
	for item := range starlark.Elements(list) {
		var before record.Value
		if len(items) < len(was) {
			before = was[len(items)]
		}
		v, err := c.value(item, before, depth+1)
		if err != nil {
			return record.Value{}, err
		}
		items = append(items, v)
	}
	return record.List(items), nil
}
