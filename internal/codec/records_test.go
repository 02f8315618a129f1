package codec

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"golang.org/x/text/encoding/unicode"

	"sluice/component"
	"sluice/record"
)

// recordsOf frames input as it comes in pieces of random sizes up to most. A
// failed record starts with !, and a row of CSV with its header.
func recordsOf(t testing.TB, o Framing, input string, most int) []string {
	t.Helper()
	framer, err := o.Build(component.Env{})
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(uint64(most), 1))
	var records []string
	var state FrameState
	for at, end, ending := 0, 0, More; ending != Final; {
		if end += 1 + rng.IntN(most); end >= len(input) {
			end, ending = len(input), Final
		}
		b := &record.Batch{Data: []byte(input[at:end])}
		at += framer.Frame(b, 0, &state, ending).Consumed
		for i, e := range b.Events {
			text := b.Text(e)
			if b.Origin.Header != "" {
				text = b.Origin.Header + "=" + text
			}
			if b.Detail(i).Err != nil {
				text = "!" + text
			}
			records = append(records, text)
		}
	}
	return records
}

func framingAs(records string) Framing {
	o := DefaultFraming()
	o.Records = records
	return o
}

// expectRecords also tries the input in small reads, with CRLF, and in UTF-16.
func expectRecords(t *testing.T, o Framing, input string, want ...string) {
	t.Helper()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(input)
	for _, form := range []string{input, "\ufeff" + strings.ReplaceAll(input, "\n", "\r\n"), wide} {
		for _, most := range []int{1 << 20, 1, 5, 23} {
			if got := recordsOf(t, o, form, most); !slices.Equal(got, want) {
				t.Fatalf("%q in reads of up to %d:\n got %q\nwant %q", form, most, got, want)
			}
		}
	}
}

func TestJSONRecords(t *testing.T) {
	o := framingAs(asJSON)
	expectRecords(t, o, `[{"a":"é}\"["},{"b":[{}]} , 7,"x,y"]`, `{"a":"é}\"["}`, `{"b":[{}]}`, "7", `"x,y"`)
	expectRecords(t, o, "[\n  {\n    \"a\": 1\n  }\n]\n[]\n[{}]\n", "{\n    \"a\": 1\n  }", "{}")
	expectRecords(t, o, "{\n \"a\": 1\n}\n{\n \"cut\": 2\n{\n \"b\": \"c\n{}", "{\n \"a\": 1\n}", "{\n \"cut\": 2", "{\n \"b\": \"c", "{}")
	expectRecords(t, o, "{\"a\":1}{\"a\":2}\n", `{"a":1}`, `{"a":2}`)

	// In JSON lines, each line stands alone, however it is broken.
	expectRecords(t, o, "{\"a\":[\n{\"b\":1}\n[1]\n", `{"a":[`, `{"b":1}`, "[1]")
	expectRecords(t, o, "[INFO] starting\n{}\n", "[INFO] starting", "{}")
}

func TestXMLRecords(t *testing.T) {
	o := framingAs(asXML)
	doc := `<doc><f n="a>b">é</f><!-- </doc> --><doc/><f><![CDATA[</doc>]]></f></doc>`
	expectRecords(t, o, "<?xml version=\"1.0\"?>\n<!DOCTYPE d [<!ENTITY x \"y\">]>\n<docs xmlns:a='b'>\n"+doc+"\n"+doc+"</docs>\n<docs/><docs>"+doc+"</docs>", doc, doc, doc)
	expectRecords(t, o, `<rows><row a="1"/><row a="2"/>stray</rows>`, `<row a="1"/>`, `<row a="2"/>`, "stray")
	expectRecords(t, o, "<docs></docs>")

	// With no list round them, the outermost elements are the records.
	event := "<event><system><id>1</id></system><data>x</data></event>"
	expectRecords(t, o, event+"\n<event><system>cut off\n"+event+"\nnoise\n", event, "<event><system>cut off", event, "noise")
	expectRecords(t, o, "<doc><f>1</f><f>2</f></doc><doc><f>3</f>", "<doc><f>1</f><f>2</f></doc>", "<doc><f>3</f>")

	order := `<order id="7"><item a="1"/><item a="2"/></order>`
	expectRecords(t, o, `<e user="ann"></e>`+order, `<e user="ann"></e>`, order)
	expectRecords(t, o, "<list><e><f/></e></list>"+order, "<e><f/></e>", order)

	o.Element = "doc"
	expectRecords(t, o, `<response><lst>ok<int>0</int></lst><result><s:doc>1</s:doc><doc/></result></response>`, "<s:doc>1</s:doc>", "<doc/>")

	latin := "<?xml version='1.0' encoding='ISO-8859-1'?><a>caf\xe9</a>"
	if got := recordsOf(t, framingAs(asXML), latin, 7); !slices.Equal(got, []string{"<a>café</a>"}) {
		t.Errorf("got %q", got)
	}
}

