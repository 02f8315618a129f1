package lang_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/el"
	"sluice/internal/expr/sql"
	"sluice/record"
)

// A script in testdata has these lines, and comments that start with #:
//
//	record JSON              the record for what follows; any name may be used
//	fields NAME...           from here on, only these names may be used
//	sql TEXT  =>  RESULT     an expression
//	el TEXT  =>  RESULT      a template
//
// RESULT is the value as JSON, or "fails: reason" if the record fails, or
// "error OFFSET: message | ..." if the text does not compile.
type scriptCase struct {
	place, text, want string
	language          language
	record            *record.Record
	shape             component.Shape
}

type language struct {
	id    expr.Language
	parse func(string) (*expr.Node, error)
	print func(*expr.Node) string
}

var languages = map[string]language{
	"sql": {expr.SQL, sql.ParseExpression, sql.Print},
	"el":  {expr.EL, el.Parse, el.Print},
}

func readScripts(t *testing.T) (cases []scriptCase) {
	paths, _ := filepath.Glob("testdata/*.test")
	for _, path := range paths {
		script, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var c scriptCase
		for i, line := range strings.Split(string(script), "\n") {
			c.place = fmt.Sprintf("%s:%d", path, i+1)
			switch command, rest, _ := strings.Cut(line, " "); command {
			case "", "#":
			case "record":
				c.record, c.shape = newRecord(t, rest), component.Shape{Open: true}
			case "fields":
				c.shape = component.Shape{Fields: strings.Fields(rest)}
			default:
				var ok bool
				if c.language, ok = languages[command]; !ok {
					t.Fatalf("%s: unknown command %q", c.place, command)
				}
				c.text, c.want, _ = strings.Cut(rest, "  =>  ")
				cases = append(cases, c)
			}
		}
	}
	if len(cases) == 0 {
		t.Fatal("no scripts")
	}
	return cases
}

func newRecord(t testing.TB, object string) *record.Record {
	decoder := json.NewDecoder(strings.NewReader(object))
	decoder.UseNumber()
	var decoded any
	if err := decoder.Decode(&decoded); err != nil {
		t.Fatal(err)
	}
	return &record.Record{
		Fields: toValue(decoded).Map(),
		Time:   time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC),
		Origin: &record.Origin{Source: "src"},
	}
}

func toValue(decoded any) record.Value {
	switch v := decoded.(type) {
	case bool:
		return record.Bool(v)
	case string:
		return record.Text(v)
	case json.Number:
		return expr.ParseNumber(string(v)).Spelled(string(v))
	case []any:
		var items []record.Value
		for _, item := range v {
			items = append(items, toValue(item))
		}
		return record.List(items)
	case map[string]any:
		var fields []record.Field
		for _, name := range slices.Sorted(maps.Keys(v)) {
			fields = append(fields, record.Field{Name: name, Value: toValue(v[name])})
		}
		return record.Map(fields)
	}
	return record.Value{}
}

func (c scriptCase) compile() (*expr.Expr, error) {
	tree, err := c.language.parse(c.text)
	if err != nil {
		return nil, err
	}
	return expr.Compile(tree, expr.Any, c.language.id, &component.Scope{Flow: "flow", Shape: c.shape})
}

func (c scriptCase) result() string {
	e, err := c.compile()
	if err != nil {
		return "error " + describe(err)
	}
	v, err := e.Eval(c.record, new(record.Arena))
	if err != nil {
		return "fails: " + err.Error()
	}
	return string(v.AppendJSON(nil))
}

func describe(err error) string {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var each []string
		for _, err := range joined.Unwrap() {
			each = append(each, describe(err))
		}
		return strings.Join(each, " | ")
	}
	if at, ok := errors.AsType[*component.TextError](err); ok {
		return fmt.Sprintf("%d: %v", at.Offset, err)
	}
	return fmt.Sprint("no offset: ", err)
}

func TestScripts(t *testing.T) {
	for _, c := range readScripts(t) {
		if got := c.result(); got != c.want {
			t.Errorf("%s: %s\n got %s\nwant %s", c.place, c.text, got, c.want)
		}
	}
}

func TestEvalDoesNotAllocate(t *testing.T) {
	arena := new(record.Arena)
	for _, c := range readScripts(t) {
		e, err := c.compile()
		if err != nil || strings.HasPrefix(c.want, "fails") || usesPool(c.text) {
			continue
		}
		eval := func() {
			arena.Reset()
			_, _ = e.Eval(c.record, arena)
		}
		if n := testing.AllocsPerRun(20, eval); n > 0 {
			t.Errorf("%s: %s allocates %v times", c.place, c.text, n)
		}
	}
}

// usesPool picks out regular expressions, whose scratch space the race detector
// takes from its sync.Pool at random. The benchmarks show their allocations.
func usesPool(text string) bool {
	return slices.ContainsFunc([]string{"REGEXP", "replaceAll", "replaceBy", "find", "matches", "jsonPath", "isJson", "hash", "UUID5", "Matching", "Delineated"}, func(name string) bool { return strings.Contains(text, name) })
}

func sameTree(a, b *expr.Node) bool {
	return a.Kind == b.Kind && a.Name == b.Name && a.Subject == b.Subject &&
		a.Value.Kind() == b.Value.Kind() && a.Value.String() == b.Value.String() &&
		slices.EqualFunc(a.Args, b.Args, sameTree)
}

func TestPrintedTreesParseBack(t *testing.T) {
	for _, c := range readScripts(t) {
		tree, err := c.language.parse(c.text)
		if err != nil {
			continue
		}
		printed := c.language.print(tree)
		if again, err := c.language.parse(printed); err != nil || !sameTree(tree, again) {
			t.Errorf("%s: %s prints as %s, which is another tree (error %v)", c.place, c.text, printed, err)
		}
	}
}

// Each case is cut short, and loses each byte in turn, as a slip of the hand would have it.
func TestDamagedTextIsReportedInPlace(t *testing.T) {
	for _, c := range readScripts(t) {
		whole := c.text
		for i := range len(whole) {
			for _, c.text = range []string{whole[:i], whole[:i] + whole[i+1:]} {
				var offset int
				got := c.result()
				if _, err := fmt.Sscanf(got, "error %d:", &offset); strings.HasPrefix(got, "error") && (err != nil || offset > len(c.text)) {
					t.Errorf("%s: %s gives %s", c.place, c.text, got)
				}
			}
		}
	}
}

func TestEveryFunctionIsDocumented(t *testing.T) {
	for language, path := range map[expr.Language]string{expr.SQL: "docs/sql.md", expr.EL: "docs/expression-language.md"} {
		page, err := os.ReadFile("../../../" + path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range expr.Functions(language) {
			if !strings.Contains(string(page), "`"+name+"`") && !strings.Contains(string(page), "`"+name+"(") {
				t.Errorf("%s lacks %s", path, name)
			}
		}
	}
}
