package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/flumeevent"
)

const (
	// These bound memory: so many fetches, of so many bytes as Kafka stores them.
	maxFetches    = 8
	maxFetchBytes = 2 << 20
	maxUnpacked   = 256 << 20 // one batch

	// A rebalance waits no longer than this for an Emit that waits for the engine.
	emitPatience = 500 * time.Millisecond
	roomPace     = 20 * time.Millisecond

	// A stop waits no longer than this for the group, for each of its two requests.
	leavePatience = 1500 * time.Millisecond
)

// consumer is one run of the source.
//
// Records are emitted in order, and only while their partition is owned. So once
// the journal is synced, all before a partition's Next is safe, with no gap.
type consumer struct {
	*source
	in     component.Intake
	member string
	client *kgo.Client

	committing sync.Mutex // keeps commits in order, and apart from releases; taken before mu

	mu     sync.Mutex
	owned  map[partitionKey]*partition
	stored component.Notes // the positions of those that are not owned
	wake   func()          // ends the poll that is under way

	envelopes flumeevent.Parser // guarded by mu
}

func newConsumer(s *source, in component.Intake, member string) *consumer {
	c := &consumer{source: s, in: in, member: member, owned: map[partitionKey]*partition{}, stored: component.Notes{}, wake: func() {}}
	maps.Copy(c.stored, in.Positions())
	return c
}

func (c *consumer) run(ctx context.Context) (err error) {
	c.client, err = c.cluster.connect(ctx,
		kgo.ConsumerGroup(c.Group), kgo.InstanceID(c.member),
		kgo.SessionTimeout(c.SessionTimeout), kgo.HeartbeatInterval(min(3*time.Second, c.SessionTimeout/6)),
		kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(), kgo.AdjustFetchOffsetsFn(c.assigned),
		kgo.OnPartitionsRevoked(c.revoked), kgo.OnPartitionsLost(c.lost),
		// A transaction's marker takes an offset, which must be passed too.
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.MaxConcurrentFetches(maxFetches), kgo.FetchMaxBytes(maxFetchBytes), kgo.FetchMaxWait(time.Second),
		kgo.MaxDecompressBatchBytes(maxUnpacked), kgo.WithPools(new(pools)))
	if err != nil {
		return err
	}
	defer c.client.CloseAllowingRebalance()
	if err := c.checkTopics(ctx); err != nil {
		return err
	}
	c.client.AddConsumeTopics(c.Topics...) // only now does it join, and call back

	reading, stop := context.WithCancel(ctx)
	tasks, reading := errgroup.WithContext(reading)
	tasks.Go(func() error { return c.commitAsDelivered(reading) })
	tasks.Go(func() error {
		defer stop()
		return c.read(reading)
	})
	if err = tasks.Wait(); err != nil && ctx.Err() == nil {
		// The next run takes this one's place in the group, and has the journal to go by.
		c.drop(c.all())
		return err
	}
	c.leave(context.WithoutCancel(ctx))
	return nil
}

// run is what one poll gave of one partition.
type run struct {
	*partition
	records []*kgo.Record
}

func (c *consumer) read(ctx context.Context) error {
	patience := c.Timeout + c.SessionTimeout // a dead member holds up the group for that long
	for {
		poll, cancel := context.WithTimeout(ctx, patience)
		if c.finished(cancel) {
			cancel()
			return nil
		}
		runs, err := c.sort(c.client.PollFetches(poll))
		c.client.AllowRebalance()
		cancel()
		if c.in.Once() && errors.Is(poll.Err(), context.DeadlineExceeded) {
			return errors.New("nothing came in time: the group has no partition for this member, or a transaction is still open")
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := c.emitAll(ctx, runs); err != nil {
			return err
		}
	}
}

// emitAll waits for room with no lock held, so that a node whose journal is full holds up no rebalance.
func (c *consumer) emitAll(ctx context.Context, runs []run) (err error) {
	for len(runs) > 0 {
		if c.in.Ready() {
			if runs, err = c.emit(ctx, runs); err == nil {
				continue
			} else if !errors.Is(err, context.DeadlineExceeded) {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(roomPace):
		}
	}
	return nil
}

// finished reports whether a source that reads once is done. If not, an assignment calls wake.
func (c *consumer) finished(wake func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wake = wake
	return c.in.Once() && len(c.owned) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(c.owned)), func(p *partition) bool { return p.Next < p.end })
}

