package step

import "testing"

func TestAttributes(t *testing.T) {
	first, show := &Attributes{Set: textPairs("a", "1", "b", "${message}")}, &Set{textPairs("message", "${a}|${b}|${c}")}
	check := func(o *Attributes, want string) {
		t.Helper()
		expect(t, "x=7", want, first, o, show)
	}
	check(&Attributes{Set: textPairs("a", "${b}", "b", "${a}", "c", "${none}")}, `{"message":"x=7|1|"}`)
	check(&Attributes{Default: textPairs("a", "2", "c", "3")}, `{"message":"1|x=7|3"}`)
	check(&Attributes{Extract: Extraction{`(y)?=(\d)`, []string{"a", "c"}}}, `{"message":"1|x=7|7"}`)
	check(&Attributes{Extract: Extraction{`(z)`, []string{"a"}}}, `{"message":"1|x=7|"}`)
	check(&Attributes{Remove: []string{"a", "B"}}, `{"message":"|x=7|"}`)
	check(&Attributes{RemoveMatching: "[b-z]"}, `{"message":"1||"}`)
	check(&Attributes{Set: textPairs("c", "${a:divide(0)}")}, "failed: computing c: 1 divide 0: division by zero")
	check(&Attributes{Extract: Extraction{`x`, []string{"a"}}}, "error: the pattern has fewer groups (0) than there are names")
}
