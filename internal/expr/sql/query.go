// Package sql parses SQL, as NiFi's QueryRecord has it, into expr's tree, and
// prints it back. Its errors are component.TextErrors.
package sql

import (
	"slices"
	"strconv"
	"strings"

	"sluice/internal/expr"
)

// Query is a SELECT statement, a field for each clause.
type Query struct {
	Distinct bool
	Columns  []Column
	Where    *expr.Node // nil if there is none
	GroupBy  []*expr.Node
	Having   *expr.Node // nil if there is none
	OrderBy  []Ordering
	Offset   int64
	Limit    int64 // NoLimit if there is none
}

// NoLimit is the Limit of a query that has none.
const NoLimit = -1

// Ordering is one entry of ORDER BY.
type Ordering struct {
	Tree       *expr.Node
	Descending bool
	NullsFirst bool
}

// Column is one entry of the SELECT list.
type Column struct {
	Offset int
	Tree   *expr.Node // nil for *
	Name   string     // its alias, else the field that it reads, else EXPR$ and its position
}

// ParseExpression parses an expression, such as what follows WHERE.
func ParseExpression(s string) (*expr.Node, error) {
	return parse(s, func(p *parser) *expr.Node {
		if p.is("SELECT") || p.is("WHERE") {
			p.fail(p.peek().offset, "expected only the condition, without %s", p.peek().value)
		}
		return p.scalar("a condition")
	})
}

// ParseQuery parses a SELECT statement.
func ParseQuery(s string) (*Query, error) { return parse(s, (*parser).query) }

const table = "FLOWFILE"

// clauses are the words that are no alias, since something else starts with them.
var clauses = wordSet("GROUP HAVING ORDER LIMIT OFFSET FETCH WINDOW UNION INTERSECT EXCEPT JOIN CROSS INNER LEFT RIGHT FULL NATURAL")

func (p *parser) query() *Query {
	q := &Query{Limit: NoLimit}
	p.expect("SELECT")
	if q.Distinct = p.accept("DISTINCT"); !q.Distinct {
		p.quantifierAll()
	}
	p.tables = append(p.tables, p.findAlias())
	for more := true; more; more = p.accept(",") {
		q.Columns = append(q.Columns, p.column(len(q.Columns)))
	}
	if p.accept("FROM") {
		p.from()
	}
	if p.accept("WHERE") {
		q.Where = p.scalar("WHERE")
	}
	if p.accept("GROUP") {
		p.expect("BY")
		for more := true; more; more = p.accept(",") {
			q.GroupBy = append(q.GroupBy, p.scalar("GROUP BY"))
		}
	}
	if p.accept("HAVING") {
		q.Having = p.expression()
	}
	if p.accept("ORDER") {
		p.expect("BY")
		for more := true; more; more = p.accept(",") {
			q.OrderBy = append(q.OrderBy, p.ordering())
		}
	}
	p.limits(q)
	if p.is("UNION") || p.is("INTERSECT") || p.is("EXCEPT") {
		p.fail(p.peek().offset, "%s is not supported; give each query a flow of its own, and send them to one sink", p.peek().value)
	}
	p.accept(";")
	return q
}

// quantifierAll skips an ALL that is the opposite of DISTINCT, and not a field.
func (p *parser) quantifierAll() {
	after := p.ahead(1)
	if after.source == "*" || after.kind != symbol && after.kind != end && !after.names("FROM") && !after.names("AS") {
		p.accept("ALL")
	}
}

func (p *parser) from() {
	if !p.peek().names(table) {
		p.expected(table + ", the only table")
	}
	p.take()
	p.alias()
	if !slices.ContainsFunc([]string{",", "JOIN", "CROSS", "INNER", "LEFT", "RIGHT", "FULL", "NATURAL"}, p.is) {
		return
	}
	if slices.ContainsFunc(p.tokens[p.at:], func(t token) bool { return t.names("UNNEST") }) {
		p.fail(p.peek().offset, "UNNEST is not supported; put a split step before this one, which makes a record of each item of a list")
	}
	p.fail(p.peek().offset, "joins are not supported; the lookup step adds fields from a table")
}

// scalar parses an expression in a place that sees one record at a time.
func (p *parser) scalar(place string) *expr.Node {
	outer := p.noAggregates
	p.noAggregates = place
	n := p.expression()
	p.noAggregates = outer
	return n
}

func (p *parser) ordering() Ordering {
	o := Ordering{Tree: p.expression()}
	o.Descending = !p.accept("ASC") && p.accept("DESC")
	o.NullsFirst = o.Descending // null is the highest value
	if p.accept("NULLS") {
		if o.NullsFirst = p.accept("FIRST"); !o.NullsFirst && !p.accept("LAST") {
			p.expected("FIRST or LAST")
		}
	}
	return o
}

func (p *parser) limits(q *Query) {
	p.limit(q)
	if p.accept("OFFSET") {
		q.Offset = p.count()
		_ = p.accept("ROWS") || p.accept("ROW")
		p.limit(q)
	}
}

func (p *parser) limit(q *Query) {
	switch {
	case q.Limit != NoLimit:
	case p.accept("LIMIT"):
		if !p.accept("ALL") {
			q.Limit = p.count()
		}
	case p.accept("FETCH"):
		if !p.accept("FIRST") && !p.accept("NEXT") {
			p.expected("FIRST or NEXT")
		}
		if q.Limit = 1; p.peek().kind == number {
			q.Limit = p.count()
		}
		if !p.accept("ROW") {
			p.expect("ROWS")
		}
		p.expect("ONLY")
	}
}

func (p *parser) count() int64 {
	n, err := strconv.ParseInt(p.peek().source, 10, 64)
	if err != nil {
		p.expected("a number of rows")
	}
	p.take()
	return n
}

// findAlias looks ahead for the table's alias, since the SELECT list uses it
// before FROM gives it.
func (p *parser) findAlias() string {
	ahead := *p
	for ahead.peek().kind != end {
		if ahead.take().value == "FROM" && ahead.peek().names(table) {
			ahead.take()
			if alias := ahead.alias(); alias != "" {
				return alias
			}
		}
	}
	return table
}

func (p *parser) column(position int) Column {
	c := Column{Offset: p.peek().offset}
	if p.isTable() && p.tokens[p.at+2].source == "*" {
		p.at += 2
	}
	if p.accept("*") {
		return c
	}
	c.Tree = p.expression()
	switch c.Name = p.alias(); {
	case c.Name != "":
	case c.Tree.Kind == expr.Field:
		c.Name = c.Tree.Name
	default:
		c.Name = "EXPR$" + strconv.Itoa(position)
	}
	return c
}

// alias returns "" if none is next.
func (p *parser) alias() string {
	t := p.peek()
	if p.accept("AS") || t.kind == quotedName || t.kind == word && !reserved[t.value] && !clauses[t.value] {
		if p.is("FROM") {
			p.expected("a name")
		}
		return p.name()
	}
	return ""
}

// isTable reports whether a qualifier such as FLOWFILE. is next.
func (p *parser) isTable() bool {
	for _, name := range p.tables {
		if p.peek().names(name) && p.tokens[p.at+1].source == "." {
			return true
		}
	}
	return false
}

func (t token) names(name string) bool {
	return (t.kind == word || t.kind == quotedName) && strings.EqualFold(t.value, name)
}
