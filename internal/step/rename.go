package step

import (
	"errors"
	"fmt"
	"slices"

	"sluice/component"
	"sluice/record"
)

// RenameType is the rename step.
var RenameType = component.Type[component.StepOptions]{
	Name:    "rename",
	Summary: "Give fields new names, in their old places.",
	Options: func() component.StepOptions { return new(Rename) },
}

// Rename holds the options of the rename step.
type Rename struct {
	Fields component.Pairs `option:"fields,main,required" help:"Old names and their new ones. All change at once, so two fields can swap."`
}

// Build implements component.StepOptions.
func (o *Rename) Build(scope *component.Scope) (component.Step, error) {
	var (
		s    renameStep
		errs []error
	)
	names := slices.Clone(scope.Shape.Fields)
	for _, pair := range o.Fields {
		to := pair.Value.String()
		from, err := ownField(pair.Key, scope)
		if to == "" {
			err = fmt.Errorf("expected a new name for %q; the remove step takes a field out", pair.Key)
		}
		errs = append(errs, component.InOption(err, "fields", pair.Key), component.InOption(assignable(to), "fields", pair.Key))
		s = append(s, renaming{from, to})
		if i := scope.Shape.Index(pair.Key); i >= 0 {
			names[i] = to
		} else {
			names = append(names, to)
		}
	}
	scope.Shape.Fields = component.Shape{}.With(names...).Fields
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return s, nil
}

type renaming struct {
	from *component.Ref
	to   string
}

type renameStep []renaming

func (s renameStep) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		switch fields, err := s.rename(r, out.Arena); {
		case err != nil:
			out.Fail(r, err)
		case fields == nil:
			out.Keep(r)
		default:
			out.Keep(out.Arena.Derive(r, fields))
		}
	}
}

// rename returns nil if r has none of the fields.
func (s renameStep) rename(r *record.Record, arena *record.Arena) (fields []record.Field, err error) {
	for _, change := range s {
		v, i := change.from.Get(r), record.Index(r.Fields, change.from.Name())
		switch {
		case i >= 0 && fields == nil:
			fields = append(arena.Fields(len(r.Fields)), r.Fields...)
			fallthrough
		case i >= 0:
			fields[i].Name = change.to
		case !v.IsNull():
			return nil, fmt.Errorf("cannot rename %q, which is an attribute or inside a map; copy it with set", change.from.Name())
		}
	}
	// Only now, since a later pair may have freed the name that an earlier one took.
	for i, f := range fields {
		if f.Name != r.Fields[i].Name && (record.IndexExact(fields, f.Name) < i || record.IndexExact(fields[i+1:], f.Name) >= 0) {
			return nil, fmt.Errorf("cannot rename %q: the record already has a field %q; remove that first", r.Fields[i].Name, f.Name)
		}
	}
	return fields, nil
}
