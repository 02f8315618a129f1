package rolling

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"sluice/component"
	"sluice/internal/vfs"
	"sluice/internal/vfs/simdisk"
)

func TestAppendIsFinishedFromAnyByte(t *testing.T) {
	const ours = "same\n\nsame\ntwo\nlines\n"
	for before, want := range map[string]string{"": ours, "same\n": "same\n" + ours, "unended": "unended\n" + ours} {
		for size := len(before); size <= len(want); size++ {
			for _, zeros := range []int{0, len(want) - size} {
				disk := simdisk.New(1)
				other(t, disk, "a.log", before)
				r := newRig(t, disk, "a.log")
				r.send("same", "", "same", "two\nlines")
				truncate(t, disk, "a.log", int64(size))
				truncate(t, disk, "a.log", int64(size+zeros))
				r.reopen()
				r.finish()
				r.want(files{"a.log": want})
			}
		}
	}
}

func TestBlankRecordIsNotTakenForTheEndOfAnUnendedLine(t *testing.T) {
	disk := simdisk.New(1)
	other(t, disk, "a.log", "unended")
	r := newRig(t, disk, "a.log")
	r.send("")
	truncate(t, disk, "a.log", int64(len("unended\n")))
	r.reopen()
	r.finish()
	r.want(files{"a.log": "unended\n\n"})
}

func TestOtherWritersKeepTheirLines(t *testing.T) {
	disk := simdisk.New(1)
	a, b := newRig(t, disk, "a.log"), newRig(t, disk, "a.log")
	a.send("a1")
	b.send("b1")
	a.sync()
	other(t, disk, "a.log", "\x00binary\n")
	a.send("a2")
	b.send("b2")
	other(t, disk, "a.log", strings.Repeat("long", 1000)+"\n")
	a.send("a3")
	disk.Restart()
	a.reopen()
	b.reopen()
	b.send("b3")
	must(t, b.w.Finish(t.Context()))
	a.finish()
	a.want(files{"a.log": "a1\nb1\n\x00binary\na2\nb2\n" + strings.Repeat("long", 1000) + "\na3\nb3\n"})
}

func TestSinksThatShareAFileLoseNothingToAPowerCut(t *testing.T) {
	for seed := range uint64(200) {
		disk := simdisk.New(seed)
		other(t, disk, "a.log", "")
		sinks := []*rig{newRig(t, disk, "a.log"), newRig(t, disk, "a.log")}
		var lines []string
		for i := range 12 {
			lines = append(lines, fmt.Sprintf("<%d %s>", i, strings.Repeat("x", i*int(seed)%300)))
			sinks[i%2].send(lines[i])
		}
		disk.Reboot()
		sinks[seed%2].reopen()
		sinks[seed%2].sync()
		sinks[1-seed%2].reopen()
		sinks[1-seed%2].finish()
		for _, line := range lines {
			if !strings.Contains("\n"+disk.Files("/srv")["a.log"], "\n"+line+"\n") {
				t.Fatalf("seed %d: the line %.8s is lost", seed, line)
			}
		}
	}
}

func TestNewRecordIsNotTakenForAnotherWritersLine(t *testing.T) {
	r := newRig(t, simdisk.New(1), "a.log")
	r.send("first")
	other(t, r.disk, "a.log", "ok\n")
	r.reopen()
	r.sync()
	r.send("ok")
	r.reopen()
	r.finish()
	r.want(files{"a.log": "first\nok\nok\n"})
}

func TestFileThatShrankIsNotSearchedForTheReplay(t *testing.T) {
	disk := simdisk.New(1)
	other(t, disk, "a.log", "ok\nnever synced\n")
	r := newRig(t, disk, "a.log")
	r.send("ok")
	truncate(t, disk, "a.log", 3)
	r.reopen()
	r.finish()
	r.want(files{"a.log": "ok\nok\n"})
}

func TestRotatedOutputIsReopened(t *testing.T) {
	move := func(r *rig) { must(t, r.disk.Rename("/srv/a.csv", "/srv/a.1")) }
	remove := func(r *rig) { must(t, r.disk.Remove("/srv/a.csv")) }
	create := func(r *rig) { other(t, r.disk, "a.csv", "") }
	copyTruncate := func(r *rig) {
		other(t, r.disk, "a.1", r.disk.Files("/srv")["a.csv"])
		truncate(t, r.disk, "a.csv", 0)
	}
	sync, crash := func(r *rig) { r.sync() }, (*rig).reopen
	check := func(want files, events ...func(*rig)) {
		t.Helper()
		r := newRig(t, simdisk.New(1), "a.csv", inFormat("csv", ""))
		r.sendCSV("n", "1")
		r.sync()
		r.sendCSV("n", "2")
		for _, event := range events {
			event(r)
		}
		r.sendCSV("n", "3")
		r.finish()
		r.want(want)
	}
	once := files{"a.1": "n\n1\n2\n", "a.csv": "n\n3\n"}
	check(once, move)
	check(once, move, create, sync)
	check(once, move, crash)
	check(once, move, create, crash)
	check(once, crash, move)
	check(once, copyTruncate)
	check(once, copyTruncate, sync)
	check(once, sync, copyTruncate, crash)
	check(files{"a.csv": "n\n3\n"}, remove)
	check(files{"a.csv": "n\n2\n3\n"}, remove, crash)
	// Nothing tells that a copy exists, so what was not delivered is written again.
	check(files{"a.1": "n\n1\n2\n", "a.csv": "n\n2\n3\n"}, copyTruncate, crash)
}

