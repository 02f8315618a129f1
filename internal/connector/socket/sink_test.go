package socket

import (
	"bufio"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/internal/intaketest"
	"sluice/internal/secure"
	"sluice/internal/sinktest"
	"sluice/internal/step"
	"sluice/internal/testcert"
	"sluice/internal/vfs"
	"sluice/record"
)

func syslogSinkOptions(address string) *SyslogSink {
	o := SyslogSinkType.Options().(*SyslogSink)
	o.Server = address
	return o
}

func listenTCP(t *testing.T) net.Listener {
	l, err := net.Listen("tcp", anyPort)
	must(t, err)
	t.Cleanup(func() { vfs.Release(l) })
	return l
}

func accept(t *testing.T, l net.Listener) net.Conn {
	conn, err := l.Accept()
	must(t, err)
	t.Cleanup(func() { vfs.Release(conn) })
	return conn
}

func TestWhatTheSyslogSinkSends(t *testing.T) {
	l := listenTCP(t)
	check := func(line, want string, adjust func(*SyslogSink), steps ...component.StepOptions) {
		t.Helper()
		o := syslogSinkOptions(l.Addr().String())
		if adjust != nil {
			adjust(o)
		}
		rig := sinktest.Must(t, o, steps...)
		rig.CheckAllocations(line)
		rig.Add(line).MustDeliver()
		if got, err := io.ReadAll(accept(t, l)); err != nil || string(got) != want {
			t.Errorf("%q\n got %q, %v\nwant %q", line, got, err, want)
		}
	}
	set := func(name, value string) component.StepOptions {
		return &step.Set{Fields: component.Pairs{{Key: name, Value: record.Text(value)}}}
	}
	const header, old = "<14>1 2026-03-01T12:00:00.005Z host1 test - - - ", "<38>Feb  5 07:08:09 db1 sshd[7]: in"
	parse := step.SyslogType.Options()

	check(old, old+"\n", nil)
	check(old, old+"\n", nil, parse, &step.Time{Field: "timestamp"})
	check(old, "<134>1 2026-02-05T07:08:09Z edge sshd 7 - - in\n", func(o *SyslogSink) { o.Facility, o.Hostname = "local0", "edge" }, parse)
	check(old, "<38>1 2026-02-05T07:08:09Z db1 sshd 7 - - in\n", func(o *SyslogSink) { o.RFC = "5424" }, parse)
	check(old, header+old+"\n", func(o *SyslogSink) { o.Relay = false })
	check(old, "<38>1 2026-02-05T07:08:09Z db1 sshd 7 - - out\n", nil, parse, set("message", "out"))
	check(`<38>1 - h a - m [i k="\]"] in`, `<38>1 2026-03-01T12:00:00.005Z h a - m [i k="\]"] out`+"\n", nil, parse, set("message", "out"))
	check("Feb  5 07:08:09 db1 sshd[7]: in", "<14>1 2026-02-05T07:08:09Z db1 sshd 7 - - in\n", nil, parse)
	check("plain", "<131>Mar  1 14:00:00 host1 test: plain\n", func(o *SyslogSink) {
		o.RFC, o.Timezone, o.Facility, o.Severity = "3164", "+02:00", "local0", "ERROR"
	})
	check("<1>a\nb", "6 <1>a\nb", func(o *SyslogSink) { o.Framing = "octet_counted" })

	// Text cannot start a frame, pass for a message, or leave its place in the header.
	check("a\n<0>forged\r\x00", header+"a#012<0>forged#015#000\n", nil)
	check("a", header+"<0>forged\n", nil, set("message", "<0>forged"))
	check(`{"severity":"emerg"}`, header+`{"severity":"emerg"}`+"\n", nil, step.JSONType.Options())
	check("x y\nz", "<14>1 2026-03-01T12:00:00.005Z x_y_z test - - - x y#012z\n", func(o *SyslogSink) { o.Hostname = "${message}" })
}

