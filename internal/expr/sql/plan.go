package sql

import (
	"errors"
	"slices"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/record"
)

// Plan is a Query whose names are resolved: no alias, ordinal or window field
// is left in its trees.
//
// If it is Grouped, Where, GroupBy and Aggregates read the records that arrive.
// Columns, Having and OrderBy read one record for each group, whose fields are
// the values of GroupBy and then of Aggregates, and are called GroupFields.
type Plan struct {
	Query
	Grouped     bool
	Aggregates  []Aggregate
	GroupFields []string
}

// Aggregate is one call such as SUM(x).
type Aggregate struct {
	Function  string
	Argument  *expr.Node // nil in COUNT(*)
	Distinct  bool
	Filter    *expr.Node // nil if there is none
	Separator string     // of LISTAGG
}

// The fields that a window adds to each row.
const (
	windowStart = "window_start"
	windowEnd   = "window_end"
)

// Plan resolves q for records of a shape. A window of zero is none.
func (q *Query) Plan(shape component.Shape, window time.Duration) (*Plan, error) {
	p := &planner{Plan: Plan{Query: *q}, shape: shape}
	p.Columns, p.GroupBy, p.OrderBy = slices.Clone(q.Columns), slices.Clone(q.GroupBy), slices.Clone(q.OrderBy)
	for i, key := range p.GroupBy {
		p.GroupBy[i] = p.groupKey(key)
	}
	for i, o := range p.OrderBy {
		p.OrderBy[i].Tree = p.sortKey(o.Tree)
	}
	p.Grouped = len(p.GroupBy) > 0 || p.Having != nil
	for _, tree := range p.outputs() {
		p.Grouped = p.Grouped || contains(*tree, isAggregate)
	}
	if window > 0 && p.SpansRecords() {
		p.addWindow(window)
	}
	if p.Grouped {
		p.group()
	}
	return &p.Plan, errors.Join(p.errs...)
}

// SpansRecords reports whether a row depends on more than one record.
func (p *Plan) SpansRecords() bool {
	return p.Grouped || p.Distinct || len(p.OrderBy) > 0 || p.Limit != NoLimit || p.Offset > 0
}

// SelectsAll reports whether the SELECT list is just a *.
func (p *Plan) SelectsAll() bool { return len(p.Columns) == 1 && p.Columns[0].Tree == nil }

type planner struct {
	Plan
	shape component.Shape
	calls []*expr.Node // of Aggregates
	errs  []error
}

func (p *planner) fail(offset int, format string, args ...any) {
	p.errs = append(p.errs, expr.ErrorAt(offset, format, args...))
}

// outputs returns the places of the trees that come after grouping.
func (p *planner) outputs() (trees []**expr.Node) {
	for i := range p.Columns {
		trees = append(trees, &p.Columns[i].Tree)
	}
	trees = append(trees, &p.Having)
	for i := range p.OrderBy {
		trees = append(trees, &p.OrderBy[i].Tree)
	}
	return trees
}

// groupKey prefers a field to an alias of the same name, as far as it can tell.
func (p *planner) groupKey(key *expr.Node) *expr.Node {
	key = rewrite(p.ordinal(key), func(n *expr.Node) *expr.Node {
		reads := func(c Column) bool { return contains(c.Tree, func(m *expr.Node) bool { return same(m, n) }) }
		if n.Kind != expr.Field || p.shape.Index(n.Name) >= 0 || slices.ContainsFunc(p.Columns, reads) {
			return nil
		}
		return p.aliased(n)
	})
	if contains(key, isAggregate) {
		p.fail(key.Offset, "GROUP BY names this column, and cannot group by an aggregate")
	}
	return key
}

// sortKey prefers an alias to a field of the same name.
func (p *planner) sortKey(key *expr.Node) *expr.Node {
	selected := func(c Column) bool { return c.Tree == nil || same(c.Tree, key) }
	if key.Kind == expr.Literal {
		return p.ordinal(key)
	}
	if key.Kind == expr.Call && slices.ContainsFunc(p.Columns, func(c Column) bool { return c.Tree != nil && selected(c) }) {
		return key
	}
	offset := key.Offset
	key = rewrite(key, func(n *expr.Node) *expr.Node {
		if isAggregate(n) {
			return n
		}
		return p.aliased(n)
	})
	if p.Distinct && !slices.ContainsFunc(p.Columns, selected) {
		p.fail(offset, "with DISTINCT, ORDER BY can use only what is in the SELECT list")
	}
	return key
}

// ordinal returns the column that a whole number stands for, and any other tree as it is.
func (p *planner) ordinal(n *expr.Node) *expr.Node {
	switch i := n.Value.Int(); {
	case n.Value.Kind() != record.KindInt:
	case i < 1 || i > int64(len(p.Columns)):
		p.fail(n.Offset, "there is no column %d; the SELECT list has %d", i, len(p.Columns))
	case slices.ContainsFunc(p.Columns[:i], func(c Column) bool { return c.Tree == nil }):
		p.fail(n.Offset, "columns cannot be counted from a * on; use the name")
	default:
		return p.Columns[i-1].Tree
	}
	return n
}

// aliased returns the column that n names, or nil.
func (p *planner) aliased(n *expr.Node) *expr.Node {
	var found *expr.Node
	for _, c := range p.Columns {
		if n.Kind == expr.Field && (c.Name == n.Name || found == nil && strings.EqualFold(c.Name, n.Name)) {
			found = c.Tree
		}
	}
	return found
}

