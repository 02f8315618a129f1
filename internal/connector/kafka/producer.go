package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice/component"
	"sluice/internal/sender"
)

const (
	// Kafka deletes a message by its timestamp, and may refuse one from the future.
	// So a _time that is further from now than this travels in a header.
	maxDrift = 30 * time.Minute

	// Producing to a missing topic takes seconds to fail. For this long, the cluster is asked first.
	missingFor = time.Minute
)

// Open implements component.Sink.
func (s *sink) Open(ctx context.Context, ledger component.Ledger) (component.Writer, error) {
	packing := map[string]kgo.CompressionCodec{
		"gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}[s.Compression]
	// The client is idempotent by default. It holds one sender.Batch at a time, which is what bounds its memory.
	client, err := s.cluster.connect(ctx,
		kgo.RequiredAcks(kgo.AllISRAcks()), kgo.ProducerBatchCompression(packing), kgo.ProducerBatchMaxBytes(int32(s.MaxRecord)),
		kgo.ManualFlushing(), kgo.MaxBufferedRecords(math.MaxInt32), kgo.AllowAutoTopicCreation())
	if err != nil {
		return nil, err
	}
	return s.sender.Writer(&producer{sink: s, client: client, failures: map[*kgo.Record]error{}, missing: map[string]bool{}}, ledger), nil
}

// producer is the sender.Destination.
type producer struct {
	*sink
	client   *kgo.Client
	messages []kgo.Record
	pending  []*kgo.Record

	unanswered sync.WaitGroup
	failures   map[*kgo.Record]error // the client's while any message is unanswered

	missing      map[string]bool // topics that records have named
	missingSince time.Time
}

func (p *producer) Close() { p.client.Close() }

func (p *producer) Send(ctx context.Context, b sender.Batch) error {
	topic, now := b.Dest, time.Now()
	if p.topic.Literal() {
		topic = p.topic.Sample(now) // a backlog follows a name that the user has corrected
	}
	if now.Sub(p.missingSince) > missingFor {
		clear(p.missing)
		p.missingSince = now
	}
	if p.missing[topic] && p.absent(ctx, topic) {
		return sender.Results(slices.Repeat([]error{sender.Refusal{Err: inTopic(topic, kerr.UnknownTopicOrPartition)}}, len(b.Records)))
	}
	delete(p.missing, topic)
	p.messages, p.pending = slices.Grow(p.messages[:0], len(b.Records))[:len(b.Records)], p.pending[:0]
	earliest, latest := now.Add(-maxDrift).UnixMilli(), now.Add(maxDrift).UnixMilli()
	clear(p.failures)
	for i, data := range b.Records {
		m := &p.messages[i]
		millis, err := parseMessage(m, data)
		if err != nil {
			p.failures[m] = err
			continue
		}
		if at := m.Timestamp.UnixMilli(); at < 0 || !p.Backdate && (at < earliest || at > latest) {
			m.Timestamp, m.Headers = now, append(m.Headers, kgo.RecordHeader{Key: timeHeader, Value: millis})
		}
		m.Topic, p.pending = topic, append(p.pending, m)
	}
	if p.produce(ctx, p.pending); len(p.failures) == 0 {
		return nil
	}
	// One record with an odd value must not hold up all the others.
	failed := func(how error) bool {
		return p.topic.HasValues() && slices.ContainsFunc(p.pending, func(m *kgo.Record) bool { return errors.Is(p.failures[m], how) })
	}
	var ofTopic error
	if failed(kerr.UnknownTopicOrPartition) && p.absent(ctx, topic) {
		ofTopic, p.missing[topic] = kerr.UnknownTopicOrPartition, true
	} else if failed(kerr.TopicAuthorizationFailed) && p.mayWriteOthers(ctx, topic) {
		ofTopic = kerr.TopicAuthorizationFailed
	}
	results := make(sender.Results, len(p.messages))
	for i := range results {
		err := p.failures[&p.messages[i]]
		if results[i] = inTopic(topic, err); err != nil && errors.Is(err, ofTopic) || blamesMessage(err) {
			results[i] = sender.Refusal{Err: results[i]}
		}
	}
	return results
}

// absent reports whether the cluster says, now, that it has no such topic.
func (p *producer) absent(ctx context.Context, topic string) bool {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &topic}}, true
	reply, err := request.RequestWith(ctx, p.client)
	return err == nil && len(reply.Topics) == 1 && reply.Topics[0].ErrorCode == kerr.UnknownTopicOrPartition.Code
}

// mayWriteOthers reports whether the credentials may write another of the sink's topics. If not, they are at fault.
func (p *producer) mayWriteOthers(ctx context.Context, topic string) bool {
	request := kmsg.NewPtrMetadataRequest()
	request.IncludeTopicAuthorizedOperations = true
	reply, err := request.RequestWith(ctx, p.client)
	prefix := string(p.Topic)[:strings.IndexAny(string(p.Topic)+"$", "$%")]
	return err == nil && slices.ContainsFunc(reply.Topics, func(t kmsg.MetadataResponseTopic) bool {
		return t.Topic != nil && *t.Topic != topic && strings.HasPrefix(*t.Topic, prefix) && t.AuthorizedOperations&(1<<kmsg.ACLOperationWrite) != 0
	})
}

func blamesMessage(err error) bool {
	return slices.ContainsFunc([]error{kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTimestamp, errNotAMessage},
		func(fault error) bool { return errors.Is(err, fault) })
}

// produce sends messages, and notes those that fail. A broker refuses all that a
// partition was sent for the fault of one, so those are halved until it stands
// alone. The sender's own halving would repeat what other partitions took.
func (p *producer) produce(ctx context.Context, messages []*kgo.Record) {
	if p.flush(ctx, messages); len(messages) == 1 || len(p.failures) == 0 {
		return
	}
	refused := slices.DeleteFunc(slices.Clone(messages), func(m *kgo.Record) bool { return !blamesMessage(p.failures[m]) })
	for half := range slices.Chunk(refused, max(1, (len(refused)+1)/2)) {
		for _, m := range half {
			delete(p.failures, m)
		}
		p.produce(ctx, half)
	}
}

func (p *producer) flush(ctx context.Context, messages []*kgo.Record) {
	answer := func(m *kgo.Record, err error) {
		if errors.Is(err, kgo.ErrClientClosed) {
			err = fmt.Errorf("the broker has not confirmed the records: %w", cmp.Or(ctx.Err(), err))
		}
		if err != nil {
			p.failures[m] = err
		}
		p.unanswered.Done()
	}
	p.unanswered.Add(len(messages))
	for _, m := range messages {
		p.client.Produce(context.Background(), m, answer)
	}
	// Only closing makes the client give up what is in flight, and let go of the borrowed bytes.
	if p.client.Flush(ctx) != nil {
		p.client.Close()
	}
	p.unanswered.Wait()
}
