package codec

import (
	"strings"

	"sluice/internal/csvtext"
)

func (s *scanner) sniffCSV() int {
	header, sure := csvtext.FindHeader(s.text, s.decided())
	if sure {
		s.Records, s.Header, s.Separator = asCSV, strings.Clone(header.Row), string(header.Separator)
	}
	return header.End
}

func (s *scanner) scanCSV() int {
	at := 0
	for at < len(s.text) {
		// Only at the start of the text can a quote have been open for as long as a record may be.
		n := csvtext.RowEnd(s.text[at:], s.Separator[0], s.final || s.full && at == 0)
		if n < 0 && !s.final {
			break
		} else if n < 0 {
			n = len(s.text) - at
		}
		// Files that were joined with cat repeat their header.
		if row := strings.TrimSuffix(s.text[at:at+n], "\r"); strings.TrimPrefix(row, "\ufeff") != s.Header {
			s.found(at, at+len(row), nil)
		}
		at = min(at+n+1, len(s.text))
	}
	return at
}
