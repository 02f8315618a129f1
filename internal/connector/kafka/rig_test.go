package kafka

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"sluice/component"
	"sluice/internal/intaketest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a fake cluster with the topic "logs", and a client of the test's own.
type rig struct {
	*kfake.Cluster
	t      *testing.T
	client *kgo.Client
}

func newRig(t *testing.T, partitions int32, opts ...kfake.Opt) *rig {
	t.Helper()
	cluster, err := kfake.NewCluster(append(opts, kfake.NumBrokers(1), kfake.SeedTopics(partitions, "logs"), kfake.GroupMinSessionTimeout(time.Second))...)
	must(t, err)
	t.Cleanup(cluster.Close)
	r := &rig{Cluster: cluster, t: t}
	r.client = r.newClient()
	return r
}

func (r *rig) newClient(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(r.ListenAddrs()...), kgo.DefaultProduceTopic("logs"), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	must(r.t, err)
	r.t.Cleanup(client.Close)
	return client
}

func numbered(from, to int) (texts []string) {
	for n := from; n < to; n++ {
		texts = append(texts, fmt.Sprint(n))
	}
	return texts
}

// produce deals texts out over the partitions.
func (r *rig) produce(texts ...string) {
	r.t.Helper()
	var messages []*kgo.Record
	partitions := len(r.PartitionInfos("logs"))
	for i, text := range texts {
		messages = append(messages, &kgo.Record{Value: []byte(text), Partition: int32(i % partitions)})
	}
	must(r.t, r.client.ProduceSync(r.t.Context(), messages...).FirstErr())
}

// stored returns all that a topic holds.
func (r *rig) stored(topic string) (messages []*kgo.Record) {
	r.t.Helper()
	var n int64
	for _, p := range r.PartitionInfos(topic) {
		n += p.HighWatermark
	}
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	for client := r.newClient(kgo.ConsumeTopics(topic)); len(messages) < int(n); {
		fetches := client.PollFetches(ctx)
		must(r.t, fetches.Err())
		messages = append(messages, fetches.Records()...)
	}
	return messages
}

func (r *rig) source(change ...func(*SourceOptions)) *source {
	o := SourceType.Options().(*SourceOptions)
	o.Brokers, o.Topics, o.Group, o.SessionTimeout = r.ListenAddrs(), []string{"logs"}, "g", 6*time.Second
	for _, f := range change {
		f(o)
	}
	s, err := o.Build(component.Env{})
	must(r.t, err)
	return s.(*source)
}

// committed is the sum of the group's offsets.
func (r *rig) committed() (sum int) {
	offsets, err := r.source().groupOffsets(r.t.Context(), r.client)
	must(r.t, err)
	for _, o := range offsets["logs"] {
		sum += int(max(o.At, 0))
	}
	return sum
}

// once runs a source to the end, and wants these texts from this run.
func (r *rig) once(in *intaketest.Intake, s *source, want ...string) {
	r.t.Helper()
	before := len(in.Texts())
	in.OneShot.Store(true)
	defer in.OneShot.Store(false)
	must(r.t, s.Run(r.t.Context(), in))
	sameBag(r.t, in.Texts()[before:], want)
}

func sameBag(t *testing.T, got, want []string) {
	t.Helper()
	if got, want := slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Fatalf("got %d: %.20q, want %d: %.20q", len(got), got[:min(len(got), 20)], len(want), want[:min(len(want), 20)])
	}
}
