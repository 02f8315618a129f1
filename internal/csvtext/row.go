// Package csvtext reads CSV as people and spreadsheets really write it.
package csvtext

import (
	"errors"
	"strings"

	"sluice/record"
)

// CutRow returns the row at the start of text without its line end, and what
// follows it. Unless final, it returns false if the row is not finished.
func CutRow(text string, separator byte, final bool) (row, rest string, ok bool) {
	end := rowEnd(text, separator, final)
	if end < 0 {
		return strings.TrimSuffix(text, "\r"), "", final
	}
	return strings.TrimSuffix(text[:end], "\r"), text[end+1:], true
}

// EndsLinesInCR reports whether text is saved as Excel's "CSV (Macintosh)" is.
func EndsLinesInCR(text string) bool {
	end := strings.IndexAny(text, "\r\n")
	return end >= 0 && end+1 < len(text) && text[end] == '\r' && text[end+1] != '\n'
}

// rowEnd returns the offset of the line end that ends the row at the start of
// text, or -1 if there is none yet. A quote that is not properly closed ends
// its row with its own line, so that it cannot swallow the rows after it; with
// final, that includes one that is still open at the end.
func rowEnd(text string, separator byte, final bool) int {
	first := strings.IndexByte(text, '\n')
	for at, end := 0, first; end >= 0; {
		n := strings.IndexByte(text[at:end], '"')
		if n < 0 {
			return end
		}
		if at += n + 1; at > 1 && text[at-2] != separator {
			continue // in the middle of a cell it is a character like any other
		}
		switch closed := closingQuote(text, at); {
		case closed < 0 && final:
			return first
		case closed < 0 || closed+1 == len(text):
			return -1
		case closed > end && !endsCell(text[closed+1], separator):
			return first
		case closed > end:
			if at, end = closed+1, strings.IndexByte(text[closed:], '\n'); end >= 0 {
				end += closed
			}
		default:
			at = closed + 1
		}
	}
	return -1
}

func endsCell(c, separator byte) bool { return c == separator || c == '\n' || c == '\r' }

// closingQuote returns the offset of the first quote from at on that is not doubled, or -1.
func closingQuote(text string, at int) int {
	for {
		n := strings.IndexByte(text[at:], '"')
		if n < 0 {
			return -1
		}
		if at += n; at+1 == len(text) || text[at+1] != '"' {
			return at
		}
		at += 2
	}
}

var (
	errOpenQuote  = errors.New("a quoted cell has no closing quote")
	errAfterQuote = errors.New(`a quoted cell goes on after its closing quote; inside one, a quote is written ""`)
)

// Split appends the cells of a row. They point into row or arena. Spaces round
// a cell are not part of it, unless they are inside its quotes.
func Split(cells []string, row string, separator byte, arena *record.Arena) ([]string, error) {
	for {
		row = trimLeft(row)
		cell, rest := row, ""
		if strings.HasPrefix(row, `"`) {
			closed := closingQuote(row, 1)
			if closed < 0 {
				return cells, errOpenQuote
			}
			if cell, rest = unquote(row[1:closed], arena), trimLeft(row[closed+1:]); rest != "" && rest[0] != separator {
				return cells, errAfterQuote
			}
		} else {
			if end := strings.IndexByte(row, separator); end >= 0 {
				cell, rest = row[:end], row[end:]
			}
			for cell != "" && cell[len(cell)-1] == ' ' {
				cell = cell[:len(cell)-1]
			}
		}
		if cells = append(cells, cell); rest == "" {
			return cells, nil
		}
		row = rest[1:]
	}
}

func trimLeft(s string) string {
	for s != "" && s[0] == ' ' {
		s = s[1:]
	}
	return s
}

func unquote(cell string, arena *record.Arena) string {
	if strings.IndexByte(cell, '"') < 0 {
		return cell
	}
	buf := arena.Buffer()
	for part := range strings.SplitSeq(cell, `""`) {
		buf = append(append(buf, part...), '"')
	}
	return arena.Seal(buf[:len(buf)-1])
}

// Filled returns how many cells are not empty.
func Filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}
