package codec

import (
	"errors"
	"strings"

	"sluice/record"
)

// FrameState is what framing must remember of a stream between calls. A source
// stores it with its position. The zero value is the start of a stream.
type FrameState struct {
	Begun   bool   `json:"begun,omitempty"`
	BOM     string `json:"bom,omitempty"`      // the charset that the stream announced
	Unended bool   `json:"unended,omitempty"`  // the last line went out before its line end came
	Cut     bool   `json:"cut,omitempty"`      // the position is inside a record that is too long
	MidLine bool   `json:"mid_line,omitempty"` // and inside one of its lines
	Ended   bool   `json:"ended,omitempty"`    // it is known how the stream ends its lines
	Layout
}

// Ending says what may follow the bytes at hand.
type Ending int

const (
	// More may follow at any moment, so an unfinished record waits.
	More Ending = iota
	// Quiet means that the stream has paused: a record of whole lines is complete.
	Quiet
	// Final means that nothing follows: even a line with no end is complete.
	Final
)

// Framed is the result of Frame.
type Framed struct {
	Consumed int // bytes; the rest must be given again, with what follows
	Holes    int // of those, NUL bytes that stood where a line should start
}

// Frame adds the whole records in b.Data[from:] to b. Text that it has to
// convert goes after the end of b.Data, and the input is left as it is.
func (f *Framer) Frame(b *record.Batch, from int, state *FrameState, ending Ending) Framed {
	c := cutter{Framer: f, b: b, state: state, at: from, consumed: from, open: -1}
	c.data = b.Text(record.Event{End: uint32(len(b.Data))})
	if c.begin(ending) && !c.packed() && !c.avro(ending) && !c.documents(ending) {
		c.cut(ending)
	}
	if state.Records == asCSV && state.Header != "" {
		b.Origin.Header = state.Separator + state.Header
	}
	return Framed{c.consumed - from, c.holes}
}

// cutter is the work of one call of Frame.
type cutter struct {
	*Framer
	charset

	b     *record.Batch
	state *FrameState
	data  string

	at, consumed int
	open, end    int // the lines that are joined so far; open is -1 for none
	holes        int
}

// begin steps over a byte-order mark, or the late end of a line that is already
// sent. It returns false if there are too few bytes to tell.
func (c *cutter) begin(ending Ending) bool {
	rest := c.data[c.at:]
	if rest == "" {
		return false
	}
	undecided := func(s string) bool { return ending != Final && len(rest) < len(s) && strings.HasPrefix(s, rest) }
	if !c.state.Begun {
		for name, bom := range byBOM {
			if undecided(bom.mark) {
				return false
			} else if strings.HasPrefix(rest, bom.mark) {
				c.state.BOM, c.at = name, c.at+len(bom.mark)
			}
		}
		c.state.Begun = true
	}
	c.charset = c.charsetOf(*c.state)
	if c.state.Unended {
		for _, lineEnd := range []string{c.lf, c.cr + c.lf} {
			if undecided(lineEnd) {
				return false
			} else if strings.HasPrefix(rest, lineEnd) {
				c.at += len(lineEnd)
			}
		}
		c.state.Unended = false
	}
	c.consumed = c.at
	return true
}

func (c *cutter) cut(ending Ending) {
	if !c.state.Ended && !c.firstLineEnd(ending) {
		return
	}
	if c.state.CR {
		c.lf = c.cr
	}
	plain := c.start == nil && c.encoding == nil
	for c.at < len(c.data) {
		if c.data[c.at] == 0 && c.skipHole() {
			continue
		}
		rest := c.data[c.at:]
		length := c.indexLF(rest)
		size, ended := length+c.unitLength, length >= 0
		if !ended {
			length, size = len(rest), len(rest)
		}
		// With its end still to come, a line may turn out to be shorter by a CR and most of an LF.
		if !ended && ending != Final && size < c.maxRecord+2*c.unitLength {
			break
		}
		if length > 0 && rest[length-1] <= '\r' && strings.HasSuffix(rest[:length], c.cr) {
			length -= c.unitLength
		}
		if length > c.maxRecord {
			c.cutLongLine()
			continue
		}
		if plain && !c.state.Cut {
			c.b.Add(c.at, c.at+length)
			c.consumed = c.at + size
		} else {
			c.line(c.at+length, c.at+size)
		}
		c.at += size
		c.state.Unended = !ended
	}
	if ending != More {
		c.closeRecord()
	}
}

