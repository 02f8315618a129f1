package codec

import (
	"cmp"
	"slices"

	"sluice/component"
	"sluice/internal/codec/table"
	"sluice/internal/jvm"
	"sluice/internal/schema"
	"sluice/record"
)

// The formats that keep a record's attributes beside its message, as Flume's serializers of these names do.
const (
	avroEvent     = "avro_event"
	headerAndText = "header_and_text"
)

const eventSchema = `{"type":"record","name":"Event","fields":[{"name":"headers","type":{"type":"map","values":"string"}},{"name":"body","type":"bytes"}]}`

func (o Output) avroEvent(scope *component.Scope) (Format, error) {
	body, err := Line{}.For(scope)
	if err != nil {
		return Format{}, err
	}
	declared, err := schema.Load(eventSchema, scope.Env)
	if err != nil {
		return Format{}, err
	}
	layout, err := table.Declare(declared, table.Avro)
	if err != nil {
		return Format{}, err
	}
	c := o.container()
	c.Format, c.Schema = table.Avro, layout.JSON
	header := c.header()
	return Format{".avro", c, func(_ []*record.Record, arena *record.Arena) (string, appendRecord) {
		return header, func(dst []byte, r *record.Record) ([]byte, error) {
			text, err := body.Text(r, arena)
			if err != nil {
				return dst, err
			}
			headers := arena.Fields(len(r.Attributes))
			for _, a := range r.Attributes {
				if a.Name != component.IDAttribute {
					headers = record.Set(headers, a.Name, record.Text(a.Value))
				}
			}
			return layout.AppendRow(dst, append(arena.Fields(2), record.Field{Name: "headers", Value: record.Map(headers)}, record.Field{Name: "body", Value: record.Text(text)}), arena)
		}
	}}, nil
}

func appendHeaderAndText(dst []byte, r *record.Record) ([]byte, error) {
	line, err := appendMessage(append(AppendAttributes(dst, r), ' '), r)
	if err != nil {
		return dst, err
	}
	return line, nil
}

// AppendAttributes appends {a=1, b=2}. The order is that of a Java HashMap, which readers of such files have come to expect.
func AppendAttributes(dst []byte, r *record.Record) []byte {
	var space [12]record.Attribute
	attributes := slices.DeleteFunc(append(space[:0], r.Attributes...), func(a record.Attribute) bool { return a.Name == component.IDAttribute })
	slices.SortStableFunc(attributes, func(a, b record.Attribute) int {
		return cmp.Compare(jvm.Bucket(a.Name, len(attributes)), jvm.Bucket(b.Name, len(attributes)))
	})
	dst = append(dst, '{')
	for i, a := range attributes {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(append(append(dst, a.Name...), '='), a.Value...)
	}
	return append(dst, '}')
}
