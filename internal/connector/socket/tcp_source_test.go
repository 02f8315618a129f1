package socket

import (
	"io"
	"testing"

	"sluice/internal/intaketest"
)

func TestAcknowledge(t *testing.T) {
	o, in := TCPSourceType.Options().(*TCPSource), new(intaketest.Intake)
	o.Listen, o.Acknowledge = anyPort, "OK"
	address, _ := in.Listen(t, o)
	conn := dial(t, "tcp", address)
	send(t, conn, "a\nb", "\n")
	answers := make([]byte, 6)
	if _, err := io.ReadFull(conn, answers); err != nil || string(answers) != "OK\nOK\n" {
		t.Fatalf("got %q, %v", answers, err)
	}
	expect(t, in, "a", "b")
}
