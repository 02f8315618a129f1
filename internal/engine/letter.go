package engine

import (
	"encoding/base64"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"sluice/component"
	"sluice/internal/jsontext"
	"sluice/record"
)

// deadQueue is the journal queue of the dead letters. No sink can have this name.
const deadQueue = "_dead-letters"

// letter is a dead letter: a record that failed, where, and why. It is stored
// as one line of JSON, which docs/journal.md describes.
//
// A source, a step or a sink's encoder fails a record, which is kept as it
// entered the flow. A sink's writer rejects one that is encoded already: then
// there is no flow, and the record's Raw is those bytes.
type letter struct {
	reason           string
	flow, step, sink string
	dest, header     string // of the chunk, for a rejected record
	line             int64
	after            string // the boundary step that the record is as it left, if any
	record           *record.Record
}

func (l letter) rejected() bool { return l.flow == "" && l.sink != "" }

// appendWhy appends the reason, after the name of what gave it.
func (l letter) appendWhy(dst []byte) []byte {
	if who := l.step + l.sink; who != "" {
		dst = append(append(dst, who...), ": "...)
	}
	return append(dst, l.reason...)
}

func (l letter) appendTo(c *component.Chunk, arena *record.Arena) {
	r, fields := l.record, arena.Fields(16)
	put := func(name string, v record.Value) { fields = append(fields, record.Field{Name: name, Value: v}) }
	text := func(name, value string) {
		if value != "" {
			put(name, record.Text(value))
		}
	}
	put("time", record.Time(r.Time))
	text("flow", l.flow)
	text("step", l.step)
	text("sink", l.sink)
	text("reason", l.reason)
	text("dest", l.dest)
	text("header", l.header+r.Origin.Header)
	text("source", r.Origin.Source)
	text("host", r.Origin.Host)
	text("file", r.Origin.File)
	if l.line > 0 {
		put("line", record.Int(l.line))
	}
	text("after", l.after)
	put("raw", record.Text(r.Raw))
	if !utf8.ValidString(r.Raw) {
		text("raw_base64", base64.StdEncoding.EncodeToString([]byte(r.Raw)))
	}
	if len(r.Attributes) > 0 {
		attributes := arena.Fields(len(r.Attributes))
		for _, a := range r.Attributes {
			attributes = record.Set(attributes, a.Name, record.Text(a.Value))
		}
		put("attributes", record.Map(attributes))
	}
	if !l.rejected() && (len(r.Fields) != 1 || r.Fields[0].Name != record.Message || r.Fields[0].Value.Text() != r.Raw) {
		put("fields", record.Map(r.Fields))
	}
	c.Data = record.Map(fields).AppendJSON(c.Data)
	c.Append([]byte{'\n'})
}

// appendRejected stores the record at index in from as a dead letter of sink.
func appendRejected(c *component.Chunk, sink string, from *component.Chunk, index int, err error) {
	r := &record.Record{Raw: string(from.Records(index, index+1)), Time: time.Now(), Origin: &record.Origin{}}
	letter{reason: err.Error(), sink: sink, dest: from.Dest, header: from.Header, record: r}.appendTo(c, new(record.Arena))
}

// parseLetter reads what appendTo wrote. The result points into arena.
func parseLetter(line []byte, arena *record.Arena) (letter, error) {
	// A letter wraps its record's fields, and steps may have nested them further.
	parser := jsontext.Parser{Deeper: jsontext.MaxDepth}
	v, _, err := parser.Parse(string(line), arena)
	stored := record.Record{Fields: v.Map()}
	get := func(name string) record.Value {
		v, _ := stored.Get(name)
		return v
	}
	text := func(name string) string { return get(name).Text() }
	raw, rawErr := base64.StdEncoding.DecodeString(text("raw_base64"))
	if len(raw) == 0 {
		raw = []byte(text("raw"))
	}
	at, timeErr := time.Parse(time.RFC3339Nano, text("time"))
	r := arena.Line(string(raw), &record.Record{Time: at, Origin: &record.Origin{Source: text("source"), File: text("file"), Host: text("host"), Header: text("header")}})
	if fields := get("fields"); !fields.IsNull() {
		r.Fields = fields.Map()
	}
	for _, a := range get("attributes").Map() {
		r.Attributes = append(r.Attributes, record.Attribute{Name: a.Name, Value: a.Value.Text()})
	}
	return letter{
		reason: text("reason"), flow: text("flow"), step: text("step"), sink: text("sink"),
		dest: text("dest"), header: text("header"), line: get("line").Int(), after: text("after"), record: r,
	}, errors.Join(err, rawErr, timeErr)
}

// where names the flow, sink or source that failed the record.
func (l letter) where() string {
	switch {
	case l.flow != "":
		return "flow " + l.flow
	case l.sink != "":
		return "sink " + l.sink
	default:
		return "source " + l.record.Origin.Source
	}
}

// DescribeLetter puts a stored dead letter into one short line.
func DescribeLetter(line []byte) string {
	l, err := parseLetter(line, new(record.Arena))
	if err != nil {
		return err.Error()
	}
	where := l.record.Origin.File
	switch {
	case l.line > 0 && where != "":
		where = fmt.Sprintf("%s:%d: ", where, l.line)
	case l.line > 0:
		where = fmt.Sprintf("line %d: ", l.line)
	case where != "":
		where += ": "
	}
	return fmt.Sprintf("%s%s: %.100q", where, l.appendWhy(nil), l.record.Raw)
}
