// Package socket is the sources and sinks syslog, tcp and udp. In none of these
// does the receiver answer, which shapes how they stop and what they promise.
package socket

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/secure"
	"sluice/internal/sender"
	"sluice/record"
)

// TCPSinkType is the tcp sink.
var TCPSinkType = component.Type[component.SinkOptions]{
	Name:    "tcp",
	Summary: "Send lines over a TCP connection.",
	Options: func() component.SinkOptions { return &TCPSink{Remote: defaultRemote()} },
}

// UDPSinkType is the udp sink.
var UDPSinkType = component.Type[component.SinkOptions]{
	Name:    "udp",
	Summary: "Send each record as a UDP datagram.",
	Options: func() component.SinkOptions { return &UDPSink{Remote: defaultRemote()} },
}

// Remote is the options of every sink that writes to a socket.
type Remote struct {
	Server string `option:"server,required" help:"The receiver, as HOST:PORT."`
	sender.Timeouts
	codec.Line
}

func defaultRemote() Remote { return Remote{Timeouts: sender.DefaultTimeouts()} }

// TCPSink is the options of the tcp sink.
type TCPSink struct {
	Remote
	TLS secure.TLS `option:"tls" help:"Connect with TLS."`
}

// Build implements component.SinkOptions.
func (o *TCPSink) Build(env component.Env) (component.Sink, error) {
	return o.build(env, "tcp", o.TLS, func(dst []byte, message string) []byte { return append(append(dst, message...), '\n') })
}

// UDPSink is the options of the udp sink.
type UDPSink struct{ Remote }

// Build implements component.SinkOptions.
func (o *UDPSink) Build(env component.Env) (component.Sink, error) {
	return o.build(env, "udp", secure.TLS{}, appendBare)
}

// framing appends a message as it goes on the wire.
type framing func(dst []byte, message string) []byte

func appendBare(dst []byte, message string) []byte { return append(dst, message...) }

// sink frames each message as it sends it, so that those which wait in the
// journal follow a change of protocol or framing.
type sink struct {
	Remote
	network string
	tls     *tls.Config // or nil
	frame   framing
	sender  *sender.Sender
}

func (o Remote) build(env component.Env, network string, security secure.TLS, frame framing) (*sink, error) {
	s := &sink{Remote: o, network: network, frame: frame}
	timeouts := o.Timeouts
	if network == "tcp" {
		timeouts = sender.Timeouts{} // a stream waits for as long as bytes move
	}
	s.sender = sender.New(sender.Options{Batch: sender.Limits{Size: codec.BlockSize}}, timeouts)
	host, _, serverErr := sender.SplitServer(o.Server)
	var tlsErr error
	if security.On() {
		if s.tls, tlsErr = security.Config(env); s.tls.ServerName == "" {
			s.tls.ServerName = host
		}
	}
	return s, errors.Join(serverErr, tlsErr, o.CheckTimeout())
}

func (s *sink) Encoder(scope *component.Scope) (component.Encoder, error) {
	format, err := s.For(scope)
	return encoder(func(dst []byte, r *record.Record, _ *record.Arena) ([]byte, error) { return format.Append(dst, r) }), err
}

// encoder appends one message, or on an error nothing.
type encoder func(dst []byte, r *record.Record, arena *record.Arena) ([]byte, error)

func (e encoder) Encode(in []*record.Record, out *component.Chunks) {
	c := out.To("", "")
	for _, r := range in {
		var err error
		if c.Data, err = e(c.Data, r, out.Arena); err != nil {
			out.Fail(r, err)
		} else {
			out.End(c, r)
		}
	}
}

func (s *sink) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	if s.network == "udp" {
		return s.sender.Writer(&datagrams{sink: s}, ledger), nil
	}
	return s.sender.Writer(&stream{sink: s}, ledger), nil
}

// Probe can tell of UDP only that the name resolves and has a route.
func (s *sink) Probe(ctx context.Context) error {
	if s.network == "udp" {
		d := datagrams{sink: s}
		defer d.Close()
		return d.connect(ctx)
	}
	d := stream{sink: s}
	defer d.Close()
	return d.connect(ctx)
}

// interrupt makes writes to conn fail once ctx has ended, until stop is called.
func interrupt(ctx context.Context, conn net.Conn) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = conn.SetWriteDeadline(time.Now()) }) // it may be closed already
}
