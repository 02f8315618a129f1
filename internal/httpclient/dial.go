package httpclient

import (
	"bytes"
	"context"
	"io"
	"net"
	"time"
)

func dialer(timeout time.Duration) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return wholeWriter{conn}, nil
	}
}

// wholeWriter sends a body that is in memory with one write. Left to itself, the
// transport copies it through a buffer of 32 KB, with a system call for each.
type wholeWriter struct{ net.Conn }

func (c wholeWriter) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		if body, ok := limited.R.(*bytes.Reader); ok && int64(body.Len()) == limited.N {
			limited.N = 0
			return body.WriteTo(c.Conn)
		}
	}
	return io.Copy(c.Conn, r)
}
