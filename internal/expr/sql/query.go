// Package sql parses SQL, as NiFi's QueryRecord has it, into expr's tree, and
// prints it back. Its errors are component.TextErrors.
package sql

import (
	"strconv"
	"strings"

	"sluice/internal/expr"
)

// Query is a SELECT statement, a field for each clause.
type Query struct {
	Columns []Column
	Where   *expr.Node // nil if there is none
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
		return p.expression()
	})
}

// ParseQuery parses a SELECT statement.
func ParseQuery(s string) (*Query, error) { return parse(s, (*parser).query) }

const table = "FLOWFILE"

// unsupported holds the clauses of SQL that a query cannot have, by first word.
var unsupported = map[string]string{
	"GROUP": "GROUP BY", "HAVING": "HAVING", "ORDER": "ORDER BY", "LIMIT": "LIMIT", "OFFSET": "OFFSET", "FETCH": "FETCH",
	"UNION": "UNION", "JOIN": "JOIN", "CROSS": "JOIN", "INNER": "JOIN", "LEFT": "JOIN",
}

func (p *parser) query() *Query {
	q := new(Query)
	p.expect("SELECT")
	if p.is("DISTINCT") {
		p.refuse(p.take().offset, "DISTINCT")
	}
	p.tables = append(p.tables, p.findAlias())
	for more := true; more; more = p.accept(",") {
		q.Columns = append(q.Columns, p.column(len(q.Columns)))
	}
	if p.accept("FROM") {
		if t := p.peek(); !t.names(table) {
			p.expected(table + ", the only table")
		}
		p.take()
		p.alias()
	}
	if p.accept("WHERE") {
		q.Where = p.expression()
	}
	if t := p.peek(); t.kind == word && unsupported[t.value] != "" {
		p.fail(t.offset, notSupported, unsupported[t.value])
	}
	p.accept(";")
	return q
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
	if p.accept("AS") || t.kind == quotedName || t.kind == word && !reserved[t.value] && unsupported[t.value] == "" {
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
