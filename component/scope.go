package component

import (
	"fmt"
	"slices"
	"sync/atomic"

	"sluice/internal/suggest"
	"sluice/record"
)

// Scope is the place in a flow for which a step or an encoder is built.
type Scope struct {
	Env
	Flow string

	// Bounded means that the input ends, as in a pipe. Otherwise it may go on
	// for years, and a step cannot wait for its end.
	Bounded bool

	// Shape describes the records that arrive. A step that changes fields
	// sets it to describe those that leave, after its last call of Ref.
	Shape Shape

	refs []*Ref
}

// Builtins are the names that data cannot shadow and steps cannot assign to.
var Builtins = []string{"_raw", "_time", "_source", "_file", "_host", "_flow"}

// Ref is a name that the user typed: a built-in, a field or an attribute.
// It is safe for concurrent use.
type Ref struct {
	name    string
	builtin func(*record.Record) record.Value
	found   atomic.Bool
	missed  atomic.Bool
}

// Ref resolves a name. It fails, with a suggestion, if no record here can have it.
func (s *Scope) Ref(name string) (*Ref, error) {
	ref := &Ref{name: name, builtin: s.builtin(name)}
	if ref.builtin != nil {
		return ref, nil
	}
	if !s.Shape.MayHave(name) {
		if s.Shape.IsLine() {
			return nil, fmt.Errorf("there is no field %q here: a line has only %q until a step such as grok or json parses it", name, record.Message)
		}
		return nil, fmt.Errorf("no step before this one produces a field %q%s", name, suggest.Hint(name, s.Shape.Fields))
	}
	s.refs = append(s.refs, ref)
	return ref, nil
}

func (s *Scope) builtin(name string) func(*record.Record) record.Value {
	switch name {
	case "_raw":
		return func(r *record.Record) record.Value { return record.Text(r.Raw) }
	case "_time":
		return func(r *record.Record) record.Value { return record.Time(r.Time) }
	case "_source":
		return func(r *record.Record) record.Value { return record.Text(r.Origin.Source) }
	case "_file":
		return func(r *record.Record) record.Value { return record.Text(r.Origin.File) }
	case "_host":
		return func(r *record.Record) record.Value { return record.Text(r.Origin.Host) }
	case "_flow":
		flow := record.Text(s.Flow)
		return func(*record.Record) record.Value { return flow }
	}
	return nil
}

// NeverFound returns the names that were looked for in records and were in
// none so far. Where the shape is open, this is how a misspelling shows.
func (s *Scope) NeverFound() []string {
	var names []string
	for _, ref := range s.refs {
		if ref.missed.Load() && !slices.Contains(names, ref.name) {
			names = append(names, ref.name)
		}
	}
	for _, ref := range s.refs {
		if ref.found.Load() {
			names = slices.DeleteFunc(names, func(name string) bool { return name == ref.name })
		}
	}
	return names
}

// Name returns the name as the user typed it.
func (f *Ref) Name() string { return f.name }

// Get returns the value in r, or null if r has none.
func (f *Ref) Get(r *record.Record) record.Value {
	if f.builtin != nil {
		return f.builtin(r)
	}
	v, ok := r.Get(f.name)
	seen := &f.missed
	if ok {
		seen = &f.found
	}
	if !seen.Load() { // a store each time would bounce the cache line between cores
		seen.Store(true)
	}
	return v
}
