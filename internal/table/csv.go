package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"sluice/record"
)

const (
	delimiters = ",;\t|"
	maxTitle   = 20 // rows above the header
)

// A csvRow is one row that is not empty, without the spaces round its cells.
type csvRow struct {
	line  int
	cells []string
}

func (r csvRow) filled() (n int) {
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// readRows returns up to limit rows, or those before a mistake. A limit of -1 is none.
func readRows(text string, delimiter rune, limit int) (rows []csvRow, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = delimiter, -1
	reader.TrimLeadingSpace = delimiter != '\t' // it would take an empty cell's tab for a space
	for len(rows) != limit {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		line, _ := reader.FieldPos(0)
		if r := (csvRow{line, cells}); r.filled() > 0 {
			rows = append(rows, r)
		}
	}
	return rows, nil
}

// A layout is one way to read a file, and how well it fits.
type layout struct {
	delimiter rune
	header    int // among the rows that are not empty
	hasKey    bool
	width     int
}

// findHeader returns the first row that names the key column and another. Failing
// that it is the first that has a name for each cell of the rows below, as no title has.
func findHeader(rows []csvRow, key string) (best layout) {
	for i, r := range slices.Backward(rows) {
		if r.filled() < 2 {
			continue
		}
		hasKey := key != "" && findColumn(r.cells, key) >= 0
		covers := i+1 == len(rows) || rows[i+1].filled() <= r.filled()
		if hasKey || covers && !best.hasKey {
			best = layout{header: i, hasKey: hasKey, width: r.filled()}
		}
	}
	return best
}

func findLayout(text, key string) (best layout, err error) {
	for _, delimiter := range delimiters {
		rows, rowsErr := readRows(text, delimiter, maxTitle)
		l := findHeader(rows, key)
		switch l.delimiter = delimiter; {
		case l.width == 0:
			if err == nil {
				err = rowsErr
			}
		case best.width == 0, l.hasKey && !best.hasKey:
			best = l
		case l.hasKey == best.hasKey && fit(text, l) > fit(text, best):
			best = l
		}
	}
	switch {
	case best.width > 0:
		return best, nil
	case err != nil:
		return best, err
	}
	return best, errors.New("it has no header of two or more columns, parted by commas, semicolons, tabs or bars")
}

// fit counts the rows near the top that have as many cells as the header.
func fit(text string, l layout) (n int) {
	rows, _ := readRows(text, l.delimiter, maxTitle)
	for _, r := range rows[l.header:] {
		if len(r.cells) == len(rows[l.header].cells) {
			n++
		}
	}
	return n
}

func readCSV(text, key string) (sheet, error) {
	l, err := findLayout(text, key)
	if err != nil {
		return sheet{}, err
	}
	rows, err := readRows(text, l.delimiter, -1)
	if err != nil {
		return sheet{}, err
	}
	header, s := rows[l.header], sheet{}
	needed := 0 // cells, up to the last that has a name
	for i, name := range header.cells {
		if name == "" {
			continue
		}
		if slices.Contains(s.columns, name) {
			return sheet{}, fmt.Errorf("line %d names the column %q twice", header.line, name)
		}
		s.columns, needed = append(s.columns, name), i+1
	}
	for _, r := range rows[l.header+1:] {
		if len(r.cells) < needed {
			return sheet{}, fmt.Errorf("line %d has %d of the %d cells that the header on line %d has", r.line, len(r.cells), needed, header.line)
		}
		fields := make([]record.Field, 0, len(s.columns))
		for i, cell := range r.cells {
			switch {
			case cell == "":
			case i >= len(header.cells):
				return sheet{}, fmt.Errorf("line %d has more cells than the header on line %d; put quotes round a cell that holds %q", r.line, header.line, l.delimiter)
			case header.cells[i] != "":
				fields = append(fields, record.Field{Name: header.cells[i], Value: record.Text(cell)})
			}
		}
		if !slices.Equal(r.cells, header.cells) { // as where two files were joined
			s.rows = append(s.rows, row{r.line, fields})
		}
	}
	return s, nil
}
