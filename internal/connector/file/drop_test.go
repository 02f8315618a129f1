package file

import (
	"runtime"
	"testing"

	"sluice/internal/intaketest"
)

func newDropFolder(t *testing.T, afterRead string) *harness {
	h := newHarness(t, "in/")
	h.AfterRead = afterRead
	return h
}

func (h *harness) drop(name, data string) {
	h.write("staging", data)
	h.rename("staging", name)
}

func (h *harness) awaitGone(name string) {
	h.Helper()
	h.await(name+" to go", func() bool { return !h.exists(name) })
}

func TestDroppedFilesAreDeletedAndForgotten(t *testing.T) {
	h := newDropFolder(t, "delete")
	h.start()
	h.drop("in/plain", "one\nunended")
	h.drop("in/packed.gz", h.packed(".gz", "two\n"))
	h.drop("in/empty", "")
	h.expectAnyOrder("one", "unended", "two")
	for _, name := range []string{"in/plain", "in/packed.gz", "in/empty"} {
		h.awaitGone(name)
	}
	h.await("the positions to go", func() bool { return len(h.in.Positions()) == 1 })
}

func TestSameFileDroppedTwiceIsReadTwice(t *testing.T) {
	for _, afterRead := range []string{"delete", "rename"} {
		t.Run(afterRead, func(t *testing.T) {
			h := newDropFolder(t, afterRead)
			h.start()
			for range 2 {
				h.drop("in/report", "same\n")
				h.expect("same")
				h.awaitGone("in/report")
			}
			h.once()
			if kept := h.exists("in/report.done") && h.exists("in/report.2.done"); kept != (afterRead == "rename") {
				t.Errorf("both are kept: %v", kept)
			}
		})
	}
}

func TestDroppedFileWaitsForItsSlowWriter(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a file is open for writing")
	}
	h := newDropFolder(t, "delete")
	w := h.writer("in/upload")
	h.writeTo(w, "one\ntw")
	h.start()
	h.expect("one")
	h.expectNothing()
	h.writeTo(w, "o\n")
	h.expect("two")
	if h.expectNothing(); !h.exists("in/upload") {
		t.Fatal("it was deleted under its writer")
	}
	h.must(w.Close())
	h.awaitGone("in/upload")
}

func TestCrashBetweenCommitAndDeleteRepeatsNothing(t *testing.T) {
	h := newDropFolder(t, "delete")
	h.drop("in/report", "line\n")
	h.in.OnSync = func() error { return intaketest.ErrCrashed }
	if err := h.runOnce(); err == nil || !h.exists("in/report") {
		t.Fatalf("it was deleted before it was safe; the error is %v", err)
	}
	h.in.OnSync = nil
	if h.once("line"); h.exists("in/report") {
		t.Error("it was not deleted")
	}
}
