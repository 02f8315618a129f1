package file

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"sluice/component"
)

func TestDoubleStarFindsNewFoldersAndHonoursExcludes(t *testing.T) {
	h := newHarness(t, "logs/**/*.log")
	h.Exclude = []string{"debug*", "logs/tmp/"}
	h.start()
	h.awaitLog("no file matches")
	for _, name := range []string{"logs/a/debug.log", "logs/tmp/b/x.log", "logs/.hidden/x.log", "logs/.x.log", "logs/x.txt", "logs/top.log", "logs/a/b/deep.log"} {
		h.write(name, name+"\n")
	}
	h.expectAnyOrder("logs/top.log", "logs/a/b/deep.log")
	h.once()
}

func TestNeighboursThatTheGlobDoesNotNameAreNeverRead(t *testing.T) {
	h := newHarness(t, "app.log")
	for _, name := range []string{"app.log", "app.log.1", "app.log.2"} {
		h.write(name, name+"\n")
	}
	h.age("app.log.1", time.Hour)
	h.age("app.log.2", 2*time.Hour)
	h.gzip("app.log.2")
	h.start()
	h.expect("app.log")
	for _, name := range []string{"app.err", "app.log.bak", "app-2.log", "app.logger", "other.log.1"} {
		h.write(name, name+"\n")
	}
	h.write("app.tar.gz", h.packed(".gz", "archive\n"))
	h.logrotate("create")
	h.write("app.log", "new\n")
	h.expect("new")
	h.once()
}

func TestRemovingAPathStopsItsTailingAndKeepsItsPlace(t *testing.T) {
	h := newHarness(t, "a.log", "b.log")
	h.write("b.log", "b1\n")
	h.once("b1")
	h.Paths = []string{"a.log"}
	h.write("a.log", "a1\n")
	h.write("b.log", "b2\n")
	h.once("a1")
	h.Paths = []string{"*.log", "b.log"}
	h.once("b2")
}

func TestStartAtTheEndAppliesOnlyToTheVeryFirstStart(t *testing.T) {
	h := newHarness(t, "*")
	h.Start = "end"
	long := strings.Repeat("x", 300<<10)
	h.write("app.log", "old\n"+long)
	h.write("old.gz", h.packed(".gz", "old\n"))
	h.write("wide.log", "\xff\xfea\x00\n\x00")
	h.start()
	h.awaitState(`"app.log": 4 bytes read`)
	h.write("app.log", " ended\n")
	h.write("wide.log", "b\x00\n\x00")
	h.write("second.log", "made while running\n")
	h.expectAnyOrder(long+" ended", "b", "made while running")
	h.stop()
	h.write("third.log", "made while stopped\n")
	h.once("made while stopped")
}

func TestRetargetedLinkIsFollowedAndTheOldTargetFinished(t *testing.T) {
	h := newHarness(t, "current")
	h.write("logs/monday.txt", "monday\n")
	h.link("logs/monday.txt", "current")
	h.start()
	h.expect("monday")
	h.write("logs/monday.txt", "late\n")
	h.write("logs/tuesday.txt", "tuesday\n")
	h.link("logs/tuesday.txt", "current")
	h.expect("late", "tuesday")
	h.stop()
	h.write("logs/tuesday.txt", "late again\n")
	h.write("logs/wednesday.txt", "wednesday\n")
	h.link("logs/wednesday.txt", "current")
	h.once("late again", "wednesday")
}

func TestLinkIntoAFolderWhereKubernetesRotates(t *testing.T) {
	h := newHarness(t, "containers/*.log")
	const log = "pods/web/0.log"
	h.write(log, "1\n")
	h.link("../"+log, "containers/web.log")
	h.start()
	h.expect("1")
	h.write(log, "2\n")
	h.rename(log, log+".20260101-100000")
	h.write(log, "3\n")
	h.expect("2", "3")
	h.stop()
	h.write(log, "4\n")
	h.rename(log, log+".20260101-110000")
	h.gzip(log + ".20260101-110000")
	h.write(log, "5\n")
	h.rename(log, log+".20260101-120000")
	h.write(log, "6\n")
	h.once("4", "5", "6")
	for _, e := range h.in.Events() {
		if e.File != h.path("containers/web.log") {
			t.Errorf("_file of %s is %s", e.Text, e.File)
		}
	}
}

func TestFileWithTwoNamesIsReadOnceAndOddOnesArePassedOver(t *testing.T) {
	h := newHarness(t, "*")
	h.write("app.log", "line\n")
	h.link("app.log", "current")
	h.link("nowhere", "dangling")
	h.write("old.xz", "noise\n")
	h.must(syscall.Mkfifo(h.path("pipe"), 0o600))
	h.once("line")
	h.awaitLog("only gzip and zstd")
}

func TestMoreFilesThanHandles(t *testing.T) {
	h := newHarness(t, "*.log")
	h.env.Handles = 8
	h.in.AfterEmit = sometimes(func() {
		if open := h.openFiles(); open > h.env.Handles+1 { // the test's writer has one
			t.Errorf("%d files are open", open)
		}
	})
	h.start()
	for _, round := range []string{"first", "second"} {
		lines := numbered(round, 0, 500)
		for i, line := range lines {
			h.write(fmt.Sprint(i, ".log"), line+"\n")
		}
		h.expectAnyOrder(lines...)
	}
	h.once()
}

func sometimes(f func()) func() {
	calls := 0
	return func() {
		if calls++; calls%50 == 0 {
			f()
		}
	}
}

func TestMistakesInOptions(t *testing.T) {
	check := func(want string, change func(*SourceOptions)) {
		t.Helper()
		o := SourceType.Options().(*SourceOptions)
		o.Paths = []string{"app.log"}
		change(o)
		if _, err := o.Build(component.Env{Dir: "/etc"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	check("not a valid glob", func(o *SourceOptions) { o.Paths = []string{"[a"} })
	check("${env:HOME}", func(o *SourceOptions) { o.Paths = []string{"~/a"} })
	check("empty", func(o *SourceOptions) { o.Exclude = []string{""} })
	check("would remove files unread", func(o *SourceOptions) { o.Start, o.AfterRead = "end", "delete" })
	check("no encoding", func(o *SourceOptions) { o.Encoding = "klingon" })
}

func TestDeletedFilesGiveUpTheirHandlesToNewOnes(t *testing.T) {
	h := newHarness(t, "job-*")
	h.env.Handles, h.Settle = 4, time.Hour
	h.start()
	for i, line := range numbered("job", 0, 20) {
		h.write(fmt.Sprint("job-", i), line+"\n")
		h.expect(line)
		h.remove(fmt.Sprint("job-", i))
	}
	if open := h.openFiles(); open > 2*h.env.Handles {
		t.Errorf("%d files are open", open)
	}
}
