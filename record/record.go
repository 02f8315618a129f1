// Package record holds what flows through a pipeline: batches of input, and the
// records and values that steps make of them.
//
// Two rules make it fast. Records are borrowed: every string and slice in one
// points into a Batch or an Arena, and is valid only until the call that was
// handed the record returns. Copy what you keep. And records are shared: flows
// that read one input see the same records, so a step never changes one. It
// derives a new one with Arena.Derive.
package record

import (
	"strings"
	"time"
)

// Message is the name of the one field that a line starts with.
const Message = "message"

// ErrorField is the field of a failed record that holds the reason.
const ErrorField = "_error"

// Field is a named value.
type Field struct {
	Name  string
	Value Value
}

// Attribute is text that travels beside a record, such as a Kafka header.
type Attribute struct {
	Name, Value string
}

// Origin says where records came from.
type Origin struct {
	Source string // _source
	File   string // _file
	Host   string // _host

	// Header is set for rows of CSV: their separator, and then the row that names their columns.
	Header string
}

// Record is one event.
type Record struct {
	Fields     []Field // ordered, and no name twice
	Attributes []Attribute
	Raw        string    // _raw: the bytes that arrived, without the line end
	Time       time.Time // _time
	Origin     *Origin

	// JSON, if set, is a one-line JSON object that says exactly what Fields
	// say. It lets a record that nothing changed leave as the bytes it came in.
	JSON string

	// Parent is the record that this one was derived from, if any, and Event
	// the position in its batch of the event that they all stem from.
	Parent *Record
	Event  int
}

// Get returns the value that name refers to: a field of that name, else an
// attribute, else for "a.b" the field b of the map a. It knows no built-ins.
func (r *Record) Get(name string) (Value, bool) {
	if i := Index(r.Fields, name); i >= 0 {
		return r.Fields[i].Value, true
	}
	for _, a := range r.Attributes {
		if a.Name == name {
			return Text(a.Value), true
		}
	}
	for _, a := range r.Attributes {
		if strings.EqualFold(a.Name, name) {
			return Text(a.Value), true
		}
	}
	return nested(r.Fields, name)
}

// nested tries each dot as the end of a map's name, since names may hold dots too.
func nested(fields []Field, path string) (Value, bool) {
	for dot := range len(path) {
		if path[dot] != '.' {
			continue
		}
		i := Index(fields, path[:dot])
		if i < 0 {
			continue
		}
		inner, rest := fields[i].Value.Map(), path[dot+1:]
		if j := Index(inner, rest); j >= 0 {
			return inner[j].Value, true
		}
		if v, ok := nested(inner, rest); ok {
			return v, true
		}
	}
	return Value{}, false
}

// Line returns the text that patterns search by default: the message, or _raw
// once a parsing step has replaced the message.
func (r *Record) Line() string {
	if i := IndexExact(r.Fields, Message); i >= 0 && r.Fields[i].Value.kind == KindText {
		return r.Fields[i].Value.Text()
	}
	return r.Raw
}

// Index returns the position of the field called name, in its exact case or
// else in any case, or -1. This is how names that users type are looked up.
func Index(fields []Field, name string) int {
	if i := IndexExact(fields, name); i >= 0 {
		return i
	}
	for i := range fields {
		if len(fields[i].Name) == len(name) && strings.EqualFold(fields[i].Name, name) {
			return i
		}
	}
	return -1
}

// IndexExact returns the position of the field called exactly name, or -1.
func IndexExact(fields []Field, name string) int {
	for i := range fields {
		if fields[i].Name == name {
			return i
		}
	}
	return -1
}

// Set replaces the field called exactly name, or appends it. It writes to
// fields, so they must be the caller's own, from Arena.Fields.
func Set(fields []Field, name string, v Value) []Field {
	if i := IndexExact(fields, name); i >= 0 {
		fields[i].Value = v
		return fields
	}
	return append(fields, Field{name, v})
}
