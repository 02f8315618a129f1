package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const (
	avroEdge = `
sources: {app: {type: file, paths: [../app.log]}}
flows: {all: {from: app, to: collector}}
sinks: {collector: {type: flume_avro, server: '%s', batch: {count: %d}}}
`
	avroCollector = `
sources: {edges: {type: flume_avro, listen: '%s'}}
flows: {all: {from: edges, to: out}}
sinks: {out: {type: file, path: out.log}}
`
)

// TestCrashOfEitherAgent kills an edge and its collector in turn while lines
// flow between them, and then wants every line once and in order.
func TestCrashOfEitherAgent(t *testing.T) {
	root, random := t.TempDir(), rand.New(rand.NewPCG(*crashSeed, 2))
	edge := &crashRun{T: t, dir: filepath.Join(root, "edge")}
	collector := &crashRun{T: t, dir: filepath.Join(root, "collector")}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	edge.must(err)
	edge.must(l.Close())
	running := map[*crashRun]*exec.Cmd{}
	kill := func(c *crashRun) {
		if cmd := running[c]; cmd != nil {
			_, _ = cmd.Process.Kill(), cmd.Wait() // Wait reports the signal
		}
	}
	restart := func(c *crashRun) {
		kill(c)
		config := fmt.Appendf(nil, avroCollector, l.Addr())
		if c == edge { // so that what is sent again is cut elsewhere
			config = fmt.Appendf(nil, avroEdge, l.Addr(), 1+random.IntN(200))
		}
		c.must(os.MkdirAll(c.dir, 0o700))
		c.must(os.WriteFile(filepath.Join(c.dir, "sluice.yaml"), config, 0o600))
		cmd := c.command()
		c.must(cmd.Start())
		running[c] = cmd
	}
	defer func() {
		kill(edge)
		if kill(collector); t.Failed() {
			t.Logf("the edge said:\n%s\nthe collector said:\n%s", &edge.stderr, &collector.stderr)
		}
	}()

	log, err := os.Create(filepath.Join(root, "app.log"))
	edge.must(err)
	defer func() { edge.must(log.Close()) }()
	var want []byte
	write := func(lines int) {
		start := len(want)
		for range lines {
			want = fmt.Appendf(want, "the line at byte %d\n", len(want))
		}
		_, err := log.Write(want[start:])
		edge.must(err)
	}
	out := filepath.Join(collector.dir, "out.log")
	await := func(what string, done func(got []byte) bool) (got []byte) {
		for deadline := time.Now().Add(time.Minute); !done(got); time.Sleep(5 * time.Millisecond) {
			if got, _ = os.ReadFile(out); time.Now().After(deadline) { // it may not exist yet
				t.Fatalf("gave up waiting for %s, at %d of %d bytes", what, len(got), len(want))
			}
		}
		return got
	}

	restart(collector)
	restart(edge)
	for range *crashKills / 2 {
		// Lines that have only just arrived are still in the edge's journal, so it will send them again.
		before := len(want)
		write(3000)
		await("new lines", func(got []byte) bool { return len(got) > before })
		write(3000)
		time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
		for _, c := range [][]*crashRun{{edge}, {collector}, {collector, edge}}[random.IntN(3)] {
			restart(c)
		}
	}
	write(1)
	got := await("the last line", func(got []byte) bool { return bytes.HasSuffix(got, want[len(want)-20:]) })
	if !bytes.Equal(got, want) {
		t.Fatalf("seed %d: %d bytes arrived, and they are not the %d that were written", *crashSeed, len(got), len(want))
	}
}
