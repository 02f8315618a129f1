package jsonpath

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sluice/internal/regex"
	"sluice/internal/suggest"
	"sluice/record"
)

// A condition is the inside of a [?(...)], compiled.
type condition func(w *walker, item *record.Value) bool

// accepts runs a filter. If any part of it is void, all of it is false, even under a !.
func (w *walker) accepts(filter condition, item *record.Value) bool {
	outer := w.void
	w.void = false
	holds := w.spend() && filter(w, item) && !w.void
	w.void = outer
	return holds
}

// An operand is a path if that is set, and otherwise a constant.
type operand struct {
	path  *Path
	value record.Value
}

func (o *operand) get(w *walker, item *record.Value) (record.Value, bool) {
	if o.path == nil {
		return o.value, true
	}
	return w.read(o.path, item)
}

func (p *parser) operand() operand {
	if p.peek("@$") {
		return operand{path: p.path()}
	}
	return operand{value: p.literal()}
}

func (p *parser) or() condition  { return p.joined("||", true, p.and) }
func (p *parser) and() condition { return p.joined("&&", false, p.unary) }

// joined parses conditions of which the first with the decisive outcome settles all.
func (p *parser) joined(token string, decisive bool, next func() condition) condition {
	parts := []condition{next()}
	for p.accept(token) {
		parts = append(parts, next())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return func(w *walker, item *record.Value) bool {
		for _, part := range parts {
			if part(w, item) == decisive {
				return decisive
			}
		}
		return !decisive
	}
}

func (p *parser) unary() condition {
	p.nest()
	defer func() { p.depth-- }()
	switch {
	case p.accept("!"):
		inner := p.unary()
		return func(w *walker, item *record.Value) bool { return !inner(w, item) }
	case p.accept("("):
		inner := p.or()
		p.require(")")
		return inner
	}
	left := p.operand()
	if left.path != nil && p.peek(")&|") {
		return func(w *walker, item *record.Value) bool {
			v, found := left.get(w, item)
			return found && (left.path.Definite() || len(v.List()) > 0)
		}
	}
	p.skipSpace()
	start := p.at
	switch name := p.operator(); {
	case name == "":
		p.expected("an operator such as == or in")
	case name == "=~":
		return p.matches(left)
	case operators[name].test != nil:
		return comparison(left, operators[name], p.operand())
	default:
		p.fail(start, "unknown operator %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(operators))))
	}
	return nil
}

func (p *parser) operator() string {
	after := strings.TrimLeft(p.rest(), "<>=!~")
	if len(after) == len(p.rest()) {
		after = strings.TrimLeftFunc(after, isLetter)
	}
	name := p.text[p.at : len(p.text)-len(after)]
	p.at += len(name)
	return strings.ToLower(name)
}

func isLetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }

// An operator's test is false if either side is missing; negation comes after that.
type operator struct {
	test    func(x, y record.Value) bool
	negated bool
	lists   int // how many of its sides must be lists, counting from the right
}

var operators = map[string]operator{
	"==": {test: equal}, "!=": {test: equal, negated: true},
	"===": {test: identical}, "!==": {test: identical, negated: true},
	"<": ordered(-1, -1), "<=": ordered(-1, 0), ">": ordered(1, 1), ">=": ordered(0, 1),
	"in": {test: in, lists: 1}, "nin": {test: in, negated: true, lists: 1},
	"contains": {test: contains},
	"subsetof": sets(func(x, y []record.Value) bool { return shared(x, y) == len(x) }),
	"anyof":    sets(func(x, y []record.Value) bool { return shared(x, y) > 0 }),
	"noneof":   sets(func(x, y []record.Value) bool { return shared(x, y) == 0 }),
	"size": {test: func(x, y record.Value) bool {
		n, ok := size(x)
		return ok && isNumber(y) && int(float(y)) == n
	}},
	"empty": {test: func(x, y record.Value) bool {
		n, ok := size(x)
		return (ok || x.Kind() == record.KindMap) && y.Kind() == record.KindBool && y.Bool() == (n+len(x.Map()) == 0)
	}},
}

func comparison(left operand, op operator, right operand) condition {
	return func(w *walker, item *record.Value) bool {
		x, hasX := left.get(w, item)
		y, hasY := right.get(w, item)
		if op.lists > 0 && isScalar(y) || op.lists > 1 && y.Kind() == record.KindList && isScalar(x) {
			w.void = true
		}
		w.steps += len(x.List()) * len(y.List())
		return (hasX && hasY && w.spend() && op.test(x, y)) != op.negated
	}
}

// matches parses the /pattern/flags after =~. It must match all of a value, or
// all of some item of a list.
func (p *parser) matches(left operand) condition {
	p.require("/")
	start := p.at
	for p.until(`\/`); p.touches(`\`) && p.rest() != ""; p.until(`\/`) {
		p.at++
	}
	pattern := p.text[start:p.at]
	p.require("/")
	if flags := p.until(" \t\r\n)&|"); flags != "" {
		pattern = "(?" + flags + ")" + pattern
	}
	re, err := regex.CompileWhole(pattern, regex.Java)
	if err != nil {
		p.fail(start, "in this pattern: %s", err.Error())
	}
	return func(w *walker, item *record.Value) bool {
		match := func(v record.Value) bool {
			if !isScalar(v) {
				v = record.Value{}
			}
			found, err := re.Match(w.arena.TextOf(v))
			w.err = cmp.Or(w.err, err)
			return found
		}
		v, _ := left.get(w, item)
		if v.Kind() == record.KindList {
			return slices.ContainsFunc(v.List(), match)
		}
		return match(v)
	}
}

func isScalar(v record.Value) bool { return v.Kind() != record.KindList && v.Kind() != record.KindMap }

func isNumber(v record.Value) bool { return v.Kind() == record.KindInt || v.Kind() == record.KindFloat }

func float(v record.Value) float64 { return v.Float() + float64(v.Int()) }

func compareNumbers(x, y record.Value) int {
	if x.Kind() == record.KindInt && y.Kind() == record.KindInt {
		return cmp.Compare(x.Int(), y.Int())
	}
	return cmp.Compare(float(x), float(y))
}

// equal gives the right side the type of the left, if one is text and one a number.
func equal(x, y record.Value) bool {
	switch {
	case x.Kind() == record.KindText && isNumber(y):
		var digits [32]byte
		return x.Text() == string(y.AppendText(digits[:0]))
	case isNumber(x) && y.Kind() == record.KindText:
		if strings.Trim(y.Text(), "0123456789+-.eE") != "" || y.Text() == "" {
			return false // without the cost of an error
		}
		f, err := strconv.ParseFloat(y.Text(), 64)
		return err == nil && float(x) == f
	}
	return identical(x, y)
}

func identical(x, y record.Value) bool {
	switch {
	case isNumber(x) && isNumber(y):
		return compareNumbers(x, y) == 0
	case x.Kind() != y.Kind() || len(x.Map()) != len(y.Map()):
		return false
	}
	for _, f := range x.Map() {
		if i := record.IndexExact(y.Map(), f.Name); i < 0 || !identical(f.Value, y.Map()[i].Value) {
			return false
		}
	}
	return x.Text() == y.Text() && x.Bool() == y.Bool() && x.Time().Equal(y.Time()) && slices.EqualFunc(x.List(), y.List(), identical)
}

// ordered holds for two numbers or two texts whose comparison is from low to high.
func ordered(low, high int) operator {
	return operator{test: func(x, y record.Value) bool {
		var sign int
		switch {
		case isNumber(x) && isNumber(y):
			sign = compareNumbers(x, y)
		case x.Kind() == record.KindText && y.Kind() == record.KindText:
			sign = strings.Compare(x.Text(), y.Text())
		default:
			return false
		}
		return low <= sign && sign <= high
	}}
}

func in(x, list record.Value) bool {
	return slices.ContainsFunc(list.List(), func(item record.Value) bool { return equal(x, item) })
}

func contains(x, y record.Value) bool {
	if x.Kind() == record.KindText {
		return y.Kind() == record.KindText && strings.Contains(x.Text(), y.Text())
	}
	return in(y, x)
}

func sets(test func(x, y []record.Value) bool) operator {
	return operator{lists: 2, test: func(x, y record.Value) bool {
		return x.Kind() == record.KindList && y.Kind() == record.KindList && test(x.List(), y.List())
	}}
}

// shared counts the items of x that are in y.
func shared(x, y []record.Value) (n int) {
	for _, item := range x {
		if in(item, record.List(y)) {
			n++
		}
	}
	return n
}

// size measures a list, or text in UTF-16 units.
func size(v record.Value) (n int, ok bool) {
	for _, r := range v.Text() {
		if n++; r > 0xffff {
			n++
		}
	}
	return n + len(v.List()), v.Kind() == record.KindText || v.Kind() == record.KindList
}
