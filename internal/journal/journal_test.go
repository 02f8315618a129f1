package journal

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"sluice/component"
	"sluice/internal/vfs"
	"sluice/internal/vfs/simdisk"
)

var seeds = flag.Uint64("sim.seeds", 1, "how many seeds the simulation sweeps with further faults during recovery")

const (
	dataDir  = "/var/data"
	queueDir = dataDir + "/v1/queues/out"
)

var quiet = slog.New(slog.DiscardHandler)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

// open makes each segment hold four of the test's records.
func open(t *testing.T, disk vfs.Local) *Journal {
	t.Helper()
	j, err := Open(disk, dataDir, quiet)
	must(t, err)
	j.segmentSize = 4 * frameBytes
	return j
}

const frameBytes = 320

// chunk holds record n alone, in a frame of frameBytes.
func chunk(n int) *component.Chunk {
	c := &component.Chunk{Dest: "d"}
	c.Append(fmt.Appendf(nil, "%299d\n", n))
	return c
}

// add commits record n, with the position that a source would store.
func add(j *Journal, n int) error {
	return j.Commit(Commit{
		Chunks: map[string][]*component.Chunk{"out": {chunk(n)}},
		Notes:  State{"source": {"next": numberBytes(int64(n + 1))}},
	})
}

func next(j *Journal) int { return int(number(j.Notes("source")["next"])) }

func fill(t *testing.T, j *Journal, to int) {
	t.Helper()
	for n := next(j); n < to; n++ {
		must(t, add(j, n))
	}
}

// deliver gives up the records before n.
func deliver(j *Journal, n int) error {
	return j.Commit(Commit{Delivered: map[string]component.Mark{"out": component.Mark(n * frameBytes)}})
}

func backlog(t *testing.T, j *Journal) (records []int) {
	t.Helper()
	for r := j.Read("out"); ; {
		chunks, err := r.Next()
		if must(t, err); len(chunks) == 0 {
			return records
		}
		for _, c := range chunks {
			n, err := strconv.Atoi(strings.TrimSpace(string(c.Data)))
			must(t, err)
			records = append(records, n)
		}
	}
}

