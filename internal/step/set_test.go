package step

import (
	"testing"

	"sluice/component"
	"sluice/record"
)

func TestSet(t *testing.T) {
	check := func(fields component.Pairs, want string) {
		t.Helper()
		expect(t, `{"a":1,"b":"x"}`, want, asJSON, &Set{fields})
	}
	check(textPairs("a", "${b}", "b", "${a}"), `{"a":"x","b":1}`)
	check(textPairs("c", "${a}-${b:toUpper()}", "d", "${missing}"), `{"a":1,"b":"x","c":"1-X","d":null}`)
	check(component.Pairs{{Key: "c", Value: record.Int(5)}, {Key: "a"}}, `{"a":null,"b":"x","c":5}`)
	check(textPairs("c", "${a:divide(0)}"), "failed: computing c: 1 divide 0: division by zero")
	check(textPairs("_time", "x"), "error: _time is a built-in, and cannot be the name of a field")
	expect(t, "x", `{"message":"x","from":"test"}`, &Set{textPairs("from", "${_flow}")})
	if _, out := processFields(t, &Set{textPairs("a", "<${a}>")}, "a", "1"); out.Kept[0].Fields[0].Value.Text() != "<1>" {
		t.Errorf("got %v", out.Kept[0].Fields)
	}
}
