package splunk

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// fake is a collector that answers as Splunk's documentation says, and shares no
// code with the source. For an incorrect index it counts events from 1, as users
// of the real one report.
type fake struct {
	url string

	mu      sync.Mutex
	token   string
	acks    bool // the token has indexer acknowledgement
	losing  bool // it accepts requests and never indexes them
	nextID  int
	unasked map[string]bool // "channel id" of what is indexed
	indexed []string        // envelopes, or "query body" from the raw endpoint
	events  []string
}

func newFake(t *testing.T) *fake {
	f := &fake{token: token, unasked: map[string]bool{}}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (f *fake) with(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	status, text := f.answer(r, string(body))
	w.WriteHeader(status)
	fmt.Fprint(w, text)
}

func (f *fake) answer(r *http.Request, body string) (int, string) {
	channel := r.Header.Get("X-Splunk-Request-Channel")
	switch {
	case r.Header.Get("Authorization") != "Splunk "+f.token:
		return 403, `{"text":"Invalid token","code":4}`
	case f.acks && channel == "":
		return 400, `{"text":"Data channel is missing","code":10}`
	case body == "":
		return 400, `{"text":"No data","code":5}`
	case len(body) > 1000:
		return 413, `<html>Content-Length too large</html>`
	}
	switch r.URL.Path {
	case "/services/collector/ack":
		return f.acknowledge(channel, body)
	case "/services/collector/raw":
		f.indexed = append(f.indexed, r.URL.RawQuery+" "+body)
	case "/services/collector/event":
		if refusal := f.index(body); refusal != "" {
			return 400, refusal
		}
	default:
		return 200, `<html>Please log in</html>`
	}
	if !f.acks {
		return 200, `{"text":"Success","code":0}`
	}
	f.unasked[fmt.Sprint(channel, " ", f.nextID)] = !f.losing
	f.nextID++
	return 200, fmt.Sprintf(`{"text":"Success","code":0,"ackId":%d}`, f.nextID-1)
}

func (f *fake) index(body string) (refusal string) {
	for d, n := json.NewDecoder(strings.NewReader(body)), 0; d.More(); n++ {
		var raw json.RawMessage
		var envelope struct {
			Event any
			Index string
		}
		switch {
		case d.Decode(&raw) != nil || json.Unmarshal(raw, &envelope) != nil || envelope.Event == "refused":
			return fmt.Sprintf(`{"text":"Invalid data format","code":6,"invalid-event-number":%d}`, n)
		case envelope.Index == "unknown":
			return fmt.Sprintf(`{"text":"Incorrect index","code":7,"invalid-event-number":%d}`, n+1)
		case !f.losing:
			f.indexed, f.events = append(f.indexed, string(raw)), append(f.events, fmt.Sprint(envelope.Event))
		}
	}
	return ""
}

func (f *fake) acknowledge(channel, body string) (int, string) {
	var query struct{ Acks []int }
	if !f.acks || json.Unmarshal([]byte(body), &query) != nil {
		return 400, `{"text":"ACK is disabled","code":14}`
	}
	known := map[string]bool{}
	for _, id := range query.Acks {
		key := fmt.Sprint(channel, " ", id)
		known[strconv.Itoa(id)] = f.unasked[key]
		delete(f.unasked, key)
	}
	text, _ := json.Marshal(map[string]any{"acks": known})
	return 200, string(text)
}
