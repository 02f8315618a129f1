package sender

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"slices"

	"sluice/component"
)

// ProgressNote is the key of the note that says how much of the oldest chunk is
// settled. It changes only when the destination has answered for more records.
const ProgressNote = "settled"

// progress says which records of a chunk are settled.
type progress struct {
	done    []bool
	refused map[int]error
}

// bookmark is the stored form of progress.
type bookmark struct {
	Mark    component.Mark `json:"mark"`
	Sum     uint32         `json:"sum"`               // a note that is moved to another sink meets other chunks at the same marks
	Count   int            `json:"count"`             // of leading records
	Refused map[int]string `json:"refused,omitempty"` // of those; they become dead letters only when the chunk is given up
}

// note returns nil if c's first record is not settled.
func (p *progress) note(c *component.Chunk) []byte {
	b := bookmark{Mark: c.Mark, Count: slices.Index(p.done, false), Refused: map[int]string{}}
	if b.Count <= 0 {
		return nil
	}
	b.Sum = crc32.ChecksumIEEE(c.Data)
	for index, reason := range p.refused {
		if index < b.Count {
			b.Refused[index] = reason.Error()
		}
	}
	note, _ := json.Marshal(b) // strings and numbers always encode
	return note
}

// resume returns what note says of c: nothing, if it is about another chunk.
func resume(c *component.Chunk, note []byte) *progress {
	p := &progress{done: make([]bool, len(c.Ends))}
	var b bookmark
	if note == nil || json.Unmarshal(note, &b) != nil || b.Mark != c.Mark || b.Count > len(p.done) || b.Sum != crc32.ChecksumIEEE(c.Data) {
		return p
	}
	p.refused = map[int]error{}
	for index := range b.Count {
		p.done[index] = true
		if reason, ok := b.Refused[index]; ok {
			p.refused[index] = errors.New(reason)
		}
	}
	return p
}
