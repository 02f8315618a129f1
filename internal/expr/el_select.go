package expr

import (
	"slices"
	"strings"

	"sluice/internal/regex"
	"sluice/record"
)

// A selector such as anyAttribute yields a list, and the chain after it runs
// once for each item. A reducer without a selector sees a list of one.
var elSelection = []function{
	{el: "anyAttribute,allAttributes", params: takes(Text), variadic: true, subjectless: true, varies: true, build: namedValues},
	{el: "anyMatchingAttribute,allMatchingAttributes", params: takes(Text), variadic: true, subjectless: true, varies: true, build: matchingValues},
	{el: "anyDelineatedValue,allDelineatedValues", params: takes(Text, Text), subjectless: true, varies: true, build: delineatedValues},
	{el: "join", params: takes(Text, Text), result: Text, seesNull: true, call: joinItems},
	{el: "count", params: takes(Any), result: Int, seesNull: true, call: countOne},
}

func isSelector(n *Node) bool {
	return n.Kind == Call && !n.Subject && table[EL][n.Name] != nil && (strings.HasPrefix(n.Name, "any") || strings.HasPrefix(n.Name, "all"))
}

func isReducer(n *Node) bool { return n.Subject && (n.Name == "join" || n.Name == "count") }

// selection compiles a chain that starts with a selector, and returns nil for any other.
func (c *compiler) selection(last *Node, depth int) *Expr {
	var calls []*Node
	selector := last
	for ; selector.Subject; selector = selector.Args[0] {
		calls = append(calls, selector)
	}
	if !isSelector(selector) || depth+len(calls) > MaxDepth {
		return nil
	}
	slices.Reverse(calls)
	items, every := c.link(selector, nil, depth, nil), strings.HasPrefix(selector.Name, "all")
	reduces := isReducer(last)
	if reduces && !every {
		return c.fail(last.Offset, "%s needs a selector that starts with all, not %s", last.Name, selector.Name)
	}
	if reduces {
		calls = calls[:len(calls)-1]
	}

	chain := &Expr{typ: Text, offset: selector.Offset, eval: currentItem}
	for _, call := range calls {
		chain = c.link(call, chain, depth, outsideFrame)
	}

	switch {
	case reduces && last.Name == "join":
		return c.link(last, &Expr{typ: Text, eval: mapItems(items, c.convert(chain, Text))}, depth, nil)
	case reduces:
		c.link(last, chain, depth, nil) // only to check its arguments
		return &Expr{typ: Int, offset: last.Offset, eval: countItems(mapItems(items, chain))}
	case chain.typ != Bool && len(c.errs) == 0:
		return c.fail(last.Offset, "%s selects several values, so the chain must end in true or false or, after all..., in join or count", selector.Name)
	}
	return &Expr{typ: Bool, offset: last.Offset, eval: testItems(items, chain, every)}
}

// A chain is evaluated on a frame: a record whose one field is the current
// item, and whose parent is the real record. So it keeps no state of its own,
// and selectors can nest.
func newFrame(r *record.Record, a *record.Arena) *record.Record {
	return a.Derive(r, append(a.Fields(1), record.Field{}))
}

func currentItem(frame *record.Record, _ *record.Arena) (record.Value, error) {
	return frame.Fields[0].Value, nil
}

// outsideFrame makes an argument in a chain see the real record.
func outsideFrame(e *Expr) *Expr {
	if e.constant {
		return e
	}
	return &Expr{typ: e.typ, form: e.form, offset: e.offset, eval: func(frame *record.Record, a *record.Arena) (record.Value, error) {
		return e.eval(frame.Parent, a)
	}}
}

var oneNull = []record.Value{null}

// selected returns the items to run a chain on. If there are none, it runs once on null.
func selected(items *Expr, r *record.Record, a *record.Arena) ([]record.Value, error) {
	v, err := items.eval(r, a)
	if len(v.List()) == 0 {
		return oneNull, err
	}
	return v.List(), err
}

// testItems stops at the first item that settles the answer. As in NiFi, a null
// outcome is false for the first item, and is passed over for the others.
func testItems(items, chain *Expr, every bool) evalFunc {
	return func(r *record.Record, a *record.Arena) (record.Value, error) {
		list, err := selected(items, r, a)
		if err != nil {
			return null, err
		}
		frame := newFrame(r, a)
		for i, item := range list {
			frame.Fields[0].Value = item
			switch v, err := chain.eval(frame, a); {
			case err != nil:
				return null, err
			case v.IsNull() && i == 0:
				return record.Bool(false), nil
			case !v.IsNull() && v.Bool() != every:
				return v, nil
			}
		}
		return record.Bool(every), nil
	}
}

