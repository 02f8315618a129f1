package file

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/intaketest"
)

// harness is a folder, a file source that reads it, and all that the source has sent.
type harness struct {
	*testing.T
	*SourceOptions
	env  component.Env
	in   *intaketest.Intake
	halt func() error // of the run in progress
	seen int          // events that expect has checked
}

func newHarness(t *testing.T, paths ...string) *harness {
	t.Parallel()
	o := SourceType.Options().(*SourceOptions)
	o.Paths, o.Settle = paths, 50*time.Millisecond
	return &harness{T: t, SourceOptions: o, env: component.Env{Dir: t.TempDir(), Handles: 64}, in: new(intaketest.Intake)}
}

func (h *harness) must(err error) {
	if h.Helper(); err != nil {
		h.Fatal(err)
	}
}

func (h *harness) build() component.Source {
	options := *h.SourceOptions
	source, err := options.Build(h.env)
	h.must(err)
	return source
}

func (h *harness) start() { h.halt = h.in.Start(h, h.build()) }

func (h *harness) stop() {
	if h.Helper(); h.halt != nil {
		h.must(h.halt())
		h.halt = nil
	}
}

// kill ends the run, and takes nothing more from it.
func (h *harness) kill() {
	h.in.Crashed.Store(true)
	_ = h.halt()
	h.halt = nil
	h.in.Crashed.Store(false)
}

func (h *harness) runOnce() error {
	h.stop()
	h.in.OneShot.Store(true)
	defer h.in.OneShot.Store(false)
	return h.build().Run(h.Context(), h.in)
}

// once stops any run, reads all there is, and wants exactly these events to be the new ones.
func (h *harness) once(want ...string) {
	h.Helper()
	h.must(h.runOnce())
	h.compare(h.take(), want)
}

// expect waits for the next events.
func (h *harness) expect(want ...string) {
	h.Helper()
	h.compare(h.next(len(want)), want)
}

// expectAnyOrder is expect for events of different logs.
func (h *harness) expectAnyOrder(want ...string) {
	h.Helper()
	h.compare(slices.Sorted(slices.Values(h.next(len(want)))), slices.Sorted(slices.Values(want)))
}

// expectNothing gives a wrong event time to come. A slow machine can only make it pass.
func (h *harness) expectNothing() {
	h.Helper()
	time.Sleep(150 * time.Millisecond)
	h.compare(h.take(), nil)
}

func (h *harness) next(n int) []string {
	h.Helper()
	h.await(fmt.Sprint(n, " more events"), func() bool { return len(h.in.Events()) >= h.seen+n })
	return h.take()
}

func (h *harness) take() []string {
	texts := h.in.Texts()[h.seen:]
	h.seen += len(texts)
	return texts
}

func (h *harness) compare(got, want []string) {
	h.Helper()
	i := 0
	for i < len(got) && i < len(want) && got[i] == want[i] {
		i++
	}
	if i < len(got) || i < len(want) {
		h.Fatalf("got %d events, want %d; from event %d:\n got %.40q\nwant %.40q\nlog: %s",
			len(got), len(want), i, got[i:min(len(got), i+5)], want[i:min(len(want), i+5)], h.in.Logged())
	}
}

func (h *harness) await(what string, done func() bool) {
	h.Helper()
	h.in.Await(h, what, done)
}

func (h *harness) awaitLog(text string) {
	h.Helper()
	h.await("the log to say "+text, func() bool { return strings.Contains(h.in.Logged(), text) })
}

// awaitState waits until `sluice state` would say text.
func (h *harness) awaitState(text string) {
	h.Helper()
	h.await("the state to say "+text, func() bool {
		for key, value := range h.in.Positions() {
			if strings.Contains(new(source).Describe(key, value), text) {
				return true
			}
		}
		return false
	})
}

// path returns a file's absolute path, and makes its folder.
func (h *harness) path(name string) string {
	path := filepath.Join(h.env.Dir, name)
	h.must(os.MkdirAll(filepath.Dir(path), 0o700))
	return path
}

func (h *harness) exists(name string) bool {
	_, err := os.Lstat(h.path(name))
	return err == nil
}

// writer opens a file for appending, until the test ends.
func (h *harness) writer(name string) *os.File {
	f, err := os.OpenFile(h.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	h.must(err)
	h.Cleanup(func() { _ = f.Close() })
	return f
}

func (h *harness) writeTo(f *os.File, data string) {
	_, err := f.WriteString(data)
	h.must(err)
}

// write appends to a file.
func (h *harness) write(name, data string) {
	f := h.writer(name)
	h.writeTo(f, data)
	h.must(f.Close())
}

func (h *harness) read(name string) string {
	data, err := os.ReadFile(h.path(name))
	h.must(err)
	return string(data)
}

func (h *harness) rename(from, to string) { h.must(os.Rename(h.path(from), h.path(to))) }
func (h *harness) remove(name string)     { h.must(os.Remove(h.path(name))) }
func (h *harness) truncateLog()           { h.must(os.Truncate(h.path("app.log"), 0)) }
func (h *harness) copyLog(to string)      { h.write(to, h.read("app.log")) }

func (h *harness) link(target, name string) {
	h.must(os.Symlink(target, h.path(".link")))
	h.rename(".link", name)
}

// age makes a file look as if it was last written that long ago.
func (h *harness) age(name string, d time.Duration) {
	h.must(os.Chtimes(h.path(name), time.Time{}, time.Now().Add(-d)))
}

// packed returns data in the packing that name promises.
func (h *harness) packed(name, data string) string {
	var out bytes.Buffer
	w := codec.CompressionOf(name).NewWriter()
	w.Reset(&out)
	_, err := w.Write([]byte(data))
	h.must(err)
	h.must(w.Close())
	return out.String()
}

// gzip leaves the archive with the time of its packing, as not every packer keeps the file's.
func (h *harness) gzip(name string) {
	h.write(name+".gz", h.packed(".gz", h.read(name)))
	h.remove(name)
}

// numbered returns lines that are all different.
func numbered(prefix string, from, to int) []string {
	var lines []string
	for i := from; i < to; i++ {
		lines = append(lines, fmt.Sprintf("%s %06d", prefix, i))
	}
	return lines
}

func text(lines []string) string { return strings.Join(lines, "\n") + "\n" }
