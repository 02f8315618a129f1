package step

import "testing"

func TestDedupe(t *testing.T) {
	d := newReducer(t, "dedupe").feed("a", "b", "1s a", "59s a").expect(`{"message":"a"}`, `{"message":"b"}`)
	d.feed("60s a").expect(`{"message":"a","repeats":2}`, `{"message":"a"}`).finish().expect()
	if len(d.dropped) != 2 {
		t.Errorf("%d dropped, want both repeats", len(d.dropped))
	}
	newReducer(t, "dedupe").expectNoAllocation("a", "1s a", "70s b", "140s b", "141s b", "300s c", "301s c")
}

func TestDedupeKeys(t *testing.T) {
	newReducer(t, "json", "dedupe a,b").
		feed(`{"a":7,"n":1}`, `{"a":"7","n":2}`, `{"a":7,"b":""}`, `{"a":"x","b":"yz"}`, `{"a":"xy","b":"z"}`, `{"c":1}`, `{"c":1}`).finish().
		expect(`{"a":7,"n":1}`, `{"a":7,"b":""}`, `{"a":"x","b":"yz"}`, `{"a":"xy","b":"z"}`, `{"c":1}`, `{"c":1}`, `{"a":"7","n":2,"repeats":1}`)
	newReducer(t, "json", "remove t", "dedupe").
		feed(`{"t":1,"message":"m","n":1}`, `{"t":2,"message":"m","n":1}`, `{"t":3,"message":"m","n":2}`).
		expect(`{"message":"m","n":1}`, `{"message":"m","n":2}`)
	reducerRefuses(t, `there is no field "user"`, "dedupe user")
	reducerRefuses(t, "1ms or more", "dedupe {period: 0s}")
	reducerRefuses(t, "max_keys must be", "dedupe {max_keys: 0}")
}

func TestDedupeCanLeaveLinesAsText(t *testing.T) {
	for flag, want := range map[string][]string{
		"dedupe {report: message}": {`{"message":"a"}`, `{"message":"a [repeats: 2]"}`},
		"dedupe {report: none}":    {`{"message":"a"}`},
	} {
		if d := newReducer(t, flag).feed("a", "a", "a").finish().expect(want...); !d.scope.Shape.IsLine() {
			t.Errorf("%s makes the shape %v", flag, d.scope.Shape)
		}
	}
}
