//go:build integration

package s3_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go"

	"sluice/integration/server"
)

func TestS3(t *testing.T) {
	s := newStore(t)
	t.Run("check", s.check)
	t.Run("wrong key, then a rename", s.wrongKey)
	t.Run("parquet", s.parquet)
	t.Run("there and back", s.roundTrip)
	t.Run("killed in a multipart upload", s.killedInUpload)
	t.Run("killed often", s.killedOften)
	t.Run("outage", s.outage)
}

func once(t *testing.T, config string) {
	t.Helper()
	server.Run(t, server.Sluice(t, "run", "--once", config))
}

func (s *store) check(t *testing.T) {
	config := func(change ...string) string {
		r := strings.NewReplacer(change...)
		return configure(t, t.TempDir(), r.Replace(access(s.address)+", paths: ['s3://logs/']"), "out", r.Replace(access(s.address)+", path: 's3://logs/check/'"))
	}
	server.Run(t, server.Sluice(t, "check", "--connect", config()))
	wantFailure(t, "the secret key is not", "check", "--connect", config("admin-secret", "wrong-secret"))
	wantFailure(t, "does not know the access key", "check", "--connect", config("admin-id", "wrong-id"))
	wantFailure(t, "no permission", "check", "--connect", config("admin", "reader"))
	wantFailure(t, "NoSuchBucket", "check", "--connect", config("//logs", "//absent", "admin", "reader"))
	if keys, n := s.keys(t, "check/"), s.uploads(t); len(keys)+n > 0 {
		t.Errorf("it left %q and %d uploads", keys, n)
	}
}

func (s *store) wrongKey(t *testing.T) {
	dir, sink := t.TempDir(), access(s.address)+", path: 's3://logs/key/', roll: {count: 1000}"
	feed(t, dir, lines(0, 9500))
	config := configure(t, dir, fromFile, "out", strings.Replace(sink, "admin-secret", "wrong-secret", 1))
	wantFailure(t, "wrong credentials", "run", "--once", config)

	configure(t, dir, fromFile, "out", "type: file, path: out/")
	wantFailure(t, "when its type was s3", "run", "--once", config)
	configure(t, dir, fromFile, "renamed", sink)
	wantFailure(t, "sluice state move", "run", "--once", config)
	server.Run(t, server.Sluice(t, "state", "move", config, "--sink", "out", "--to", "renamed"))
	once(t, config)
	wantLines(t, s.read(t, "key/"), 9500)
}

func (s *store) parquet(t *testing.T) {
	dir := t.TempDir()
	feed(t, dir, `{"n":1,"who":"a"}`+"\n"+`{"n":2,"who":"b"}`+"\n")
	config := server.WriteFile(t, dir, "sluice.yaml", "sources: {in: {"+fromFile+"}}\nflows: {all: {from: in, steps: [json: {}], to: out}}\n"+
		"sinks: {out: {"+access(s.address)+", path: 's3://logs/table/year=%Y/', format: parquet}}\n")
	once(t, config)
	type row struct {
		N   int64  `parquet:"n,optional"`
		Who string `parquet:"who,optional"`
	}
	data := s.read(t, "table/year=")
	rows, err := parquet.Read[row](strings.NewReader(data), int64(len(data)))
	if must(t, err); len(rows) != 2 || rows[1] != (row{2, "b"}) {
		t.Errorf("the rows are %v", rows)
	}
	if ddl := server.Run(t, server.Sluice(t, "ddl", config, "out")); !strings.Contains(ddl, "'s3a://logs/table") || !strings.Contains(ddl, "who") {
		t.Errorf("the table is\n%s", ddl)
	}
}

func (s *store) roundTrip(t *testing.T) {
	there, back := t.TempDir(), t.TempDir()
	for i, compression := range []string{"gzip", "zstd"} {
		feed(t, there, lines(i*5000, (i+1)*5000))
		once(t, configure(t, there, fromFile, "out", access(s.address)+", path: 's3://logs/trip/a b+é/', roll: {count: 2000}, compression: "+compression))
		once(t, configure(t, back, access(s.address)+", paths: ['s3://logs/trip/']", "out", "type: file, path: out.log"))
	}
	got, err := os.ReadFile(filepath.Join(back, "out.log"))
	must(t, err)
	wantLines(t, string(got), 10000)

	feed(t, there, lines(0, 1))
	once(t, configure(t, there, fromFile, "out", access(s.address)+", path: 's3://logs/trip/a b+é/', retention: {count: 2}"))
	if keys := s.keys(t, "trip/"); len(keys) != 2 {
		t.Errorf("retention left %q", keys)
	}
}

