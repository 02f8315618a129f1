package step

import (
	"errors"
	"fmt"
	"slices"

	"sluice/component"
	"sluice/internal/csvtext"
	"sluice/record"
)

// CSVType is the csv step.
var CSVType = component.Type[component.StepOptions]{
	Name:    "csv",
	Summary: "Parse a row of CSV into fields, named by its file's header.",
	Options: func() component.StepOptions { return &CSV{Input: Input{record.Message}, Separator: ","} },
}

// CSV is the options of the csv step.
type CSV struct {
	Input
	Typed
	Columns   []string `option:"columns,names" help:"The fields' names, for rows that have no header."`
	Separator string   `option:"separator" help:"With columns: the character between cells. A header shows its own."`
}

// Build implements component.StepOptions.
func (o *CSV) Build(scope *component.Scope) (component.Step, error) {
	before := scope.Shape
	parser, err := buildTextParser(o.Input, o.Typed, "", scope)
	errs := []error{err}
	separator := o.Separator
	if separator == `\t` {
		separator = "\t"
	}
	switch {
	case len(separator) != 1 || separator == `"`:
		errs = append(errs, component.InOption(errors.New(`the separator is one ASCII character, such as ; or \t`), "separator"))
	case len(o.Columns) == 0 && (separator != "," || o.Field != record.Message):
		errs = append(errs, errors.New("only rows without a header take field or separator, and they need columns"))
	}
	for i, name := range o.Columns {
		if errs = append(errs, component.InOption(assignable(name), "columns", i)); slices.Index(o.Columns, name) < i {
			errs = append(errs, component.InOption(fmt.Errorf("%q is there twice", name), "columns", i))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if len(o.Columns) > 0 && parser.schema == nil {
		scope.Shape = before.Replace(o.Field, o.Columns...)
	}
	return csvStep{parser, o.Columns, separator[0]}, nil
}

type csvStep struct {
	textParser
	columns   []string
	separator byte
}

var errNoHeader = errors.New("the row has no header; if its file has one, say `records: csv` on the source or --records csv, and otherwise give the step `columns`")

func (s csvStep) Process(in []*record.Record, out *component.Output) {
	names, separator, header := s.columns, s.separator, ""
	cells := make([]string, 0, 64)
	for i, r := range in {
		if len(s.columns) == 0 && r.Origin.Header != header {
			if header, names = r.Origin.Header, nil; header != "" {
				separator = header[0]
				names = csvtext.Header{Row: header[1:], Separator: separator}.Names()
			}
		}
		text, err := s.text(r, out.Arena)
		if err == nil {
			cells, err = csvtext.Split(cells[:0], text, separator, out.Arena)
		}
		if err == nil && r.Parent == nil && csvtext.Filled(cells) == 0 {
			out.Drop(r) // an empty row, as spreadsheets leave them
			continue
		}
		s.process(in[i:i+1], out, func(string) (record.Value, error) {
			switch {
			case err != nil:
				return record.Value{}, err
			case names == nil:
				return record.Value{}, errNoHeader
			case len(cells) > len(names) && csvtext.Filled(cells[len(names):]) > 0:
				return record.Value{}, fmt.Errorf("the row has %d cells and there are %d columns; a cell that holds %q needs quotes", len(cells), len(names), separator)
			}
			fields := out.Arena.Fields(len(names))
			for i, cell := range cells[:min(len(cells), len(names))] {
				if cell != "" || !csvtext.Unnamed(names[i]) { // as after a separator at the end of each row
					fields = append(fields, record.Field{Name: names[i], Value: record.Text(cell)})
				}
			}
			return record.Map(fields), nil
		})
	}
}
