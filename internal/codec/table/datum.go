package table

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sluice/internal/schema"
	"sluice/internal/stored"
	"sluice/record"
)

// datumEncoder appends values in Avro's binary encoding. They were made to
// conform to a declared schema, or an inferred one was made to fit them. What
// is left to fail is a missing value, a surplus one, or one out of range.
type datumEncoder struct {
	out   []byte
	arena *record.Arena
}

// misfit is a value that has no place in the schema.
type misfit struct {
	path    string
	problem string
}

func (m *misfit) Error() string {
	return fmt.Sprintf("field %q %s", strings.TrimPrefix(m.path, "."), m.problem)
}

// within adds the next outer part to the path.
func (m *misfit) within(format string, part any) *misfit {
	m.path = fmt.Sprintf(format, part) + m.path
	return m
}

func outOfRange(n *node, v record.Value) *misfit {
	kind := n.Kind.String()
	if n.Kind == schema.Decimal {
		kind = fmt.Sprintf("decimal(%d,%d)", n.Precision, n.Scale)
	}
	return &misfit{problem: fmt.Sprintf("holds %.100s, which does not fit the schema's %s", v, kind)}
}

func (e *datumEncoder) value(n *node, v record.Value) *misfit {
	if v.IsNull() {
		if n.Nullable {
			e.out = stored.AppendInt(e.out, n.null)
		} else if n.Kind != schema.Null {
			return &misfit{problem: "has no value, and the schema requires one"}
		}
		return nil
	}
	if n.tagged {
		branch, at := n, 0
		if n.Kind == schema.Union {
			if at = n.branchFor(v); at < 0 {
				return outOfRange(n, v)
			}
			branch = n.branches[at]
		}
		if n.Nullable && at >= n.null {
			at++
		}
		e.out, n = stored.AppendInt(e.out, at), branch
	}
	switch n.Kind {
	case schema.String:
		e.text(e.arena.TextOf(v))
	case schema.Record:
		return e.record(n.group, v.Map())
	case schema.Array:
		return e.array(n.items, v.List())
	case schema.Map:
		return e.entries(n.items, v.Map())
	default:
		if !e.scalar(n, v) {
			return outOfRange(n, v)
		}
	}
	return nil
}

func (e *datumEncoder) text(s string) {
	if !utf8.ValidString(s) {
		valid := e.arena.Buffer()
		for _, r := range s {
			valid = utf8.AppendRune(valid, r)
		}
		s = e.arena.Seal(valid)
	}
	e.out = stored.AppendText(e.out, s)
}

func (e *datumEncoder) scalar(n *node, v record.Value) (ok bool) {
	ok = true
	switch n.Kind {
	case schema.Boolean:
		e.out = appendBool(e.out, v.Bool())
	case schema.Int, schema.Long:
		e.out = stored.AppendInt(e.out, v.Int())
	case schema.Float:
		f := float32(v.Float())
		e.out = binary.LittleEndian.AppendUint32(e.out, math.Float32bits(f))
		ok = !math.IsInf(float64(f), 0) || math.IsInf(v.Float(), 0) && v.Spelling() == ""
	case schema.Double:
		f := v.Float()
		if v.Kind() == record.KindInt {
			f = float64(v.Int())
		}
		e.out, ok = stored.AppendFloat(e.out, f), !math.IsInf(f, 0) || v.Spelling() == ""
	case schema.Decimal:
		if n.Size == 0 {
			e.out = stored.AppendInt(e.out, n.size)
		}
		e.out = append(e.out, make([]byte, n.size)...)
		ok = putDecimal(e.out[len(e.out)-n.size:], e.arena.TextOf(v), n.Precision, n.Scale)
	case schema.Bytes:
		e.out = stored.AppendText(e.out, v.Text())
	case schema.Fixed:
		e.out = append(e.out, v.Text()...)
	case schema.Enum:
		e.out = stored.AppendInt(e.out, slices.Index(n.Symbols, v.Text()))
	case schema.Date:
		const day = 24 * time.Hour
		days := v.Time().Truncate(day).Unix() / int64(day/time.Second)
		e.out, ok = stored.AppendInt(e.out, days), days == int64(int32(days))
	case schema.Timestamp:
		var count int64
		count, ok = ticks(v.Time(), n.Unit)
		e.out = stored.AppendInt(e.out, count)
	default:
		ok = false
	}
	return ok
}

