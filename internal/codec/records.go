package codec

import (
	"strings"

	"sluice/record"
)

// This file frames streams whose records are not lines: JSON arrays and
// documents, XML, and CSV. It finds only where each record starts and ends, and
// leaves parsing to a step, so that it runs on every core and can fail one record.

// The ways of cutting a stream, as FrameState.Records has them.
const (
	asLines  = "lines"
	asJSON   = "json"
	asXML    = "xml"
	asCSV    = "csv"
	asAvro   = "avro"
	asPacked = "packed"
)

// Layout is what the start of a stream showed of how its records are written.
type Layout struct {
	Records string `json:"records,omitempty"` // "" until that is known

	Header    string `json:"header,omitempty"`    // CSV's column names, or the start of an Avro file in base64
	Separator string `json:"separator,omitempty"` // CSV's
	CR        bool   `json:"cr,omitempty"`        // lines end in CR alone
	Wrapped   bool   `json:"wrapped,omitempty"`   // XML records are the children of the outermost elements
	Found     bool   `json:"found,omitempty"`     // some XML record has been
	Depth     int    `json:"depth,omitempty"`     // of the JSON arrays or XML elements that are open round the records
}

// scanner finds the records in some UTF-8 text.
type scanner struct {
	*Layout
	framer *Framer
	text   string
	final  bool // nothing follows the text
	full   bool // the text is as long as a record may be, so there is no waiting for more
	found  func(start, end int, err error)
}

// A format's sniff looks at the start of a stream and sets Records, unless it
// needs more text. Both return how much of the text they have used up.
type scanFunc func(*scanner) (consumed int)

var formats = map[string]struct{ sniff, scan scanFunc }{
	asJSON: {(*scanner).sniffJSON, (*scanner).scanJSON},
	asXML:  {(*scanner).sniffXML, (*scanner).scanXML},
	asCSV:  {(*scanner).sniffCSV, (*scanner).scanCSV},
}

// documents frames the stream if it is not one of lines, and reports whether that is so.
func (c *cutter) documents(ending Ending) bool {
	if c.state.Records == "" && c.records == asLines || c.state.Records == asLines {
		c.state.Records = asLines
		return false
	}
	for c.at < len(c.data) && c.state.Records != asLines {
		before, known := c.at, c.state.Records
		if c.state.MidLine {
			c.restOfLongRecord(ending)
		} else if c.scan(ending); c.at == before && known == c.state.Records && len(c.data)-c.at > c.maxRecord {
			c.cutLongLine()
		}
		if c.at == before && known == c.state.Records {
			break
		}
	}
	return c.state.Records != asLines
}

// restOfLongRecord fails the bytes up to the next line end, where scanning starts afresh.
func (c *cutter) restOfLongRecord(ending Ending) {
	rest := c.data[c.at:]
	switch n := c.indexLF(rest); {
	case n > c.maxRecord || n < 0 && len(rest) > c.maxRecord:
		c.cutLongLine()
	case n >= 0 || ending == Final:
		if n < 0 {
			n = len(rest)
		}
		c.add(c.at, c.at+n)
		c.at = min(c.at+n+c.unitLength, len(c.data))
		c.consumed, c.state.Cut, c.state.MidLine = c.at, false, false
	}
}

func (c *cutter) scan(ending Ending) {
	raw := c.data[c.at:]
	if c.encoding != nil && ending != Final {
		raw = raw[:c.wholeCharacters(raw)]
	}
	s := scanner{Layout: &c.state.Layout, framer: c.Framer, text: c.text(raw), final: ending == Final, full: len(raw) > c.maxRecord}
	s.found = func(start, end int, err error) {
		text := s.text[start:end]
		if c.encoding == nil && strings.IndexByte(text, '\r') < 0 {
			c.b.Add(c.at+start, c.at+end)
		} else {
			from := len(c.b.Data)
			c.b.Data = append(c.b.Data, strings.ReplaceAll(text, "\r\n", "\n")...)
			c.b.Add(from, len(c.b.Data))
		}
		if len(text) > c.maxRecord {
			err = c.tooLong
		}
		if err != nil {
			c.b.Describe(record.Detail{Err: err})
		}
	}
	var n int
	if c.state.Records == "" {
		n = formats[c.records].sniff(&s)
		c.declaredCharset(s.text)
	} else {
		n = formats[c.state.Records].scan(&s)
	}
	if c.encoding != nil && n < len(s.text) {
		// With room for just those characters, the decoder stops at their last byte.
		_, n, _ = c.encoding.NewDecoder().Transform(make([]byte, n), []byte(raw), false)
	} else if n == len(s.text) {
		n = len(raw)
	}
	c.at += n
	c.consumed = c.at
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func (s *scanner) skipSpace(i int) int {
	for i < len(s.text) && isSpace(s.text[i]) {
		i++
	}
	return i
}

// lineEnd returns where the line that holds i ends, or -1 if that is still to come.
func (s *scanner) lineEnd(i int) int {
	if n := strings.IndexByte(s.text[i:], '\n'); n >= 0 {
		return i + n
	}
	return s.cutOff()
}

// cutOff is the end of a record that the text does not finish, or -1 if more may come.
func (s *scanner) cutOff() int {
	if s.final {
		return len(s.text)
	}
	return -1
}

// trimmed passes on a record without the space at its end.
func (s *scanner) trimmed(start, end int) {
	for end > start && isSpace(s.text[end-1]) {
		end--
	}
	s.found(start, end, nil)
}

// decided reports whether a sniff must answer with what it has.
func (s *scanner) decided() bool { return s.final || s.full }
