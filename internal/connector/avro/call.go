package avro

import (
	"encoding/binary"
	"errors"
	"fmt"

	"sluice/internal/flumeevent"
)

// What a call returns.
const statusOK, statusFailed = 0, 1

// call is a request that has been checked to its end. It points into its frame.
type call struct {
	ping   bool   // it only carries the handshake
	batch  bool   // events is an array, not one event
	events []byte // still encoded
	more   bool   // the sender waits for no reply before its next call
	runs   []byte // from a Sluice: where the events stand in its queue
}

// A stamp is a call's metadata between Sluices: a byte that is 1 for more, and then runs.
//
// A run is events that follow each other in one chunk of the sender's queue.
type run struct {
	sender []byte
	first  position
	count  int64
}

// position is a record's place in a sink's queue.
type position struct{ mark, index int64 }

func (p position) before(q position) bool {
	return p.mark < q.mark || p.mark == q.mark && p.index < q.index
}

const (
	senderLength = 32
	maxRunSize   = senderLength + 3*binary.MaxVarintLen64
)

func appendRun(dst []byte, sender [senderLength]byte, first position, count int) []byte {
	dst = binary.AppendVarint(binary.AppendVarint(append(dst, sender[:]...), first.mark), first.index)
	return flumeevent.AppendLong(dst, count)
}

func readRun(d *flumeevent.Decoder) run {
	return run{d.Fixed(senderLength), position{d.Long(), d.Long()}, d.Long()}
}

// readCall reads all that follows the handshake in a request.
func readCall(d *flumeevent.Decoder) (c call, err error) {
	if stamp := readMeta(d); len(stamp) > 0 {
		c.more, c.runs = stamp[0] == 1, stamp[1:]
	}
	name, count := d.Bytes(), int64(0)
	switch c.events = d.Rest; string(name) {
	case "":
		return call{ping: true}, d.Err
	case "append":
		d.Event()
		count = 1
	case "appendBatch":
		c.batch = true
		for range d.Items {
			d.Event()
			count++
		}
	default:
		return c, fmt.Errorf("Flume's protocol has no message %.40q", name) //nolint:staticcheck // a name
	}
	if err := d.End(); err != nil || len(c.runs) == 0 {
		return c, err
	}
	for runs := (flumeevent.Decoder{Rest: c.runs}); len(runs.Rest) > 0; {
		r := readRun(&runs)
		if r.count < 1 || r.count > count {
			return c, errStamp
		}
		count -= r.count
	}
	if count != 0 {
		return c, errStamp
	}
	return c, nil
}

var errStamp = errors.New("its metadata does not match its events")

// each yields the call's events.
func (c call) each(yield func(flumeevent.Event) bool) {
	d := flumeevent.Decoder{Rest: c.events}
	if !c.batch {
		yield(d.Event())
		return
	}
	for range d.Items {
		if !yield(d.Event()) {
			return
		}
	}
}

// appendReply appends no metadata, no error, and a status.
func appendReply(dst []byte, status int) []byte {
	return flumeevent.AppendLong(append(dst, 0, 0), status)
}

var errFailed = errors.New("the receiver answered FAILED: it is full, or batch.count is above its channel's transactionCapacity")

// readReply returns nil for OK.
func readReply(data []byte) error {
	d := &flumeevent.Decoder{Rest: data}
	readMeta(d)
	if isError := d.Long() != 0; isError {
		d.Long() // the union's branch
		return fmt.Errorf("the receiver answered with an error: %.300q", d.Bytes())
	}
	if status := d.Long(); d.Err != nil {
		return errNotRPC
	} else if status != statusOK {
		return errFailed
	}
	return nil
}
