package step

import "testing"

func TestThrottle(t *testing.T) {
	d := newReducer(t, "throttle 2").feed("a", "b", "c", "999ms d", "1s e").
		expect(`{"message":"a"}`, `{"message":"b"}`, `{"message":"d","repeats":2}`, `{"message":"e"}`)
	if len(d.dropped) != 2 || d.dropped[0].Raw != "c" {
		t.Errorf("dropped %v, want c and d", d.dropped)
	}
	newReducer(t, "json", "throttle {limit: 1, key: u}").feed(`{"u":1}`, `{"u":2}`, `{"u":1}`, `{"x":1}`, `{"x":2}`).finish().
		expect(`{"u":1}`, `{"u":2}`, `{"x":1}`, `{"u":1,"repeats":1}`, `{"x":2,"repeats":1}`)
	reducerRefuses(t, "1 or more", "throttle 0")
}

func TestThrottleCountsWhatAReportStandsFor(t *testing.T) {
	newReducer(t, "dedupe", "throttle 1").feed("a", "a", "a", "a", "b").finish().
		expect(`{"message":"a"}`, `{"message":"a","repeats":4}`)
}
