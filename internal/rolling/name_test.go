package rolling

import (
	"maps"
	"testing"
	"testing/synctest"

	"sluice/internal/vfs/simdisk"
)

func TestChosenNamesSurviveACrashAndReplaceNothing(t *testing.T) {
	for _, inProgress := range []string{"", ".open"} {
		synctest.Test(t, func(t *testing.T) {
			disk := simdisk.New(1)
			named := func(r *rig) { r.options.Name = Name{Number: "counter", Suffix: ".txt", InProgressSuffix: inProgress} }
			other := newRig(t, disk, "out/", named)
			other.send("other")
			other.finish()
			r := newRig(t, disk, "out/", named)
			r.send("a")
			r.sync()
			r.send("b")
			r.reopen()
			r.finish()
			got := disk.Files("/srv/out")
			if want := map[string]string{"s946684800000.txt": "other\n", "s946684800001.txt": "a\n", "s946684800002.txt": "b\n"}; !maps.Equal(got, want) {
				t.Errorf("got %q", got)
			}
		})
	}
}
