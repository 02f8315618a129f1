package avro

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/klauspost/compress/zlib"

	"sluice/internal/vfs"
)

const (
	maxReply = 1 << 20

	// On logs this packs nearly as well as Flume's 6, in far less time.
	deflateLevel = 3
)

// client is the sink's side of one connection, after the handshake.
type client struct {
	tcp, conn net.Conn
	r         *bufio.Reader
	timeout   time.Duration
	limit     int // the largest request that the receiver takes if it is a Sluice, else 0

	out            []byte // frames that are not yet written
	reply          []byte
	sent, answered uint32 // serials
}

// layering is one way to secure a connection. Versions of Flume differ in which they take.
type layering struct {
	tlsInside bool // deflate packs the encrypted bytes
	tls13     bool // the second choice, because Flume 1.9 offers it and then garbles it
}

func (s *sink) possibleLayerings() []layering {
	switch {
	case s.tls == nil:
		return []layering{{}}
	case s.deflates():
		return []layering{{}, {tlsInside: true}, {tls13: true}, {tlsInside: true, tls13: true}}
	}
	return []layering{{}, {tls13: true}}
}

// connect tries each layering, starting with the one that worked last.
func (s *sink) connect(ctx context.Context) (*client, error) {
	var all error
	for i, l := range s.layerings {
		c, reached, err := s.dial(ctx, l)
		switch {
		case err == nil:
			s.layerings[0], s.layerings[i] = l, s.layerings[0]
			return c, nil
		case !reached:
			return nil, err
		case all == nil:
			all = fmt.Errorf("%s: no handshake: %w", s.Server, err)
		case !strings.Contains(all.Error(), err.Error()):
			all = fmt.Errorf("%w; tried another way: %w", all, err)
		}
	}
	return nil, all
}

func (s *sink) dial(ctx context.Context, l layering) (c *client, reached bool, err error) {
	tcp, err := (&net.Dialer{Timeout: s.Timeout}).DialContext(ctx, "tcp", s.Server)
	if err != nil {
		return nil, false, err
	}
	c = &client{tcp: tcp, conn: tcp, timeout: s.Timeout}
	if l.tlsInside {
		c.conn = deflate(c.conn, zlib.NoCompression) // what is encrypted does not shrink
	}
	if s.tls != nil {
		config := s.tls
		if !l.tls13 {
			config = upToTLS12(config)
		}
		c.conn = tls.Client(c.conn, config)
	}
	if s.deflates() && !l.tlsInside {
		c.conn = deflate(c.conn, deflateLevel)
	}
	c.r = bufio.NewReader(c.conn)
	defer context.AfterFunc(ctx, c.close)()
	if err = c.greet(); err != nil {
		c.close()
		if errors.Is(err, errHungUp) {
			err = fmt.Errorf("%w; do both ends have the same compression and tls?", err)
		}
		return nil, true, err
	}
	return c, true, nil
}

func (c *client) close() { vfs.Release(c.tcp) }

func (c *client) greet() error {
	c.out = appendGreeting(c.begin())
	endFrame(c.out)
	if err := c.flush(); err != nil {
		return err
	}
	reply, err := c.receive()
	if err == nil {
		c.limit, err = readWelcome(reply)
	}
	return err
}

// begin returns out with the start of the next frame.
func (c *client) begin() []byte {
	c.sent++
	return beginFrame(c.out, c.sent)
}

func (c *client) flush() error {
	err := c.tcp.SetDeadline(time.Now().Add(c.timeout))
	if err == nil {
		_, err = c.conn.Write(c.out)
	}
	if c.out = c.out[:0]; cap(c.out) > largeRequest {
		c.out = nil
	}
	return err
}

var errHungUp = errors.New("the receiver closed the connection")

// receive returns the next reply. Only a Sluice is sent several calls at once, and it answers in order.
func (c *client) receive() (_ []byte, err error) {
	if c.r.Buffered() == 0 {
		if err := c.tcp.SetDeadline(time.Now().Add(c.timeout)); err != nil {
			return nil, err
		}
	}
	var serial uint32
	serial, c.reply, err = readFrame(c.r, c.reply[:0], func(size int64) error {
		if size > maxReply {
			return errNotRPC
		}
		return nil
	})
	if c.answered++; errors.Is(err, io.EOF) {
		err = errHungUp
	} else if err == nil && serial != c.answered {
		err = errNotRPC
	}
	return c.reply, err
}
