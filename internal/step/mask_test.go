package step

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"sluice/record"
)

const maskAll = "mask {rules: [emails, cards, ips, tokens], replacement: X}"

// maskCheck compares the fields and the _raw of a masked line. An empty wantRaw is the same as want.
func maskCheck(t *testing.T, line, want, wantRaw string, flags ...string) {
	t.Helper()
	d := newReducer(t, flags...).feed(line)
	if wantRaw == "" {
		wantRaw = want
	}
	if r := d.kept[0]; r.Raw != wantRaw || r.JSON != "" {
		t.Errorf("on %s\n _raw %s\n want %s\n JSON %s", line, r.Raw, wantRaw, r.JSON)
	}
	d.expect(want)
}

func TestMaskFieldsAndRaw(t *testing.T) {
	maskCheck(t, "to a@b.org", `{"message":"to X"}`, "to X", maskAll)
	maskCheck(t, `{"a": [{"b": "a@b.org"}], "n": 4111111111111111}`, `{"a":[{"b":"X"}],"n":"X"}`, `{"a": [{"b": "X"}], "n": "X"}`, "json", maskAll)
	maskCheck(t, `{"a": "a\u0040b.org"}`, `{"a":"X"}`, "", "json", maskAll)
	maskCheck(t, `{"by":{"10.0.0.1":1,"10.0.0.2":2}}`, `{"by":{"X":1,"X_2":2}}`, `{"by":{"X":1,"X":2}}`, "json", maskAll)
	maskCheck(t, `{"apiKey":12,"secret":{"a":"b"},"has_password":true}`, `{"apiKey":"X","secret":"X","has_password":true}`, "", "json", maskAll)
	maskCheck(t, `{"a":1,"gone":"a\u0040b.org"}`, `{"a":1}`, `{"a":1,"gone":"X"}`, "json", "remove gone", maskAll)
	maskCheck(t, "4111 1111 1111 1111", `{"a":"X"}`, "X", `grok ^(?<a>\d+)`, maskAll)
}

func TestMaskPatterns(t *testing.T) {
	with := func(pattern string) string { return "mask {replacement: X, patterns: '" + pattern + "'}" }
	maskCheck(t, "a1 b22", `{"message":"aX bX"}`, "aX bX", with(`\d*`))
	maskCheck(t, "a=1 b=2 c", `{"message":"a=X b=X X"}`, "a=X b=X X", with(`a=(\d) b=(\d)|c`))
	maskCheck(t, "get http://h:80/p", `{"message":"get X"}`, "get X", with(`%{URI}`))
	maskCheck(t, "pin=12", `{"message":"pin=X"}`, "pin=X", with(`pin=%{INT:n}`))
	// What is found on one side only is hidden on both.
	maskCheck(t, "pin=12 n=12", `{"pin":"X","n":"12"}`, "pin=X n=12", "grok pin=%{INT:pin} n=%{INT:n}", with(`pin=(\d+)`))
	maskCheck(t, "pin=12", `{"pin":"X"}`, "pin=X", "grok pin=%{INT:pin:int}", with(`pin=(\d+)`))
	maskCheck(t, `{"id":"123"}`, `{"id":"X"}`, "", "json", with(`^\d+$`))
	maskCheck(t, strings.Repeat("a", 60)+"!", `{"message":"X"}`, "X", with(`^(a*)*(a*)*\1\2b|^$`))
}

func TestMaskWholeFields(t *testing.T) {
	const parse, pw = "grok ^%{NOTSPACE:pw} %{GREEDYDATA:rest}", "mask {fields: pw, replacement: X}"
	maskCheck(t, "1 is 1", `{"pw":"X","rest":"is 1"}`, "X is 1", parse, pw)
	maskCheck(t, "a&b<c /?p=a%26b%3Cc a&amp;b&lt;c", `{"pw":"X","rest":"/?p=X X"}`, "X /?p=X X", parse, pw)
	maskCheck(t, "Secret here", `{"pw":"X","rest":"here"}`, "", parse, "set pw=${pw:toUpper()}", pw)
	maskCheck(t, `{"pw": "a\"b", "n": 1}`, `{"pw":"X","n":1}`, "", "json", pw)
	maskCheck(t, `{"pw":"first","pw":"second"}`, `{"pw":"X"}`, "", "json", pw)
	maskCheck(t, `{"pw":"gone","n":1}`, `{"n":1}`, `{"pw":"X","n":1}`, "json", "remove pw", pw)
	maskCheck(t, `{"pw":"a","PW":["b"],"n":1}`, `{"pw":"X","PW":"X","n":1}`, "", "json", pw)
	maskCheck(t, `{"u":[{"id":"alice"}],"by":{"alice":1}}`, `{"u":[{"id":"X"}],"by":{"X":1}}`, "", "json", "mask {fields: u.id, replacement: X}")
}

