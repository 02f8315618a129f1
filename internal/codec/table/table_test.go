package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/internal/jsontext"
	"sluice/internal/schema"
	"sluice/record"
)

var formats = []string{Avro, Parquet}

func parse(line string) []record.Field {
	v, _, err := new(jsontext.Parser).Parse(line, new(record.Arena))
	return must(v, err).Map()
}

// rowsOf takes JSON objects, parted by spaces.
func rowsOf(lines string) (rows []byte) {
	for line := range strings.FieldsSeq(lines) {
		rows = AppendRow(rows, parse(line), nil)
	}
	return rows
}

func section(rows []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(rows), 0, int64(len(rows)))
}

func write(t tester, f File, rows []byte) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := f.Write(&file, section(rows)); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func (n *node) String() string {
	switch n.Kind {
	case schema.Array:
		return fmt.Sprintf("[%v]", n.items)
	case schema.Record:
		var fields []string
		for _, f := range n.group.fields {
			fields = append(fields, fmt.Sprintf("%s:%v", f.name, f.node))
		}
		return "{" + strings.Join(fields, " ") + "}"
	}
	return n.Kind.String()
}

func checkRows(t *testing.T, rows []byte, types, want string) {
	t.Helper()
	if got := must(infer(section(rows), nil)).root.String(); got != types {
		t.Errorf("inferred %s, want %s", got, types)
	}
	for _, format := range formats {
		if got := show(readBack(t, format, write(t, File{Format: format}, rows))); got != want {
			t.Errorf("%s holds\n%s\nwant\n%s", format, got, want)
		}
	}
}

func TestInferred(t *testing.T) {
	check := func(in, types, want string) {
		t.Helper()
		if want == "same" {
			want = in
		}
		checkRows(t, rowsOf(in), types, want)
	}
	check(``, `{message:string}`, ``)
	check(`{} {}`, `{message:string}`, `same`)
	check(`{"z":1} {"b":true} {"a":"x","z":-2}`, `{z:long b:boolean a:string}`, `same`)
	check(`{"a":null} {"a":1} {"b":null}`, `{a:long b:string}`, `{} {"a":1} {}`)

	check(`{"a":1} {"a":2.5}`, `{a:double}`, `same`)
	check(`{"a":9007199254740993}`, `{a:long}`, `same`)
	check(`{"a":9007199254740993} {"a":2.50}`, `{a:string}`, `{"a":"9007199254740993"} {"a":"2.50"}`)
	check(`{"a":12345678901234567890123,"b":1e999,"c":1e30}`, `{a:string b:string c:double}`, `{"a":"12345678901234567890123","b":"1e999","c":1e+30}`)
	check(`{"a":200} {"a":"-"} {"a":true}`, `{a:string}`, `{"a":"200"} {"a":"-"} {"a":"true"}`)

	check(`{"a":[1,null,3]} {"a":[]} {}`, `{a:[long]}`, `same`)
	check(`{"a":[[1],[],null,[2,3]]}`, `{a:[[long]]}`, `same`)
	check(`{"a":[1,"x"]}`, `{a:[string]}`, `{"a":["1","x"]}`)
	check(`{"a":{"y":1}} {"a":{"x":{"y":[true]}}} {"a":{}} {}`, `{a:{y:long x:{y:[boolean]}}}`, `same`)
	check(`{"a":[{"k":1},{"v":["x","y"]},null],"z":1}`, `{a:[{k:long v:[string]}] z:long}`, `same`)
	check(`{"a":{"k":1}} {"a":"x"} {"a":[2]}`, `{a:string}`, `{"a":"{\"k\":1}"} {"a":"x"} {"a":"[2]"}`)
	check(`{"a":{},"b":[]}`, `{a:string b:[string]}`, `{"a":"{}","b":[]}`)

	check(`{"a-b":1,"a_b":2,"A_B":3,"1":4,"":5,"é":6}`, `{a_b_2:long a_b:long A_B_3:long _1:long _:long _u00e9:long}`,
		`{"A_B_3":3,"_":5,"_1":4,"_u00e9":6,"a_b":2,"a_b_2":1}`)
}

func TestValuesThatJSONLacks(t *testing.T) {
	at := time.Date(1969, 7, 20, 20, 17, 40, 123456789, time.UTC)
	rows := AppendRow(nil, []record.Field{
		{Name: "s", Value: record.Text("a\xffb")}, {Name: "t", Value: record.Time(at)},
		{Name: "far", Value: record.Time(time.Date(300000, 1, 1, 0, 0, 0, 0, time.UTC))},
	}, []string{"t", "none"})
	checkRows(t, rows, `{t:timestamp none:string s:string far:string}`,
		`{"far":"300000-01-01T00:00:00Z","s":"a�b","t":"1969-07-20T20:17:40.123456Z"}`)
}

