package lookup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/internal/csvtext"
	"sluice/record"
)

// readCSV is stricter than the csv step: a table with one bad row is not used at all.
func readCSV(text string) (sheet, error) {
	if csvtext.EndsLinesInCR(text) {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	header, _ := csvtext.FindHeader(text, true)
	headerLine := 1 + strings.Count(strings.TrimSuffix(text[:header.End], "\n"), "\n")
	arena := new(record.Arena) // it is never reset, so its text lasts
	names, _ := csvtext.Split(nil, header.Row, header.Separator, arena)
	if csvtext.Filled(names) < 2 {
		return sheet{}, errors.New("it has no header of two or more columns, parted by commas, semicolons, tabs or bars")
	}
	var s sheet
	needed := 0 // cells, up to the last that has a name
	for i, name := range names {
		if slices.Contains(s.columns, name) {
			return sheet{}, fmt.Errorf("line %d names the column %q twice", headerLine, name)
		} else if name != "" {
			s.columns, needed = append(s.columns, name), i+1
		}
	}
	next := headerLine + 1
	for rest := text[header.End:]; rest != ""; {
		var written string
		written, rest, _ = csvtext.CutRow(rest, header.Separator, true)
		line := next
		next += 1 + strings.Count(written, "\n")
		cells, err := csvtext.Split(nil, written, header.Separator, arena)
		switch {
		case err != nil:
			return sheet{}, fmt.Errorf("line %d: %w", line, err)
		case csvtext.Filled(cells) == 0 || slices.Equal(cells, names): // as where two files were joined
			continue
		case len(cells) < needed:
			return sheet{}, fmt.Errorf("line %d has %d of the %d cells that the header on line %d has", line, len(cells), needed, headerLine)
		case len(cells) > len(names) && csvtext.Filled(cells[len(names):]) > 0:
			return sheet{}, fmt.Errorf("line %d has more cells than the header on line %d; put quotes round a cell that holds %q", line, headerLine, header.Separator)
		}
		fields := make([]record.Field, 0, len(s.columns))
		for i, name := range names[:needed] {
			if name != "" && cells[i] != "" {
				fields = append(fields, record.Field{Name: name, Value: record.Text(cells[i])})
			}
		}
		s.rows = append(s.rows, row{line, fields})
	}
	return s, nil
}
