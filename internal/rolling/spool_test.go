package rolling

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"sluice/component"
	"sluice/internal/vfs/simdisk"
	"sluice/record"
)

func inFormat(format, compression string) func(*rig) {
	return func(r *rig) { r.options.Format, r.options.Compression = format, compression }
}

// sendMessages encodes lines in the rig's format, commits them and writes them.
func (r *rig) sendMessages(lines ...string) {
	r.t.Helper()
	format, err := r.options.For(&component.Scope{Shape: component.LineShape()})
	must(r.t, err)
	out := &component.Chunks{Arena: new(record.Arena)}
	for _, line := range lines {
		format.Encoder("s"+format.Extension, nil).Encode([]*record.Record{out.Arena.Line(line, new(record.Record))}, out)
	}
	r.mark++
	out.List[0].Mark, r.backlog = r.mark, append(r.backlog, out.List[0])
	must(r.t, r.w.Write(r.t.Context(), out.List))
}

func TestRowsAreFinishedAsTheirOwnConfigSaid(t *testing.T) {
	r := newRig(t, simdisk.New(0), "out/", inFormat("json_array", "gzip"))
	r.sendMessages("spooled")
	r.sync()
	r.sendMessages("in the journal")
	inFormat("json", "none")(r)
	r.reopen()
	r.sendMessages("new")
	inFormat("json_array", "none")(r)
	r.sendMessages("newer", "newest")
	r.finish()
	r.wantRolled(0, "[\n{\"message\":\"spooled\"}\n]\n", "[\n{\"message\":\"in the journal\"}\n]\n", "{\"message\":\"new\"}\n",
		"[\n{\"message\":\"newer\"},\n{\"message\":\"newest\"}\n]\n")
}

func TestRowsAreNotAppendedToAFile(t *testing.T) {
	r := newRig(t, simdisk.New(0), "out/", inFormat("xml", ""))
	r.sendMessages("a")
	r.options.Path, r.options.Format = "out.log", ""
	r.reopen()
	r.finish()
	r.wantRejected("<record><message>a</message></record>\n")
	r.want(files{})
}

// A reader takes each file away as soon as it has its name, whatever breaks and whenever.
func TestConvertedFileAppearsOnce(t *testing.T) {
	simdisk.Sweep(1, false, func(disk *simdisk.Disk) {
		const spool, rows = "/srv/out/.s.json.rows", `{"container":"json_array","version":1}` + "\n,\n{}"
		s, err := withPath("out/").Build(component.Env{Dir: "/srv"}, disk)
		must(t, err)
		if writeDurably(disk, spool, rows) != nil {
			return // the fault came before there was anything to convert
		}
		ledger := &rig{notes: component.Notes{s.rollKey(spool): encodeNote(rollNote{Size: int64(len(rows))})}}
		var taken []string
		for range 3 {
			_ = s.finishLeftovers(ledger) // what counts is what the reader gets
			disk.Restart()
			if text, ok := disk.Files("/srv/out")["s.json"]; ok {
				if disk.Remove("/srv/out/s.json") != nil || disk.SyncDir("/srv/out") != nil {
					return
				}
				taken = append(taken, text)
			}
		}
		if left := disk.Files("/srv"); !slices.Equal(taken, []string{"[\n{}\n]\n"}) || len(left)+len(ledger.notes) > 0 {
			t.Fatalf("%s: the reader got %q, and %q is left", disk.History(), taken, left)
		}
	})
}

func TestDamagedSpoolIsSetAside(t *testing.T) {
	for keep, want := range map[int]string{-1: "a b", 5: ""} {
		r := newRig(t, simdisk.New(0), "out/", inFormat("parquet", ""))
		r.sendMessages("a", "b", "c")
		r.sync()
		for name, spool := range r.disk.Files("/srv") {
			truncate(t, r.disk, name, int64((len(spool)+keep)%len(spool)))
		}
		r.reopen()
		r.finish()
		all := r.disk.Files("/srv")
		names := slices.Sorted(maps.Keys(all))
		var got []string
		for _, name := range names[1:] {
			rows, err := parquet.Read[struct {
				Message string `parquet:"message,optional"`
			}](strings.NewReader(all[name]), int64(len(all[name])))
			must(t, err)
			for _, row := range rows {
				got = append(got, row.Message)
			}
		}
		if path.Ext(names[0]) != damagedSuffix || strings.Join(got, " ") != want {
			t.Errorf("the files %q hold %q, want %q", names, got, want)
		}
	}
}
