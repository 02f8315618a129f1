//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sluice/bench/loggen"
	"sluice/integration/flumerpc"
)

// Flume's file channel moves so few lines a second that more would take minutes.
const flumeLines = 200_000

const flumeEdge = `
a.sources = tail
a.channels = c
a.sinks = out
a.sources.tail.type = taildir
a.sources.tail.filegroups = logs
a.sources.tail.filegroups.logs = DIR/logs/access.log
a.sources.tail.positionFile = DIR/position.json
a.sources.tail.batchSize = BATCH
a.sources.tail.maxBackoffSleep = 200
a.sources.tail.channels = c
a.sources.tail.interceptors = time host kind
a.sources.tail.interceptors.time.type = timestamp
a.sources.tail.interceptors.host.type = host
a.sources.tail.interceptors.kind.type = static
a.sources.tail.interceptors.kind.key = log_type
a.sources.tail.interceptors.kind.value = access
a.sinks.out.type = avro
a.sinks.out.channel = c
a.sinks.out.hostname = 127.0.0.1
a.sinks.out.port = PORT
a.sinks.out.batch-size = BATCH
`

const flumeCollector = `
a.sources = in
a.channels = one two
a.sinks = one two
a.sources.in.type = avro
a.sources.in.bind = 127.0.0.1
a.sources.in.port = PORT
a.sources.in.channels = one two
`

const flumeOutput = `
a.sinks.NAME.type = file_roll
a.sinks.NAME.channel = NAME
a.sinks.NAME.sink.directory = DIR/NAME
a.sinks.NAME.sink.rollInterval = 0
a.sinks.NAME.sink.batchSize = BATCH
`

// The capacities are such that neither is ever full for long enough to fail a batch.
var flumeChannels = map[string]string{
	"memory": `
a.channels.NAME.type = memory
a.channels.NAME.capacity = 20000
a.channels.NAME.transactionCapacity = 1000
a.channels.NAME.keep-alive = 30
`,
	"file": `
a.channels.NAME.type = file
a.channels.NAME.checkpointDir = DIR/NAME-checkpoint
a.channels.NAME.dataDirs = DIR/NAME-data
`,
}

var flumeOutputs = []string{"one", "two"}

// A flumeRun is a pair of agents of one tool, and what they cost between them.
type flumeRun struct {
	tool, channel string
	agent         []string // the command, up to flume-ng's flags
	batch         int

	startUp, first, second usage // up to listening; then two passes of the log
}

// flumeSuite runs the same two agent files with Flume and with sluice. The JVM's
// start-up is not counted, and nor is a first pass of the log, in which it compiles.
func flumeSuite(b *bench) error {
	classpath, err := flumerpc.Classpath(flumerpc.Latest)
	if err != nil {
		return err
	}
	j, err := b.flumeJob()
	if err != nil {
		return err
	}
	flume := []string{"java", "-Xmx256m", "-XX:+UseSerialGC", "-cp", classpath, flumerpc.Main}
	figures, card := table{{"batch", "tool", "start-up CPU s", "first pass CPU s", "second pass CPU s", "second pass wall s", "peak MB"}}, newScorecard()
	for _, batch := range []int{100, 1000} {
		runs := []*flumeRun{
			{tool: "sluice agent", channel: "file", agent: []string{b.sluice, "agent"}, batch: batch},
			{tool: "Flume, file channel", channel: "file", agent: flume, batch: batch},
			{tool: "Flume, memory channel", channel: "memory", agent: flume, batch: batch},
		}
		for _, r := range runs {
			progress("batches of %d: %s", batch, r.tool)
			if err := b.inFolder(func(dir folder) error { return r.measure(b, dir, j) }); err != nil {
				return fmt.Errorf("%s: %w", r.tool, err)
			}
			figures.add(fmt.Sprint(batch), r.tool, fmt.Sprintf("%.3f", r.startUp.CPU), fmt.Sprintf("%.3f", r.first.CPU),
				fmt.Sprintf("%.3f", r.second.CPU), fmt.Sprintf("%.3f", r.second.Wall), fmt.Sprintf("%.1f", r.second.Peak))
		}
		for i, goal := range []float64{10, 3} {
			ours, theirs := runs[0].second, runs[i+1]
			card.score(fmt.Sprintf("batches of %d: CPU of %s, against ours", batch, theirs.tool), theirs.second.CPU/ours.CPU, "x", atLeast(goal))
			card.score(fmt.Sprintf("batches of %d: memory of %s, against ours", batch, theirs.tool), theirs.second.Peak/ours.Peak, "x", atLeast(10))
		}
	}
	fmt.Printf("Each figure is the sum of both agents, from one run. A pass is %d lines. Only the second is scored,\n"+
		"so the JVM's start-up and warm-up do not count. Each JVM has a heap of at most 256 MB, and the serial collector.\n\n", j.want[0].lines)
	figures.print()
	card.print()
	return nil
}

