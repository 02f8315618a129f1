package sql

import (
	"maps"
	"slices"
	"strings"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/suggest"
	"sluice/internal/timefmt"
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
	case t.kind != quotedName && (t.kind != word || reserved[t.value]):
		p.expected("a field, a value or a function")
		return expr.NewLiteral(t.offset, record.Value{})
	}
	switch after := p.tokens[p.at+1]; {
	case after.source == "(" && t.kind == word:
		return p.call()
	case after.kind == text && (p.is("TIMESTAMP") || p.is("DATE")):
		return p.timeLiteral()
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

func (p *parser) timeLiteral() *expr.Node {
	keyword, t := p.take(), p.take()
	example := map[string]string{"DATE": "2026-03-01", "TIMESTAMP": "2026-03-01 12:00:00"}[keyword.value]
	when, err := timefmt.ISO8601(t.value, timefmt.Defaults{})
	if err != nil || keyword.value == "DATE" && len(t.value) > len(example) {
		p.note(expr.ErrorAt(t.offset, "expected a %s that exists, written like '%s', not %s", strings.ToLower(keyword.value), example, t.source))
	}
	return expr.NewLiteral(keyword.offset, record.Time(when))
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

var aggregates = wordSet("COUNT SUM AVG MIN MAX")

// call turns the functions that have keywords between their arguments into plain ones.
func (p *parser) call() *expr.Node {
	t := p.take()
	p.expect("(")
	n := expr.NewCall(t.offset, t.value)
	switch {
	case aggregates[n.Name]:
		p.refuse(t.offset, "the aggregate "+n.Name)
		if p.accept("DISTINCT"); !p.accept("*") {
			n.Args = p.expressions()
		}
	case p.is(")"):
	case n.Name == "CAST":
		n = p.cast(t.offset)
	case n.Name == "TRIM":
		p.trim(n)
	case n.Name == "POSITION":
		needle := p.sum()
		p.expect("IN")
		n.Name, n.Args = "STRPOS", []*expr.Node{p.expression(), needle}
	default:
		n.Args = p.expressions()
		if n.Name == "SUBSTRING" && p.accept("FROM") {
			n.Args = append(n.Args, p.expression())
			if p.accept("FOR") {
				n.Args = append(n.Args, p.expression())
			}
		}
	}
	p.expect(")")
	return n
}

var trimSides = map[string]string{"BOTH": "TRIM", "LEADING": "LTRIM", "TRAILING": "RTRIM"}

// trim parses [[BOTH | LEADING | TRAILING] [characters] FROM] text.
func (p *parser) trim(n *expr.Node) {
	if t := p.peek(); t.kind == word && trimSides[t.value] != "" && p.tokens[p.at+1].kind != symbol {
		n.Name = trimSides[p.take().value]
	}
	if !p.is("FROM") {
		n.Args = p.expressions()
	}
	if p.accept("FROM") {
		n.Args = slices.Insert(n.Args, 0, p.expression())
	}
}

// types gives, for each name of a type, the one that stands for it in the tree.
var types = map[string]string{
	"VARCHAR": "VARCHAR", "CHAR": "VARCHAR", "STRING": "VARCHAR", "TEXT": "VARCHAR",
	"BIGINT": "BIGINT", "INTEGER": "BIGINT", "INT": "BIGINT", "SMALLINT": "BIGINT", "TINYINT": "BIGINT",
	"DOUBLE": "DOUBLE", "FLOAT": "DOUBLE", "REAL": "DOUBLE", "DECIMAL": "DECIMAL", "NUMERIC": "DECIMAL",
	"BOOLEAN": "BOOLEAN", "TIMESTAMP": "TIMESTAMP", "DATE": "DATE",
}

func (p *parser) cast(offset int) *expr.Node {
	operand := p.expression()
	p.expect("AS")
	t := p.peek()
	name := types[strings.ToUpper(p.name())]
	if name == "" {
		p.note(expr.ErrorAt(t.offset, "unknown type %s%s", t.source, suggest.Hint(t.source, slices.Sorted(maps.Keys(types)))))
	}
	p.accept("PRECISION")
	n := expr.NewCall(offset, "AS "+name, operand)
	if !p.accept("(") {
		return n
	}
	sizes := p.expressions()
	p.expect(")")
	switch name {
	case "VARCHAR":
		return expr.NewCall(offset, "LEFT", n, sizes[0])
	case "DECIMAL":
		return expr.NewCall(offset, "ROUND", append([]*expr.Node{n}, sizes[1:]...)...)
	}
	return n
}
