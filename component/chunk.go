package component

import (
	"cmp"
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
	last   int32   // the latest of them, in any chunk for this destination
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

	// Ended, if set, is called by End. It lets a sink that runs other sinks' encoders see where each record went.
	Ended func(*Chunk)

	List   []*Chunk
	Failed []Failure
	Bytes  int // in all chunks

	newest     map[string]*Chunk // by destination
	disordered bool              // some destination's records are not in the order of the input
	order      []placed          // Sort's scratch space
	spare      []*Chunk
}

type placed struct{ event, chunk, index int32 }

// To returns the chunk to append to for a destination. Its arguments may be borrowed.
func (cs *Chunks) To(dest, header string) *Chunk {
	previous := cs.newest[dest]
	if previous != nil && previous.Header == header {
		return previous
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
	if previous != nil {
		c.last = previous.last
	}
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
	event := int32(r.Event)
	if c.events = append(c.events, event); event < c.last {
		cs.disordered = true
	}
	if c.last = event; cs.Ended != nil {
		cs.Ended(c)
	}
}

// Sort puts each destination's records in the order of the input. Flows encode
// one after another, so those that share a destination need it.
func (cs *Chunks) Sort() {
	if !cs.disordered {
		return
	}
	unsorted := cs.List
	cs.List, cs.spare, cs.order, cs.disordered = cs.spare[:0], unsorted, cs.order[:0], false
	clear(cs.newest)
	for i, c := range unsorted {
		for index, event := range c.events {
			cs.order = append(cs.order, placed{event, int32(i), int32(index)})
		}
	}
	slices.SortFunc(cs.order, func(a, b placed) int { return int(cmp.Or(a.event-b.event, a.chunk-b.chunk, a.index-b.index)) })
	for _, p := range cs.order {
		from := unsorted[p.chunk]
		cs.To(from.Dest, from.Header).Append(from.Records(int(p.index), int(p.index)+1))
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
	if capacity(cs.List)+capacity(cs.spare) > maxIdleChunks {
		cs.List, cs.spare = nil, nil
	}
	cs.disordered = false
	cs.List, cs.Failed, cs.Bytes = cs.List[:0], cs.Failed[:0], 0
	clear(cs.newest)
}

func capacity(chunks []*Chunk) (bytes int) {
	for _, c := range chunks[:cap(chunks)] {
		if c != nil {
			bytes += cap(c.Data)
		}
	}
	return bytes
}
