package step

import (
	"errors"
	"fmt"

	"sluice/component"
	"sluice/internal/jsonpath"
	"sluice/record"
)

// JSONPathType is the jsonpath step.
var JSONPathType = component.Type[component.StepOptions]{
	Name:    "jsonpath",
	Summary: "Add fields that JSONPath expressions pick out of JSON.",
	Options: func() component.StepOptions { return new(JSONPath) },
}

// JSONPath holds the options of the jsonpath step.
type JSONPath struct {
	Fields component.Pairs `option:"fields,main,required" help:"Names and their paths, such as $.user.name. A path that finds nothing sets no field."`
	Field  string          `option:"field" help:"The field to look in: JSON text, a map or a list. By default the message of an unparsed line, or else the record's fields."`
}

// Build implements component.StepOptions.
func (o *JSONPath) Build(scope *component.Scope) (component.Step, error) {
	var (
		s    jsonPathStep
		errs []error
	)
	if o.Field != "" {
		input, err := Input{o.Field}.build(scope)
		s.input, errs = &input, append(errs, err)
	}
	for _, pair := range o.Fields {
		path, err := jsonpath.Compile(pair.Value.String())
		errs = append(errs, component.InOption(assignable(pair.Key), "fields", pair.Key), component.InOption(err, "fields", pair.Key))
		s.names, s.paths = append(s.names, pair.Key), append(s.paths, path)
	}
	scope.Shape = scope.Shape.With(s.names...)
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return s, nil
}

type jsonPathStep struct {
	input *parsed // if the user named a field
	names []string
	paths []*jsonpath.Path
}

func (s jsonPathStep) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		if fields, err := s.extract(r, out.Arena); err != nil {
			unparsable(r, err, out)
		} else {
			out.Keep(out.Arena.Derive(r, fields))
		}
	}
}

func (s jsonPathStep) extract(r *record.Record, arena *record.Arena) ([]record.Field, error) {
	doc, err := s.document(r, arena)
	if err != nil {
		return nil, err
	}
	fields := append(arena.Fields(len(r.Fields)+len(s.paths)), r.Fields...)
	for i, path := range s.paths {
		v, found, err := path.Read(doc, arena)
		if err != nil {
			return nil, fmt.Errorf("computing %s: %w", s.names[i], err)
		}
		if found && (path.Definite() || len(v.List()) > 0) {
			fields = record.Set(fields, s.names[i], v)
		}
	}
	return fields, nil
}

func (s jsonPathStep) document(r *record.Record, arena *record.Arena) (record.Value, error) {
	doc := record.Map(r.Fields)
	switch {
	case s.input != nil:
		if doc = s.input.ref.Get(r); doc.IsNull() {
			return doc, s.input.missing
		}
	case len(r.Fields) == 1 && r.Fields[0].Name == record.Message && r.JSON == "" && r.Fields[0].Value.Kind() == record.KindText:
		doc = r.Fields[0].Value // unless r.JSON says that parsing made this message
	}
	if doc.Kind() == record.KindText {
		return jsonpath.Parse(doc.Text(), arena)
	}
	return doc, nil
}
