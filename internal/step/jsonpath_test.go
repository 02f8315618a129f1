package step

import "testing"

func TestJSONPath(t *testing.T) {
	paths := func(field string, pairs ...string) *JSONPath {
		return &JSONPath{Fields: textPairs(pairs...), Field: field}
	}
	expect(t, `[1,2]`, `{"message":"[1,2]","n":2,"all":[1,2]}`, paths("", "n", "$.length()", "all", "$[*]"))
	expect(t, `{"a":{"b":null}}`, `{"a":{"b":null},"b":null}`, asJSON, paths("", "b", "$.a.b", "c", "$.a.c", "d", "$..d"))
	expect(t, `{"a":[],"b":1}`, `{"a":1,"b":[]}`, asJSON, paths("", "a", "b", "b", "a"))
	expect(t, `{"message":"hi"}`, `{"message":"hi","m":"hi"}`, asJSON, paths("", "m", "$.message"))
	expect(t, `{"a":"{\"x\":1.50}"}`, `{"a":"{\"x\":1.50}","x":1.50}`, asJSON, paths("a", "x", "$.x"))
	expect(t, `{"a":{"x":true}}`, `{"a":{"x":true},"x":true}`, asJSON, paths("a", "x", "$.x"))

	expect(t, `{"a":`, "failed: not valid JSON: expected a value at byte 6, but the text ends", paths("", "a", "$.a"))
	expect(t, `{}`, `failed: the record has no field "a"`, asJSON, paths("a", "x", "$.x"))
	expect(t, ` `, "dropped", paths("", "a", "$.a"))
	expect(t, `{}`, `error: expected "]", but the path ends`, paths("", "a", "$.a[0"))
	expect(t, `{}`, "error: _raw is a built-in, and cannot be the name of a field", paths("", "_raw", "$.a"))
}
