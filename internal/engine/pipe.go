package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"sluice/component"
	"sluice/record"
)

// Pipe runs a graph of one source and one sink straight through, with no
// journal. Dead letters are written to failed; if that is nil, the first few are logged.
func Pipe(ctx context.Context, g *Graph, failed io.Writer, log *slog.Logger) (Summary, error) {
	p := &direct{pool: newPool(g, 0), source: g.sources[0], sink: g.sinks[0], failed: failed, log: log}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer p.close()
	read := make(chan error, 1)
	go func() {
		read <- p.source.component.Run(ctx, p)
		p.close()
	}()
	// After an error the source is not waited for: it may be stuck in a read.
	err := p.deliver(ctx)
	if err == nil {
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
		l, err := parseLetter(letters.Records(i, i+1), new(record.Arena))
		if err != nil {
			return err
		}
		where := l.record.Origin.File
		if l.line > 0 && where != "" {
			where = fmt.Sprintf("%s:%d: ", where, l.line)
		} else if l.line > 0 {
			where = fmt.Sprintf("line %d: ", l.line)
		} else if where != "" {
			where += ": "
		}
		p.log.Warn(fmt.Sprintf("%s%s: %.100q", where, l.appendWhy(nil), l.record.Raw))
	}
	return nil
}

func (p *direct) Emit(ctx context.Context, b *record.Batch, _ component.Notes) error {
	return p.submit(ctx, p.source.Name, b, nil, nil)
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
