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
	"sluice/record"
)

// Input is the options of a source that reads some files once, in order, and
// remembers nothing.
type Input struct {
	codec.Framing
	Files    []string // "-" is Stdin
	Stdin    io.Reader
	Time     time.Time       // of arrival, if not the clock's
	Progress func(bytes int) // optional; counts bytes as they are stored, packed or not
}

// Build implements component.SourceOptions.
func (o *Input) Build(env component.Env) (component.Source, error) {
	framer, err := o.Framing.Build(env)
	return input{o, framer}, err
}

type input struct {
	*Input
	framer *codec.Framer
}

func (input) Shape() component.Shape { return component.LineShape() }

// Run reads every file that it can, as cat does.
func (s input) Run(ctx context.Context, in component.Intake) error {
	var errs []error
	for _, name := range s.Files {
		if err := s.read(ctx, name, timed{in, s.Time}); ctx.Err() != nil {
			break
		} else if err != nil {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (s input) read(ctx context.Context, name string, in component.Intake) error {
	if name == "-" {
		return s.framer.Stream(ctx, counted{s.Stdin, s.Progress}, record.Origin{}, in)
	}
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer vfs.Release(f)
	var r io.Reader = counted{f, s.Progress}
	packing := codec.CompressionOf(name)
	if packing == nil {
		return s.framer.Stream(ctx, r, record.Origin{File: name}, in)
	}
	unpacked, err := packing.NewReader(r)
	if err == nil {
		defer vfs.Release(unpacked)
		err = s.framer.Stream(ctx, unpacked, record.Origin{File: name}, in)
	}
	if err != nil && !errors.Is(err, io.EOF) { // an empty file has no header
		return fmt.Errorf("cannot unpack %s as %s: %w", name, packing.Name, err)
	}
	return nil
}

type timed struct {
	component.Intake
	at time.Time
}

func (t timed) Batch() *record.Batch {
	b := t.Intake.Batch()
	b.Time = t.at
	return b
}

type counted struct {
	io.Reader
	progress func(int)
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if c.progress != nil {
		c.progress(n)
	}
	return n, err
}