func TestABadSeverity(t *testing.T) {
	o := syslogSinkOptions("127.0.0.1:514") // nothing is sent
	o.Severity = "warnin"
	if _, err := sinktest.New(t, o); err == nil || !strings.Contains(err.Error(), `did you mean "warning"`) {
		t.Errorf("got %v", err)
	}
	o.Severity = "${message}"
	if rig := sinktest.Must(t, o).Add("loud", "3"); len(rig.Dead) != 1 || rig.Waiting() != 1 {
		t.Errorf("%q, and %d wait", rig.Dead, rig.Waiting())
	}
}

func TestAReceiverThatGoesAwayLosesNothing(t *testing.T) {
	l, o := listenTCP(t), TCPSinkType.Options().(*TCPSink)
	o.Server = l.Addr().String()
	rig := sinktest.Must(t, o)
	w := rig.Open()
	must(t, rig.Add("one").Write(w))
	first := accept(t, l)
	_, err := bufio.NewReader(first).ReadString('\n')
	must(t, err)
	must(t, first.Close())

	// Either it has seen the close and connects anew, or it writes in vain and finds that out.
	err = rig.Add("two").Write(w)
	if w.Close(); err != nil {
		rig.MustDeliver()
	}
	if got, _ := io.ReadAll(accept(t, l)); string(got) != "two\n" {
		t.Errorf("the second connection got %q", got)
	}
	must(t, l.Close())
	if rig.Add("three").Deliver() == nil || rig.Waiting() != 1 {
		t.Error("a record was given up with no one listening")
	}
}

func TestAReceiverThatNeverReadsTimesOut(t *testing.T) {
	o := TCPSinkType.Options().(*TCPSink)
	o.Server, o.Timeout = listenTCP(t).Addr().String(), 200e6
	rig := sinktest.Must(t, o).Add(strings.Repeat("x", 8<<20))
	if err := rig.Deliver(); err == nil || rig.Waiting() != 1 {
		t.Errorf("got %v, and %d wait", err, rig.Waiting())
	}
}

func TestARefusedCertificateKeepsTheRecords(t *testing.T) {
	in, source, certs := new(intaketest.Intake), syslogSourceOptions(), testcert.New(t)
	source.TLS = secure.ServerTLS{CertFile: certs.Cert, KeyFile: certs.Key, CAFile: certs.CA}
	address, _ := in.Listen(t, source)
	o := syslogSinkOptions(address)
	o.TLS = secure.TLS{CAFile: certs.CA}
	rig := sinktest.Must(t, o).Add("<1>a")
	if err := rig.Deliver(); err == nil || rig.Waiting() != 1 {
		t.Errorf("got %v, and %d wait", err, rig.Waiting())
	}
	o.TLS.CertFile, o.TLS.KeyFile = certs.Cert, certs.Key
	sinktest.Must(t, o).Add("<1>a\nb").MustDeliver()
	expect(t, in, "<1>a\nb")
}

func TestUDPSink(t *testing.T) {
	in, source, o := new(intaketest.Intake), UDPSourceType.Options().(*UDPSource), UDPSinkType.Options().(*UDPSink)
	source.Listen = anyPort
	address, stop := in.Listen(t, source)
	o.Server = address
	rig := sinktest.Must(t, o).Add("a", strings.Repeat("x", 70_000), "b\nc")
	rig.MustDeliver()
	expect(t, in, "a", "b\nc")
	if len(rig.Dead) != 1 || !strings.HasSuffix(rig.Dead[0], "its 70000 bytes do not fit in a UDP datagram") {
		t.Errorf("dead letters: %.50q", rig.Dead)
	}
	must(t, stop())
	for waiting := 1; waiting <= 2; waiting++ {
		if err := rig.Add("unheard").Deliver(); err == nil || rig.Waiting() != waiting {
			t.Errorf("with nothing listening: %v, and %d wait", err, rig.Waiting())
		}
	}
}

func TestASlowReceiverIsWaitedFor(t *testing.T) {
	l, o := listenTCP(t), TCPSinkType.Options().(*TCPSink)
	o.Server, o.Timeout = l.Addr().String(), time.Second
	go func() {
		conn, err := l.Accept()
		for err == nil {
			time.Sleep(20 * time.Millisecond)
			_, err = io.CopyN(io.Discard, conn, 64<<10)
		}
		vfs.Release(conn)
	}()
	sinktest.Must(t, o).Add(strings.Repeat("x", 6<<20)).MustDeliver()
}
