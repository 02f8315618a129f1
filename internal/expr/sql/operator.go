package sql

import (
	"slices"

	"sluice/internal/expr"
)

// The rules of this file run from the loosest binding to the tightest.

func (p *parser) expression() *expr.Node {
	return p.list("OR", func() *expr.Node { return p.list("AND", p.negation) })
}

// list keeps a run of one operator flat, so that its length is no depth.
func (p *parser) list(operator string, operand func() *expr.Node) *expr.Node {
	n := operand()
	if p.is(operator) {
		n = expr.NewCall(p.peek().offset, operator, n)
		for p.accept(operator) {
			n.Args = append(n.Args, operand())
		}
	}
	return n
}

// nested guards each rule by which the grammar recurses.
func (p *parser) nested(rule func() *expr.Node) *expr.Node {
	if p.depth++; p.depth > expr.MaxDepth {
		p.stop(expr.TooDeep(p.peek().offset))
	}
	n := rule()
	p.depth--
	return n
}

func (p *parser) negation() *expr.Node {
	if p.is("NOT") {
		return expr.NewCall(p.take().offset, "NOT", p.nested(p.negation))
	}
	n := p.predicate()
	for p.is("IS") {
		offset := p.take().offset
		negated := p.accept("NOT")
		switch {
		case p.is("NULL"), p.is("TRUE"), p.is("FALSE"):
			n = expr.NewCall(offset, "IS "+p.take().value, n)
		case p.accept("UNKNOWN"):
			n = expr.NewCall(offset, "IS NULL", n)
		case p.accept("DISTINCT"):
			p.expect("FROM")
			n = expr.NewCall(offset, "IS DISTINCT FROM", n, p.sum())
		default:
			p.expected("NULL, TRUE, FALSE or DISTINCT FROM")
		}
		n = negateIf(negated, n)
	}
	return n
}

func negateIf(negated bool, n *expr.Node) *expr.Node {
	if negated {
		return expr.NewCall(n.Offset, "NOT", n)
	}
	return n
}

var comparisons = []string{"=", "<>", "<", "<=", ">", ">="}

func (p *parser) predicate() *expr.Node {
	n := p.sum()
	if slices.ContainsFunc(comparisons, p.is) {
		t := p.take()
		return expr.NewCall(t.offset, t.value, n, p.sum())
	}
	offset := p.peek().offset
	negated := p.accept("NOT")
	switch {
	case p.accept("IN"):
		p.expect("(")
		n = expr.NewCall(offset, "IN", append([]*expr.Node{n}, p.expressions()...)...)
		p.expect(")")
	case p.accept("BETWEEN"):
		symmetric := !p.accept("ASYMMETRIC") && p.accept("SYMMETRIC")
		low := p.sum()
		p.expect("AND")
		if n = expr.NewCall(offset, "BETWEEN", n, low, p.sum()); symmetric {
			n.Name = "BETWEEN SYMMETRIC"
		}
	case p.is("LIKE"), p.is("ILIKE"):
		blind := p.take().value == "ILIKE"
		n = expr.NewCall(offset, "LIKE", n, p.sum())
		p.escape(n)
		for i, arg := range n.Args {
			if blind {
				n.Args[i] = expr.NewCall(arg.Offset, "LOWER", arg)
			}
		}
	case p.accept("SIMILAR"):
		p.expect("TO")
		n = expr.NewCall(offset, "SIMILAR TO", n, p.sum())
		p.escape(n)
	case p.accept("RLIKE"), p.accept("REGEXP"):
		n = expr.NewCall(offset, "REGEXP_LIKE", n, p.sum())
	case negated:
		p.expected("IN, BETWEEN, LIKE or SIMILAR TO")
	}
	return negateIf(negated, n)
}

func (p *parser) escape(n *expr.Node) {
	if p.accept("ESCAPE") {
		n.Args = append(n.Args, p.sum())
	}
}

func (p *parser) expressions() []*expr.Node {
	list := []*expr.Node{p.expression()}
	for p.accept(",") {
		list = append(list, p.expression())
	}
	return list
}

func (p *parser) sum() *expr.Node { return p.chain(p.product, "+", "-") }

// product has || too, as in Calcite.
func (p *parser) product() *expr.Node { return p.chain(p.signed, "*", "/", "%", "||") }

func (p *parser) chain(operand func() *expr.Node, operators ...string) *expr.Node {
	n := operand()
	for slices.ContainsFunc(operators, p.is) {
		switch t := p.take(); {
		case t.value == "%":
			n = expr.NewCall(t.offset, "MOD", n, operand())
		case t.value == "||" && n.Kind == expr.Call && n.Name == "||": // one buffer for all the pieces
			n.Args = append(n.Args, operand())
		default:
			n = withIntervals(expr.NewCall(t.offset, t.value, n, operand()))
		}
	}
	return n
}

func (p *parser) signed() *expr.Node {
	offset := p.peek().offset
	switch {
	case p.accept("+"):
		return p.nested(p.signed)
	case !p.accept("-"):
		return p.nested(p.subscripts)
	case p.peek().kind == number: // read with its sign, the digits stay exact
		return expr.NewLiteral(offset, expr.ParseNumber("-"+p.take().source))
	}
	return negative(offset, p.nested(p.signed))
}
