package solr

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sluice/component"
	"sluice/internal/jsontext"
	"sluice/record"
)

type ledger struct {
	component.Ledger
	through  component.Mark
	rejected []int
}

func (*ledger) Notes() component.Notes { return nil }

func (l *ledger) Reject(_ *component.Chunk, index int, _ error) {
	l.rejected = append(l.rejected, index)
}

func (l *ledger) Delivered(through component.Mark, _ component.Notes) error {
	l.through = through
	return nil
}

func newSink(t *testing.T, f *fake) component.Sink {
	o := SinkType.Options().(*SinkOptions)
	o.URL, o.Username, o.Password = []string{f.url}, "sluice", "correct-horse"
	s, err := o.Build(component.Env{})
	must(t, err)
	return s
}

func parse(t *testing.T, objects ...string) (records []*record.Record) {
	for i, text := range objects {
		v, _, err := new(jsontext.Parser).Parse(text, new(record.Arena))
		must(t, err)
		records = append(records, &record.Record{Fields: v.Map(), Event: i})
	}
	return records
}

func encode(t *testing.T, objects ...string) []*component.Chunk {
	out := &component.Chunks{Arena: new(record.Arena)}
	encoder{"flow"}.Encode(parse(t, objects...), out)
	out.List[0].Mark = 1
	return out.List
}

func deliver(t *testing.T, s component.Sink, chunks []*component.Chunk) (*ledger, error) {
	l := new(ledger)
	w, err := s.Open(t.Context(), l)
	must(t, err)
	defer w.Close()
	if err := w.Write(t.Context(), chunks); err != nil {
		return l, err
	}
	return l, w.Finish(t.Context())
}

func TestDocuments(t *testing.T) {
	check := func(object, want string) {
		t.Helper()
		encoded := encode(t, object)[0].Data
		got, err := (&updater{keyName: "key"}).appendKeyed(nil, encoded)
		if must(t, err); strings.ReplaceAll(string(got), string(encoded[:22]), "ID") != want {
			t.Errorf("%s gives %s, want %s", object, got, want)
		}
	}
	check(`{}`, `{"key":"ID"}`)
	check(`{"key":"own","_version_":5}`, `{"key":"own"}`)
	check(`{"key":null,"n":1.50}`, `{"key":"ID","n":1.50}`)
	check(`{"a":1,"key":""}`, `{"a":1,"key":"ID"}`)
	check(`{"key":7,"n":{"inc":1,"m":{"set":[]}},"e":{}}`, `{"key":7,"n.inc":1,"n.m.set":[]}`)
	check(`{"key":7,"l":[1,null,{"a":2},[3]]}`, `{"key":7,"l":[1,"{\"a\":2}","[3]"]}`)
}

func TestEncoderAllocatesNothing(t *testing.T) {
	in, out := parse(t, `{"a":{"b":[1,{"c":2}]},"d":"e"}`), &component.Chunks{Arena: new(record.Arena)}
	if n := testing.AllocsPerRun(100, func() { encoder{"flow"}.Encode(in, out); out.Reset(); out.Arena.Reset() }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestOneBadDocumentAndAReplay(t *testing.T) {
	f := newFake(t)
	objects := slices.Repeat([]string{`{"message":"same"}`}, 9)
	objects[6] = `{"message":"bad"}`
	chunks := encode(t, objects...)
	for range 2 {
		l, err := deliver(t, newSink(t, f), chunks)
		if must(t, err); len(f.documents) != 8 || !slices.Equal(l.rejected, []int{6}) || l.through != 1 {
			t.Fatalf("%d stored, and %+v", len(f.documents), l)
		}
	}
}

func TestTheServersFaultsRejectNothing(t *testing.T) {
	check := func(status int, body, want string) {
		t.Helper()
		f := newFake(t)
		f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPost {
				w.WriteHeader(status)
				fmt.Fprint(w, body)
			}
			return r.Method == http.MethodPost
		}
		s, chunks := newSink(t, f), encode(t, `{}`, `{}`)
		l, err := deliver(t, s, chunks)
		if err == nil || !strings.Contains(err.Error(), want) || len(l.rejected) > 0 || l.through != 0 {
			t.Errorf("%d gives %v and %+v, want %s", status, err, l, want)
		}
		f.intercept = nil
		if _, err := deliver(t, s, chunks); err != nil || len(f.documents) != 2 {
			t.Errorf("after %d: %v, and %d stored", status, err, len(f.documents))
		}
	}
	check(401, "refused correct-horse", "refused [hidden]")
	check(403, "", "no permission")
	check(404, "<html>", "no such collection")
	check(400, `{"error":{"msg":"Could not find collection : audits"}}`, "Could not find collection")
	check(503, "", "503")
	check(200, "<html>Sign in</html>", "not as a Solr")
}
