package component

import "sluice/record"

// StepOptions is the options struct of a step.
type StepOptions interface {
	Build(*Scope) (Step, error)
}

// Step is one stage of a flow.
type Step interface {
	// Process accounts for each record of in, in order, by calling Keep, Drop
	// or Fail on out. It must not change the records or the slice, keep them
	// past its return, or block. Every worker calls it at once, so scratch
	// space belongs on the stack, in out.Arena or in a sync.Pool.
	Process(in []*record.Record, out *Output)
}

// Parser is StepOptions of a step that parses records which may span lines. If
// every flow that reads a source starts with one, and they agree, that decides
// how the source cuts up its input.
type Parser interface {
	// Records returns "json", "xml", "csv", "csv:" and the separator of rows
	// with no header, "" for lines, or "any" to leave it to the next step.
	Records() string
}

// Steps is an option whose value is a list of steps, for a step that runs others.
type Steps []NestedStep

// NestedStep is one item of Steps. To blame an error from its Build on it, pass
// the option's name and its position to InOption.
type NestedStep struct {
	Type       string
	Options    StepOptions
	KeepFailed bool // on_failure: keep
}

// Router is a Step with side outputs of its own. It must end its flow.
type Router interface {
	Step

	// Routes names the side outputs, in the order that Output.Route counts them.
	Routes() []string
}

// Selector is a Step that drops most records on sight. When several flows that
// begin with one read the same input, the engine searches each record once for
// all their needles, and shows a step only the records that hold one of its own.
type Selector interface {
	Step

	// Needles returns strings such that Process drops every record whose
	// Line holds none of them, ignoring ASCII case. Nil promises nothing.
	Needles() []string
}

// Failure is a record that could not be processed, as it arrived, and why.
type Failure struct {
	Record *record.Record
	Err    error
}

// Output collects what a step makes of its input. Steps use its methods and
// Arena; the other fields are for whoever runs the step.
type Output struct {
	Arena *record.Arena

	// What Make gives a record.
	Origin     *record.Origin
	FirstEvent int

	KeepFailed  bool // on_failure: keep
	WantDropped bool // something reads the dropped records

	Kept    []*record.Record
	Dropped []*record.Record // only if WantDropped
	Failed  []Failure
	Routed  [][]*record.Record // one for each of a Router's routes

	Drops     int // records dropped
	Tolerated int // records that failed and were kept

	// A step sets Exhausted if it will drop all that follows, as after a LIMIT.
	// A pipe then stops reading.
	Exhausted bool
}

// Keep passes r on to the next step.
func (o *Output) Keep(r *record.Record) { o.Kept = append(o.Kept, r) }

// Drop removes records on purpose, as a filter does.
func (o *Output) Drop(records ...*record.Record) {
	o.Drops += len(records)
	if o.WantDropped {
		o.Dropped = append(o.Dropped, records...)
	}
}

// Fail reports that the input record r could not be processed. The error is
// shown to the user, so it says what was wrong and quotes the offending value.
func (o *Output) Fail(r *record.Record, err error) {
	if o.KeepFailed {
		o.Tolerated++
		o.Keep(r)
		return
	}
	o.Failed = append(o.Failed, Failure{r, err})
}

// Route sends r to a Router's side output, besides what Keep or Drop does with it.
func (o *Output) Route(route int, r *record.Record) {
	o.Routed[route] = append(o.Routed[route], r)
}

// Reset empties the output and keeps its settings and memory.
func (o *Output) Reset() {
	o.Kept, o.Dropped, o.Failed = o.Kept[:0], o.Dropped[:0], o.Failed[:0]
	for i := range o.Routed {
		o.Routed[i] = o.Routed[i][:0]
	}
	o.Drops, o.Tolerated = 0, 0
}
