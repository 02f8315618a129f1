//go:build integration

// Package flumesinks runs one agent file through Flume and through Sluice, and compares the files.
package flumesinks

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/integration/flumerpc"
	"sluice/integration/java"
	"sluice/integration/server"
)

// Each is an hdfs sink's keys, of which the first is what follows its folder in the path.
var sinks = map[string][]string{
	"text":    {"/%{kind}/%y%m%d%{none}", "hdfs.fileType = DataStream", "hdfs.fileSuffix = .log"},
	"escapes": {"/%Y-%n-%e-%j/%k%l%I%p%a%b%z/%H%M%S-%s-%t", "hdfs.fileType = DataStream", "hdfs.round = true", "hdfs.roundValue = 10", "hdfs.roundUnit = minute", "hdfs.timeZone = Asia/Kolkata", "hdfs.filePrefix = %{kind}-%H"},
	"headers": {"", "hdfs.fileType = DataStream", "serializer = header_and_text"},
	"gzip":    {"", "hdfs.fileType = CompressedStream", "hdfs.codeC = gzip"},
	"avro":    {"", "hdfs.fileType = DataStream", "serializer = avro_event", "hdfs.fileSuffix = .avro"},
	"seq":     {""},
	"seqgzip": {"", "hdfs.writeFormat = Text", "hdfs.codeC = gzip"},
	"seqsnap": {"", "hdfs.codeC = snappy"},
}

func agentFile(t *testing.T, dir string) string {
	var input strings.Builder
	for i := range 6 {
		fmt.Fprintf(&input, "%d web é%s\n", 1399532649123+i/3*86400000, strings.Repeat("x", 60*i))
	}
	server.WriteFile(t, dir, "in/a", input.String())
	var names, text string
	for name, keys := range sinks {
		names += " " + name
		text += "a.channels." + name + ".type = memory\n"
		for _, key := range append([]string{"type = hdfs", "channel = " + name, "hdfs.rollCount = 0", "hdfs.rollSize = 0", "hdfs.rollInterval = 0", "hdfs.batchSize = 6", "hdfs.idleTimeout = 5", "hdfs.path = file://" + dir + "/out/" + name + keys[0]}, keys[1:]...) {
			text += "a.sinks." + name + "." + key + "\n"
		}
	}
	text += "a.sources = r\na.channels =" + names + "\na.sinks =" + names + "\n"
	for _, key := range []string{
		"type = spooldir", "spoolDir = " + dir + "/in", "channels =" + names, "interceptors = i", "interceptors.i.type = regex_extractor",
		`interceptors.i.regex = (\\d+) (\\w+)`, "interceptors.i.serializers = t k", "interceptors.i.serializers.t.name = timestamp", "interceptors.i.serializers.k.name = kind",
	} {
		text += "a.sources.r." + key + "\n"
	}
	return server.WriteFile(t, dir, "flume.conf", text)
}

// finished reports whether each sink has finished a file, and those with a folder a day two.
func finished(dir string) bool {
	files := 0
	_ = filepath.WalkDir(filepath.Join(dir, "out"), func(path string, e os.DirEntry, err error) error { // it may not exist yet
		if err == nil && !e.IsDir() && e.Name()[0] != '.' && !strings.HasSuffix(path, ".tmp") {
			files++
		}
		return nil
	})
	return files == len(sinks)+2
}

func TestSameFilesAsFlume(t *testing.T) {
	classpath := java.Classpath(t, "org.apache.flume:flume-ng-node:1.11.0", "org.apache.flume.flume-ng-sinks:flume-hdfs-sink:1.11.0", "org.apache.hadoop:hadoop-common:3.4.1",
		"org.apache.avro:avro:1.11.0", "com.fasterxml.jackson.core:jackson-core:2.12.7") // Maven would choose versions that do not fit
	theirs, ours := t.TempDir(), t.TempDir()
	sluice := server.Start(t, server.Sluice(t, "agent", "-n", "a", "-f", agentFile(t, ours), "--data-dir", t.TempDir(), "-Duser.timezone=UTC"))
	flume := server.Start(t, java.Command(classpath, flumerpc.Main, "-n", "a", "-f", agentFile(t, theirs), "--no-reload-conf"))
	sluice.Await("its files", func() bool { return finished(ours) })
	flume.Await("its files", func() bool { return finished(theirs) })
	sluice.Stop()
	flume.Stop()
	want, got, _ := strings.Cut(java.Run(t, classpath, "testdata/Dump.java", "", theirs+"/out", ours+"/out"), "====\n")
	if got = strings.TrimSuffix(got, "====\n"); got != want || strings.Count(want, "é") != 6*len(sinks) {
		t.Errorf("Sluice wrote\n%s\nFlume wrote\n%s", got, want)
	}
}
