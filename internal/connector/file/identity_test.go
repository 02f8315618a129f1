package file

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/vfs"
)

// edit changes every stored position.
func (h *harness) edit(change func(*position)) {
	changes := component.Notes{}
	for key, value := range h.in.Positions() {
		if p := new(position); json.Unmarshal(value, p) == nil {
			change(p)
			changes[key], _ = json.Marshal(p)
		}
	}
	h.must(h.in.Emit(h.Context(), nil, changes))
}

func TestFileWithAReusedInodeIsReadFromTheStart(t *testing.T) {
	for _, length := range []int{50, 100, 200} {
		t.Run(fmt.Sprint(length), func(t *testing.T) {
			h := newHarness(t, "*.log")
			h.write("old.log", text(numbered("old", 0, 100)))
			h.once(numbered("old", 0, 100)...)
			h.remove("old.log")
			h.write("new.log", text(numbered("new", 0, length)))
			h.age("new.log", -time.Second)
			// The worst case: the file system keeps no time of birth to tell them apart.
			info, err := vfs.Disk{}.Stat(h.path("new.log"))
			h.must(err)
			h.edit(func(p *position) { p.ID = info.ID })
			h.once(numbered("new", 0, length)...)
			if events := h.in.Events(); events[len(events)-1].File != h.path("new.log") {
				t.Errorf("_file is %s", events[len(events)-1].File)
			}
		})
	}
}

func TestStateOfVanishedFilesExpires(t *testing.T) {
	h := newHarness(t, "*.log")
	h.write("app.log", "line\n")
	h.once("line")
	h.remove("app.log")
	h.once()
	h.awaitState("now gone")
	h.edit(func(p *position) { p.Gone -= int64(keepGone/time.Second) + 1 })
	h.once()
	if positions := h.in.Positions(); len(positions) != 1 {
		t.Errorf("more than %q is kept: %q", startedKey, positions)
	}
}

func TestStateOfVanishedFilesIsBounded(t *testing.T) {
	h := newHarness(t, "*.log")
	gone := component.Notes{}
	for i := range int64(maxGone + 500) {
		name := fmt.Sprint(i, ".log")
		gone[fmt.Sprint(streamKey, i+1)], _ = json.Marshal(position{Name: name, Home: name, Path: name, Order: i + 1, Gone: time.Now().Unix()})
	}
	h.must(h.in.Emit(t.Context(), nil, gone))
	h.once()
	if kept := h.in.Positions(); len(kept) != maxGone+1 || kept[streamKey+"1"] != nil {
		t.Errorf("%d positions are kept, the oldest as %q", len(kept), kept[streamKey+"1"])
	}
}

func TestLiveFilesWithTheSameHeaderAreAllRead(t *testing.T) {
	h := newHarness(t, "*.log")
	header := numbered("header", 0, 300)
	h.write("a.log", text(header))
	h.write("b.log", text(header))
	h.start()
	h.expectAnyOrder(slices.Concat(header, header)...)
	h.write("a.log", "a\n")
	h.write("b.log", "b\n")
	h.expectAnyOrder("a", "b")
	h.once()
}

func TestGenerationsWithTheSameHeaderAreAllRead(t *testing.T) {
	for _, directives := range []string{"create", "compress", "copytruncate"} {
		t.Run(directives, func(t *testing.T) {
			h := newHarness(t, "app.log*")
			generation := func(name string) []string { return append(numbered("header", 0, 300), name) }
			h.write("app.log", text(generation("a")))
			h.once(generation("a")...)
			for _, name := range []string{"b", "c"} {
				h.logrotate(directives)
				h.write("app.log", text(generation(name)))
			}
			h.once(slices.Concat(generation("b"), generation("c"))...)
		})
	}
}

func TestShortGenerationIsNotTakenForAnEarlierOneThatBeginsAlike(t *testing.T) {
	h := newHarness(t, "app.log*")
	h.write("app.log", text(numbered("line", 0, 10)))
	h.once(numbered("line", 0, 10)...)
	h.logrotate("delaycompress")
	h.write("app.log", "line 000010\n")
	h.logrotate("delaycompress")
	h.edit(func(p *position) { p.Modified += int64(time.Minute) }) // as if all happened within a clock tick
	h.once("line 000010")
}

func TestTinyFilesAreSentAtOnceAndMayGrow(t *testing.T) {
	h := newHarness(t, "*.log")
	h.write("fixed.log", "hello\n")
	h.write("growing.log", "hello\n")
	h.write("blank.log", "\n")
	h.start()
	h.expectAnyOrder("hello", "hello", "")
	lines := numbered("line", 0, 900)
	h.write("growing.log", text(lines[:10]))
	h.expect(lines[:10]...)
	h.stop()
	h.write("growing.log", text(lines[10:]))
	h.once(lines[10:]...)
}

func TestFileReplacedByACopyOfItselfIsResumed(t *testing.T) {
	for _, reader := range []string{"stopped", "running"} {
		t.Run(reader, func(t *testing.T) {
			h := newHarness(t, "app.log")
			h.write("app.log", text(numbered("line", 0, 500)))
			h.start()
			h.expect(numbered("line", 0, 500)...)
			if reader == "stopped" {
				h.stop()
				h.MaxRecord = 100
			}
			h.write(".copy", h.read("app.log")+"more\n")
			h.rename(".copy", "app.log")
			if reader == "stopped" {
				h.start()
			}
			h.expect("more")
			h.once()
		})
	}
}

func TestFileOnANewDeviceIsResumed(t *testing.T) {
	h := newHarness(t, "logs/app.log")
	h.write("logs/app.log", "one\n")
	h.once("one")
	h.rename("logs", "unmounted")
	h.once()
	h.edit(func(p *position) { p.ID.Device++ })
	h.rename("unmounted", "logs")
	h.write("logs/app.log", "two\n")
	h.once("two")
}

func TestSameLinesInANewFileAreNewEvents(t *testing.T) {
	h := newHarness(t, "app.log")
	h.write("app.log", "started\n")
	h.once("started")
	h.logrotate("create")
	h.write("app.log", "started\n")
	h.once("started")
}

func TestCopiedConfigFolderSendsNothingTwice(t *testing.T) {
	for _, glob := range []string{"app.log", "app.log*"} {
		t.Run(glob, func(t *testing.T) {
			h := newHarness(t, glob)
			h.Exclude = []string{"*.7"}
			h.write("app.log.8", "history\n")
			h.age("app.log.8", time.Hour)
			h.write("app.log", "")
			h.must(h.runOnce())
			h.take()
			for i := range 3 {
				h.logrotate("delaycompress")
				h.write("app.log", fmt.Sprintln("generation", i))
				h.once(fmt.Sprint("generation ", i))
			}
			elsewhere := t.TempDir()
			h.must(os.CopyFS(elsewhere, os.DirFS(h.env.Dir)))
			h.env.Dir = elsewhere
			h.write("app.log", "more\n")
			h.once("more")
			h.once()
		})
	}
}

func TestCopyThatIsAPrefixOfALiveFile(t *testing.T) {
	h := newHarness(t, "app*")
	h.write("app.log", "one\n")
	h.start()
	h.expect("one")

	// Under a rotated name it is a copy for as long as it says nothing else.
	h.copyLog("app.log.1")
	h.write("app.log", "two\n")
	h.expect("two")
	h.awaitLog("only a copy")
	h.write("app.log.1", "its own\n")
	h.expect("one", "its own")

	// Under any other it is a log of its own.
	h.copyLog("app-2.log")
	h.expect("one", "two")
	h.once()
}
