package socket

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/net/ipv4"

	"sluice/component"
	"sluice/internal/listen"
	"sluice/internal/syslog"
	"sluice/internal/vfs"
	"sluice/record"
)

// UDPSourceType is the udp source.
var UDPSourceType = component.Type[component.SourceOptions]{
	Name:    "udp",
	Summary: "Receive UDP datagrams, each as one record.",
	Options: func() component.SourceOptions { return &UDPSource{Datagrams: defaultDatagrams()} },
}

// Datagrams is the option of every source that receives by UDP.
type Datagrams struct {
	ReceiveBuffer component.Size `option:"receive_buffer" help:"For UDP: how much the kernel is asked to hold during a burst. What does not fit is lost."`
}

func defaultDatagrams() Datagrams { return Datagrams{16 << 20} }

// UDPSource is the options of the udp source.
type UDPSource struct {
	listen.Address
	Datagrams
}

// Build implements component.SourceOptions.
func (o *UDPSource) Build(component.Env) (component.Source, error) {
	return &udpSource{o.Listen, o.Datagrams}, o.Check()
}

type udpSource struct {
	address string
	Datagrams
}

func (*udpSource) Shape() component.Shape { return listen.Shape() }

func (s *udpSource) Probe(ctx context.Context) error {
	conn, err := s.open(ctx, s.address)
	if err != nil {
		return err
	}
	return conn.Close()
}

func (s *udpSource) Run(ctx context.Context, in component.Intake) error {
	if listen.SkipOnce(in) {
		return nil
	}
	conn, err := s.open(ctx, s.address)
	if err != nil {
		return err
	}
	listen.Announce(in, conn.LocalAddr())
	messages := newGatherer(ctx, in)
	return errors.Join(receive(ctx, conn, messages), messages.flush())
}

func (s *udpSource) open(ctx context.Context, address string) (*net.UDPConn, error) {
	packets, err := new(net.ListenConfig).ListenPacket(ctx, "udp", address)
	if err != nil {
		return nil, err
	}
	conn := packets.(*net.UDPConn)
	growReceiveBuffer(conn, int(min(s.ReceiveBuffer, 1<<30)))
	return conn, nil
}

const (
	datagramRoom = 64 << 10 // more than any datagram needs
	burst        = 32       // datagrams for each system call

	// A stopping source empties the kernel's buffer: it reads on until that has
	// been empty for the one, or at most for the other.
	drainQuiet = 100 * time.Millisecond
	drainLimit = 2 * time.Second

	dropsPace = 5 * time.Second
)

// receive reads conn until ctx ends, and closes it.
func receive(ctx context.Context, conn *net.UDPConn, messages *gatherer) error {
	defer vfs.Release(conn)
	defer watchDrops(conn, messages.in.Log())()
	// The wake-up call: the read that it fails starts the draining.
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()
	datagrams := make([]ipv4.Message, burst)
	for i := range datagrams {
		datagrams[i].Buffers = [][]byte{make([]byte, datagramRoom)}
	}
	var last net.IP
	var peer []record.Attribute
	var stopped time.Time
	reader := ipv4.NewPacketConn(conn) // despite its name, it reads a socket of either family
	for stopped.IsZero() || time.Since(stopped) < drainLimit {
		n, err := reader.ReadBatch(datagrams, 0)
		switch {
		case err == nil:
			err = messages.gather(func() {
				for _, d := range datagrams[:n] {
					if from := d.Addr.(*net.UDPAddr); !from.IP.Equal(last) {
						last, peer = append(last[:0], from.IP...), attributesOf(from)
					}
					messages.add(syslog.TrimEnd(d.Buffers[0][:d.N]), peer, nil)
				}
			})
		case !errors.Is(err, os.ErrDeadlineExceeded):
		case stopped.IsZero():
			stopped, err = time.Now(), nil
		default:
			return nil
		}
		if err == nil && !stopped.IsZero() {
			err = conn.SetReadDeadline(time.Now().Add(drainQuiet))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// watchDrops logs the datagrams that the kernel had no room for, until stop is called.
func watchDrops(conn *net.UDPConn, log *slog.Logger) (stop func()) {
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for logged, stopped := uint32(0), false; !stopped; {
			select {
			case <-done:
				stopped = true
			case <-time.After(dropsPace):
			}
			if drops, buffer := kernelDrops(conn); drops != logged {
				log.Warn("the kernel dropped datagrams that came faster than they could be stored; raise receive_buffer and net.core.rmem_max, or use TCP",
					"dropped", drops-logged, "so_far", drops, "receive_buffer", buffer)
				logged = drops
			}
		}
	})
	return func() {
		close(done)
		watcher.Wait()
	}
}
