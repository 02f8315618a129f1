//go:build integration

package integration

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/integration/java"
	"sluice/integration/python"
	"sluice/pipeline"
)

var formatsCompressions = []string{"none", "gzip", "snappy", "zstd"}

// formatsMixed has fields that come late, change their type, nest, and have awkward names.
const formatsMixed = `{"at":"2026-03-02T08:00:00.123456Z","n":1,"ratio":1,"status":200,"user-agent":"Köln","tags":["a",null],"geo":{"city":"x"}}
{"at":"1969-12-31T23:59:59Z","n":-9007199254740993,"ratio":0.5,"status":"-","tags":[],"geo":{"hops":[{"ms":3},{}]},"N":true}
`

const formatsSchema = `{"type":"record","name":"Sale","fields":[
	{"name":"id","type":"int"},
	{"name":"kind","type":{"type":"enum","name":"Kind","symbols":["buy","sell"]}},
	{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":20,"scale":2}},
	{"name":"weight","type":["float","null"]},
	{"name":"day","type":{"type":"int","logicalType":"date"}},
	{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},
	{"name":"labels","type":{"type":"map","values":"long"},"default":{}},
	{"name":"blob","type":["null","bytes"]},
	{"name":"either","type":["long","string"]}]}`

const formatsSales = `{"id":"7","kind":"sell","price":-123456789012345678.91,"weight":1.5,"day":"2026-03-02T00:00:00Z","at":1500,"labels":{"a":1},"blob":"hi","either":"x"}
{"id":8,"kind":"buy","price":2,"day":-1,"at":"2026-03-02T08:00:00Z","either":3}
`

// formatsWrite takes JSON lines through a pipe, and returns the file that it made.
func formatsWrite(t *testing.T, format, input string, settings map[string]string, steps ...pipeline.Step) string {
	t.Helper()
	var out bytes.Buffer
	o := pipeline.PipeOptions{
		In: strings.NewReader(input), Out: &out, Settings: map[string]string{"format": format},
		Steps: append([]pipeline.Step{{Name: "json"}}, steps...),
	}
	maps.Copy(o.Settings, settings)
	if summary, err := pipeline.Pipe(t.Context(), o); err != nil || summary.DeadLetters > 0 {
		t.Fatalf("%v, and %d records failed", err, summary.DeadLetters)
	}
	file := filepath.Join(t.TempDir(), "out."+format)
	if err := os.WriteFile(file, out.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func formatsWriteMixed(t *testing.T, format, compression string) string {
	t.Helper()
	return formatsWrite(t, format, formatsMixed, map[string]string{"compression": compression},
		pipeline.Step{Name: "sql", Value: `SELECT *, CAST("at" AS TIMESTAMP) AS "when" FROM FLOWFILE`}, pipeline.Step{Name: "remove", Value: "at"})
}

// formatsMany has enough different messages to outgrow a dictionary, over many pages and blocks.
func formatsMany() string {
	var lines strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&lines, `{"n":%d,"message":"request %[1]d was served","even":%t,"list":[%s]}`+"\n", i, i%2 == 0, `"a","b"`[:i%3*7/2])
	}
	return lines.String()
}

func formatsCompare(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got\n%.2000s\nwant\n%.2000s", what, got, want)
	}
}

const formatsMixedRows = `{"n":1,"ratio":1.0,"status":"200","user_agent":"Köln","tags":["a",null],"geo":{"city":"x","hops":null},"when":"2026-03-02T08:00:00.123456Z","N_2":null}
{"n":-9007199254740993,"ratio":0.5,"status":"-","user_agent":null,"tags":[],"geo":{"city":null,"hops":[{"ms":3},{"ms":null}]},"when":"1969-12-31T23:59:59Z","N_2":true}
`

func TestFormatsParquet(t *testing.T) {
	interpreter := python.Interpreter(t, "duckdb==2.0.1", "pyarrow==27.0.0")
	check := func(file, duckdbTypes, pyarrowTypes, rows string) {
		t.Helper()
		for reader, types := range map[string]string{"duckdb": duckdbTypes, "pyarrow": pyarrowTypes} {
			got := python.Run(t, interpreter, "testdata/read_parquet.py", reader, file)
			formatsCompare(t, reader, strings.ReplaceAll(got, "+00:00", "Z"), types+"\n"+rows)
		}
	}
	for _, compression := range formatsCompressions {
		check(formatsWriteMixed(t, "parquet", compression),
			`n BIGINT; ratio DOUBLE; status VARCHAR; user_agent VARCHAR; tags VARCHAR[]; geo STRUCT(city VARCHAR, hops STRUCT(ms BIGINT)[]); when TIMESTAMP WITH TIME ZONE; N_2 BOOLEAN`,
			`n int64; ratio double; status string; user_agent string; tags list<element: string>; geo struct<city: string, hops: list<element: struct<ms: int64>>>; when timestamp[us, tz=UTC]; N_2 bool`,
			formatsMixedRows)
	}
	check(formatsWrite(t, "parquet", formatsSales, map[string]string{"schema": formatsSchema}),
		`id INTEGER; kind VARCHAR; price DECIMAL(20,2); weight FLOAT; day DATE; at TIMESTAMP WITH TIME ZONE; labels MAP(VARCHAR, BIGINT); blob BLOB; either STRUCT(member0 BIGINT, member1 VARCHAR)`,
		`id int32; kind string; price decimal128(20, 2); weight float; day date32[day]; at timestamp[ms, tz=UTC]; labels map<string, int64 ('labels')>; blob binary; either struct<member0: int64, member1: string>`,
		`{"id":7,"kind":"sell","price":"-123456789012345678.91","weight":1.5,"day":"2026-03-02","at":"1970-01-01T00:00:01.500000Z","labels":[["a",1]],"blob":"hi","either":{"member0":null,"member1":"x"}}
{"id":8,"kind":"buy","price":"2.00","weight":null,"day":"1969-12-31","at":"2026-03-02T08:00:00Z","labels":[],"blob":null,"either":{"member0":3,"member1":null}}
`)
	check(formatsWrite(t, "parquet", "", nil), "message VARCHAR", "message string", "")
	many := formatsMany()
	check(formatsWrite(t, "parquet", many, nil), "n BIGINT; message VARCHAR; even BOOLEAN; list VARCHAR[]", "n int64; message string; even bool; list list<element: string>", many)
}

func TestFormatsAvro(t *testing.T) {
	classpath := java.Classpath(t, "org.apache.avro:avro:1.11.4", "org.xerial.snappy:snappy-java:1.1.10.7", "com.github.luben:zstd-jni:1.5.6-6")
	var files []string
	for _, compression := range formatsCompressions {
		files = append(files, formatsWriteMixed(t, "avro", compression))
	}
	many := formatsMany()
	files = append(files, formatsWrite(t, "avro", "", nil), formatsWrite(t, "avro", formatsSales, map[string]string{"schema": formatsSchema}), formatsWrite(t, "avro", many, nil))
	formatsCompare(t, "java", java.Run(t, classpath, "testdata/ReadAvro.java", "", files...), strings.Repeat(formatsMixedRows, len(formatsCompressions))+
		`{"id":7,"kind":"sell","price":-123456789012345678.91,"weight":1.5,"day":"2026-03-02","at":"1970-01-01T00:00:01.500Z","labels":{"a":1},"blob":"hi","either":"x"}
{"id":8,"kind":"buy","price":2.00,"weight":null,"day":"1969-12-31","at":"2026-03-02T08:00:00Z","labels":{},"blob":null,"either":3}
`+many)
}
