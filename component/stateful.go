package component

import (
	"time"

	"sluice/record"
)

// Stateful is a Step that remembers something from one record to the next. The
// engine calls it from one goroutine at a time, with records in the order of the
// input, and commits its state together with the positions of those records and
// the output made of them. So a crash neither loses nor doubles anything in it.
//
// Its state must be bounded, and must be copied out of the records. A record
// that it takes in, to send on later in some form, needs no call on Output.
type Stateful interface {
	Step

	// Restore comes first, with all that Changes has returned for a step with
	// the same options in the same flow.
	Restore(Notes) error

	// Changes returns how the state differs from the last call, and whether it
	// now holds records that would be lost if the step were removed.
	Changes() (changes Notes, holds bool)

	// Tick lets the step send on what has become due, by calling Keep or Fail. It comes
	// several times a second. With final, nothing more will arrive in this run,
	// and all that the step holds is due. To keep memory flat it sends a few
	// hundred records at most, and returns true to be called again for the rest.
	Tick(now time.Time, final bool, out *Output) (more bool)
}

// Boundary is a Step that a record must not pass twice, or must not be stored
// from before: one that splits records, or hides what is in them. A record that
// fails later in the flow is kept as it left this step, and is replayed from
// there. Every Stateful step is such a boundary too.
type Boundary interface {
	Step
	IsBoundary() bool
}

// Make returns a record of a Stateful step's own making, such as a count. It
// stems from no line, so its _raw is its fields as JSON.
func (o *Output) Make(fields []record.Field, at time.Time) *record.Record {
	raw := o.Arena.Seal(record.Map(fields).AppendJSON(o.Arena.Buffer()))
	like := record.Record{Time: at, Origin: o.Origin, JSON: raw}
	if n := len(o.Kept); n > 0 {
		like.Event = o.Kept[n-1].Event
	}
	like.Event = max(like.Event, o.FirstEvent)
	r := o.Arena.Line(raw, &like)
	r.Fields = fields
	return r
}