// relay passes requests on to the store, unless hold takes them. It returns its address.
func (s *store) relay(t *testing.T, hold func(http.ResponseWriter, *http.Request, http.Handler) bool) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.address})
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !hold(w, r, proxy) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(relay.Close)
	return relay.Listener.Addr().String()
}

func (s *store) killedInUpload(t *testing.T) {
	const n = 400000 // three parts
	var held, reading atomic.Bool
	address := s.relay(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) bool {
		switch {
		case r.URL.Query().Get("partNumber") == "2" && !held.Swap(true):
			_, _ = io.Copy(io.Discard, r.Body)
		case r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, ".log") && !reading.Swap(true):
			whole := httptest.NewRecorder()
			store.ServeHTTP(whole, r)
			for name, values := range whole.Header() {
				w.Header()[name] = values
			}
			_, _ = io.CopyN(w, whole.Body, int64(whole.Body.Len()/2))
		default:
			return false
		}
		<-r.Context().Done()
		return true
	})
	dir := t.TempDir()
	feed(t, dir, lines(0, n))
	config := configure(t, dir, fromFile, "out", access(address)+", path: 's3://logs/parts/', timeout: 5m")
	sluice := server.Start(t, server.Sluice(t, "run", "--once", config))
	sluice.Await("the second part", held.Load)
	sluice.Kill()
	if keys, n := s.keys(t, "parts/"), s.uploads(t); len(keys) != 0 || n != 1 {
		t.Fatalf("the kill left %q and %d uploads", keys, n)
	}
	once(t, config)
	if wantLines(t, s.read(t, "parts/"), n); s.uploads(t) > 0 {
		t.Error("the first upload was not aborted")
	}

	// The source, killed in the middle of that object.
	dir = t.TempDir()
	config = configure(t, dir, access(address)+", paths: ['s3://logs/parts/'], timeout: 5m", "out", "type: file, path: out.log")
	output := func() []byte {
		data, _ := os.ReadFile(filepath.Join(dir, "out.log")) // none is empty
		return data
	}
	sluice = server.Start(t, server.Sluice(t, "run", config))
	sluice.Await("some lines", func() bool { return bytes.Contains(output(), []byte("line 00100000")) })
	sluice.Kill()
	once(t, config)
	wantLines(t, string(output()), n)
}

func (s *store) killedOften(t *testing.T) {
	dir := t.TempDir()
	config := configure(t, dir, fromFile, "out", access(s.address)+", path: 's3://logs/often/', roll: {count: 700}")
	for round := range 5 {
		feed(t, dir, lines(round*10000, (round+1)*10000))
		before := len(s.keys(t, "often/"))
		sluice := server.Start(t, server.Sluice(t, "run", config))
		sluice.Await("a new object", func() bool { return len(s.keys(t, "often/")) > before })
		sluice.Kill()
	}
	once(t, config)
	wantLines(t, s.read(t, "often/"), 50000)
}

func (s *store) outage(t *testing.T) {
	dir := t.TempDir()
	feed(t, dir, lines(0, 10000))
	config := configure(t, dir, fromFile, "out", access(s.address)+", path: 's3://logs/outage/', roll: {count: 1000}")
	sluice := server.Start(t, server.Sluice(t, "run", config))
	sluice.Await("five objects", func() bool { return len(s.keys(t, "outage/")) >= 5 })
	s.Kill()
	feed(t, dir, lines(10000, 30000))
	sluice.Await("a complaint", func() bool { return strings.Contains(sluice.Log(), "cannot deliver") })
	s.start()
	sluice.Await("every object", func() bool { return len(s.keys(t, "outage/")) >= 30 })
	if status := sluice.Stop(); status != 0 {
		t.Errorf("it exits with %d", status)
	}
	wantLines(t, s.read(t, "outage/"), 30000)
}
