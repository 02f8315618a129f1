// Package listen is what every source that listens shares: the options for its
// address and TLS, the bounds on its connections, and how it stops.
package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"sync/atomic"
	"time"

	"sluice/component"
	"sluice/internal/secure"
	"sluice/record"
)

// Address is the option that says where to listen.
type Address struct {
	Listen string `option:"listen,required" help:"HOST:PORT, such as 127.0.0.1:5140 for this host only, or 0.0.0.0:5140 for every network."`
}

// Check checks the option.
func (o Address) Check() error {
	_, port, err := net.SplitHostPort(o.Listen)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return component.InOption(fmt.Errorf("expected HOST:PORT, such as 127.0.0.1:5140, not %q", o.Listen), "listen")
	}
	return nil
}

// IsLoopback reports whether only this host can reach the address.
func (o Address) IsLoopback() bool {
	host, _, _ := net.SplitHostPort(o.Listen) // Check reports a bad one
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// Options is the options of every source that accepts connections.
type Options struct {
	Address
	TLS            secure.ServerTLS `option:"tls" help:"Accept only TLS."`
	MaxConnections int              `option:"max_connections" help:"More wait for their turn."`
	IdleTimeout    time.Duration    `option:"idle_timeout" help:"A connection that is silent for this long may be closed."`
}

// DefaultOptions returns the options' defaults.
func DefaultOptions() Options { return Options{MaxConnections: 1024, IdleTimeout: 2 * time.Minute} }

// Server is checked Options.
type Server struct {
	options Options
	tls     *tls.Config // or nil
}

// Build checks the options, and touches no network.
func (o Options) Build(env component.Env) (*Server, error) {
	config, err := o.TLS.Config(env)
	return &Server{o, config}, errors.Join(o.Check(), err, Positive(o.MaxConnections, "max_connections"), Positive(o.IdleTimeout, "idle_timeout"))
}

// Positive refuses an option that is zero.
func Positive[N ~int | ~int64](n N, option string) error {
	if n > 0 {
		return nil
	}
	return component.InOption(fmt.Errorf("%s must be above zero", option), option)
}

// Secure reports whether the server speaks TLS.
func (s *Server) Secure() bool { return s.tls != nil }

// Probe implements component.Prober: it finds out whether the address can be had.
func (s *Server) Probe(ctx context.Context) error {
	l, err := s.Listen(ctx, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	return l.Close()
}

// SkipOnce reports whether the source should return at once, as it has no input that ends.
func SkipOnce(in component.Intake) bool {
	if in.Once() {
		in.Log().Warn("with --once, a source that listens takes nothing")
	}
	return in.Once()
}

// Announce tells the user that a source is ready for its senders.
func Announce(in component.Intake, address net.Addr) {
	in.Log().Info("listening", "address", address.String())
}

// PeerAttribute holds the IP address that a record came from.
const PeerAttribute = "peer"

// Peer returns the attribute for a sender at HOST:PORT.
func Peer(address string) record.Attribute {
	host, _, _ := net.SplitHostPort(address) // package net wrote it
	return record.Attribute{Name: PeerAttribute, Value: host}
}

// Shape describes the records of a listening source.
func Shape() component.Shape {
	shape := component.LineShape()
	shape.Attributes = true
	return shape
}

// Complaints logs what clients do wrong, but not so often that they could flood the log.
type Complaints struct {
	Log  *slog.Logger
	last atomic.Int64
}

const complaintPace = 10 * time.Second

// Warn logs, unless it has just done so.
func (c *Complaints) Warn(message string, args ...any) {
	now, last := time.Now().UnixNano(), c.last.Load()
	if now-last >= int64(complaintPace) && c.last.CompareAndSwap(last, now) {
		c.Log.Warn(message, args...)
	}
}
