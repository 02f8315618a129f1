package polled

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/intaketest"
)

type stored struct {
	name, data string
	growing    bool
	breakAt    int // the connection breaks after this many bytes, once
	err        error
	opens      int
}

// memory holds files by ID.
type memory map[string]*stored

func (m memory) List(context.Context) (files []File, _ error) {
	for id, f := range m {
		size := int64(len(f.data))
		if f.growing {
			size = 0 // as a namenode has it
		}
		files = append(files, File{ID: id, Name: f.name, Size: size})
	}
	return files, nil
}

func (m memory) Open(_ context.Context, file File, offset int64) (Content, error) {
	f := m[file.ID]
	var r io.Reader = strings.NewReader(f.data[min(int(offset), len(f.data)):])
	if f.opens++; f.breakAt > 0 {
		r, f.breakAt = io.MultiReader(io.LimitReader(r, int64(f.breakAt)), iotest.ErrReader(io.ErrUnexpectedEOF)), 0
	}
	return Content{io.NopCloser(r), f.growing}, f.err
}

type rig struct {
	*testing.T
	intaketest.Intake
	files   memory
	options Options
	seen    int
}

func newRig(t *testing.T, files memory) *rig {
	r := &rig{T: t, files: files, options: DefaultOptions()}
	r.OneShot.Store(true)
	return r
}

func (r *rig) poll() error {
	reader, err := r.options.Build(component.Env{})
	if err != nil {
		r.Fatal(err)
	}
	return reader.Poll(r.Context(), r.files, &r.Intake)
}

// expect polls, and checks the records that have come since it was last called.
func (r *rig) expect(want ...string) {
	r.Helper()
	err := r.poll()
	if got := r.Texts()[r.seen:]; err != nil || !slices.Equal(got, want) {
		r.Fatalf("got %d records %.80q and error %v, want %d %.80q", len(got), got[:min(9, len(got))], err, len(want), want[:min(9, len(want))])
	}
	r.seen += len(want)
}

func pack(name, text string) string {
	var packed bytes.Buffer
	w := codec.CompressionNamed(name).NewWriter()
	w.Reset(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func TestFollowsAFileByItsID(t *testing.T) {
	f := &stored{name: "a.log", data: "one\ntw", growing: true}
	r := newRig(t, memory{"1": f})
	r.expect("one")
	f.data += "o\nthree"
	r.expect("two")
	f.growing, f.name = false, "a.log.1"
	r.files["2"] = &stored{name: "a.log", data: "new\n"}
	r.expect("new", "three")

	opens := f.opens
	delete(r.files, "1")
	r.expect()
	r.files["1"] = f
	if r.expect(); f.opens != opens {
		t.Error("a finished file was opened again")
	}
	f.data += "\nfour\n"
	r.expect("four")
	f.data = "one\n"
	r.expect()
	f.data += "five\n"
	r.expect("five")
}

func TestResumesAfterABrokenConnection(t *testing.T) {
	lines := []string{strings.Repeat("long", codec.BlockSize)}
	for i := range 100_000 {
		lines = append(lines, fmt.Sprint("line ", i*7919))
	}
	text := strings.Join(lines, "\n")
	for name, data := range map[string]string{"a.log": text, "a.gz": pack("gzip", text), "a.zst": pack("zstd", text)} {
		r := newRig(t, memory{"1": {name: name, data: data, breakAt: len(data) * 3 / 4}})
		if err := r.poll(); err == nil || len(r.Texts()) == 0 {
			t.Fatalf("%s: got error %v after %d records", name, err, len(r.Texts()))
		}
		r.expect(lines...)
	}
}

func TestABadFileHoldsUpNoOther(t *testing.T) {
	r := newRig(t, memory{
		"1": {name: "a.gz", data: "this is not gzip\n"},
		"2": {name: "b.log", data: "secret\n", err: fs.ErrPermission},
		"3": {name: "c.log", err: fs.ErrNotExist},
		"4": {name: "d.parquet", data: "PAR1"},
		"5": {name: "e.gz", data: pack("gzip", "whole\n")[:12], growing: true},
		"6": {name: "f.gz"},
		"7": {name: "g.log", data: "good\n"},
	})
	if err := r.poll(); !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "a.gz: it is not valid gzip") || strings.Count(err.Error(), "\n") != 1 {
		t.Errorf("got %v", err)
	}
	r.files["2"].err, r.files["5"] = nil, &stored{name: "e.gz", data: pack("gzip", "whole\n")}
	r.expect("good", "secret", "whole")
	if !strings.Contains(r.Logged(), "d.parquet") {
		t.Errorf("the log lacks the file that was passed over: %s", r.Logged())
	}
}

type source struct {
	*Reader
	Store
}

func (s source) Run(ctx context.Context, in component.Intake) error { return s.Poll(ctx, s.Store, in) }

func TestTheLastRecordOfAPausedFileGoesOut(t *testing.T) {
	options := DefaultOptions()
	options.Interval, options.Multiline = time.Millisecond, codec.Multiline{Start: "^E", Timeout: time.Millisecond}
	reader, err := options.Build(component.Env{})
	if err != nil {
		t.Fatal(err)
	}
	var in intaketest.Intake
	in.Start(t, source{reader, memory{"1": {name: "a", data: "E1\n at\nE2\n at\n", growing: true}}})
	in.Await(t, "both records", func() bool { return slices.Equal(in.Texts(), []string{"E1\n at", "E2\n at"}) })
}

func TestForgetsAFileThatStaysAway(t *testing.T) {
	p, now := &poller{positions: map[string]position{"1": {}}}, time.Now()
	p.account(nil, now)
	if changes := p.account(nil, now.Add(time.Hour)); len(changes) != 0 {
		t.Errorf("after an hour: %q", changes)
	}
	if value, changed := p.account(nil, now.Add(keepMissing+time.Hour))["1"]; !changed || value != nil {
		t.Errorf("after a day the position is %q", value)
	}
}

func TestGlob(t *testing.T) {
	check := func(pattern, name string, want bool) {
		t.Helper()
		g, err := Options{Exclude: []string{"*.bak", "/logs/old/"}}.Glob(pattern)
		got := g.Match(name)
		if dir, ok := strings.CutSuffix(name, "/"); ok {
			got = g.MayHold(dir)
		}
		if err != nil || got != want {
			t.Errorf("%s on %s: got %v, %v", pattern, name, got, err)
		}
	}
	check("/logs/", "/logs/a", true)
	check("/logs/", "/logs/x/", false)
	check("/logs/**", "/logs/x/y/a", true)
	check("/logs/**", "/logs/x/y/", true)
	check("/logs/**", "/logs/_temporary/", false)
	check("/logs/**", "/logs/old/", false)
	check("/logs/**", "/logs/a.bak", false)
	check("/logs/*", "/logs/_SUCCESS", false)
	check("/logs/*", "/logs/.a.log.tmp", false)
	check("/logs/*", "/logs/a._COPYING_", false)
	check("/logs/*.tmp", "/logs/a.tmp", true)
	check("/_logs/dt=*/*", "/_logs/dt=1/", true)
	check("/_logs/dt=*/*", "/_logs/other/", false)
	if _, err := (Options{}).Glob("/logs/{a/b,c}"); err == nil {
		t.Error("a brace across folders was accepted")
	}
}

func TestWarnsWhenNothingMatches(t *testing.T) {
	in := new(intaketest.Intake)
	in.OneShot.Store(true)
	if err := new(Reader).Poll(t.Context(), memory{}, in); err != nil || !strings.Contains(in.Logged(), "no file matches") {
		t.Errorf("%v; the log: %s", err, in.Logged())
	}
}
