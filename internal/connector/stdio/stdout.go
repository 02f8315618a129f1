// Package stdio is the stdout sink, and the source that `sluice pipe` reads.
package stdio

import (
	"context"
	"io"
	"os"
	"time"

	"sluice/component"
	"sluice/internal/codec"
)

// SinkType is the stdout sink.
var SinkType = component.Type[component.SinkOptions]{
	Name:    "stdout",
	Summary: "Write to standard output.",
	Options: func() component.SinkOptions { return &SinkOptions{Output: codec.DefaultOutput(), To: os.Stdout} },
}

// SinkOptions is the options of the stdout sink.
type SinkOptions struct {
	codec.Output
	To io.Writer
}

// Build implements component.SinkOptions.
func (o *SinkOptions) Build(component.Env) (component.Sink, error) {
	return &sink{SinkOptions: *o}, nil
}

type sink struct {
	SinkOptions
	header string // the one that was written, if any
}

func (s *sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	format, err := s.For(scope)
	return format.Encoder("", nil), err
}

func (s *sink) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	return &writer{sink: s, ledger: ledger}, nil
}

type writer struct {
	*sink
	ledger  component.Ledger
	written component.Mark
}

// os.File keeps each Write whole, so several sinks never mix their lines.
func (w *writer) Write(_ context.Context, chunks []*component.Chunk) error {
	for _, c := range chunks {
		if w.header == "" && c.Header != "" {
			if _, err := io.WriteString(w.To, c.Header); err != nil {
				return err
			}
			w.header = c.Header
		}
		aligned := codec.AlignCSV(c, w.header, func(row int, err error) { w.ledger.Reject(c, row, err) })
		if _, err := w.To.Write(aligned.Data); err != nil {
			return err
		}
		w.written = c.Mark
	}
	return nil
}

func (w *writer) Sync(ctx context.Context) (time.Time, error) { return time.Time{}, w.Finish(ctx) }
func (w *writer) Finish(context.Context) error                { return w.ledger.Delivered(w.written, nil) }
func (w *writer) Close()                                      {}
