package file

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/internal/codec"
	"sluice/internal/intaketest"
)

func TestMarksLineEndsAndEncodingsSurviveARestart(t *testing.T) {
	check := func(name, encoding, before, after string, want ...string) {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, "app.log")
			h.Encoding = encoding
			h.write("app.log", before)
			h.start()
			h.expect(want[0])
			h.stop()
			h.write("app.log", after)
			h.once(want[1:]...)
		})
	}
	check("UTF-8 with a BOM and CRLF", "utf-8", "\xef\xbb\xbfone\r\ntwo\r", "\n", "one", "two")
	check("UTF-16 by its BOM, with an LF byte in a letter", "utf-8", "\xff\xfe\x0a\x01\r\x00\n\x00\x0a", "\x01b\x00\n\x00", "Ċ", "Ċb")
	check("UTF-16 by option", "utf-16be", "\x00a\x00\n\x01", "\x0a\x00\n", "a", "Ċ")
	check("latin1", "latin1", "caf\xe9\n", "th\xe9\n", "café", "thé")
	check("invalid UTF-8 is kept", "utf-8", "caf\xe9 noir\n", "next\n", "caf\xe9 noir", "next")
}

func TestHalfALineWaitsForTheRest(t *testing.T) {
	h := newHarness(t, "app.log")
	h.write("app.log", "abc")
	h.age("app.log", time.Hour)
	h.start()
	h.expectNothing()
	h.write("app.log", "def\nnever ended")
	h.expect("abcdef")
	h.rename("app.log", "app.log.1")
	h.expect("never ended")
}

func TestOneShotSendsAnUnendedLineAndSwallowsItsLateEnd(t *testing.T) {
	h := newHarness(t, "app.log")
	h.write("app.log", "unended")
	h.once("unended")
	h.write("app.log", "\nnext\n")
	h.once("next")
}

func TestOneShotEndsThoughTheWriterNeverFinishesALine(t *testing.T) {
	h := newHarness(t, "app.log")
	w := h.writer("app.log")
	h.writeTo(w, "line\nline")
	h.in.AfterEmit = func() { h.writeTo(w, "\nline") }
	h.must(h.runOnce())
	if got := slices.Compact(h.take()); !slices.Equal(got, []string{"line"}) {
		t.Errorf("got %q", got)
	}
}

func TestLongLinesAreWholeUpToTheLimitAndThenCutAndMarked(t *testing.T) {
	h := newHarness(t, "app.log")
	h.MaxRecord = 3 << 20
	var lines []string
	for _, length := range []int{17 << 10, 65 << 10, 2 << 20, 3 << 20} {
		lines = append(lines, strings.Repeat("x", length), "short")
	}
	h.write("app.log", text(lines)+strings.Repeat("y", 3<<20)+"z\nlast\n")
	h.start()
	h.expect(append(lines, strings.Repeat("y", 3<<20), "z", "last")...)
	for i, e := range h.in.Events() {
		if e.Failed != (i == 8 || i == 9) {
			t.Errorf("event %d: failed is %v", i, e.Failed)
		}
	}
}

const trace = "2026 ERROR boom\n\tat a\n\tat b\n\tat c\n\tat d\n\tat e"

func newMultiline(t *testing.T, timeout time.Duration) *harness {
	h := newHarness(t, "*.log")
	h.Multiline = codec.Multiline{Start: `^\d{4} `, Timeout: timeout}
	return h
}

func TestLastRecordGoesOutAfterTheTimeoutAndOnlyOnce(t *testing.T) {
	h := newMultiline(t, 20*time.Millisecond)
	h.write("app.log", trace+"\n")
	h.start()
	h.expect(trace)
	h.kill()
	h.once()
}

func TestRecordIsWholeAfterARestartInItsMiddle(t *testing.T) {
	for name, end := range map[string]func(*harness){"stopped": (*harness).stop, "killed": (*harness).kill} {
		t.Run(name, func(t *testing.T) {
			h := newMultiline(t, time.Hour)
			h.write("app.log", "2026 first\n"+trace[:28])
			h.start()
			h.expect("2026 first")
			end(h)
			h.write("app.log", trace[28:]+"\n")
			h.once(trace)
		})
	}
}

func TestSlowSinkDoesNotSplitARecordThatIsStillGrowing(t *testing.T) {
	h := newMultiline(t, 2*time.Second)
	filler := numbered("2026", 0, 2*codec.BlockSize/12)
	stall := sync.OnceFunc(func() {
		h.write("app.log", trace[28:]+"\n")
		time.Sleep(h.Multiline.Timeout)
	})
	h.in.AfterEmit = func() {
		if len(h.in.Events()) > 2 {
			stall()
		}
	}
	h.write("app.log", text(filler[:2]))
	h.start()
	h.await("the first record", func() bool { return len(h.in.Events()) > 0 })
	h.write("app.log", text(filler[2:])+trace[:28])
	h.expect(append(filler, trace)...)
}

func TestEndlessRecordIsCutAndNeverJoinsAnotherFile(t *testing.T) {
	h := newMultiline(t, time.Hour)
	h.MaxRecord = 200
	endless := append([]string{"2026 start"}, numbered("\tat", 0, 100)...)
	h.start()
	var traces []string
	for part := range slices.Chunk(endless, 10) {
		h.write("endless.log", text(part))
		h.write("other.log", trace+"\n")
		traces = append(traces, trace)
		time.Sleep(roundPace)
	}
	h.must(h.runOnce())
	byKind := map[intaketest.Event][]string{}
	for _, e := range h.in.Events() {
		kind := intaketest.Event{File: e.File, Failed: e.Failed}
		byKind[kind] = append(byKind[kind], e.Text)
	}
	h.compare(byKind[intaketest.Event{File: h.path("other.log")}], traces)
	if pieces := byKind[intaketest.Event{File: h.path("endless.log"), Failed: true}]; len(pieces) < 5 || text(pieces) != text(endless) {
		t.Errorf("the pieces are %q", pieces)
	}
}