func mapItems(items, chain *Expr) evalFunc {
	return func(r *record.Record, a *record.Arena) (record.Value, error) {
		list, err := selected(items, r, a)
		if err != nil {
			return null, err
		}
		frame, results := newFrame(r, a), a.Values(len(list))
		for _, item := range list {
			frame.Fields[0].Value = item
			v, err := chain.eval(frame, a)
			if err != nil {
				return null, err
			}
			results = append(results, v)
		}
		return record.List(results), nil
	}
}

func joinItems(a *record.Arena, items, separator, _ record.Value) (record.Value, error) {
	if items.Kind() != record.KindList {
		return record.Text(items.Text()), nil
	}
	separator, _ = literal(a, separator, null, null)
	buf := a.Buffer()
	for i, item := range items.List() {
		if i > 0 {
			buf = append(buf, separator.Text()...)
		}
		if buf = append(buf, item.Text()...); len(buf) > maxText {
			return null, errTooLong
		}
	}
	return record.Text(a.Seal(buf)), nil
}

func counts(v record.Value) bool { return !v.IsNull() && (v.Kind() != record.KindBool || v.Bool()) }

func countOne(_ *record.Arena, v, _, _ record.Value) (record.Value, error) {
	return record.Int(bit(record.Bool(counts(v)))), nil
}

func countItems(items evalFunc) evalFunc {
	return func(r *record.Record, a *record.Arena) (record.Value, error) {
		list, err := items(r, a)
		var n int64
		for _, item := range list.List() {
			if counts(item) {
				n++
			}
		}
		return record.Int(n), err
	}
}

// constantText returns an argument that NiFi too reads only once, at load.
func (c *compiler) constantText(arg *Expr) (string, bool) {
	if !arg.constant || arg.value.IsNull() {
		c.fail(arg.offset, "expected a string in quotes, which does not depend on the record")
		return "", false
	}
	return arg.value.Text(), true
}

func namedValues(c *compiler, args []*Expr) evalFunc {
	for i, arg := range args {
		if name, ok := c.constantText(arg); ok {
			args[i] = c.convert(c.field(&Node{Kind: Field, Offset: arg.offset, Name: name}), Text)
		}
	}
	return withAll(func(_ *record.Arena, values []record.Value) (record.Value, error) { return record.List(values), nil })(c, args)
}

func matchingValues(c *compiler, args []*Expr) evalFunc {
	var patterns []*regex.Regexp
	for _, arg := range args {
		if text, ok := c.constantText(arg); ok {
			re, err := prepared(c, arg, "pattern", entirely)(text)
			if err != nil {
				return faulty
			}
			patterns = append(patterns, re)
		}
	}
	return func(r *record.Record, a *record.Arena) (record.Value, error) {
		values := a.Values(len(patterns) * (len(r.Fields) + len(r.Attributes)))
		for _, re := range patterns {
			for i := range len(r.Fields) + len(r.Attributes) {
				f, visible := fieldOrAttribute(r, i)
				switch found, err := re.Match(f.Name); {
				case err != nil:
					return null, err
				case found && visible && f.Value.IsNull():
					values = append(values, null)
				case found && visible:
					text, _ := elText(a, f.Value) // anything can be text
					values = append(values, text)
				}
			}
		}
		return record.List(values), nil
	}
}

// fieldOrAttribute counts fields first. An attribute is hidden by a field of its name.
func fieldOrAttribute(r *record.Record, i int) (f record.Field, visible bool) {
	if i < len(r.Fields) {
		return r.Fields[i], true
	}
	attribute := r.Attributes[i-len(r.Fields)]
	return record.Field{Name: attribute.Name, Value: record.Text(attribute.Value)}, record.IndexExact(r.Fields, attribute.Name) < 0
}

// delineatedValues is Java's split: empty items at the end vanish, and so does
// the first if the delimiter matched nothing there.
func delineatedValues(c *compiler, args []*Expr) evalFunc {
	return withPattern(c, args, null, anywhere, func(a *record.Arena, re *regex.Regexp, s, _ string) (record.Value, error) {
		matcher, items, start := re.Matcher(), a.Values(8), 0
		defer matcher.Release()
		for from := 0; from < len(s); {
			found, err := matcher.Find(s, from)
			if err != nil {
				return null, err
			}
			if !found {
				break
			}
			span := matcher.Spans()
			if span[1] > 0 {
				items, start = pushValue(a, items, record.Text(s[start:span[0]])), span[1]
			}
			if from = span[1]; span[0] == from && from < len(s) {
				from = len(s) - len(afterRune(s[from:]))
			}
		}
		items = pushValue(a, items, record.Text(s[start:]))
		for s != "" && len(items) > 0 && items[len(items)-1].Text() == "" {
			items = items[:len(items)-1]
		}
		return record.List(items), nil
	})
}

// pushValue is append, growing within the arena.
func pushValue(a *record.Arena, values []record.Value, v record.Value) []record.Value {
	if len(values) == cap(values) {
		values = append(a.Values(2*len(values)), values...)
	}
	return append(values, v)
}
