package lang_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"

	"sluice/component"
	"sluice/internal/expr"
	"sluice/internal/expr/lang"
	"sluice/internal/expr/sql"
	"sluice/record"
)

func openScope() *component.Scope {
	return &component.Scope{Flow: "flow", Shape: component.Shape{Open: true}}
}

func condition(t testing.TB, text string) *expr.Expr {
	t.Helper()
	e, err := lang.Condition(text, openScope())
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return e
}

func pair(a, b string) *record.Record {
	return &record.Record{Fields: []record.Field{{Name: "a", Value: record.Text(a)}, {Name: "b", Value: record.Text(b)}}}
}

func TestCondition(t *testing.T) {
	check := func(text, want string) {
		t.Helper()
		var got string
		if e, err := lang.Condition(text, openScope()); err != nil {
			got = describe(err)
		} else {
			got = fmt.Sprint(e.Holds(pair("1", "true"), new(record.Arena)))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%.80s\n got %s\nwant %s", text, got, want)
		}
	}
	check("a = 1 AND b", "true <nil>")
	check("missing = 1", "false <nil>")
	check(" ${b}\n", "true <nil>")
	check("${a # the first\n  :equals(1)\n}", "true <nil>")
	check("${a} = 1", "5: expected the condition to end here")
	check("${a:equals(1)", "0: expected a } to close this ${")
	check("${a:length()}", "4: expected true or false here, not a whole number")
	check("a\u00a0= 1", "1: this is a no-break space (U+00A0)")
	check("${a:\u00a0isNull()}", "4: this is a no-break space (U+00A0)")
	check("", "0: expected a field, a value or a function")
	check(strings.Repeat("a = 0 OR ", 5000)+"b", "true <nil>")

	const tooDeep, n = "nests more than 200 deep", 10000
	check(strings.Repeat("(", n), tooDeep)
	check(strings.Repeat("NOT ", n), tooDeep)
	check(strings.Repeat("- ", n), tooDeep)
	check(strings.Repeat("a + ", n)+"1 = 1", tooDeep)
	check(strings.Repeat("${", n)+"}", tooDeep)
	check("${b"+strings.Repeat(":not()", n)+"}", tooDeep)
}

func TestTemplateParts(t *testing.T) {
	parts, err := lang.TemplateParts("logs/$${x}/${_flow:toUpper()}-${a}", openScope())
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, p := range parts {
		if p.Expr != nil {
			p.Text = fmt.Sprint(p.Expr.Constant())
		}
		got = append(got, p.Text)
	}
	if want := "logs/${x}/|FLOW true|-| false"; strings.Join(got, "|") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestQueryPrints(t *testing.T) {
	const want = `SELECT *, a, b + (1 * c) AS "EXPR$2 x", UPPER(d) AS EXPR$3 FROM FLOWFILE WHERE NOT (a IS NULL)`
	for _, text := range []string{`select f.*, f.a, b+1*c "EXPR$2 x", upper(d) from flowfile as f where a is not null;`, want} {
		if q, err := sql.ParseQuery(text); err != nil || q.String() != want {
			t.Errorf("%s\n got %v, %v", text, q, err)
		}
	}
}

func randomText(random *rand.Rand, alphabet string, longest int) string {
	letters := []rune(alphabet)
	text := make([]rune, random.IntN(longest+1))
	for i := range text {
		text[i] = letters[random.IntN(len(letters))]
	}
	return string(text)
}

// The goroutines share one expression, and so the pattern that it remembers.
func TestLikeAgreesWithRegexp(t *testing.T) {
	like := condition(t, "a LIKE b")
	var workers sync.WaitGroup
	for seed := range uint64(4) {
		workers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 1))
			for range 2000 {
				text, pattern := randomText(random, "aé", 6), randomText(random, "aé%_", 5)
				want := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$").MatchString(text)
				if got, err := like.Holds(pair(text, pattern), new(record.Arena)); got != want || err != nil {
					t.Errorf("%q LIKE %q is %v, %v", text, pattern, got, err)
				}
			}
		})
	}
	workers.Wait()
}

func TestWholeNumbersCompareExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		x := new(big.Int).Lsh(big.NewInt(random.Int64N(5)-2), 50+random.UintN(20))
		y := new(big.Int).Add(x, big.NewInt(random.Int64N(5)-2))
		x.Add(x, big.NewInt(random.Int64N(5)-2))
		text := fmt.Sprintf("a %s %s", []string{"<", "=", ">"}[x.Cmp(y)+1], y)
		if holds, err := condition(t, text).Holds(pair(x.String(), ""), new(record.Arena)); !holds {
			t.Fatalf("%s does not hold for %s (error %v)", text, x, err)
		}
	}
}

func BenchmarkCondition(b *testing.B) {
	r := newRecord(b, `{"clientip": "10.0.0.1", "request": "/api/v1/users/42", "response": "503", "verb": "GET"}`)
	for _, text := range []string{
		"response >= 500", "${response:ge(500)}",
		"verb = 'GET' AND request LIKE '/api/%'", "${verb:equals('GET'):and(${request:startsWith('/api/')})}",
		`${request:replaceAll('\d+', 'N'):endsWith('N')}`,
	} {
		b.Run(text, func(b *testing.B) {
			e, arena := condition(b, text), new(record.Arena)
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
