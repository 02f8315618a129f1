// Package step holds the built-in steps, one to a file.
package step

import (
	"fmt"
	"slices"
	"strings"

	"sluice/component"
	"sluice/record"
)

// Input is the option that every parsing step has.
type Input struct {
	Field string `option:"field" help:"The field to parse. What is extracted takes its place."`
}

// parsed is the field that a parsing step reads and replaces.
type parsed struct {
	ref     *component.Ref
	missing error
}

func (in Input) build(scope *component.Scope) (parsed, error) {
	ref, err := scope.Ref(in.Field)
	return parsed{ref, fmt.Errorf("the record has no field %q", in.Field)}, component.InOption(err, "field")
}

// text returns what there is to parse in r.
func (p parsed) text(r *record.Record, arena *record.Arena) (string, error) {
	v := p.ref.Get(r)
	if v.IsNull() {
		return "", p.missing
	}
	return arena.TextOf(v), nil
}

// replace returns r with extracted where the parsed field was, or at the end if
// that was no field of its own. They take over from fields of the same names.
// It mirrors component.Shape.Replace.
func (p parsed) replace(r *record.Record, extracted []record.Field, arena *record.Arena) *record.Record {
	at := record.Index(r.Fields, p.ref.Name())
	if at == 0 && len(r.Fields) == 1 {
		return arena.Derive(r, extracted)
	}
	fields := arena.Fields(len(r.Fields) + len(extracted))
	for i, f := range r.Fields {
		if i == at {
			fields = append(fields, extracted...)
		} else if record.IndexExact(extracted, f.Name) < 0 {
			fields = append(fields, f)
		}
	}
	if at < 0 {
		fields = append(fields, extracted...)
	}
	return arena.Derive(r, fields)
}

// assignable refuses a field name that no expression could read back.
func assignable(name string) error {
	if slices.Contains(component.Builtins, name) {
		return fmt.Errorf("%s is a built-in, and cannot be the name of a field", name)
	}
	return nil
}

// unparsable fails a record that a parser could not read, unless it is a blank
// line. That holds nothing to lose, and is dropped.
func unparsable(r *record.Record, err error, out *component.Output) {
	if r.Parent == nil && !out.KeepFailed && strings.TrimSpace(r.Raw) == "" {
		out.Drop(r)
		return
	}
	out.Fail(r, err)
}