// flumeJob is the head of the access log, in whole batches: Flume waits for a batch to fill.
func (b *bench) flumeJob() (job, error) {
	w, path := relay, filepath.Join(b.scratch, "flume.log")
	w.log = loggen.Access
	var lines [][]byte
	err := eachLine(b.input(w.log), func(line []byte) error {
		if len(lines) < flumeLines {
			lines = append(lines, append(bytes.Clone(bytes.TrimSuffix(line, newline)), '\n'))
		}
		return nil
	})
	if lines = lines[:len(lines)/1000*1000]; err == nil && len(lines) == 0 {
		err = errors.New("the log needs 1000 lines or more")
	}
	if err := errors.Join(err, os.WriteFile(path, slices.Concat(lines...), 0o644)); err != nil {
		return job{}, err
	}
	return newJob(w, path)
}

func (r *flumeRun) measure(b *bench, dir folder, j job) error {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address, log := l.Addr().(*net.TCPAddr), dir.file("logs/access.log")
	errs := []error{l.Close()}
	for _, name := range append([]string{"logs", "edge", "collector"}, flumeOutputs...) {
		errs = append(errs, os.Mkdir(dir.file(name), 0o755))
	}
	if err := errors.Join(append(errs, os.WriteFile(log, nil, 0o644))...); err != nil {
		return err
	}
	named := func(text, name string) string { return strings.ReplaceAll(text, "NAME", name) }
	start := func(name, config string) (*process, error) {
		home := folder(dir.file(name))
		fill := strings.NewReplacer("DIR", string(dir), "PORT", fmt.Sprint(address.Port), "BATCH", fmt.Sprint(r.batch))
		if err := home.write("flume.conf", fill.Replace(config)); err != nil {
			return nil, err
		}
		return b.start(home, command{argv: append(slices.Clone(r.agent), "-n", "a", "-f", home.file("flume.conf"))})
	}
	config := flumeCollector
	for _, name := range flumeOutputs {
		config += named(flumeOutput+flumeChannels[r.channel], name)
	}
	collector, err := start("collector", config)
	if err != nil {
		return err
	}
	defer collector.stop()
	err = collector.await("its port", 20*time.Millisecond, func() (bool, error) {
		conn, err := net.DialTCP("tcp", nil, address)
		return err == nil && conn.Close() == nil, nil
	})
	if err != nil {
		return err
	}
	edge, err := start("edge", flumeEdge+named(flumeChannels[r.channel], "c"))
	if err != nil {
		return err
	}
	defer edge.stop()
	return r.passes(edge, collector, dir, log, j)
}

// passes sends one batch, which ends the start-up, and then the log twice.
func (r *flumeRun) passes(edge, collector *process, dir folder, log string, j job) error {
	data, err := os.ReadFile(j.input)
	if err != nil {
		return err
	}
	const hello = "the agents are up\n"
	want := j.want[0].times(2)
	for range r.batch {
		err = errors.Join(err, want.add([]byte(hello), j.hash))
	}
	if err != nil {
		return err
	}
	var spent float64
	for i, u := range []*usage{&r.startUp, &r.first, &r.second} {
		text := data
		if i == 0 {
			text = bytes.Repeat([]byte(hello), r.batch)
		}
		began := time.Now()
		if err := appendTo(log, func(w io.Writer) error { _, err := w.Write(text); return err }); err != nil {
			return err
		}
		err := edge.await("both outputs", 10*time.Millisecond, func() (bool, error) {
			return !slices.ContainsFunc(flumeOutputs, func(name string) bool { return sizeOf(onlyFile(dir.file(name))) < sizeOf(log) }), collector.sleep(0)
		})
		one, oneErr := edge.usage()
		other, otherErr := collector.usage()
		if err := errors.Join(err, oneErr, otherErr); err != nil {
			return err
		}
		*u, spent = usage{one.CPU + other.CPU - spent, time.Since(began).Seconds(), one.Peak + other.Peak}, one.CPU+other.CPU
	}
	for _, name := range flumeOutputs {
		if err := want.check(onlyFile(dir.file(name)), j.hash); err != nil {
			return fmt.Errorf("wrong output: %w", err)
		}
	}
	return nil
}

// onlyFile returns the file that a sink has made in a folder, or "".
func onlyFile(dir string) string {
	entries, _ := os.ReadDir(dir) // a wait for it runs out, and says so
	for _, e := range entries {
		if !e.IsDir() {
			return filepath.Join(dir, e.Name())
		}
	}
	return ""
}
