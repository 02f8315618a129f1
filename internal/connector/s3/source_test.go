package s3

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/connector/polled"
	"sluice/internal/intaketest"
)

func (f *fake) source(paths ...string) *source {
	f.t.Helper()
	s, err := (&SourceOptions{paths, polled.DefaultOptions(), f.connection()}).Build(component.Env{})
	must(f.t, err)
	return s.(*source)
}

func readOnce(t *testing.T, s *source, in *intaketest.Intake) error {
	in.OneShot.Store(true)
	return s.Run(t.Context(), in)
}

func wantLines(t *testing.T, s *source, in *intaketest.Intake, want ...string) {
	t.Helper()
	must(t, readOnce(t, s, in))
	if got := in.Texts(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Fatalf("it read %d lines, %.20q; want %d", len(got), got[:min(10, len(got))], len(want))
	}
}

func packed(t *testing.T, key, text string) string {
	c := codec.CompressionOf(key)
	if c == nil {
		return text
	}
	var out bytes.Buffer
	w := c.NewWriter()
	w.Reset(&out)
	_, err := io.WriteString(w, text)
	must(t, errors.Join(err, w.Close()))
	return out.String()
}

func TestLateAndReplacedObjects(t *testing.T) {
	f, in := newFake(t), new(intaketest.Intake)
	s := f.source("s3://logs/in/", "s3://logs/in/*.log")
	f.put("in/m +%.log", "1\n2")
	f.put("in/empty.log", "")
	f.put("in/_SUCCESS", "no\n")
	f.put("inner/x.log", "no\n")
	wantLines(t, s, in, "1", "2")
	f.put("in/a/deep/early.log", "3\n")
	f.put("in/m +%.log", "4\n5")
	wantLines(t, s, in, "1", "2", "3", "4", "5")
	wantLines(t, s, in, "1", "2", "3", "4", "5")
	if n, file := f.count("GET"), in.Events()[0].File; n != 3 || file != "s3://logs/in/m +%.log" {
		t.Errorf("%d reads, the first of %s", n, file)
	}
}

func TestGlobOverManyPages(t *testing.T) {
	f := newFake(t)
	for i := range 1100 {
		f.put(fmt.Sprintf("in/%04d.log", i), fmt.Sprintln(i))
	}
	wantLines(t, f.source("s3://logs/in/?099.log"), new(intaketest.Intake), "99", "1099")
}

// cutShort sends half of each object, and hangs up.
func cutShort(w http.ResponseWriter, r *http.Request, store http.Handler) bool {
	if kind(r) != "GET" {
		return false
	}
	whole := httptest.NewRecorder()
	store.ServeHTTP(whole, r)
	maps.Copy(w.Header(), whole.Header())
	_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
	return true
}

func TestResumesInsideAnObject(t *testing.T) {
	var lines []string
	for i := range 30000 {
		lines = append(lines, fmt.Sprint("this is line number ", i))
	}
	for _, key := range []string{"a.log", "a.log.gz", "a.log.zst"} {
		t.Run(key, func(t *testing.T) {
			f, in := newFake(t), new(intaketest.Intake)
			s := f.source("s3://logs")
			f.put(key, packed(t, key, strings.Join(lines, "\n")))
			f.inject(cutShort)
			wantError(t, readOnce(t, s, in), "unexpected EOF")
			if n := len(in.Texts()); n == 0 || n == len(lines) {
				t.Fatalf("it stopped after %d lines", n)
			}
			f.inject(nil)
			wantLines(t, s, in, lines...)
		})
	}
}

func TestIgnoredRangeRepeatsNothing(t *testing.T) {
	f, in := newFake(t), new(intaketest.Intake)
	s := f.source("s3://logs/")
	f.put("a.log", "1\n2\n3\n4\n")
	f.inject(cutShort)
	wantError(t, readOnce(t, s, in), "unexpected EOF")
	f.inject(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		r.Header.Del("Range")
		return false
	})
	wantError(t, readOnce(t, s, in), "were asked for")
	f.inject(nil)
	wantLines(t, s, in, "1", "2", "3", "4")
}

func TestReplacedAfterTheListing(t *testing.T) {
	f, in := newFake(t), new(intaketest.Intake)
	s := f.source("s3://logs/")
	f.put("a.log", "old\n")
	f.inject(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if kind(r) == "GET" {
			f.put("a.log", "new\n")
		}
		return false
	})
	wantLines(t, s, in)
	wantLines(t, s, in, "new")
}

func TestSourceProbe(t *testing.T) {
	f := newFake(t)
	s := f.source("s3://logs/")
	must(t, s.Probe(t.Context()))
	f.put("a.log", "1\n")
	must(t, s.Probe(t.Context()))
	f.inject(refuse("AccessDenied", "GET"))
	wantError(t, s.Probe(t.Context()), "cannot read s3://logs/a.log: AccessDenied")
	wantError(t, f.source("s3://absent/").Probe(t.Context()), "NoSuchBucket")
}
