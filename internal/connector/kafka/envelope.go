package kafka

import (
	"slices"

	"sluice/internal/flumeevent"
	"sluice/record"
)

// Wrapping is the option for topics whose messages carry their headers inside the value.
type Wrapping struct {
	Envelope string `option:"envelope" choices:"none,flume_json,flume_avro" help:"Each value holds a record's attributes and its body: as JSON {headers, body}, or as Flume's binary AvroFlumeEvent."`
}

const (
	flumeJSON = "flume_json"
	flumeAvro = "flume_avro"
)

func (o Wrapping) wraps() bool { return o.Envelope == flumeJSON || o.Envelope == flumeAvro }

// unwrap opens a value. One that is no envelope comes back whole, with the reason.
func (o Wrapping) unwrap(p *flumeevent.Parser, value []byte) (headers []record.Attribute, body string, err error) {
	switch o.Envelope {
	case flumeJSON:
		headers, body, err = p.JSON(value)
	case flumeAvro:
		headers, body, err = p.Avro(value)
	}
	if err != nil || !o.wraps() {
		body = record.Borrow(value)
	}
	return headers, body, err
}

// appendValue appends a message's headers and value, after its key.
func (e *encoder) appendValue(dst []byte, r *record.Record, arena *record.Arena) ([]byte, error) {
	if !e.wraps() {
		return e.format.Append(appendHeaders(dst, r.Attributes), r)
	}
	body, err := e.format.Text(r, arena)
	if err != nil {
		return dst, err
	}
	var space [32]record.Attribute
	headers := slices.DeleteFunc(append(space[:0], r.Attributes...), func(a record.Attribute) bool { return reserved(a.Name) })
	if dst = appendHeaders(dst, nil); e.Envelope == flumeJSON {
		return flumeevent.AppendJSON(dst, headers, body, arena)
	}
	return flumeevent.AppendAvro(dst, headers, body), nil
}