// sort ties fetched records to their partitions, which no rebalance can change meanwhile.
func (c *consumer) sort(fetches kgo.Fetches) (runs []run, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fetches.EachPartition(func(f kgo.FetchTopicPartition) {
		switch loss := new(kgo.ErrDataLoss); {
		case f.Err == nil, errors.Is(f.Err, context.Canceled), errors.Is(f.Err, context.DeadlineExceeded) && f.Topic == "":
		case errors.As(f.Err, &loss):
			c.in.Log().Warn("the broker has lost records that were read already", "detail", loss)
		case f.Topic == "":
			err = fmt.Errorf("group %s: %w", c.Group, explain(f.Err))
		default:
			err = inTopic(f.Topic, f.Err)
		}
		if p := c.owned[partitionKey{f.Topic, f.Partition}]; p != nil && len(f.Records) > 0 {
			if p.Next >= 0 && p.Next < f.LogStartOffset && p.Next < f.Records[0].Offset {
				c.in.Log().Warn("Kafka deleted records before they were read", "partition", p.label, "records", f.Records[0].Offset-p.Next)
			}
			runs = append(runs, run{p, f.Records})
		}
	})
	return runs, err
}

// emit hands over one batch from the start of runs, if the engine takes it soon, and returns what is left.
func (c *consumer) emit(ctx context.Context, runs []run) ([]run, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	b, reached, notes := c.in.Batch(), map[*partition]position{}, component.Notes{}
	b.Data = slices.Grow(b.Data, codec.BlockSize+codec.BlockSize/16)
	done, taken := 0, 0 // whole runs, and records of the next
	for ; done < len(runs) && len(b.Data) < codec.BlockSize; done, taken = done+1, 0 {
		r := runs[done]
		if r.closed { // its new owner reads these
			continue
		}
		for ; taken < len(r.records) && len(b.Data) < codec.BlockSize; taken++ {
			if m := r.records[taken]; !m.Attrs.IsControl() {
				c.addMessage(b, r.partition, m)
			}
		}
		at, last := r.position, r.records[taken-1]
		at.Next, at.Epoch = last.Offset+1, last.LeaderEpoch
		if reached[r.partition], notes[r.note] = at, at.marshal(); taken < len(r.records) {
			break
		}
	}
	soon, cancel := context.WithTimeout(ctx, emitPatience)
	defer cancel()
	if err := c.in.Emit(soon, b, notes); err != nil {
		return runs, err
	}
	for p, at := range reached {
		p.position = at
	}
	for _, r := range runs[:done] {
		recycle(r.records)
	}
	if runs = runs[done:]; len(runs) > 0 {
		recycle(runs[0].records[:taken])
		runs[0].records = runs[0].records[taken:]
	}
	return runs, nil
}

// assigned takes on partitions, and says where to read each from.
func (c *consumer) assigned(ctx context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	names := slices.Collect(maps.Keys(offsets))
	if len(names) == 0 {
		return offsets, nil
	}
	topics, err := describe(ctx, c.client, names)
	var starts, ends kadm.ListedOffsets
	if admin := kadm.NewClient(c.client); err == nil && c.in.Once() {
		var startErr, endErr error
		starts, startErr = admin.ListStartOffsets(ctx, names...)
		ends, endErr = admin.ListCommittedOffsets(ctx, names...)
		err = cmp.Or(startErr, endErr, starts.Error(), ends.Error())
	}
	for _, name := range names {
		err = cmp.Or(err, inTopic(name, kerr.ErrorForCode(topics[name].ErrorCode)))
	}
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.wake()
	for topic, partitions := range offsets {
		for number, offset := range partitions {
			p := newPartition(partitionKey{topic, number}, c.Group)
			if earlier := c.owned[p.partitionKey]; earlier != nil { // a rebalance cut its assignment short
				c.disown(earlier)
			}
			p.position = resume(topicID(topics[topic].TopicID), offset.EpochOffset(), c.stored[p.note])
			if p.Next >= 0 {
				partitions[number] = kgo.NewOffset().At(p.Next).WithEpoch(p.Epoch)
			}
			if p.end = ends[topic][number].Offset; p.end == starts[topic][number].Offset {
				p.end = p.Next // it is empty
			}
			c.owned[p.partitionKey] = p
		}
	}
	return offsets, nil
}

// leave lets the others take over at once, which a member with a lasting name must ask for.
func (c *consumer) leave(ctx context.Context) {
	soon, cancel := context.WithTimeout(ctx, leavePatience)
	defer cancel()
	c.handOver(soon, c.all())
	soon, cancel = context.WithTimeout(ctx, leavePatience)
	defer cancel()
	request := kmsg.NewPtrLeaveGroupRequest()
	request.MemberID, _ = c.client.GroupMetadata()
	request.Group, request.Members = c.Group, []kmsg.LeaveGroupRequestMember{{InstanceID: &c.member}}
	// If either fails, the group finds out after the session's timeout.
	_ = c.client.LeaveGroupContext(soon) // it only stops the heartbeats
	_, _ = request.RequestWith(soon, c.client)
}