func span(from, to int) (numbers []int) {
	for n := from; n < to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func wantBacklog(t *testing.T, j *Journal, want ...[]int) {
	t.Helper()
	if got := backlog(t, j); !slices.Equal(got, slices.Concat(want...)) {
		t.Fatalf("the backlog is %v, want %v", got, slices.Concat(want...))
	}
}

// The engine's simulation is too small to fill a segment or a state file. This
// one starts, reuses and frees segments, and writes snapshots over old entries.
func TestEveryFaultLeavesWholeCommits(t *testing.T) {
	for seed := range 1 + *seeds {
		simdisk.Sweep(seed, seed > 0, func(disk *simdisk.Disk) {
			synctest.Test(t, func(t *testing.T) {
				defer func() {
					if t.Failed() {
						t.Logf("seed %d, %s", seed, disk.History())
					}
				}()
				commitThroughFaults(t, disk)
			})
		})
	}
}

func commitThroughFaults(t *testing.T, disk *simdisk.Disk) {
	acknowledged, delivered := 0, 0
	check := func(j *Journal) {
		cursor := int(int64(j.Queue("out").End)-j.Queue("out").Backlog) / frameBytes
		if next(j) < acknowledged || cursor < delivered {
			t.Fatalf("records %d to %d were acknowledged, and the state says %d to %d", delivered, acknowledged, cursor, next(j))
		}
		wantBacklog(t, j, span(cursor, next(j)))
	}
	process := func() error {
		j, err := Open(disk, dataDir, quiet)
		if err != nil {
			return err
		}
		check(j)
		j.segmentSize = 2 * frameBytes
		for n := next(j); n < 15 && !errors.Is(err, simdisk.ErrDown); n = next(j) {
			if n%7 == 6 {
				j.states.limit = 0
			}
			if err = add(j, n); err == nil {
				if acknowledged = n + 1; n%5 == 4 && deliver(j, n-1) == nil {
					delivered = n - 1
				}
			}
		}
		return errors.Join(err, j.Close())
	}
	for restarts := 0; process() != nil; restarts++ {
		if disk.Restart(); restarts == 3 {
			t.Fatal("it fails more often than the disk does")
		}
	}
	disk.Reboot()
	check(open(t, disk))
}

func TestEmptyCommitAnnulsAFailedOne(t *testing.T) {
	for seed := range uint64(20) {
		disk := simdisk.New(seed)
		j := open(t, disk)
		disk.Inject(2, simdisk.Fail) // both copies are written, and then one is synced
		wantError(t, j.Commit(Commit{Notes: State{"a": {"k": {1}}}}), "input/output error")
		must(t, j.Commit(Commit{}))
		disk.Reboot()
		if notes := open(t, disk).Notes("a"); notes != nil {
			t.Fatalf("seed %d: the failed commit is there: %v", seed, notes)
		}
	}
}

func TestNotesSurviveSnapshots(t *testing.T) {
	disk := simdisk.New(1)
	j := open(t, disk)
	must(t, j.Commit(Commit{Notes: State{"a": {"gone": {1}, "empty": {}}, "b": {"gone": {1}}}}))
	must(t, j.Commit(Commit{Notes: State{"a": {"gone": nil}, "b": {"gone": nil}}}))
	for n := range 1000 {
		must(t, j.Commit(Commit{Notes: State{"a": {"big": fmt.Appendf(nil, "%1000d", n)}}}))
	}
	disk.Reboot()
	j = open(t, disk)
	notes := j.Notes("a")
	if len(notes) != 2 || notes["empty"] == nil || !strings.HasSuffix(string(notes["big"]), " 999") || len(j.Owners("")) != 1 {
		t.Errorf("owners %v, notes %.20q", j.Owners(""), notes)
	}
	if size := len(disk.Files(dataDir)["v1/state.a"]); size != stateReserve {
		t.Errorf("the state file has grown to %d bytes", size)
	}
}

func TestOnlyChunksAfterTheReaderBeganAreFresh(t *testing.T) {
	j := open(t, simdisk.New(1))
	fill(t, j, 1)
	r := j.Read("out")
	fill(t, j, 2)
	chunks, err := r.Next()
	if must(t, err); len(chunks) != 2 || chunks[0].Fresh || !chunks[1].Fresh {
		t.Fatalf("got %d chunks, or the wrong ones are fresh", len(chunks))
	}
	more := r.More()
	select {
	case <-more:
		t.Fatal("there is more to read before any commit")
	default:
	}
	fill(t, j, 3)
	<-more
}

func TestSparesAreBoundedAndGivenBack(t *testing.T) { synctest.Test(t, testSpares) }

func testSpares(t *testing.T) {
	disk := simdisk.New(1)
	j := open(t, disk)
	wantFiles := func(want int) {
		t.Helper()
		if got := len(disk.Files(queueDir)); got != want {
			t.Fatalf("the queue has %d files, want %d", got, want)
		}
	}
	fill(t, j, 40)
	must(t, deliver(j, 36))
	wantFiles(1 + maxSpares)
	fill(t, j, 45)
	wantFiles(1 + maxSpares)
	wantBacklog(t, j, span(36, 45))
	must(t, deliver(j, 45))
	time.Sleep(2 * spareLife)
	wantFiles(0)

	fill(t, j, 65)
	must(t, deliver(j, 61))
	must(t, j.Close())
	wantFiles(1)
}

func TestFullDisk(t *testing.T) {
	disk := simdisk.New(1)
	j := open(t, disk)
	fill(t, j, 6)
	disk.SetFree(100)
	if err := add(j, 6); !errors.Is(err, syscall.ENOSPC) || next(j) != 6 {
		t.Fatalf("got %v, and position %d", err, next(j))
	}
	// Neither a start nor a delivery needs any room, and the delivery makes some.
	disk.Restart()
	j = open(t, disk)
	wantBacklog(t, j, span(0, 6))
	must(t, deliver(j, 4))
	fill(t, j, 8)
	wantBacklog(t, j, span(4, 8))
}

func TestBacklogLeavesRoomForItsDelivery(t *testing.T) {
	disk := simdisk.New(1)
	j := open(t, disk)
	disk.SetFree(10 * j.segmentSize)
	fill(t, j, 28)
	if err := add(j, 28); !errors.Is(err, errCrowded) || disk.Free("/") != 3*j.segmentSize {
		t.Fatalf("got %v, with %d bytes free", err, disk.Free("/"))
	}
	must(t, deliver(j, 4))
	fill(t, j, 32)
	wantBacklog(t, j, span(4, 32))
}

func TestLargeBacklogDrainsInFlatMemory(t *testing.T) {
	const chunks, size = 320, 128 << 10
	disk := simdisk.New(1)
	j := open(t, disk)
	j.segmentSize = 1 << 20
	c := new(component.Chunk)
	c.Append(make([]byte, size))
	for n := range chunks {
		c.Dest = strconv.Itoa(n)
		must(t, j.Commit(Commit{Chunks: map[string][]*component.Chunk{"out": {c}}}))
	}
	disk.Restart()
	j = open(t, disk)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for r, n := j.Read("out"), 0; n < chunks; {
		read, err := r.Next()
		if must(t, err); len(read) == 0 {
			t.Fatalf("the backlog ends after %d chunks", n)
		}
		for _, c := range read {
			if c.Dest != strconv.Itoa(n) || len(c.Data) != size {
				t.Fatalf("chunk %d is number %s, of %d bytes", n, c.Dest, len(c.Data))
			}
			n++
		}
		must(t, j.Commit(Commit{Delivered: map[string]component.Mark{"out": r.Position()}}))
	}
	runtime.ReadMemStats(&after)
	must(t, j.Close())
	_, handles := disk.Handles()
	if used := after.TotalAlloc - before.TotalAlloc; used > chunks*size/10 || handles > 3 || len(disk.Files(queueDir)) > 0 {
		t.Errorf("it allocated %d bytes, held %d files open and left %d", used, handles, len(disk.Files(queueDir)))
	}
}

func TestOneProcessToADirectory(t *testing.T) {
	dir := t.TempDir()
	j, err := Open(vfs.Disk{}, dir, quiet)
	must(t, err)
	if _, err := Open(vfs.Disk{}, dir, quiet); !errors.Is(err, ErrInUse) {
		t.Fatalf("a second Open returned %v", err)
	}
	must(t, j.Close())
	j, err = Open(vfs.Disk{}, dir, quiet)
	must(t, err)
	must(t, j.Close())
}

type readOnly struct{ *simdisk.Disk }

func (readOnly) Overwrite(string) (vfs.RandomFile, error) { return nil, syscall.EROFS }

func TestReadOnlyDirectoryIsRefused(t *testing.T) {
	disk := simdisk.New(1)
	must(t, open(t, disk).Close())
	_, err := Open(readOnly{disk}, dataDir, quiet)
	wantError(t, err, "cannot use the data directory /var/data: read-only file system")
	must(t, open(t, disk).Close())
}

func TestNewerFormatIsRefused(t *testing.T) {
	disk := simdisk.New(1)
	must(t, vfs.MkdirAll(disk, dataDir+"/v2"))
	_, err := Open(disk, dataDir, quiet)
	wantError(t, err, "it has format v2")
	_, err = Inspect(disk, dataDir, quiet)
	wantError(t, err, "it has format v2")
	if files := disk.Files(dataDir); len(files) > 0 {
		t.Errorf("it wrote %d files", len(files))
	}
}

func TestInspectWhileInUse(t *testing.T) {
	disk := simdisk.New(1)
	j := open(t, disk)
	done := make(chan error)
	go func() {
		var err error
		for n := 0; n < 500 && err == nil; n++ {
			if err = add(j, n); n%50 == 0 {
				j.states.limit = 0
			}
		}
		done <- err
	}()
	for last := false; !last; {
		select {
		case err := <-done:
			must(t, err)
			last = true
		default:
		}
		seen, err := Inspect(disk, dataDir, quiet)
		must(t, err)
		wantBacklog(t, seen, span(0, next(seen)))
		if err := add(seen, 0); !errors.Is(err, fs.ErrClosed) || last && next(seen) != 500 {
			t.Fatalf("it shows %d records, and a commit returns %v", next(seen), err)
		}
	}
}

func TestDataDirectoryIsPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	j, err := Open(vfs.Disk{Private: true}, dir, quiet)
	must(t, err)
	fill(t, j, 1)
	must(t, j.Close())
	must(t, filepath.Walk(dir, func(name string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		return err
	}))
}
