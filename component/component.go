// Package component is the contract between the engine and the sources, steps
// and sinks that it runs.
//
// A component declares its options once, as a struct, and the struct's Build
// method makes the component. These field tags describe an option:
//
//	option:"name"           its key in the config
//	option:"name,main"      the option that a step's short form sets
//	option:"name,required"  leaving it out is an error
//	option:"name,names"     it lists names, which a flag may part with commas
//	choices:"a,b"           the values that it may have
//	help:"..."              one sentence for the user
//
// An option is a string, bool, int, time.Duration, Size, Template, PathTemplate,
// float64, Secret, Pairs, Steps, Sinks, Document, a struct of options, or a slice of strings, for which the user may also
// give a single one. The options of an embedded struct count as the outer
// struct's own. Defaults are the values that the struct starts with.
//
// Build must touch no network and write nothing: `sluice check` calls it.
package component

import "context"

// Type is a kind of component that a config can name. O is SourceOptions,
// StepOptions or SinkOptions.
type Type[O any] struct {
	Name    string
	Summary string   // one line for the user
	Options func() O // returns a pointer to a new struct that holds the defaults
}

// Catalog lists the components that a config may use.
type Catalog struct {
	Sources []Type[SourceOptions]
	Steps   []Type[StepOptions]
	Sinks   []Type[SinkOptions]
}

// Prober is a Source or a Sink that `sluice check --connect` can try.
type Prober interface {
	// Probe connects and authenticates, and checks what permissions it can
	// without sending or consuming a record.
	Probe(ctx context.Context) error
}
