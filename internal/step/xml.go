package step

import (
	"sync"

	"sluice/component"
	"sluice/internal/xmltext"
	"sluice/record"
)

// XMLType is the xml step.
var XMLType = component.Type[component.StepOptions]{
	Name:    "xml",
	Summary: "Parse an XML element into fields.",
	Options: func() component.StepOptions { return &XML{Input: Input{record.Message}, Content: "value"} },
}

// XML is the options of the xml step.
type XML struct {
	Input
	Typed
	Content string `option:"content" help:"The field for the text of an element that also has attributes or children."`
}

// Build implements component.StepOptions.
func (o *XML) Build(scope *component.Scope) (component.Step, error) {
	parser, err := buildTextParser(o.Input, o.Typed, o.Content, scope)
	return xmlStep{parser, o.Content}, err
}

type xmlStep struct {
	textParser
	content string
}

var xmlDocuments = sync.Pool{New: func() any { return new(xmltext.Document) }}

func (s xmlStep) Process(in []*record.Record, out *component.Output) {
	doc := xmlDocuments.Get().(*xmltext.Document)
	defer xmlDocuments.Put(doc)
	s.process(in, out, func(text string) (record.Value, error) {
		if err := doc.Parse(text, out.Arena); err != nil {
			return record.Value{}, err
		}
		return doc.Fields(s.content), nil
	})
}
