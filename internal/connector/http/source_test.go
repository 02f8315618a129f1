package http

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/intaketest"
	"sluice/internal/vfs"
	"sluice/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type server struct {
	*intaketest.Intake
	t       *testing.T
	address string
	stop    func() error
}

func serve(t *testing.T, in *intaketest.Intake, adjust func(*SourceOptions)) server {
	o := SourceType.Options().(*SourceOptions)
	if o.Listen = "127.0.0.1:0"; adjust != nil {
		adjust(o)
	}
	address, stop := in.Listen(t, o)
	return server{in, t, address, stop}
}

func (s server) post(body string, headers ...string) *http.Response {
	s.t.Helper()
	request, err := http.NewRequest(http.MethodPost, "http://"+s.address+"/app", strings.NewReader(body))
	must(s.t, err)
	for header := range slices.Chunk(headers, 2) {
		request.Header.Set(header[0], header[1])
	}
	reply, err := http.DefaultClient.Do(request)
	must(s.t, err)
	vfs.Release(reply.Body)
	return reply
}

// check posts a body, and expects a status and just these new events by the time that it comes.
func (s server) check(body string, headers []string, status int, want ...string) {
	s.t.Helper()
	before := len(s.Events())
	if reply := s.post(body, headers...); reply.StatusCode != status || !slices.Equal(s.Texts()[before:], want) {
		s.t.Errorf("%.60q %q: got %d %.60q, want %d %.60q", body, headers, reply.StatusCode, s.Texts()[before:], status, want)
	}
}

// begin sends the start of a request.
func (s server) begin(text string) *net.TCPConn {
	conn, err := net.Dial("tcp", s.address)
	must(s.t, err)
	s.t.Cleanup(func() { vfs.Release(conn) })
	_, err = io.WriteString(conn, "POST / HTTP/1.1\r\nHost: x\r\n"+text)
	must(s.t, err)
	return conn.(*net.TCPConn)
}

func statusOn(t *testing.T, conn io.Reader) int {
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	return reply.StatusCode
}

func packed(t *testing.T, text string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	_, err := io.WriteString(w, text)
	must(t, errors.Join(err, w.Close()))
	return buf.String()
}

func TestBodies(t *testing.T) {
	s := serve(t, new(intaketest.Intake), func(o *SourceOptions) { o.MaxRequest = 100_000 })
	isJSON, isGzip := []string{"Content-Type", "application/json"}, []string{"Content-Encoding", "gzip"}
	s.check("a\r\nb", nil, 200, "a", "b")
	s.check("", nil, 200)
	s.check(`{"a":1}`+"\n"+`{"a":2}`, isJSON, 200, `{"a":1}`, `{"a":2}`)
	s.check(`[{"a":1}, {"a":2}]`, isJSON, 200, `{"a":1}`, `{"a":2}`)
	s.check(packed(t, "a\nb")+packed(t, "c\nd\n"), isGzip, 200, "a", "bc", "d")
	s.check("Obj\x01 is text here", nil, 200, "Obj\x01 is text here")
	if want := []record.Attribute{{Name: "peer", Value: "127.0.0.1"}, {Name: "http_path", Value: "/app"}}; !slices.Equal(s.Details()[0].Attributes, want) {
		t.Errorf("attributes: %v", s.Details()[0].Attributes)
	}

	full, whole := strings.Repeat("x", 100_000), packed(t, "a\nb\n")
	s.check(full, nil, 200, full)
	s.check(packed(t, full), isGzip, 200, full)
	s.check(full+"x", nil, 413)
	s.check(packed(t, full+"x"), isGzip, 413)
	s.check(whole[:len(whole)-3], isGzip, 400)
	s.check(whole+"not another member", isGzip, 400)
	s.check("a", []string{"Content-Encoding", "br"}, 415)
	s.check("a", []string{"Origin", "https://page.invalid"}, 403)
}

