//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"sluice/component"
)

// kafkaSuite takes a log to a topic and back, with sluice and with the client
// that it is built on. The broker is a fake in this process, so its work counts for neither.
func kafkaSuite(b *bench) error {
	j, err := b.job(relay)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var cluster *kfake.Cluster
	defer func() {
		if cluster != nil {
			cluster.Close()
		}
	}()
	// Each tool's sink gets a new cluster, and its source reads what that wrote, which checks both.
	afresh := func(next setup) setup {
		return func(j job, dir folder) (c command, err error) {
			if cluster != nil {
				cluster.Close()
			}
			if cluster, err = kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(3, benchTopic)); err != nil {
				return c, err
			}
			return next(j, dir)
		}
	}
	sluice := command{argv: []string{b.sluice, "run", sluiceFile, "--once"}}
	sink, source := j, j
	sink.name, sink.flows, source.name = "sink", nil, "source"
	trials := []*trial{
		{tool: "sluice run", job: sink, setup: afresh(func(_ job, dir folder) (command, error) {
			c := newSluiceConfig(dir, j.input, j.flows)
			c.sink = object{"type": "kafka", "brokers": cluster.ListenAddrs(), "topic": benchTopic}
			return sluice, c.save(dir)
		})},
		{tool: "sluice run", job: source, setup: func(_ job, dir folder) (command, error) {
			c := newSluiceConfig(dir, j.input, j.flows)
			c.source = object{"type": "kafka", "brokers": cluster.ListenAddrs(), "topics": benchTopic, "group": benchTopic}
			return sluice, c.save(dir)
		}},
		{tool: "franz-go", job: sink, setup: afresh(func(job, folder) (command, error) {
			return command{argv: []string{self, bareKafkaArg, "produce", cluster.ListenAddrs()[0], j.input}}, nil
		})},
		{tool: "franz-go", job: source, setup: func(_ job, dir folder) (command, error) {
			argv := []string{self, bareKafkaArg, "consume", cluster.ListenAddrs()[0], strconv.Itoa(j.linesOut())}
			return command{argv: argv, stdout: dir.output(j.flows[0].name)}, nil
		}},
	}
	if err := b.measure(b.runs, trials...); err != nil {
		return err
	}
	usageTable(trials).print()
	card := newScorecard()
	for i, t := range trials[:2] {
		card.score(t.job.name+": CPU, against the bare client", t.CPU/trials[i+2].CPU, "x", atMost(1.5))
	}
	card.print()
	return nil
}

const (
	benchTopic   = "bench"
	bareKafkaArg = "-kafka"
)

// bareKafka is the peer, with sluice's settings: idempotent, acks from all,
// snappy, a header on each message, read_committed. It keeps no journal and syncs nothing.
func bareKafka(verb, broker, arg string) error {
	if verb == "produce" {
		return bareProduce(broker, arg)
	}
	lines, err := strconv.Atoi(arg)
	if err != nil {
		return err
	}
	return bareConsume(broker, lines)
}

func bareProduce(broker, path string) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(benchTopic))
	if err != nil {
		return err
	}
	defer client.Close()
	var failed atomic.Pointer[error]
	answer := func(_ *kgo.Record, err error) {
		if err != nil {
			failed.Store(new(err))
		}
	}
	err = eachLine(path, func(line []byte) error {
		var id [16]byte
		binary.LittleEndian.PutUint64(id[:], rand.Uint64())
		binary.LittleEndian.PutUint64(id[8:], rand.Uint64())
		value := bytes.TrimSuffix(line, newline)
		data := base64.RawURLEncoding.AppendEncode(append(make([]byte, 0, len(value)+22), value...), id[:])
		client.Produce(context.Background(), &kgo.Record{Value: data[:len(value)], Headers: []kgo.RecordHeader{{Key: component.IDAttribute, Value: data[len(value):]}}}, answer)
		return nil
	})
	if err = errors.Join(err, client.Flush(context.Background())); err == nil && failed.Load() != nil {
		return *failed.Load()
	}
	return err
}

func bareConsume(broker string, lines int) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics(benchTopic), kgo.ConsumerGroup(benchTopic),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxBytes(2<<20))
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	out := bufio.NewWriterSize(os.Stdout, 256<<10)
	for lines > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		fetches.EachRecord(func(m *kgo.Record) {
			_, _ = out.Write(m.Value) // Flush reports it
			_ = out.WriteByte('\n')
			lines--
		})
	}
	return errors.Join(out.Flush(), client.CommitUncommittedOffsets(ctx))
}
