package csvtext

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/record"
)

// Header is the row that names a table's columns. Row is "" if there is none.
type Header struct {
	Row       string
	Separator byte
	End       int // the offset after it
}

// sampleRows is how many rows FindHeader looks at.
const sampleRows = 20

// FindHeader looks at the start of a table for its separator (a comma, a
// semicolon, a tab or a bar) and its header, below any title and empty rows.
// Unless final, it returns false while there are too few rows to be sure.
func FindHeader(text string, final bool) (Header, bool) {
	separators, start := ",;\t|", 0
	if line, _, ended := strings.Cut(text, "\n"); ended && len(strings.TrimSuffix(line, "\r")) == 5 && strings.EqualFold(line[:4], "sep=") {
		separators, start = line[4:5], len(line)+1 // as Excel writes it
	}
	var best []sampled
	var header Header
	bestAgreeing, bestWidth := -1, 0
	for _, separator := range []byte(separators) {
		rows := sample(text, start, separator, final)
		width, agreeing := usualWidth(rows)
		if agreeing > bestAgreeing || agreeing == bestAgreeing && width > bestWidth {
			best, header.Separator, bestAgreeing, bestWidth = rows, separator, agreeing, width
		}
	}
	if len(best) == 0 || !final && bestAgreeing < 2 && len(best) < sampleRows {
		return header, false
	}
	if i := headerAmong(best, bestWidth); i >= 0 {
		header.Row, header.End = best[i].text, best[i].end
	}
	return header, true
}

type sampled struct {
	text  string
	cells []string
	end   int
}

func sample(text string, at int, separator byte, final bool) (rows []sampled) {
	for at < len(text) && len(rows) < sampleRows {
		written, rest, ok := CutRow(text[at:], separator, final)
		if !ok {
			break
		}
		row := sampled{text: written, end: len(text) - len(rest)}
		cells, err := Split(nil, row.text, separator, new(record.Arena))
		if row.cells, at = cells, row.end; err != nil {
			row.cells = []string{row.text}
		}
		if Filled(row.cells) > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

// usualWidth returns the commonest number of cells among rows that fill more than one, and how many have it.
func usualWidth(rows []sampled) (width, agreeing int) {
	counts := map[int]int{}
	for _, row := range rows {
		if n := len(row.cells); Filled(row.cells) > 1 {
			if counts[n]++; counts[n] > agreeing || counts[n] == agreeing && n > width {
				width, agreeing = n, counts[n]
			}
		}
	}
	return width, agreeing
}

// headerAmong passes over titles, which fill one cell or are narrower than the
// table. A row with a number in it may be data, though, so nothing is passed
// over to reach it; and a first row of numbers alone is no header: then -1.
func headerAmong(rows []sampled, width int) int {
	first := slices.IndexFunc(rows, func(row sampled) bool { return Filled(row.cells) > 1 })
	at := slices.IndexFunc(rows, func(row sampled) bool { return Filled(row.cells) > 1 && len(row.cells) >= width })
	if first >= 0 && (numbers(rows[at].cells) > 0 || Filled(rows[at].cells) <= Filled(rows[first].cells)) {
		at = first
	}
	if at < 0 || numbers(rows[at].cells) > 0 {
		at = 0
	}
	if numbers(rows[at].cells) == Filled(rows[at].cells) {
		return -1
	}
	return at
}

func numbers(cells []string) (n int) {
	for _, cell := range cells {
		if _, err := strconv.ParseFloat(cell, 64); err == nil && strings.ContainsAny(cell, "0123456789") {
			n++
		}
	}
	return n
}

// Names returns the columns' names, each its own string. One that is empty is
// called after its position, and one that repeats gets a number.
func (h Header) Names() []string {
	cells, err := Split(nil, h.Row, h.Separator, new(record.Arena))
	if err != nil {
		cells = strings.Split(h.Row, string(h.Separator))
	}
	taken := map[string]bool{}
	for i, cell := range cells {
		name := strings.Clone(strings.TrimSpace(cell))
		if name == "" {
			name = ColumnName(i)
		}
		cells[i] = name
		for n := 2; taken[cells[i]]; n++ {
			cells[i] = fmt.Sprintf("%s_%d", name, n)
		}
		taken[cells[i]] = true
	}
	return cells
}

// ColumnName is the name of a column that has none.
func ColumnName(index int) string { return "column_" + strconv.Itoa(index+1) }
