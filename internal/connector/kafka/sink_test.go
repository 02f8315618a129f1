package kafka

import (
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice/component"
	"sluice/internal/sender"
	"sluice/internal/testcert"
	"sluice/record"
)

type ledger struct {
	component.Ledger
	rejected []string
}

func (*ledger) Notes() component.Notes { return nil }

func (l *ledger) Reject(c *component.Chunk, index int, err error) {
	l.rejected = append(l.rejected, fmt.Sprintf("%s#%d %v", c.Dest, index, err))
}
func (*ledger) Delivered(component.Mark, component.Notes) error { return nil }

func buildSink(brokers []string, change func(*SinkOptions)) (component.Sink, error) {
	o := SinkType.Options().(*SinkOptions)
	o.Brokers, o.Topic = brokers, "logs"
	change(o)
	return o.Build(component.Env{})
}

func lines(texts ...string) (records []*record.Record) {
	for i, text := range texts {
		records = append(records, &record.Record{Time: time.Now(), Event: i, Fields: []record.Field{{Name: "message", Value: record.Text(text)}}})
	}
	return records
}

func (r *rig) sink(change func(*SinkOptions)) (component.Sink, component.Encoder) {
	r.t.Helper()
	s, err := buildSink(r.ListenAddrs(), change)
	must(r.t, err)
	e, err := s.Encoder(&component.Scope{Flow: "f", Shape: r.source().Shape()})
	must(r.t, err)
	return s, e
}

// deliver tries twice at most, and returns what became of the records that did not simply arrive.
func (r *rig) deliver(change func(*SinkOptions), records []*record.Record) (troubles []string) {
	r.t.Helper()
	s, e := r.sink(change)
	out, l := &component.Chunks{Arena: new(record.Arena)}, new(ledger)
	e.Encode(records, out)
	for _, f := range out.Failed {
		troubles = append(troubles, f.Err.Error())
	}
	for i, c := range out.List {
		c.Mark = component.Mark(i + 1)
	}
	for range 2 {
		w, err := s.Open(r.t.Context(), l)
		must(r.t, err)
		err = w.Write(r.t.Context(), out.List)
		if w.Close(); err == nil {
			break
		}
		troubles = append(troubles, err.Error())
	}
	return append(troubles, l.rejected...)
}

func wantStarts(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got %.200q, want %q", got, want)
	}
}

func values(messages []*kgo.Record) (texts []string) {
	for _, m := range messages {
		texts = append(texts, string(m.Value))
	}
	return texts
}

func TestWhatGoesWithAMessage(t *testing.T) {
	t.Parallel()
	r, records := newRig(t, 1), lines(" 1:a\nb", "")
	records[0].Attributes = []record.Attribute{{Name: " user", Value: "3: "}, {Name: "k", Value: "é"}, {Name: offsetAttribute, Value: "1"}, {Name: component.IDAttribute, Value: "x"}}
	records[1].Time = time.UnixMilli(7000)
	wantStarts(t, r.deliver(func(o *SinkOptions) { o.Key = "${k}" }, records))
	wantStarts(t, r.deliver(func(o *SinkOptions) { o.Backdate = true }, records))
	var got []string
	stored := r.stored("logs")
	for _, m := range stored {
		got = append(got, fmt.Sprintf("%q %q %t %s %s", m.Value, m.Key, m.Timestamp.Unix() == 7, m.Headers[0].Key, m.Headers[1:]))
	}
	wantStarts(t, got, `" 1:a\nb" "é" false sluice-id [{ user 3: } {k é}]`, `"" "" false sluice-id [{sluice-time 7000}]`, `" 1:a\nb" ""`, `"" "" true sluice-id []`)
	if id := func(i int) string { return string(stored[i].Headers[0].Value) }; id(0) != id(2) || id(0) == id(1) || stored[1].Key != nil {
		t.Errorf("the ids are %s, %s and %s, and the missing key is %#v", id(0), id(1), id(2), stored[1].Key)
	}
}

func TestOneRecordTooLargeFailsAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, 3, kfake.BrokerConfigs(map[string]string{"message.max.bytes": "5000"}))
	noise := func(n int) (text string) {
		for len(text) < n {
			text += rand.Text()
		}
		return text
	}
	texts := slices.Concat(numbered(0, 20), []string{noise(30_000)}, numbered(20, 40), []string{noise(10_000)}, numbered(40, 60))
	troubles := r.deliver(func(o *SinkOptions) { o.Key, o.MaxRecord = "${message:substring(0,1)}", 20_000 }, lines(texts...))
	wantStarts(t, troubles, "logs#20 topic logs: MESSAGE_TOO_LARGE", "logs#41 topic logs: MESSAGE_TOO_LARGE")
	stored := r.stored("logs")
	sameBag(t, values(stored), numbered(0, 60))
	last := map[int32]int{}
	for _, m := range stored {
		at := slices.Index(texts, string(m.Value))
		if at < last[m.Partition] {
			t.Errorf("%s is out of order", m.Value)
		}
		last[m.Partition] = at
	}
}

