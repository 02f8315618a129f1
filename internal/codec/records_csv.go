package codec

import (
	"strings"

	"sluice/internal/csvtext"
)

// rows returns the text with line feeds for line ends, and its offsets unchanged.
func (s *scanner) rows() string {
	if s.CR {
		return strings.ReplaceAll(s.text, "\r", "\n")
	}
	return s.text
}

func (s *scanner) sniffCSV() int {
	s.CR = csvtext.EndsLinesInCR(s.text)
	if len(s.framer.separator) == 1 {
		s.Records, s.Separator = asCSV, s.framer.separator
		return 0
	}
	header, sure := csvtext.FindHeader(s.rows(), s.decided())
	if sure {
		s.Records, s.Header, s.Separator = asCSV, strings.Clone(header.Row), string(header.Separator)
	}
	return header.End
}

func (s *scanner) scanCSV() int {
	text, at := s.rows(), 0
	for at < len(text) {
		row, rest, ok := csvtext.CutRow(text[at:], s.Separator[0], s.final)
		if !ok && s.full && at == 0 && strings.Contains(text, "\n") {
			// A quote has been open for as long as a record may be.
			row, rest, ok = csvtext.CutRow(text, s.Separator[0], true)
		}
		if !ok {
			break
		}
		// Files that were joined with cat repeat their header.
		if s.Header == "" || strings.TrimPrefix(row, "\ufeff") != s.Header {
			s.found(at, at+len(row), nil)
		}
		at = len(text) - len(rest)
	}
	return at
}
