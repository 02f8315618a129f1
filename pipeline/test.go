package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/config"
	"sluice/internal/connector/stdio"
	"sluice/internal/engine"
	"sluice/internal/suggest"
)

// TestResult is the outcome of one of a config's tests.
type TestResult struct {
	Name  string
	Place string // file:line:column
	Diff  string // how it failed, or "" if it passed
}

// Test runs the config's `tests`, each on a graph of its own, and touches no
// source, sink or state.
func (p *Pipeline) Test(ctx context.Context) ([]TestResult, error) {
	var results []TestResult
	for _, t := range p.config.Tests {
		probe := &probe{}
		graph, problems := p.testGraph(t, probe)
		if len(problems) > 0 {
			return nil, problems
		}
		var failed bytes.Buffer
		_, err := engine.Pipe(ctx, graph, &failed, slog.Default())
		at := t.Place.At("")
		result := TestResult{Name: t.Name, Place: fmt.Sprintf("%s:%d:%d", at.File, at.Line, at.Column)}
		if err != nil {
			result.Diff = err.Error() + "\n"
		}
		for i, want := range t.Expect {
			expected, actual := probe.compare(probeFlow(i), want.Records)
			result.Diff += udiff.Unified("expected of "+want.Output, "actual", expected, actual)
		}
		for line := range bytes.Lines(failed.Bytes()) {
			result.Diff += "failed, and is not expected of a .failed output: " + engine.DescribeLetter(line) + "\n"
		}
		results = append(results, result)
	}
	return results, nil
}

// checkTests finds the names in tests that the config does not have.
func (p *Pipeline) checkTests() (problems Problems) {
	sources, outputs := p.graph.Inputs()
	for _, t := range p.config.Tests {
		switch {
		case t.Source == "" && len(sources) > 1:
			problems = append(problems, t.Place.At(`the config has several sources, so it needs "source"`+suggest.Hint("", sources)))
		case t.Source != "" && !slices.Contains(sources, t.Source):
			problems = append(problems, t.Place.At(fmt.Sprintf("there is no source %q%s", t.Source, suggest.Hint(t.Source, sources)), "source"))
		}
		for _, want := range t.Expect {
			if !slices.Contains(outputs, want.Output) {
				message := fmt.Sprintf("there is no flow or side output %q%s", want.Output, suggest.Hint(want.Output, outputs))
				problems = append(problems, t.Place.At(message, "expect", want.Output))
			}
		}
	}
	return problems
}

// No flow of the user's can have such a name.
func probeFlow(i int) string { return fmt.Sprint("_expect-", i) }

// testGraph builds the config with the test's input in place of one source, and
// with a flow into probe from each output that the test looks at.
func (p *Pipeline) testGraph(t *config.Test, probe *probe) (*engine.Graph, Problems) {
	cfg := *p.config
	at := max(0, slices.IndexFunc(cfg.Sources, func(s *config.Source) bool { return s.Name == t.Source }))
	source := *cfg.Sources[at]
	input := &stdio.Input{Framing: codec.DefaultFraming(), Files: []string{"-"}, Stdin: strings.NewReader(t.Input), Time: t.Time}
	if framed, ok := source.Options.(codec.FramedOptions); ok {
		input.Framing = framed.Framed()
	}
	if t.File != "" {
		input.Files = []string{cfg.Env.Path(t.File)}
	} else {
		input.Encoding = "utf-8" // the lines are text already
	}
	source.Options = standIn{input, source.Options}
	cfg.Sources = slices.Insert(slices.Delete(slices.Clone(cfg.Sources), at, at+1), 0, &source)
	cfg.Sinks = slices.Insert(slices.Clone(cfg.Sinks), 0, &config.Sink{Name: "_probe", Options: probe, Place: t.Place})
	cfg.Flows = slices.Clone(cfg.Flows)
	for i, want := range t.Expect {
		cfg.Flows = append(cfg.Flows, &config.Flow{Name: probeFlow(i), From: []string{want.Output}, To: []string{"_probe"}, Place: t.Place})
	}
	return engine.Build(&cfg)
}

// standIn is a test's input, with the shape of the source that it replaces.
type standIn struct {
	input    *stdio.Input
	replaced component.SourceOptions
}

type shapedSource struct {
	component.Source
	shape component.Shape
}

func (s shapedSource) Shape() component.Shape { return s.shape }

func (o standIn) Build(env component.Env) (component.Source, error) {
	replaced, err := o.replaced.Build(env)
	if err != nil {
		return nil, err
	}
	input, err := o.input.Build(env)
	return shapedSource{input, replaced.Shape()}, err
}
