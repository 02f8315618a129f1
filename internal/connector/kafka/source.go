package kafka

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice/component"
)

// SourceType is the kafka source.
var SourceType = component.Type[component.SourceOptions]{
	Name:    "kafka",
	Summary: "Consume Kafka topics as one of a group.",
	Options: func() component.SourceOptions {
		return &SourceOptions{Connection: defaultConnection(), Start: "beginning", Commit: "delivered", SessionTimeout: 45 * time.Second, Wrapping: Wrapping{"none"}}
	},
}

// SourceOptions is the options of the kafka source.
type SourceOptions struct {
	Connection
	Topics         []string      `option:"topics,required" help:"The topics to read."`
	Group          string        `option:"group,required" help:"The consumer group. Its members share the partitions."`
	Start          string        `option:"start" choices:"beginning,end" help:"Where a new group starts. Partitions that appear later are read from their beginning."`
	Commit         string        `option:"commit" choices:"delivered,journaled" help:"The group's offsets pass a record once the sinks have it, or as soon as the journal has."`
	SessionTimeout time.Duration `option:"session_timeout" help:"How long the group keeps the partitions of a member that has gone silent."`
	Wrapping
}

type source struct {
	SourceOptions
	cluster *cluster
}

// Build implements component.SourceOptions.
func (o *SourceOptions) Build(env component.Env) (component.Source, error) {
	c, err := o.build(env)
	errs := []error{err}
	for i, topic := range o.Topics {
		errs = append(errs, component.InOption(checkTopicName(topic), "topics", i))
	}
	if o.Group == "" {
		errs = append(errs, component.InOption(errors.New("the group needs a name"), "group"))
	}
	if o.SessionTimeout < time.Second {
		errs = append(errs, component.InOption(errors.New("session_timeout must be at least 1s; brokers usually ask for 6s"), "session_timeout"))
	}
	return &source{*o, c}, errors.Join(errs...)
}

func (*source) Shape() component.Shape {
	shape := component.LineShape()
	shape.Attributes = true
	return shape
}

// Probe implements component.Prober.
func (s *source) Probe(ctx context.Context) error {
	client, err := s.cluster.connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = s.groupOffsets(ctx, client)
	return errors.Join(checkTopics(ctx, client, s.Topics, kmsg.ACLOperationRead), err)
}

func (s *source) groupOffsets(ctx context.Context, client *kgo.Client) (kadm.OffsetResponses, error) {
	offsets, err := kadm.NewClient(client).FetchOffsets(ctx, s.Group)
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("group %s: %w", s.Group, explain(err))
	}
	return offsets, nil
}

// Run implements component.Source.
func (s *source) Run(ctx context.Context, in component.Intake) error {
	member, err := s.member(ctx, in)
	if err == nil {
		err = newConsumer(s, in, member).run(ctx)
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // we ended it
	}
	return err
}

// member returns this node's lasting name in the group. Under it, a process that
// was killed gets its partitions back at once, and its journal says how far it got.
func (s *source) member(ctx context.Context, in component.Intake) (string, error) {
	key := memberPrefix + s.Group
	name := in.Positions()[key]
	if name == nil {
		if s.Start == "end" {
			if err := s.skipToEnd(ctx); err != nil {
				return "", err
			}
		}
		name = []byte(rand.Text())
		if err := in.Emit(ctx, nil, component.Notes{key: name}); err != nil {
			return "", err
		}
		if err := in.Sync(ctx); err != nil {
			return "", err
		}
	}
	host, _ := os.Hostname() // it only keeps clones of one disk apart
	return string(appendLegal(nil, fmt.Sprintf("%.200s-%s", host, name))), nil
}

// skipToEnd gives a new group its first offsets. Were that left to each
// assignment, a restart before the first record would skip what came meanwhile.
func (s *source) skipToEnd(ctx context.Context) error {
	client, err := s.cluster.connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	known, err := s.groupOffsets(ctx, client)
	if err != nil || slices.ContainsFunc(s.Topics, func(topic string) bool { return len(known[topic]) > 0 }) {
		return err
	}
	admin := kadm.NewClient(client)
	ends, err := admin.ListCommittedOffsets(ctx, s.Topics...)
	if err != nil {
		return explain(err)
	}
	maps.DeleteFunc(ends, func(_ string, partitions map[int32]kadm.ListedOffset) bool {
		return errors.Is(partitions[-1].Err, kerr.UnknownTopicOrPartition)
	})
	if err := ends.Error(); err != nil {
		return explain(err)
	}
	offsets := kadm.Offsets{}
	ends.Each(func(end kadm.ListedOffset) { offsets.AddOffset(end.Topic, end.Partition, end.Offset, -1) })
	if err := admin.CommitAllOffsets(ctx, s.Group, offsets); !errors.Is(err, kerr.UnknownMemberID) {
		return explain(err)
	}
	return nil // the group has members, so it is not new
}
