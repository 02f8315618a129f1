package avro

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zlib"

	"sluice/component"
	"sluice/internal/flumeevent"
	"sluice/internal/intaketest"
	"sluice/record"
)

func exchange(t *testing.T, conn net.Conn, request []byte) string {
	t.Helper()
	_, err := conn.Write(request)
	must(t, err)
	serial, reply, err := readFrame(bufio.NewReader(conn), nil, anySize)
	if must(t, err); serial != binary.BigEndian.Uint32(request) {
		t.Fatalf("the reply has the serial %d", serial)
	}
	return string(reply)
}

func TestHandshakes(t *testing.T) {
	const ok, strange = "\x00\x00\x00", "0123456789abcdef"
	text := string(flumeevent.AppendBytes([]byte{present}, protocol))
	ours := text + "\x02" + string(ownHash[:]) + "\x00"
	in := new(intaketest.Intake)
	address, _ := in.Listen(t, sourceOptions())
	first, second := dial(t, address), dial(t, address)
	for i, step := range []struct {
		conn           net.Conn
		request, reply string
	}{
		{first, flumeGreeting + batchCall(nil, "a"), "\x00\x00\x00\x00" + ok},
		// One event, whose headers are a block with a negative count and a size.
		{first, "\x00\x0cappend\x01\x08\x02k\x02v\x00\x02b", ok},
		{second, strange + "\x00" + strange + "\x00" + batchCall(nil, "not run"), "\x04" + ours},
		{second, strange + text + strange + "\x00" + batchCall(nil, "c"), "\x02" + ours + ok},
	} {
		if got := exchange(t, step.conn, frame(uint32(70+i), step.request)); got != step.reply {
			t.Fatalf("step %d: got %q, want %q", i, got, step.reply)
		}
	}
	wantTexts(t, in, []string{"a", "b", "c"})
	if got := in.Details()[1].Attributes; !slices.Equal(got, []record.Attribute{{Name: "k", Value: "v"}}) {
		t.Errorf("the attributes are %v", got)
	}
}

func TestBadInputClosesOnlyItsConnection(t *testing.T) {
	good := flumeGreeting + batchCall(nil, "a", "b")
	for name, bad := range map[string][]byte{
		"plain text":        []byte("GET / HTTP/1.1\r\n\r\n"),
		"claims 2 GB":       {0, 0, 0, 1, 0, 0, 0, 1, 0x7f, 0xff, 0xff, 0xff},
		"no buffers":        {0, 0, 0, 1, 0, 0, 0, 0},
		"cut in its second": frame(1, good[:len(good)-2]),
		"unknown message":   frame(1, flumeGreeting+"\x00\x02x"),
		"false stamp":       frame(1, flumeGreeting+batchCall(appendRun([]byte{0}, run{someSender, 5, 2}), "a")),
		"bomb":              append([]byte{0, 0, 0, 1, 0, 0, 0, 99}, bytes.Repeat(append([]byte{0, 8, 0, 0}, make([]byte, 512<<10)...), 8)...),
	} {
		for _, compression := range []string{"none", "deflate"} {
			t.Run(name+"/"+compression, func(t *testing.T) {
				in, o := new(intaketest.Intake), sourceOptions()
				o.Compression, o.MaxRequest = compression, 3<<20
				address, _ := in.Listen(t, o)
				other, bare := dial(t, address), dial(t, address)
				conn := bare
				if o.deflates() {
					other, conn = deflate(other, zlib.BestSpeed), deflate(bare, zlib.BestSpeed)
				}
				_, _ = conn.Write(bad) // it may be closed before the end
				if reply, err := io.ReadAll(bare); len(reply) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
					t.Fatalf("it was not closed: %q, %v", reply, err)
				}
				in.Await(t, "a warning", func() bool { return strings.Contains(in.Logged(), "closed a connection") })
				exchange(t, other, frame(1, flumeGreeting+batchCall(nil, "fine")))
				wantTexts(t, in, []string{"fine"})
			})
		}
	}
}

