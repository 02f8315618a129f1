//go:build integration

package integration

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"time"

	"sluice/record"
)

// sqlGrammar gives, for each <symbol>, what it may become. Those before the
// blank entry end the recursion. Every operation has a column among its
// operands, since Calcite computes constant parts when it compiles, and an
// error there would take the whole statement with it.
//
// What it leaves out is listed in docs/sql.md, under the differences from Calcite.
var sqlGrammar = map[string][]string{
	"int": {"i", "j", "big", "FLOWFILE.I", `"j"`, "",
		"(<int> + <int?>)", "(<int?> - <int>)", "(<int> * <int?>)", "(<int> / <divisor>)", "(<int> + <int> * <int?> - <int?>)",
		"MOD(<int>, <divisor>)", "(- <int>)", "ABS(<int>)", "SIGN(<int>)", "FLOOR(<int>)", "ROUND(<int>, <places>)", "TRUNCATE(<int>, <places>)",
		"<count>", "<count>", "<count>", "CAST(digits AS BIGINT)", "CAST(CAST(<int> AS VARCHAR) AS BIGINT)",
		"EXTRACT(<part> FROM <time>)", "<partOf>(<time>)",
		"COALESCE(<int>, <int?>)", "NULLIF(<int>, <int?>)", "CASE WHEN <bool> THEN <int> ELSE <int?> END",
		"CASE <int> WHEN <small> THEN <int> WHEN <int> THEN <int?> END", "CASE <text> WHEN <word> THEN <int> ELSE <int?> END",
	},
	// Calcite computes these in 32 bits.
	"count": {"CAST(<count32> AS BIGINT)"},
	"count32": {"CHAR_LENGTH(<text>)", "CHARACTER_LENGTH(<text>)", "POSITION(<needle> IN <text>)", "POSITION(<needle> IN <text> FROM <position>)", "ASCII(<text>)",
		"TIMESTAMPDIFF(<fixed>, <time>, <time?>)", "CASE WHEN t <= w THEN TIMESTAMPDIFF(<calendar>, t, w) ELSE TIMESTAMPDIFF(<calendar>, w, t) END",
		"TIMESTAMPDIFF(<calendar>, <time>, TIMESTAMP '2040-02-29 12:00:00')"},
	"int?":     {"<int>", "<small>"},
	"divisor":  {"<int>", "2", "3", "-1", "7", "-10"},
	"small":    {"0", "1", "2", "3", "-1", "-7", "10", "100", "500"},
	"position": {"1", "2", "3", "5", "20"},
	"places":   {"0", "1", "2", "-1", "-2"},

	"float": {"x", "y", "",
		"(<float> + <float?>)", "(<float?> - <float>)", "(<float> * <float?>)", "(<float> / <float?>)", "(<float> * <int>)", "(<int> + <float>)",
		"(- <float>)", "ABS(<float>)", "FLOOR(<float>)", "CEIL(<float>)", "ROUND(<float>, <places>)", "TRUNCATE(<float>, <places>)",
		"CAST(<int> AS DOUBLE)", "CAST(digits AS DOUBLE)", "SQRT(ABS(<float>))",
		"COALESCE(<float>, <float?>)", "NULLIF(<float>, <float?>)", "CASE WHEN <bool> THEN <float> ELSE <float?> END",
	},
	"float?": {"<float>", "<float>", "5e-1", "2e0", "-1.25e2", "1e-3"},
	// The last digit of these differs between libraries, so nothing is computed from them.
	"inexact": {"<curve>(<float>)", "<curve>(<float>)", "POWER(<float>, <small>)", "ATAN2(ABS(<float>), <small>)"},
	// Within another operation, Calcite may lose the length of a cast, and
	// the last digits of a huge whole float would show.
	"outermost": {"CAST(<text> AS VARCHAR(3))", "CAST(<float> AS BIGINT)", "<any>"},
	"curve":     {"SQRT", "EXP", "LN", "LOG10", "CBRT", "SIN", "COS", "TAN", "COT", "ASIN", "ACOS", "ATAN", "DEGREES", "RADIANS"},

	"text": {"s", "u", "S", "",
		"(<text> || <text?>)", "(<word> || <text> || <text?>)", "UPPER(<text>)", "LOWER(<text>)", "INITCAP(<text>)", "TRIM(<text>)",
		"TRIM(<side> <letter> FROM <text>)", "REPLACE(<text>, <text?>, <text?>)",
		"SUBSTRING(<text> FROM <small>)", "SUBSTRING(<text> FROM <small> FOR <position>)", "SUBSTRING(<text>, CAST(j AS INTEGER), CAST(i AS INTEGER))",
		"OVERLAY(<text> || 'wxyz' PLACING <text?> FROM <near>)", "OVERLAY(<text> || 'wxyz' PLACING <text?> FROM <near> FOR <near>)",
		"CAST(<int> AS VARCHAR)", "JSON_VALUE(doc, <jsonPath>)",
		"COALESCE(<text>, <text?>)", "NULLIF(<text>, <text?>)", "CASE WHEN <bool> THEN <text> ELSE <text?> END",
	},
	"text?":    {"<text>", "<word>"},
	"word":     {"''", "'a'", "'b'", "'ab'", "'abc'", "'A'", "'é'", "'it''s'", "'%'", "'GET'"},
	"needle":   {"s", "u", "<word>"},
	"near":     {"1", "1", "2", "3"},
	"letter":   {"'a'", "'b'", "' '", "'é'"},
	"side":     {"BOTH", "LEADING", "TRAILING"},
	"jsonPath": {"'$.a'", "'$.b'", "'$.b[0]'", "'lax $.c.d'", "'strict $.c.d'", "'$.none'"},

	"time": {"t", "w", "",
		"(<time> + <interval>)", "(<time> - <interval>)", "(<interval> + <time>)", "(<time> + <position> * <interval>)",
		"FLOOR(<time> TO <unit>)", "CEIL(<time> TO <unit>)", "TIMESTAMPADD(<unit>, <small>, <time>)",
		"CAST(CAST(<time> AS DATE) AS TIMESTAMP)", "CAST(LAST_DAY(<time>) AS TIMESTAMP)", "CAST(stamp AS TIMESTAMP)",
		"COALESCE(<time>, <time?>)", "CASE WHEN <bool> THEN <time> ELSE <time?> END",
	},
	"time?": {"<time>", "TIMESTAMP '2024-02-29 12:00:00'", "TIMESTAMP '2026-01-01 00:00:00'"},
	"interval": {"INTERVAL '1' DAY", "INTERVAL '90' MINUTE", "INTERVAL '-3' HOUR", "INTERVAL '1' MONTH", "INTERVAL '2' YEAR", "INTERVAL '1.5' SECOND",
		"INTERVAL '1-6' YEAR TO MONTH", "INTERVAL '1 02:30' DAY TO MINUTE", "INTERVAL '10:15:30.25' HOUR TO SECOND", "INTERVAL '400' DAY(3)", "INTERVAL -'45' SECOND"},
	"unit":     {"SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"},
	"fixed":    {"MINUTE", "HOUR", "DAY", "WEEK"},
	"calendar": {"MONTH", "QUARTER", "YEAR"},
	"part":     {"<unit>", "<unit>", "DOW", "DOY", "ISODOW", "ISOYEAR", "EPOCH", "MILLISECOND", "MICROSECOND", "DECADE", "CENTURY", "MILLENNIUM"},
	"partOf":   {"YEAR", "QUARTER", "MONTH", "WEEK", "DAYOFYEAR", "DAYOFMONTH", "DAYOFWEEK", "HOUR", "MINUTE", "SECOND"},

	"bool": {"b", "(i <order> <small>)", "(s <order> <word>)", "",
		"(<int> <order> <int?>)", "(<float> <order> <float?>)", "(<float> <order> i)", "(<text> <order> <text?>)", "(<time> <order> <time?>)",
		"(<bool> = <bool>)", "(digits <order> COALESCE(<int>, 0))",
		"(<bool> AND <bool>)", "(<bool> OR <bool>)", "(NOT <bool>)", "(<bool> OR NOT <bool> AND <bool>)",
		"(<bool> IS <not> <truth>)", "(<any> IS <not> NULL)", "(<int> IS <not> DISTINCT FROM <int?>)", "(<text> IS <not> DISTINCT FROM <text?>)",
		"(<int> <not> IN (<small>, <small>, <int?>))", "(<int> <not> IN (<small>, NULL))", "(<text> <not> IN (<word>, <word>, <word>, <word>, <word>))",
		"(<int> <not> BETWEEN <int?> AND <int?>)", "(<int> <not> BETWEEN SYMMETRIC <int?> AND <int?>)", "(<text> <not> BETWEEN <text?> AND <text?>)",
		"(<text> <not> LIKE '<like><like><like>')", "(<text> <not> LIKE '<like>!%<like>' ESCAPE '!')", "(<text> LIKE <text>)",
		"(<text> <not> SIMILAR TO '<similar><similar><similar>')", "(<text> SIMILAR TO '<similar>!%<similar>' ESCAPE '!')",
	},
	"order":   {"=", "<>", "<", "<=", ">", ">="},
	"not":     {" ", "NOT"},
	"truth":   {"TRUE", "FALSE", "UNKNOWN"},
	"like":    {"%", "%", "%", "_", "a", "b", "ab", "é", "."},
	"similar": {"%", "%", "%", "_", "a", "b+", "c?", "(a|b)*", "(ab|GET)", "[a-c]", "[^a]", "[[:ALPHA:]]+", "[[:DIGIT:]]{1,2}", "."},
	"any":     {"<int>", "<float>", "<text>", "<time>", "<bool>"},
	"value":   {"<any>", "<any>", "<any>", "<int>", "<text>", "<bool>", "<bool>", "<time>", "<any>", "<inexact>", "<outermost>"},

	"key": {"i", "j", "s", "u", "b", "x", "t", "MOD(i, 3)", "UPPER(s)", "CHAR_LENGTH(u)", "(x > y)", "FLOOR(t TO YEAR)"},
	"aggregate": {"COUNT(*)", "COUNT(<distinct><key>)", "SUM(<distinct><measure>)", "AVG(<distinct><measure>)", "MIN(<key>)", "MAX(<key>)", "MAX(big)",
		"<spread>(y)", "EVERY(b)", "SOME(i > 2)"},
	"measure":  {"i", "j", "y", "i * j", "i + y", "CAST(j AS DOUBLE)"},
	"distinct": {" ", " ", "DISTINCT "},
	"spread":   {"STDDEV_POP", "STDDEV_SAMP", "VAR_POP", "VAR_SAMP", "STDDEV", "VARIANCE"},
	"filter":   {" ", " ", " FILTER (WHERE <bool>)"},
	"where":    {" ", " WHERE <bool>", " WHERE <bool> IS NOT FALSE"},
	"having":   {" ", " HAVING COUNT(*) <order> 2", " HAVING SUM(<measure>) > <small> OR MIN(s) IS NULL"},
	"sense":    {" ", " ASC", " DESC", " NULLS FIRST", " DESC NULLS LAST", " ASC NULLS LAST", " DESC NULLS FIRST"},
	"limit": {" ", " LIMIT <position>", " LIMIT 0", " LIMIT <position> OFFSET <position>", " OFFSET <position> ROWS",
		" FETCH FIRST <position> ROWS ONLY", " OFFSET 1 ROW FETCH NEXT <position> ROWS ONLY"},
}

