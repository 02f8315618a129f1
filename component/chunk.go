package component

import (
	"slices"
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
	Fresh  bool     // it was committed after the Writer was opened, so it is no replay

	events []int32 // each record's Record.Event, while it is being encoded
}

// Append adds one encoded record.
func (c *Chunk) Append(data []byte) {
	c.Data = append(c.Data, data...)
	c.Ends = append(c.Ends, uint32(len(c.Data)))
}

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
	Nonce [16]byte // random, and new for each batch

	List   []*Chunk
	Failed []Failure
	Bytes  int // in all chunks

	newest map[string]*Chunk // by destination
	order  []int64           // Sort's scratch space
	spare  Chunk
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
	*c = Chunk{Dest: strings.Clone(dest), Header: strings.Clone(header), Data: c.Data[:0], Ends: c.Ends[:0], events: c.events[:0]}
	if cs.newest == nil {
		cs.newest = make(map[string]*Chunk)
	}
	cs.newest[c.Dest] = c
	return c
}

// End says that what was appended to c.Data since the last call is r.
func (cs *Chunks) End(c *Chunk, r *record.Record) {
	cs.Bytes += len(c.Data) - int(c.offset(len(c.Ends)))
	c.Ends = append(c.Ends, uint32(len(c.Data)))
	c.events = append(c.events, int32(r.Event))
}

// Sort puts each chunk's records in the order of the input. Flows encode one
// after another, so those that share a destination need it.
func (cs *Chunks) Sort() {
	for _, c := range cs.List {
		if slices.IsSorted(c.events) {
			continue
		}
		cs.order = cs.order[:0]
		for i, event := range c.events {
			cs.order = append(cs.order, int64(event)<<32|int64(i))
		}
		slices.Sort(cs.order)
		sorted := Chunk{Data: cs.spare.Data[:0], Ends: cs.spare.Ends[:0]}
		for _, key := range cs.order {
			i := int(int32(key))
			sorted.Append(c.Records(i, i+1))
		}
		cs.spare.Data, cs.spare.Ends, c.Data, c.Ends = c.Data, c.Ends, sorted.Data, sorted.Ends
	}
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
	held := cap(cs.spare.Data)
	for _, c := range cs.List[:cap(cs.List)] {
		if c != nil {
			held += cap(c.Data)
		}
	}
	if held > maxIdleChunks {
		cs.List, cs.spare = nil, Chunk{}
	}
	cs.List, cs.Failed, cs.Bytes = cs.List[:0], cs.Failed[:0], 0
	clear(cs.newest)
}
