package schema

import (
	"os"
	"strings"
	"testing"

	"sluice/component"
	"sluice/internal/jsontext"
	"sluice/record"
)

func conform(t *testing.T, s *Schema, input string) string {
	t.Helper()
	arena := new(record.Arena)
	v, _, err := new(jsontext.Parser).Parse(input, arena)
	if err != nil {
		t.Fatal(err)
	}
	before := v.String()
	got, err := s.Conform(v, arena)
	if v.String() != before {
		t.Errorf("the input changed from %s to %s", before, v)
	}
	if err != nil {
		return err.Error()
	}
	return string(got.AppendJSON(nil))
}

func TestConform(t *testing.T) {
	check := func(schema, input, want string) {
		t.Helper()
		s, err := Parse(schema)
		if err != nil {
			t.Fatal(err)
		}
		if got := conform(t, s, input); got != want {
			t.Errorf("%s as %s\n got %s\nwant %s", input, schema, got, want)
		}
	}
	rec := func(fields string) string { return `{"type":"record","name":"r","fields":[` + fields + `]}` }
	const millis = `{"type":"long","logicalType":"timestamp-millis"}`
	const money = `{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}`

	check(`"long"`, `" 007 "`, `7`)
	check(`"long"`, `"-3"`, `-3`)
	check(`"long"`, `2.0`, `2`)
	check(`"long"`, `""`, `null`)
	check(`"long"`, `2.5`, `the schema expects a long, and this is 2.5`)
	check(`"int"`, `3000000000`, `the schema expects an int, and this is 3000000000`)
	check(`"double"`, `"3"`, `3.0`)
	check(`"double"`, `"-1e-3"`, `-1e-3`)
	check(`"boolean"`, `"TRUE"`, `true`)
	check(`"boolean"`, `"yes"`, `the schema expects a boolean, and this is "yes"`)
	check(`"string"`, `1.50`, `"1.50"`)
	check(`"string"`, `[1]`, `the schema expects a string, and this is [1]`)
	check(money, `"12345678901234567890.10"`, `12345678901234567890.10`)
	check(millis, `"1772366400123"`, `"2026-03-01T12:00:00.123Z"`)
	check(millis, `"2026-03-01 13:00:00+01:00"`, `"2026-03-01T12:00:00Z"`)
	check(millis, `9000000000000000000`, `the schema expects a timestamp, and this is 9000000000000000000`)
	check(`{"type":"int","logicalType":"date"}`, `1`, `"1970-01-02T00:00:00Z"`)
	check(`{"type":"enum","name":"e","symbols":["A","B"]}`, `"C"`, `the schema expects one of A, B, and this is "C"`)
	check(`{"type":"array","items":"int"}`, `"1"`, `[1]`)
	check(`{"type":"map","values":"int"}`, `{"a":"1"}`, `{"a":1}`)
	check(`["null","int","string"]`, `"1"`, `"1"`)
	check(`["int","boolean"]`, `"true"`, `true`)
	check(`["int","boolean"]`, `"x"`, `the schema expects an int or a boolean, and this is "x"`)
	check(`["int",{"type":"array","items":"int"}]`, `["1"]`, `[1]`)
	check(`[`+rec(`{"name":"a","type":"int"}`)+`,{"type":"record","name":"s","fields":[{"name":"b","type":"int"}]}]`, `{"b":"1"}`, `{"b":1}`)

	check(rec(`{"name":"a","type":"int"},{"name":"user-agent","type":"string"}`), `{"z":0,"user-agent":"x","a":"1"}`, `{"a":1,"user-agent":"x","z":0}`)
	check(rec(`{"name":"a","type":"int"}`), `{"a":1,"z":0}`, `{"a":1,"z":0}`)
	check(rec(`{"name":"a","type":"float","default":0.1},{"name":"b","type":"int"}`), `{}`, `{"a":0.1,"b":null}`)
	check(rec(`{"name":"a","type":"int","default":1},{"name":"b","type":["int","null"],"default":2}`), `{"a":null,"b":null}`, `{"a":1,"b":null}`)
	check(rec(`{"name":"a","type":`+money+`,"default":"\u00ff"}`), `{}`, `{"a":-0.01}`)
	check(rec(`{"name":"a","type":"int","aliases":["b","c"]}`), `{"c":3,"b":2}`, `{"a":2,"c":3}`)
	check(rec(`{"name":"n","type":"int"},{"name":"next","type":["null","r"]}`), `{"next":{"n":"2"}}`, `{"n":null,"next":{"n":2,"next":null}}`)
	check(rec(`{"name":"n","type":"int"},{"name":"all","type":{"type":"array","items":"r"}}`), `{"all":[{},{"n":"x"}]}`,
		`the schema expects an int in field "all[1].n", which holds "x"`)
}

func TestUntypedInput(t *testing.T) {
	s, err := Parse(`{"type":"record","name":"r","namespace":"n","fields":[{"name":"id","type":["int","string"]},{"name":"value","type":["null","r"]}]}`)
	if err != nil {
		t.Fatal(err)
	}
	s.Untyped, s.Content = true, "value"
	if got := conform(t, s, `{"id":"1"}`); got != `{"id":1,"value":null}` {
		t.Errorf("got %s", got)
	}
	if got := conform(t, s, `"x"`); !strings.Contains(got, "more than 512 deep") {
		t.Errorf("got %s", got)
	}
}

func TestLoad(t *testing.T) {
	const text = `{"type":"array","items":"int"}`
	env := component.Env{Dir: t.TempDir(), Schemas: map[string]component.Document{"inline": text, "filed": "a.avsc"}}
	if err := os.WriteFile(env.Path("a.avsc"), []byte("\ufeff"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, doc := range []component.Document{text, "a.avsc", "inline", "filed"} {
		if s, err := Load(doc, env); err != nil || s.JSON != text || s.Root.Items.Kind != Int {
			t.Errorf("%s: got %v, %v", doc, s, err)
		}
	}
	for doc, want := range map[component.Document]string{"inlin": `did you mean "inline"?`, `{"type":"lng"}`: "not a valid Avro schema"} {
		if _, err := Load(doc, env); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", doc, err, want)
		}
	}
}