var sqlSymbol = regexp.MustCompile(`<[a-zA-Z0-9?]+>`)

type sqlGenerator struct{ *rand.Rand }

// expand replaces every symbol of form. Depth is how many operations may nest.
func (g sqlGenerator) expand(form string, depth int) string {
	return sqlSymbol.ReplaceAllStringFunc(form, func(symbol string) string {
		choices, below := sqlGrammar[symbol[1:len(symbol)-1]], depth
		for blank, choice := range choices {
			switch {
			case choice != "":
			case depth == 0 || depth < sqlDepth && g.IntN(3) == 0:
				choices = choices[:blank]
			default:
				choices, below = choices[blank+1:], depth-1
			}
		}
		return g.expand(choices[g.IntN(len(choices))], below)
	})
}

const sqlDepth = 3

// query returns a statement whose rows have one right order.
func (g sqlGenerator) query() string {
	first, second := g.expand("<key>", 0), g.expand("<key>", 0)
	var form string
	switch g.IntN(6) {
	case 0:
		form = "SELECT id, <any> AS v FROM FLOWFILE<where> ORDER BY $first<sense>, $second<sense>, id<sense><limit>"
	case 1:
		form = "SELECT DISTINCT $first AS k, $second AS l FROM FLOWFILE<where> ORDER BY k<sense>, 2<sense><limit>"
	case 2:
		form = "SELECT <aggregate><filter> AS m, <aggregate> AS n, LISTAGG(u, '+') AS l FROM FLOWFILE<where><having>"
	case 3:
		form = "SELECT $first AS k, $second AS l, <aggregate><filter> AS m FROM FLOWFILE<where> GROUP BY $first, $second<having> ORDER BY 1<sense>, l<sense><limit>"
	default:
		form = "SELECT $first AS k, COUNT(*) + 1 AS n, <aggregate><filter> AS m, <aggregate> AS o FROM FLOWFILE<where> GROUP BY $first<having> ORDER BY n<sense>, k<sense><limit>"
	}
	return g.expand(strings.NewReplacer("$first", first, "$second", second).Replace(form), 1)
}

