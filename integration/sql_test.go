//go:build integration

package integration

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/integration/java"
	"sluice/internal/expr"
	"sluice/internal/expr/sql"
	"sluice/internal/step"
	"sluice/record"
)

const (
	sqlExpressions  = 10000
	sqlQueries      = 500
	sqlPerStatement = 25
	sqlRows         = 16
)

func TestSQLAgreesWithCalcite(t *testing.T) {
	g := sqlGenerator{rand.New(rand.NewPCG(4, 1))}
	table := g.table(sqlRows)
	expressions := sqlDifferent(sqlExpressions, func() string { return g.expand("<value>", sqlDepth) })
	queries := sqlDifferent(sqlQueries, g.query)

	outcomes := make(map[string]int)
	doubtful, _ := sqlCheck(t, table, expressions, sqlPerStatement, outcomes)
	// Calcite now and then gets a column wrong that it gets right alone.
	_, differences := sqlCheck(t, table, doubtful, 1, outcomes)
	for _, difference := range differences {
		t.Error(difference)
	}
	t.Logf("%d expressions on %d rows each, %d of them asked again alone: %v", len(expressions), len(table), len(doubtful), outcomes)

	answers := sqlAsk(t, table, "query\t"+strings.Join(queries, "\nquery\t")+"\n", len(queries))
	clear(outcomes)
	for i, query := range queries {
		ours, theirs := sqlStep(t, query)(table...), strings.FieldsFunc(answers[i], func(r rune) bool { return r == '\t' })
		outcome := "same rows"
		if len(ours) == 1 && ours[0][0] == 'E' {
			outcome = cmp.Or(sqlCompare(ours[0], append(theirs, ";")[0]), sqlOutOfRange(ours[0]))
			if outcome == "" && strings.HasPrefix(ours[0], "Ecomputing v:") && sqlCut.MatchString(query) {
				outcome = "Calcite skips a failing row beyond the limit"
			}
		} else if !slices.EqualFunc(ours, theirs, func(a, b string) bool { return sqlCompare(a, b) != "" }) {
			outcome = ""
		}
		if outcomes[outcome]++; outcome == "" {
			t.Errorf("%s\n    ours %v\n Calcite %v", query, ours, theirs)
		}
	}
	t.Logf("%d queries: %v", len(queries), outcomes)
}

// sqlAsk returns Calcite's answers to n questions.
func sqlAsk(t *testing.T, table []*record.Record, questions string, n int) []string {
	classpath := java.Classpath(t, "org.apache.calcite:calcite-core:1.42.0")
	answers := strings.Split(java.Run(t, classpath, "testdata/CalciteOracle.java", sqlDescribe(table)+questions), "\n")
	if len(answers)-1 != n {
		t.Fatalf("Calcite gave %d answers to %d questions", len(answers)-1, n)
	}
	return answers
}

// sqlCheck returns the expressions on which the two sides differ, and how. It
// counts the outcomes of the others.
func sqlCheck(t *testing.T, table []*record.Record, expressions []string, perStatement int, outcomes map[string]int) (differing, how []string) {
	var questions strings.Builder
	for batch := range slices.Chunk(expressions, perStatement) {
		questions.WriteString("values\t" + strings.Join(batch, "\t") + "\n")
	}
	answers := sqlAsk(t, table, questions.String(), len(expressions))
	for i, expression := range expressions {
		run, theirs := sqlStep(t, "SELECT "+expression), strings.Split(answers[i], "\t")
		if len(theirs) != len(table) {
			t.Fatalf("Calcite refuses %s: %s", expression, answers[i])
		}
		var found []string
		for row, r := range table {
			ours := run(r)[0]
			outcome := sqlCompare(ours, theirs[row])
			if outcome == "" {
				outcome = sqlIntended(t, expression, r, ours, theirs[row])
			}
			if outcome == "" {
				differing, found = append(differing, expression), nil
				how = append(how, fmt.Sprintf("%s\n    ours %s\n Calcite %s\n      on %s", expression, ours, theirs[row], record.Map(r.Fields)))
				break
			}
			found = append(found, outcome)
		}
		for _, outcome := range found {
			outcomes[outcome]++
		}
	}
	return differing, how
}

var sqlCut = regexp.MustCompile("LIMIT|OFFSET|FETCH")

