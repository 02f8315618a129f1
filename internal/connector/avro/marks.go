package avro

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"sluice/component"
	"sluice/internal/flumeevent"
)

// To forget a sender risks a repeat, and never a loss.
const (
	maxSenders = 4096
	senderLife = 7 * 24 * time.Hour
)

// mark says which of a sender's records are stored. It is a position of the source, under the sender's id.
type mark struct {
	stored ranges
	seen   int64 // Unix seconds
}

func (m *mark) marshal() []byte {
	data, last := binary.AppendVarint(nil, m.seen), int64(0)
	for _, r := range m.stored {
		data, last = binary.AppendVarint(binary.AppendVarint(data, r.from-last), r.to-r.from), r.to
	}
	return data
}

func parseMark(data []byte) *mark {
	d := flumeevent.Decoder{Rest: data}
	m := &mark{seen: d.Long()}
	for last := int64(0); len(d.Rest) > 0; {
		from := last + d.Long()
		last = from + d.Long()
		m.stored = append(m.stored, interval{from, last})
	}
	return m
}

// Describe implements component.Describer.
func (*source) Describe(sender string, value []byte) string {
	return fmt.Sprintf("sender %q, last heard %s", sender, time.Unix(parseMark(value).seen, 0).UTC().Format(time.RFC3339))
}

// marks is those of all senders. Its lock is held from a look at a
// mark until the records are emitted, as a sender that has given up on a
// connection sends the same records on a new one while the old is still being read.
type marks struct {
	sync.Mutex
	emitted map[string]*mark
	moved   map[string]*mark // by the batch that is being filled
}

func loadMarks(positions component.Notes) *marks {
	m := &marks{emitted: map[string]*mark{}, moved: map[string]*mark{}}
	for sender, value := range positions {
		m.emitted[sender] = parseMark(value)
	}
	return m
}

// of returns a sender's numbers, to add to until the next commit.
func (m *marks) of(sender string) *ranges {
	moved := m.moved[sender]
	if moved == nil {
		moved = new(mark)
		if old := m.emitted[sender]; old != nil {
			moved.stored = slices.Clone(old.stored)
		}
		m.moved[strings.Clone(sender)] = moved
	}
	return &moved.stored
}

// commit gives emit the marks that have moved, and keeps them if it takes them.
// The arrival of a new sender is when old ones are forgotten.
func (m *marks) commit(now time.Time, emit func(component.Notes) error) error {
	defer clear(m.moved)
	changes, arrivals := component.Notes{}, 0
	for sender, moved := range m.moved {
		moved.seen = now.Unix()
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
	quiet := slices.DeleteFunc(slices.Collect(maps.Keys(m.emitted)), func(sender string) bool { return m.moved[sender] != nil })
	slices.SortFunc(quiet, func(a, b string) int { return cmp.Compare(m.emitted[a].seen, m.emitted[b].seen) })
	n, excess := 0, len(m.emitted)+arrivals-maxSenders
	for n < len(quiet) && (n < excess || m.emitted[quiet[n]].seen < now.Add(-senderLife).Unix()) {
		n++
	}
	return quiet[:n]
}
