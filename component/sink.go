package component

import (
	"context"
	"log/slog"
	"time"

	"sluice/record"
)

// SinkOptions is the options struct of a sink.
type SinkOptions interface {
	Build(Env) (Sink, error)
}

// Sinks is an option that holds other sinks, written as the config's `sinks` are.
type Sinks []NamedSink

// NamedSink is one of Sinks.
type NamedSink struct {
	Name, Type string
	Options    SinkOptions
}

// Sink takes records out of a pipeline, in two halves with the journal between
// them. Workers encode records into chunks. Once those are committed, a Writer
// delivers them. Nothing is encoded twice, so a replay cannot differ.
type Sink interface {
	// Encoder is called at load, for each flow that sends to the sink.
	Encoder(*Scope) (Encoder, error)

	// Open starts delivery. After any error from the Writer, the engine closes
	// it, waits, and opens another, which is given every chunk since the last
	// Ledger.Delivered again. Recovery from an outage is thus the same as
	// recovery from a crash, and a sink has no retry logic of its own.
	Open(ctx context.Context, ledger Ledger) (Writer, error)
}

// Encoder turns one flow's records into what a Writer will send.
type Encoder interface {
	// Encode puts each record, in order, into a chunk of out or fails it. The
	// rules of Step.Process hold here too.
	Encode(in []*record.Record, out *Chunks)
}

// Writer delivers chunks, in order. One goroutine calls it. Its errors are the
// destination's fault; a record that is at fault goes to Ledger.Reject.
type Writer interface {
	// Write sends chunks, which are valid until it returns.
	Write(ctx context.Context, chunks []*Chunk) error

	// Sync makes what was written durable at the destination and tells the
	// ledger. It is called about once a second while chunks flow, and at the
	// time that it returned last, if that is not zero.
	Sync(ctx context.Context) (again time.Time, err error)

	// Finish is the last Sync of an orderly stop. It leaves nothing in progress.
	Finish(ctx context.Context) error

	// Close releases handles, and promises nothing about what was written.
	Close()
}

// Mark is a place in the sequence of a sink's chunks. Marks only grow.
type Mark int64

// Ledger is a Writer's part of the journal.
type Ledger interface {
	// Notes returns all that was stored, in this run and earlier ones.
	Notes() Notes

	// Note stores changes durably. A writer notes what it is about to do, so
	// that the next one can tell how far it got.
	Note(changes Notes) error

	// Delivered stores changes and, in the same commit, gives up the chunks up
	// to and including the one marked through. Zero gives up none.
	Delivered(through Mark, changes Notes) error

	// Reject makes a dead letter of one record of c that the destination will
	// never take. It is stored when Delivered passes c.
	Reject(c *Chunk, index int, err error)

	// Log is for what the user should know and no error can say.
	Log() *slog.Logger
}

// FileWriter is a Sink that writes local files.
type FileWriter interface {
	// SamplePaths returns absolute paths like those that it would write for a flow.
	SamplePaths(*Scope) []string
}

// Spooler is a Sink whose destination takes only whole files, so that records
// wait in local ones after the ledger has given them up. While the destination
// is down, its Writer must fail and not let those grow.
type Spooler interface {
	// SpoolIn is called before each Open, with a folder in the data directory
	// that is the sink's alone. Its files go wherever the sink's notes are moved
	// to, so their names must be unlike any other sink's.
	SpoolIn(dir string)
}
