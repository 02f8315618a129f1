package socket

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"sluice/internal/sender"
	"sluice/internal/vfs"
	"sluice/record"
)

const (
	// TLS 1.3 refuses a client's certificate only after the handshake, and never
	// says that it has accepted one. This is how long a refusal is waited for.
	verdictTime = time.Second

	confirmPace     = 2 * time.Millisecond
	looksPerTimeout = 16
)

// stream is the sender.Destination of a TCP connection. The receiver never
// answers, so the most that can be known is that its host has acknowledged
// every byte, and that it had not closed the connection by then.
type stream struct {
	*sink
	tcp         *net.TCPConn // nil until there is something to send
	conn        net.Conn     // tcp, or TLS over it
	alive       context.Context
	unconfirmed bool
	buf         []byte
}

var errHungUp = errors.New("the receiver closed the connection")

func (s *stream) connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.Server)
	if err != nil {
		return err
	}
	s.tcp, s.conn = conn.(*net.TCPConn), conn
	alive, died := context.WithCancelCause(context.Background())
	s.alive = alive
	asked, err := s.handshake(ctx)
	if err != nil {
		died(err)
		return fmt.Errorf("%s: %w", s.Server, err)
	}
	// Only a reader learns that the other end has gone: the first write after that succeeds.
	go func(conn net.Conn) {
		_, err := io.Copy(io.Discard, conn)
		died(fmt.Errorf("%s: %w", s.Server, cmp.Or(err, errHungUp)))
	}(s.conn)
	if asked {
		select {
		case <-alive.Done():
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(verdictTime, s.Timeout/2)):
		}
	}
	return context.Cause(alive)
}

// handshake reports whether the receiver asked for a certificate.
func (s *stream) handshake(ctx context.Context) (asked bool, err error) {
	if s.tls == nil {
		return false, nil
	}
	config := s.tls.Clone()
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		if asked = true; s.tls.GetClientCertificate == nil {
			return new(tls.Certificate), nil
		}
		return s.tls.GetClientCertificate(request)
	}
	secured := tls.Client(s.tcp, config)
	s.conn = secured
	err = secured.HandshakeContext(ctx)
	return asked, err
}

func (s *stream) Send(ctx context.Context, b sender.Batch) error {
	// A receiver may close a connection that is idle. That is no outage.
	if s.tcp == nil || s.alive.Err() != nil && !s.unconfirmed {
		s.Close()
		if err := s.connect(ctx); err != nil {
			return err
		}
	}
	if err := context.Cause(s.alive); err != nil {
		return err
	}
	s.buf, s.unconfirmed = s.buf[:0], true
	for _, message := range b.Records {
		s.buf = s.frame(s.buf, record.Borrow(message))
	}
	ctx, cancel := s.whileMoving(ctx)
	defer cancel()
	defer interrupt(ctx, s.conn)()
	_, err := s.conn.Write(s.buf)
	if err != nil {
		s.Close() // it may have ended inside a frame
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// whileMoving returns a context that ends once the receiver has taken nothing for
// the timeout. It asks the kernel, which wakes a writer only when much is free.
func (s *stream) whileMoving(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func(tcp *net.TCPConn) {
		for last, still := -1, 0; still < looksPerTimeout; still++ {
			select {
			case <-ctx.Done():
				return
			case <-time.After(s.Timeout / looksPerTimeout):
			}
			if left, err := unacknowledged(tcp); err == nil && left != last {
				last, still = left, -1
			}
		}
		cancel(fmt.Errorf("%s has taken nothing for %s: %w", s.Server, s.Timeout, context.DeadlineExceeded))
	}(s.tcp)
	return ctx, func() { cancel(nil) }
}

// Confirm implements sender.Confirmer.
func (s *stream) Confirm(ctx context.Context) error {
	if !s.unconfirmed {
		return nil
	}
	ctx, cancel := s.whileMoving(ctx)
	defer cancel()
	for s.unconfirmed {
		left, err := unacknowledged(s.tcp)
		if err = cmp.Or(context.Cause(s.alive), err); err != nil {
			return err
		}
		if s.unconfirmed = left > 0; s.unconfirmed {
			select {
			case <-time.After(confirmPace):
			case <-ctx.Done():
				return fmt.Errorf("the last %d bytes are not acknowledged: %w", left, context.Cause(ctx))
			}
		}
	}
	return nil
}

func (s *stream) Close() {
	if s.unconfirmed {
		_ = s.tcp.SetLinger(0) // all of it will be sent again, so the kernel need not go on trying
	}
	vfs.Release(s.conn)
}
