package step

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"sluice/component"
	"sluice/internal/jsontext"
	"sluice/internal/schema"
	"sluice/record"
)

// JSONType is the json step.
var JSONType = component.Type[component.StepOptions]{
	Name:    "json",
	Summary: "Parse a JSON object into fields.",
	Options: func() component.StepOptions { return &JSON{Input: Input{record.Message}} },
}

// JSON is the options of the json step.
type JSON struct {
	Input
	Typed
}

// Build implements component.StepOptions.
func (o *JSON) Build(scope *component.Scope) (component.Step, error) {
	input, inputErr := o.build(scope)
	s, err := o.load(scope, o.Field)
	return jsonStep{input, s}, errors.Join(inputErr, err)
}

type jsonStep struct {
	parsed
	schema *schema.Schema
}

var jsonParsers = sync.Pool{New: func() any { return new(jsontext.Parser) }}

func (s jsonStep) Process(in []*record.Record, out *component.Output) {
	parser := jsonParsers.Get().(*jsontext.Parser)
	defer jsonParsers.Put(parser)
	for _, r := range in {
		text, err := s.text(r, out.Arena)
		if err != nil {
			out.Fail(r, err)
			continue
		}
		v, verbatim, err := parser.Parse(text, out.Arena)
		if err == nil && v.Kind() != record.KindMap {
			err = fmt.Errorf("expected a JSON object, and this is of type %s", v.Kind())
		}
		if err == nil {
			v, err = conform(s.schema, v, out.Arena)
		}
		if err != nil {
			unparsable(r, err, out)
			continue
		}
		parsed := s.replace(r, v.Map(), out.Arena)
		if verbatim && s.schema == nil && len(r.Fields) == 1 && strings.EqualFold(r.Fields[0].Name, s.ref.Name()) {
			parsed.JSON = text
		}
		out.Keep(parsed)
	}
}
