package socket

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"sluice/internal/sender"
)

// refusalTime is how long a host is given to say that nothing listens at the port.
const refusalTime = 20 * time.Millisecond

// datagrams is the sender.Destination of a UDP socket.
type datagrams struct {
	*sink
	conn    *net.UDPConn // nil until there is something to send
	sent    time.Time
	refused error // of some datagram since the last Confirm, which cannot be told from the others
}

func (d *datagrams) connect(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "udp", d.Server)
	d.conn, _ = conn.(*net.UDPConn)
	return err
}

func (d *datagrams) Send(ctx context.Context, b sender.Batch) error {
	if d.conn == nil {
		if err := d.connect(ctx); err != nil {
			return err
		}
	}
	defer interrupt(ctx, d.conn)()
	defer func() { d.sent = time.Now() }()
	var results sender.Results
	for i, message := range b.Records {
		if _, err := d.conn.Write(message); errors.Is(err, syscall.EMSGSIZE) {
			if results == nil {
				results = make(sender.Results, len(b.Records))
			}
			results[i] = sender.Refusal{Err: fmt.Errorf("its %d bytes do not fit in a UDP datagram", len(message))}
		} else if err != nil {
			d.refused = err
			return err
		}
	}
	if results != nil {
		return results
	}
	return nil
}

// Confirm implements sender.Confirmer, as far as UDP can.
func (d *datagrams) Confirm(context.Context) error {
	if d.conn == nil || d.refused != nil {
		return d.refused
	}
	time.Sleep(refusalTime - time.Since(d.sent))
	if err := pendingError(d.conn); err != nil {
		d.refused = fmt.Errorf("%s: %w", d.Server, err)
	}
	return d.refused
}

func (d *datagrams) Close() {
	if d.conn != nil {
		_ = d.conn.Close() // nothing is buffered
	}
}
