package sql_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/expr/sql"
	"sluice/internal/step"
	"sluice/record"
)

// FuzzQuery checks that a statement is refused with a place in its text, or
// else prints as one that reads the same, and can be run.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{
		`SELECT f.*, CASE WHEN a IN (1, '2') THEN -b[1].c END "x" FROM flowfile f WHERE s NOT SIMILAR TO 'a%' ESCAPE '!'`,
		"SELECT DISTINCT s, COUNT(DISTINCT a) FILTER (WHERE a > 0) n GROUP BY 1 HAVING n > 0 ORDER BY n DESC NULLS LAST LIMIT 2 OFFSET 1",
		"SELECT LISTAGG(s, ';'), MIN(CEIL(_time - INTERVAL '1 2:03' DAY TO MINUTE TO HOUR)), window_end FETCH FIRST ROW ONLY",
		"SELECT RPATH(b, '/c[. > 1]'), TRIM(LEADING 'a' FROM s), POSITION('a' IN s FROM 2), TRY_CAST(s AS DECIMAL(3, 1)), ARRAY[a]",
	} {
		f.Add(seed)
	}
	fields := []record.Field{{Name: "a", Value: record.Int(1)}, {Name: "s", Value: record.Text("abc")}}
	fields = append(fields, record.Field{Name: "b", Value: record.List([]record.Value{record.Map(fields)})})
	f.Fuzz(func(t *testing.T, text string) {
		q, err := sql.ParseQuery(text)
		if err != nil {
			if at, ok := errors.AsType[*component.TextError](err); !ok || at.Offset < 0 || at.Offset > len(text) {
				t.Fatalf("the error has no place in the text: %v", err)
			}
			return
		}
		for _, window := range []time.Duration{0, time.Minute} {
			s, err := (&step.SQL{Query: text, Window: window, MaxGroups: 2}).Build(&component.Scope{Bounded: true, Shape: component.Shape{Open: true}})
			if err != nil {
				continue
			}
			// Printing adds parentheses, which count as depth, and no literal is infinite.
			printed := q.String()
			if again, err := sql.ParseQuery(printed); len(text) < 200 && !strings.Contains(printed, "INF") && (err != nil || again.String() != printed) {
				t.Fatalf("it prints as %s, which reads as %v (error %v)", printed, again, err)
			}
			r, out := &record.Record{Fields: fields, Origin: new(record.Origin)}, &component.Output{Arena: new(record.Arena)}
			s.Process([]*record.Record{r, r}, out)
			if stateful, ok := s.(component.Stateful); ok && stateful.Tick(time.Time{}, true, out) {
				t.Error("two records made more rows than one Tick sends")
			}
		}
	})
}
