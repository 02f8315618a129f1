package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// Every file of the journal is a run of frames: a magic number, the payload's
// length, a checksum, and the payload. docs/journal.md gives the bytes.
const (
	frameMagic  = "\xf5SLC" // no UTF-8 text holds its first byte
	frameHeader = 12
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum covers the frame's position too, so that neither a frame quoted
// inside a record nor one left over in a reused file passes for the real one.
func checksum(position int64, payload ...[]byte) uint32 {
	sum := uint32(position) ^ uint32(position>>32) ^ 0x51ce51ce
	for _, part := range payload {
		sum = crc32.Update(sum, castagnoli, part)
	}
	return sum
}

// putHeader fills in the first frameHeader bytes of frame. The payload is the
// rest of frame, and then more.
func putHeader(frame []byte, position int64, more []byte) {
	payload := frame[frameHeader:]
	copy(frame, frameMagic)
	binary.LittleEndian.PutUint32(frame[4:], uint32(len(payload)+len(more)))
	binary.LittleEndian.PutUint32(frame[8:], checksum(position, payload, more))
}

// frameSize returns the size that the frame at the start of data claims, or 0.
func frameSize(data []byte) int {
	if len(data) < frameHeader || string(data[:4]) != frameMagic {
		return 0
	}
	return frameHeader + int(binary.LittleEndian.Uint32(data[4:]))
}

// payloadOf returns the payload of the frame at the start of data, if it is whole.
func payloadOf(data []byte, position int64) ([]byte, bool) {
	size := frameSize(data)
	if size == 0 || size > len(data) {
		return nil, false
	}
	payload := data[frameHeader:size]
	return payload, checksum(position, payload) == binary.LittleEndian.Uint32(data[8:])
}

// nextFrame returns the offset of the first whole frame in data, or its length.
func nextFrame(data []byte, position int64) int {
	for at := 0; ; at++ {
		i := bytes.Index(data[at:], []byte(frameMagic))
		if i < 0 {
			return len(data)
		}
		at += i
		if _, ok := payloadOf(data[at:], position+int64(at)); ok {
			return at
		}
	}
}

func appendBytes[T string | []byte](dst []byte, b T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
}

// fields reads the parts of a payload. After a mistake it returns zeros.
type fields struct {
	rest []byte
	err  error
}

var errMalformed = errors.New("a frame has the right checksum and the wrong layout")

func (f *fields) number() uint64 {
	v, n := binary.Uvarint(f.rest)
	if n <= 0 {
		f.rest, f.err = nil, errMalformed
		return 0
	}
	f.rest = f.rest[n:]
	return v
}

func (f *fields) take(n uint64) []byte {
	if n > uint64(len(f.rest)) {
		f.rest, f.err = nil, errMalformed
		return nil
	}
	b := f.rest[:n:n]
	f.rest = f.rest[n:]
	return b
}

func (f *fields) bytes() []byte { return f.take(f.number()) }
