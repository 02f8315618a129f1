package record

import (
	"time"
	"unsafe"
)

// Batch is the unit of work: one block of input from one stream, cut into
// events. A source fills it, and a worker turns its events into records.
type Batch struct {
	Data   []byte
	Events []Event
	Origin Origin
	Time   time.Time // of arrival
	Line   int64     // the first event's line number, if events are lines and the source counts them

	// Attributes are those of every event that has none of its own in a Detail.
	Attributes []Attribute

	details    []Detail // by position in Events, up to the last that has one
	attributes slab[Attribute]
}

// Event is the span of Batch.Data that becomes one record.
type Event struct {
	Start, End uint32
}

// Detail is what a source knows of an event besides its bytes.
type Detail struct {
	Attributes []Attribute
	Time       time.Time // if the sender says when it happened

	// Err says why the source could not make a proper record of the bytes.
	// They are kept as a failed record, and no step sees them.
	Err error
}

// Add makes Data[start:end] an event.
func (b *Batch) Add(start, end int) {
	b.Events = append(b.Events, Event{uint32(start), uint32(end)})
}

// Describe attaches d to the event that was added last.
func (b *Batch) Describe(d Detail) {
	for len(b.details) < len(b.Events) {
		b.details = append(b.details, Detail{})
	}
	b.details[len(b.Events)-1] = d
}

// Detail returns what was attached to the event at a position in Events, if anything.
func (b *Batch) Detail(event int) Detail {
	if event < len(b.details) {
		return b.details[event]
	}
	return Detail{}
}

// HasDetails reports whether any event was described.
func (b *Batch) HasDetails() bool { return len(b.details) > 0 }

// NewAttributes returns an empty slice with room for n attributes, valid until the batch is reset.
func (b *Batch) NewAttributes(n int) []Attribute { return b.attributes.take(n)[:0] }

// Text returns the bytes of e, valid until the batch is reset.
func (b *Batch) Text(e Event) string {
	return unsafe.String(unsafe.SliceData(b.Data), len(b.Data))[e.Start:e.End]
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	clear(b.details)
	b.attributes.reset()
	*b = Batch{Data: b.Data[:0], Events: b.Events[:0], details: b.details[:0], attributes: b.attributes}
}
