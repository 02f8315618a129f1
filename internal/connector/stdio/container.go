package stdio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/vfs"
)

// containerWriter writes the one file of a pipe, which has no journal to answer to.
type containerWriter struct {
	container *codec.Container
	to        io.Writer

	rows  io.WriteCloser
	spool *os.File // where the rows of a table wait for the end of the input
	size  int64
}

func newContainerWriter(c *codec.Container, to io.Writer) (component.Writer, error) {
	if !c.IsTable() {
		return &containerWriter{rows: c.Stream(to)}, nil
	}
	spool, err := os.CreateTemp("", "sluice-*")
	if err != nil {
		return nil, spoolError(err)
	}
	// Without a name, it is gone however the process ends.
	if err := os.Remove(spool.Name()); err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return &containerWriter{container: c, to: to, rows: spool, spool: spool}, nil
}

func spoolError(err error) error {
	return fmt.Errorf("cannot keep the records until the input ends: %w; set TMPDIR to a folder with room for them", err)
}

func (w *containerWriter) Write(_ context.Context, chunks []*component.Chunk) error {
	for _, c := range chunks {
		if _, err := w.rows.Write(c.Data); err != nil && w.spool != nil {
			return spoolError(err)
		} else if err != nil {
			return err
		}
		w.size += int64(len(c.Data))
	}
	return nil
}

func (w *containerWriter) Sync(context.Context) (time.Time, error) { return time.Time{}, nil }

func (w *containerWriter) Finish(context.Context) error {
	if w.spool == nil {
		return w.rows.Close()
	}
	return w.container.Write(w.to, io.NewSectionReader(w.spool, 0, w.size))
}

func (w *containerWriter) Close() {
	if w.spool != nil {
		vfs.Release(w.spool)
	}
}
