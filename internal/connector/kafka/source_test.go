package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice/component"
	"sluice/internal/intaketest"
	"sluice/record"
)

func TestWhatComesWithAMessage(t *testing.T) {
	t.Parallel()
	r, in := newRig(t, 1), new(intaketest.Intake)
	header := func(name, value string) kgo.RecordHeader { return kgo.RecordHeader{Key: name, Value: []byte(value)} }
	must(t, r.client.ProduceSync(t.Context(),
		&kgo.Record{Value: []byte("a\nb"), Key: []byte("k"), Timestamp: time.UnixMilli(5000), Headers: []kgo.RecordHeader{header("zone", "eu"), header(topicAttribute, "forged")}},
		&kgo.Record{Headers: []kgo.RecordHeader{header(component.IDAttribute, "x"), header(timeHeader, "7000")}},
	).FirstErr())
	r.once(in, r.source(), "a\nb", "")
	for i, want := range []string{
		"5 [{kafka.topic logs} {kafka.partition 0} {kafka.offset 0} {kafka.key k} {zone eu} {sluice-id logs/0/0@5000}]",
		"7 [{kafka.topic logs} {kafka.partition 0} {kafka.offset 1} {sluice-id x}]",
	} {
		if d := in.Details()[i]; fmt.Sprint(d.Time.Unix(), d.Attributes) != want {
			t.Errorf("got %v, want %s", d, want)
		}
	}
}

func TestOnceReadsWhatIsThere(t *testing.T) {
	t.Parallel()
	r, in := newRig(t, 3), new(intaketest.Intake)
	r.once(in, r.source())
	r.produce(numbered(0, 30_000)...)
	r.once(in, r.source(), numbered(0, 30_000)...)
	r.produce("more")
	r.once(new(intaketest.Intake), r.source(), "more")
	r.once(in, r.source())
}

func TestStartAtTheEndOnlyOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	s := r.source(func(o *SourceOptions) { o.Start = "end" })
	r.produce("old")
	r.once(new(intaketest.Intake), s)
	r.produce("a", "b")
	r.once(new(intaketest.Intake), s, "a", "b")
}

func TestOnlyCommittedTransactionsAreRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	client := r.newClient(kgo.TransactionalID("t"))
	for _, commit := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		must(t, client.BeginTransaction())
		must(t, client.ProduceSync(t.Context(), kgo.StringRecord(fmt.Sprint(commit))).FirstErr())
		must(t, client.EndTransaction(t.Context(), commit))
	}
	if r.once(new(intaketest.Intake), r.source(), "true"); r.committed() != 4 {
		t.Errorf("the group is at %d, and not past the last marker", r.committed())
	}
}

// crash reads texts into the journal, and ends the source before the group hears of them.
func (r *rig) crash(in *intaketest.Intake, texts ...string) {
	r.t.Helper()
	before, want := r.committed(), len(in.Texts())+len(texts)
	r.produce(texts...)
	in.OnSync = func() error {
		for len(in.Positions()) > 1 && len(in.Texts()) < want {
			time.Sleep(time.Millisecond)
		}
		if len(in.Texts()) == want {
			return intaketest.ErrCrashed
		}
		return nil
	}
	if err := r.source().Run(r.t.Context(), in); !errors.Is(err, intaketest.ErrCrashed) || r.committed() != before {
		r.t.Fatalf("the journal failed, yet the error is %v and the group went from %d to %d", err, before, r.committed())
	}
	in.OnSync = nil
}

func TestACrashBetweenTheTwoCommitsRepeatsNothing(t *testing.T) {
	t.Parallel()
	r, in := newRig(t, 1), new(intaketest.Intake)
	r.crash(in, "a", "b")
	r.produce("c")
	r.once(in, r.source(), "c")
}

func TestATopicThatIsMadeAgainIsReadFromItsStart(t *testing.T) {
	t.Parallel()
	r, in := newRig(t, 1), new(intaketest.Intake)
	remake := func(texts ...string) {
		must(t, r.DeleteTopic("logs"))
		must(t, r.CreateTopic("logs", 1, nil))
		r.client = r.newClient()
		r.produce(texts...)
	}
	r.crash(in, "a", "b")
	remake("c", "d", "e")
	r.once(in, r.source(), "c", "d", "e")

	// And under a running source, whose old offsets must not reach the new topic.
	r.produce("f")
	in.OnSync = func() error {
		in.OnSync = nil
		remake(numbered(0, 6)...)
		return nil
	}
	if err := r.source().Run(t.Context(), in); err == nil {
		t.Fatal("the source did not notice")
	}
	r.once(in, r.source(), numbered(0, 6)...)
}

