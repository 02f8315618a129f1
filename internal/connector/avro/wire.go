// Package avro is the source and sink flume_avro: Flume's protocol over Avro RPC,
// in the framing of Avro's Netty transport.
package avro

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/klauspost/compress/zlib"
)

// Packing is the option that both ends must agree on.
type Packing struct {
	Compression string `option:"compression" choices:"none,deflate" help:"It must be the same at both ends."`
}

func (o Packing) deflates() bool { return o.Compression == "deflate" }

const (
	// Java cuts a frame into buffers of about 8 KB.
	maxBuffers = 1 << 20

	// A frame's memory grows by this much at a time, as its bytes arrive.
	readStep = 64 << 10

	frameHead = 12
)

var errNotRPC = errors.New("this is not Avro RPC; do both ends have the same compression and tls?")

// readFrame appends the buffers of the next frame to dst, joined. Before each
// buffer it shows admit the frame's size so far, which may refuse it. It returns
// io.EOF only between frames.
func readFrame(r *bufio.Reader, dst []byte, admit func(size int64) error) (serial uint32, _ []byte, err error) {
	if _, err := r.Peek(1); err != nil {
		if errors.Is(err, io.ErrUnexpectedEOF) { // few senders end their zlib or TLS stream
			err = io.EOF
		}
		return 0, dst, err
	}
	word := func() (n uint32) {
		var data []byte
		if err == nil {
			data, err = r.Peek(4)
		}
		if err == nil {
			n = binary.BigEndian.Uint32(data)
			_, err = r.Discard(4)
		}
		return n
	}
	serial, buffers := word(), word()
	if err == nil && (buffers == 0 || buffers > maxBuffers) {
		err = errNotRPC
	}
	for size := int64(0); buffers > 0 && err == nil; buffers-- {
		left := int64(word())
		if size += left; err == nil {
			err = admit(size)
		}
		for ; left > 0 && err == nil; left -= readStep {
			have, step := len(dst), int(min(left, readStep))
			dst = slices.Grow(dst, step)[:have+step]
			_, err = io.ReadFull(r, dst[have:])
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the connection ended inside a frame")
	}
	return serial, dst, err
}

// beginFrame starts a frame of one buffer. Once its content is appended, endFrame gets all of it.
func beginFrame(dst []byte, serial uint32) []byte {
	return append(binary.BigEndian.AppendUint32(dst, serial), 0, 0, 0, 1, 0, 0, 0, 0)
}

func endFrame(frame []byte) {
	binary.BigEndian.PutUint32(frame[frameHead-4:], uint32(len(frame)-frameHead))
}

// deflated is a connection with one zlib stream in each direction, flushed at each write.
type deflated struct {
	net.Conn
	r   io.Reader
	w   *zlib.Writer
	out *bufio.Writer
}

// deflate packs at a zlib level. Replies are too short to be worth a compressor's memory.
func deflate(conn net.Conn, level int) net.Conn {
	d := &deflated{Conn: conn, out: bufio.NewWriterSize(conn, 16<<10)}
	d.w, _ = zlib.NewWriterLevel(d.out, level) // the levels are constants
	return d
}

func (d *deflated) Read(p []byte) (int, error) {
	if d.r == nil { // making it waits for the stream's first bytes
		r, err := zlib.NewReader(d.Conn)
		if errors.Is(err, zlib.ErrHeader) {
			return 0, fmt.Errorf("%w: %w", err, errNotRPC)
		} else if err != nil {
			return 0, err
		}
		d.r = r
	}
	return d.r.Read(p)
}

func (d *deflated) Write(p []byte) (int, error) {
	n, err := d.w.Write(p)
	if err == nil {
		err = d.w.Flush()
	}
	if err == nil {
		err = d.out.Flush()
	}
	return n, err
}
