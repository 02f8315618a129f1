package avro

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"sluice/component"
	"sluice/internal/flumeevent"
)

// To forget a sender risks a repeat, and never a loss.
const (
	maxSenders = 16384
	senderLife = 7 * 24 * time.Hour
)

// mark is how far a sender's records are stored. It is a position of the source, under the sender's id.
type mark struct {
	next position
	seen int64 // Unix seconds
}

func (m mark) marshal() []byte {
	return binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(nil, m.next.mark), m.next.index), m.seen)
}

func parseMark(data []byte) mark {
	d := flumeevent.Decoder{Rest: data}
	return mark{position{d.Long(), d.Long()}, d.Long()}
}

// Describe implements component.Describer.
func (*source) Describe(sender string, value []byte) string {
	return fmt.Sprintf("sender %q, last heard %s", sender, time.Unix(parseMark(value).seen, 0).UTC().Format(time.RFC3339))
}

// marks is the high-water marks of all senders. Its lock is held from a look at a
// mark until the records are emitted, as a sender that has given up on a
// connection sends the same records on a new one while the old is still being read.
type marks struct {
	sync.Mutex
	emitted map[string]mark
	moved   map[string]mark // by the batch that is being filled
}

func loadMarks(positions component.Notes) *marks {
	m := &marks{emitted: map[string]mark{}, moved: map[string]mark{}}
	for sender, value := range positions {
		m.emitted[sender] = parseMark(value)
	}
	return m
}

// next returns the first position of a sender's that is not stored.
func (m *marks) next(sender []byte) position {
	if moved, ok := m.moved[string(sender)]; ok {
		return moved.next
	}
	return m.emitted[string(sender)].next
}

func (m *marks) move(sender []byte, next position, now time.Time) {
	if m.next(sender).before(next) {
		m.moved[string(sender)] = mark{next, now.Unix()}
	}
}

// commit gives emit the marks that have moved, and keeps them if it takes them.
// The arrival of a new sender is when old ones are forgotten.
func (m *marks) commit(now time.Time, emit func(component.Notes) error) error {
	defer clear(m.moved)
	changes, arrivals := component.Notes{}, 0
	for sender, moved := range m.moved {
		changes[sender] = moved.marshal()
		if _, ok := m.emitted[sender]; !ok {
			arrivals++
		}
	}
	if arrivals > 0 {
		for _, sender := range m.stale(now, arrivals) {
			changes[sender] = nil
		}
	}
	if err := emit(changes); err != nil {
		return err
	}
	for sender, value := range changes {
		if m.emitted[sender] = m.moved[sender]; value == nil {
			delete(m.emitted, sender)
		}
	}
	return nil
}

// stale returns the senders that have expired, or that must make room for arrivals.
func (m *marks) stale(now time.Time, arrivals int) []string {
	quiet := slices.DeleteFunc(slices.Collect(maps.Keys(m.emitted)), func(sender string) bool { return m.moved[sender] != mark{} })
	slices.SortFunc(quiet, func(a, b string) int { return cmp.Compare(m.emitted[a].seen, m.emitted[b].seen) })
	n, excess := 0, len(m.emitted)+arrivals-maxSenders
	for n < len(quiet) && (n < excess || m.emitted[quiet[n]].seen < now.Add(-senderLife).Unix()) {
		n++
	}
	return quiet[:n]
}
