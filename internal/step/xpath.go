package step

import (
	"errors"
	"fmt"
	"sync"

	"sluice/component"
	"sluice/internal/xmltext"
	"sluice/record"
)

// XPathType is the xpath step.
var XPathType = component.Type[component.StepOptions]{
	Name:    "xpath",
	Summary: "Add fields with what XPath expressions find in XML.",
	Options: func() component.StepOptions { return new(XPath) },
}

// XPath is the options of the xpath step.
type XPath struct {
	Fields component.Pairs `option:"fields,main,required" help:"Names and the XPath 1.0 expressions that give their values."`
	Field  string          `option:"field" help:"The field that holds the XML. By default the message, or _raw once that is gone."`
}

// Build implements component.StepOptions.
func (o *XPath) Build(scope *component.Scope) (component.Step, error) {
	s := new(xpathStep)
	var errs []error
	if o.Field != "" {
		input, err := Input{o.Field}.build(scope)
		s.input, errs = &input, append(errs, err)
	}
	for _, pair := range o.Fields {
		source := pair.Value.String()
		_, err := xmltext.CompileQuery(source)
		errs = append(errs, component.InOption(assignable(pair.Key), "fields", pair.Key), component.InOption(err, "fields", pair.Key))
		s.names, s.sources = append(s.names, pair.Key), append(s.sources, source)
	}
	scope.Shape = scope.Shape.With(s.names...)
	return s, errors.Join(errs...)
}

type xpathStep struct {
	input   *parsed // nil for the record's line
	names   []string
	sources []string
	workers sync.Pool
}

// An xpathWorker has queries of its own, because they keep state.
type xpathWorker struct {
	doc     xmltext.Document
	queries []*xmltext.Query
}

func (s *xpathStep) Process(in []*record.Record, out *component.Output) {
	w, _ := s.workers.Get().(*xpathWorker)
	if w == nil {
		w = new(xpathWorker)
		for _, source := range s.sources {
			query, _ := xmltext.CompileQuery(source) // Build has compiled it once
			w.queries = append(w.queries, query)
		}
	}
	defer s.workers.Put(w)
	for _, r := range in {
		if fields, err := s.extract(w, r, out.Arena); err != nil {
			unparsable(r, err, out)
		} else {
			out.Keep(out.Arena.Derive(r, fields))
		}
	}
}

func (s *xpathStep) extract(w *xpathWorker, r *record.Record, arena *record.Arena) ([]record.Field, error) {
	text, err := r.Line(), error(nil)
	if s.input != nil {
		text, err = s.input.text(r, arena)
	}
	if err == nil {
		err = w.doc.Parse(text, arena)
	}
	if err != nil {
		return nil, err
	}
	fields := append(arena.Fields(len(r.Fields)+len(s.names)), r.Fields...)
	for i, query := range w.queries {
		value, err := query.Text(&w.doc)
		if err != nil {
			return nil, fmt.Errorf("computing %s: %w", s.names[i], err)
		}
		fields = record.Set(fields, s.names[i], record.Text(value))
	}
	return fields, nil
}
