// Package flumeevent reads and writes Flume's event, a map of headers and a body,
// as Avro's binary AvroFlumeEvent and as JSON. Headers are attributes here.
package flumeevent

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"sluice/internal/jsontext"
	"sluice/record"
)

// MaxHeaders bounds an event's headers, each of which takes far more memory than input.
const MaxHeaders = 1 << 16

// ErrHeaders says that an event has more than MaxHeaders.
var ErrHeaders = fmt.Errorf("an event has more than %d headers", MaxHeaders)

// Event is an AvroFlumeEvent that has been checked. It points into the input.
type Event struct {
	Headers []byte // still encoded
	Count   int    // of headers
	Body    []byte
}

// Event reads an AvroFlumeEvent.
func (d *Decoder) Event() (e Event) {
	start := d.Rest
	for range d.Items {
		d.Bytes()
		d.Bytes()
		if e.Count++; e.Count > MaxHeaders {
			d.Fail(ErrHeaders)
		}
	}
	e.Headers = start[:len(start)-len(d.Rest)]
	e.Body = d.Bytes()
	return e
}

// AppendHeaders decodes an Event's Headers. The attributes point into them.
func AppendHeaders(dst []record.Attribute, headers []byte) []record.Attribute {
	d := Decoder{Rest: headers}
	for range d.Items {
		dst = append(dst, record.Attribute{Name: record.Borrow(d.Bytes()), Value: record.Borrow(d.Bytes())})
	}
	return dst
}

// AppendAvro appends an AvroFlumeEvent.
func AppendAvro(dst []byte, headers []record.Attribute, body string) []byte {
	if len(headers) > 0 {
		dst = AppendLong(dst, len(headers))
	}
	for _, h := range headers {
		dst = AppendBytes(AppendBytes(dst, h.Name), h.Value)
	}
	return AppendBytes(append(dst, 0), body)
}

// AppendJSON appends {"headers": {...}, "body": "..."}. On an error it appends nothing.
func AppendJSON(dst []byte, headers []record.Attribute, body string, arena *record.Arena) ([]byte, error) {
	if !utf8.ValidString(body) {
		return dst, errors.New("the body is not UTF-8, so JSON cannot hold it")
	}
	fields := arena.Fields(len(headers))
	for _, h := range headers {
		fields = append(fields, record.Field{Name: h.Name, Value: record.Text(h.Value)})
	}
	event := append(arena.Fields(2), record.Field{Name: "headers", Value: record.Map(fields)}, record.Field{Name: "body", Value: record.Text(body)})
	return record.Map(event).AppendJSON(dst), nil
}

// Parser reads events that stand alone, as in a Kafka message. What it returns
// is valid until the next call, and while the input is. The zero value is ready.
type Parser struct {
	json    jsontext.Parser
	arena   record.Arena
	headers []record.Attribute
}

// Avro reads one AvroFlumeEvent.
func (p *Parser) Avro(data []byte) (headers []record.Attribute, body string, err error) {
	d := Decoder{Rest: data}
	e := d.Event()
	if err := d.End(); err != nil {
		return nil, "", fmt.Errorf("not a Flume event in Avro: %w", err)
	}
	p.headers = AppendHeaders(p.headers[:0], e.Headers)
	return p.headers, record.Borrow(e.Body), nil
}

// JSON reads what AppendJSON writes. A header or a body that is not text becomes its JSON.
func (p *Parser) JSON(data []byte) (headers []record.Attribute, body string, err error) {
	p.arena.Reset()
	event, _, err := p.json.Parse(record.Borrow(data), &p.arena)
	if err != nil {
		return nil, "", fmt.Errorf("not a Flume event: %w", err)
	}
	p.headers = p.headers[:0]
	found := false
	for _, f := range event.Map() {
		switch {
		case f.Name == "body":
			body, found = p.arena.TextOf(f.Value), true
		case f.Name != "headers": // to pass over it would lose it
			return nil, "", fmt.Errorf(`not a Flume event: it has %.40q besides "headers" and "body"`, f.Name)
		case f.Value.Kind() != record.KindMap && !f.Value.IsNull():
			return nil, "", errors.New(`not a Flume event: "headers" is not an object`)
		default:
			for _, h := range f.Value.Map() {
				if !h.Value.IsNull() {
					p.headers = append(p.headers, record.Attribute{Name: h.Name, Value: p.arena.TextOf(h.Value)})
				}
			}
		}
	}
	if !found {
		return nil, "", errors.New(`not a Flume event: expected an object with "body"`)
	}
	return p.headers, body, nil
}
