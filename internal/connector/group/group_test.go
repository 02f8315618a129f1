package group

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/component"
	"sluice/record"
)

// fake is a member that stores its tag and each record, once it is synced.
type fake struct {
	tag, stored, pending string
	down, slow           bool
	ledger               component.Ledger
	written              component.Mark
}

func (f *fake) Build(component.Env) (component.Sink, error)         { return f, nil }
func (f *fake) Encoder(*component.Scope) (component.Encoder, error) { return f, nil }
func (f *fake) Sync(ctx context.Context) (time.Time, error)         { return time.Time{}, f.Finish(ctx) }
func (f *fake) Close()                                              { f.pending, f.written = "", 0 }

func (f *fake) Encode(in []*record.Record, out *component.Chunks) {
	for _, r := range in {
		c := out.To("", "")
		c.Data = append(c.Data, f.tag+r.Raw...)
		out.End(c, r)
	}
}

func (f *fake) Open(_ context.Context, ledger component.Ledger) (component.Writer, error) {
	f.ledger = ledger
	return f, nil
}

func (f *fake) Write(_ context.Context, chunks []*component.Chunk) error {
	for _, c := range chunks {
		f.pending, f.written = f.pending+string(c.Data), c.Mark
	}
	return nil
}

func (f *fake) Finish(context.Context) error {
	if f.down {
		return errors.New("down")
	} else if f.slow {
		return nil
	}
	f.stored, f.pending = f.stored+f.pending, ""
	return f.ledger.Delivered(f.written, nil)
}

// rig stands in for the engine around a group of a and b.
type rig struct {
	component.Ledger
	t       *testing.T
	a, b    fake
	sink    component.Sink
	encoder component.Encoder
	w       component.Writer
	notes   component.Notes
	backlog []*component.Chunk
	mark    component.Mark
}

func newRig(t *testing.T, policy string) *rig {
	r := &rig{t: t, b: fake{tag: "+"}, notes: component.Notes{}}
	o := Options{Members: component.Sinks{{Name: "a", Options: &r.a}, {Name: "b", Options: &r.b}}, Policy: policy, Turn: 1, MaxBackoff: time.Minute}
	r.sink, _ = o.Build(component.Env{})
	r.encoder, _ = r.sink.Encoder(new(component.Scope))
	r.w, _ = r.sink.Open(t.Context(), r)
	return r
}

func (r *rig) Log() *slog.Logger                  { return slog.New(slog.DiscardHandler) }
func (r *rig) Notes() component.Notes             { return r.notes }
func (r *rig) Note(changes component.Notes) error { return r.Delivered(0, changes) }

func (r *rig) Delivered(through component.Mark, changes component.Notes) error {
	for maps.Copy(r.notes, changes); len(r.backlog) > 0 && r.backlog[0].Mark <= through; {
		r.backlog = r.backlog[1:]
	}
	return nil
}

func (r *rig) send(lines string) error {
	out := &component.Chunks{Arena: new(record.Arena)}
	var in []*record.Record
	for i, line := range strings.Fields(lines) {
		in = append(in, &record.Record{Raw: line, Event: i})
	}
	r.encoder.Encode(in, out)
	for _, c := range out.List {
		r.mark++
		c.Mark, r.backlog = r.mark, append(r.backlog, c)
	}
	return r.write(out.List)
}

func (r *rig) write(chunks []*component.Chunk) error {
	if err := r.w.Write(r.t.Context(), chunks); err != nil {
		return err
	}
	_, err := r.w.Sync(r.t.Context())
	return err
}

func (r *rig) replay() error {
	r.w.Close()
	r.w, _ = r.sink.Open(r.t.Context(), r)
	return r.write(r.backlog)
}

func (r *rig) want(err error, a, b string, waiting int) {
	r.t.Helper()
	if err != nil || r.a.stored != a || r.b.stored != b || len(r.backlog) != waiting {
		r.t.Fatalf("got %q and %q, with %d chunks waiting and error %v; want %q, %q and %d", r.a.stored, r.b.stored, len(r.backlog), err, a, b, waiting)
	}
}

func TestFailoverAndReturn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, failover)
		r.want(r.send("1"), "1", "", 0)
		r.a.down = true
		r.want(r.send("2 3"), "1", "+2+3", 0)
		r.a.down = false
		r.want(r.send("4"), "1", "+2+3+4", 0)
		time.Sleep(firstBackoff)
		r.want(r.send(""), "1", "+2+3+4", 0)
		synctest.Wait()
		r.want(r.send("5"), "15", "+2+3+4", 0)
	})
}

func TestRecordsWaitWhileAllAreDown(t *testing.T) {
	r := newRig(t, failover)
	r.a.down, r.b.down = true, true
	if err := r.send("1"); err == nil || !strings.Contains(err.Error(), `member "b": down`) {
		t.Fatal(err)
	}
	r.b.down = false
	r.want(r.replay(), "", "+1", 0)
}

func TestReplayKeepsToTurnsAndSkipsWhatIsDelivered(t *testing.T) {
	r := newRig(t, "round_robin")
	r.a.slow = true
	r.want(r.send("1 2 3 4"), "", "+2+4", 2)
	r.a.slow = false
	r.want(r.replay(), "13", "+2+4", 0)
}
