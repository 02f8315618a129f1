package avro

import (
	"bufio"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/component"
	"sluice/internal/flumeevent"
	"sluice/internal/intaketest"
	"sluice/internal/secure"
	"sluice/internal/sinktest"
	"sluice/internal/testcert"
	"sluice/internal/vfs"
	"sluice/record"
)

func TestEveryLayering(t *testing.T) {
	certs := testcert.New(t)
	for _, way := range []string{"plain", "deflate", "tls", "only tls 1.3", "deflate in tls", "tls in deflate"} {
		t.Run(way, func(t *testing.T) {
			in, from, to := new(intaketest.Intake), sourceOptions(), sinkOptions("")
			if strings.Contains(way, "deflate") {
				from.Compression, to.Compression = "deflate", "deflate"
			}
			if strings.Contains(way, "tls") {
				from.TLS, to.TLS = secure.ServerTLS{CertFile: certs.Cert, KeyFile: certs.Key}, secure.TLS{CAFile: certs.CA}
			}
			to.Server, _ = in.Listen(t, from)
			to.Batch.Count = 2 // more calls than the window holds
			out := sinktest.Must(t, to)
			switch s := out.Sink.(*sink); way {
			case "tls in deflate":
				s.layerings = []layering{{tlsInside: true}}
			case "only tls 1.3":
				s.tls.MinVersion = tls.VersionTLS13
			}
			must(t, out.Sink.(component.Prober).Probe(t.Context()))
			out.Attributes = []record.Attribute{{Name: "host", Value: "é"}, {Name: "empty"}}
			want := append(numbered(0, 2500), "", "\xff\n", strings.Repeat("x", 3<<20), "last")
			out.Add(want[:3]...).Add(want[3:]...).MustDeliver()
			wantTexts(t, in, want)
			for _, d := range in.Details() {
				if !slices.Equal(d.Attributes, out.Attributes) {
					t.Fatalf("the attributes are %v", d.Attributes)
				}
			}
			if strings.Contains(in.Logged(), "WARN") {
				t.Error(in.Logged())
			}
		})
	}
}

func TestRepeatsAreStoredOnce(t *testing.T) {
	var syncs atomic.Int32
	in := &intaketest.Intake{OnSync: func() error {
		if syncs.Add(1) == 1 {
			return errors.New("the reply is lost")
		}
		return nil
	}}
	address, stop := in.Listen(t, sourceOptions())
	out := sinktest.Must(t, sinkOptions(address)).Add(numbered(0, 150)...).Add(numbered(150, 420)...)
	if err := out.Deliver(); err == nil || out.Waiting() != 420 || len(in.Events()) != 420 {
		t.Fatalf("without a sync, %d wait and %d are emitted: %v", out.Waiting(), len(in.Events()), err)
	}

	// Both ends restart, and the batches are cut elsewhere.
	must(t, stop())
	address, _ = in.Listen(t, sourceOptions())
	o := sinkOptions(address)
	o.Batch.Count = 77
	out.Rebuild(o).Add(numbered(0, 10)...).MustDeliver()
	wantTexts(t, in, append(numbered(0, 420), numbered(0, 10)...))
	if syncs.Load() != 2 {
		t.Errorf("%d syncs for two windows of calls", syncs.Load())
	}

	// Another sender has the same numbers.
	sinktest.Must(t, o).Add("other").MustDeliver()
	if len(in.Events()) != 431 {
		t.Error("another sender's record was taken for a repeat")
	}
}

// A backlog that is moved to another sink, or passed round a group, comes with other marks and in another order.
func TestMarksAndOrderDoNotMatter(t *testing.T) {
	in := new(intaketest.Intake)
	address, _ := in.Listen(t, sourceOptions())
	out := sinktest.Must(t, sinkOptions(address))
	encoder, err := out.Sink.Encoder(&component.Scope{Shape: component.LineShape()})
	must(t, err)
	var chunks []*component.Chunk
	for _, text := range []string{"a", "b", "c"} {
		cs := &component.Chunks{Arena: new(record.Arena)}
		encoder.Encode([]*record.Record{cs.Arena.Line(text, new(record.Record))}, cs)
		chunks = append(chunks, cs.List[0])
	}
	w := out.Open()
	defer w.Close()
	for mark, n := range []int{2, 0, 2, 1, 0} {
		chunks[n].Mark = component.Mark(9 - mark)
		must(t, w.Write(t.Context(), chunks[n:n+1]))
	}
	wantTexts(t, in, []string{"c", "a", "b"})
}

func TestFullReceiverAndOversizeEvent(t *testing.T) {
	in, o := new(intaketest.Intake), sourceOptions()
	o.MaxRequest = minRequest
	address, _ := in.Listen(t, o)
	want := slices.Repeat([]string{strings.Repeat("y", 500)}, 50)
	out := sinktest.Must(t, sinkOptions(address)).Add(slices.Insert(slices.Clone(want), 20, strings.Repeat("x", minRequest))...)
	in.Stalled.Store(true)
	if err := out.Deliver(); !errors.Is(err, errFailed) || len(in.Events()) > 0 {
		t.Fatalf("a full receiver took %d events: %v", len(in.Events()), err)
	}
	in.Stalled.Store(false)
	out.MustDeliver()
	if wantTexts(t, in, want); len(out.Dead) != 1 || !strings.Contains(out.Dead[0], "max_request") {
		t.Errorf("the dead letters are %.40q", out.Dead)
	}
}

func TestFlumeGetsPlainCallsInTurn(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer vfs.Release(l)
	taken := make(chan []string)
	go func() {
		var bodies []string
		calls := 0
		for range 2 {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			for r := bufio.NewReader(conn); ; {
				serial, request, err := readFrame(r, nil, anySize)
				if err != nil {
					break
				}
				reply := []byte{0, 0, 0, 0}
				if serial > 1 {
					c, err := readCall(&flumeevent.Decoder{Rest: request})
					if err != nil || request[0] != 0 || r.Buffered() > 0 {
						t.Errorf("a call is malformed, has metadata, or is not alone: %v", err)
					}
					reply = appendReply(nil, statusFailed)
					if calls++; calls != 2 {
						reply = appendReply(nil, statusOK)
						for e := range c.each {
							bodies = append(bodies, string(e.Body))
						}
					}
				}
				_, _ = conn.Write(frame(serial, string(reply))) // the next read fails too
			}
			vfs.Release(conn)
		}
		taken <- bodies
	}()
	out := sinktest.Must(t, sinkOptions(l.Addr().String())).Add(numbered(0, 350)...)
	if err := out.Deliver(); !errors.Is(err, errFailed) {
		t.Fatal(err)
	}
	out.MustDeliver()
	if got := <-taken; !slices.Equal(got, numbered(0, 350)) {
		t.Errorf("it took %d events", len(got))
	}
}

func TestIDsAreDerived(t *testing.T) {
	in := new(intaketest.Intake)
	address, _ := in.Listen(t, sourceOptions())
	out := sinktest.Must(t, sinkOptions(address))
	out.Attributes = []record.Attribute{{Name: component.IDAttribute, Value: "theirs"}}
	out.CheckAllocations("a line")
	out.Add("a").MustDeliver()
	if id := in.Details()[0].Attributes[0].Value; len(id) != 22 || out.Attributes[0].Value != "theirs" {
		t.Errorf("sent %q, and left %v", id, out.Attributes)
	}
}
