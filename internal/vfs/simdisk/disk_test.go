package simdisk

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"sluice/internal/vfs"
)

// outcomes returns what a file with one synced sector of a, and two unsynced of
// b, can hold after event: a letter for each whole sector, and ~ for a part.
func outcomes(t *testing.T, event func(*Disk, vfs.File) error) string {
	t.Helper()
	seen := map[string]bool{}
	for seed := range uint64(500) {
		d := New(seed)
		f, err := d.Append("/f")
		if err != nil {
			t.Fatal(err)
		}
		write := func(text string) error {
			_, err := io.WriteString(f, strings.Repeat(text, sector))
			return err
		}
		if err := errors.Join(write("a"), f.Sync(), write("bb"), event(d, f)); err != nil {
			t.Fatal(err)
		}
		data, exists := d.Files("/")["f"]
		shape := strings.NewReplacer(strings.Repeat("a", sector), "a", strings.Repeat("b", sector), "b", strings.Repeat("\x00", sector), "0").Replace(data)
		if !exists {
			shape = "gone"
		} else if len(data)%sector != 0 {
			shape = "~"
		}
		seen[shape] = true
	}
	// A tear may fall on a sector's end, but seldom.
	delete(seen, "ab")
	delete(seen, "a0")
	return strings.Join(slices.Sorted(maps.Keys(seen)), " ")
}

func TestWhatSurvives(t *testing.T) {
	check := func(want string, event func(*Disk, vfs.File) error) {
		t.Helper()
		if got := outcomes(t, event); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	check("abb", func(d *Disk, _ vfs.File) error { d.Restart(); return nil })
	check("abb gone", func(d *Disk, f vfs.File) error { defer d.Reboot(); return f.Sync() })
	check("abb", func(d *Disk, f vfs.File) error { defer d.Reboot(); return errors.Join(f.Sync(), d.SyncDir("/")) })
	check("a a00 a0b ab0 abb ~", func(d *Disk, _ vfs.File) error { defer d.Reboot(); return d.SyncDir("/") })
	check("a00 a0b ab0 abb", func(d *Disk, f vfs.File) error {
		if d.Inject(0, Fail); f.Sync() == nil {
			return errors.New("the sync did not fail")
		}
		return f.Sync()
	})
}

func TestKillEndsTheProcess(t *testing.T) {
	d := New(1)
	f, err := d.Append("/f")
	if err != nil {
		t.Fatal(err)
	}
	d.Inject(1, Kill)
	got := []error{d.Mkdir("/a"), d.Mkdir("/b"), d.Remove("/a")}
	d.Restart()
	got = append(got, f.Sync(), d.Mkdir("/b"))
	if want := []error{nil, ErrDown, ErrDown, ErrDown, nil}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