func sqlDifferent(n int, next func() string) (all []string) {
	for seen := make(map[string]bool); len(all) < n; {
		if s := next(); !seen[s] {
			seen[s], all = true, append(all, s)
		}
	}
	return all
}

// sqlCompare says in which way two cells agree, or returns "".
func sqlCompare(ours, theirs string) string {
	x, _ := strconv.ParseFloat(ours[1:], 64)
	y, _ := strconv.ParseFloat(theirs[1:], 64)
	switch kinds := ours[:1] + theirs[:1]; {
	case kinds == "EE":
		return "both fail"
	case ours == theirs, kinds == "FF" && math.Abs(x-y) <= 1e-12*math.Abs(y):
		return "same"
	}
	return ""
}

// sqlIntended names the documented difference that explains two cells, or
// returns "". All but the first need a failure on one side.
func sqlIntended(t *testing.T, expression string, r *record.Record, ours, theirs string) string {
	if strings.HasPrefix(expression, "CAST(") && ours[0] == 'I' && len(ours) > 17 && sqlCompare("F"+ours[1:], "F"+theirs[1:]) != "" {
		return "a huge float casts exactly"
	}
	if ours[0] != 'E' && theirs[0] != 'E' {
		return ""
	}
	if reason := sqlOutOfRange(ours); reason != "" {
		return reason
	}
	if strings.Contains(expression, "OVERLAY") && strings.Contains(theirs, "StringIndexOutOfBounds") {
		return "OVERLAY past the end"
	}
	if strings.Contains(expression, "TIMESTAMPDIFF") && strings.HasSuffix(theirs, "out of range") {
		return "TIMESTAMPDIFF has 64 bits"
	}
	// Every operation is also generated outermost, where this excuses nothing.
	var operandFails func(*expr.Node) bool
	operandFails = func(n *expr.Node) bool {
		return slices.ContainsFunc(n.Args, func(arg *expr.Node) bool {
			return arg.Kind == expr.Call && (sqlStep(t, "SELECT "+sql.Print(arg))(r)[0][0] == 'E' || operandFails(arg))
		})
	}
	if tree, err := sql.ParseExpression(expression); err == nil && operandFails(tree) {
		return "one side skips a failing operand"
	}
	return ""
}

func sqlOutOfRange(ours string) string {
	switch {
	case ours[0] != 'E':
	case strings.HasSuffix(ours, "the result does not fit a 64-bit whole number"):
		return "overflow fails"
	case strings.HasSuffix(ours, "the result is not a finite number"):
		return "infinity and NaN fail"
	}
	return ""
}

func sqlDescribe(table []*record.Record) string {
	text := "columns\tid:BIGINT"
	for _, c := range sqlColumns {
		text += "\t" + c.name + ":" + c.kind
	}
	for _, r := range table {
		text += "\nrow"
		for _, f := range r.Fields {
			if f.Value.IsNull() {
				text += "\t\\N"
			} else {
				text += "\t" + sqlCell(f.Value)[1:]
			}
		}
	}
	return text + "\n"
}

// sqlCell writes a value as the Java side does.
func sqlCell(v record.Value) string {
	if v.Kind() == record.KindTime {
		return fmt.Sprint("T", v.Time().UnixMilli())
	}
	return string("NBIFS"[v.Kind()]) + v.String()
}

// sqlStep builds a query, and returns a function that runs it and yields its
// cells. If any record fails, so does the query, as it does in Calcite.
func sqlStep(t *testing.T, query string) func(...*record.Record) []string {
	s, err := (&step.SQL{Query: query}).Build(&component.Scope{Bounded: true, Shape: component.Shape{Open: true}})
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return func(in ...*record.Record) (cells []string) {
		out := &component.Output{Arena: new(record.Arena)}
		s.Process(in, out)
		for stateful, more := s.(component.Stateful); more; {
			more = stateful.Tick(time.Time{}, true, out)
		}
		if len(out.Failed) > 0 {
			return []string{"E" + out.Failed[0].Err.Error()}
		}
		for _, r := range out.Kept {
			for _, f := range r.Fields {
				cells = append(cells, sqlCell(f.Value))
			}
			cells = append(cells, ";")
		}
		return cells
	}
}
