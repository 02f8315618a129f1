package avro

import (
	"fmt"
	"net"
	"slices"
	"testing"
	"time"

	"sluice/internal/flumeevent"
	"sluice/internal/intaketest"
	"sluice/internal/vfs"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sourceOptions() *SourceOptions {
	o := SourceType.Options().(*SourceOptions)
	o.Listen = "127.0.0.1:0"
	return o
}

func sinkOptions(server string) *SinkOptions {
	o := SinkType.Options().(*SinkOptions)
	o.Server = server
	return o
}

func numbered(from, to int) (texts []string) {
	for n := from; n < to; n++ {
		texts = append(texts, fmt.Sprint("line ", n))
	}
	return texts
}

func wantTexts(t *testing.T, in *intaketest.Intake, want []string) {
	t.Helper()
	if got := in.Texts(); !slices.Equal(got, want) {
		t.Fatalf("got %d events, want %d: %.20q", len(got), len(want), got[:min(len(got), 20)])
	}
}

func dial(t *testing.T, address string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	must(t, err)
	must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	t.Cleanup(func() { vfs.Release(conn) })
	return conn
}

// flumeGreeting is the handshake that Java puts before its first call.
const flumeGreeting = flumeHash + "\x00" + flumeHash + "\x00"

const someSender = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

func frame(serial uint32, content string) []byte {
	f := append(beginFrame(nil, serial), content...)
	endFrame(f)
	return f
}

func batchCall(stamp []byte, bodies ...string) string {
	call := flumeevent.AppendLong(flumeevent.AppendBytes(appendMeta(nil, stamp), "appendBatch"), len(bodies))
	for _, body := range bodies {
		call = flumeevent.AppendAvro(call, nil, body)
	}
	return string(append(call, 0))
}

func anySize(int64) error { return nil }