func TestMarksAreBoundedAndExpire(t *testing.T) {
	now, stored := time.Now(), component.Notes{}
	for i := range maxSenders {
		stored[fmt.Sprint(i)] = (&mark{seen: now.Unix() - int64(i)}).marshal()
	}
	m := loadMarks(stored)
	arrive := func(sender string, at time.Time, err error) (changes component.Notes) {
		m.of(sender).add(5)
		_ = m.commit(at, func(c component.Notes) error { changes = c; return err })
		return changes
	}
	if arrive("refused", now, io.EOF); m.emitted["refused"] != nil || len(m.moved) > 0 {
		t.Error("a mark moved, though its records were not taken")
	}
	changes := arrive("new", now, nil)
	if value, ok := changes[fmt.Sprint(maxSenders-1)]; !ok || value != nil || len(changes) != 2 || len(m.emitted) != maxSenders {
		t.Errorf("the oldest did not make room: %d changes, %d marks", len(changes), len(m.emitted))
	}
	if arrive("late", now.Add(senderLife+time.Hour), nil); len(m.emitted) != 1 {
		t.Errorf("%d marks are left", len(m.emitted))
	}
}

// reusing is an Intake that allocates nothing.
type reusing struct {
	component.Intake
	batch record.Batch
}

func (in *reusing) Batch() *record.Batch {
	in.batch.Reset()
	return &in.batch
}

func TestNoAllocationForAnEvent(t *testing.T) {
	const events = 1000
	stamp := appendRun([]byte{0}, run{someSender, 5, events})
	request := flumeevent.AppendLong(flumeevent.AppendBytes(appendMeta(nil, stamp), "appendBatch"), events)
	for _, text := range numbered(0, events) {
		request = flumeevent.AppendAvro(request, []record.Attribute{{Name: "n", Value: text}}, text)
	}
	request = append(request, 0)
	in := new(reusing)
	s := store{in: in, marks: loadMarks(nil)}
	n := testing.AllocsPerRun(10, func() {
		c, err := readCall(&flumeevent.Decoder{Rest: request})
		must(t, err)
		must(t, s.putAll([]call{c}, func() error { return nil }))
		s.batch = nil
		clear(s.marks.moved)
	})
	if n > 10 || len(in.batch.Events) != events {
		t.Errorf("%v allocations for %d events", n, len(in.batch.Events))
	}
}

// scripted is a connection whose peer has said all that it will.
type scripted struct {
	net.Conn
	replies bytes.Buffer
	input   io.Reader
}

func (c *scripted) Read(p []byte) (int, error)  { return c.input.Read(p) }
func (c *scripted) Write(p []byte) (int, error) { return c.replies.Write(p) }

func FuzzSession(f *testing.F) {
	stamp := appendRun([]byte{1}, run{someSender, 5, 2})
	f.Add(frame(1, flumeGreeting+batchCall(nil, "a", "b")))
	f.Add(frame(1, flumeGreeting+"\x00\x0cappend\x01\x08\x02k\x02v\x00\x02b"))
	f.Add(slices.Concat(frame(1, string(appendGreeting(nil))), frame(2, batchCall(stamp, "a", "b")), frame(3, batchCall(nil, "c"))))
	o := sourceOptions()
	o.MaxRequest = minRequest
	built, err := o.Build(component.Env{})
	must(f, err)
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = readWelcome(data)
		_ = readReply(data)
		in, conn := new(intaketest.Intake), &scripted{input: bytes.NewReader(data)}
		if built.(*source).newSession(conn, store{in: in, marks: loadMarks(nil)}).run(t.Context()) == nil {
			t.Fatal("it did not notice the end")
		}
		for _, text := range in.Texts() {
			if len(text) > len(data) {
				t.Fatalf("an event of %d bytes came of %d", len(text), len(data))
			}
		}
		for r := bufio.NewReader(&conn.replies); r.Buffered()+conn.replies.Len() > 0; {
			_, _, err := readFrame(r, nil, anySize)
			must(t, err)
		}
	})
}
