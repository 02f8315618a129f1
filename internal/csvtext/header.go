package csvtext

import (
	"fmt"
	"regexp"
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

	afterGap bool // an empty row is above it
}

func sample(text string, at int, separator byte, final bool) (rows []sampled) {
	for gap := false; at < len(text) && len(rows) < sampleRows; {
		written, rest, ok := CutRow(text[at:], separator, final)
		if !ok {
			break
		}
		row := sampled{text: written, end: len(text) - len(rest), afterGap: gap}
		cells, err := Split(nil, row.text, separator, new(record.Arena))
		if row.cells, at = cells, row.end; err != nil {
			row.cells = []string{row.text}
		}
		if gap = Filled(row.cells) == 0; !gap {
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

// headerAmong returns the position of the header, or -1 if the first row is
// data. It passes over titles only where they cannot be a narrow header above
// rows with stray separators: then those rows fail, and nothing goes unseen.
func headerAmong(rows []sampled, width int) int {
	at := slices.IndexFunc(rows, func(row sampled) bool { return Filled(row.cells) > 1 && len(row.cells) >= width })
	for i := at - 1; i >= 0 && !rows[at].afterGap; i-- {
		if Filled(rows[i].cells) > 1 {
			at = i
		}
	}
	oneColumn := func(row sampled) bool { return len(row.cells) == 1 }
	if at <= 0 || slices.ContainsFunc(rows[at].cells, isValue) || !rows[at].afterGap && oneColumn(rows[0]) && slices.ContainsFunc(rows[at:], oneColumn) {
		at = 0
	}
	// Years and days can name columns. Times and addresses do not.
	values := slices.DeleteFunc(slices.Clone(rows[at].cells), func(cell string) bool { return !isValue(cell) })
	if len(values) == Filled(rows[at].cells) || slices.ContainsFunc(values, timeOrAddress.MatchString) {
		return -1
	}
	return at
}

var (
	number        = regexp.MustCompile(`^[-+]?\d[\d.,/-]*$`)
	timeOrAddress = regexp.MustCompile(`\d\d:\d\d:\d\d|^\d+\.\d+\.\d+\.\d+$|\w@\w+\.\w`)
)

func isValue(cell string) bool { return number.MatchString(cell) || timeOrAddress.MatchString(cell) }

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
			name = unnamed + strconv.Itoa(i+1)
		}
		cells[i] = name
		for n := 2; taken[cells[i]]; n++ {
			cells[i] = fmt.Sprintf("%s_%d", name, n)
		}
		taken[cells[i]] = true
	}
	return cells
}

const unnamed = "column_"

// Unnamed reports whether name is one that Names gives a column that has none.
func Unnamed(name string) bool { return strings.HasPrefix(name, unnamed) }