type sqlColumn struct {
	name, kind string
	values     []record.Value
}

func sqlValues[T any](value func(T) record.Value, all ...T) []record.Value {
	values := []record.Value{{}}
	for _, v := range all {
		values = append(values, value(v))
	}
	return values
}

func sqlTime(text string) record.Value {
	t, err := time.Parse(time.DateTime, text)
	if err != nil {
		panic(err)
	}
	return record.Time(t)
}

var sqlColumns = []sqlColumn{
	{"i", "BIGINT", sqlValues(record.Int, 0, 1, 2, 3, -1, -7, 10, 500)},
	{"j", "BIGINT", sqlValues(record.Int, 0, 1, 2, 4, -2, 15, 250)},
	{"big", "BIGINT", sqlValues(record.Int, math.MaxInt64, math.MinInt64, 1<<53+1, 1<<31, -1<<31, 1e12, 5, -55)},
	{"x", "DOUBLE", sqlValues(record.Float, 0, 0.5, -0.5, 1, 2.5, -2.5, 1.005, 0.1, 1e15, -1e-9, 1234.5678)},
	{"y", "DOUBLE", sqlValues(record.Float, 0, 0.25, 2, -1.5, 3, 100)},
	{"s", "VARCHAR", sqlValues(record.Text, "", "a", "ab", "abc", "A", " a b ", "GET", "50%", "a_b.c", "éa É", "it's", "aab 1x")},
	{"u", "VARCHAR", sqlValues(record.Text, "", "a", "b", "ab", "%", "a%", "_b", "é")},
	{"digits", "VARCHAR", sqlValues(record.Text, "0", "1", "-7", "500", " 10 ", "+3", "007", "x1")},
	{"stamp", "VARCHAR", sqlValues(record.Text, "2026-03-01 12:00:00", "2024-02-29 23:59:59", "2025-12-31", "soon")},
	{"doc", "VARCHAR", sqlValues(record.Text, `{"a":1,"b":["x"]}`, `{"a":"v","c":{"d":true}}`, `{"a":null,"b":2}`, "{")},
	{"b", "BOOLEAN", sqlValues(record.Bool, true, false)},
	{"t", "TIMESTAMP", sqlValues(sqlTime, "2024-02-29 12:00:00", "2026-01-01 00:00:00", "2025-12-31 23:59:59.999", "2026-01-31 08:30:15.250",
		"2026-03-01 00:00:00", "2021-01-03 10:00:00", "2000-12-31 00:00:01", "2024-12-30 18:45:00")},
	{"w", "TIMESTAMP", sqlValues(sqlTime, "2024-03-31 12:00:00", "2026-01-01 00:00:00", "2025-02-28 06:00:00.500", "2026-07-04 23:00:00")},
}

// table returns rows in which every value of every column occurs.
func (g sqlGenerator) table(size int) []*record.Record {
	rows := make([]*record.Record, size)
	for i := range rows {
		rows[i] = &record.Record{Fields: []record.Field{{Name: "id", Value: record.Int(int64(i))}}}
	}
	for _, c := range sqlColumns {
		for i, place := range g.Perm(size) {
			rows[i].Fields = append(rows[i].Fields, record.Field{Name: c.name, Value: c.values[place%len(c.values)]})
		}
	}
	return rows
}
