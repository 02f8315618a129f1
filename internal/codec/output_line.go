package codec

import (
	"sluice/component"
	"sluice/record"
)

// Line is the option of a sink that sends each record as a message of its own,
// and so has no use for formats with a header or an end.
type Line struct {
	Format string `option:"format" choices:"text,json,raw" help:"By default text for a flow whose steps add no field, and json for any other."`
}

// LineFormat writes one flow's records. It is safe for concurrent use.
type LineFormat struct {
	JSON  bool // each record is a JSON object
	raw   bool
	write appendRecord
}

// For settles the format of the flow that scope describes.
func (o Line) For(scope *component.Scope) (LineFormat, error) {
	format, err := Output{Format: o.Format}.For(scope)
	if err != nil {
		return LineFormat{}, err
	}
	_, write := format.begin(nil, nil)
	return LineFormat{format.Extension == ".json", o.Format == "raw", write}, nil
}

// Append appends r without a line end. On an error it appends nothing.
func (f LineFormat) Append(dst []byte, r *record.Record) ([]byte, error) {
	dst, err := f.write(dst, r)
	if err != nil {
		return dst, err
	}
	return dst[:len(dst)-1], nil
}

// Text returns what Append would append, without a copy where it can.
func (f LineFormat) Text(r *record.Record, arena *record.Arena) (string, error) {
	if f.raw {
		return r.Raw, nil
	}
	if i := record.Index(r.Fields, record.Message); !f.JSON && i >= 0 {
		return arena.TextOf(r.Fields[i].Value), nil
	}
	text, err := f.Append(arena.Buffer(), r)
	return arena.Seal(text), err
}