func TestOutputThatIsMovedWhileClosedIsStillSynced(t *testing.T) {
	for seed := range uint64(10) {
		r := newRig(t, simdisk.New(seed), "${k}", func(r *rig) { r.handles = 1 })
		must(t, r.try("a", "", "1"))
		must(t, r.try("b", "", "2"))
		must(t, r.disk.Rename("/srv/a", "/srv/a.1"))
		r.finish()
		r.want(files{"a.1": "1\n", "b": "2\n"})
	}
}

func TestFullDiskLeavesNoHalfLine(t *testing.T) {
	r := newRig(t, simdisk.New(1), "a.log")
	r.disk.SetFree(7)
	if err := r.try("", "", "one", "second", "three"); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("got %v", err)
	}
	r.want(files{"a.log": "one\n"})
	r.disk.SetFree(100)
	r.reopen()
	r.finish()
	r.want(files{"a.log": "one\nsecond\nthree\n"})
}

func TestCSVKeepsTheHeaderThatIsThere(t *testing.T) {
	check := func(existing, want string) {
		t.Helper()
		disk := simdisk.New(1)
		other(t, disk, "a.csv", existing)
		r := newRig(t, disk, "a.csv", inFormat("csv", ""))
		r.sendCSV("a,b", "1,2")
		r.finish()
		r.reopen()
		r.sendCSV("b,late", "3,", "4,x")
		r.finish()
		r.want(files{"a.csv": existing + want})
		r.wantRejected("4,x\n")
	}
	check("", "a,b\n1,2\n,3\n")
	check("b,c,a\n7,8,9\n", "2,,1\n3,,\n")
	check("b,a", "\n2,1\n3,\n")
	check("\ufeff\"b\",\"a\"\r\n", "2,1\n3,\n")
	check("\"x\ny\",a,b\n", ",1,2\n,,3\n")
}

func TestMoreFilesThanHandles(t *testing.T) {
	for _, path := range []string{"${k}/s.log", "${k}/"} {
		r := newRig(t, simdisk.New(1), path, func(r *rig) { r.handles = 64 })
		var want []string
		for _, round := range []string{"a", "b"} {
			for i := range 5000 {
				must(t, r.try(fmt.Sprintf("%04d/s.log", i), "", fmt.Sprint(round, i)))
			}
		}
		for i := range 5000 {
			want = append(want, fmt.Sprintf("a%d\nb%[1]d\n", i))
		}
		r.finish()
		r.wantRolled(0, want...)
		if _, peak := r.disk.Handles(); peak > 64 {
			t.Errorf("%s: %d files were open at once", path, peak)
		}
	}
}

func TestIdleOutputIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, simdisk.New(1), "a.log")
		r.send("1")
		time.Sleep(time.Until(r.sync()))
		again := r.sync()
		if open, _ := r.disk.Handles(); open > 0 || len(r.notes) > 0 || !again.IsZero() {
			t.Errorf("%d handles, notes %q, next sync at %v", open, r.notes, again)
		}
	})
}

func TestCorrectedPathTakesTheBacklog(t *testing.T) {
	check := func(wrong, right string, want files) {
		t.Helper()
		r := newRig(t, simdisk.New(1), wrong)
		other(t, r.disk, "file", "")
		if err := r.try("s.log", "", "1"); !errors.Is(err, syscall.ENOTDIR) {
			t.Fatalf("got %v", err)
		}
		r.options.Path = component.PathTemplate(right)
		r.reopen()
		r.finish()
		must(t, r.disk.Remove("/srv/file"))
		if r.wantRolled(0, "1\n"); want != nil {
			r.want(want)
		}
		r.wantRejected()
	}
	check("file/s.log", "logs/new.log", files{"logs/new.log": "1\n"})
	check("file/${k}.log", "logs/${k}.log", files{"logs/s.log": "1\n"})
	check("file/%Y/", "logs/%Y/", nil)
	check("file/s.log", "logs/", nil)
}

func TestFormerPathIsForgotten(t *testing.T) {
	for _, path := range []string{"b.log", "new/${k}", "new/"} {
		r := newRig(t, simdisk.New(1), "a.log")
		r.send("1")
		r.options.Path = component.PathTemplate(path)
		r.reopen()
		r.finish()
		if delete(r.notes, seriesNote); len(r.notes) > 0 {
			t.Errorf("%s: notes %q are left", path, r.notes)
		}
	}
}

func TestNameThatCannotBeOpenedRejectsOnlyItsRecords(t *testing.T) {
	for _, path := range []string{"${k}/s.log", "${k}/"} {
		r := newRig(t, simdisk.New(1), path)
		other(t, r.disk, "file", "")
		must(t, r.try("file/s.log", "", "1"))
		must(t, r.try("good/s.log", "", "2"))
		r.finish()
		r.wantRolled(0, "", "2\n")
		r.wantRejected("1\n")
		if delete(r.notes, seriesNote); len(r.notes) > 0 {
			t.Errorf("%s: notes %q are left", path, r.notes)
		}
	}
}

func TestModesOnARealDisk(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	dir, o := t.TempDir(), DefaultOptions()
	must(t, os.WriteFile(filepath.Join(dir, "old"), nil, 0o666))
	o.Path = "${k}"
	s, err := o.Build(component.Env{Dir: dir}, vfs.Disk{})
	must(t, err)
	r := &rig{t: t, notes: component.Notes{}}
	r.w, err = s.Open(t.Context(), r)
	must(t, err)
	defer r.w.Close()
	must(t, r.try("old", "", "1"))
	must(t, r.try("sub/new", "", "1"))
	must(t, r.w.Finish(t.Context()))
	for name, want := range map[string]os.FileMode{"old": 0o666, "sub": 0o750, "sub/new": 0o640} {
		info, err := os.Stat(filepath.Join(dir, name))
		if must(t, err); info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", name, info.Mode().Perm(), want)
		}
	}
}