// addWindow selects the window's fields, and turns them into functions of _time.
func (p *planner) addWindow(window time.Duration) {
	for _, name := range []string{windowStart, windowEnd} {
		field := &expr.Node{Kind: expr.Field, Name: name}
		if !slices.ContainsFunc(p.Columns, func(c Column) bool { return c.Name == name || c.Tree != nil && same(c.Tree, field) }) {
			p.Columns = append(p.Columns, Column{Tree: field, Name: name})
		}
	}
	trees := append(p.outputs(), &p.Where)
	for i := range p.GroupBy {
		trees = append(trees, &p.GroupBy[i])
	}
	for _, tree := range trees {
		*tree = rewrite(*tree, func(n *expr.Node) *expr.Node {
			name := strings.ToLower(n.Name)
			if n.Kind != expr.Field || name != windowStart && name != windowEnd {
				return nil
			}
			at := &expr.Node{Kind: expr.Field, Offset: n.Offset, Name: "_time"}
			length, isEnd := record.Int(int64(window)), record.Bool(name == windowEnd)
			return expr.NewCall(n.Offset, expr.WindowEdge, at, expr.NewLiteral(n.Offset, length), expr.NewLiteral(n.Offset, isEnd))
		})
	}
}

// group makes the trees that come after grouping read the fields of a group.
func (p *planner) group() {
	for _, c := range p.Columns {
		if c.Tree == nil {
			p.fail(c.Offset, "* cannot be selected from groups; list the fields of GROUP BY, and aggregates")
		}
	}
	for _, key := range p.GroupBy {
		p.addField(key)
	}
	p.Having = rewrite(p.Having, func(n *expr.Node) *expr.Node {
		if isAggregate(n) || p.keyIndex(n) >= 0 {
			return n
		}
		return p.aliased(n)
	})
	for _, tree := range p.outputs() {
		*tree = rewrite(*tree, p.ofGroup)
	}
}

func (p *planner) keyIndex(n *expr.Node) int {
	return slices.IndexFunc(p.GroupBy, func(key *expr.Node) bool { return same(key, n) })
}

// ofGroup returns what takes the place of n, or nil if that is up to its arguments.
func (p *planner) ofGroup(n *expr.Node) *expr.Node {
	i := p.keyIndex(n)
	switch {
	case isCall(n, expr.WindowEdge): // a group's _time is in its window
		return n
	case n.Kind == expr.Literal, n.Kind == expr.Field && n.Name == "_flow":
		return n
	case i >= 0:
	case isAggregate(n):
		i = len(p.GroupBy) + p.aggregateIndex(n)
	case n.Kind == expr.Field:
		p.fail(n.Offset, "%s may differ within a group; add it to GROUP BY, or use an aggregate such as ANY_VALUE(%[1]s)", Print(n))
		return n
	default:
		return nil
	}
	return &expr.Node{Kind: expr.Field, Offset: n.Offset, Name: p.GroupFields[i]}
}

// addField names a field after its tree, since messages show the name.
func (p *planner) addField(n *expr.Node) {
	name := Print(n)
	for slices.Contains(component.Builtins, name) || slices.Contains(p.GroupFields, name) {
		name = "(" + name + ")"
	}
	p.GroupFields = append(p.GroupFields, name)
}

func (p *planner) aggregateIndex(n *expr.Node) int {
	if i := slices.IndexFunc(p.calls, func(call *expr.Node) bool { return same(call, n) }); i >= 0 {
		return i
	}
	p.calls = append(p.calls, n)
	p.addField(n)
	a := Aggregate{Separator: ","}
	if isCall(n, filterOf) {
		n, a.Filter = n.Args[0], n.Args[1]
	}
	if a.Function = n.Name; len(n.Args) > 0 {
		a.Argument = n.Args[0]
		if a.Distinct = isCall(a.Argument, distinctOf); a.Distinct {
			a.Argument = a.Argument.Args[0]
		}
	}
	if len(n.Args) > 1 {
		a.Separator = n.Args[1].Value.Text()
	}
	p.Aggregates = append(p.Aggregates, a)
	return len(p.calls) - 1
}

func isAggregate(n *expr.Node) bool {
	return n.Kind == expr.Call && (aggregates[n.Name] != "" || n.Name == filterOf)
}

// same reports whether two trees say the same. The case of a name does not count.
func same(a, b *expr.Node) bool {
	return a.Kind == b.Kind && strings.EqualFold(a.Name, b.Name) && a.Value.Kind() == b.Value.Kind() &&
		a.Value.String() == b.Value.String() && slices.EqualFunc(a.Args, b.Args, same)
}

func contains(n *expr.Node, test func(*expr.Node) bool) bool {
	return n != nil && (test(n) || slices.ContainsFunc(n.Args, func(arg *expr.Node) bool { return contains(arg, test) }))
}

// rewrite returns a copy of n, in which each outermost node for which replace
// returns another is replaced.
func rewrite(n *expr.Node, replace func(*expr.Node) *expr.Node) *expr.Node {
	if n == nil {
		return nil
	}
	if other := replace(n); other != nil {
		return other
	}
	c := *n
	c.Args = make([]*expr.Node, len(n.Args))
	for i, arg := range n.Args {
		c.Args[i] = rewrite(arg, replace)
	}
	return &c
}
