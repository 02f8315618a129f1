package pipeline

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/config"
	"sluice/internal/connector/stdio"
	"sluice/internal/engine"
)

// Step is a step as a command line gives it. Value is its main option, or a
// YAML map of its options, such as `{field: ts, format: UNIX}`.
type Step struct {
	Name, Value string
}

// PipeOptions describes one pass of some input through some steps.
type PipeOptions struct {
	Files []string // read in order, unpacked by extension; "-", or none at all, is In
	In    io.Reader
	Steps []Step
	Out   io.Writer

	Catalog component.Catalog // where the steps come from; by default Builtin

	// Settings holds options of the input and the output, by their names in a
	// config: encoding, multiline, max_record, format, columns and so on.
	Settings map[string]string
	Patterns []string // grok dictionaries

	// Failed takes the records that fail, as dead letters. Without it the first few are logged.
	Failed   io.Writer
	Log      *slog.Logger
	Progress func(bytes int) // optional; called as input is read
}

// PipeSettings describes what PipeOptions.Settings may hold.
func PipeSettings() []config.Option {
	input, output := codec.DefaultFraming(), codec.DefaultOutput()
	return config.Options(&input, &output)
}

// Pipe takes the input through the steps to the output, and keeps no state.
// If a step or a setting is wrong, its error is Problems.
func Pipe(ctx context.Context, o PipeOptions) (Summary, error) {
	dir, err := os.Getwd()
	if err != nil {
		return Summary{}, err
	}
	input := &stdio.Input{Framing: codec.DefaultFraming(), Files: o.Files, Stdin: o.In, Progress: o.Progress}
	if len(o.Files) == 0 {
		input.Files = []string{"-"}
	}
	output := &stdio.SinkOptions{Output: codec.DefaultOutput(), To: o.Out}
	place, problems := config.FromFlags(o.Settings, input, output)
	flow := &config.Flow{Name: "pipe", From: []string{"input"}, To: []string{"output"}, Place: place}
	if o.Catalog.Steps == nil {
		o.Catalog = Builtin()
	}
	for _, s := range o.Steps {
		step, more := config.StepFromFlag(s.Name, s.Value, o.Catalog.Steps)
		flow.Steps, problems = append(flow.Steps, step), append(problems, more...)
	}
	cfg := &config.Config{
		Bounded: true,
		Env:     component.Env{Dir: dir},
		Sources: []*config.Source{{Name: "input", Options: input, Place: place}},
		Flows:   []*config.Flow{flow},
		Sinks:   []*config.Sink{{Name: "output", Options: output, Place: place}},
	}
	for _, path := range o.Patterns {
		cfg.Env.Patterns = append(cfg.Env.Patterns, cfg.Env.Path(path))
	}
	graph, more := engine.Build(cfg)
	if problems = append(problems, more...); len(problems) > 0 {
		return Summary{}, problems
	}
	return engine.Pipe(ctx, graph, o.Failed, cmp.Or(o.Log, slog.Default()))
}

// MainOption returns the name of the option that a Step's plain Value sets, or "".
func MainOption(typ component.Type[component.StepOptions]) string {
	return config.MainOption(typ.Options()).Name
}