func TestBounds(t *testing.T) {
	var wide, keyed strings.Builder
	for i := range maxFields + 2 {
		fmt.Fprintf(&wide, `{"f%d":%[1]d} `, i)
		fmt.Fprintf(&keyed, `{"ids":{"k%d":1},"n":2} `, i)
	}
	deep := strings.Repeat(`{"a":`, maxDepth+2) + "1" + strings.Repeat("}", maxDepth+2)
	long := strings.Repeat("n", maxName+1)
	for _, format := range formats {
		last := func(in, want string) {
			t.Helper()
			rows := readBack(t, format, write(t, File{Format: format}, rowsOf(in)))
			if got := show(rows[len(rows)-1:]); !strings.Contains(got, want) {
				t.Errorf("%s ends in %s, want %s", format, got, want)
			}
		}
		last(wide.String()+`{"f0":1,"x":[2],"y":3,"_other":4}`, `{"_other":"{\"x\":[2],\"y\":3,\"_other\":4}","f0":1}`)
		last(keyed.String(), `{"ids":"{\"k1001\":1}","n":2}`)
		last(deep, `{"a":"{\"a\":1}"}`)
		last(`{"_other":1,"`+long+`":2}`, `{"_other":1,"_other_2":"{\"`+long+`\":2}"}`)
	}
}

func TestCompression(t *testing.T) {
	const line = `{"message":"the-same-words-again"}`
	rows := rowsOf(strings.Repeat(line+" ", 3))
	for compression, codecs := range map[string][2]string{
		"": {"deflate", "SNAPPY"}, "none": {"", "UNCOMPRESSED"}, "gzip": {"deflate", "GZIP"}, "snappy": {"snappy", "SNAPPY"}, "zstd": {"zstandard", "ZSTD"},
	} {
		a, p := write(t, File{Format: Avro, Compression: compression}, rows), write(t, File{Format: Parquet, Compression: compression}, rows)
		if got := openParquet(t, p).Metadata().RowGroups[0].Columns[0].MetaData.Codec.String(); got != codecs[1] || !bytes.Contains(a, []byte(codecs[0])) {
			t.Errorf("%q gives %s and %q", compression, got, a)
		}
		if want := line + " " + line + " " + line; show(readBack(t, Avro, a)) != want || show(readBack(t, Parquet, p)) != want {
			t.Errorf("%q changes the rows", compression)
		}
	}
}

// The messages outgrow their dictionary, the file a row group, and the last row changes a type.
func TestBig(t *testing.T) {
	const count = 70_000
	padding := strings.Repeat("x", rowGroupSize/(count-2000))
	var rows []byte
	for i := range count {
		n := record.Int(int64(i))
		if i == count-1 {
			n = record.Float(0.5)
		}
		rows = AppendRow(rows, []record.Field{{Name: "n", Value: n}, {Name: "message", Value: record.Text(fmt.Sprint(i, padding))}}, nil)
	}
	for _, format := range formats {
		file := write(t, File{Format: format}, rows)
		got := readBack(t, format, file)
		if len(got) != count {
			t.Fatalf("%s has %d rows", format, len(got))
		}
		for i, row := range got[:count-1] {
			if row := row.(map[string]any); row["n"] != float64(i) || row["message"] != fmt.Sprint(i, padding) {
				t.Fatalf("%s has in row %d: %.80v", format, i, row)
			}
		}
		if format == Parquet && len(openParquet(t, file).RowGroups()) != 2 {
			t.Errorf("%d row groups", len(openParquet(t, file).RowGroups()))
		}
	}
}

