package step

import "testing"

func TestTry(t *testing.T) {
	d := newReducer(t, "try [json, where: a > 1]").feed(`{"a":2}`, "text", `{"a":1}`, `{"a":"x"}`, `{"a":3}`).
		expect(`{"a":2}`, `{"message":"text"}`, `{"message":"{\"a\":\"x\"}"}`, `{"a":3}`)
	if d.tolerated != 2 || len(d.dropped) != 1 {
		t.Errorf("%d tolerated and %d dropped, want 2 and 1", d.tolerated, len(d.dropped))
	}
	newReducer(t, "try {steps: [grok: '^%{INT:n}$'], else: [try: {steps: [json], else: [set: {plain: true}]}]}").
		feed("1", `{"a":1}`, "text").expect(`{"n":"1"}`, `{"a":1}`, `{"message":"text","plain":true}`)
	newReducer(t, "try {steps: [json], else: [where: message > 1]}").feed("x").
		expect(`failed {"message":"x"}: where: field message: "x" is not a number`)
}
