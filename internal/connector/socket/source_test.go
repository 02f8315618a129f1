package socket

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/intaketest"
	"sluice/internal/secure"
	"sluice/internal/testcert"
	"sluice/internal/vfs"
	"sluice/record"
)

const anyPort = "127.0.0.1:0"

func syslogSourceOptions() *SyslogSource {
	o := SyslogSourceType.Options().(*SyslogSource)
	o.Listen, o.Protocol = anyPort, "tcp"
	return o
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func dial(t *testing.T, network, address string) net.Conn {
	t.Helper()
	conn, err := net.Dial(network, address)
	must(t, err)
	t.Cleanup(func() { vfs.Release(conn) })
	return conn
}

func send(t *testing.T, conn net.Conn, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		_, err := io.WriteString(conn, piece)
		must(t, err)
	}
}

func expect(t *testing.T, in *intaketest.Intake, want ...string) {
	t.Helper()
	in.Await(t, fmt.Sprint(len(want), " events"), func() bool { return len(in.Events()) >= len(want) })
	if got := in.Texts(); !slices.Equal(got, want) {
		t.Fatalf("got %.80q\nwant %.80q", got, want)
	}
}

func expectPeer(t *testing.T, in *intaketest.Intake) {
	t.Helper()
	for _, d := range in.Details() {
		if !slices.Equal(d.Attributes, []record.Attribute{{Name: "peer", Value: "127.0.0.1"}}) || d.Err != nil {
			t.Fatalf("an event came with %+v", d)
		}
	}
}

func TestSyslogTellsEachFrameApart(t *testing.T) {
	in := new(intaketest.Intake)
	address, _ := in.Listen(t, syslogSourceOptions())
	conn, long := dial(t, "tcp", address), "<3>"+strings.Repeat("x", 600_000)
	send(t, conn, strings.Split("6 <1>a\nb<2>line\n", "")...)
	send(t, conn, fmt.Sprint(len(long), " ", long), long+"\n", "<4>ended by closing")
	must(t, conn.Close())
	expect(t, in, "<1>a\nb", "<2>line", long, long, "<4>ended by closing")
	expectPeer(t, in)
}

func TestAnAbsurdLengthClosesOnlyItsConnection(t *testing.T) {
	in := new(intaketest.Intake)
	address, _ := in.Listen(t, syslogSourceOptions())
	good, bad := dial(t, "tcp", address), dial(t, "tcp", address)
	send(t, bad, "<1>before\n2000000000 <2>x")
	if _, err := bad.Read(make([]byte, 1)); err == nil {
		t.Fatal("the connection is still open")
	}
	send(t, good, "<3>after\n")
	expect(t, in, "<1>before", "2000000000 <2>x", "<3>after")
	if events := in.Events(); events[0].Failed || !events[1].Failed || !strings.Contains(in.Logged(), "claims 2000000000 bytes") {
		t.Errorf("%v\n%s", events, in.Logged())
	}
}

func TestStoppingTakesWhatWasSent(t *testing.T) {
	in := new(intaketest.Intake)
	address, stop := in.Listen(t, syslogSourceOptions())
	conn := dial(t, "tcp", address)
	send(t, conn, "<1>first\n")
	expect(t, in, "<1>first")
	send(t, conn, strings.Repeat("<1>more\n", 20_000))
	must(t, stop())
	if _, err := conn.Read(make([]byte, 1)); len(in.Events()) != 20_001 || !errors.Is(err, io.EOF) {
		t.Errorf("%d events, and the sender saw %v", len(in.Events()), err)
	}
}

func TestASilentConnectionGivesWayOnlyWhenItsPlaceIsNeeded(t *testing.T) {
	in, o := new(intaketest.Intake), syslogSourceOptions()
	o.MaxConnections, o.IdleTimeout = 2, time.Millisecond
	address, _ := in.Listen(t, o)
	first := dial(t, "tcp", address)
	time.Sleep(300 * time.Millisecond)
	send(t, first, "<1>kept\n")
	expect(t, in, "<1>kept")
	dial(t, "tcp", address)
	send(t, dial(t, "tcp", address), "<1>third\n")
	expect(t, in, "<1>kept", "<1>third")
}

