package socket

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/listen"
	"sluice/internal/syslog"
	"sluice/internal/vfs"
)

// SyslogSourceType is the syslog source.
var SyslogSourceType = component.Type[component.SourceOptions]{
	Name:    "syslog",
	Summary: "Receive syslog messages by TCP, TLS or UDP. The syslog step parses them.",
	Options: func() component.SourceOptions {
		return &SyslogSource{Options: listen.DefaultOptions(), Datagrams: defaultDatagrams(), MaxRecord: defaultMaxRecord}
	},
}

// SyslogSource is the options of the syslog source.
type SyslogSource struct {
	listen.Options
	Protocol  string         `option:"protocol" choices:"both,tcp,udp" help:"By default both, on the same port, or with tls only tcp."`
	MaxRecord component.Size `option:"max_record" help:"Over TCP, a longer line is cut into failed records, and a longer counted frame ends its connection."`
	Datagrams
}

var errNoDTLS = errors.New("TLS needs protocol: tcp")

// Build implements component.SourceOptions.
func (o *SyslogSource) Build(env component.Env) (component.Source, error) {
	server, err := o.Options.Build(env)
	s, errs := &syslogSource{maxRecord: int(o.MaxRecord)}, []error{err}
	if o.Protocol != "udp" {
		s.tcp = server
	}
	if o.Protocol != "tcp" && !server.Secure() {
		s.udp = &udpSource{o.Listen, o.Datagrams}
	}
	if server.Secure() && o.Protocol != "" && o.Protocol != "tcp" {
		errs = append(errs, component.InOption(errNoDTLS, "protocol"))
	}
	if o.MaxRecord < 16 || o.MaxRecord > 256<<20 {
		errs = append(errs, component.InOption(errors.New("max_record must be between 16 bytes and 256MiB"), "max_record"))
	}
	return s, errors.Join(errs...)
}

type syslogSource struct {
	tcp       *listen.Server // or nil
	udp       *udpSource     // or nil
	maxRecord int
}

func (*syslogSource) Shape() component.Shape { return listen.Shape() }

func (s *syslogSource) Probe(ctx context.Context) (err error) {
	if s.tcp != nil {
		err = s.tcp.Probe(ctx)
	}
	if s.udp != nil && err == nil {
		err = s.udp.Probe(ctx)
	}
	return err
}

func (s *syslogSource) Run(ctx context.Context, in component.Intake) error {
	if s.tcp == nil {
		return s.udp.Run(ctx, in)
	}
	if listen.SkipOnce(in) {
		return nil
	}
	l, err := s.tcp.Listen(ctx, in.Log())
	if err != nil {
		return err
	}
	defer vfs.Release(l)
	messages := newGatherer(ctx, in)
	group, ctx := errgroup.WithContext(ctx)
	if s.udp != nil {
		conn, err := s.udp.open(ctx, l.Addr().String())
		if err != nil {
			return err
		}
		group.Go(func() error { return receive(ctx, conn, messages) })
	}
	listen.Announce(in, l.Addr())
	l.Serve(ctx, func(r io.Reader, from net.Addr) error { return s.read(r, from, messages) })
	return errors.Join(group.Wait(), messages.flush())
}

// Most senders say little, so a connection's buffer starts small, and grows when a read fills it.
const firstBuffer = 4 << 10

func (s *syslogSource) read(r io.Reader, from net.Addr, messages *gatherer) error {
	splitter, peer := syslog.Splitter{Max: s.maxRecord}, attributesOf(from)
	for buf := make([]byte, 0, firstBuffer); ; {
		n, readErr := r.Read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
		ending := syslog.More
		if errors.Is(readErr, io.EOF) {
			ending, readErr = syslog.Closed, nil
		} else if readErr != nil {
			ending = syslog.Broken
		}
		var consumed int
		var frameErr error
		emitErr := messages.gather(func() {
			consumed, frameErr = splitter.Split(buf, ending, func(message []byte, err error) { messages.add(message, peer, err) })
		})
		if err := errors.Join(readErr, frameErr, emitErr); err != nil || ending != syslog.More {
			return err
		}
		filled := len(buf) == cap(buf)
		if consumed > 0 {
			buf = buf[:copy(buf, buf[consumed:])]
		}
		if filled && (cap(buf) < codec.BlockSize/2 || len(buf) > cap(buf)/2) {
			buf = slices.Grow(buf, 2*cap(buf)-len(buf))
		}
	}
}
