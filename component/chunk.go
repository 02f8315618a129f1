package component

import (
	"strings"

	"sluice/record"
)

// Chunk is a run of encoded records that share a destination.
type Chunk struct {
	Dest   string // a path, an index, a topic: the sink's own business
	Header string // what must come before the records, such as CSV's column names
	Data   []byte
	Ends   []uint32 // where each record ends in Data
	Mark   Mark     // set once the chunk is in the journal
}

// EndRecord marks the end of Data as the end of a record.
func (c *Chunk) EndRecord() { c.Ends = append(c.Ends, uint32(len(c.Data))) }

// Records returns the bytes of records from up to, but not including, to.
func (c *Chunk) Records(from, to int) []byte {
	return c.Data[c.offset(from):c.offset(to)]
}

func (c *Chunk) offset(record int) uint32 {
	if record == 0 {
		return 0
	}
	return c.Ends[record-1]
}

// Chunks collects what encoders make of one batch for one sink. Encoders use
// its methods and Arena; the other fields are for whoever runs them.
type Chunks struct {
	Arena *record.Arena

	List   []*Chunk
	Failed []Failure

	newest map[string]*Chunk // by destination
}

// To returns the chunk to append to for a destination. Its arguments may be borrowed.
func (cs *Chunks) To(dest, header string) *Chunk {
	if c := cs.newest[dest]; c != nil && c.Header == header {
		return c
	}
	// Past its length, List holds the chunks of earlier batches, for their memory.
	n := len(cs.List)
	if n < cap(cs.List) && cs.List[:n+1][n] != nil {
		cs.List = cs.List[:n+1]
	} else {
		cs.List = append(cs.List, new(Chunk))
	}
	c := cs.List[n]
	*c = Chunk{Dest: strings.Clone(dest), Header: strings.Clone(header), Data: c.Data[:0], Ends: c.Ends[:0]}
	if cs.newest == nil {
		cs.newest = make(map[string]*Chunk)
	}
	cs.newest[c.Dest] = c
	return c
}

// Fail reports that r cannot be encoded, or has no usable destination.
func (cs *Chunks) Fail(r *record.Record, err error) {
	cs.Failed = append(cs.Failed, Failure{r, err})
}

// maxIdleChunks bounds the memory that Reset keeps. With many destinations
// each chunk would otherwise grow to the largest that any batch has made.
const maxIdleChunks = 2 << 20

// Reset empties cs, and keeps its memory unless that has grown unusually large.
func (cs *Chunks) Reset() {
	held := 0
	for _, c := range cs.List[:cap(cs.List)] {
		if c != nil {
			held += cap(c.Data)
		}
	}
	if held > maxIdleChunks {
		cs.List = nil
	}
	cs.List, cs.Failed = cs.List[:0], cs.Failed[:0]
	clear(cs.newest)
}
