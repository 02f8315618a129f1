package step

import (
	"errors"
	"slices"

	"sluice/component"
	"sluice/record"
)

// RemoveType is the remove step.
var RemoveType = component.Type[component.StepOptions]{
	Name:    "remove",
	Summary: "Take fields out of records.",
	Options: func() component.StepOptions { return new(Remove) },
}

// Remove holds the options of the remove step.
type Remove struct {
	Fields []string `option:"fields,names,main,required" help:"The fields to remove; a.b is the field b of the map a."`
}

// Build implements component.StepOptions.
func (o *Remove) Build(scope *component.Scope) (component.Step, error) {
	var (
		s    removeStep
		errs []error
	)
	shape := scope.Shape
	for i, name := range o.Fields {
		ref, err := ownField(name, scope)
		s.refs, errs = append(s.refs, ref), append(errs, component.InOption(err, "fields", i))
		shape = shape.Replace(name)
	}
	scope.Shape = shape
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return s, nil
}

// ownField resolves a name that a step will take away, as it cannot a built-in.
func ownField(name string, scope *component.Scope) (*component.Ref, error) {
	if slices.Contains(component.Builtins, name) {
		return nil, errors.New(name + " is a built-in, which every record has; only fields can be removed or renamed")
	}
	return scope.Ref(name)
}

type removeStep struct {
	refs []*component.Ref
}

func (s removeStep) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		fields, own := r.Fields, false
		for _, ref := range s.refs {
			ref.Get(r) // so that a name that no record has is reported
			if rest, found := without(fields, ref.Name(), own, out.Arena); found {
				fields, own = rest, true
			}
		}
		if own {
			r = out.Arena.Derive(r, fields)
		}
		out.Keep(r)
	}
}

// without removes the field that record.Record.Get would find. Unless fields are
// the caller's own, it works on a copy, as it always does of a map within them.
func without(fields []record.Field, name string, own bool, arena *record.Arena) ([]record.Field, bool) {
	writable := func() []record.Field {
		if own {
			return fields
		}
		return append(arena.Fields(len(fields)), fields...)
	}
	if i := record.Index(fields, name); i >= 0 {
		return slices.Delete(writable(), i, i+1), true
	}
	for dot := range len(name) {
		if name[dot] != '.' {
			continue
		}
		if i := record.Index(fields, name[:dot]); i >= 0 {
			if inner, found := without(fields[i].Value.Map(), name[dot+1:], false, arena); found {
				changed := writable()
				changed[i].Value = record.Map(inner)
				return changed, true
			}
		}
	}
	return nil, false
}
