// Package recordpath is NiFi's RecordPath: a path such as /a/b[0][./c = 'd']
// selects any number of the values nested in another. Its caller supplies the
// functions and operators, which other languages have too.
package recordpath

import (
	"errors"
	"slices"
	"sync"

	"sluice/record"
)

// Function is a function or an operator, of the arguments that it was bound to.
type Function func(arena *record.Arena, args []record.Value) (record.Value, error)

// Binder returns the Function of a name. It gets a value for each argument,
// which is null unless the argument is a literal.
type Binder func(name string, constants []record.Value) (Function, error)

// Path is a compiled path. It is safe for concurrent use.
type Path struct {
	from    origin
	literal record.Value
	call    Function
	args    []*Path
	steps   []step
}

// An origin is what a path's first step starts from.
type origin uint8

const (
	fromRoot origin = iota
	fromCurrent
	fromLiteral
	fromCall
	fromCount
	fromName
	fromAnchor
)

type step struct {
	kind  stepKind
	names []string
	spans [][2]int // first and last; a negative index counts from the end
	test  *Path
}

type stepKind uint8

const (
	self        stepKind = iota
	parent               // ..
	named                // /a and ['a', 'b']
	children             // /*
	descendants          // the first half of //a
	items                // [*]
	indexed              // [0, 2..-1]
	filtered             // [./a = 1]
)

// A node is a selected value. The items of a list have its name and its parent.
type node struct {
	record.Field
	parent int // in walk.nodes, or -1
}

// A walk is one evaluation. A selection is always the end of nodes, from some
// position on. Nodes before that are left in place, since they may be parents.
type walk struct {
	nodes []node
	root  int
	work  int
	arena *record.Arena
	err   error
}

// maxWork stops a path such as //*/..//*/.., whose selection multiplies.
const maxWork = 1 << 20

var errTooMany = errors.New("the path visits too many values of this record")

var walks = sync.Pool{New: func() any { return new(walk) }}

// Select returns the values that p selects in each of roots, in the memory of arena.
func (p *Path) Select(roots []record.Value, arena *record.Arena) ([]record.Value, error) {
	w := walks.Get().(*walk)
	defer walks.Put(w)
	w.arena, w.work, w.err = arena, 0, nil
	var values []record.Value
	for _, root := range roots {
		w.nodes, w.root = append(w.nodes[:0], node{record.Field{Value: root}, -1}), 0
		selected := w.selection(p, 0)
		if need := len(values) + len(selected); need > cap(values) {
			values = append(arena.Values(2*need), values...)
		}
		for _, n := range selected {
			values = append(values, n.Value)
		}
	}
	return values, w.err
}

// selection is valid until nodes is cut back.
func (w *walk) selection(p *Path, current int) []node {
	from := w.eval(p, current)
	return w.nodes[from:]
}

// eval returns where the selection starts.
func (w *walk) eval(p *Path, current int) (from int) {
	from = w.start(p, current)
	for i := range p.steps {
		to := len(w.nodes)
		for n := from; n < to && w.err == nil; n++ {
			if w.work++; w.work+len(w.nodes) > maxWork {
				w.err = errTooMany
			}
			w.step(&p.steps[i], n)
		}
		from = to
	}
	return from
}

func (w *walk) start(p *Path, current int) (from int) {
	from = len(w.nodes)
	switch p.from {
	case fromRoot:
		w.nodes = append(w.nodes, w.nodes[w.root])
	case fromCurrent:
		w.nodes = append(w.nodes, w.nodes[current])
	case fromLiteral:
		w.add("", p.literal, -1)
	case fromCount:
		n := len(w.selection(p.args[0], current))
		w.nodes = w.nodes[:from]
		w.add("", record.Int(int64(n)), -1)
	case fromName:
		from = w.eval(p.args[0], current)
		for i := from; i < len(w.nodes); i++ {
			w.nodes[i].Value = record.Text(w.nodes[i].Name)
		}
	case fromAnchor:
		return w.anchored(p, current)
	case fromCall:
		return w.apply(p, current)
	}
	return from
}

// apply calls a function on each value of its first argument, or on null if
// there is none, with the first value of each other argument.
func (w *walk) apply(p *Path, current int) (from int) {
	args := w.arena.Values(len(p.args))[:len(p.args)]
	for i, arg := range slices.Backward(p.args) {
		if from = w.eval(arg, current); from == len(w.nodes) {
			w.add("", record.Value{}, -1)
		}
		args[i] = w.nodes[from].Value
	}
	for i := from; i < len(w.nodes) && w.err == nil; i++ {
		args[0] = w.nodes[i].Value
		w.nodes[i].Value, w.err = p.call(w.arena, args)
	}
	return from
}

// anchored evaluates its second argument with each value of the first, or each item of that, as the root.
func (w *walk) anchored(p *Path, current int) (from int) {
	outer, found := w.root, []node(nil)
	for _, anchor := range w.selection(p.args[0], current) {
		roots := anchor.Value.List()
		if anchor.Value.Kind() != record.KindList {
			roots = []record.Value{anchor.Value}
		}
		for _, root := range roots {
			w.root = len(w.nodes)
			w.add(anchor.Name, root, anchor.parent)
			found = append(found, w.selection(p.args[1], w.root)...)
		}
	}
	w.root, from = outer, len(w.nodes)
	w.nodes = append(w.nodes, found...)
	return from
}

func (w *walk) add(name string, v record.Value, parent int) {
	w.nodes = append(w.nodes, node{record.Field{Name: name, Value: v}, parent})
}

// step appends what s selects from the node at a position.
func (w *walk) step(s *step, at int) {
	n := w.nodes[at]
	fields, list := n.Value.Map(), n.Value.List()
	switch s.kind {
	case self:
		w.nodes = append(w.nodes, n)
	case parent:
		if n.parent >= 0 {
			w.nodes = append(w.nodes, w.nodes[n.parent])
		}
	case named:
		for _, name := range s.names {
			if i := record.Index(fields, name); i >= 0 {
				w.add(fields[i].Name, fields[i].Value, at)
			}
		}
	case items:
		for _, item := range list {
			w.add(n.Name, item, n.parent)
		}
		fallthrough
	case children:
		for _, f := range fields {
			w.add(f.Name, f.Value, at)
		}
	case indexed:
		for _, span := range s.spans {
			for i := max(position(span[0], list), 0); i <= min(position(span[1], list), len(list)-1); i++ {
				w.add(n.Name, list[i], n.parent)
			}
		}
	case descendants:
		w.descend(n.Name, n.Value, n.parent)
	case filtered:
		end := len(w.nodes)
		holds := slices.ContainsFunc(w.selection(s.test, at), func(n node) bool {
			return n.Value.Bool() || n.Value.Kind() != record.KindBool && !n.Value.IsNull()
		})
		if w.nodes = w.nodes[:end]; holds {
			w.nodes = append(w.nodes, n)
		}
	}
}

func position(index int, list []record.Value) int {
	if index < 0 {
		return index + len(list)
	}
	return index
}

// descend appends every map in v, itself included.
func (w *walk) descend(name string, v record.Value, parent int) {
	for _, item := range v.List() {
		w.descend(name, item, parent)
	}
	if v.Kind() == record.KindMap {
		at := len(w.nodes)
		w.add(name, v, parent)
		for _, f := range v.Map() {
			w.descend(f.Name, f.Value, at)
		}
	}
}
