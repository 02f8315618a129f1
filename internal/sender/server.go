package sender

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"time"

	"sluice/component"
)

// Timeouts is the option of every connector that waits for a server.
type Timeouts struct {
	Timeout time.Duration `option:"timeout" help:"How long to wait for a connection or a reply."`
}

// DefaultTimeouts returns the option's default.
func DefaultTimeouts() Timeouts { return Timeouts{30 * time.Second} }

// CheckTimeout checks the option.
func (t Timeouts) CheckTimeout() error {
	if t.Timeout <= 0 {
		return component.InOption(errors.New("the timeout must be more than zero"), "timeout")
	}
	return nil
}

// SplitServer reads the option `server`.
func SplitServer(server string) (host string, port int, err error) {
	host, text, _ := net.SplitHostPort(server) // if it fails, they are empty
	if port = Port(text); host == "" || port == 0 {
		err = fmt.Errorf("a server looks like HOST:PORT, with a port from 1 to 65535, not %q", server)
	}
	return host, port, component.InOption(err, "server")
}

// Port returns the port that text names, or 0 if it names none.
func Port(text string) int {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}

// IsLoopback reports whether what is sent to host stays on this machine.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
