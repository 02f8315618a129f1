package solr

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/intaketest"
)

type reader struct {
	*fake
	t      *testing.T
	in     intaketest.Intake
	source *source
	taken  int
}

func newReader(t *testing.T, change func(*SourceOptions)) *reader {
	r := &reader{fake: newFake(t), t: t}
	o := SourceType.Options().(*SourceOptions)
	o.URL, o.PageSize, o.Interval = []string{r.url}, 2, time.Millisecond
	change(o)
	s, err := o.Build(component.Env{})
	must(t, err)
	r.source = s.(*source)
	r.in.OneShot.Store(true)
	return r
}

func withDate(o *SourceOptions) { o.DateField = "at" }

func (r *reader) run() error { return r.source.Run(r.t.Context(), &r.in) }

// want runs the source from its stored position, and checks the keys that are new since the last call.
func (r *reader) want(keys string) {
	r.t.Helper()
	must(r.t, r.run())
	var got []string
	for _, text := range r.in.Texts()[r.taken:] {
		var d struct{ Key string }
		must(r.t, json.Unmarshal([]byte(text), &d))
		got = append(got, d.Key)
	}
	if r.taken += len(got); strings.Join(got, " ") != keys {
		r.t.Fatalf("got %q, want %q", got, keys)
	}
}

func TestLateDocumentsArriveOnce(t *testing.T) {
	r := newReader(t, withDate)
	r.want("")
	r.show("a", 0, 0)
	r.show("c", time.Minute, 0)
	r.show("e", time.Minute, 0)
	r.want("a c e")
	r.show("old", 2*time.Minute, -time.Hour)
	r.show("b", time.Second, 0) // its shard was slow to commit
	r.show("d", time.Minute, 0)
	r.want("b d old")
	r.want("")
	r.show("slow", time.Second, 0)
	r.show("next-day", 24*time.Hour, 0)
	r.want("slow next-day")
	r.show("beyond-look-back", time.Hour, 0)
	r.want("")
	if notes := r.in.Positions(); len(notes) != 2 {
		t.Errorf("want a position and one page, got %q", notes)
	}
}

func TestDocumentThatIsIndexedAgain(t *testing.T) {
	r := newReader(t, withDate)
	r.show("a", 0, 0)
	r.want("a")
	r.show("a", 10*time.Minute, 0)
	r.want("")
	r.show("b", 20*time.Minute, 0) // the first sighting of a is forgotten
	r.want("b")
	r.want("")
	r.show("a", 21*time.Minute, time.Second)
	r.want("a")

	r = newReader(t, func(*SourceOptions) {})
	r.show("a", 0, 0)
	r.want("a")
	r.show("a", time.Second, 0)
	r.want("a")
}

func TestCrashAfterEveryPage(t *testing.T) {
	r := newReader(t, withDate)
	for i, key := range strings.Fields("a b c d e f g") {
		r.show(key, time.Duration(i/3)*time.Hour, 0) // pages end among equals
	}
	r.in.AfterEmit = func() { r.in.Crashed.Store(len(r.in.Events()) > r.taken) }
	for r.run() != nil {
		r.taken = len(r.in.Events())
		r.in.Crashed.Store(false)
	}
	r.taken = 0
	r.in.AfterEmit = nil
	r.in.Crashed.Store(false)
	r.want("a b c d e f g")
}

func TestStart(t *testing.T) {
	check := func(start, date, first string) {
		t.Helper()
		r := newReader(t, func(o *SourceOptions) { o.Start, o.DateField = start, date })
		r.show("a", 0, time.Hour)
		r.show("b", time.Hour, 0)
		r.want(first)
		r.show("c", 2*time.Hour, 2*time.Hour)
		r.want("c")
	}
	check("end", "", "")
	check("2026-03-01", "at", "a b")
	check("2026-03-01T13:30:00+01:00", "at", "a")
	check("2026-03-01T12:30:00Z", "", "b")

	r := newReader(t, func(o *SourceOptions) { o.Start = "end" })
	r.want("")
	r.show("first", 0, 0)
	r.want("first")
}

