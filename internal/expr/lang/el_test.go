package lang_test

import (
	"errors"
	"testing"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/el"
	"sluice/internal/expr/lang"
	"sluice/record"
)

func TestSelectorsSeeFieldsAndAttributes(t *testing.T) {
	r := pair("field", "other")
	r.Attributes = []record.Attribute{{Name: "a", Value: "hidden"}, {Name: "a2", Value: "attribute"}}
	e, err := lang.Template("${allMatchingAttributes('a.*'):join(',')}", openScope())
	if err != nil {
		t.Fatal(err)
	}
	if v, err := e.Eval(r, new(record.Arena)); v.Text() != "field,attribute" {
		t.Errorf("got %v, %v", v, err)
	}
}

func FuzzExpressionLanguage(f *testing.F) {
	for _, seed := range []string{
		"a $${b} ${a:replaceAll('(\\d)', '$1${b}'):padLeft(9, \"é\") # c\n}",
		"${allDelineatedValues(${a}, ','):plus(1.5):math('round'):toRadix(2, 8):join('-')}",
		"${b:jsonPathPut('$..x', 'k', null):jsonPath('$.x[?(@.k)]'):escapeJson():unescapeJson():hash('MD5')}",
		"${a:toDate('d,M,y', 'UTC'):plusDuration('1 month'):format('EEE z'):getDelimitedField(1, ' ')}",
		"${anyAttribute('a', 'b'):gt(${${a}:length()}):or(${getUri('a', null, 'h', 1, '/', '', ''):isEmpty()})}",
	} {
		f.Add(seed, "1,2,2026")
	}
	f.Fuzz(func(t *testing.T, text, a string) {
		tree, err := el.Parse(text)
		var e *expr.Expr
		if err == nil {
			e, err = expr.Compile(tree, expr.Any, expr.EL, openScope())
		}
		if err != nil {
			if at, ok := errors.AsType[*component.TextError](err); !ok || at.Offset < 0 || at.Offset > len(text) {
				t.Fatalf("%q: the error has no place in the text: %v", text, err)
			}
			return
		}
		r := pair(a, `{"x": {"y": [1, "2"]}}`)
		r.Origin = new(record.Origin)
		_, _ = e.Eval(r, new(record.Arena)) // it may fail, but must not panic
	})
}

// BenchmarkLanguages pairs conditions that mean the same. The two of a pair
// should cost the same, within 20%.
func BenchmarkLanguages(b *testing.B) {
	r := newRecord(b, `{"access": "write", "action": "write", "agent": "hdfs", "cliIP": "10.0.0.7", "enforcer": "ranger-acl",
		"repo": "prod_hdfs", "reqUser": "alice", "resource": "/data/sales/2026/part-0001", "result": 1, "size": "52400"}`)
	for _, c := range []struct{ name, sql, el string }{
		{"equals", "reqUser = 'alice'", "${reqUser:equals('alice')}"},
		{"differs", "reqUser <> 'hive'", "${reqUser:equals('hive'):not()}"},
		{"in", "access IN ('read', 'write')", "${access:in('read', 'write')}"},
		{"longIn", "reqUser IN ('a', 'b', 'c', 'd', 'e', 'alice')", "${reqUser:in('a', 'b', 'c', 'd', 'e', 'alice')}"},
		{"startsWith", "resource LIKE '/data/%'", "${resource:startsWith('/data/')}"},
		{"contains", "resource LIKE '%/sales/%'", "${resource:contains('/sales/')}"},
		{"gt", "size > 1024", "${size:gt(1024)}"},
		{"matches", `REGEXP_LIKE(resource, '^/data/\w+/\d+/.*$')`, `${resource:matches('/data/\w+/\d+/.*')}`},
		{
			"ranger", "repo = 'prod_hdfs' AND access = 'write' AND reqUser <> 'hive' AND result = 1",
			"${repo:equals('prod_hdfs'):and(${access:equals('write')}):and(${reqUser:equals('hive'):not()}):and(${result:equals(1)})}",
		},
	} {
		for _, side := range [][2]string{{"sql", c.sql}, {"el", c.el}} {
			b.Run(c.name+"/"+side[0], func(b *testing.B) {
				e, arena := condition(b, side[1]), new(record.Arena)
				b.ReportAllocs()
				for b.Loop() {
					arena.Reset()
					if holds, err := e.Holds(r, arena); !holds {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