func TestSyslogOverTLSNeedsAKnownCertificate(t *testing.T) {
	in, o, certs := new(intaketest.Intake), syslogSourceOptions(), testcert.New(t)
	o.TLS = secure.ServerTLS{CertFile: certs.Cert, KeyFile: certs.Key, CAFile: certs.CA}
	address, _ := in.Listen(t, o)
	send(t, dial(t, "tcp", address), "<1>in the clear\n")
	in.Await(t, "a complaint", func() bool { return strings.Contains(in.Logged(), "TLS handshake") })
	config, err := secure.TLS{CAFile: certs.CA, CertFile: certs.Cert, KeyFile: certs.Key, ServerName: "localhost"}.Config(component.Env{})
	must(t, err)
	send(t, tls.Client(dial(t, "tcp", address), config), "9 <1>secret")
	expect(t, in, "<1>secret")
}

func TestDatagramsOfAnyShapeArriveWhole(t *testing.T) {
	in, o := new(intaketest.Intake), UDPSourceType.Options().(*UDPSource)
	o.Listen = anyPort
	address, _ := in.Listen(t, o)
	large := strings.Repeat("x", 9000)
	if runtime.GOOS == "linux" {
		large = strings.Repeat("x", 65507)
	}
	send(t, dial(t, "udp", address), large, "no priority", "12 <1>two\nlines\n", "<1>python\x00", "\xff\xfe")
	expect(t, in, large, "no priority", "12 <1>two\nlines", "<1>python", "\xff\xfe")
	expectPeer(t, in)
}

func TestEveryDatagramOfABurstIsStoredOrCounted(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux counts the drops of one socket")
	}
	stalled, resume := make(chan struct{}, 1), make(chan struct{})
	in := &intaketest.Intake{AfterEmit: func() {
		select {
		case stalled <- struct{}{}:
		default:
		}
		<-resume
	}}
	o := syslogSourceOptions()
	o.Protocol, o.ReceiveBuffer = "udp", 16<<10
	address, stop := in.Listen(t, o)
	conn := dial(t, "udp", address)
	send(t, conn, "<1>first")
	<-stalled
	send(t, conn, slices.Repeat([]string{"<1>burst"}, 999)...)
	close(resume)
	must(t, stop())
	if want := fmt.Sprintf("so_far=%d ", 1000-len(in.Events())); !strings.Contains(in.Logged(), want) {
		t.Errorf("no %s in %s", want, in.Logged())
	}
}

func TestTCPJoinsLines(t *testing.T) {
	in, o := new(intaketest.Intake), TCPSourceType.Options().(*TCPSource)
	o.Listen, o.Multiline.Start, o.Multiline.Timeout = anyPort, `^\d`, time.Hour
	address, _ := in.Listen(t, o)
	conn := dial(t, "tcp", address)
	send(t, conn, "1 <failed>\n  at x\n2 la", "st")
	must(t, conn.Close())
	expect(t, in, "1 <failed>\n  at x", "2 last")
	expectPeer(t, in)
}

func TestOnceAndProbe(t *testing.T) {
	in, o := new(intaketest.Intake), syslogSourceOptions()
	o.Listen, _ = in.Listen(t, o)
	source, err := o.Build(component.Env{})
	must(t, err)
	if err := source.(component.Prober).Probe(t.Context()); err == nil {
		t.Error("the probe misses that the address is taken")
	}
	in.OneShot.Store(true)
	if must(t, source.Run(t.Context(), in)); !strings.Contains(in.Logged(), "with --once") {
		t.Error("no warning")
	}
}
