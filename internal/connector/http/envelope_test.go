package http

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sluice/internal/intaketest"
)

func TestFlumeEnvelope(t *testing.T) {
	o, in := SourceType.Options().(*SourceOptions), new(intaketest.Intake)
	o.Listen, o.Envelope = "127.0.0.1:0", "flume_json"
	address, _ := in.Listen(t, o)
	for body, want := range map[string]int{
		`[{"headers": {"a": "1"}, "body": "x\ny"}, {"body": ""}]`: http.StatusOK,
		`[{"body": "half"}, 5]`:                                   http.StatusBadRequest,
		`{"body": "no list"}`:                                     http.StatusBadRequest,
	} {
		reply, err := http.Post("http://"+address, "text/plain", strings.NewReader(body))
		if err != nil || reply.Body.Close() != nil || reply.StatusCode != want {
			t.Fatalf("%s: got %v, %v", body, reply, err)
		}
	}
	if got := fmt.Sprintf("%q %v", in.Texts(), in.Details()[0].Attributes); got != `["x\ny" ""] [{a 1}]` {
		t.Errorf("got %s", got)
	}
}