func TestWithoutVersionsTheDateServes(t *testing.T) {
	unsortable := func(w http.ResponseWriter, r *http.Request) bool {
		return strings.Contains(r.Form.Get("sort"), versionField) && fail(w, 400, "sort param field can't be found: _version_")
	}
	r := newReader(t, withDate)
	r.intercept = unsortable
	now := time.Since(noon)
	r.show("a", 0, now)
	r.show("from-a-wrong-clock", 0, now+1000*time.Hour)
	r.want("a from-a-wrong-clock")
	r.show("late", 0, now-time.Hour)
	r.want("late")
	r.source.DateField = "other"
	if err := r.run(); err == nil || !strings.Contains(err.Error(), "a value of at") {
		t.Errorf("with another date_field: %v", err)
	}

	r = newReader(t, func(*SourceOptions) {})
	r.intercept = unsortable
	if err := r.run(); err == nil || !strings.Contains(err.Error(), "set date_field") {
		t.Errorf("with no date_field: %v", err)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	r := newReader(t, withDate)
	r.source.maxSeen = 4
	for i, key := range strings.Fields("a b c d e f g h i") {
		r.show(key, time.Duration(i)*time.Second, 0)
	}
	r.want("a b c d e f g h i")
	r.show("late", 7500*time.Millisecond, 0)
	r.want("late")
	if w, err := loadWindow(r.in.Positions()); err != nil || len(w.seen) > 4 || !strings.Contains(r.in.Logged(), "more documents than are remembered") {
		t.Errorf("%v remembered, %v; the log: %s", w.seen, err, r.in.Logged())
	}
}

// A large window is only counted at each poll, and a deletion can make the count come out right.
func TestLargeWindow(t *testing.T) {
	const n = keysPerPage + 10
	r := newReader(t, func(o *SourceOptions) { o.PageSize = n })
	for i := range n {
		r.show(fmt.Sprint(i), time.Duration(i)*time.Millisecond, 0)
	}
	must(t, r.run())
	r.in.OneShot.Store(false)
	stop := r.in.Start(t, r.source)
	await := func(events int) { r.in.Await(t, "documents", func() bool { return len(r.in.Events()) >= events }) }
	r.show("late", (n-2)*time.Millisecond, 0)
	await(n + 1)
	r.mu.Lock()
	r.documents["hidden"] = document{"key": "hidden", versionField: r.documents[fmt.Sprint(n-3)][versionField]}
	delete(r.documents, "0")
	r.mu.Unlock()
	r.show("newer", time.Hour, 0)
	await(n + 3)
	must(t, stop())
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := len(r.in.Events()); got != n+3 || r.served > n+20 {
		t.Errorf("%d records of %d, for which %d documents were fetched", got, n+3, r.served)
	}
}

func TestDoubtfulRepliesAreErrors(t *testing.T) {
	check := func(reply, want string) {
		t.Helper()
		r := newReader(t, withDate)
		r.show("a", 0, 0)
		r.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if r.Form.Has("cursorMark") {
				fmt.Fprint(w, reply)
			}
			return r.Form.Has("cursorMark")
		}
		if err := r.run(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", reply, err, want)
		}
		r.intercept = nil
		r.want("a")
	}
	check(`{"responseHeader":{"partialResults":true},"response":{"docs":[{"key":"z","_version_":9000000000000000000}]},"nextCursorMark":"x"}`, "partial")
	check(`{"response":{"docs":[{"key":"a"`, "not as a Solr")
	check(`<html>Sign in</html>`, "not as a Solr")
	check(`{}`, "not as a Solr")
	check(`{"response":{"docs":[]}}`, "no cursor")
	check(`{"response":{"docs":[{"_version_":1}]},"nextCursorMark":"x"}`, "must be stored")
}

func TestFormats(t *testing.T) {
	check := func(format string, fields []string, want string) {
		t.Helper()
		r := newReader(t, func(o *SourceOptions) { o.Format, o.Fields, o.DateField = format, fields, "at" })
		r.documents["k"] = document{"key": "k", versionField: 7, "at": "2026-03-01T12:00:00Z", "text": []any{"<a> & \"b\"\x01", nil, 1.5}}
		must(t, r.run())
		if got := r.in.Texts()[0]; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	check("json", nil, `{"_version_":7,"at":"2026-03-01T12:00:00Z","key":"k","text":["<a> & \"b\"\u0001",null,1.5]}`)
	check("xml", []string{"k*, text"}, `<doc><field name="key">k</field><field name="text">&lt;a&gt; &amp; "b"#1;</field><field name="text">1.5</field></doc>`)
}

func TestQueryIsAFilterOfItsOwn(t *testing.T) {
	const query = "a:b) OR (*:* &rows=1"
	r := newReader(t, func(o *SourceOptions) { o.Query = query })
	r.show("a", 0, 0)
	r.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		return r.Form.Has("cursorMark") && !slices.Contains(r.Form["fq"], query) && fail(w, 400, "the query is missing")
	}
	r.want("a")
}

func TestBadSourceOptions(t *testing.T) {
	check := func(change func(*SourceOptions), want string) {
		t.Helper()
		o := SourceType.Options().(*SourceOptions)
		o.URL = []string{"http://localhost:8983/solr/audits"}
		change(o)
		if _, err := o.Build(component.Env{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	check(func(o *SourceOptions) { o.URL[0] = "http://localhost:8983/solr/" }, "the collection's URL")
	check(func(o *SourceOptions) { o.URL[0] += "/select" }, "the collection's URL")
	check(func(o *SourceOptions) { o.Start = "yesterday" }, "start is beginning")
	check(func(o *SourceOptions) { o.DateField = "a desc" }, "not the name of a field")
	check(func(o *SourceOptions) { o.Fields = []string{"id:other"} }, "not the name of a field")
	check(func(o *SourceOptions) { o.PageSize = 0 }, "at least 1")
}
