package socket

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"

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
		o := &TCPSource{Options: listen.DefaultOptions(), Framing: codec.DefaultFraming()}
		o.MaxRecord = defaultMaxRecord
		return o
	},
}

// TCPSource is the options of the tcp source.
type TCPSource struct {
	listen.Options
	codec.Framing
	Acknowledge string `option:"acknowledge" help:"A line, such as OK, to send back for each record once it is stored."`
}

// Build implements component.SourceOptions.
func (o *TCPSource) Build(env component.Env) (component.Source, error) {
	server, err := o.Options.Build(env)
	framer, framingErr := o.BuildForNetwork(env)
	return &tcpSource{server, framer, o.Acknowledge}, errors.Join(err, framingErr)
}

type tcpSource struct {
	*listen.Server
	framer      *codec.Framer
	acknowledge string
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
		var peer component.Intake = fromPeer{in, attributesOf(from)}
		if s.acknowledge != "" {
			peer = &answering{peer, r.(io.Writer), s.acknowledge + "\n"}
		}
		return s.framer.Stream(context.WithoutCancel(ctx), r, record.Origin{}, peer)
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

// answering is an Intake that tells the sender of each record that is stored.
type answering struct {
	component.Intake
	sender io.Writer // nil once it takes no answers
	answer string
}

func (in *answering) Emit(ctx context.Context, b *record.Batch, positions component.Notes) error {
	records := len(b.Events)
	if err := in.Intake.Emit(ctx, b, positions); err != nil || records == 0 || in.sender == nil {
		return err
	}
	if err := in.Sync(ctx); err != nil {
		return err
	}
	// Many senders never read, or have left. What they sent is still wanted.
	if _, err := io.WriteString(in.sender, strings.Repeat(in.answer, records)); err != nil {
		in.sender = nil
	}
	return nil
}
