package rolling

import (
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/vfs"
)

// Folder is a sink's rolled files as a query engine sees them.
type Folder struct {
	codec.Output
	Location string // the URL of the fixed folder
	Below    string // an example of the path from there on

	// Newest passes up to limit finished files of the format to use, the newest first.
	Newest func(ctx context.Context, limit int, use func(r io.ReaderAt, size int64) error) error
}

// Foldered is a sink that writes rolled files, in whatever store.
type Foldered interface{ Folder() Folder }

// Folder describes the sink as one on the local disk. Others correct its Location.
func (s *Sink) Folder() Folder {
	t, _ := s.template(&component.Scope{Env: s.env, Shape: component.Shape{Open: true}}) // Build has compiled it
	below := t.sample()
	if s.isFolder {
		below, _ = path.Split(below) // without the names' prefix
	}
	return Folder{s.Output, "file://" + s.base, below, s.newest}
}

func (s *Sink) newest(_ context.Context, limit int, use func(io.ReaderAt, int64) error) error {
	if _, err := s.fs.List(s.base); err != nil && !vfs.Absent(err) {
		return err
	}
	files := s.finished(s.base, s.depth, regexp.MustCompile(`^[^.].*-(\d{8}T\d{6}\.\d{3}Z)-\w+\.`+s.Format+`$`))
	slices.SortFunc(files, func(a, b finishedFile) int { return strings.Compare(b.stamp, a.stamp) })
	for _, file := range files[:min(limit, len(files))] {
		f, err := s.fs.Open(file.path)
		if err != nil {
			return err
		}
		err = use(f, file.Size)
		if vfs.Release(f); err != nil {
			return fmt.Errorf("%s: %w", file.path, err)
		}
	}
	return nil
}
