package rolling

import (
	"errors"
	"io"
	"log/slog"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/vfs"
	"sluice/internal/vfs/simdisk"
)

// rig stands in for the engine and the journal around one sink.
type rig struct {
	t       *testing.T
	disk    *simdisk.Disk
	options Options
	handles int
	w       component.Writer

	backlog  []*component.Chunk
	mark     component.Mark
	notes    component.Notes
	rejected []string
}

// newRig opens a sink whose relative paths start at /srv.
func newRig(t *testing.T, disk *simdisk.Disk, path string, change ...func(*rig)) *rig {
	t.Helper()
	r := &rig{t: t, disk: disk, options: DefaultOptions(), handles: 8, notes: component.Notes{}}
	r.options.Path = component.PathTemplate(path)
	for _, f := range change {
		f(r)
	}
	r.reopen()
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reopen drops the writer, as a crash or an error does, and replays the backlog into a new one.
func (r *rig) reopen() {
	r.t.Helper()
	if r.w != nil {
		r.w.Close()
	}
	s, err := r.options.Build(component.Env{Dir: "/srv", Name: "s", Handles: r.handles}, r.disk)
	must(r.t, err)
	r.w, err = s.Open(r.t.Context(), r)
	must(r.t, err)
	for _, c := range r.backlog {
		c.Fresh = false
	}
	if len(r.backlog) > 0 {
		must(r.t, r.w.Write(r.t.Context(), slices.Clone(r.backlog)))
	}
}

// try commits a chunk and writes it. Each line is a record, and gets its line end here.
func (r *rig) try(dest, header string, lines ...string) error {
	r.mark++
	c := &component.Chunk{Dest: dest, Header: header, Mark: r.mark, Fresh: true}
	for _, line := range lines {
		c.Append([]byte(line + "\n"))
	}
	r.backlog = append(r.backlog, c)
	return r.w.Write(r.t.Context(), []*component.Chunk{c})
}

func (r *rig) send(lines ...string) {
	r.t.Helper()
	must(r.t, r.try("s.log", "", lines...))
}

func (r *rig) sendCSV(header string, rows ...string) {
	r.t.Helper()
	must(r.t, r.try("s.csv", header+"\n", rows...))
}

func (r *rig) sync() time.Time {
	r.t.Helper()
	again, err := r.w.Sync(r.t.Context())
	must(r.t, err)
	return again
}

// finish stops the sink in order, and then cuts the power.
func (r *rig) finish() {
	r.t.Helper()
	must(r.t, r.w.Finish(r.t.Context()))
	if len(r.backlog) > 0 {
		r.t.Fatalf("%d chunks are not delivered", len(r.backlog))
	}
	r.disk.Reboot()
}

func (r *rig) Log() *slog.Logger                  { return slog.New(slog.DiscardHandler) }
func (r *rig) Notes() component.Notes             { return maps.Clone(r.notes) }
func (r *rig) Note(changes component.Notes) error { return r.Delivered(0, changes) }

func (r *rig) Delivered(through component.Mark, changes component.Notes) error {
	maps.Copy(r.notes, changes)
	maps.DeleteFunc(r.notes, func(_ string, value []byte) bool { return value == nil })
	r.backlog = slices.DeleteFunc(r.backlog, func(c *component.Chunk) bool { return c.Mark <= through })
	return nil
}

func (r *rig) Reject(c *component.Chunk, index int, _ error) {
	r.rejected = append(r.rejected, string(c.Records(index, index+1)))
}

func (r *rig) wantRejected(records ...string) {
	r.t.Helper()
	if !slices.Equal(r.rejected, records) {
		r.t.Fatalf("it rejected %q, want %q", r.rejected, records)
	}
}

// other appends to a file as another process does, durably.
func other(t *testing.T, disk *simdisk.Disk, name, text string) {
	t.Helper()
	must(t, writeDurably(disk, path.Join("/srv", name), text))
}

func writeDurably(disk *simdisk.Disk, name, text string) error {
	if err := vfs.MkdirAll(disk, path.Dir(name)); err != nil {
		return err
	}
	f, err := disk.Append(name)
	if err != nil {
		return err
	}
	defer vfs.Release(f)
	_, err = io.WriteString(f, text)
	return errors.Join(err, f.Sync(), vfs.SyncPaths(disk, path.Dir(name)))
}

func truncate(t *testing.T, disk *simdisk.Disk, name string, size int64) {
	t.Helper()
	f, err := disk.Append(path.Join("/srv", name))
	must(t, err)
	defer vfs.Release(f)
	must(t, f.Truncate(size))
}

type files = map[string]string

func (r *rig) want(want files) {
	r.t.Helper()
	if got := r.disk.Files("/srv"); !maps.Equal(got, want) {
		r.t.Fatalf("the files are\n%q, want\n%q", got, want)
	}
}

// wantRolled compares the finished files, unpacked and in the order of their names.
func (r *rig) wantRolled(hidden int, want ...string) {
	r.t.Helper()
	all := r.disk.Files("/srv")
	var got []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if strings.HasPrefix(path.Base(name), ".") {
			continue
		}
		text := all[name]
		if c := codec.CompressionOf(name); c != nil {
			packed, err := c.NewReader(strings.NewReader(text))
			must(r.t, err)
			unpacked, err := io.ReadAll(packed)
			must(r.t, err)
			must(r.t, packed.Close())
			text = string(unpacked)
		}
		got = append(got, text)
	}
	if !slices.Equal(got, want) || len(all)-len(got) != hidden {
		r.t.Fatalf("the finished files hold %.80q, and %d are hidden; want %.80q and %d", got, len(all)-len(got), want, hidden)
	}
}