// ticks counts whole units since 1970, if 64 bits can.
func ticks(t time.Time, unit time.Duration) (int64, bool) {
	perSecond, seconds := int64(time.Second/unit), t.Unix()
	return seconds*perSecond + int64(t.Nanosecond())/int64(unit), max(seconds, -seconds) < math.MaxInt64/perSecond
}

func (e *datumEncoder) record(g *group, fields []record.Field) *misfit {
	values := e.arena.Values(len(g.fields))[:len(g.fields)]
	clear(values)
	var other []record.Field
	at := -1
	for _, f := range fields {
		switch at = g.index.find(f.Name, at); {
		case at >= 0:
			values[at] = f.Value
		case f.Value.IsNull():
		case !g.other:
			return &misfit{"." + f.Name, "is not in the schema; add it there, or remove it with a step"}
		default:
			if other == nil {
				other = e.arena.Fields(len(fields))
			}
			other = append(other, f)
			values[len(values)-1] = record.Map(other)
		}
	}
	for i, f := range g.fields {
		if err := e.value(f.node, values[i]); err != nil {
			return err.within(".%s", f.name)
		}
	}
	return nil
}

func (e *datumEncoder) array(n *node, items []record.Value) *misfit {
	if len(items) > 0 {
		e.out = stored.AppendInt(e.out, len(items))
	}
	for i, item := range items {
		if err := e.value(n, item); err != nil {
			return err.within("[%d]", i)
		}
	}
	e.out = append(e.out, 0)
	return nil
}

func (e *datumEncoder) entries(n *node, fields []record.Field) *misfit {
	if len(fields) > 0 {
		e.out = stored.AppendInt(e.out, len(fields))
	}
	for _, f := range fields {
		e.text(f.Name)
		if err := e.value(n, f.Value); err != nil {
			return err.within(".%s", f.Name)
		}
	}
	e.out = append(e.out, 0)
	return nil
}

// branchFor returns the first branch of those that suit v best, or -1.
func (n *node) branchFor(v record.Value) int {
	best, bestFit := -1, 0
	for i, branch := range n.branches {
		if fit := branch.fit(v); fit > bestFit {
			best, bestFit = i, fit
		}
	}
	return best
}

// fit is 0 if n cannot hold v, 1 if it may round it, and otherwise more.
func (n *node) fit(v record.Value) int {
	kind := v.Kind()
	holds, fit := false, 2
	switch n.Kind {
	case schema.Boolean:
		holds = kind == record.KindBool
	case schema.Int, schema.Long:
		holds = kind == record.KindInt && (n.Kind == schema.Long || v.Int() == int64(int32(v.Int())))
	case schema.Float:
		holds, fit = kind == record.KindFloat, 1
	case schema.Double:
		holds = kind == record.KindFloat
	case schema.Decimal:
		holds, fit = kind == record.KindInt || kind == record.KindFloat, 1
	case schema.String, schema.Bytes:
		holds = kind == record.KindText
	case schema.Fixed:
		holds = kind == record.KindText && len(v.Text()) == n.size
	case schema.Enum:
		holds = slices.Contains(n.Symbols, v.Text())
	case schema.Date:
		holds, fit = kind == record.KindTime, 1
	case schema.Timestamp:
		holds = kind == record.KindTime
	case schema.Array:
		holds = kind == record.KindList
	case schema.Map:
		holds = kind == record.KindMap
	case schema.Record:
		// A map that conforms to a record starts with all its fields.
		want, have := n.group.index.list, v.Map()
		holds = kind == record.KindMap && len(have) >= len(want) &&
			slices.EqualFunc(want, have[:len(want)], func(name string, f record.Field) bool { return name == f.Name })
		fit += len(want)
	}
	if !holds {
		return 0
	}
	return fit
}
