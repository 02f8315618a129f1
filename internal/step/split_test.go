package step

import "testing"

func TestSplit(t *testing.T) {
	json := JSONType.Options()
	expect(t, `{"a":1,"l":[{"x":2,"z":0},3],"z":4}`, `{"a":1,"x":2,"l.z":0,"z":4}`+"\n"+`{"a":1,"l":3,"z":4}`, json, &Split{Field: "l"})
	expect(t, `{"m":{"l":[{"x":1},2],"k":0}}`, `{"m":{"x":1,"k":0}}`+"\n"+`{"m":{"l":2,"k":0}}`, json, &Split{Field: "m.l"})
	expect(t, `{"l":{"x":1}}`, `{"x":1}`, json, &Split{Field: "l"})
	expect(t, `{"l":[]}`, `{"l":[]}`, json, &Split{Field: "l"})
	expect(t, `{"a":1}`, `{"a":1}`, json, &Split{Field: "l"})
	expect(t, `a;b`, `{"message":"a"}`+"\n"+`{"message":"b"}`, &Split{Field: "message", Separator: ";"})
}
