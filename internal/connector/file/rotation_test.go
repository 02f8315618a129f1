package file

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestLateWritesToARenamedFileAreRead(t *testing.T) {
	for _, to := range []string{"app.log.1", "unrelated", "elsewhere/app.old"} {
		t.Run(to, func(t *testing.T) {
			h := newHarness(t, "app.log")
			old := h.writer("app.log")
			h.writeTo(old, "before\n")
			h.age("app.log", time.Hour) // being idle before the rotation earns no early close
			h.start()
			h.expect("before")
			h.rename("app.log", to)
			h.write("app.log", "new\n")
			h.expect("new")
			h.expectNothing()
			h.writeTo(old, "late\n")
			h.expect("late")
			h.once()
		})
	}
}

func TestOffsetFollowsAFileThroughMatchingNames(t *testing.T) {
	h := newHarness(t, "app.log*")
	h.write("app.log", "a1\n")
	h.start()
	h.expect("a1")
	h.rename("app.log", "app.log.1")
	h.write("app.log", "b1\n")
	h.expect("b1")
	h.stop()
	h.write("app.log.1", "a2\n")
	h.rename("app.log.1", "app.log.2")
	h.rename("app.log", "app.log.1")
	h.write("app.log", "c1\n")
	h.start()
	h.expect("a2", "c1")
	h.once()
}

// logrotate rotates app.log as that program does with these directives.
func (h *harness) logrotate(directives string) {
	for n := 5; n > 0; n-- {
		for _, extension := range []string{"", ".gz"} {
			if name := fmt.Sprint("app.log.", n, extension); h.exists(name) {
				h.rename(name, fmt.Sprint("app.log.", n+1, extension))
			}
		}
	}
	has := func(directive string) bool { return slices.Contains(strings.Fields(directives), directive) }
	if has("delaycompress") && h.exists("app.log.2") {
		h.gzip("app.log.2")
	}
	if has("copytruncate") {
		h.copyLog("app.log.1")
		h.truncateLog()
	} else {
		h.rename("app.log", "app.log.1")
	}
	if has("compress") {
		h.gzip("app.log.1")
	}
}

func TestGenerationsAreReadOldestFirstWhenRotationOutrunsTheReader(t *testing.T) {
	for _, directives := range []string{"create", "compress", "delaycompress", "copytruncate", "copytruncate compress", "copytruncate delaycompress"} {
		for _, glob := range []string{"app.log", "app.log*"} {
			for _, reader := range []string{"stopped", "stalled"} {
				t.Run(directives+"/"+glob+"/"+reader, func(t *testing.T) {
					h := newHarness(t, glob)
					lines := numbered("line", 0, 500)
					h.write("app.log", text(lines[:100]))
					h.start()
					h.expect(lines[:100]...)
					if h.in.Stalled.Store(true); reader == "stopped" {
						h.stop()
					}
					for from := 100; from < 400; from += 100 {
						h.write("app.log", text(lines[from:from+100]))
						h.logrotate(directives)
					}
					h.write("app.log", text(lines[400:]))
					if h.in.Stalled.Store(false); reader == "stopped" {
						h.start()
					}
					h.expect(lines[100:]...)
					h.once()
				})
			}
		}
	}
}

func TestCopyOfALogThatWasEmptyComesBeforeItsNewLines(t *testing.T) {
	h := newHarness(t, "app.log")
	h.write("app.log", "")
	h.once()
	h.write("app.log", "first\n")
	h.logrotate("copytruncate")
	h.write("app.log", "second\n")
	h.once("first", "second")
}

func TestCopyThenTruncateIsFinishedFromTheCopy(t *testing.T) {
	h := newHarness(t, "app.log*")
	lines := numbered("line", 0, 1100)
	h.write("app.log", text(lines[:100]))
	h.start()
	h.expect(lines[:100]...)
	h.in.Stalled.Store(true)
	h.write("app.log", text(lines[100:]))
	h.copyLog("app.log.1")
	h.awaitLog("only a copy")
	h.truncateLog()
	h.write("app.log", "after\n")
	h.in.Stalled.Store(false)
	h.expect(append(lines[100:], "after")...)
	h.once()
}

func TestLinesReadBetweenCopyAndTruncationDoNotMakeTheCopyNew(t *testing.T) {
	h := newHarness(t, "app.log*")
	h.write("app.log", "in the copy\n")
	h.once("in the copy")
	h.copyLog("app.log.1")
	h.write("app.log", "only in the original\n")
	h.once("only in the original")
	h.truncateLog()
	h.write("app.log", "after\n")
	h.once("after")
}

