package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"path"
	"strings"
	"testing"

	"sluice/component"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig stands in for the engine and the journal around one sink.
type rig struct {
	sink      component.Sink
	notes     component.Notes
	delivered component.Mark
}

func (r *rig) Notes() component.Notes              { return maps.Clone(r.notes) }
func (r *rig) Note(changes component.Notes) error  { return r.Delivered(0, changes) }
func (r *rig) Log() *slog.Logger                   { return slog.Default() }
func (r *rig) Reject(*component.Chunk, int, error) { panic("no record here is at fault") }

func (r *rig) Delivered(through component.Mark, changes component.Notes) error {
	r.delivered = max(r.delivered, through)
	maps.Copy(r.notes, changes)
	maps.DeleteFunc(r.notes, func(_ string, value []byte) bool { return value == nil })
	return nil
}

// sinkOptions never read the configuration of the machine that runs the test.
func sinkOptions(t *testing.T, path string, properties ...string) *SinkOptions {
	o := SinkType.Options().(*SinkOptions)
	o.Path, o.ConfDir = component.PathTemplate(path), confDir(t, properties...)
	return o
}

func newRig(t *testing.T, m *mock) *rig {
	o := sinkOptions(t, m.root()+"/logs/at=1:2/")
	o.TLS.CAFile, o.Roll.Count = m.certs.CA, 3
	sink, err := o.Build(component.Env{Name: "s", Handles: 4})
	must(t, err)
	return &rig{sink: sink, notes: component.Notes{}}
}

const fiveLines = "1\n2\n3\n4\n5\n"

// session delivers what is left of fiveLines, with a sync after each.
func (r *rig) session(t *testing.T) error {
	w, err := r.sink.Open(t.Context(), r)
	if err != nil {
		return err
	}
	defer w.Close()
	for mark := r.delivered + 1; mark <= 5; mark++ {
		c := &component.Chunk{Dest: "s.log", Mark: mark}
		c.Append(fmt.Appendln(nil, mark))
		if err := w.Write(t.Context(), []*component.Chunk{c}); err != nil {
			return err
		} else if _, err := w.Sync(t.Context()); err != nil {
			return err
		}
	}
	return w.Finish(t.Context())
}

func expectFiveLines(t *testing.T, m *mock, what string) {
	t.Helper()
	if names, data := m.files(); data != fiveLines || strings.Contains(strings.Join(names, ""), "/.") {
		t.Errorf("%s: got %q in %q", what, data, names)
	}
}

// Each call in turn fails: it is refused, or applied and not answered, or applied by a datanode that then dies.
func TestEveryLineOnceWhicheverCallFails(t *testing.T) {
	for _, kind := range []string{"refused", "unanswered", "lease kept"} {
		m := newMock(t)
		for failing, struck := 1, true; struck; failing++ {
			calls := 0
			m.locked(func() {
				m.nodes = map[string]*node{"/": {isDir: true}}
				m.fault = func(op, name string, apply func(), w http.ResponseWriter) {
					if kind == "lease kept" && op != "data APPEND" {
						apply()
					} else if calls++; calls != failing {
						apply()
					} else if kind == "refused" {
						throw(w, http.StatusForbidden, "SafeModeException", "")
					} else {
						if apply(); kind == "lease kept" {
							m.nodes[name].leased = 2
						}
						panic(http.ErrAbortHandler)
					}
				}
			})
			if r := newRig(t, m); r.session(t) != nil {
				must(t, r.session(t))
			}
			expectFiveLines(t, m, fmt.Sprint("call ", failing, " ", kind))
			m.locked(func() { struck = calls >= failing })
		}
	}
}

func TestRenameReplacesNothing(t *testing.T) {
	m := newMock(t)
	var taken string
	m.fault = func(op, name string, apply func(), _ http.ResponseWriter) {
		if apply(); op == "data CREATE" && taken == "" {
			taken = path.Join(path.Dir(name), strings.TrimSuffix(path.Base(name)[1:], ".tmp"))
			m.nodes[taken] = &node{data: "theirs"}
		}
	}
	r := newRig(t, m)
	if err := r.session(t); !errors.Is(err, fs.ErrExist) {
		t.Fatalf("got %v", err)
	}
	m.locked(func() {
		if m.nodes[taken].data != "theirs" {
			t.Error("the other file was replaced")
		}
		delete(m.nodes, taken)
	})
	must(t, r.session(t))
	expectFiveLines(t, m, "after the name is free")
}

func TestRedirectsAreChecked(t *testing.T) {
	m, stranger := newMock(t), newMock(t)
	for to, want := range map[string]string{
		"http://" + m.Listener.Addr().String(): "in the clear",
		m.URL + "/elsewhere":                   "not a datanode",
		stranger.URL:                           "unknown authority",
	} {
		m.locked(func() { m.redirectTo = to })
		if err := newRig(t, m).session(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", to, err, want)
		}
	}
}

func TestTheTokenStaysOutOfErrors(t *testing.T) {
	m := newMock(t)
	m.fault = func(op, _ string, apply func(), w http.ResponseWriter) {
		switch op {
		case "GETDELEGATIONTOKEN":
			fmt.Fprint(w, `{"Token": {"urlString": "s3cret"}}`)
		case "data CREATE":
			throw(w, http.StatusForbidden, "InvalidToken", "no such token: s3cret")
		default:
			apply()
		}
	}
	client, err := newRig(t, m).sink.(*sink).cluster.connect(t.Context())
	must(t, err)
	defer client.close()
	client.(*web).kerberos = true
	if _, err := client.create("/a", status{}); err == nil || !strings.Contains(err.Error(), "no such token: [hidden]") {
		t.Errorf("got %v", err)
	}
}

func TestProbeLeavesNothing(t *testing.T) {
	m := newMock(t)
	prober := newRig(t, m).sink.(component.Prober)
	must(t, prober.Probe(t.Context()))
	m.locked(func() {
		if len(m.nodes) != 1 {
			t.Errorf("it left %v", m.nodes)
		}
		m.fault = func(_, _ string, _ func(), w http.ResponseWriter) {
			throw(w, http.StatusForbidden, "AccessControlException", "Permission denied: user=bob\n\tat org.apache")
		}
	})
	if err := prober.Probe(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "no permission") || !strings.HasSuffix(err.Error(), "user=bob") {
		t.Errorf("got %v", err)
	}
}
