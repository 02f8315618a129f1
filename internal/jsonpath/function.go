package jsonpath

import (
	"maps"
	"math"
	"slices"

	"sluice/internal/suggest"
	"sluice/record"
)

// A call is the function at the end of a path.
type call struct {
	function function
	args     []operand
	counts   bool // it is length, under either name
}

// A function gets what the path selects, and its arguments. It reports whether it has an answer.
type function func(a *record.Arena, v record.Value, args []record.Value) (record.Value, bool)

var functions = map[string]function{
	"length": length, "size": length, "keys": keys, "concat": concat, "append": appendItems,
	"first": pick(0), "last": pick(-1), "index": index,

	"min": statistic(func(s summary) float64 { return s.least }),
	"max": statistic(func(s summary) float64 { return s.most }),
	"sum": statistic(func(s summary) float64 { return s.sum }),
	"avg": statistic(func(s summary) float64 { return s.sum / s.count }),
	"stddev": statistic(func(s summary) float64 {
		return math.Sqrt(max(s.squares/s.count-s.sum*s.sum/s.count/s.count, 0))
	}),
}

// call parses the arguments of a function, after their opening parenthesis.
func (p *parser) call(offset int, name string) *call {
	c := &call{function: functions[name]}
	if c.function == nil {
		p.fail(offset, "unknown function %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(functions))))
	}
	p.nest()
	p.list(")", func() { c.args = append(c.args, p.operand()) })
	p.depth--
	c.counts = name == "length" || name == "size"
	return c
}

// finish applies the function of p, if it has one.
func (w *walker) finish(p *Path, v record.Value) (record.Value, bool) {
	if p.call == nil {
		return v, true
	}
	if p.call.counts && p.aggregates() { // $..book.length() is the number of books, not of lists
		var n int
		for _, match := range v.List() {
			n += len(match.List()) + len(match.Map())
		}
		return record.Int(int64(n)), true
	}
	args := w.arena.Values(len(p.call.args))
	for i := range p.call.args {
		arg, found := p.call.args[i].get(w, &w.root)
		if !found {
			return arg, false
		}
		args = append(args, arg)
		w.steps += len(arg.List()) + len(arg.Text())/64
	}
	return p.call.function(w.arena, v, args)
}

// each visits the items of the list v, then the arguments, with lists among them opened.
func each(v record.Value, args []record.Value, visit func(item record.Value, isArgument bool)) {
	for _, item := range v.List() {
		visit(item, false)
	}
	for _, arg := range args {
		if arg.Kind() != record.KindList {
			visit(arg, true)
		}
		for _, item := range arg.List() {
			visit(item, true)
		}
	}
}

func length(_ *record.Arena, v record.Value, _ []record.Value) (record.Value, bool) {
	if isScalar(v) {
		return record.Value{}, true
	}
	return record.Int(int64(len(v.List()) + len(v.Map()))), true
}

func keys(a *record.Arena, v record.Value, _ []record.Value) (record.Value, bool) {
	if v.Kind() != record.KindMap {
		return record.Value{}, true
	}
	names := a.Values(len(v.Map()))
	for _, f := range v.Map() {
		names = append(names, record.Text(f.Name))
	}
	return record.List(names), true
}

func concat(a *record.Arena, v record.Value, args []record.Value) (record.Value, bool) {
	buf := a.Buffer()
	each(v, args, func(item record.Value, isArgument bool) {
		if isArgument || item.Kind() == record.KindText {
			buf = item.AppendText(buf)
		}
	})
	return record.Text(a.Seal(buf)), true
}

func appendItems(a *record.Arena, v record.Value, args []record.Value) (record.Value, bool) {
	if v.Kind() != record.KindList {
		return v, true
	}
	return extended(a, v, args...), true
}

func extended(a *record.Arena, list record.Value, items ...record.Value) record.Value {
	return record.List(append(append(a.Values(len(list.List())+len(items)), list.List()...), items...))
}

func pick(i int64) function {
	return func(_ *record.Arena, v record.Value, _ []record.Value) (record.Value, bool) {
		return itemAt(v.List(), i)
	}
}

func index(_ *record.Arena, v record.Value, args []record.Value) (record.Value, bool) {
	if len(args) == 0 || args[0].Kind() != record.KindInt {
		return record.Value{}, false
	}
	return itemAt(v.List(), args[0].Int())
}

func itemAt(items []record.Value, i int64) (record.Value, bool) {
	if i < 0 {
		i += int64(len(items))
	}
	if i < 0 || i >= int64(len(items)) {
		return record.Value{}, false
	}
	return items[i], true
}

type summary struct{ count, sum, squares, least, most float64 }

// statistic passes over items that are no numbers, and has no answer if all are such.
func statistic(result func(summary) float64) function {
	return func(_ *record.Arena, v record.Value, args []record.Value) (record.Value, bool) {
		s := summary{least: math.Inf(1), most: math.Inf(-1)}
		each(v, args, func(item record.Value, _ bool) {
			if f := float(item); isNumber(item) {
				s = summary{s.count + 1, s.sum + f, s.squares + float64(f*f), min(s.least, f), max(s.most, f)}
			}
		})
		return record.Float(result(s)), s.count > 0
	}
}
