package kafka

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"sluice/component"
	"sluice/record"
)

// The attributes in which the source says where a record stood. They are never sent on as headers.
const (
	keyAttribute       = "kafka.key"
	topicAttribute     = "kafka.topic"
	partitionAttribute = "kafka.partition"
	offsetAttribute    = "kafka.offset"
)

// timeHeader carries _time, in milliseconds, when the message's timestamp cannot.
const timeHeader = "sluice-time"

func reserved(name string) bool {
	switch name {
	case keyAttribute, topicAttribute, partitionAttribute, offsetAttribute, timeHeader, component.IDAttribute:
		return true
	}
	return false
}

// In the journal a message is text, so that a dead letter can be read: its id,
// its time in milliseconds, its key, the name and value of each header, and its value.
//
//	Zk3v0uXq8LwY2m1nB7c-_A1772366400000 5:alice4:zone2:eu the value
const idLength = 22

func appendTimeAndKey(dst []byte, r *record.Record, key string) []byte {
	return appendCounted(append(strconv.AppendInt(dst, r.Time.UnixMilli(), 10), ' '), key)
}

func appendHeaders(dst []byte, attributes []record.Attribute) []byte {
	for _, a := range attributes {
		if !reserved(a.Name) {
			dst = appendCounted(appendCounted(dst, a.Name), a.Value)
		}
	}
	return append(dst, ' ')
}

func appendCounted(dst []byte, text string) []byte {
	return append(append(strconv.AppendInt(dst, int64(len(text)), 10), ':'), text...)
}

var errNotAMessage = errors.New("this record was not encoded for a kafka sink")

// parseMessage fills in m, which then points into data, and reuses its headers'
// memory. It also returns the time as it is spelled there.
func parseMessage(m *kgo.Record, data []byte) (millis []byte, err error) {
	if len(data) < idLength {
		return nil, errNotAMessage
	}
	*m = kgo.Record{Headers: append(m.Headers[:0], kgo.RecordHeader{Key: component.IDAttribute, Value: data[:idLength]})}
	millis, rest, _ := bytes.Cut(data[idLength:], []byte{' '})
	n, err := strconv.ParseInt(record.Borrow(millis), 10, 64)
	m.Timestamp = time.UnixMilli(n)
	if m.Key, rest = cutCounted(rest); len(m.Key) == 0 {
		m.Key = nil // an empty key would send all such records to one partition
	}
	for len(rest) > 0 && rest[0] != ' ' {
		var name, value []byte
		name, rest = cutCounted(rest)
		value, rest = cutCounted(rest)
		m.Headers = append(m.Headers, kgo.RecordHeader{Key: record.Borrow(name), Value: value})
	}
	if err != nil || len(rest) == 0 {
		return nil, errNotAMessage
	}
	m.Value = rest[1:]
	return millis, nil
}

// cutCounted undoes appendCounted. If it cannot, nothing is left.
func cutCounted(data []byte) (text, rest []byte) {
	digits, rest, _ := bytes.Cut(data, []byte{':'})
	n, err := strconv.Atoi(record.Borrow(digits))
	if err != nil || n < 0 || n > len(rest) {
		return nil, nil
	}
	return rest[:n], rest[n:]
}

// addMessage makes an event of m. The text of its attributes lies in the batch, after the value.
func (c *consumer) addMessage(b *record.Batch, p *partition, m *kgo.Record) {
	keep := func(data string) string {
		b.Data = append(b.Data, data...)
		return record.Borrow(b.Data[len(b.Data)-len(data):])
	}
	inner, body, err := c.unwrap(&c.envelopes, m.Value)
	keep(body)
	b.Add(len(b.Data)-len(body), len(b.Data))
	start := len(b.Data)
	b.Data = strconv.AppendInt(b.Data, m.Offset, 10)
	offset := record.Borrow(b.Data[start:])
	d := record.Detail{Err: err, Attributes: append(b.NewAttributes(5+len(m.Headers)+len(inner)),
		record.Attribute{Name: topicAttribute, Value: p.topic},
		record.Attribute{Name: partitionAttribute, Value: p.numberText},
		record.Attribute{Name: offsetAttribute, Value: offset},
	)}
	if m.Key != nil {
		d.Attributes = append(d.Attributes, record.Attribute{Name: keyAttribute, Value: keep(record.Borrow(m.Key))})
	}
	for _, h := range inner {
		if !reserved(h.Name) {
			d.Attributes = append(d.Attributes, record.Attribute{Name: keep(h.Name), Value: keep(h.Value)})
		}
	}
	millis, id := m.Timestamp.UnixMilli(), ""
	for _, h := range m.Headers {
		switch {
		case h.Key == component.IDAttribute:
			id = keep(record.Borrow(h.Value))
		case h.Key == timeHeader:
			if n, err := strconv.ParseInt(record.Borrow(h.Value), 10, 64); err == nil {
				millis = n
			}
		case !reserved(h.Key) && !slices.ContainsFunc(inner, func(a record.Attribute) bool { return a.Name == h.Key }):
			d.Attributes = append(d.Attributes, record.Attribute{Name: keep(h.Key), Value: keep(record.Borrow(h.Value))})
		}
	}
	if id == "" {
		// The timestamp tells this message from one that had its place in a deleted topic, or has it in another cluster.
		start = len(b.Data)
		b.Data = append(append(append(append(b.Data, p.label...), '/'), offset...), '@')
		b.Data = strconv.AppendInt(b.Data, m.Timestamp.UnixMilli(), 10)
		id = record.Borrow(b.Data[start:])
	}
	d.Attributes = append(d.Attributes, record.Attribute{Name: component.IDAttribute, Value: id})
	if millis != -1 { // which means none
		d.Time = time.UnixMilli(millis).UTC()
	}
	b.Describe(d)
}
