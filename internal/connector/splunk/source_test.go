package splunk

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/internal/intaketest"
	"sluice/internal/vfs"
)

const token = "5ec2e7-token"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type listener struct {
	intaketest.Intake
	t             *testing.T
	url           string
	authorization string
}

func listenAsCollector(t *testing.T) *listener {
	l, o := &listener{t: t, authorization: "Splunk " + token}, SourceType.Options().(*SourceOptions)
	o.Listen, o.Token = "127.0.0.1:0", token
	address, _ := l.Listen(t, o)
	l.url = "http://" + address
	return l
}

func (l *listener) post(path, body string) string {
	l.t.Helper()
	request, err := http.NewRequest(http.MethodPost, l.url+"/services/collector"+path, strings.NewReader(body))
	must(l.t, err)
	request.Header.Set("Authorization", l.authorization)
	response, err := http.DefaultClient.Do(request)
	must(l.t, err)
	defer vfs.Release(response.Body)
	text, err := io.ReadAll(response.Body)
	must(l.t, err)
	return fmt.Sprint(response.StatusCode, " ", string(text))
}

func (l *listener) check(path, body, want string, events ...string) {
	l.t.Helper()
	before := len(l.Events())
	if got := l.post(path, body); got != want || !slices.Equal(l.Texts()[before:], events) {
		l.t.Errorf("%s %s\n got %s %q\nwant %s %q", path, body, got, l.Texts()[before:], want, events)
	}
}

const ok = `200 {"text":"Success","code":0}`

func TestSourceAnswersAsSplunkDoes(t *testing.T) {
	l := listenAsCollector(t)
	l.check("", `{"event":"a\n\u00e9"}{"event":{"k": 1}} `+"\n"+`{"event":7,"other":[1]}`+"\n", ok, "a\né", `{"k": 1}`, "7")
	l.check("/event/1.0", "[{\"event\":{\n\"k\":\n1}},{\"event\":\"b\"}]", ok, `{"k":1}`, "b")
	l.check("/raw", "a\nb", ok, "a", "b")
	l.check("/health", "", `200 {"text":"HEC is healthy","code":17}`)
	l.check("/event", " ", `400 {"text":"No data","code":5}`)
	l.check("/other", "a", `404 {"text":"The requested URL was not found on this server.","code":404}`)

	bad := func(envelope, text string, code int) {
		t.Helper()
		l.check("/event", `{"event":"a"}`+envelope, fmt.Sprintf(`400 {"text":%q,"code":%d,"invalid-event-number":1}`, text, code), "a")
	}
	bad(`{"event":""}{"event":"c"}`, "Event field cannot be blank", 13)
	bad(`{"host":"h"}`, "Event field is required", 12)
	bad(`{"event":"b","fields":{"a":{}}}`, "Error in handling indexed fields", 15)
	for _, envelope := range []string{`{"event":"b`, `{"event":"b"`, `{`, `text`, `}`, `"b"`, `{"event":"b","time":"soon"}`} {
		bad(envelope, "Invalid data format", 6)
	}

	l.Stalled.Store(true)
	l.check("/event", `{"event":"a"}`, `503 {"text":"Server is busy","code":9}`)
	l.check("/health", "", `503 {"text":"HEC is unhealthy, queues are full","code":18}`)
	for authorization, want := range map[string]string{
		"":             `401 {"text":"Token is required","code":2}`,
		token:          `401 {"text":"Invalid authorization","code":3}`,
		"Splunk wrong": `403 {"text":"Invalid token","code":4}`,
	} {
		l.authorization = authorization
		l.check("/event", `{"event":"a"}`, want)
		l.check("/ack?channel=c", `{"acks":[0]}`, want)
	}
}

func TestMetadataBecomesAttributes(t *testing.T) {
	l := listenAsCollector(t)
	l.check("/event?index=main&host=q", `{"time":1772366400.25,"host":"h","event":"a","fields":{"zone":"eu","peer":"lie"}}{"event":"b","time":"1772366400250"}{"event":"c"}`, ok, "a", "b", "c")
	var got []string
	for _, d := range l.Details() {
		got = append(got, fmt.Sprint(d.Time.Format(time.RFC3339Nano), d.Attributes))
	}
	want := []string{
		"2026-03-01T12:00:00.25Z[{peer 127.0.0.1} {index main} {host h} {zone eu} {field_peer lie}]",
		"2026-03-01T12:00:00.25Z[{peer 127.0.0.1} {index main} {host q}]",
		"0001-01-01T00:00:00Z[{peer 127.0.0.1} {index main} {host q}]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSourceAcknowledges(t *testing.T) {
	l := listenAsCollector(t)
	var answer reply
	must(t, json.Unmarshal([]byte(l.post("/event?channel=c", `{"event":"a"}`)[4:]), &answer))
	id := *answer.AckID
	l.Stalled.Store(true)
	l.check("/ack?channel=c", fmt.Sprintf(`{"acks":[%d,%d]}`, id, id+1), fmt.Sprintf(`200 {"acks":{"%d":true,"%d":false}}`, id, id+1))
	l.check("/ack", `{"acks":[1]}`, `400 {"text":"Data channel is missing","code":10}`)
}
