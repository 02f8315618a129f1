package step

import (
	"strings"
	"testing"
	"unicode"

	"sluice/component"
	"sluice/record"
)

func kvWith(pair, value string) *KV {
	return &KV{Input: Input{record.Message}, PairSeparator: pair, ValueSeparator: value, Rest: "rest"}
}

func TestKV(t *testing.T) {
	logfmt := KVType.Options()
	expect(t, `a=1 msg="x \"y\"\n\u00e9\d" empty= debug u=a=b`, `{"a":"1","msg":"x \"y\"\né\\d","empty":"","debug":true,"u":"a=b"}`, logfmt)
	expect(t, `a=1 a=2 'b c'='d e'`, `{"a":["1","2"],"b c":"d e"}`, logfmt)
	expect(t, `12:00  [main] a="open =x`, `{"a":"\"open","rest":"12:00  [main] =x"}`, logfmt)
	expect(t, `only words`, `failed: the text has no key with a value`, logfmt)
	expect(t, `user logged in id=3`, `{"id":"3","rest":"user logged in"}`, kvWith("", "="))
	expect(t, `a: x y, b : "1,2" ,,c:`, `{"a":"x y","b":"1,2","c":""}`, kvWith(",", ":"))
	expect(t, "ugi=hive (auth)\tcmd=open", `{"ugi":"hive (auth)","cmd":"open"}`, kvWith("\t", "="))
	typed := kvWith("", "=")
	typed.Schema = `{"type":"record","name":"r","fields":[{"name":"n","type":["int","string"]}]}`
	expect(t, `a=1 n=2`, `{"n":2,"a":"1"}`, typed)
}

func FuzzKV(f *testing.F) {
	f.Add(`a=1 b="x \" y" c =d 'e f'=`, "", "=")
	f.Add(`a: 1, b: 'x,y'`, ", ", ":")
	scope := component.Scope{Shape: component.LineShape()}
	f.Fuzz(func(t *testing.T, line, pair, value string) {
		scope := scope
		built, err := kvWith(pair, value).Build(&scope)
		if err != nil {
			return
		}
		k := kvScanner{kvStep: built.(*kvStep), arena: new(record.Arena)}
		v, err := k.parse(line)
		for _, c := range line {
			// Only an escape or a separator may use up a digit.
			if err == nil && unicode.IsDigit(c) && !strings.Contains(line, `\`) && !strings.ContainsRune(v.String(), c) && pair+value == "=" {
				t.Fatalf("%q lost the %c: %s", line, c, v)
			}
		}
	})
}