func TestRecordsChooseTopics(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, kfake.SeedTopics(1, "a_b"))
	troubles := r.deliver(func(o *SinkOptions) { o.Topic, o.AnyTopic = "${message}", true }, lines("logs", "", "__consumer_offsets", "..", "absent", "a/b"))
	wantStarts(t, troubles, "the topic needs ${message}", "a record cannot choose", "a topic cannot be named", "absent#0 topic absent: UNKNOWN_TOPIC")
	sameBag(t, values(append(r.stored("logs"), r.stored("a_b")...)), []string{"logs", "a/b"})
}

func TestAMissingTopicIsTheSinksFault(t *testing.T) {
	t.Parallel()
	troubles := newRig(t, 1).deliver(func(o *SinkOptions) { o.Topic = "absent" }, lines("a"))
	wantStarts(t, troubles, "topic absent: UNKNOWN_TOPIC", "topic absent: UNKNOWN_TOPIC")
}

func TestABrokerThatNeverAnswersIsGivenUp(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	r.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, nil, true })
	wantStarts(t, r.deliver(func(o *SinkOptions) { o.Timeout = 2 * time.Second }, lines("a")), "topic logs: the broker has not confirmed")
	sameBag(t, values(r.stored("logs")), []string{"a"})
}

func TestEncodingAllocatesNothingPerRecord(t *testing.T) {
	_, e := newRig(t, 1).sink(func(o *SinkOptions) { o.Topic, o.Key = "a-${message}-%Y", "k${message}" })
	in, out := lines(slices.Repeat([]string{"x"}, 1000)...), &component.Chunks{Arena: new(record.Arena)}
	if n := testing.AllocsPerRun(20, func() { out.Reset(); out.Arena.Reset(); e.Encode(in, out) }); n > 50 {
		t.Errorf("%v allocations for %d records", n, len(in))
	}
}

func TestCredentials(t *testing.T) {
	t.Parallel()
	files := testcert.New(t)
	pair, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	must(t, err)
	r := newRig(t, 1, kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}}), kfake.EnableSASL(),
		kfake.Superuser("PLAIN", "u", "hunter2"), kfake.Superuser("SCRAM-SHA-256", "u", "hunter2"), kfake.Superuser("SCRAM-SHA-512", "u", "hunter2"))
	check := func(want string, change func(*SinkOptions)) {
		t.Helper()
		s, err := buildSink(r.ListenAddrs(), func(o *SinkOptions) {
			o.TLS.CAFile, o.Username, o.Password = files.CA, "u", "hunter2"
			change(o)
		})
		if err == nil {
			err = s.(component.Prober).Probe(t.Context())
		}
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hunter") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		check("<nil>", func(o *SinkOptions) { o.Mechanism = mechanism })
	}
	check("credentials", func(o *SinkOptions) { o.Password = "hunter3" })
	check("in the clear", func(o *SinkOptions) { o.Mechanism, o.TLS.CAFile = "plain", "" })
	check("unknown authority", func(o *SinkOptions) { o.TLS.CAFile = testcert.New(t).CA })
	check("host:9092", func(o *SinkOptions) { o.Brokers = []string{"a:1,b:2"} })
	check("cannot be named", func(o *SinkOptions) { o.Topic = "my logs" })
}

func TestARecordMayNotNameAnyTopic(t *testing.T) {
	if _, err := buildSink([]string{"localhost:9092"}, func(o *SinkOptions) { o.Topic = "${message}" }); err == nil || !strings.Contains(err.Error(), "any_topic") {
		t.Errorf("got %v", err)
	}
}

func TestATopicThatAppearsIsUsedAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	s, e := r.sink(func(o *SinkOptions) { o.Topic = "lo${message}" })
	out := &component.Chunks{Arena: new(record.Arena)}
	e.Encode(lines("gs"), out)
	p := &producer{sink: s.(*sink), client: r.newClient(), failures: map[*kgo.Record]error{}, missing: map[string]bool{"logs": true}, missingSince: time.Now()}
	must(t, p.Send(t.Context(), sender.Batch{Dest: "logs", Records: [][]byte{out.List[0].Data}}))
	if !p.mayWriteOthers(t.Context(), "lost") || p.mayWriteOthers(t.Context(), "logs") {
		t.Error("logs is the one topic that may be written")
	}
}
