package sql

import (
	"slices"
	"strconv"
	"strings"

	"sluice/internal/expr"
	"sluice/record"
)

// String returns a statement that parses to q.
func (q *Query) String() string {
	columns := make([]string, len(q.Columns))
	for i, c := range q.Columns {
		switch {
		case c.Tree == nil:
			columns[i] = "*"
		case c.Tree.Kind == expr.Field && c.Tree.Name == c.Name:
			columns[i] = Print(c.Tree)
		default:
			columns[i] = Print(c.Tree) + " AS " + printName(c.Name)
		}
	}
	s := "SELECT "
	if q.Distinct {
		s += "DISTINCT "
	}
	s += strings.Join(columns, ", ") + " FROM " + table
	if q.Where != nil {
		s += " WHERE " + Print(q.Where)
	}
	lead := " GROUP BY "
	for _, key := range q.GroupBy {
		s, lead = s+lead+Print(key), ", "
	}
	if q.Having != nil {
		s += " HAVING " + Print(q.Having)
	}
	lead = " ORDER BY "
	for _, o := range q.OrderBy {
		s, lead = s+lead+o.String(), ", "
	}
	if q.Limit != NoLimit {
		s += " LIMIT " + strconv.FormatInt(q.Limit, 10)
	}
	if q.Offset > 0 {
		s += " OFFSET " + strconv.FormatInt(q.Offset, 10)
	}
	return s
}

func (o Ordering) String() string {
	switch s := Print(o.Tree); {
	case o.Descending && o.NullsFirst:
		return s + " DESC"
	case o.Descending:
		return s + " DESC NULLS LAST"
	case o.NullsFirst:
		return s + " NULLS FIRST"
	default:
		return s
	}
}

var infix = append([]string{"AND", "OR", "+", "-", "*", "/", "||", "IS DISTINCT FROM"}, comparisons...)

// Print returns an expression that parses to n. An operator within another is
// in parentheses, which shows how the text was understood.
func Print(n *expr.Node) string {
	switch n.Kind {
	case expr.Literal:
		return printValue(n.Value)
	case expr.Field:
		return printName(n.Name)
	}
	args := make([]string, len(n.Args))
	for i, arg := range n.Args {
		if args[i] = Print(arg); isOperator(arg) && (isOperator(n) || n.Name == "ITEM OF") {
			args[i] = "(" + args[i] + ")"
		}
	}
	switch name := n.Name; {
	case slices.Contains(infix, name):
		return strings.Join(args, " "+name+" ")
	case strings.HasPrefix(name, "IS "):
		return args[0] + " " + name
	case strings.HasPrefix(name, "AS "):
		return "CAST(" + args[0] + " " + name + ")"
	case name == "NOT":
		return "NOT " + args[0]
	case name == "MINUS OF" && n.Args[0].Kind == expr.Literal:
		return "-(" + args[0] + ")"
	case name == "MINUS OF":
		return "-" + args[0]
	case name == "ITEM OF":
		return args[0] + "[" + args[1] + "]"
	case name == "IN":
		return args[0] + " IN (" + strings.Join(args[1:], ", ") + ")"
	case name == "BETWEEN", name == "BETWEEN SYMMETRIC":
		return args[0] + " " + name + " " + args[1] + " AND " + args[2]
	case name == "LIKE", name == "SIMILAR TO":
		return args[0] + " " + name + " " + strings.Join(args[1:], " ESCAPE ")
	case name == "LOCATE IN":
		return "POSITION((" + args[1] + ") IN " + args[0] + " FROM " + args[2] + ")"
	case name == "CEIL TO":
		return "CEIL(" + args[1] + " TO " + args[0] + ")"
	case name == intervalOf:
		return "INTERVAL (" + args[1] + ") " + n.Args[0].Value.Text()
	case name == "COUNT" && len(args) == 0:
		return "COUNT(*)"
	case name == distinctOf:
		return "DISTINCT " + args[0]
	case name == filterOf:
		return args[0] + " FILTER (WHERE " + args[1] + ")"
	case name == "CASE":
		return "CASE" + printCases(args)
	case name == "CASE OF":
		return "CASE " + args[0] + printCases(args[1:])
	}
	return n.Name + "(" + strings.Join(args, ", ") + ")"
}

func isOperator(n *expr.Node) bool {
	return n.Kind == expr.Call && (slices.Contains(infix, n.Name) || strings.HasPrefix(n.Name, "IS ") ||
		slices.Contains([]string{"NOT", "MINUS OF", "IN", "BETWEEN", "BETWEEN SYMMETRIC", "LIKE", "SIMILAR TO"}, n.Name))
}

func printCases(args []string) (s string) {
	for ; len(args) > 1; args = args[2:] {
		s += " WHEN " + args[0] + " THEN " + args[1]
	}
	return s + " ELSE " + args[0] + " END"
}

func printValue(v record.Value) string {
	switch v.Kind() {
	case record.KindNull:
		return "NULL"
	case record.KindText:
		return "'" + strings.ReplaceAll(v.Text(), "'", "''") + "'"
	case record.KindTime:
		return "TIMESTAMP '" + v.String() + "'"
	}
	return strings.ToUpper(v.String())
}

// contextual are the words that are names in most places, but not in all.
var contextual = wordSet("ALL ARRAY INTERVAL SYMMETRIC ASYMMETRIC BOTH LEADING TRAILING")

func printName(name string) string {
	upper := strings.ToUpper(name)
	if wordLength(name) == len(name) && expr.NumberLength(name) == 0 && !reserved[upper] && !clocks[upper] && !contextual[upper] {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
