package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"time"

	"sluice/internal/vfs"
)

// TLS returns the server's settings, or nil if it does not speak TLS.
func (s *Server) TLS() *tls.Config { return s.tls }

// Answer is Serve for protocols in which the server replies. Once ctx ends, reads
// fail but writes go on, so that what was stored can still be acknowledged.
// The connections are bare: talk adds Server.TLS where its protocol has it.
func (l *Listener) Answer(ctx context.Context, talk func(net.Conn) error) {
	l.each(ctx, func(conn net.Conn) error {
		if secured, ok := conn.(*tls.Conn); ok {
			conn = secured.NetConn()
		}
		defer vfs.Release(conn)
		defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })() // it may be closed already
		if err := talk(&dialogue{conn, l, ctx}); ctx.Err() == nil {
			return err
		}
		return nil
	})
}

// dialogue is a connection that silence ends only when its place is needed.
type dialogue struct {
	net.Conn
	listener *Listener
	ctx      context.Context
}

func (d *dialogue) deadline() time.Time { return time.Now().Add(d.listener.server.options.IdleTimeout) }

func (d *dialogue) Read(p []byte) (int, error) {
	for {
		// In this order, so that the deadline which ends the read is not overwritten.
		if err := errors.Join(d.SetReadDeadline(d.deadline()), d.ctx.Err()); err != nil {
			return 0, err
		}
		if n, err := d.Conn.Read(p); !errors.Is(err, os.ErrDeadlineExceeded) || d.listener.isFull() {
			return n, err
		}
	}
}

func (d *dialogue) Write(p []byte) (int, error) {
	if err := d.SetWriteDeadline(d.deadline()); err != nil {
		return 0, err
	}
	return d.Conn.Write(p)
}
