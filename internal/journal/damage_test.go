package journal

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"sluice/component"
	"sluice/internal/vfs/simdisk"
)

// stopped returns a disk whose journal holds records 0 to 11, in three segments.
func stopped(t *testing.T) *simdisk.Disk {
	t.Helper()
	disk := simdisk.New(1)
	j := open(t, disk)
	fill(t, j, 12)
	must(t, j.Close())
	return disk
}

// segment returns the file that starts with record n.
func segment(n int) string { return fmt.Sprintf("v1/queues/out/%016x.seg", n*frameBytes) }

// An edit returns what a file is to hold, or nil to remove it.
type edit func([]byte) []byte

func cut(size int) edit { return func(data []byte) []byte { return data[:size:size] } }

func flip(at int) edit {
	return func(data []byte) []byte {
		data[at] ^= 0x40
		return data
	}
}

func zero(from, to int) edit {
	return func(data []byte) []byte {
		clear(data[from:to])
		return data
	}
}

func remove([]byte) []byte { return nil }

func damage(t *testing.T, disk *simdisk.Disk, name string, e edit) {
	t.Helper()
	data := e([]byte(disk.Files(dataDir)[name]))
	if data == nil {
		must(t, disk.Remove(dataDir+"/"+name))
		return
	}
	f, err := disk.Overwrite(dataDir + "/" + name)
	must(t, err)
	must(t, f.Truncate(0))
	must(t, writeSynced(f, data, 0))
}

func TestDamagedSegmentCostsOnlyItsDamagedChunks(t *testing.T) {
	// check wants the records from up to, but not including, to lost.
	check := func(file int, e edit, from, to int) {
		t.Helper()
		disk := stopped(t)
		damage(t, disk, segment(file), e)
		for range 2 { // a replay must not count it again
			disk.Restart()
			j := open(t, disk)
			fill(t, j, 14)
			wantBacklog(t, j, span(0, from), span(to, 14))
			if got := j.Queue("out").Damaged; got != int64((to-from)*frameBytes) {
				t.Fatalf("%d bytes count as damaged, want those of %d records", got, to-from)
			}
		}
		if kept := len(disk.Files(dataDir + "/v1/damaged")); kept != min(1, to-from) {
			t.Fatalf("%d files were set aside", kept)
		}
	}
	for at := range frameBytes {
		check(8, cut(3*frameBytes+at), 11, 12)
	}
	for at := range 24 { // all of the frame's header and the chunk's, and some data
		check(0, flip(frameBytes+at), 1, 2)
	}
	check(4, zero(frameBytes+5, 2*frameBytes+5), 5, 7)
	check(4, cut(0), 4, 8)
	check(4, remove, 4, 8)
	check(0, remove, 0, 4)
	check(8, remove, 8, 12)
	check(8, func(data []byte) []byte { return append(data, data[:400]...) }, 0, 0)
}

func TestDamageIsKeptAndReported(t *testing.T) {
	disk := stopped(t)
	damage(t, disk, segment(4), flip(100))
	var log bytes.Buffer
	j, err := Open(disk, dataDir, slog.New(slog.NewTextHandler(&log, nil)))
	must(t, err)
	wantBacklog(t, j, span(0, 4), span(5, 12))
	files := disk.Files(dataDir)
	const kept = "v1/damaged/out-0000000000000500"
	if files[kept] != files[segment(4)][:frameBytes] || !strings.Contains(log.String(), kept) {
		t.Errorf("it kept %q, and logged %q", files[kept], &log)
	}
}

func TestFrameInsideARecordIsNoFrame(t *testing.T) {
	quoting := new(component.Chunk)
	quoting.Append([]byte(stopped(t).Files(dataDir)[segment(0)]))
	disk := simdisk.New(1)
	j := open(t, disk)
	must(t, j.Commit(Commit{Chunks: map[string][]*component.Chunk{"out": {quoting, chunk(7)}}}))
	damage(t, disk, segment(0), flip(0))
	wantBacklog(t, j, []int{7})
}

func TestLeftoverSegmentsAreRemoved(t *testing.T) {
	disk := stopped(t)
	first := disk.Files(dataDir)[segment(0)]
	must(t, deliver(open(t, disk), 4))
	disk.Restart()
	damage(t, disk, segment(0), func([]byte) []byte { return []byte(first) })
	damage(t, disk, segment(12), cut(0))
	damage(t, disk, segment(13), cut(0))
	j := open(t, disk)
	if files := disk.Files(queueDir); len(files) != 2 {
		t.Errorf("%d segments are left, want 2", len(files))
	}
	fill(t, j, 16)
	wantBacklog(t, j, span(4, 16))
}

var stateDamage = []edit{remove, cut(0), cut(20), zero(0, stateReserve), flip(0), flip(13)}

func TestDamageToOneCopyOfTheStateLosesNothing(t *testing.T) {
	for _, e := range append(stateDamage, flip(100), cut(200)) {
		disk := stopped(t)
		for _, name := range []string{"v1/state.a", "v1/state.b", "v1/state.a"} { // each start mends the last
			damage(t, disk, name, e)
			j := open(t, disk)
			if wantBacklog(t, j, span(0, 12)); next(j) != 12 {
				t.Fatalf("the position is %d", next(j))
			}
			must(t, j.Close())
		}
	}
}

func TestLostStateStopsTheStart(t *testing.T) {
	for _, e := range stateDamage {
		disk := stopped(t)
		disk.Restart()
		must(t, open(t, disk).Close()) // now the snapshot holds it all
		damage(t, disk, "v1/state.a", e)
		damage(t, disk, "v1/state.b", e)
		for range 2 {
			_, err := Open(disk, dataDir, quiet)
			wantError(t, err, "both copies of its state")
		}
		if files := disk.Files(queueDir); len(files) != 3 {
			t.Errorf("%d of 3 segments are left", len(files))
		}
	}
}

func TestCommitLostInBothCopiesIsReported(t *testing.T) {
	disk := stopped(t)
	damage(t, disk, "v1/state.a", flip(100))
	damage(t, disk, "v1/state.b", flip(100))
	var log bytes.Buffer
	j, err := Open(disk, dataDir, slog.New(slog.NewTextHandler(&log, nil)))
	must(t, err)
	if wantBacklog(t, j, span(0, 12)); !strings.Contains(log.String(), "commits=1") {
		t.Errorf("it logged %q", &log)
	}
}
