package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice/component"
)

const (
	commitPace = 250 * time.Millisecond

	// The client rides out an outage in silence, so an idle source asks this often whether there is one.
	checkPace = 10 * time.Second
)

// checkpoint is how far some partitions were read at one moment.
type checkpoint map[*partition]position

// checkpoint returns those of partitions that are ahead of the group, once the journal has all of that.
func (c *consumer) checkpoint(ctx context.Context, partitions []*partition) (checkpoint, error) {
	point := checkpoint{}
	c.mu.Lock()
	for _, p := range partitions {
		if p.Next >= 0 && p.Next != p.Committed {
			point[p] = p.position
		}
	}
	c.mu.Unlock()
	if len(point) == 0 {
		return nil, nil
	}
	return point, c.in.Sync(ctx)
}

// commitAsDelivered keeps the group's offsets behind what the sinks have. If this
// node dies for good, the next owner then reads again what only its journal held.
func (c *consumer) commitAsDelivered(ctx context.Context) (err error) {
	var point checkpoint
	delivered := func() bool { return true }
	for checked, tick := time.Now(), time.Tick(commitPace); err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		if point == nil {
			point, err = c.checkpoint(ctx, c.all())
			if tracker, ok := c.in.(component.Tracker); ok && c.Commit == "delivered" {
				delivered = tracker.Track()
			}
		}
		switch {
		case err != nil:
		case point != nil && delivered():
			err, point, checked = c.commit(ctx, point), nil, time.Now()
			if errors.Is(err, kerr.RebalanceInProgress) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.UnknownMemberID) {
				err = nil // the client joins again, and the next checkpoint covers this one
			}
		case time.Since(checked) > checkPace:
			err, checked = c.checkSame(ctx, c.all()), time.Now()
		}
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // we ended it
	}
	return err
}

// commit moves the group's offsets, of those partitions that are still owned.
func (c *consumer) commit(ctx context.Context, point checkpoint) error {
	c.committing.Lock()
	defer c.committing.Unlock()
	return c.commitLocked(ctx, point)
}

func (c *consumer) commitLocked(ctx context.Context, point checkpoint) (err error) {
	c.mu.Lock()
	maps.DeleteFunc(point, func(p *partition, _ position) bool { return p.released })
	c.mu.Unlock()
	if len(point) == 0 {
		return nil
	}
	// Brokers take offsets by the topic's name, so those of a deleted topic would skip records of its successor.
	if err := c.checkSame(ctx, slices.Collect(maps.Keys(point))); err != nil {
		return err
	}
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for p, at := range point {
		if offsets[p.topic] == nil {
			offsets[p.topic] = map[int32]kgo.EpochOffset{}
		}
		offsets[p.topic][p.number] = kgo.EpochOffset{Epoch: at.Epoch, Offset: at.Next}
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	c.client.CommitOffsetsSync(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, reply *kmsg.OffsetCommitResponse, failure error) {
		if err = failure; err != nil {
			return
		}
		for _, t := range reply.Topics {
			for _, p := range t.Partitions {
				err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
			}
		}
	})
	if err != nil {
		return fmt.Errorf("cannot commit the offsets of group %s: %w", c.Group, explain(err))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	notes := component.Notes{}
	for p, at := range point {
		p.Committed = at.Next
		notes[p.note] = p.marshal()
	}
	soon, cancel := context.WithTimeout(ctx, emitPatience)
	defer cancel()
	_ = c.in.Emit(soon, nil, notes) // it only helps to notice that someone has moved the group back
	return nil
}

// checkSame fails if the brokers do not answer, or a partition's topic is no longer the one that was assigned.
func (c *consumer) checkSame(ctx context.Context, partitions []*partition) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	topics, err := describe(ctx, c.client, c.Topics)
	if err != nil {
		return explain(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range partitions {
		if t := topics[p.topic]; t.ErrorCode != 0 {
			return inTopic(p.topic, kerr.ErrorForCode(t.ErrorCode))
		} else if p.TopicID != "" && topicID(t.TopicID) != p.TopicID {
			return fmt.Errorf("topic %s was deleted and made again", p.topic)
		}
	}
	return nil
}

// checkTopics fails unless there is something to read. A missing topic is taken up when it appears.
func (c *consumer) checkTopics(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	topics, err := describe(ctx, c.client, c.Topics)
	var errs []error
	for name, t := range topics {
		if t.ErrorCode != 0 {
			errs = append(errs, inTopic(name, kerr.ErrorForCode(t.ErrorCode)))
		}
	}
	if len(errs) == len(topics) || c.in.Once() {
		return errors.Join(append(errs, explain(err))...)
	}
	for _, err := range errs {
		c.in.Log().Warn("one of the topics cannot be read for now", "error", err)
	}
	return nil
}

func (c *consumer) revoked(ctx context.Context, _ *kgo.Client, numbers map[string][]int32) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	c.handOver(ctx, c.find(numbers))
}

func (c *consumer) lost(_ context.Context, _ *kgo.Client, numbers map[string][]int32) {
	c.drop(c.find(numbers))
}

// handOver gives up partitions, and commits all that the journal has of them, so
// that the next owner repeats nothing.
func (c *consumer) handOver(ctx context.Context, partitions []*partition) {
	if len(partitions) == 0 {
		return
	}
	c.committing.Lock()
	defer c.committing.Unlock()
	c.mu.Lock()
	for _, p := range partitions {
		p.closed = true
	}
	c.mu.Unlock()
	point, err := c.checkpoint(ctx, partitions)
	if err == nil {
		err = c.commitLocked(ctx, point)
	}
	if err != nil {
		c.in.Log().Warn("another member of the group may read some records again", "error", err)
	}
	c.drop(partitions)
}

// drop gives up partitions with no word to the group.
func (c *consumer) drop(partitions []*partition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range partitions {
		c.disown(p)
	}
}

// disown needs c.mu.
func (c *consumer) disown(p *partition) {
	if !p.released {
		p.closed, p.released, c.stored[p.note] = true, true, p.marshal()
		delete(c.owned, p.partitionKey)
	}
}

func (c *consumer) all() []*partition {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.owned))
}

func (c *consumer) find(numbers map[string][]int32) []*partition {
	return slices.DeleteFunc(c.all(), func(p *partition) bool { return !slices.Contains(numbers[p.topic], p.number) })
}
