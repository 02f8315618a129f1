package rolling

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/internal/vfs/simdisk"
)

func rolling(t *testing.T, roll Roll, compression string) *rig {
	t.Helper()
	return newRig(t, simdisk.New(1), "out/", func(r *rig) { r.options.Roll, r.options.Compression = roll, compression })
}

func eachCompression(t *testing.T, test func(t *testing.T, compression string)) {
	for _, compression := range []string{"none", "gzip", "zstd"} {
		t.Run(compression, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, compression) })
		})
	}
}

func TestRollByCountAndSize(t *testing.T) {
	eachCompression(t, func(t *testing.T, compression string) {
		check := func(roll Roll, want ...string) {
			t.Helper()
			r := rolling(t, roll, compression)
			r.send("a", "b", "long one")
			r.send("c", "d")
			r.finish()
			r.wantRolled(0, want...)
		}
		check(Roll{}, "a\nb\nlong one\nc\nd\n")
		check(Roll{Count: 2}, "a\nb\n", "long one\nc\n", "d\n")
		check(Roll{Size: 4}, "a\nb\n", "long one\n", "c\nd\n")
		check(Roll{Size: 5, Count: 4}, "a\nb\nlong one\n", "c\nd\n")
	})
}

func TestRollByAgeAndIdleness(t *testing.T) {
	eachCompression(t, func(t *testing.T, compression string) {
		// The clock is simulated, and Sync is called only when it asks to be.
		check := func(roll Roll, want time.Duration) {
			t.Helper()
			r, start := rolling(t, roll, compression), time.Now()
			r.send("a")
			time.Sleep(time.Second)
			r.send("b")
			for again := r.sync(); !again.IsZero(); again = r.sync() {
				r.wantRolled(1)
				time.Sleep(time.Until(again))
			}
			if r.wantRolled(0, "a\nb\n"); time.Since(start) != want || len(r.backlog) > 0 {
				t.Errorf("it was finished after %v, want %v, with %d chunks undelivered", time.Since(start), want, len(r.backlog))
			}
		}
		check(Roll{Age: time.Hour}, time.Hour)
		check(Roll{Idle: 5 * time.Second}, 6*time.Second)
		check(Roll{Age: 3 * time.Second, Idle: 5 * time.Second}, 3*time.Second)
	})
}

func TestCrashInsideAPieceLeavesWholeFiles(t *testing.T) {
	eachCompression(t, func(t *testing.T, compression string) {
		r, large := rolling(t, Roll{}, compression), strings.Repeat("x", 2*minPiece)
		r.send("a")
		r.send(large)
		r.sync()
		r.disk.Inject(0, simdisk.ShortWrite)
		if err := r.try("s.log", "", large+"y"); err == nil {
			t.Fatal("the write did not fail")
		}
		r.reopen()
		r.finish()
		r.wantRolled(0, "a\n"+large+"\n", large+"y\n")
	})
}

func TestNamesSortInOrderWhateverTheClock(t *testing.T) {
	r := rolling(t, Roll{Count: 1}, "gzip")
	r.send("first")
	r.finish()
	synctest.Test(t, func(*testing.T) { // its clock is decades behind, and stands still
		r.reopen()
		want := []string{"first\n"}
		for i := range 20 {
			r.send(fmt.Sprint(i))
			want = append(want, fmt.Sprintln(i))
		}
		r.wantRolled(0, want...)
	})
	form := regexp.MustCompile(`^out/s-\d{8}T\d{6}\.\d{3}Z-[a-z2-7]{8}\.log\.gz$`)
	for name := range r.disk.Files("/srv") {
		if !form.MatchString(name) {
			t.Errorf("a file is named %s", name)
		}
	}
}

func TestLateColumnsStartANewFile(t *testing.T) {
	r := rolling(t, Roll{Count: 2}, "none")
	r.sendCSV("a,b", "1,2", "3,4", "5,6")
	r.sendCSV("c,a", "7,8")
	r.sendCSV("b", "9")
	r.finish()
	r.wantRolled(0, "a,b\n1,2\n3,4\n", "a,b\n5,6\n", "a,b,c\n8,,7\n,9,\n")
	r.wantRejected()
}

func TestRemovedHiddenFileIsWrittenAgain(t *testing.T) {
	r := rolling(t, Roll{}, "none")
	r.send("a")
	for name := range r.disk.Files("/srv") {
		must(t, r.disk.Remove("/srv/"+name))
	}
	if _, err := r.w.Sync(t.Context()); err == nil {
		t.Fatal("records in a removed file count as delivered")
	}
	r.reopen()
	r.finish()
	r.wantRolled(0, "a\n")
}

func TestRetentionDeletesOnlyItsOwnOldestFiles(t *testing.T) {
	check := func(limits Retention, want ...string) {
		t.Helper()
		synctest.Test(t, func(t *testing.T) {
			disk := simdisk.New(1)
			stranger := newRig(t, disk, "out/%Y/%m/")
			must(t, stranger.try("0/0/s.log", "", "stranger"))
			stranger.finish()
			r := newRig(t, disk, "out/%Y/%m/", func(r *rig) { r.options.Roll.Count, r.options.Retention = 1, limits })
			for i := 1; i <= 4; i++ {
				time.Sleep(time.Hour)
				must(t, r.try(fmt.Sprintf("1/%d/s.log", i), "", fmt.Sprint(i)))
				for name := range disk.Files("/srv/out/1/1") {
					if i == 1 {
						other(t, disk, "out/1/1/"+name+".bak", "copy")
					}
				}
				r.sync()
			}
			r.wantRolled(0, append([]string{"stranger\n", "copy"}, want...)...)
			if _, err := disk.Stat("/srv/out/1/2"); err == nil {
				t.Error("an emptied folder is left")
			}
		})
	}
	check(Retention{Count: 2}, "3\n", "4\n")
	check(Retention{Size: 5}, "3\n", "4\n")
	check(Retention{Size: 1}, "4\n")
	check(Retention{Age: 90 * time.Minute}, "3\n", "4\n")
}

func TestRetentionAppliesFromTheStart(t *testing.T) {
	r := rolling(t, Roll{Count: 1}, "none")
	r.send("a", "b")
	r.finish()
	r.options.Retention.Count = 1
	r.reopen()
	r.sync()
	r.wantRolled(0, "b\n")
}
