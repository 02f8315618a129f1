package http

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"sluice/component"
	"sluice/internal/intaketest"
	"sluice/internal/sinktest"
	"sluice/internal/step"
	"sluice/record"
)

// receiver returns options for a mock, and a function that returns what that took, as "type body".
func receiver(t *testing.T, status func(r *http.Request, body string) int) (*SinkOptions, func() []string) {
	var mu sync.Mutex
	var taken []string
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		if status != nil {
			if code := status(r, string(body)); code != http.StatusOK {
				http.Error(w, fmt.Sprint("refused: ", r.Header["Authorization"], r.Header["X-Key"], r.URL), code)
				return
			}
		}
		taken = append(taken, r.Header.Get("Content-Type")+" "+string(body))
	}))
	t.Cleanup(mock.Close)
	o := SinkType.Options().(*SinkOptions)
	o.URL = []string{mock.URL + "/hook/path-is-a-key?k=query-is-a-key"}
	return o, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(taken)
	}
}

func header(name, value string) component.Pairs {
	return component.Pairs{{Key: name, Value: record.Text(value)}}
}

func TestRequests(t *testing.T) {
	const awkward = `{"m":"a\"&<\n","n":2}`
	check := func(adjust func(*SinkOptions), want ...string) {
		t.Helper()
		o, taken := receiver(t, nil)
		adjust(o)
		rig := sinktest.Must(t, o, step.JSONType.Options())
		rig.CheckAllocations(awkward)
		if rig.Add(awkward, `{}`).MustDeliver(); !slices.Equal(taken(), want) {
			t.Errorf(" got %q\nwant %q", taken(), want)
		}
	}
	body := func(template component.Template, contentType string) func(*SinkOptions) {
		return func(o *SinkOptions) {
			if o.Body = template; contentType != "" {
				o.Headers = header("content-type", contentType)
			}
		}
	}
	const form = "application/x-www-form-urlencoded"
	check(func(*SinkOptions) {}, "application/x-ndjson "+awkward+"\n{}\n")
	check(func(o *SinkOptions) { o.Format = "json_array" }, "application/json ["+awkward+",{}]")
	check(func(o *SinkOptions) { o.Batch.Count = 1 }, "application/json "+awkward, "application/json {}")
	check(body(`{"text":"\"${m}\"","m":${m},"n":${n}}`, ""),
		`application/json {"text":"\"a\"&<\n\"","m":"a\"&<\n","n":2}`, `application/json {"text":"\"\"","m":null,"n":null}`)
	check(body(`m=${m}&n=${n}`, form), form+" m=a%22%26%3C%0A&n=2", form+" m=&n=")
	check(body(`<m>${m}</m>`, "text/xml"), "text/xml <m>a&#34;&#38;&#60;\n</m>", "text/xml <m></m>")
	check(body(`[alert] ${n}`, ""), typeText+" [alert] 2", typeText+" [alert] ")
}

func TestMistakesInOptions(t *testing.T) {
	check := func(adjust func(*SinkOptions), want string) {
		t.Helper()
		o, _ := receiver(t, nil)
		adjust(o)
		if _, err := sinktest.New(t, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	check(func(o *SinkOptions) { o.Body = `{"text": hello ${message}}` }, "not valid JSON")
	check(func(o *SinkOptions) { o.Headers = header("X-A", "${message}") }, "the same for every record")
	check(func(o *SinkOptions) { o.Headers = header("X-A", "a\r\nB: c") }, "cannot hold a line end")
	check(func(o *SinkOptions) { o.Timeout = 0 }, "more than zero")
	check(func(o *SinkOptions) { o.URL = []string{"http://localhost:99999"} }, "65535")
	check(func(o *SinkOptions) { o.URL, o.Token = []string{"http://logs.invalid"}, "t" }, "allow_cleartext_password") // nothing is sent
}

func TestWrongCredentialsAreTheSinksFault(t *testing.T) {
	refusals := []int{401, 403, 404, 429, 500}
	o, taken := receiver(t, func(*http.Request, string) (status int) {
		if status = http.StatusOK; len(refusals) > 0 {
			status, refusals = refusals[0], refusals[1:]
		}
		return status
	})
	o.Token, o.Headers = "token-is-a-key", header("X-Key", "header-is-a-key")
	rig := sinktest.Must(t, o).Add("a")
	if err := rig.Sink.(component.Prober).Probe(t.Context()); err == nil {
		t.Error("the probe passes a 401")
	}
	for range 4 {
		if err := rig.Deliver(); err == nil || strings.Contains(err.Error(), "is-a-key") || !strings.Contains(err.Error(), "[hidden]") {
			t.Errorf("got %v", err)
		}
	}
	if rig.MustDeliver(); len(taken()) != 1 || len(rig.Dead) > 0 {
		t.Errorf("%q arrived, and %q are dead", taken(), rig.Dead)
	}
}

func TestARefusedRecordIsFoundByHalving(t *testing.T) {
	o, taken := receiver(t, func(_ *http.Request, body string) int {
		return map[bool]int{true: http.StatusBadRequest, false: http.StatusOK}[strings.Contains(body, "bad")]
	})
	rig := sinktest.Must(t, o).Add("a", "b", "bad", "c")
	if rig.MustDeliver(); !slices.Equal(taken(), []string{typeText + " a\nb\n", typeText + " c\n"}) || len(rig.Dead) != 1 {
		t.Errorf("%q arrived, and %q are dead", taken(), rig.Dead)
	}
}

func TestFromSinkToSource(t *testing.T) {
	s := serve(t, new(intaketest.Intake), func(o *SourceOptions) { o.Token = "t" })
	o := SinkType.Options().(*SinkOptions)
	o.URL, o.Token, o.Compression = []string{"http://" + s.address}, "t", "gzip"
	rig := sinktest.Must(t, o).Add("a", "b")
	must(t, rig.Sink.(component.Prober).Probe(t.Context()))
	if rig.MustDeliver(); !slices.Equal(s.Texts(), []string{"a", "b"}) {
		t.Errorf("got %q", s.Texts())
	}
}

func TestWhatFailsAProbe(t *testing.T) {
	for status, fails := range map[int]bool{301: true, 400: false, 405: false, 500: true, 501: false} {
		o, _ := receiver(t, func(*http.Request, string) int { return status })
		if err := sinktest.Must(t, o).Sink.(component.Prober).Probe(t.Context()); (err != nil) != fails {
			t.Errorf("%d gives %v", status, err)
		}
	}
}

func TestPlainHTTPAtATLSPortIsTheSinksFault(t *testing.T) {
	mock := httptest.NewTLSServer(http.NotFoundHandler())
	defer mock.Close()
	o := SinkType.Options().(*SinkOptions)
	o.URL = []string{"http://" + mock.Listener.Addr().String()}
	rig := sinktest.Must(t, o).Add("a")
	if rig.Sink.(component.Prober).Probe(t.Context()) == nil || rig.Deliver() == nil || len(rig.Dead) > 0 {
		t.Errorf("the probe or the delivery passed; %q are dead", rig.Dead)
	}
}

func TestSeveralLinesAreNotSplit(t *testing.T) {
	o, taken := receiver(t, nil)
	rig := sinktest.Must(t, o).Add("a\nb", "c")
	if rig.MustDeliver(); !slices.Equal(taken(), []string{typeText + " c\n"}) || len(rig.Dead) != 1 {
		t.Errorf("%q arrived, and %q are dead", taken(), rig.Dead)
	}
}
