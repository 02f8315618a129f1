package solr

import (
	"errors"

	"sluice/component"
	"sluice/record"
)

// encoder makes of each record an id, a space and a JSON document. The two are
// joined when they are sent, since only the server knows what its key is called.
type encoder struct{ flow string }

// Encoder implements component.Sink.
func (*sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	return encoder{scope.Flow}, nil
}

var errChildren = errors.New("the solr sink does not index child documents; remove or rename _childDocuments_")

func (e encoder) Encode(in []*record.Record, out *component.Chunks) {
	c, ids := out.To("", ""), out.IDs(e.flow)
	for _, r := range in {
		data := ids.Append(c.Data, r)
		if record.IndexExact(r.Fields, "_childDocuments_") >= 0 {
			out.Fail(r, errChildren)
			continue
		}
		c.Data = closeWith(appendFields(append(data, " {"...), "", r.Fields, out.Arena), '}')
		out.End(c, r)
	}
}

// appendFields appends members, each with a comma after it. It flattens maps,
// because Solr reads one such as {"set": null} as an order to change a document.
func appendFields(dst []byte, prefix string, fields []record.Field, arena *record.Arena) []byte {
	for _, f := range fields {
		name := f.Name
		if prefix != "" {
			name = arena.Seal(append(append(append(arena.Buffer(), prefix...), '.'), name...))
		}
		switch {
		case f.Value.IsNull():
		case name == versionField: // Solr would take it for a condition on the update
		case f.Value.Kind() == record.KindMap:
			dst = appendFields(dst, name, f.Value.Map(), arena)
		case f.Value.Kind() == record.KindList:
			dst = append(record.Text(name).AppendJSON(dst), ":["...)
			for _, item := range f.Value.List() {
				if !item.IsNull() {
					dst = appendScalar(dst, item, arena)
				}
			}
			dst = append(closeWith(dst, ']'), ',')
		default:
			dst = appendScalar(append(record.Text(name).AppendJSON(dst), ':'), f.Value, arena)
		}
	}
	return dst
}

func appendScalar(dst []byte, v record.Value, arena *record.Arena) []byte {
	if v.Kind() == record.KindList || v.Kind() == record.KindMap {
		v = record.Text(arena.Seal(v.AppendJSON(arena.Buffer())))
	}
	return append(v.AppendJSON(dst), ',')
}

// closeWith puts a bracket in place of the last comma, if there is one.
func closeWith(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}
