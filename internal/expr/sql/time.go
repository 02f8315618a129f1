package sql

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/internal/expr"
	"sluice/internal/timefmt"
	"sluice/record"
)

// clocks are the functions that need no parentheses.
var clocks = wordSet("CURRENT_TIMESTAMP LOCALTIMESTAMP CURRENT_DATE CURRENT_TIME LOCALTIME")

func (p *parser) timeLiteral() *expr.Node {
	keyword, t := p.take(), p.take()
	example := map[string]string{"DATE": "2026-03-01", "TIMESTAMP": "2026-03-01 12:00:00"}[keyword.value]
	when, err := timefmt.ISO8601(t.value, timefmt.Defaults{})
	if err != nil || keyword.value == "DATE" && len(t.value) > len(example) {
		p.note(expr.ErrorAt(t.offset, "expected a %s that exists, written like '%s', not %s", strings.ToLower(keyword.value), example, t.source))
	}
	return expr.NewLiteral(keyword.offset, record.Time(when))
}

// unit reads a unit of time, bare or in quotes. The function that gets it checks it.
func (p *parser) unit() *expr.Node {
	t := p.peek()
	if t.kind != word && t.kind != text {
		p.expected("a unit such as HOUR")
	}
	return expr.NewLiteral(t.offset, record.Text(p.take().value))
}

// intervalOf is a call with a unit and a count. No value is an interval, so it
// lasts only until withIntervals meets the time that it is added to.
const intervalOf = "INTERVAL OF"

// intervalParts are the units that one literal may span, in order, each with
// the mark before it and how many of it make one of the unit before.
var intervalParts = []intervalPart{
	{"YEAR", "", 0}, {"MONTH", "-", 12}, {"DAY", "", 0}, {"HOUR", " ", 24}, {"MINUTE", ":", 60}, {"SECOND", ":", 60},
}

type intervalPart struct {
	unit, mark string
	per        int64
}

// isInterval tells the keyword from a field called interval.
func (p *parser) isInterval() bool {
	value := p.ahead(1)
	if value.source == "-" {
		value = p.ahead(2)
		return p.is("INTERVAL") && (value.kind == text || value.kind == number) && expr.IsTimeUnit(p.ahead(3).value)
	}
	return p.is("INTERVAL") && (value.kind == text || value.kind == number || value.source == "(" ||
		value.kind != symbol && !reserved[value.value] && expr.IsTimeUnit(p.ahead(2).value))
}

func (p *parser) interval() *expr.Node {
	offset := p.take().offset
	if p.accept("-") {
		return negative(offset, p.intervalBody(offset))
	}
	return p.intervalBody(offset)
}

func (p *parser) intervalBody(offset int) *expr.Node {
	t := p.peek()
	if t.kind != text {
		count := p.nested(p.operand)
		return expr.NewCall(offset, intervalOf, p.intervalUnit(), count)
	}
	p.take()
	value, unit, inQuotes := strings.Cut(t.value, " ") // as in '5 minutes'
	if unit = strings.ToUpper(unit); !inQuotes || !expr.IsTimeUnit(unit) {
		value, unit = t.value, p.intervalUnit().Value.Text()
	}
	last := unit
	if p.accept("TO") {
		last = p.intervalUnit().Value.Text()
	}
	count, last, ok := parseInterval(strings.TrimSpace(value), unit, last)
	if !ok {
		p.note(expr.ErrorAt(t.offset, "expected an interval written like '90' MINUTE or '1 12:30' DAY TO MINUTE, not %s", t.source))
	}
	return expr.NewCall(offset, intervalOf, expr.NewLiteral(t.offset, record.Text(last)), expr.NewLiteral(t.offset, record.Int(count)))
}

// intervalUnit skips a precision, as in DAY(3).
func (p *parser) intervalUnit() *expr.Node {
	if !expr.IsTimeUnit(p.peek().value) {
		p.expected("a unit such as HOUR")
	}
	unit := p.unit()
	if p.accept("(") {
		p.expressions()
		p.expect(")")
	}
	return unit
}

// parseInterval returns a literal that spans the units first to last as a count of one unit.
func parseInterval(s, first, last string) (count int64, unit string, ok bool) {
	s, minus := strings.CutPrefix(strings.TrimPrefix(s, "+"), "-")
	s, fraction, fractional := strings.Cut(s, ".")
	read := func(mark string, per int64) bool {
		rest, marked := strings.CutPrefix(s, mark)
		s = strings.TrimLeft(rest, "0123456789")
		n, err := strconv.ParseInt(rest[:len(rest)-len(s)], 10, 32)
		count = count*per + n
		return marked && err == nil && (mark == "" || n < per)
	}
	ok = read("", 0)
	at := slices.IndexFunc(intervalParts, func(part intervalPart) bool { return part.unit == first })
	for unit = first; ok && unit != last; unit = intervalParts[at].unit {
		if at++; at == 0 || at == len(intervalParts) || intervalParts[at].mark == "" {
			return 0, last, false
		}
		ok = read(intervalParts[at].mark, intervalParts[at].per)
	}
	if fractional {
		part, err := time.ParseDuration("0." + fraction + "s")
		count, unit, ok = count*1000+part.Milliseconds(), "MILLISECOND", ok && err == nil && strings.HasPrefix(unit, "SECOND")
	}
	if minus {
		count = -count
	}
	return count, unit, ok && s == ""
}

// withIntervals turns arithmetic on an interval into a TIMESTAMPADD, or into a
// longer interval. It returns any other operation as it is.
func withIntervals(n *expr.Node) *expr.Node {
	other, interval := n.Args[0], n.Args[1]
	if isCall(other, intervalOf) && n.Name != "-" {
		other, interval = interval, other
	}
	if !isCall(interval, intervalOf) {
		return n
	}
	switch n.Name {
	case "-":
		interval = negative(n.Offset, interval)
		fallthrough
	case "+":
		return expr.NewCall(n.Offset, "TIMESTAMPADD", interval.Args[0], interval.Args[1], other)
	case "*":
		interval.Args[1] = expr.NewCall(n.Offset, "*", interval.Args[1], other)
		return interval
	}
	return n
}

func negative(offset int, n *expr.Node) *expr.Node {
	if isCall(n, intervalOf) {
		return expr.NewCall(n.Offset, intervalOf, n.Args[0], negative(offset, n.Args[1]))
	}
	return expr.NewCall(offset, "MINUS OF", n)
}

func isCall(n *expr.Node, name string) bool { return n.Kind == expr.Call && n.Name == name }