func TestDamage(t *testing.T) {
	good, next := rowsOf(`{"a":1} {"a":2}`), rowsOf(`{"a":"three"}`)
	flipped := slices.Clone(next)
	flipped[len(flipped)-1] ^= 1
	for _, tail := range [][]byte{next[:3], next[:len(next)-1], flipped, make([]byte, 512)} {
		for _, format := range formats {
			var file bytes.Buffer
			err := File{Format: format}.Write(&file, section(slices.Concat(good, tail)))
			if got := show(readBack(t, format, file.Bytes())); !errors.Is(err, ErrDamaged) || got != `{"a":1} {"a":2}` {
				t.Errorf("%s, %q: got %s and %v", format, tail, got, err)
			}
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestWriteError(t *testing.T) {
	for _, format := range formats {
		if err := (File{Format: format}).Write(fullDisk{}, section(append(rowsOf(`{"a":1}`), 0))); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("%s: %v", format, err)
		}
	}
}

// declared writes one record with a schema whose field a has a type.
func declared(t *testing.T, format, typ, line string) string {
	t.Helper()
	layout, err := Declare(must(schema.Parse(`{"type":"record","name":"R","fields":[{"name":"a","type":`+typ+`}]}`)), format)
	if err != nil {
		return err.Error()
	}
	row, err := layout.AppendRow(nil, parse(line), new(record.Arena))
	if err != nil {
		return err.Error() + string(row)
	}
	return show(readBack(t, format, write(t, File{Format: format, Schema: layout.JSON}, row)))
}

func TestDeclared(t *testing.T) {
	// The last argument is for Parquet, where the two readers show one value differently.
	check := func(typ, line string, want ...string) {
		t.Helper()
		for i, format := range formats {
			if got, want := declared(t, format, typ, line), want[min(i, len(want)-1)]; !strings.HasPrefix(got, want) {
				t.Errorf("%s: got %s, want %s", format, got, want)
			}
		}
	}
	const pair = `{"type":"record","name":"P","fields":[{"name":"k","type":"string"},{"name":"v","type":["long","null"]}]}`
	const money = `{"type":"bytes","logicalType":"decimal","precision":5,"scale":2}`
	check(`"int"`, `{"a":"7","surplus":null}`, `{"a":7}`)
	check(`"float"`, `{"a":1.5}`, `{"a":1.5}`)
	check(`"null"`, `{}`, `{}`)
	check(`["string"]`, `{"a":1}`, `{"a":"1"}`)
	check(`["string","null"]`, `{}`, `{}`)
	check(`"string","default":"none"`, `{}`, `{"a":"none"}`)
	check(`"string","aliases":["a-1"]`, `{"a-1":"x"}`, `{"a":"x"}`)
	check(`{"type":"enum","name":"E","symbols":["x","y"]}`, `{"a":"y"}`, `{"a":"y"}`)
	check(`{"type":"fixed","name":"F","size":2}`, `{"a":"hi"}`, `{"a":"aGk="}`, `{"a":"6869"}`)
	check(`{"type":"int","logicalType":"date"}`, `{"a":"1969-12-31T12:00:00Z"}`, `{"a":"1969-12-31T00:00:00Z"}`, `{"a":-1}`)
	check(`{"type":"long","logicalType":"timestamp-millis"}`, `{"a":"1970-01-01T00:00:01.5Z"}`, `{"a":"1970-01-01T00:00:01.5Z"}`, `{"a":1500}`)
	check(money, `{"a":-1.5}`, `{"a":"-3/2"}`, `{"a":"ffff6a"}`)
	check(`{"type":"array","items":`+pair+`}`, `{"a":[{"v":1,"k":"x"},{"k":"y"}]}`, `{"a":[{"k":"x","v":1},{"k":"y"}]}`)
	check(`{"type":"map","values":"long"}`, `{"a":{"x":1,"y":2}}`, `{"a":{"x":1,"y":2}}`, `{"a":[{"key":"x","value":1},{"key":"y","value":2}]}`)
	check(`["long","null","string"]`, `{"a":"x"}`, `{"a":"x"}`, `{"a":{"member1":"x"}}`)
	check(`["int","long"]`, `{"a":5000000000}`, `{"a":5000000000}`, `{"a":{"member1":5000000000}}`)
	check(`["string",`+pair+`]`, `{"a":{"k":"x"}}`, `{"a":{"k":"x"}}`, `{"a":{"member1":{"k":"x"}}}`)
	check(pair+`},{"name":"b","type":["null","P"]`, `{"a":{"k":"x"},"b":{"k":"y","v":2}}`, `{"a":{"k":"x"},"b":{"k":"y","v":2}}`)

	check(`"int"`, `{"a":"x"}`, `the schema expects an int in field "a"`)
	check(`"int"`, `{}`, `field "a" has no value, and the schema requires one`)
	check(`"int"`, `{"a":1,"b":2}`, `field "b" is not in the schema`)
	check(`{"type":"array","items":`+pair+`}`, `{"a":[{"k":"x"},{"k":"y","w":1}]}`, `field "a[1].w" is not in the schema`)
	check(`"float"`, `{"a":1e300}`, `field "a" holds 1e300, which does not fit the schema's float`)
	check(money, `{"a":1.234}`, `field "a" holds 1.234, which does not fit the schema's decimal(5,2)`)
	check(`{"type":"long","logicalType":"timestamp-nanos"}`, `{"a":"2300-01-01T00:00:00Z"}`, `field "a" holds 2300`)

	check(`["null","R"]`, `{"a":{"a":null}}`, `{"a":{}}`, `a Parquet file cannot have a record that contains itself`)
	check(`"long"},{"name":"b-c","type":"long"`, `{"a":1,"b-c":2}`, `an Avro file cannot have this schema`, `{"a":1,"b-c":2}`)
}

func TestDecimal(t *testing.T) {
	for number, want := range map[string]int64{
		"0": 0, "-0.0": 0, "0e9": 0, "1": 100, "-0.01": -1, "999.99": 99999, "-999.990": -99999, "1200e-2": 1200, "0.001E+3": 100,
		"1000": math.MaxInt64, "0.001": math.MaxInt64, "1e-3": math.MaxInt64, "NaN": math.MaxInt64, "1e99999999999": math.MaxInt64,
	} {
		var digits [8]byte
		got := int64(math.MaxInt64)
		if putDecimal(digits[:], number, 5, 2) {
			got = int64(new(big.Int).SetBytes(digits[:]).Uint64())
		}
		if got != want {
			t.Errorf("%s gives %d, want %d", number, got, want)
		}
	}
}