func TestMaskAttributes(t *testing.T) {
	d := newReducer(t, "json", "mask {rules: [emails, tokens], fields: user, replacement: X}")
	in := d.records(`{"m":"by alice"}`)
	in[0].Attributes = []record.Attribute{{Name: "User", Value: "alice"}, {Name: "to", Value: "<a@b.org>"}, {Name: "X-Api-Key", Value: "k"}, {Name: "n", Value: "1"}}
	r := d.process(in, d.steps).kept[0]
	if got := fmt.Sprint(r.Attributes, r.Raw, in[0].Attributes[0]); got != `[{User X} {to <X>} {X-Api-Key X} {n 1}]{"m":"by X"}{User alice}` {
		t.Error(got)
	}
}

func TestMaskByHash(t *testing.T) {
	mac := hmac.New(sha256.New, []byte("sesame"))
	mac.Write([]byte("a@b.org"))
	sum := fmt.Sprintf("%.16x", mac.Sum(nil))
	t.Setenv("MASK_TEST_KEY", "sesame")
	for _, key := range []string{"secret: '${env:MASK_TEST_KEY}'", "secret_file: " + reducerFile(t, "key", "sesame\n")} {
		maskCheck(t, `{"a":"a@b.org","b":"?a%40b.org"}`, `{"a":"`+sum+`","b":"?`+sum+`"}`, "", "json", "mask {rules: emails, fields: a, "+key+"}")
	}
	reducerRefuses(t, "is empty", "mask {rules: ips, secret_file: "+reducerFile(t, "key", "\n")+"}")
	reducerRefuses(t, "not a template", "mask {rules: ips, secret: '${KEY}'}")
	reducerRefuses(t, `it needs "rules"`, "mask {secret: k}")
	reducerRefuses(t, "is a built-in", "mask {fields: _raw}")
}

func TestMaskIsCheap(t *testing.T) {
	d := newReducer(t, maskAll)
	if in := d.records("nothing at 12:00:01, 50% = 2.5"); d.process(in, d.steps).kept[0] != in[0] {
		t.Error("it copied a record with nothing to hide")
	}
	newReducer(t, "json", `mask {rules: [emails, cards, ips, tokens], patterns: 'pin=(\d+)', fields: u, secret: k}`).expectNoAllocation(
		`{"a":"clean"}`, `{"u":"al ice","m":"a%40b.org\n::1 pin=1 Bearer abcdefgh","n":[4111111111111111]}`, `{"token":"t"}`)
}

// However a secret is spelled, wherever it is and whatever was done before, none of it is left.
func TestMaskLeavesNothing(t *testing.T) {
	secrets := []string{"zqxj@example.org", "4111 1111 1111 1111", "198.51.100.77", "2001:db8::77aa", "password=zqxj", "Bearer zqxjzqxj"}
	spellings := []func(string) string{
		func(s string) string { return s },
		url.QueryEscape,
		strings.NewReplacer("@", "&#64;", ".", "&#x2e;", "1", "&#49;").Replace,
		func(s string) string { return url.PathEscape(url.QueryEscape(s)) },
	}
	before := [][]string{{}, {"json"}, {"json", "remove a"}, {"json", "set c=${a}-${b}"}, {`grok (?<x>.{9})(?<y>.{9})`}}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	text := func() string {
		return pick("", "é ", "x\n", `"`, "(") + spellings[random.IntN(len(spellings))](pick(secrets...)) + pick("", " y", "\t", `"`, ",")
	}
	for _, flags := range before {
		d := newReducer(t, append(flags, maskAll)...)
		for range 300 {
			data, _ := json.Marshal(map[string]any{"a": text(), "b": []string{text()}})
			line := pick(string(data), strings.NewReplacer("zq", `\u007aq`, "77", `7\u0037`).Replace(string(data)))
			r := d.feed(line).kept[0]
			got := r.Raw + r.JSON + d.take()
			for _, part := range []string{"qxj", "111", "198", "db8"} {
				if strings.Contains(got, part) || !json.Valid([]byte(r.Raw)) {
					t.Fatalf("after %q, %s\nbecame %s", flags, line, got)
				}
			}
		}
	}
}
