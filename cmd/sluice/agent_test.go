package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"sluice/integration/server"
)

// With the collector down, the edge takes far more lines than its channel of 100, across a reload and a kill.
func TestFlumeExampleLosesNothing(t *testing.T) {
	t.Parallel()
	port, metrics := strconv.Itoa(server.FreePort(t)), strconv.Itoa(server.FreePort(t))
	edgeConf, collectorConf := server.Example(t, "flume/edge.conf", "4545", port), server.Example(t, "flume/collector.conf", "4545", port)
	start := func(conf string, args ...string) *server.Process {
		cmd := exec.Command("sluice", append([]string{"agent", "-f", conf}, args...)...)
		cmd.Dir = filepath.Dir(conf)
		return server.Start(t, cmd)
	}
	counter := func(component, name string) string {
		reply, err := http.Get("http://" + net.JoinHostPort("127.0.0.1", metrics) + "/metrics")
		var counters map[string]map[string]string
		if err != nil || errors.Join(json.NewDecoder(reply.Body).Decode(&counters), reply.Body.Close()) != nil {
			return ""
		}
		return counters[component][name]
	}
	log := filepath.Join(filepath.Dir(edgeConf), "access_log")
	write := func(from, to int) {
		f, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND, 0)
		for i := from; i < to && err == nil; i++ {
			_, err = fmt.Fprintln(f, "line", i)
		}
		if err := errors.Join(err, f.Close()); err != nil {
			t.Fatal(err)
		}
	}
	edgeArgs := []string{"-n", "edge", "-Dflume.monitoring.type=http", "-Dflume.monitoring.port=" + metrics}
	edge := start(edgeConf, edgeArgs...)
	edge.Await("the first lines", func() bool { return counter("SOURCE.access", "EventAcceptedCount") == "5" })
	write(0, 6000)
	edge.Await("a backlog", func() bool {
		size, _ := strconv.Atoi(counter("CHANNEL.memory", "ChannelSize")) // it is asked again
		return size > 5000
	})
	server.WriteFile(t, filepath.Dir(edgeConf), "edge.conf", joined(edgeConf)+"edge.channels.memory.keep-alive = 1\n")
	edge.Await("the reload", func() bool { return strings.Contains(edge.Log(), "reloaded the config") })
	edge.Kill()
	write(6000, 12000)

	edge = start(edgeConf, edgeArgs...)
	collector, out, want := start(collectorConf, "-n", "collector"), filepath.Join(filepath.Dir(collectorConf), "out"), joined(log)
	collector.Await("every line", func() bool { return len(joined(out+"/local/*")) >= len(want) })
	edge.Await("an empty channel", func() bool { return counter("CHANNEL.memory", "ChannelSize") == "0" })
	if edge.Stop() != 0 || collector.Stop() != 0 {
		t.Error("an agent did not stop cleanly")
	}
	for _, files := range []string{"/local/*", "/archive/access/??????/FlumeData.*"} {
		if got := joined(out + files); got != want {
			t.Errorf("%s has %d lines, not the log's %d", files, strings.Count(got, "\n"), strings.Count(want, "\n"))
		}
	}
}

// A Kafka channel carries headers. A Kafka source finds Flume's format in its topic, and adds its own headers.
func TestAgentKafka(t *testing.T) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "flume-channel"))
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	dir := t.TempDir()
	cmd := exec.Command("sluice", "agent", "-f", server.WriteFile(t, dir, "a.conf", `
		a.sources = count topic
		a.channels = kafka memory
		a.sinks = taken read
		a.sources.count.type = seq
		a.sources.count.totalEvents = 2
		a.sources.count.interceptors = i
		a.sources.count.interceptors.i.type = static
		a.sources.count.channels = kafka
		a.channels.kafka.type = org.apache.flume.channel.kafka.KafkaChannel
		a.channels.kafka.kafka.bootstrap.servers = ${sys:broker}
		a.sinks.taken.type = file_roll
		a.sinks.taken.channel = kafka
		a.sinks.taken.sink.directory = taken
		a.sinks.taken.sink.serializer = header_and_text

		a.sources.topic.type = org.apache.flume.source.kafka.KafkaSource
		a.sources.topic.kafka.bootstrap.servers = ${sys:broker}
		a.sources.topic.kafka.topics = flume-channel
		a.sources.topic.kafka.consumer.group.id = other
		a.sources.topic.kafka.consumer.auto.offset.reset = earliest
		a.sources.topic.useFlumeEventFormat = true
		a.sources.topic.channels = memory
		a.channels.memory.type = memory
		a.sinks.read.type = file_roll
		a.sinks.read.channel = memory
		a.sinks.read.sink.directory = read
		a.sinks.read.sink.serializer = header_and_text`), "-Dbroker="+cluster.ListenAddrs()[0])
	cmd.Dir = dir
	agent := server.Start(t, cmd)
	agent.Await("both lines, twice", func() bool { return strings.Count(joined(dir+"/[tr]*/[0-9]*"), "\n") == 4 })
	if got := joined(dir + "/taken/[0-9]*"); got != "{key=value} 0\n{key=value} 1\n" {
		t.Errorf("the channel gave %q", got)
	}
	for _, want := range []string{"key=value", "topic=flume-channel", "partition=0", "offset=1", "timestamp=", "} 1\n"} {
		if got := joined(dir + "/read/[0-9]*"); !strings.Contains(got, want) {
			t.Errorf("the source gave %q, without %q", got, want)
		}
	}
}

// joined returns the text of the files that match, in order.
func joined(glob string) string {
	names, _ := filepath.Glob(glob) // the patterns are valid
	var text strings.Builder
	for _, name := range names {
		data, _ := os.ReadFile(name) // one that is being renamed is seen next time
		text.Write(data)
	}
	return text.String()
}
