package flumeevent

import (
	"encoding/binary"
	"errors"
)

var (
	errCut    = errors.New("it ends inside a value")
	errLength = errors.New("it has a length that is negative or runs past its end")
)

// Decoder reads Avro's binary encoding without copying or allocating. After the
// first mistake every read returns zero, so a caller checks Err once, at the end.
type Decoder struct {
	Rest []byte
	Err  error
}

// Fail records a mistake, unless there is an earlier one.
func (d *Decoder) Fail(err error) {
	if d.Rest = nil; d.Err == nil {
		d.Err = err
	}
}

// Long reads a number, or the index of an enum or a union.
func (d *Decoder) Long() int64 {
	n, size := binary.Varint(d.Rest)
	if size <= 0 {
		d.Fail(errCut)
		return 0
	}
	d.Rest = d.Rest[size:]
	return n
}

// Fixed reads n bytes.
func (d *Decoder) Fixed(n int64) []byte {
	if n < 0 || n > int64(len(d.Rest)) {
		d.Fail(errLength)
		return nil
	}
	data := d.Rest[:n:n]
	d.Rest = d.Rest[n:]
	return data
}

// Bytes reads bytes or a string.
func (d *Decoder) Bytes() []byte { return d.Fixed(d.Long()) }

// Items yields once for each item of an array or entry of a map, which the caller reads.
func (d *Decoder) Items(yield func() bool) {
	for n := d.block(); n > 0; n = d.block() {
		for ; n > 0; n-- {
			if d.Err != nil || !yield() {
				return
			}
		}
	}
}

func (d *Decoder) block() int64 {
	n := d.Long()
	if n < 0 { // then the block's size in bytes follows
		n = -n
		d.Long()
	}
	if n < 0 || n > int64(len(d.Rest)) {
		d.Fail(errLength)
		return 0
	}
	return n
}

// End returns the first mistake, and counts unread bytes as one.
func (d *Decoder) End() error {
	if len(d.Rest) > 0 {
		d.Fail(errors.New("more bytes follow its end"))
	}
	return d.Err
}

// AppendLong appends a number.
func AppendLong(dst []byte, n int) []byte { return binary.AppendVarint(dst, int64(n)) }

// AppendBytes appends bytes or a string.
func AppendBytes[T string | []byte](dst []byte, data T) []byte {
	return append(AppendLong(dst, len(data)), data...)
}
