package kafka

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The keys of the source's notes.
const (
	memberPrefix   = "member "   // and the group
	positionPrefix = "position " // and topic/partition, a space, and the group
)

type partitionKey struct {
	topic  string
	number int32
}

// partition is one spell of owning a partition. If the group takes it away and
// gives it back, that is another.
type partition struct {
	partitionKey
	numberText, label string
	note              string // the key of its position
	position
	end      int64 // with Once: where it ended when it was assigned
	closed   bool  // no more of it is emitted
	released bool  // nor is it committed
}

func newPartition(key partitionKey, group string) *partition {
	p := &partition{partitionKey: key, numberText: strconv.Itoa(int(key.number))}
	p.label = key.topic + "/" + p.numberText
	p.note = positionPrefix + p.label + " " + group
	return p
}

// position is what the journal holds of a partition. Negative offsets are not known.
type position struct {
	TopicID   string `json:"topic_id"`  // empty before Kafka 2.8
	Next      int64  `json:"next"`      // all before it is in the journal
	Epoch     int32  `json:"epoch"`     // the leader's, of the last record; by it the client notices truncation
	Committed int64  `json:"committed"` // the group's offset, as last known
}

func topicID(id [16]byte) string {
	if id == [16]byte{} {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(id[:]) // as Kafka's tools show it
}

func (p position) marshal() []byte {
	data, _ := json.Marshal(p) // it is only text and numbers
	return data
}

// resume settles where to read on from, given the group's offset and the stored position, if any.
func resume(topicID string, group kgo.EpochOffset, stored []byte) position {
	p := position{TopicID: topicID, Next: group.Offset, Epoch: group.Epoch, Committed: group.Offset}
	var own position
	switch {
	case json.Unmarshal(stored, &own) != nil:
	case own.TopicID != topicID: // the topic was deleted and made again
	case group.Offset < 0 && topicID == "": // it may have been, since that deletes the group's offsets
	case group.Offset >= 0 && group.Offset < own.Committed: // someone has moved the group back
	case own.Next > group.Offset:
		p.Next, p.Epoch = own.Next, own.Epoch
	}
	return p
}

// Describe implements component.Describer.
func (*source) Describe(key string, value []byte) string {
	var p position
	name, ok := strings.CutPrefix(key, positionPrefix)
	if !ok || json.Unmarshal(value, &p) != nil {
		return ""
	}
	label, group, _ := strings.Cut(name, " ")
	return fmt.Sprintf("%s: read up to offset %d, in group %s", label, p.Next, group)
}
