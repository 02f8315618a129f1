package step

import (
	"errors"
	"fmt"

	"sluice/component"
	"sluice/internal/schema"
	"sluice/record"
)

// Typed is the option of the parsing steps that can follow a schema.
type Typed struct {
	Schema component.Document `option:"schema" help:"An Avro schema that gives the fields their types and order: in place, a file, or a name from the config's schemas."`
}

// load returns nil if there is no schema. It sets the shape to that of records
// in which field has been parsed: open, since fields that a schema lacks are kept.
func (o Typed) load(scope *component.Scope, field string) (*schema.Schema, error) {
	s, err := schema.Load(o.Schema, scope.Env)
	var names []string
	if s != nil {
		names = s.Names()
		if kind := s.Root.Kind; kind != schema.Record && kind != schema.Map && kind != schema.Union {
			err = fmt.Errorf("expected the schema of a record, and this is of type %s", kind)
		}
	}
	scope.Shape = scope.Shape.Replace(field, names...)
	scope.Shape.Open = true
	return s, component.InOption(err, "schema")
}

// conform makes the map v follow s, which may be nil.
func conform(s *schema.Schema, v record.Value, arena *record.Arena) (record.Value, error) {
	if s == nil {
		return v, nil
	}
	v, err := s.Conform(v, arena)
	if err == nil && v.Kind() != record.KindMap {
		err = fmt.Errorf("the schema makes a %s of this, not a record", v.Kind())
	}
	return v, err
}

// textParser is the work of a step that parses text which has no types of its own.
type textParser struct {
	parsed
	schema *schema.Schema
}

func buildTextParser(in Input, typed Typed, content string, scope *component.Scope) (textParser, error) {
	input, inputErr := in.build(scope)
	s, err := typed.load(scope, in.Field)
	if s != nil {
		s.Untyped, s.Content = true, content
	}
	return textParser{input, s}, errors.Join(inputErr, err)
}

// process puts the map that parse makes of each record's text in that text's place.
func (p textParser) process(in []*record.Record, out *component.Output, parse func(string) (record.Value, error)) {
	for _, r := range in {
		text, err := p.text(r, out.Arena)
		if err != nil {
			out.Fail(r, err)
			continue
		}
		v, err := parse(text)
		if err == nil {
			v, err = conform(p.schema, v, out.Arena)
		}
		if err != nil {
			unparsable(r, err, out)
			continue
		}
		out.Keep(p.replace(r, v.Map(), out.Arena))
	}
}
