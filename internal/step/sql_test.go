package step

import "testing"

func TestSQL(t *testing.T) {
	check := func(query, want string) {
		t.Helper()
		expect(t, `{"a":1,"b":"x","m":{"k":2}}`, want, asJSON, &SQL{Query: query})
	}
	check("SELECT b, a FROM FLOWFILE WHERE a = 1", `{"b":"x","a":1}`)
	check("SELECT a + 1 AS a, a b, a * 3, m.k, missing", `{"a":2,"b":1,"EXPR$2":3,"m.k":2,"missing":null}`)
	check("SELECT *, UPPER(b) AS b, 0 AS user", `{"a":1,"b":"X","m":{"k":2},"user":0}`)
	check("SELECT 0 AS m, f.* FROM flowfile f WHERE f.a < 2", `{"m":0,"a":1,"b":"x"}`)
	check("SELECT _time, _file AS file", `{"_time":"2026-03-01T12:00:00Z","file":"/logs/a.log"}`)
	check("SELECT b + 1 WHERE a = 2", "dropped")
	check("SELECT b + 1 AS c", `failed: computing c: field b: "x" is not a number`)

	check("SELECT a, b AS a", `error: there is already a column "a"; give this one another name with AS`)
	check("SELECT *, *", "error: * is already in the list")
	check("SELECT a AS _time", "error: _time is a built-in, and cannot be the name of a field")
	check("SELECT a FROM logs", "error: expected FLOWFILE, the only table, not logs")
	check("SELECT a, FROM FLOWFILE", "error: expected a field, a value or a function, not FROM")
	check("a = 1", "error: expected SELECT, not a")
	check("SELECT t FROM FLOWFILE CROSS JOIN UNNEST(FLOWFILE.tags) AS u(t)",
		"error: UNNEST is not supported; put a split step before this one, which makes a record of each item of a list")
	check("SELECT b, count(*) FROM FLOWFILE GROUP BY b",
		"error: this query needs to see many records, and here the input never ends; give it a window, as in sql: {query: 'SELECT ...', window: 1m}")
}

func TestSQLClosesTheShape(t *testing.T) {
	expect(t, `{}`, `error: no step before this one produces a field "b"; the choices are a`, asJSON, &SQL{Query: "SELECT a"}, &Where{"b = 1"})
	expect(t, "x", `{"message":"x","n":1}`, &SQL{Query: "SELECT *, LENGTH(message) AS n"})
}

func TestSelectStarPassesTheRecordItself(t *testing.T) {
	if r, out := processFields(t, &SQL{Query: "SELECT * FROM FLOWFILE WHERE a = 1"}, "a", "1"); out.Kept[0] != r {
		t.Error("SELECT * made a new record")
	}
	if _, out := processFields(t, &SQL{Query: "SELECT *, a || 'x' AS b"}, "a", "1"); out.Kept[0].JSON != "" {
		t.Error("a changed record would leave as the bytes that it came in")
	}
}
