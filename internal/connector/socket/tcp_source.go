package socket

import (
	"context"
	"errors"
	"io"
	"net"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/listen"
	"sluice/record"
)

// Each connection may hold a record in memory, so the limit is lower than for files.
const defaultMaxRecord = 1 << 20

// TCPSourceType is the tcp source.
var TCPSourceType = component.Type[component.SourceOptions]{
	Name:    "tcp",
	Summary: "Accept TCP connections and read lines from them.",
	Options: func() component.SourceOptions {
		o := &TCPSource{listen.DefaultOptions(), codec.DefaultFraming()}
		o.MaxRecord = defaultMaxRecord
		return o
	},
}

// TCPSource is the options of the tcp source.
type TCPSource struct {
	listen.Options
	codec.Framing
}

// Build implements component.SourceOptions.
func (o *TCPSource) Build(env component.Env) (component.Source, error) {
	server, err := o.Options.Build(env)
	framer, framingErr := o.BuildForNetwork(env)
	return &tcpSource{server, framer}, errors.Join(err, framingErr)
}

type tcpSource struct {
	*listen.Server
	framer *codec.Framer
}

func (*tcpSource) Shape() component.Shape { return listen.Shape() }

func (s *tcpSource) Run(ctx context.Context, in component.Intake) error {
	if listen.SkipOnce(in) {
		return nil
	}
	l, err := s.Listen(ctx, in.Log())
	if err != nil {
		return err
	}
	listen.Announce(in, l.Addr())
	l.Serve(ctx, func(r io.Reader, from net.Addr) error {
		return s.framer.Stream(context.WithoutCancel(ctx), r, record.Origin{}, fromPeer{in, attributesOf(from)})
	})
	return nil
}

func attributesOf(peer net.Addr) []record.Attribute {
	return []record.Attribute{listen.Peer(peer.String())}
}

// fromPeer is an Intake for what one sender sends.
type fromPeer struct {
	component.Intake
	attributes []record.Attribute
}

func (in fromPeer) Emit(ctx context.Context, b *record.Batch, positions component.Notes) error {
	b.Attributes = in.attributes
	return in.Intake.Emit(ctx, b, positions)
}