// firstLineEnd settles how lines end, and reports whether to go on. They end in
// CR alone, as on old Macs, if the first 64 KB or the whole stream has no LF.
func (c *cutter) firstLineEnd(ending Ending) bool {
	const enough = 64 << 10
	rest := c.data[c.at:min(c.at+enough, len(c.data))]
	if c.state.Ended = c.indexLF(rest) >= 0; !c.state.Ended && (ending == Final || len(rest) == enough) {
		c.state.CR = c.unitLength == 1 && strings.Contains(strings.TrimSuffix(rest, "\r"), "\r") && rest[0] != 0
		c.state.Ended = c.state.CR || len(rest) == enough
	}
	return c.state.Ended || ending == Final
}

// packed fails the bytes of a stream that is compressed and does not say so by
// its name, and reports whether it is one. As lines they would pass for text.
func (c *cutter) packed() bool {
	rest := c.data[c.at:]
	if c.state.Records == "" && (strings.HasPrefix(rest, "\x1f\x8b\x08") || strings.HasPrefix(rest, "\x28\xb5\x2f\xfd")) {
		c.state.Records = asPacked
	}
	if c.state.Records == asPacked {
		c.failRest(errPacked)
	}
	return c.state.Records == asPacked
}

var errPacked = errors.New("this is compressed data; give the file a name that ends in .gz or .zst, or unpack it first")

func (c *cutter) failRest(err error) {
	c.b.Add(c.at, len(c.data))
	c.b.Describe(record.Detail{Err: err})
	c.consumed = len(c.data)
}

// skipHole steps over NUL bytes at the start of a line. A writer leaves them
// when its file is truncated under it and it goes on at its old offset.
func (c *cutter) skipHole() bool {
	rest := c.data[c.at:]
	n := len(rest) - len(strings.TrimLeft(rest, "\x00"))
	n -= n % c.unitLength
	if n == 0 || c.state.MidLine {
		return false
	}
	c.closeRecord()
	c.at += n
	c.consumed, c.holes = c.at, c.holes+n
	return true
}

// cutLongLine sends the first piece of a line that is too long.
func (c *cutter) cutLongLine() {
	end := c.at + c.wholeCharacters(c.data[c.at:c.at+c.maxRecord])
	if c.open >= 0 && !c.starts(end) {
		c.state.Cut = true
	}
	c.closeRecord()
	c.state.Cut, c.state.MidLine = true, true
	c.add(c.at, end)
	c.at, c.consumed = end, end
}

// starts reports whether the text from c.at to end begins a record. A line on
// which the pattern gives up stays with the record before it.
func (c *cutter) starts(end int) bool {
	starts, _ := c.start.Match(c.text(c.data[c.at:end]))
	return starts
}

// line takes the line from c.at to end. The one after it starts at next.
func (c *cutter) line(end, next int) {
	if c.start == nil || c.state.MidLine {
		c.add(c.at, end)
		c.consumed, c.state.MidLine = next, false
		c.state.Cut = c.state.Cut && c.start != nil // more lines may belong to it
		return
	}
	if c.starts(end) {
		c.closeRecord()
		c.state.Cut = false
	} else if c.open >= 0 && end-c.open > c.maxRecord {
		c.state.Cut = true
		c.closeRecord()
	}
	if c.open < 0 {
		c.open = c.at
	}
	c.end = end
}

// closeRecord sends the lines that are joined so far, which end before c.at.
func (c *cutter) closeRecord() {
	if c.open >= 0 {
		c.add(c.open, c.end)
		c.open, c.consumed = -1, c.at
	}
}

func (c *cutter) add(start, end int) {
	raw := c.data[start:end]
	if text := strings.ReplaceAll(c.text(raw), "\r\n", "\n"); text != raw {
		start = len(c.b.Data)
		c.b.Data = append(c.b.Data, text...)
		end = len(c.b.Data)
	}
	c.b.Add(start, end)
	if c.state.Cut {
		c.b.Describe(record.Detail{Err: c.tooLong})
	}
}

// LastLineEnd returns the length of data up to and with its last line end, for
// a stream in that state. Data must start at an even offset of the stream.
func (f *Framer) LastLineEnd(data []byte, state FrameState) int {
	cs := f.charsetOf(state)
	for end := len(data) - len(data)%cs.unitLength; end > 0; end -= cs.unitLength {
		if string(data[end-cs.unitLength:end]) == cs.lf {
			return end
		}
	}
	return 0
}
