package step

import (
	"slices"
	"testing"

	"sluice/component"
)

func TestIf(t *testing.T) {
	const flag = "if {condition: a > 1, then: [set: {big: true}, where: a < 9], else: [set: {small: true}]}"
	d := newReducer(t, "json", flag).feed(`{"a":1}`, `{"a":2}`, `{"a":9}`, `{}`, `{"a":"x"}`, `{"a":3}`).
		expect(`{"a":1,"small":true}`, `{"a":2,"big":true}`, `{"small":true}`, `{"a":3,"big":true}`, `failed {"a":"x"}: field a: "x" is not a number`)
	if len(d.dropped) != 1 {
		t.Errorf("%d dropped, want 1", len(d.dropped))
	}
	newReducer(t, "json", flag).expectNoAllocation(`{"a":1}`, `{"a":2}`, `{"a":9}`)
}

func TestIfFailsTheRecordAsItEntered(t *testing.T) {
	const split = `script: 'return [{"n": 1}, {"n": 5}, {"n": "x"}]'`
	d := newReducer(t, "if {condition: 1 = 1, then: ["+split+", where: n > 2]}").feed("a").
		expect(`failed {"message":"a"}: where: field n: "x" is not a number`)
	if len(d.dropped) != 0 {
		t.Error("part of a failed record was dropped too")
	}
	d = newReducer(t, "if {condition: 1 = 1, then: ["+split+", where: {condition: n > 2, on_failure: keep}]}").feed("a").
		expect(`{"n":5}`, `{"n":"x"}`)
	if len(d.dropped) != 1 || d.tolerated != 1 || !d.steps[0].(component.Boundary).IsBoundary() {
		t.Errorf("%d dropped and %d tolerated; want one of each, and a boundary", len(d.dropped), d.tolerated)
	}
}

func TestIfAtLoad(t *testing.T) {
	d := newReducer(t, "if {condition: 1 = 1, then: [grok: '%{WORD:a}'], else: [set: {b: 1}]}")
	if !slices.Equal(d.scope.Shape.Fields, []string{"a", "message", "b"}) || d.steps[0].(component.Boundary).IsBoundary() {
		t.Errorf("the shape is %v, or it is a boundary", d.scope.Shape)
	}
	reducerRefuses(t, `column 55: there is no field "a"`, "if {condition: 1 = 1, then: [set: {a: 1}], else: [where: a = 1]}")
	reducerRefuses(t, "this dedupe keeps state, so it cannot be inside another step; give it a flow of its own", "if {condition: 1 = 1, then: [dedupe]}")
	reducerRefuses(t, "route has side outputs", "if {condition: 1 = 1, else: [route: {a: 1 = 1}]}")
	reducerRefuses(t, "put the mask last", "if {condition: 1 = 1, then: [try: [mask: emails], json]}")
	reducerRefuses(t, `needs "then" or "else"`, "if 1 = 1")
}
