package flume

import (
	"strings"
	"testing"
)

// sinksWith returns an agent whose sinks k and l are on one channel. Its lines start at line 7.
func sinksWith(sinks string, lines ...string) string {
	text := "a.sources = r\na.channels = c\na.channels.c.type = memory\na.sources.r.type = seq\na.sources.r.channels = c\na.sinks = " + sinks + "\n"
	for _, name := range strings.Fields(sinks) {
		lines = append(lines, "sinks."+name+".channel = c")
	}
	return text + "a." + strings.Join(lines, "\na.") + "\n"
}

func TestSinks(t *testing.T) {
	check := func(want string, lines ...string) {
		t.Helper()
		for i := range lines {
			lines[i] = "sinks.k." + lines[i]
		}
		says(t, Options{Printing: true}, sinksWith("k", lines...), want)
	}
	const hdfs, local = "type = hdfs", "hdfs.path = file:///x"
	check("path: '/x/${a}/%-m%-d%%/${hostname()}/'", hdfs, "hdfs.path = file:///x/%{a}/%n%e%%/%[localhost]")
	check("type: hdfs path: hdfs:///x/", hdfs, "hdfs.path = hdfs:/x")
	check("round: 10m", hdfs, local+"/%M", "hdfs.round = true", "hdfs.roundValue = 10", "hdfs.roundUnit = minute")
	check("size: 1024 count: 10 age: 30s", hdfs, local)
	check("f:9:1: sink \"k\": the codec lzop is not supported", hdfs, local, "hdfs.codeC = lzop")
	check("s3a is not supported", hdfs, "hdfs.path = s3a://b/x")
	check("size: 0 age: 0s", "type = file_roll", "sink.directory = /x", "sink.rollInterval = 0")
	check("${env:FLUME_K_TRUSTSTORE_PASSWORD}", "type = avro", "hostname = 127.0.0.1", "port = 1", "ssl = true", "truststore-password = x")
	check(`${topic:replaceEmpty("t")}`, "type = org.apache.flume.sink.kafka.KafkaSink", "brokerList = 127.0.0.1:1", "topic = t")
	check("flume-%Y-%m-%d", "type = elasticsearch", "hostNames = 127.0.0.1:9300")
	check("f:7:1: sink \"k\": hbase is not supported", "type = hbase", "table = t")
}

func TestKafkaLoopIsPointedOut(t *testing.T) {
	says(t, Options{}, sinksWith("k", "sinks.k.type = org.apache.flume.sink.kafka.KafkaSink", "sinks.k.brokerList = 127.0.0.1:1",
		"sources.r.type = org.apache.flume.source.kafka.KafkaSource"), "the topic that they came from")
}

func TestSinkGroups(t *testing.T) {
	check := func(want string, lines ...string) {
		t.Helper()
		says(t, Options{}, sinksWith("k l", append(lines, "sinks.k.type = null", "sinks.l.type = null")...), want)
	}
	const group, both = "sinkgroups = g", "sinkgroups.g.sinks = k l"
	check("policy: round_robin members: k:")
	check("policy: failover max_backoff: 30s members: l:", group, both, "sinkgroups.g.processor.type = failover", "sinkgroups.g.processor.priority.l = 5")
	check("policy: random", group, both, "sinkgroups.g.processor.type = load_balance", "sinkgroups.g.processor.selector = random")
	check("takes one sink", group, both)
}

func TestZonesAreJavas(t *testing.T) {
	hdfs := []string{"sinks.k.type = hdfs", "sinks.k.hdfs.path = file:///x/%H"}
	for id, want := range map[string]string{"PST": "America/Los_Angeles", "GMT+8": "'GMT+8'", "UTC+8": "UTC", "+08:00": "UTC"} {
		says(t, Options{}, sinksWith("k", append(hdfs, "sinks.k.hdfs.timeZone = "+id)...), "timezone: "+want+" ")
		says(t, Options{Properties: map[string]string{"user.timezone": id}}, sinksWith("k", hdfs...), "timezone: "+want+" ")
	}
	says(t, Options{}, sinksWith("k", append(hdfs, "sinks.k.hdfs.timeZone = UTC+8")...), "taken for GMT, as in Flume; for that offset write GMT+8")
}
