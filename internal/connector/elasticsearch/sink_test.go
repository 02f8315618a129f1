package elasticsearch

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/sender"
	"sluice/record"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func build(change func(*Options)) (component.Sink, error) {
	o := SinkType.Options().(*Options)
	o.URL, o.Index = []string{"http://localhost:9200"}, "logs"
	change(o)
	return o.Build(component.Env{})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lines(texts ...string) (records []*record.Record) {
	for i, text := range texts {
		records = append(records, &record.Record{Time: noon, Event: i, Fields: []record.Field{{Name: "message", Value: record.Text(text)}}})
	}
	return records
}

func encoderOf(t *testing.T, s component.Sink) component.Encoder {
	t.Helper()
	e, err := s.Encoder(&component.Scope{Flow: "Web", Shape: component.Shape{Open: true}})
	must(t, err)
	return e
}

func encode(t *testing.T, s component.Sink, records []*record.Record) *component.Chunks {
	t.Helper()
	out := &component.Chunks{Arena: new(record.Arena)}
	encoderOf(t, s).Encode(records, out)
	out.List[0].Mark = 1
	return out
}

type action struct {
	Create struct {
		ID    string `json:"_id"`
		Index string `json:"_index"`
	}
}

func TestIndexNames(t *testing.T) {
	check := func(index component.PathTemplate, message, want string) {
		t.Helper()
		var got string
		if s, err := build(func(o *Options) { o.Index = index }); err != nil {
			got = err.Error()
		} else if out := encode(t, s, lines("first", message)); len(out.Failed) > 0 {
			got = out.Failed[0].Err.Error()
		} else {
			var a action
			must(t, json.NewDecoder(strings.NewReader(string(out.List[0].Records(1, 2)))).Decode(&a))
			got = "<" + cmp.Or(a.Create.Index, out.List[0].Dest) + ">"
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s with %q gives %s, want %s", index, message, got, want)
		}
	}
	check("web-%Y.%m.%d", "", "<web-2026.03.01>")
	check("${_flow}", "", "<web>")
	check(".mine", "", "<.mine>")
	check("logs-${message}", "Café 1", "<logs-café_1>")
	check("logs-${message}", "a,.security/*\"\\\n\xff", "<logs-a_.security______>")
	check("logs-${message}", "", "missing or empty")
	check("logs-${message}", strings.Repeat("x", 251), "255 bytes")
	check("${message}", "", "could name any index")
	check(".${message}", "", "hidden or system")
	check("Logs", "", "lower case")
	check("logs-%b", "", "lower case")
	check("logs-%e", "", "no space")
	check("_logs", "", "may not start")
}

func TestDocumentsGetATime(t *testing.T) {
	s, err := build(func(*Options) {})
	must(t, err)
	one := []record.Field{{Name: "a", Value: record.Int(1)}}
	c := encode(t, s, []*record.Record{
		{Time: noon},
		{Time: noon, Fields: one, JSON: `{ "a": 1 } `},
		{Time: noon.Add(time.Millisecond), Fields: one},
		{Time: noon, Fields: []record.Field{{Name: "@timestamp", Value: record.Text("own")}}},
	}).List[0]
	for i, want := range []string{
		`{"@timestamp":"2026-03-01T12:00:00Z"}`, `{ "a": 1 ,"@timestamp":"2026-03-01T12:00:00Z"}`,
		`{"a":1,"@timestamp":"2026-03-01T12:00:00.001Z"}`, `{"@timestamp":"own"}`,
	} {
		if _, got, _ := strings.Cut(string(c.Records(i, i+1)), "\n"); got != want+"\n" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEncodingAllocatesNothingPerRecord(t *testing.T) {
	s, err := build(func(o *Options) { o.Index = "a-${message}-%Y" })
	must(t, err)
	e, in, out := encoderOf(t, s), lines(slices.Repeat([]string{"x"}, 200)...), &component.Chunks{Arena: new(record.Arena)}
	if n := testing.AllocsPerRun(20, func() { out.Reset(); e.Encode(in, out) }); n > 5 {
		t.Errorf("%v allocations for %d records", n, len(in))
	}
}

type ledger struct {
	component.Ledger
	rejected []string
}

func (*ledger) Notes() component.Notes { return nil }

func (l *ledger) Reject(_ *component.Chunk, index int, _ error) {
	l.rejected = append(l.rejected, fmt.Sprint(index))
}
func (*ledger) Delivered(component.Mark, component.Notes) error { return nil }

// server stores documents by id. A message such as "429 busy: wait" is how its item fails, the first time.
type server struct {
	before   func(w http.ResponseWriter, r *http.Request) (answered bool)
	cut      int // how many replies to cut short
	stored   map[string]bool
	failed   map[string]bool
	requests []int // the documents in each
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.before != nil && s.before(w, r) {
		return
	}
	var body io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		body, _ = gzip.NewReader(body)
	}
	var items []string
	for in := json.NewDecoder(body); in.More(); {
		var a action
		var doc struct{ Message string }
		if in.Decode(&a) != nil || in.Decode(&doc) != nil {
			panic("not a bulk request")
		}
		status, kind, reason := "201", "", ""
		if code, rest, _ := strings.Cut(doc.Message, " "); len(code) == 3 && !s.failed[a.Create.ID] {
			status, s.failed[a.Create.ID] = code, true
			kind, reason, _ = strings.Cut(rest, ": ")
		} else if s.stored[a.Create.ID] {
			status, kind = "409", "version_conflict_engine_exception"
		} else {
			s.stored[a.Create.ID] = true
		}
		items = append(items, fmt.Sprintf(`{"create":{"status":%s,"error":{"type":%q,"reason":%q}}}`, status, kind, reason))
	}
	s.requests = append(s.requests, len(items))
	all := strings.Join(items, ",")
	reply := fmt.Sprintf(`{"errors":%t,"items":[%s]}`, strings.Count(all, ":201,") < len(items), all)
	if s.cut--; s.cut >= 0 {
		reply = reply[:len(reply)/2]
	}
	fmt.Fprint(w, reply)
}

// deliver tries until all is delivered, as the engine would, and returns the errors on the way.
func (s *server) deliver(t *testing.T, change func(*Options), want string, messages ...string) (errs []string) {
	t.Helper()
	s.stored, s.failed = map[string]bool{}, map[string]bool{}
	web := httptest.NewServer(s)
	sink, err := build(func(o *Options) {
		if o.URL = []string{web.URL}; change != nil {
			change(o)
		}
	})
	must(t, err)
	chunks, l := encode(t, sink, lines(messages...)).List, new(ledger)
	for done := false; !done && len(errs) < 5; {
		w, err := sink.Open(t.Context(), l)
		must(t, err)
		if err = w.Write(t.Context(), chunks); err != nil {
			errs = append(errs, err.Error())
		}
		done = err == nil
		w.Close()
	}
	web.Close()
	if got := fmt.Sprintf("requests %v, stored %d, dead %v", s.requests, len(s.stored), l.rejected); got != want {
		t.Errorf("got %s, want %s; errors: %q", got, want, errs)
	}
	return errs
}

func TestEachItemHasItsOwnFate(t *testing.T) {
	check := func(want string, messages ...string) {
		t.Helper()
		new(server).deliver(t, nil, want, messages...)
	}
	check("requests [2], stored 2, dead []", "same", "same")
	check("requests [4 1], stored 2, dead [2]", "a", "429 rejected", "400 mapper_parsing_exception", "409 version_conflict_engine_exception")
	check("requests [1], stored 0, dead [0]", "400 document_parsing_exception: its value is 'shards open'")
	check("requests [1], stored 0, dead [0]", "500 fail_processor_exception")
	for _, fault := range []string{
		"403 cluster_block_exception", "403 security_exception", "404 index_not_found_exception", "503 unavailable_shards_exception",
		"400 index_closed_exception", "400 validation_exception: has [1000]/[1000] maximum shards open",
	} {
		check("requests [2 1], stored 2, dead []", fault, "a")
	}
}

func TestAReplyThatIsCutShortIsRetried(t *testing.T) {
	(&server{cut: 2}).deliver(t, nil, "requests [2 2 2], stored 2, dead []", "a", "b")
}

func TestATooLargeRequestIsHalved(t *testing.T) {
	s := &server{before: func(w http.ResponseWriter, r *http.Request) bool {
		if r.ContentLength > 1000 {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		}
		return r.ContentLength > 1000
	}}
	s.deliver(t, nil, "requests [2 1], stored 3, dead [2]", "a", "b", strings.Repeat("x", 1000), "d")
}

func TestARefusedRequestBlamesNoRecord(t *testing.T) {
	statuses := []int{401, 403, 400, 200}
	s := &server{before: func(w http.ResponseWriter, r *http.Request) bool {
		if len(statuses) == 0 {
			return r.Header.Get("Authorization") != "ApiKey aWQ6aHVudGVyMg==" || r.URL.Path != "/logs/_bulk"
		}
		w.WriteHeader(statuses[0])
		statuses = statuses[1:]
		fmt.Fprintf(w, `{"you sent":%q}`, r.Header.Get("Authorization"))
		return true
	}}
	errs := s.deliver(t, func(o *Options) { o.APIKey, o.Compression = "id:hunter2", "gzip" }, "requests [2], stored 2, dead []", "a", "b")
	if all := strings.Join(errs, "\n"); len(errs) != 4 || strings.Contains(all, "aWQ6") {
		t.Errorf("want four errors without the key, got\n%s", all)
	}
}

func TestProbe(t *testing.T) {
	check := func(status int, root, privileges, want string) {
		t.Helper()
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				fmt.Fprint(w, privileges)
				return
			}
			w.WriteHeader(status)
			fmt.Fprint(w, root)
		}))
		defer web.Close()
		s, err := build(func(o *Options) { o.URL = []string{web.URL} })
		must(t, err)
		if got := fmt.Sprint(s.(component.Prober).Probe(t.Context())); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	check(200, `{"version":{"number":"8.1"}}`, "", "<nil>")
	check(403, "security_exception", `{"has_all_requested":true}`, "<nil>")
	check(403, "security_exception", `{"has_all_requested":false}`, "create_doc privilege on logs")
	check(401, "", "", "credentials are missing or wrong")
	check(200, "<html>", "", "not as Elasticsearch")
}

func TestOneShutIndexBlocksNoOther(t *testing.T) {
	check := func(other, failure string, dead bool) {
		t.Helper()
		var results sender.Results
		err := new(bulk).read(fmt.Appendf(nil, `{"errors":true,"items":[{"create":{%s}},{"create":{%s}}]}`, other, failure), true)
		if !errors.As(err, &results) || errors.As(results[1], new(sender.Refusal)) != dead {
			t.Errorf("%s beside %s gives %#v", failure, other, err)
		}
	}
	const taken = `"status":201`
	check(taken, `"status":403`, true)
	check(taken, `"status":404`, true)
	check(taken, `"status":400,"error":{"type":"index_closed_exception"}`, true)
	check(taken, `"status":429`, false)
	check(taken, `"status":403,"error":{"reason":"blocked by: [FORBIDDEN/12/index read-only / allow delete (api)]"}`, false)
	check(`"status":403`, `"status":403`, false)
}
