package step

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"sluice/component"
	"sluice/internal/lookup"
	"sluice/record"
)

// LookupType is the lookup step.
var LookupType = component.Type[component.StepOptions]{
	Name:    "lookup",
	Summary: "Add fields from the row of a table that a record's key names.",
	Options: func() component.StepOptions { return new(Lookup) },
}

// Lookup holds the options of the lookup step.
type Lookup struct {
	File   string   `option:"file,main,required" help:"A table in CSV or JSON. It is read again when it changes."`
	Key    string   `option:"key" help:"The field to look up. By default the one named like the table's first column."`
	Column string   `option:"column" help:"The column to look in, if it is not named like the key."`
	Fields []string `option:"fields,names" help:"The columns to add. By default all the others."`
}

// Build implements component.StepOptions.
func (o *Lookup) Build(scope *component.Scope) (component.Step, error) {
	open := scope.Shape.Open
	file, err := newReloaded(scope.Path(o.File), func(data []byte, old *lookup.Table) (*lookup.Table, error) {
		return o.read(data, old, open)
	})
	if err != nil {
		return nil, o.blame(err)
	}
	t := file.current.Load()
	key, err := scope.Ref(cmp.Or(o.Key, t.Key))
	if err != nil && o.Key == "" {
		err = fmt.Errorf(`%w; it is the table's key column, so name the field to look up with "key"`, err)
	}
	scope.Shape = scope.Shape.With(t.Columns...)
	return lookupStep{file, key}, component.InOption(err, "key")
}

// read parses one version of the file. Later steps and sinks were built for the
// columns of the first, so a later one can bring more only if the shape is open.
func (o *Lookup) read(data []byte, old *lookup.Table, open bool) (*lookup.Table, error) {
	query := lookup.Query{Key: cmp.Or(o.Column, o.Key), Columns: o.Fields}
	if old != nil {
		query.Key = old.Key
		if !open {
			query.Columns = old.Columns
		}
	}
	t, err := lookup.Read(data, query)
	switch {
	case err != nil:
		return nil, err
	case old != nil && old.Len() > 0 && t.Len() == 0:
		return nil, errors.New("it has no rows now, as if it were cut short")
	case o.Fields == nil && len(t.Unused) > 0:
		slog.Warn("a table's new columns are left out until the config is loaded again", "path", o.File, "columns", strings.Join(t.Unused, ", "))
	}
	for _, name := range t.Columns {
		if err := assignable(name); err != nil {
			return nil, fmt.Errorf(`%w; choose other columns with "fields"`, err)
		}
	}
	return t, nil
}

// blame finds the option that an error of the table is about.
func (o *Lookup) blame(err error) error {
	switch missing, ok := errors.AsType[*lookup.ColumnError](err); {
	case !ok:
		return component.InOption(err, "file")
	case missing.Name == o.Column:
		return component.InOption(err, "column")
	case missing.Name == o.Key && o.Column == "":
		return component.InOption(fmt.Errorf(`%w (if the table calls the key something else, give "column")`, err), "key")
	default:
		return component.InOption(err, "fields", slices.Index(o.Fields, missing.Name))
	}
}

type lookupStep struct {
	table *reloaded[lookup.Table]
	key   *component.Ref
}

func (s lookupStep) Process(in []*record.Record, out *component.Output) {
	t := s.table.get(time.Now())
	for _, r := range in {
		if key := s.key.Get(r); !key.IsNull() {
			r = enriched(r, t.Row(strings.TrimSpace(out.Arena.TextOf(key))), out.Arena)
		}
		out.Keep(r)
	}
}
