//go:build integration

// Package hive tests that Spark takes what `sluice ddl` prints, and reads the rows back.
package hive

import (
	"fmt"
	"testing"

	"sluice/integration/python"
	"sluice/integration/server"
)

const config = `
sources:
  in: {type: file, paths: [in.json]}
flows:
  parsed: {from: in, steps: [json, time: {field: at, format: "yyyy-MM-dd'T'HH:mm:ssX"}], to: [declared, inferred]}
  words: {from: in, steps: [grok: '"host": "(?<from>[^"]+)"'], to: words}
sinks:
  declared:
    type: file
    path: it's here/dt=%Y-%m-%d/host=${host}/
    format: parquet
    schema:
      type: record
      name: web
      fields:
        - {name: host, type: string}
        - {name: select, type: int}
        - {name: at, type: {type: long, logicalType: timestamp-millis}}
        - {name: price, type: {type: bytes, logicalType: decimal, precision: 9, scale: 2}}
        - {name: tags, type: {type: array, items: string}}
        - {name: user, type: {type: map, values: long}}
        - {name: agent, aliases: [user-agent], type: ["null", string]}
  inferred: {type: file, path: inferred/dt=%Y-%m-%d/, format: parquet, compression: zstd}
  words: {type: file, path: words/, format: parquet}
`

const input = `{"host": "a/b", "select": 1, "at": "2027-01-01T23:59:59Z", "price": 1.25, "tags": ["x", "y"], "user": {"id": 7}}
{"host": "c", "select": 2, "at": "2027-01-02T00:00:00Z", "price": 2.5, "tags": ["z"], "user": {"id": 8, "age": 30}, "user-agent": "curl"}
`

const want = `{"select":1,"at":"2027-01-01T23:59:59.000Z","price":1.25,"tags":["x","y"],"user":{"id":7},"dt":"2027-01-01","host":"a/b"}
{"select":2,"at":"2027-01-02T00:00:00.000Z","price":2.50,"tags":["z"],"user":{"id":8,"age":30},"agent":"curl","dt":"2027-01-02","host":"c"}
{"host":"a/b","select":1,"price":1.25,"tags":["x","y"],"id":7,"dt":"2027-01-01"}
{"host":"c","select":2,"price":2.5,"tags":["z"],"id":8,"age":30,"user_agent":"curl","dt":"2027-01-02"}
{"from":"a/b"}
{"from":"c"}
`

func TestSparkReadsTheTables(t *testing.T) {
	dir := t.TempDir()
	server.WriteFile(t, dir, "in.json", input)
	file := server.WriteFile(t, dir, "sluice.yaml", config)
	server.Run(t, server.Sluice(t, "run", file, "--once"))
	statements := "CREATE DATABASE logs;\n"
	for _, table := range [][2]string{
		{"declared", "*"},
		{"inferred", "host, `select`, price, tags, user.id, user.age, user_agent, dt"},
		{"words", "*"},
	} {
		statements += server.Run(t, server.Sluice(t, "ddl", file, table[0], "--table", "logs."+table[0]))
		statements += fmt.Sprintf("SELECT to_json(struct(%s)) FROM logs.%s ORDER BY 1;\n", table[1], table[0])
	}
	spark := python.Interpreter(t, "pyspark==3.5.6")
	if got := python.Run(t, spark, "testdata/read.py", t.TempDir(), server.WriteFile(t, dir, "all.sql", statements)); got != want {
		t.Errorf("got:\n%s\nwant:\n%s\nfrom:\n%s", got, want, statements)
	}
}
