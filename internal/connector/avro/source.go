package avro

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/klauspost/compress/zlib"

	"sluice/component"
	"sluice/internal/listen"
)

// SourceType is the flume_avro source.
var SourceType = component.Type[component.SourceOptions]{
	Name:    "flume_avro",
	Summary: "Take events from Flume's Avro sink, its client libraries, or another Sluice.",
	Options: func() component.SourceOptions {
		return &SourceOptions{listen.DefaultOptions(), Packing{"none"}, 64 << 20}
	},
}

// SourceOptions is the options of the flume_avro source.
type SourceOptions struct {
	listen.Options
	Packing
	MaxRequest component.Size `option:"max_request" help:"A larger batch, once inflated, closes its connection."`
}

const minRequest, maxRequest = 4 << 10, 1 << 30

type source struct {
	*listen.Server
	options SourceOptions
	tls     *tls.Config   // or nil
	large   chan struct{} // a place for each large request in memory
}

// Build implements component.SourceOptions.
func (o *SourceOptions) Build(env component.Env) (component.Source, error) {
	server, err := o.Options.Build(env)
	if o.MaxRequest < minRequest || o.MaxRequest > maxRequest {
		err = errors.Join(err, component.InOption(errors.New("max_request must be between 4KiB and 1GiB"), "max_request"))
	}
	return &source{server, *o, preferTLS12(server.TLS()), make(chan struct{}, largeAtOnce)}, err
}

func (*source) Shape() component.Shape { return listen.Shape() }

func (s *source) Run(ctx context.Context, in component.Intake) error {
	if listen.SkipOnce(in) {
		return nil
	}
	l, err := s.Listen(ctx, in.Log())
	if err != nil {
		return err
	}
	marks := loadMarks(in.Positions())
	listen.Announce(in, l.Addr())
	l.Answer(ctx, func(bare net.Conn) error {
		conn, err := s.layer(bare)
		if err == nil {
			err = s.newSession(conn, store{in: in, marks: marks}).run(ctx)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	return nil
}

// A TLS connection starts with this byte, and no zlib stream does.
const tlsHandshake = 0x16

// layer adds TLS and deflate. Up to 1.9 Flume deflates and then encrypts, and
// since then it does the reverse, so with both the first byte decides.
func (s *source) layer(conn net.Conn) (net.Conn, error) {
	inner := s.options.deflates()
	if inner && s.Secure() {
		r := bufio.NewReader(conn)
		first, err := r.Peek(1)
		if err != nil {
			return nil, err
		}
		if conn, inner = (buffered{conn, r}), first[0] == tlsHandshake; !inner {
			conn = deflate(conn, zlib.NoCompression)
		}
	}
	if s.Secure() {
		conn = tls.Server(conn, s.tls)
	}
	if inner {
		conn = deflate(conn, zlib.NoCompression)
	}
	return conn, nil
}

// preferTLS12 keeps TLS 1.3 for clients that have nothing else. Flume 1.9 offers it, and then garbles it.
func preferTLS12(config *tls.Config) *tls.Config {
	if config == nil {
		return nil
	}
	older, either := upToTLS12(config), config.Clone()
	either.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if slices.Contains(hello.SupportedVersions, tls.VersionTLS12) {
			return older, nil
		}
		return config, nil
	}
	return either
}

func upToTLS12(config *tls.Config) *tls.Config {
	config = config.Clone()
	config.MaxVersion = tls.VersionTLS12
	return config
}

type buffered struct {
	net.Conn
	r *bufio.Reader
}

func (b buffered) Read(p []byte) (int, error) { return b.r.Read(p) }
