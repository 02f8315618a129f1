package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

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
	runs   []byte // from a Sluice: the numbers of the events
}

// A stamp is a call's metadata between Sluices: a byte that is 1 for more, and then runs.
//
// A run is events to which one sender gave consecutive numbers.
type run struct {
	sender       string
	first, count int64
}

const (
	senderLength = 26
	maxRunSize   = senderLength + 2*binary.MaxVarintLen64
	maxNumber    = 1 << 62
)

func appendRun(dst []byte, r run) []byte {
	return binary.AppendVarint(binary.AppendVarint(append(dst, r.sender...), r.first), r.count)
}

// readRun returns a run that points into the input.
func readRun(d *flumeevent.Decoder) run {
	sender := d.Fixed(senderLength)
	return run{unsafe.String(unsafe.SliceData(sender), len(sender)), d.Long(), d.Long()}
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
		if r.count < 1 || r.count > count || r.first < 0 || r.first > maxNumber {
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
