package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"sluice/internal/vfs"
)

const (
	handshakeTimeout = 30 * time.Second

	// A connection that we hang up on is read until it has been quiet for the
	// one, or at most for the other.
	drainQuiet = 200 * time.Millisecond
	drainLimit = 3 * time.Second
)

// Listener is a net.Listener that keeps to max_connections, and adds TLS.
type Listener struct {
	*net.TCPListener
	server *Server
	slots  chan struct{}
	closed chan struct{}
	once   sync.Once

	full, clients Complaints
}

// Listen takes the address. The caller closes the listener, or passes that on to Serve.
func (s *Server) Listen(ctx context.Context, log *slog.Logger) (*Listener, error) {
	tcp, err := new(net.ListenConfig).Listen(ctx, "tcp", s.options.Listen)
	if err != nil {
		return nil, err
	}
	return &Listener{
		TCPListener: tcp.(*net.TCPListener), server: s, slots: make(chan struct{}, s.options.MaxConnections),
		closed: make(chan struct{}), full: Complaints{Log: log}, clients: Complaints{Log: log},
	}, nil
}

func (l *Listener) isFull() bool { return len(l.slots) == cap(l.slots) }

// Accept implements net.Listener.
func (l *Listener) Accept() (net.Conn, error) {
	tcp, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	if l.isFull() {
		l.full.Warn("max_connections is reached, so new connections wait", "max_connections", cap(l.slots))
	}
	select {
	case l.slots <- struct{}{}:
	case <-l.closed:
		return nil, errors.Join(net.ErrClosed, tcp.Close())
	}
	conn := &slotConn{tcp, sync.OnceFunc(func() { <-l.slots })}
	if l.server.tls != nil {
		return tls.Server(conn, l.server.tls), nil
	}
	return conn, nil
}

// Close implements net.Listener.
func (l *Listener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return l.TCPListener.Close()
}

type slotConn struct {
	*net.TCPConn
	release func()
}

func (c *slotConn) Close() error {
	defer c.release()
	return c.TCPConn.Close()
}

// Serve has read take each connection to its end, for protocols in which the
// server never answers. Such a sender cannot know what arrived, so once ctx
// ends, each connection still yields what was sent on it. Serve returns when all have.
func (l *Listener) Serve(ctx context.Context, read func(r io.Reader, from net.Addr) error) {
	l.each(ctx, func(conn net.Conn) error { return l.serve(ctx, conn, read) })
}

// each hands every connection to take until ctx ends, and then waits for them all.
func (l *Listener) each(ctx context.Context, take func(net.Conn) error) {
	var readers sync.WaitGroup
	defer readers.Wait()
	defer vfs.Release(l)
	// Connections that the kernel has accepted for us may hold messages too.
	defer context.AfterFunc(ctx, func() { _ = l.SetDeadline(time.Now().Add(drainQuiet)) })()
	for {
		conn, err := l.Accept()
		switch {
		case err == nil:
			readers.Go(func() {
				if err := take(conn); err != nil {
					l.clients.Warn("closed a connection", "peer", conn.RemoteAddr().String(), "error", err)
				}
			})
		case ctx.Err() != nil:
			return
		default: // most likely out of file handles, which is no reason to drop the other senders
			l.full.Warn("cannot accept a connection", "error", err)
			time.Sleep(drainQuiet)
		}
	}
}

func (l *Listener) serve(ctx context.Context, conn net.Conn, read func(io.Reader, net.Addr) error) error {
	defer vfs.Release(conn)
	if secured, ok := conn.(*tls.Conn); ok {
		ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
		defer cancel()
		if err := secured.HandshakeContext(ctx); errors.Is(err, io.EOF) {
			return nil // a load balancer's check
		} else if err != nil {
			return err
		}
	}
	s := &stream{conn: conn, listener: l}
	defer context.AfterFunc(ctx, s.hangUp)()
	return read(s, conn.RemoteAddr())
}

// stream reads a connection. Closing one loses the next message of a sender
// that does not look before it writes, so silence ends it only when its place is needed.
type stream struct {
	conn     net.Conn
	listener *Listener
	hungUp   atomic.Pointer[time.Time]
}

var errStillSending = errors.New("it went on sending after it was told to stop")

// hangUp tells the sender to stop, and wakes Read to take what is on its way.
func (s *stream) hangUp() {
	if !s.hungUp.CompareAndSwap(nil, new(time.Now())) {
		return
	}
	// These fail only if the connection has ended already.
	_ = s.conn.SetReadDeadline(time.Now())
	conn := s.conn
	if secured, ok := conn.(*tls.Conn); ok {
		_, conn = secured.CloseWrite(), secured.NetConn()
	}
	_ = conn.(*slotConn).CloseWrite()
}

// Write makes the reader that Serve passes an io.Writer, for answers that a sender may ignore.
func (s *stream) Write(p []byte) (int, error) {
	if err := s.conn.SetWriteDeadline(time.Now().Add(drainLimit)); err != nil {
		return 0, err
	}
	return s.conn.Write(p)
}

func (s *stream) Read(p []byte) (int, error) {
	for quiet := 0; ; {
		since, wait := s.hungUp.Load(), s.listener.server.options.IdleTimeout
		if since != nil {
			if wait = drainQuiet / 2; time.Since(*since) > drainLimit {
				return 0, errStillSending
			}
		}
		if err := s.conn.SetReadDeadline(time.Now().Add(wait)); err != nil {
			return 0, err
		}
		if s.hungUp.Load() != since {
			continue
		}
		switch n, err := s.conn.Read(p); {
		case !errors.Is(err, os.ErrDeadlineExceeded):
			return n, err
		case n > 0:
			return n, nil
		case since != nil:
			// The first of these may be hangUp's own wake-up call.
			if quiet++; quiet == 2 {
				return 0, io.EOF
			}
		case s.listener.isFull():
			s.hangUp()
		}
	}
}
