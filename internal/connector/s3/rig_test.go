package s3

import (
	"bytes"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"sluice/component"
	"sluice/internal/rolling"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want %q", err, text)
	}
}

// fault handles a request in place of the store, or returns false.
type fault func(w http.ResponseWriter, r *http.Request, store http.Handler) bool

// fake is a store on loopback with the bucket "logs".
type fake struct {
	t       *testing.T
	backend *s3mem.Backend
	store   http.Handler
	url     string

	mu       sync.Mutex
	fault    fault
	accepted []string // the kinds of the requests that the store got
}

func newFake(t *testing.T) *fake {
	f := &fake{t: t, backend: s3mem.New()}
	must(t, f.backend.CreateBucket("logs"))
	f.store = gofakes3.New(f.backend).Server()
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	fault := f.fault
	f.mu.Unlock()
	store := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		f.accepted = append(f.accepted, kind(r))
		f.mu.Unlock()
		f.store.ServeHTTP(w, r)
	})
	if fault == nil || !fault(w, r, store) {
		store(w, r)
	}
}

func kind(r *http.Request) string {
	switch q := r.URL.Query(); {
	case q.Has("partNumber"):
		return "part " + q.Get("partNumber")
	case q.Has("uploads"):
		return map[string]string{"POST": "begin", "GET": "uploads"}[r.Method]
	case q.Has("uploadId"):
		return map[string]string{"POST": "complete", "DELETE": "abort"}[r.Method]
	case q.Has("list-type"):
		return "list"
	}
	return r.Method
}

func (f *fake) inject(fault fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fault = fault
}

func (f *fake) count(kind string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(f.accepted), func(k string) bool { return k != kind }))
}

// dropReply lets the store carry out requests of one kind, and hangs up.
func dropReply(of string) fault {
	return func(_ http.ResponseWriter, r *http.Request, store http.Handler) bool {
		if kind(r) != of {
			return false
		}
		store.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}
}

// refuse answers 403 to these kinds of request, or to all, and quotes their credentials.
func refuse(code string, kinds ...string) fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if len(kinds) > 0 && !slices.Contains(kinds, kind(r)) {
			return false
		}
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, "<Error><Code>"+code+"</Code><Message>"+r.Header.Get("X-Amz-Security-Token")+r.Header.Get("Authorization")+"</Message></Error>")
		return true
	}
}

func (f *fake) connection() Connection {
	c := defaultConnection()
	c.Endpoint, c.Region, c.AccessKey, c.SecretKey, c.SessionToken = f.url, "us-east-1", "hush-id", "hush-secret", "hush-token"
	return c
}

func (f *fake) put(key, text string) {
	f.t.Helper()
	_, err := f.backend.PutObject("logs", key, map[string]string{"Last-Modified": "Sat, 02 Jan 2027 00:00:00 GMT"}, strings.NewReader(text), int64(len(text)), nil)
	must(f.t, err)
}

// objects returns the keys, sorted, and what each holds.
func (f *fake) objects() (keys, texts []string) {
	f.t.Helper()
	list, err := f.backend.ListBucket("logs", nil, gofakes3.ListBucketPage{})
	must(f.t, err)
	for _, entry := range list.Contents {
		o, err := f.backend.GetObject("logs", entry.Key, nil)
		must(f.t, err)
		data, err := io.ReadAll(o.Contents)
		must(f.t, err)
		keys, texts = append(keys, entry.Key), append(texts, string(data))
	}
	return keys, texts
}

func (f *fake) wantNoUploads() {
	f.t.Helper()
	w := httptest.NewRecorder()
	f.store.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/logs?uploads", nil))
	if strings.Contains(w.Body.String(), "<Upload>") {
		f.t.Fatalf("uploads are left: %s", w.Body)
	}
}

// rig stands in for the engine and the journal around one sink.
type rig struct {
	*fake
	options SinkOptions
	spool   string
	w       component.Writer

	backlog []*component.Chunk
	mark    component.Mark
	notes   component.Notes
	log     bytes.Buffer
}

func newRig(t *testing.T) *rig {
	r := &rig{fake: newFake(t), spool: t.TempDir(), notes: component.Notes{}}
	r.options = SinkOptions{rolling.DefaultOptions(), r.connection()}
	r.options.Path = "s3://logs/app/"
	t.Cleanup(r.crash)
	return r
}

const testPartSize = 10

func (r *rig) build() *sink {
	r.t.Helper()
	built, err := r.options.Build(component.Env{Dir: "/srv", Name: "s", Handles: 8})
	must(r.t, err)
	s := built.(*sink)
	s.partSize = testPartSize
	s.SpoolIn(r.spool)
	return s
}

func (r *rig) crash() {
	if r.w != nil {
		r.w.Close()
	}
	r.w = nil
}

// open drops the writer, as a crash or an error does, and replays the backlog into a new one.
func (r *rig) open() (err error) {
	r.crash()
	if r.w, err = r.build().Open(r.t.Context(), r); err != nil {
		return err
	}
	return r.w.Write(r.t.Context(), slices.Clone(r.backlog))
}

func (r *rig) send(dest string, lines ...string) {
	r.t.Helper()
	r.mark++
	c := &component.Chunk{Dest: dest, Mark: r.mark}
	for _, line := range lines {
		c.Append([]byte(line + "\n"))
	}
	r.backlog = append(r.backlog, c)
	must(r.t, r.w.Write(r.t.Context(), []*component.Chunk{c}))
}

func (r *rig) finish() error { return r.w.Finish(r.t.Context()) }

// want finishes, and checks that these objects exist and nothing else is left anywhere.
func (r *rig) want(texts ...string) (keys []string) {
	r.t.Helper()
	must(r.t, r.finish())
	keys, got := r.objects()
	spooled, err := os.ReadDir(r.spool)
	must(r.t, err)
	if !slices.Equal(got, texts) || len(spooled)+len(r.backlog) > 0 {
		r.t.Fatalf("%q hold %q, with %d files and %d chunks waiting; want %q", keys, got, len(spooled), len(r.backlog), texts)
	}
	return keys
}

func (r *rig) Log() *slog.Logger                           { return slog.New(slog.NewTextHandler(&r.log, nil)) }
func (r *rig) Notes() component.Notes                      { return maps.Clone(r.notes) }
func (r *rig) Note(changes component.Notes) error          { return r.Delivered(0, changes) }
func (r *rig) Reject(_ *component.Chunk, _ int, err error) { r.t.Errorf("rejected: %v", err) }

func (r *rig) Delivered(through component.Mark, changes component.Notes) error {
	maps.Copy(r.notes, changes)
	maps.DeleteFunc(r.notes, func(_ string, value []byte) bool { return value == nil })
	r.backlog = slices.DeleteFunc(r.backlog, func(c *component.Chunk) bool { return c.Mark <= through })
	return nil
}