func TestToken(t *testing.T) {
	s := serve(t, new(intaketest.Intake), func(o *SourceOptions) { o.Token = "s3cret" })
	s.check("a", []string{"Authorization", "Bearer s3cret-but-wrong"}, 401)
	s.check("a", nil, 401)
	s.check("a", []string{"Authorization", "s3cret"}, 401)
	s.check("a", []string{"Authorization", "bearer s3cret"}, 200, "a")
	s.check("b", []string{"Authorization", "Basic eDpzM2NyZXQ="}, 200, "b")
	if log := s.Logged(); strings.Contains(log, "s3cret") || !strings.Contains(log, "the token is wrong") {
		t.Error(log)
	}
}

func TestAnOpenAddressMustBeMeant(t *testing.T) {
	check := func(address string, token component.Secret, anonymous, ok bool) {
		t.Helper()
		o := SourceType.Options().(*SourceOptions)
		o.Listen, o.Token, o.Anonymous = address, token, anonymous
		if _, err := o.Build(component.Env{}); (err == nil) != ok { // Build listens nowhere
			t.Errorf("%s: %v", address, err)
		}
	}
	check("[::1]:80", "", false, true)
	check("localhost:80", "", false, true)
	check(":80", "", false, false)
	check("0.0.0.0:80", "", false, false)
	check("0.0.0.0:80", "t", false, true)
	check("0.0.0.0:80", "", true, true)
	check("8080", "t", false, false)
}

func TestSuccessMeansStored(t *testing.T) {
	s := serve(t, &intaketest.Intake{OnSync: func() error { return intaketest.ErrCrashed }}, nil)
	if reply := s.post("a"); reply.StatusCode != http.StatusServiceUnavailable {
		t.Errorf("without a commit: %s", reply.Status)
	}
}

func TestAFullJournalAsksForARetry(t *testing.T) {
	s := serve(t, new(intaketest.Intake), nil)
	s.Stalled.Store(true)
	if reply := s.post("a"); reply.StatusCode != http.StatusServiceUnavailable || reply.Header.Get("Retry-After") == "" || len(s.Events()) > 0 {
		t.Errorf("%s, %v, %q", reply.Status, reply.Header, s.Texts())
	}
	s.Stalled.Store(false)
	s.check("a", nil, 200, "a")
}

func TestABrokenOrSlowBodyLeavesNothing(t *testing.T) {
	s := serve(t, new(intaketest.Intake), nil)
	for _, start := range []string{"Content-Length: 100\r\n\r\na\nb\n", "Transfer-Encoding: chunked\r\n\r\n2\r\na\n\r\n"} {
		conn := s.begin(start)
		must(t, conn.CloseWrite())
		if status := statusOn(t, conn); status != http.StatusBadRequest {
			t.Errorf("%q: %d", start, status)
		}
	}
	slow := serve(t, s.Intake, func(o *SourceOptions) { o.Timeout = 200 * time.Millisecond })
	reply, _ := io.ReadAll(slow.begin("Content-Length: 100\r\n\r\na\n")) // it ends, one way or another
	if len(s.Events()) > 0 || strings.Contains(string(reply), "200 OK") {
		t.Errorf("took %q, and said %q", s.Texts(), reply)
	}
}

func TestStoppingAnswersTheRequestInProgress(t *testing.T) {
	syncing, release := make(chan struct{}), make(chan struct{})
	s := serve(t, &intaketest.Intake{OnSync: func() error { close(syncing); <-release; return nil }}, nil)
	conn := s.begin("Content-Length: 1\r\n\r\na")
	<-syncing
	time.AfterFunc(50*time.Millisecond, func() { close(release) })
	must(t, s.stop())
	if status := statusOn(t, conn); status != http.StatusOK {
		t.Errorf("got %d", status)
	}
}

func TestSourceRefusesAFloodOfTinyRecords(t *testing.T) {
	s := serve(t, new(intaketest.Intake), func(*SourceOptions) {})
	s.check(strings.Repeat("a\n", 500_001), nil, 413)
}
