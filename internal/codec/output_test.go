package codec

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"

	"sluice/component"
	"sluice/internal/jsontext"
	"sluice/record"
)

func recordsOfJSON(t testing.TB, lines ...string) (records []*record.Record) {
	t.Helper()
	for _, line := range lines {
		v, _, err := new(jsontext.Parser).Parse(line, new(record.Arena))
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, &record.Record{Fields: v.Map()})
	}
	return records
}

func formatNamed(t testing.TB, name string, declared component.Document) Format {
	t.Helper()
	o := DefaultOutput()
	o.Format, o.Schema = name, declared
	format, err := o.For(&component.Scope{Shape: component.Shape{Open: true}})
	if err != nil {
		t.Fatal(err)
	}
	return format
}

// assembled takes records through a spool, as a rolled file does.
func assembled(t *testing.T, format string, records []*record.Record) string {
	t.Helper()
	out := &component.Chunks{Arena: new(record.Arena)}
	formatNamed(t, format, "").Encoder("", nil).Encode(records, out)
	spool := strings.NewReader(out.List[0].Header + string(out.List[0].Data))
	var file strings.Builder
	if err := Assemble(&file, spool, spool.Size()); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestWriteJSONArray(t *testing.T) {
	for want, lines := range map[string][]string{"[\n]\n": nil, "[\n{}\n]\n": {`{}`}, "[\n{\"a\":1},\n{\"b\":[2]}\n]\n": {`{"a":1}`, `{"b":[2]}`}} {
		if got := assembled(t, "json_array", recordsOfJSON(t, lines...)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWriteXML(t *testing.T) {
	check := func(line, want string) {
		t.Helper()
		want = xml.Header + "<records>\n<record>" + want + "</record>\n</records>\n"
		if got := assembled(t, "xml", recordsOfJSON(t, line)); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	check(`{"a":1.50,"b":true,"c":null,"d":""}`, `<a>1.50</a><b>true</b><d></d>`)
	check(`{"a":[1,{"k":"v"}],"b":[]}`, `<a>1</a><a><k>v</k></a>`)
	check(`{"a":[[1,2],[]]}`, `<a><item>1</item><item>2</item></a><a></a>`)
	check(`{"a":[null]}`, `<a xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"/>`)
	check(`{"a":"</a>&amp;]]>\r\n_x0020_"}`, "<a>&lt;/a&gt;&amp;amp;]]&gt;&#13;\n_x0020_</a>")
	check(`{"a":"\u001b[1m␛\uffff"}`, `<a>␛[1m&#x241B;�</a>`)
	check(`{"1 a:b":1,"größe-1.x":2}`, `<_x0031__x0020_a_x003A_b>1</_x0031__x0020_a_x003A_b><größe-1.x>2</größe-1.x>`)
	check(`{"_x0020_":1,"max_x":2}`, `<_x005F_x0020_>1</_x005F_x0020_><max_x>2</max_x>`)
	check(`{"":1,"_x_":2,"😀":3}`, `<_x_>1</_x_><_x005F_x_x005F_>2</_x005F_x_x005F_><_x0001F600_>3</_x0001F600_>`)
}

func TestWriteXMLOfEveryCharacter(t *testing.T) {
	fields := []record.Field{{Name: "\xff", Value: record.Text("\xc3")}}
	for r := range rune(0x10010) {
		fields = append(fields, record.Field{Name: string([]rune{r, r}), Value: record.Text(string(r))})
	}
	var got struct {
		Record struct {
			Values []string `xml:",any"`
		} `xml:"record"`
	}
	if err := xml.Unmarshal([]byte(assembled(t, "xml", []*record.Record{{Fields: fields}})), &got); err != nil {
		t.Fatal(err)
	}
	for r, text := range got.Record.Values[1:] {
		if allowed := r >= ' ' && r != 0xfffe && r != 0xffff || r == '\t' || r == '\n' || r == '\r'; allowed && text != string(rune(r)) {
			t.Fatalf("%U comes back as %q", r, text)
		}
	}
}

func TestContainerHeader(t *testing.T) {
	header := formatNamed(t, "xml", "").Container.header()
	if c := csvOf(t, DefaultOutput(), component.Shape{Open: true}, []string{header, "1"}); IsContainer(c.Header) {
		t.Errorf("a field's name makes CSV pass for a container: %q", c.Header)
	}
	assemble := func(spool string) error { return Assemble(io.Discard, strings.NewReader(spool), int64(len(spool))) }
	if err := assemble(header[:20]); !errors.Is(err, ErrDamaged) {
		t.Errorf("half a header: %v", err)
	}
	if err := assemble(strings.Replace(header, ":1", ":99", 1)); err == nil || errors.Is(err, ErrDamaged) {
		t.Errorf("a later version: %v", err)
	}
}

const (
	outputSample = `{"user":"alice","path":"/warehouse/a<b","bytes":1024,"price":1.25,"tags":["a","b"],"geo":{"city":"Köln"}}`
	outputSchema = `{"type":"record","name":"R","fields":[{"name":"user","type":"string"},{"name":"path","type":["null","string"]},
		{"name":"bytes","type":["long","string"]},{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}},
		{"name":"tags","type":{"type":"array","items":"string"}},{"name":"geo","type":{"type":"map","values":"string"}}]}`
)

func TestEncodersAllocateNothingPerRecord(t *testing.T) {
	records := recordsOfJSON(t, strings.Fields(strings.Repeat(outputSample+" ", 256))...)
	check := func(name string, declared component.Document) {
		t.Helper()
		e, out := formatNamed(t, name, declared).Encoder("", nil), &component.Chunks{Arena: new(record.Arena)}
		allocations := testing.AllocsPerRun(50, func() {
			out.Reset()
			out.Arena.Reset()
			e.Encode(records, out)
		})
		if allocations > 16 || len(out.List[0].Ends) != len(records) || !bytes.Contains(out.List[0].Data, []byte("alice")) {
			t.Errorf("%s: %v allocations for %d records, and failures %v", name, allocations, len(out.List[0].Ends), out.Failed)
		}
	}
	for _, name := range []string{"json", "csv", "json_array", "xml", "parquet"} {
		check(name, "")
	}
	check("avro", outputSchema)
}
