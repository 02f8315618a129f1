package sql

import (
	"maps"
	"slices"
	"strings"

	"sluice/internal/expr"
	"sluice/internal/suggest"
)

// call turns the functions that have keywords between their arguments into plain ones.
func (p *parser) call() *expr.Node {
	t := p.take()
	p.expect("(")
	n := expr.NewCall(t.offset, t.value)
	switch {
	case aggregates[n.Name] != "":
		return p.aggregate(n)
	case p.is(")"):
	case n.Name == "CAST":
		n = p.cast(t.offset)
	case n.Name == "TRY_CAST", n.Name == "SAFE_CAST":
		n = expr.NewCall(t.offset, "TRY", p.cast(t.offset))
	case n.Name == "TRIM":
		p.trim(n)
	case n.Name == "POSITION":
		needle := p.sum()
		p.expect("IN")
		n.Name, n.Args = "STRPOS", []*expr.Node{p.expression(), needle}
		if p.acceptArgument(n, "FROM") {
			n.Name = "LOCATE IN"
		}
	case n.Name == "EXTRACT":
		n.Name, n.Args = "DATE_PART", []*expr.Node{p.unit()}
		p.expect("FROM")
		n.Args = append(n.Args, p.expression())
	case n.Name == "TIMESTAMPADD", n.Name == "TIMESTAMPDIFF":
		n.Args = []*expr.Node{p.unit()}
		p.expect(",")
		n.Args = append(n.Args, p.expressions()...)
	default:
		n.Args = p.expressions()
		p.keywordArguments(n)
	}
	p.expect(")")
	return n
}

var roundsTime = map[string]string{"FLOOR": "DATE_TRUNC", "CEIL": "CEIL TO", "CEILING": "CEIL TO"}

func (p *parser) keywordArguments(n *expr.Node) {
	switch {
	case len(n.Args) > 1:
	case n.Name == "SUBSTRING", n.Name == "OVERLAY" && p.acceptArgument(n, "PLACING"):
		_ = p.acceptArgument(n, "FROM") && p.acceptArgument(n, "FOR")
	case roundsTime[n.Name] != "" && p.accept("TO"):
		n.Name, n.Args = roundsTime[n.Name], slices.Insert(n.Args, 0, p.unit())
	}
}

// acceptArgument reads one more argument of n, if keyword is next.
func (p *parser) acceptArgument(n *expr.Node, keyword string) bool {
	found := p.accept(keyword)
	if found {
		n.Args = append(n.Args, p.expression())
	}
	return found
}

// aggregates gives, for each name of an aggregate, the one that stands for it in the tree.
var aggregates = map[string]string{
	"COUNT": "COUNT", "SUM": "SUM", "AVG": "AVG", "MIN": "MIN", "MAX": "MAX", "ANY_VALUE": "ANY_VALUE",
	"STDDEV": "STDDEV_SAMP", "STDDEV_SAMP": "STDDEV_SAMP", "STDDEV_POP": "STDDEV_POP",
	"VARIANCE": "VAR_SAMP", "VAR_SAMP": "VAR_SAMP", "VAR_POP": "VAR_POP",
	"LISTAGG": "LISTAGG", "STRING_AGG": "LISTAGG", "COLLECT": "COLLECT", "ARRAY_AGG": "COLLECT",
	"EVERY": "EVERY", "BOOL_AND": "EVERY", "SOME": "SOME", "BOOL_OR": "SOME", "APPROX_COUNT_DISTINCT": "COUNT",
}

// What modifies an aggregate is a call too: one around its argument, and one around all of it.
const (
	distinctOf = "DISTINCT OF"
	filterOf   = "FILTER OF"
)

// aggregate parses what follows the opening parenthesis. COUNT(*) has no argument.
func (p *parser) aggregate(n *expr.Node) *expr.Node {
	if p.noAggregates != "" {
		p.note(expr.ErrorAt(n.Offset, "%s cannot stand in %s; an aggregate belongs in SELECT, HAVING or ORDER BY", n.Name, p.noAggregates))
	}
	distinct := p.accept("DISTINCT") || n.Name == "APPROX_COUNT_DISTINCT"
	if n.Name = aggregates[n.Name]; distinct || n.Name != "COUNT" || !p.accept("*") {
		p.quantifierAll()
		n.Args = append(n.Args, p.scalar("another aggregate"))
	}
	if distinct {
		n.Args[0] = expr.NewCall(n.Offset, distinctOf, n.Args[0])
	}
	if n.Name == "LISTAGG" && p.accept(",") {
		if p.peek().kind != text {
			p.expected("a separator in single quotes")
		}
		n.Args = append(n.Args, p.operand())
	}
	p.expect(")")
	if p.is("WITHIN") && p.ahead(1).names("GROUP") {
		p.fail(p.peek().offset, "WITHIN GROUP is not supported; values are listed in the order of their records")
	}
	if p.is("FILTER") && p.ahead(1).source == "(" {
		p.at += 2
		p.expect("WHERE")
		n = expr.NewCall(n.Offset, filterOf, n, p.scalar("FILTER"))
		p.expect(")")
	}
	if p.is("OVER") {
		p.fail(p.peek().offset, "OVER is not supported; for periods of time, use GROUP BY and the step's window option")
	}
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
	"VARCHAR": "VARCHAR", "CHAR": "VARCHAR", "CHARACTER": "VARCHAR", "STRING": "VARCHAR", "TEXT": "VARCHAR",
	"BIGINT": "BIGINT", "INTEGER": "BIGINT", "INT": "BIGINT", "SMALLINT": "BIGINT", "TINYINT": "BIGINT",
	"DOUBLE": "DOUBLE", "FLOAT": "DOUBLE", "REAL": "DOUBLE", "DECIMAL": "DECIMAL", "DEC": "DECIMAL", "NUMERIC": "DECIMAL",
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
	_ = p.accept("PRECISION") || p.accept("VARYING")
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
