package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"sluice/internal/engine"
	"sluice/internal/journal"
	"sluice/internal/vfs"
)

type (
	// Status is what a data directory holds.
	Status = engine.Status

	// Letters picks dead letters by the flow or sink that failed them. The zero value picks all.
	Letters = engine.Letters
)

func (p *Pipeline) inspect(o Options) (*journal.Journal, error) {
	dir, err := p.dataDir(o)
	if err != nil {
		return nil, err
	}
	j, err := journal.Inspect(vfs.Disk{}, dir, o.log())
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no data directory %s: this config has not run yet, or ran with another --data-dir", dir)
	}
	return j, err
}

// change is withJournal for a data directory that must exist already.
func (p *Pipeline) change(o Options, use func(engine.Options) error) error {
	if _, err := p.inspect(o); err != nil {
		return err
	}
	err := p.withJournal(o, use)
	if errors.Is(err, journal.ErrInUse) {
		err = fmt.Errorf("%w; stop that one first", err)
	}
	return err
}

// Status describes the stored state. The pipeline may be running.
func (p *Pipeline) Status(o Options) (Status, error) {
	j, err := p.inspect(o)
	if err != nil {
		return Status{}, err
	}
	return engine.Inspect(j, p.graph)
}

// WriteLetters writes dead letters to w as JSON lines. The pipeline may be running.
func (p *Pipeline) WriteLetters(o Options, which Letters, w io.Writer) error {
	j, err := p.inspect(o)
	if err != nil {
		return err
	}
	return engine.WriteLetters(j, which, w)
}

// Replay takes dead letters through only the flow or sink that failed them, or
// the one called into if that is not "", and delivers the result.
func (p *Pipeline) Replay(ctx context.Context, o Options, which Letters, into string) (summary Summary, err error) {
	err = p.change(o, func(run engine.Options) (err error) {
		summary, err = engine.Replay(ctx, p.graph, run, which, into)
		return err
	})
	return summary, err
}

// DropLetters deletes dead letters, and returns how many.
func (p *Pipeline) DropLetters(o Options, which Letters) (dropped int64, err error) {
	err = p.change(o, func(run engine.Options) (err error) {
		dropped, err = engine.DropLetters(run.Journal, which)
		return err
	})
	return dropped, err
}

// MoveSource gives one source's positions to another, or forgets them if to is "".
func (p *Pipeline) MoveSource(o Options, from, to string) error {
	return p.change(o, func(run engine.Options) error { return engine.MoveSource(run.Journal, p.graph, from, to) })
}

// DropStep gives up the state of a step, by the key that an error named.
func (p *Pipeline) DropStep(o Options, key string) error {
	return p.change(o, func(run engine.Options) error { return engine.DropStep(run.Journal, key) })
}

// MoveSink gives one sink's backlog to another, or gives it up if to is "".
func (p *Pipeline) MoveSink(o Options, from, to string) error {
	return p.change(o, func(run engine.Options) error { return engine.MoveSink(run.Journal, p.graph, from, to) })
}
