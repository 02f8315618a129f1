//go:build integration

// Package http tests the HTTP sources against curl, and the HTTP sinks against those.
package http

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sluice/integration/server"
	"sluice/internal/testcert"
)

const token = "t0ken-of-the-test"

// receiver is a pipeline from a listening source to a file.
type receiver struct {
	*testing.T
	*server.Process
	dir, url string
	certs    testcert.Files
}

func newReceiver(t *testing.T, source, steps string) *receiver {
	server.Debian(t, "curl")
	address := fmt.Sprint("127.0.0.1:", server.FreePort(t))
	r := &receiver{T: t, dir: t.TempDir(), url: "https://" + address, certs: testcert.New(t)}
	server.WriteFile(t, r.dir, "token", token+"\n")
	server.WriteFile(t, r.dir, "sluice.yaml", fmt.Sprintf(`
sources: {in: {type: %s, listen: %q, token_file: token, max_request: 1MB, tls: {cert_file: %s, key_file: %s}}}
flows: {all: {from: in, steps: [%s], to: out}}
sinks: {out: {type: file, path: out.log}}`, source, address, r.certs.Cert, r.certs.Key, steps))
	r.start()
	return r
}

func (r *receiver) start() {
	r.Process = server.Start(r.T, server.Sluice(r.T, "run", filepath.Join(r.dir, "sluice.yaml")))
	r.Await("it listens", func() bool { return strings.Contains(r.Log(), "listening") })
}

func (r *receiver) output() string {
	data, _ := os.ReadFile(filepath.Join(r.dir, "out.log")) // it may be still to come
	return string(data)
}

func (r *receiver) curl(want, path string, args ...string) {
	r.Helper()
	args = append([]string{"-q", "-sS", "--noproxy", "*", "--cacert", r.certs.CA, "-w", "%{http_code}", r.url + path}, args...)
	if got := server.Run(r.T, exec.Command("curl", args...)); !strings.HasSuffix(got, want) {
		r.Fatalf("%.200q: got %s, want %s", args, got, want)
	}
}

// expect stops the pipeline, which first delivers all that it has.
func (r *receiver) expect(want string) {
	r.Helper()
	r.Await("all output", func() bool { return len(r.output()) >= len(want) })
	if status := r.Stop(); status != 0 || r.output() != want || strings.Contains(r.Log(), token) {
		r.Errorf("exit status %d; got\n%.2000s\nwant\n%.2000s", status, r.output(), want)
	}
}

func numbered(from, to int) string {
	var lines []byte
	for n := from; n < to; n++ {
		lines = fmt.Appendf(lines, "line %d\n", n)
	}
	return string(lines)
}

const bearer = "-HAuthorization: Bearer " + token

func TestCurl(t *testing.T) {
	r := newReceiver(t, "http", "json")
	packed := func(name, text string) string {
		return server.Run(t, exec.Command("gzip", "-c", server.WriteFile(t, r.dir, name, text)))
	}
	members := server.WriteFile(t, r.dir, "members.gz", packed("a", `{"n":4}`+"\n")+packed("b", `{"n":5}`))
	large := strings.Repeat(`{"n":0}`+"\n", 200_000)
	bomb := server.WriteFile(t, r.dir, "bomb.gz", packed("large", large))

	r.curl("200", "/health")
	r.curl("401", "/", "-d", `{"n":0}`)
	r.curl("200", "/", bearer, "--data-binary", `{"n":1}`)
	r.curl("200", "/", "-u", "any:"+token, "--json", "[\n{\"n\":2},\n{\"n\":3}\n]")
	r.curl("200", "/", bearer, "-HContent-Encoding: gzip", "-HTransfer-Encoding: chunked", "--data-binary", "@"+members)
	r.curl("413", "/", bearer, "-HContent-Encoding: gzip", "--data-binary", "@"+bomb)
	r.curl("413", "/", bearer, "--expect100-timeout", "60", "--data-binary", "@"+filepath.Join(r.dir, "large"))
	r.expect(strings.ReplaceAll(`{"n":1} {"n":2} {"n":3} {"n":4} {"n":5} `, " ", "\n"))
}

func TestKillJustAfterSuccess(t *testing.T) {
	const rounds, lines = 5, 20_000
	r := newReceiver(t, "http", "")
	for n := range rounds {
		r.curl("200", "/", bearer, "--data-binary", "@"+server.WriteFile(t, r.dir, "body", numbered(n*lines, (n+1)*lines)))
		r.Kill()
		r.start()
	}
	r.expect(numbered(0, rounds*lines))
}

func TestCurlAsSplunkSender(t *testing.T) {
	r := newReceiver(t, "splunk_hec", `sql: "SELECT _time, sourcetype, message"`)
	const auth = "-HAuthorization: Splunk " + token
	r.curl(`{"text":"Success","code":0}200`, "/services/collector", auth, "-d", `{"time":1772366400.5,"sourcetype":"t","event":"a"}`)
	r.curl(`{"text":"Success","code":0}200`, "/services/collector/raw?sourcetype=u&time=1772366401", auth, "-d", "b")
	r.Kill()
	r.start()
	r.expect(`{"_time":"2026-03-01T12:00:00.5Z","sourcetype":"t","message":"a"}` + "\n" + `{"_time":"2026-03-01T12:00:01Z","sourcetype":"u","message":"b"}` + "\n")
}

// The receiver is killed in mid-stream. Only what it had not answered for may come twice.
func TestOutage(t *testing.T) {
	const lines = 100_000
	for _, protocol := range []string{"http", "splunk_hec"} {
		t.Run(protocol, func(t *testing.T) {
			r, dir := newReceiver(t, protocol, ""), t.TempDir()
			server.WriteFile(t, dir, "in.log", numbered(0, lines))
			config := server.WriteFile(t, dir, "sluice.yaml", fmt.Sprintf(`
sources: {in: {type: file, paths: in.log}}
flows: {all: {from: in, to: out}}
sinks: {out: {type: %s, url: %q, token: %s, compression: gzip, batch: {count: 200}, tls: {ca_file: %s}}}`, protocol, r.url, token, r.certs.CA))
			server.Run(t, server.Sluice(t, "check", "--connect", config))
			sender := server.Start(t, server.Sluice(t, "run", config))
			r.Await("the first lines", func() bool { return r.output() != "" })
			r.Kill()
			r.start()
			r.Await("the last line", func() bool { return strings.Contains(r.output(), numbered(lines-1, lines)) })
			sender.Stop()
			r.Stop()
			seen, total := map[string]bool{}, 0
			for line := range strings.Lines(r.output()) {
				seen[line], total = true, total+1
			}
			t.Logf("%d lost, %d repeated", lines-len(seen), total-len(seen))
			if len(seen) != lines || protocol == "http" && total > lines+200 {
				t.Error("lines are lost, or more than one request is repeated")
			}
		})
	}
}
