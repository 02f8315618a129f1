// Package morphline runs Kite Morphlines, as the morphline step, and converts
// them to Sluice's YAML.
//
// A morphline is compiled once into a chain of commands (compile.go). As in
// Kite, each command calls the rest of the chain, any number of times, and
// returns what became of it. They work on rows (row.go), whose fields may
// have several values.
package morphline

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"sluice/component"
	"sluice/record"
)

// StepType is the morphline step.
var StepType = component.Type[component.StepOptions]{
	Name:    "morphline",
	Summary: "Run a Kite morphline.",
	Options: func() component.StepOptions { return &Options{Result: "fields"} },
}

// Options is the options of the morphline step.
type Options struct {
	File      string             `option:"file,main" help:"The morphline file, in HOCON."`
	ID        string             `option:"id" help:"Which of the file's morphlines to run. By default, the first."`
	Variables component.Pairs    `option:"variables" help:"Values for the file's ${NAME}, which take the place of its own."`
	Commands  component.Document `option:"commands" help:"In place of a file: the list of commands, in YAML."`
	Result    string             `option:"result" choices:"fields,attributes" help:"Where a result's fields go. With attributes, as in Flume's interceptor, _attachment_body becomes the message."`
}

// Build implements component.StepOptions.
func (o *Options) Build(scope *component.Scope) (component.Step, error) {
	s := &step{toAttributes: o.Result == "attributes"}
	if scope.Shape = (component.Shape{Open: true}); s.toAttributes {
		scope.Shape = component.LineShape()
		scope.Shape.Attributes = true
	}
	c, err := o.compile(scope.Env)
	if err != nil {
		return nil, err
	}
	if s.toAttributes && c.solr != nil {
		return nil, component.InOption(errors.New("loadSolr sends fields, and so cannot be used with `result: attributes` or in an interceptor; use a solr sink"), "result")
	}
	switch {
	case c.solr != nil && scope.Bounded:
		slog.Warn("loadSolr only marks where records leave the morphline; to send them to Solr, use `sluice convert`")
	case c.solr == nil && c.sanitize != nil:
		c.sanitize.warn("", "only a solr sink knows the schema; give it `unknown_fields: drop` or `unknown_prefix`")
	}
	for _, warning := range c.warnings {
		slog.Warn(warning.String())
	}
	s.chain = c.first
	s.runs.New = func() any { return newRun(c.patterns, c.solr == nil) }
	if c.ordered {
		return orderedStep{s}, nil
	}
	return s, nil
}

type step struct {
	chain        command
	toAttributes bool
	runs         sync.Pool
}

// IsBoundary implements component.Boundary: a reader makes many records of one.
func (*step) IsBoundary() bool { return true }

func (s *step) Process(in []*record.Record, out *component.Output) {
	x := s.runs.Get().(*run)
	x.arena = out.Arena
	for _, r := range in {
		x.depth, x.results = 0, x.results[:0]
		first := x.empty()
		first.read(r)
		err := s.chain(x, first)
		switch {
		case err != nil && isBlank(r) && !out.KeepFailed, err == nil && len(x.results) == 0:
			out.Drop(r)
		case err != nil: // none of its results go on, so that a replay doubles nothing
			out.Fail(r, err)
		case s.toAttributes:
			s.keepEvent(r, x.results, out)
		default:
			for _, fields := range x.results {
				result := out.Arena.Derive(r, fields)
				result.Attributes = nil // they are fields now, unless the morphline removed them
				out.Keep(result)
			}
		}
	}
	x.finish()
	s.runs.Put(x)
}

// isBlank reports whether r holds nothing to lose.
func isBlank(r *record.Record) bool {
	return r.Parent == nil && len(r.Attributes) == 0 && strings.TrimSpace(r.Raw) == ""
}

// keepEvent turns the results back into events, as Flume's interceptor does.
func (s *step) keepEvent(r *record.Record, results [][]record.Field, out *component.Output) {
	kept := len(out.Kept)
	for _, fields := range results {
		body, attributes := "", out.Arena.Attributes(len(fields))
		for _, f := range fields {
			switch {
			case f.Value.Kind() == record.KindList:
				out.Kept = out.Kept[:kept]
				out.Fail(r, fmt.Errorf("the morphline left %d values in the field %q, and an attribute holds one", len(f.Value.List()), f.Name))
				return
			case f.Name == attachmentBody:
				body = out.Arena.TextOf(f.Value)
			default:
				attributes = append(attributes, record.Attribute{Name: f.Name, Value: out.Arena.TextOf(f.Value)})
			}
		}
		event := out.Arena.Derive(r, append(out.Arena.Fields(1), record.Field{Name: record.Message, Value: record.Text(body)}))
		event.Attributes = attributes
		out.Keep(event)
	}
}

// orderedStep is for a morphline that counts records, and so must see them in
// order. As in Kite, the count starts again with the process: nothing is stored.
type orderedStep struct{ *step }

func (orderedStep) Restore(component.Notes) error                { return nil }
func (orderedStep) Changes() (component.Notes, bool)             { return nil, false }
func (orderedStep) Tick(time.Time, bool, *component.Output) bool { return false }