func TestMovingTheGroupBackReadsAgain(t *testing.T) {
	t.Parallel()
	r, in := newRig(t, 1), new(intaketest.Intake)
	r.produce("a", "b", "c")
	r.once(in, r.source(), "a", "b", "c")
	offsets := kadm.Offsets{}
	offsets.AddOffset("logs", 0, 1, -1)
	must(t, kadm.NewClient(r.client).CommitAllOffsets(t.Context(), "g", offsets))
	r.once(in, r.source(), "b", "c")
}

// sluggish is an Intake whose sinks deliver, and whose journal has room, only when the test says so.
type sluggish struct {
	*intaketest.Intake
	delivered, full atomic.Bool
	asked, refused  atomic.Int32
}

func (in *sluggish) Track() func() bool {
	return func() bool { return in.asked.Add(1) > 0 && in.delivered.Load() }
}

func (in *sluggish) Emit(ctx context.Context, b *record.Batch, positions component.Notes) error {
	if b != nil && len(b.Events) > 0 && in.full.Load() {
		in.refused.Add(1)
		<-ctx.Done()
		return ctx.Err()
	}
	return in.Intake.Emit(ctx, b, positions)
}

// through runs a source with another Intake than it is given.
type through struct {
	*source
	in component.Intake
}

func (s through) Run(ctx context.Context, _ component.Intake) error { return s.source.Run(ctx, s.in) }

func TestOffsetsWaitForTheSinks(t *testing.T) {
	t.Parallel()
	r, in := newRig(t, 1), &sluggish{Intake: new(intaketest.Intake)}
	r.produce("a", "b")
	in.Start(t, through{r.source(), in})
	if in.Await(t, "some chances to commit", func() bool { return in.asked.Load() > 2 }); r.committed() != 0 {
		t.Fatal("the group has passed records that only the journal holds")
	}
	in.delivered.Store(true)
	in.Await(t, "the commit", func() bool { return r.committed() == 2 })
}

func TestRebalancesLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, 4)
	first, second := &sluggish{Intake: new(intaketest.Intake)}, new(intaketest.Intake)
	reached := map[int32]int64{}
	r.ControlKey(kmsg.OffsetCommit.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		for _, p := range request.(*kmsg.OffsetCommitRequest).Topics[0].Partitions {
			if p.Offset < reached[p.Partition] {
				t.Errorf("partition %d went back from %d to %d", p.Partition, reached[p.Partition], p.Offset)
			}
			reached[p.Partition] = p.Offset
		}
		return nil, nil, false
	})
	all := func() []string { return append(first.Texts(), second.Texts()...) }
	stop := first.Start(t, through{r.source(), first})
	r.produce(numbered(0, 100)...)
	first.Await(t, "the first records", func() bool { return len(all()) >= 100 })

	// The first has records of every partition in its journal, more in hand, and no room for them.
	first.full.Store(true)
	r.produce(numbered(100, 200)...)
	first.Await(t, "a refusal", func() bool { return first.refused.Load() > 0 })
	second.Start(t, r.source())
	second.Await(t, "the second's half", func() bool { return len(second.Texts()) >= 50 })
	first.full.Store(false)
	first.delivered.Store(true)
	first.Await(t, "the first's half", func() bool { return len(all()) >= 200 })

	r.produce(numbered(200, 300)...)
	must(t, stop())
	second.Await(t, "the rest", func() bool { return r.committed() == 300 })
	sameBag(t, all(), numbered(0, 300))
}

func TestAMissingTopicIsNamed(t *testing.T) {
	t.Parallel()
	s := newRig(t, 1).source(func(o *SourceOptions) { o.Topics = []string{"lgos"} })
	for _, err := range []error{s.Probe(t.Context()), s.Run(t.Context(), new(intaketest.Intake))} {
		if !strings.Contains(fmt.Sprint(err), "topic lgos: UNKNOWN_TOPIC") {
			t.Errorf("got %v", err)
		}
	}
}

func TestResume(t *testing.T) {
	check := func(id string, group int64, own position, want int64) {
		t.Helper()
		if got := resume(id, kgo.EpochOffset{Offset: group}, own.marshal()).Next; got != want {
			t.Errorf("with the group at %d and the journal at %+v: got %d, want %d", group, own, got, want)
		}
	}
	check("a", 5, position{TopicID: "a", Next: 9, Committed: 5}, 9)
	check("a", 12, position{TopicID: "a", Next: 9, Committed: 5}, 12)
	check("a", -2, position{TopicID: "a", Next: 9, Committed: 9}, 9) // the group's offsets have expired
	check("b", 5, position{TopicID: "a", Next: 9, Committed: 5}, 5)
	check("", 5, position{Next: 9, Committed: 5}, 9)
	check("", -2, position{Next: 9, Committed: 5}, -2)
}
