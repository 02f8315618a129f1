package engine

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"sluice/component"
	"sluice/record"
)

// Pipe runs a graph's first source straight through to its first sink, with no
// journal. Dead letters are written to failed; if that is nil, the first few are logged.
func Pipe(ctx context.Context, g *Graph, failed io.Writer, log *slog.Logger) (Summary, error) {
	pool, err := newPool(g, nil)
	if err != nil {
		return Summary{}, err
	}
	p := &direct{pool: pool, source: g.sources[0], sink: g.sinks[0], failed: failed, log: log}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer p.close(false)
	exhausted := p.exhausted.c
	if len(g.flows) > 1 {
		exhausted = nil // the other flows still want their input
	}
	// The source is not always waited for: it may be stuck in a read.
	ended, read := make(chan error, 1), make(chan error, 1)
	go func() { ended <- p.source.component.Run(ctx, p) }()
	go func() {
		select {
		case err := <-ended:
			read <- err
		case <-exhausted:
			read <- nil
		case <-ctx.Done():
			read <- ctx.Err()
		}
		p.close(ctx.Err() == nil)
	}()
	if err = p.deliver(ctx); err == nil {
		err = <-read
	}
	summary := p.stats.summary(g)
	last := &summary.Flows[len(summary.Flows)-1]
	last.Out, last.Failed = last.Out-p.rejects, last.Failed+p.rejects
	return summary, err
}

// direct is the source's Intake and the sink's Ledger where nothing is stored.
type direct struct {
	*pool
	source *source
	sink   *sink
	failed io.Writer
	log    *slog.Logger

	rejected component.Chunk
	rejects  int64
}

func (p *direct) deliver(ctx context.Context) error {
	w, err := p.sink.component.Open(ctx, p)
	if err != nil {
		return err
	}
	defer w.Close()
	var chunks []*component.Chunk
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case j, ok := <-p.ordered:
			if !ok {
				return errors.Join(w.Finish(ctx), p.report(&p.rejected))
			}
			<-j.processed
			chunks = j.chunks(chunks[:0], 0)
			if err := errors.Join(w.Write(ctx, chunks), p.report(&j.dead), p.report(&p.rejected)); err != nil {
				return err
			}
			p.release(j)
		}
	}
}

const maxShown = 5

// report passes on dead letters, and empties their chunk.
func (p *direct) report(letters *component.Chunk) error {
	defer func() { letters.Data, letters.Ends = letters.Data[:0], letters.Ends[:0] }()
	before := p.stats.addDeadLetters(len(letters.Ends))
	if p.failed != nil && len(letters.Data) > 0 {
		_, err := p.failed.Write(letters.Data)
		return err
	}
	for i := 0; i < len(letters.Ends) && before+int64(i) < maxShown; i++ {
		p.log.Warn(DescribeLetter(letters.Records(i, i+1)))
	}
	return nil
}

func (p *direct) Emit(ctx context.Context, b *record.Batch, _ component.Notes) error {
	return p.emit(ctx, p.source.Name, b, nil)
}

func (p *direct) Reject(c *component.Chunk, index int, err error) {
	appendRejected(&p.rejected, p.sink.Name, c, index, err)
	p.rejects++
}

func (p *direct) Log() *slog.Logger                             { return p.log }
func (*direct) Once() bool                                      { return true }
func (*direct) Ready() bool                                     { return true }
func (*direct) Sync(context.Context) error                      { return nil }
func (*direct) Positions() component.Notes                      { return nil }
func (*direct) Notes() component.Notes                          { return nil }
func (*direct) Note(component.Notes) error                      { return nil }
func (*direct) Delivered(component.Mark, component.Notes) error { return nil }
