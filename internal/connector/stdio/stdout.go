// Package stdio is the stdout sink, and the source that `sluice pipe` reads.
package stdio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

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
	if !o.IsTable() && codec.CompressionNamed(o.Compression) != nil {
		return nil, component.InOption(fmt.Errorf("on standard output only avro and parquet are compressed; pipe the others through %s", o.Compression), "compression")
	}
	return &sink{SinkOptions: *o}, nil
}

type sink struct {
	SinkOptions
	container *codec.Container // the format's, if it has one
	header    string           // the one that was written, if any
}

func (s *sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	format, err := s.For(scope)
	s.container = format.Container
	return format.Encoder("", nil), errors.Join(err, component.InOption(s.checkFormat(scope), "format"))
}

func (s *sink) checkFormat(scope *component.Scope) error {
	if s.IsContainer() && !scope.Bounded {
		return fmt.Errorf("%s is only valid once it has ended, which a pipeline's standard output never does; use a file sink whose path ends in /, or sluice pipe", s.Format)
	}
	if f, ok := s.To.(*os.File); ok && s.IsTable() && term.IsTerminal(int(f.Fd())) {
		return fmt.Errorf("%s is not text, and the output is a terminal; add > out.%[1]s", s.Format)
	}
	return nil
}

func (s *sink) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	if s.container != nil {
		return newContainerWriter(s.container, s.To)
	}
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
		if w.written = c.Mark; codec.RejectRows(c, w.ledger) {
			continue
		}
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
	}
	return nil
}

func (w *writer) Sync(ctx context.Context) (time.Time, error) { return time.Time{}, w.Finish(ctx) }
func (w *writer) Finish(context.Context) error                { return w.ledger.Delivered(w.written, nil) }
func (w *writer) Close()                                      {}
