package stdio

import (
	"context"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/record"
)

// LogType is the log sink.
var LogType = component.Type[component.SinkOptions]{
	Name:    "log",
	Summary: "Show each record, with its attributes, in Sluice's own log.",
	Options: func() component.SinkOptions { return &LogOptions{MaxBytes: 1 << 10} },
}

// DiscardType is the discard sink.
var DiscardType = component.Type[component.SinkOptions]{
	Name:    "discard",
	Summary: "Count records, and keep none.",
	Options: func() component.SinkOptions { return new(discard) },
}

// LogOptions is the options of the log sink.
type LogOptions struct {
	codec.Line
	MaxBytes component.Size `option:"max_bytes" help:"How much of each record to show. 0 is all of it."`
}

// Build implements component.SinkOptions.
func (o *LogOptions) Build(component.Env) (component.Sink, error) { return logSink{*o}, nil }

type logSink struct{ LogOptions }

func (s logSink) Encoder(scope *component.Scope) (component.Encoder, error) {
	format, err := s.For(scope)
	return logEncoder{format, int(s.MaxBytes)}, err
}

func (logSink) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	return &logWriter{ledger: ledger, show: true}, nil
}

type logEncoder struct {
	format codec.LineFormat
	limit  int
}

func (e logEncoder) Encode(in []*record.Record, out *component.Chunks) {
	c := out.To("", "")
	for _, r := range in {
		text, err := e.format.Text(r, out.Arena)
		if err != nil {
			out.Fail(r, err)
			continue
		}
		if e.limit > 0 && len(text) > e.limit {
			text = strings.ToValidUTF8(text[:e.limit], "") + "..."
		}
		c.Data = append(append(codec.AppendAttributes(c.Data, r), ' '), text...)
		out.End(c, r)
	}
}

type discard struct{}

func (d *discard) Build(component.Env) (component.Sink, error)         { return d, nil }
func (d *discard) Encoder(*component.Scope) (component.Encoder, error) { return d, nil }

func (*discard) Encode(in []*record.Record, out *component.Chunks) {
	c := out.To("", "")
	for _, r := range in {
		out.End(c, r)
	}
}

func (*discard) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	return &logWriter{ledger: ledger}, nil
}

type logWriter struct {
	ledger  component.Ledger
	show    bool
	written component.Mark
}

func (w *logWriter) Write(_ context.Context, chunks []*component.Chunk) error {
	for _, c := range chunks {
		for i := 0; w.show && i < len(c.Ends); i++ {
			w.ledger.Log().Info("record", "text", string(c.Records(i, i+1)))
		}
		w.written = c.Mark
	}
	return nil
}

func (w *logWriter) Sync(ctx context.Context) (time.Time, error) { return time.Time{}, w.Finish(ctx) }
func (w *logWriter) Finish(context.Context) error                { return w.ledger.Delivered(w.written, nil) }
func (w *logWriter) Close()                                      {}
