package step

import (
	"strings"

	"sluice/component"
	"sluice/record"
)

// SplitType is the split step.
var SplitType = component.Type[component.StepOptions]{
	Name:    "split",
	Summary: "Make one record of each item of a list.",
	Options: func() component.StepOptions { return new(Split) },
}

// Split is the options of the split step.
type Split struct {
	Field     string `option:"field,main,required" help:"The field that holds the list."`
	Separator string `option:"separator" help:"If set, a field that holds text is cut at each of these."`
}

// Build implements component.StepOptions.
func (o *Split) Build(scope *component.Scope) (component.Step, error) {
	input, err := Input{o.Field}.build(scope)
	if err == nil {
		err = component.InOption(assignable(o.Field), "field")
	}
	// A line holds no list of maps, so its pieces are lines too.
	if !scope.Shape.IsLine() {
		scope.Shape.Open = true
	} else if scope.Shape.Index(o.Field) < 0 {
		scope.Shape = scope.Shape.With(o.Field)
	}
	return splitStep{input, o.Separator}, err
}

type splitStep struct {
	parsed
	separator string
}

// IsBoundary implements component.Boundary.
func (splitStep) IsBoundary() bool { return true }

func (s splitStep) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		switch v := s.ref.Get(r); {
		case len(v.List()) > 0:
			for _, item := range v.List() {
				out.Keep(s.piece(r, item, out.Arena))
			}
		case v.Kind() == record.KindMap: // as XML gives a tag that is there once
			out.Keep(s.piece(r, v, out.Arena))
		case v.Kind() == record.KindText && s.separator != "":
			for item := range strings.SplitSeq(v.Text(), s.separator) {
				out.Keep(s.piece(r, record.Text(item), out.Arena))
			}
		default:
			out.Keep(r)
		}
	}
}

// piece returns r with item in place of the list.
func (s splitStep) piece(r *record.Record, item record.Value, arena *record.Arena) *record.Record {
	return arena.Piece(r, s.withItem(r, r.Fields, s.ref.Name(), item, arena))
}

// withItem puts item in place of the list at path, which may lead into a map.
func (s splitStep) withItem(r *record.Record, fields []record.Field, path string, item record.Value, arena *record.Arena) []record.Field {
	fields = append(arena.Fields(len(fields)+1), fields...)
	at := record.Index(fields, path)
	for dot := 0; at < 0 && dot < len(path); dot++ {
		if path[dot] != '.' {
			continue
		}
		if i := record.Index(fields, path[:dot]); i >= 0 {
			inner := record.Record{Fields: fields[i].Value.Map()}
			if _, ok := inner.Get(path[dot+1:]); ok {
				fields[i].Value = record.Map(s.withItem(r, inner.Fields, path[dot+1:], item, arena))
				return fields
			}
		}
	}
	switch {
	case at < 0: // it is an attribute
		return append(fields, record.Field{Name: path, Value: item})
	case item.Kind() != record.KindMap:
		fields[at].Value = item
		return fields
	}
	own := append(arena.Fields(len(item.Map())), item.Map()...)
	for i, f := range own {
		if other := record.IndexExact(fields, f.Name); other >= 0 && other != at {
			own[i].Name = arena.Seal(append(append(append(arena.Buffer(), fields[at].Name...), '.'), f.Name...))
		}
	}
	fields[at].Name = s.ref.Name() // which is what replace looks for
	return s.replace(arena.Derive(r, fields), own, arena).Fields
}
