package component

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"slices"

	"sluice/record"
)

// IDAttribute is the attribute in which a record's id travels from one pipeline
// to the next. A source whose records can come twice sets it, from the sender's
// header of that name or from where the record stands in the source.
const IDAttribute = "sluice-id"

// WithoutID returns attributes less the id, for a record that is not the one that arrived with it.
func WithoutID(attributes []record.Attribute) []record.Attribute {
	isID := func(a record.Attribute) bool { return a.Name == IDAttribute }
	if !slices.ContainsFunc(attributes, isID) {
		return attributes
	}
	return slices.DeleteFunc(slices.Clone(attributes), isID)
}

// IDs gives ids to the records of one call of Encode, so that a destination can
// tell a record that is sent again from an equal one. An id is stored with the
// encoded record, and so stays the same on every retry. It stays the same even
// when the record is read again, if that arrives with an IDAttribute.
type IDs struct {
	base    [16]byte // of this batch and flow
	flow    string
	event   int
	sibling uint64
}

// IDs starts the ids of a flow's records.
func (cs *Chunks) IDs(flow string) IDs {
	var space [128]byte
	sum := sha256.Sum256(append(append(space[:0], cs.Nonce[:]...), flow...))
	return IDs{base: [16]byte(sum[:]), flow: flow, event: -1}
}

// Append appends r's id: 22 letters, digits, - and _. Call it once for each record, in order.
func (ids *IDs) Append(dst []byte, r *record.Record) []byte {
	if ids.sibling++; r.Event != ids.event {
		ids.event, ids.sibling = r.Event, 0
	}
	for _, a := range r.Attributes {
		if a.Name == IDAttribute && a.Value != "" {
			var space [128]byte
			seed := binary.AppendUvarint(append(append(space[:0], ids.flow...), 0), ids.sibling)
			sum := sha256.Sum256(append(seed, a.Value...))
			return base64.RawURLEncoding.AppendEncode(dst, sum[:16])
		}
	}
	// The base is random, so counting on from it is as unique as a hash, and far cheaper.
	id := ids.base
	binary.BigEndian.PutUint64(id[8:], binary.BigEndian.Uint64(id[8:])+ids.sibling<<32+uint64(r.Event))
	return base64.RawURLEncoding.AppendEncode(dst, id[:])
}
