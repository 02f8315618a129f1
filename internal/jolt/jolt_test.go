package jolt

import (
	"fmt"
	"strings"
	"testing"

	"sluice/record"
)

func TestTransforms(t *testing.T) {
	check := func(operation, spec, input, want string) {
		t.Helper()
		v := mustParse(t, input)
		before := v.String()
		transform, err := Compile(operation, mustParse(t, spec), none)
		var result record.Value
		if err == nil {
			result, err = new(Runner).Run(transform, v, new(record.Arena))
		}
		got := string(result.AppendJSON(nil))
		if err != nil {
			got = err.Error()
		}
		if got != want || v.String() != before {
			t.Errorf("%s on %s, which is now %s\n got %s\nwant %s", spec, input, v, got, want)
		}
	}
	check("", `{"a-*": "&(0,1).v" /* c */}`, `{"a-x":1}`, `{"x":{"v":1}}`)
	check("", `{"a":"x","b":"x","c":"y","d":"y.z"}`, `{"a":[1],"b":2,"c":{},"d":3}`, `{"x":[1,2],"y":{"z":3}}`)
	check("", `{"*":{"$":"[#2].k","@":"[#2].v"}}`, `{"a":1,"b":2}`, `[{"k":"a","v":1},{"k":"b","v":2}]`)
	check("", `{"v":"x[@(1,i)]"}`, `{"i":2000000000,"v":1}`, `the list index 2000000000 is too large: lists may have 100000 unfilled places in all`)
	check("default", `{"a":1,"l[]":{"1":0},"*":2}`, `{"n":null}`, `{"n":2,"a":1,"l":[null,0]}`)
	check("remove", `{"a*":"","l":{"0":""}}`, `{"ab":1,"a":2,"l":[1,2]}`, `{"a":2,"l":[2]}`)
	check("jolt-transform-card", `{"a":"ONE","*":"MANY"}`, `{"a":[1,2],"b":3}`, `{"a":1,"b":[3]}`)
	check("sort", `null`, `{"b":1,"a":2,"~z":3}`, `{"~z":3,"a":2,"b":1}`)
	check("modify-overwrite-beta", `{"a":"=toInteger","b":["=toInteger",0],"c":"=split(',',@(1,b))"}`, `{"a":"3000000000","b":"x"}`, `{"a":3000000000,"b":0}`)
	check("modify-default", `{"b":"=divideAndRound(2,1,8)","c":"=split(@(1,s),@(1,a))"}`, `{"a":"x-y","s":"-"}`, `{"a":"x-y","s":"-","b":0.13,"c":["x","y"]}`)

	check("", `{"a":{"b":"&5"}}`, `{}`, `at key "a" > "b": "&5" goes up 5 levels, which is past the top of the input`)
	check("", `{"a":{"b@":"x"}}`, `{}`, `at key "a" > "b@": "@" cannot stand here in a key; write \@ for the character itself`)
	check("", `{"a":"&(0,1)"}`, `{}`, `at key "a": "&(0,1)" needs star 1 of the key "a", which has no such star`)
	check("", `[{"operation":"shfit"}]`, `{}`, `item 1 of the chain: there is no operation "shfit"; did you mean "shift"?`)
	check("modify-define", `{"a":"=toUper"}`, `{}`, `at key "a": there is no function "toUper"; did you mean "toUpper"?`)

	var wide, doubled []string
	for i := range 2 * maxSearched {
		wide, doubled = append(wide, fmt.Sprintf(`"k%d":1`, i)), append(doubled, fmt.Sprintf(`"k%d":[1,1]`, i))
	}
	check("", `{"*":["&","&"]}`, "{"+strings.Join(wide, ",")+"}", "{"+strings.Join(doubled, ",")+"}")
}

func FuzzSpec(f *testing.F) {
	f.Add(`{"l":{"*":{"v":["@(1,k)","x[&1].&"],"$":"y[#2]","#t":"z[]"}},"a*|&":{"@(1,l[0])":""}}`)
	f.Add(`[{"operation":"modify-define","spec":{"l":{"[2]?":"=join('-',@(2,ab),^c)","*":{"+v":"=abs"}}}},{"operation":"sort"}]`)
	f.Add(`[{"operation":"default","spec":{"l[]":{"0|1":{"*":1}}}},{"operation":"remove","spec":{"*b":""}},{"operation":"cardinality","spec":{"l":{"@":"ONE"}}}]`)
	const input = `{"ab":"x","l":[{"k":"n","v":-1.5},null,[true]]}`
	v := mustParse(f, input)
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := ParseJSON(text)
		if err != nil {
			return
		}
		if transform, err := Compile("", spec, none); err == nil {
			_, _ = new(Runner).Run(transform, v, new(record.Arena))
		}
		if v.String() != input {
			t.Fatalf("the input became %s", v)
		}
	})
}
