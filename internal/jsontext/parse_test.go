package jsontext

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"sluice/record"
)

func TestParse(t *testing.T) {
	var p Parser // one for all cases, so that what a failure leaves behind would show
	check := func(text, want string) {
		t.Helper()
		v, verbatim, err := p.Parse(text, new(record.Arena))
		got := fmt.Sprintf("%s %s %v", v.Kind(), v.AppendJSON(nil), verbatim)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%.60s\n got %.200s\nwant %.200s", text, got, want)
		}
	}
	check(`7`, "int 7 true")
	check("[1,\n2]", "list [1,2] false")
	check(`{"a":1,"b":2,"\u0061":3}`, `map {"a":3,"b":2} false`)
	check(`{"a":{"a":1},"A":2}`, `map {"a":{"a":1},"A":2} true`)
	check(`-9223372036854775808`, "int -9223372036854775808 true")
	check(`9223372036854775808`, "float 9223372036854775808 true")
	check(`1.50e999`, "float 1.50e999 true")
	check(`"\ud83d\ude00 \ud83d \ude00\ud83d\u0041"`, "text \"😀 \ufffd \ufffd\ufffdA\" true")
	check(`{"a":[1,{"b":`, "not valid JSON: expected a value at byte 14, but the text ends")
	check(`{"a":1} x`, `not valid JSON: expected the end at byte 9, but found 'x'`)
	check(`01`, `not valid JSON: expected no digit after a leading zero at byte 2, but found '1'`)

	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	check(nested(10000), "the JSON is nested more than 512 deep")
	check(nested(MaxDepth), "list "+nested(MaxDepth)+" true")

	var keys strings.Builder
	for i := 1; i < 5000; i++ {
		fmt.Fprintf(&keys, `,"k%d":%[1]d`, i)
	}
	wide := `{"k0":0` + keys.String() + `}`
	check(wide, "map "+wide+" true")
	check(`{"k0":"old"`+keys.String()+`,"k0":0}`, "map "+wide+" false")
}

// plain returns v as encoding/json would have decoded it, with UseNumber.
func plain(t *testing.T, v record.Value) any {
	switch v.Kind() {
	case record.KindBool:
		return v.Bool()
	case record.KindText:
		return v.Text()
	case record.KindInt, record.KindFloat:
		number := json.Number(v.Spelling())
		n, notInt := number.Int64()
		f, _ := number.Float64()
		if notInt == nil && (v.Kind() != record.KindInt || v.Int() != n) || notInt != nil && (v.Kind() != record.KindFloat || v.Float() != f) {
			t.Errorf("%s was read as the %s %v", number, v.Kind(), v.Float()+float64(v.Int()))
		}
		return number
	case record.KindList:
		items := []any{}
		for _, item := range v.List() {
			items = append(items, plain(t, item))
		}
		return items
	case record.KindMap:
		fields := map[string]any{}
		for _, f := range v.Map() {
			fields[f.Name] = plain(t, f.Value)
		}
		if len(fields) != len(v.Map()) {
			t.Errorf("a key repeats in %v", v)
		}
		return fields
	}
	return nil
}

func agreesWithEncodingJSON(t *testing.T, p *Parser, text string) {
	t.Helper()
	v, _, err := p.Parse(text, new(record.Arena))
	if valid := json.Valid([]byte(text)); valid != (err == nil) && len(text) <= MaxDepth {
		t.Fatalf("%q: valid is %v, but the error is %v", text, valid, err)
	}
	if err != nil || !utf8.ValidString(text) { // encoding/json replaces bytes that we keep
		return
	}
	var want any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(plain(t, v), want) {
		t.Fatalf("%q: got %v, want %v (error %v)", text, v, want, err)
	}
}

func randomJSON(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	quoted := func() string {
		return `"` + pick("", "a", `\u0061`, "é", "a long run of plain text") + pick("", "", `\n`, `\"\\\/`, `\ud83d\ude00`, `\uD83D`, `\ude00`) + `"`
	}
	var members []string
	switch random.IntN(3 + 2*depth) {
	case 0:
		for range random.IntN(5) {
			members = append(members, quoted()+pick(":", " : ")+randomJSON(random, depth+1))
		}
		return "{" + strings.Join(members, pick(",", ",\n")) + "}"
	case 1:
		for range random.IntN(5) {
			members = append(members, randomJSON(random, depth+1))
		}
		return pick("[", "[ ") + strings.Join(members, pick(",", "\t,")) + "]"
	}
	number := pick("", "-") + pick("0", "7", "999999999999999999", "9223372036854775807", "9223372036854775808") + pick("", "", ".50") + pick("", "", "e3", "E-400", "e+400")
	return pick(number, number, quoted(), quoted(), "true", "false", "null")
}

// Each text is tried whole, cut off, and with one byte changed.
func TestAgreesWithEncodingJSON(t *testing.T) {
	const slips = "{}[]\",:\\ \n\x00\xff0.e-+u"
	var p Parser
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := randomJSON(random, 0)
		at := random.IntN(len(text))
		for _, text := range []string{text, text[:at], text[:at] + string([]byte{slips[random.IntN(len(slips))]}) + text[at+1:]} {
			agreesWithEncodingJSON(t, &p, text)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`7`, `{"a":[1.5e3,-0,null],"a":"\ud83d\ude00\n"}`, ` [true,{"":{}},12345678901234567890] `} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { agreesWithEncodingJSON(t, new(Parser), text) })
}