func TestCSVRecords(t *testing.T) {
	o := framingAs(asCSV)
	expectRecords(t, o, "Title\n\na;b\n1;\"x\ny\"\na;b\n2;\"open\n3;é", ";a;b=1;\"x\ny\"", `;a;b=2;"open`, ";a;b=3;é")
	expectRecords(t, o, "a,b\n")
	expectRecords(t, o, "a,b\r1,2\r3,4", ",a,b=1,2", ",a,b=3,4")
}

func TestRecordPastTheLimitLosesNothing(t *testing.T) {
	o := framingAs(asJSON)
	o.MaxRecord = 16
	long := `{"a":"` + strings.Repeat("x", 50) + `"},`
	got := recordsOf(t, o, "[{},\n"+long+"\n{\"b\":1}]", 5)
	if pieces := strings.Join(got[1:len(got)-1], ""); got[0] != "{}" || strings.ReplaceAll(pieces, "!", "") != long || got[len(got)-1] != `{"b":1}` {
		t.Errorf("got %q", got)
	}
}

func avroFile(t testing.TB) string {
	var file bytes.Buffer
	w, err := ocf.NewWriter(&file, avro.MustParse(`{"type":"record","name":"r","fields":[
		{"name":"n","type":"int"},{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},
		{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}},
		{"name":"f","type":"float"},{"name":"tags","type":["null",{"type":"array","items":"string"}]}]}`),
		ocf.WithBlockCount(1), ocf.WithCodec(ocf.SnappyCodec()))
	for n := 0; n < 3 && err == nil; n++ {
		err = w.Encode(map[string]any{"n": n, "at": time.UnixMilli(1500), "price": big.NewRat(5, 2), "f": float32(0.1), "tags": []any{"x"}})
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestAvroRecords(t *testing.T) {
	file := avroFile(t)
	row := func(n string) string {
		return `{"n":` + n + `,"at":"1970-01-01T00:00:01.5Z","price":2.50,"f":0.1,"tags":["x"]}`
	}
	for _, most := range []int{1 << 20, 1, 30} {
		if got := recordsOf(t, DefaultFraming(), file, most); !slices.Equal(got, []string{row("0"), row("1"), row("2")}) {
			t.Errorf("got %q", got)
		}
	}
	// The second block is damaged, and the third cut off.
	blocks := strings.SplitAfter(file, file[len(file)-avroSync:])
	got := recordsOf(t, DefaultFraming(), blocks[0]+blocks[1]+"\x02\x02"+blocks[2][2:]+blocks[3][:9], 1<<20)
	if !slices.Equal(got, []string{row("0"), "!\x02\x02" + blocks[2][2:], "!" + blocks[3][:9]}) {
		t.Errorf("got %q", got)
	}
}

func FuzzRecords(f *testing.F) {
	for _, seed := range []string{`[{"a":"b\\"},1]`, "<a><b x='1'><![CDATA[c]]></b></a>", "a,b\n\"1\n\",2\n", "\xff\xfe[\x00{\x00", avroFile(f)} {
		f.Add(seed, uint8(7))
	}
	f.Fuzz(func(t *testing.T, input string, most uint8) {
		for _, records := range []string{asLines, asJSON, asXML, asCSV} {
			o := framingAs(records)
			o.MaxRecord = 64
			size := 0
			for _, text := range recordsOf(t, o, input, int(most)+1) {
				size += len(text)
			}
			// What is read must come from the input, though a header is repeated and text may be decoded.
			if !strings.Contains(input, avroMagic) && size > (len(input)+1)*(len(input)+8) {
				t.Errorf("%d bytes became %d as %s", len(input), size, records)
			}
		}
	})
}
