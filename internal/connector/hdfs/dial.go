package hdfs

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"time"

	"sluice/internal/vfs"
)

// dialer makes the native client's connections. The library's calls take no
// context and several set no deadline, so both are enforced here, beneath it.
type dialer struct {
	ctx     context.Context
	timeout time.Duration
	sasl    bool // the first reply is a namenode's offer of ways to log in
}

func (d dialer) dial(_ context.Context, network, address string) (net.Conn, error) {
	raw, err := (&net.Dialer{Timeout: d.timeout}).DialContext(d.ctx, network, address)
	if err != nil {
		return nil, err
	}
	c := &conn{raw, d.timeout, context.AfterFunc(d.ctx, func() { vfs.Release(raw) })}
	if d.sasl {
		return &offerCheck{conn: c}, nil
	}
	return c, nil
}

// conn gives each read and each write the whole timeout.
type conn struct {
	net.Conn
	timeout time.Duration
	unwatch func() bool
}

func (c *conn) SetDeadline(time.Time) error { return nil }

func (c *conn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(c.timeout)) // the read meets the same error
	n, err := c.Conn.Read(p)
	// Every message says where it ends, and the library would take this for the end of a block.
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s closed the connection", c.RemoteAddr())
	}
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(c.timeout)) // the write meets the same error
	return c.Conn.Write(p)
}

func (c *conn) Close() error {
	c.unwatch()
	return c.Conn.Close()
}

// offerCheck ends a connection whose namenode asks for privacy or integrity
// although the configuration here does not. The library would agree to it, and
// then send its requests in the clear.
type offerCheck struct {
	*conn
	offer *bytes.Reader // what the library has yet to read of it
}

const maxOffer = 64 << 10

func (c *offerCheck) Read(p []byte) (int, error) {
	if c.offer == nil {
		offer, err := readOffer(c.conn)
		if err != nil {
			return 0, err
		}
		c.offer = bytes.NewReader(offer)
	}
	if c.offer.Len() > 0 {
		return c.offer.Read(p)
	}
	return c.conn.Read(p)
}

func readOffer(r io.Reader) ([]byte, error) {
	offer := make([]byte, 4)
	if _, err := io.ReadFull(r, offer); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(offer)
	if size > maxOffer {
		return nil, errors.New("this port is not a namenode's RPC port")
	}
	offer = append(offer, make([]byte, size)...)
	if _, err := io.ReadFull(r, offer[4:]); err != nil {
		return nil, err
	}
	// The offer holds a DIGEST-MD5 challenge, in text, which lists the levels.
	levels := regexp.MustCompile(`qop="[^"]*"`).Find(offer)
	for _, level := range [][2]string{{"auth-conf", "privacy"}, {"auth-int", "integrity"}} {
		if bytes.Contains(levels, []byte(level[0])) {
			return nil, fmt.Errorf("%s; set conf_dir to the cluster's own configuration, or write swebhdfs://HOST:PORT/", needsTLS(level[1]))
		}
	}
	return offer, nil
}
