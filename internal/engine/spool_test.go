package engine

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/component"
	"sluice/internal/config"
	"sluice/internal/journal"
	"sluice/internal/vfs"
)

func TestBacklogAndSpoolFollowTheirSinkAndType(t *testing.T) {
	expect := func(err error, want string) {
		t.Helper()
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Fatalf("got error %v, want %q", err, want)
		}
	}
	j, err := journal.Open(vfs.Disk{}, t.TempDir(), slog.New(slog.DiscardHandler))
	expect(err, "")
	defer vfs.Release(j)
	c := new(component.Chunk)
	c.Append([]byte("line\n"))
	expect(j.Commit(journal.Commit{Chunks: map[string][]*component.Chunk{"old": {c}}}), "")
	dir, err := j.Spool("old")
	expect(err, "")
	expect(os.WriteFile(filepath.Join(dir, "file"), nil, 0o600), "")

	only := func(name, typ string) *Graph {
		return &Graph{sinks: []*sink{{Sink: &config.Sink{Name: name, Type: typ}}}}
	}
	expect(j.Commit(journal.Commit{Notes: tidy(j, only("old", "s3"))}), "")
	expect(errors.Join(orphans(j, only("old", "s3"))...), "")
	expect(errors.Join(orphans(j, only("old", "file"))...), "when its type was s3")
	expect(MoveSink(j, only("new", "file"), "old", "new"), "cannot take them")
	g := only("new", "s3")
	expect(MoveSink(j, g, "old", "new"), "")
	if j.Spooled("old") || !j.Spooled("new") {
		t.Fatal("the file did not move")
	}
	expect(errors.Join(orphans(j, only("new", "file"))...), "when its type was s3")
	expect(MoveSink(j, g, "new", ""), "")
	expect(errors.Join(orphans(j, only("new", "file"))...), "")
	if j.Spooled("new") {
		t.Fatal("the file was not dropped")
	}
}
