package step

import (
	"fmt"
	"testing"
)

func TestSample(t *testing.T) {
	newReducer(t, "sample 2").feed("a", "a", "a", "b").expect(`{"message":"a","sample_rate":2}`, `{"message":"a","sample_rate":2}`)
	newReducer(t, "sample 2", "sample 3").feed("a", "b").expect(`{"message":"a","sample_rate":6}`)
	newReducer(t, "sample {rate: 2, report: none}").feed("a", "b").expect(`{"message":"a"}`)
	newReducer(t, "json", "sample {rate: 9, condition: a > 0, unless: b > 0}").
		feed(`{"a":1}`, `{"a":2}`, `{"a":0}`, `{"a":3,"b":1}`, `{"c":1}`, `{"a":"x"}`).
		expect(`{"a":1,"sample_rate":9}`, `{"a":0}`, `{"a":3,"b":1}`, `{"c":1}`, `failed {"a":"x"}: field a: "x" is not a number`)
	newReducer(t, "json", "sample {rate: 2, key: k}").expectNoAllocation(`{"k":1}`, `{"k":2}`, `{"k":3}`, `{"x":1}`)
	reducerRefuses(t, "1 or more", "sample 0")
}

func TestSampleByKey(t *testing.T) {
	d := newReducer(t, "json", "sample {rate: 10, key: trace}")
	for i := range 3000 {
		d.feed(fmt.Sprintf(`{"trace":%d,"n":%d}`, i%1000, i))
	}
	traces := map[int64]int{}
	for _, r := range d.kept {
		traces[r.Fields[0].Value.Int()]++
	}
	for trace, n := range traces {
		if n != 3 {
			t.Errorf("trace %d has %d of its 3 records", trace, n)
		}
	}
	// The number is exact, since other hosts and releases must choose alike.
	if len(traces) != 105 {
		t.Errorf("kept %d traces of 1000", len(traces))
	}
}
