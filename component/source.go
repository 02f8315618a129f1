package component

import (
	"context"
	"log/slog"

	"sluice/record"
)

// SourceOptions is the options struct of a source.
type SourceOptions interface {
	Build(Env) (Source, error)
}

// Source brings records into a pipeline.
type Source interface {
	// Shape describes the records that it makes.
	Shape() Shape

	// Run reads until ctx ends, or until there is no more to read, and then
	// returns nil. After an error the engine waits, and calls it again with
	// the positions that were emitted last.
	Run(ctx context.Context, in Intake) error
}

// Notes is the state that a component keeps in the journal: values of its own
// making, under keys of its own choosing. As a change, a nil value deletes.
type Notes map[string][]byte

// Intake is a source's way into the engine. It is safe for concurrent use.
type Intake interface {
	// Once reports whether the source should read what is there now and
	// return, not wait for more.
	Once() bool

	// Positions returns all that Emit stored before this call of Run.
	Positions() Notes

	// Batch returns an empty batch, which must be passed to Emit.
	Batch() *record.Batch

	// Ready reports whether the source's sinks have room in the journal. A
	// source that has other work, such as noticing rotated files, asks before
	// it reads; any other lets Emit wait.
	Ready() bool

	// Emit hands over b, which may be nil or empty, and the changes of
	// position that reading it made. The positions and all output made from b
	// are committed together or not at all, in the order of the calls. Emit
	// waits while the engine is behind. If ctx ends first it returns that
	// error, and nothing was handed over.
	Emit(ctx context.Context, b *record.Batch, positions Notes) error

	// Sync commits what has been emitted, at once, and waits until it is on
	// disk. Only then may a source answer a client or delete its input.
	Sync(ctx context.Context) error

	// Log is for what the user should know and no record can say.
	Log() *slog.Logger
}

// Tracker is an Intake that can tell when records have left the journal.
type Tracker interface {
	// Track returns a function that reports whether the source's sinks have
	// delivered all that was committed before this call.
	Track() (delivered func() bool)
}

// FileReader is a Source that reads local files.
type FileReader interface {
	// Reads reports whether it would read a file at this absolute path.
	Reads(path string) bool
}

// Describer is a Source that can put its positions into words, for `sluice state`.
type Describer interface {
	// Describe returns one line about a stored position, or "" to leave it out.
	Describe(key string, value []byte) string
}
