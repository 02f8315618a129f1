package sql

import (
	"slices"
	"strings"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/record"
)

func (p *parser) subscripts() *expr.Node {
	n := p.operand()
	for {
		switch offset := p.peek().offset; {
		case p.accept("["):
			n = expr.NewCall(offset, "ITEM OF", n, p.expression())
			p.expect("]")
		case p.accept("."):
			n = expr.NewCall(offset, "ITEM OF", n, expr.NewLiteral(offset, record.Text(p.name())))
		default:
			return n
		}
	}
}

func (p *parser) operand() *expr.Node {
	t := p.peek()
	switch {
	case t.kind == number:
		return expr.NewLiteral(t.offset, expr.ParseNumber(p.take().source))
	case t.kind == text:
		return expr.NewLiteral(t.offset, record.Text(p.take().value))
	case p.accept("NULL"):
		return expr.NewLiteral(t.offset, record.Value{})
	case p.accept("TRUE"), p.accept("FALSE"):
		return expr.NewLiteral(t.offset, record.Bool(t.value == "TRUE"))
	case p.accept("CASE"):
		return p.cases(t.offset)
	case p.accept("("):
		n := p.expression()
		p.expect(")")
		return n
	case p.is("SELECT"):
		p.fail(t.offset, "subqueries are not supported; put the inner query in a sql step before this one")
		return expr.NewLiteral(t.offset, record.Value{})
	case t.kind != quotedName && (t.kind != word || reserved[t.value]):
		p.expected("a field, a value or a function")
		return expr.NewLiteral(t.offset, record.Value{})
	}
	switch after := p.tokens[p.at+1]; {
	case p.isInterval():
		return p.interval()
	case after.source == "(" && t.kind == word:
		return p.call()
	case after.kind == text && (p.is("TIMESTAMP") || p.is("DATE")):
		return p.timeLiteral()
	case after.source == "[" && p.is("ARRAY"):
		p.at += 2
		n := expr.NewCall(t.offset, "ARRAY", p.expressions()...)
		p.expect("]")
		return n
	case t.kind == word && clocks[t.value]:
		return expr.NewCall(t.offset, p.take().value)
	}
	return p.field()
}

// field keeps a.b as one name, which a record resolves to the field "a.b" or to b within a.
func (p *parser) field() *expr.Node {
	if p.isTable() {
		p.at += 2
	}
	t := p.peek()
	n := &expr.Node{Kind: expr.Field, Offset: t.offset, Name: p.name(), Quoted: t.kind == quotedName}
	for p.accept(".") {
		n.Name, n.Quoted = n.Name+"."+p.name(), false
	}
	if lower := strings.ToLower(n.Name); slices.Contains(component.Builtins, lower) {
		n.Name = lower
	}
	return n
}

func (p *parser) cases(offset int) *expr.Node {
	n := expr.NewCall(offset, "CASE")
	if !p.is("WHEN") {
		n = expr.NewCall(offset, "CASE OF", p.expression())
	}
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		n.Args = append(n.Args, p.expression())
		p.expect("THEN")
		n.Args = append(n.Args, p.expression())
	}
	otherwise := expr.NewLiteral(offset, record.Value{})
	if p.accept("ELSE") {
		otherwise = p.expression()
	}
	p.expect("END")
	n.Args = append(n.Args, otherwise)
	return n
}