func TestTruncatedThenLongerThanBeforeIsReadFromTheStart(t *testing.T) {
	h := newHarness(t, "app.log")
	old, longer, longest := numbered("old", 0, 50), numbered("new", 0, 90), numbered("old", 100, 300)
	h.write("app.log", text(old))
	h.once(old...)
	h.truncateLog()
	h.write("app.log", text(longer))
	h.start()
	h.expect(longer...)

	h.truncateLog()
	h.awaitState(": 0 bytes read")
	h.kill()
	h.write("app.log", text(longest))
	h.once(longest...)
}

func TestHoleOfZeroBytesIsSkippedAndCounted(t *testing.T) {
	h := newHarness(t, "app.log")
	h.write("app.log", "before\n")
	h.start()
	h.expect("before")
	f, err := os.OpenFile(h.path("app.log"), os.O_WRONLY|os.O_TRUNC, 0)
	h.must(err)
	_, err = f.WriteAt([]byte("after\n"), 20<<20) // more than max_record, and than one turn
	h.must(err)
	h.must(f.Close())
	h.expect("after")
	h.awaitLog(fmt.Sprint("bytes=", 20<<20))
	h.once()
}

func TestOnlyTheUnreadHalfOfAnArchiveIsSent(t *testing.T) {
	for _, archive := range []string{"app.log.1.gz", "app.log.1.zst", "app.2026-01-01.gz", "old/app.log-20260101.gz"} {
		t.Run(archive, func(t *testing.T) {
			h := newHarness(t, "**")
			lines := numbered("line", 0, 2000)
			h.write("app.log", text(lines[:1000]))
			h.once(lines[:1000]...)
			packed := h.packed(archive, text(lines))
			h.remove("app.log")
			h.write(archive, packed[:12])
			h.start()
			h.expectNothing()
			h.write(archive, packed[12:len(packed)/3])
			h.expectNothing()
			h.write(archive, packed[len(packed)/3:])
			h.expect(lines[1000:]...)
			h.once()
		})
	}
}

func TestArchiveBesideItsOriginalIsNotRead(t *testing.T) {
	h := newHarness(t, "app.log*")
	lines := numbered("generation", 0, 3*maxCompares)
	for i, line := range lines {
		h.write(fmt.Sprint("app.log.", len(lines)-i), line+"\n")
		h.age(fmt.Sprint("app.log.", len(lines)-i), time.Duration(len(lines)-i)*time.Hour)
	}
	h.once(lines...)
	oldest := fmt.Sprint("app.log.", len(lines))
	h.write(oldest+".gz", h.packed(".gz", h.read(oldest)))
	h.once()
	h.remove(oldest)
	h.once()
	h.write(oldest, lines[0]+"\n") // and someone unpacks it again
	h.once()
	h.remove(oldest + ".gz")
	h.once()
}

func TestDamagedArchiveGivesWhatItHoldsAndFailsTheRun(t *testing.T) {
	h := newHarness(t, "*.gz")
	packed := h.packed(".gz", "one\ntwo\n")
	h.write("app.gz", packed[:len(packed)-4])
	if err := h.runOnce(); err == nil || !strings.Contains(err.Error(), "app.gz") {
		t.Errorf("the error is %v", err)
	}
	h.expect("one", "two")
}

func TestFileDeletedWhileTheSinkIsDownIsDrained(t *testing.T) {
	for _, ending := range []string{"the sink comes back", "sluice is stopped"} {
		t.Run(ending, func(t *testing.T) {
			h := newHarness(t, "app.log")
			h.write("app.log", "read\n")
			h.start()
			h.expect("read")
			h.in.Stalled.Store(true)
			h.write("app.log", "unread\nunended")
			h.remove("app.log")
			if ending == "sluice is stopped" {
				h.stop()
			}
			h.in.Stalled.Store(false)
			h.expect("unread", "unended")
			h.await("the file to be closed", func() bool { return h.openFiles() == 0 })
		})
	}
}

func TestBytesThatAreGivenUpAreCounted(t *testing.T) {
	h := newHarness(t, "app.log")
	h.write("app.log", "read\nunended")
	h.start()
	h.expect("read")
	h.truncateLog()
	h.awaitLog("no copy of its last bytes")
}

func TestSmallLogGetsATurnWhileABigOneIsRead(t *testing.T) {
	h := newHarness(t, "*.log")
	h.write("big.log", strings.Repeat(strings.Repeat("x", 64<<10-1)+"\n", 2*quantum>>16))
	h.age("big.log", time.Hour)
	h.write("small.log", "small\n")
	h.start()
	if events := h.next(2*quantum>>16 + 1); events[len(events)-1] == "small" {
		t.Error("the small file had to wait for all of the big one")
	}
}

// openFiles counts the files below the folder that this process holds open. Only Linux shows any.
func (h *harness) openFiles() int {
	handles, _ := os.ReadDir("/proc/self/fd")
	n := 0
	for _, handle := range handles {
		if target, _ := os.Readlink("/proc/self/fd/" + handle.Name()); strings.HasPrefix(target, h.env.Dir+"/") {
			n++
		}
	}
	return n
}
