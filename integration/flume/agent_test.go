//go:build integration

// Package flume runs the same agent file in Flume and in Sluice, and compares what they write.
package flume

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sluice/integration/flumerpc"
	"sluice/integration/java"
	"sluice/integration/server"
)

// runner starts an agent of testdata in dir, with these -D flags.
type runner func(t *testing.T, dir, conf string, flags ...string) *server.Process

func startIn(t *testing.T, dir string, cmd *exec.Cmd) *server.Process {
	cmd.Dir = dir
	return server.Start(t, cmd)
}

func runFlume(t *testing.T, dir, conf string, flags ...string) *server.Process {
	classpath, err := flumerpc.Classpath("1.11.0")
	must(t, err)
	cmd := java.Command(classpath, flumerpc.Main, "-n", "a", "-f", conf)
	cmd.Args = slices.Insert(cmd.Args, 1, append(flags, "-XX:TieredStopAtLevel=1")...)
	return startIn(t, dir, cmd)
}

func runSluice(t *testing.T, dir, conf string, flags ...string) *server.Process {
	return startIn(t, dir, server.Sluice(t, append([]string{"agent", "-n", "a", "-f", conf, "-Duser.timezone=UTC"}, flags...)...))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// workspace returns a folder with the files of testdata, and the folders that file_roll does not make.
func workspace(t *testing.T, outputs ...string) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/agent")))
	for _, name := range outputs {
		must(t, os.MkdirAll(filepath.Join(dir, "out", name), 0o750))
	}
	return dir
}

// written returns the lines of an output's files, with their headers sorted.
func written(dir, output string) string {
	names, _ := filepath.Glob(filepath.Join(dir, "out", output, "[0-9]*-[0-9]*")) // the pattern is valid
	var text strings.Builder
	for _, name := range names {
		data, _ := os.ReadFile(name) // it is read again
		text.Write(data)
	}
	return headerMap.ReplaceAllStringFunc(strings.ReplaceAll(text.String(), dir, ""), func(headers string) string {
		return fmt.Sprint(slices.Sorted(strings.SplitSeq(headers[1:len(headers)-2], ", ")))
	})
}

// The order of Flume's headers depends on how their map happened to grow.
var headerMap = regexp.MustCompile(`(?m)^\{.*?\} `)

func send(t *testing.T, p *server.Process, port int, text string, answers int) {
	p.AwaitPort(port)
	conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port))
	must(t, err)
	_, err = conn.Write([]byte(text))
	must(t, err)
	for lines := bufio.NewScanner(conn); answers > 0; answers-- {
		if !lines.Scan() || lines.Text() != "OK" {
			t.Fatalf("the answer is %q, %v", lines.Text(), lines.Err())
		}
	}
	must(t, conn.Close())
}

func TestSameFiles(t *testing.T) {
	t.Parallel()
	lines := map[string]int{"errors": 2, "rest": 3, "spooled": 3, "copy": 3, "syslog": 5, "posted": 2, "left": 4, "right": 4, "tailed": 2}
	var outputs []string
	for name := range lines {
		outputs = append(outputs, name)
	}
	play := func(run runner) string {
		dir := workspace(t, outputs...)
		netcat, syslog, web := server.FreePort(t), server.FreePort(t), server.FreePort(t)
		p := run(t, dir, "same.conf", fmt.Sprint("-Dnetcat=", netcat), fmt.Sprint("-Dsyslog=", syslog), fmt.Sprint("-Dhttp=", web))
		send(t, p, netcat, "ERROR 2026-03-01 12:00:01 disk\nDEBUG noise\nWARN 2026-03-01 12:00:02 card 123456 é\nINFO no time\n\n", 5)
		// Flume gives a message with no header the priority of the one before it, so these go first.
		send(t, p, syslog, "<13>no header\nno priority\n"+
			"<34>1 2026-03-01T12:00:00Z web1 su - ID47 - failed\n<13>2026-03-01T12:00:00.250Z - app: no host\n"+
			"<165>Jan  2 03:04:05 db-2 cron[7]: ran\n", 0)
		p.AwaitPort(web)
		reply, err := http.Post(fmt.Sprint("http://127.0.0.1:", web), "application/json",
			strings.NewReader(`[{"headers": {"zone": "eu", "x-a": "1", "drop": "2"}, "body": "one"}, {"headers": {}, "body": "two"}]`))
		must(t, err)
		must(t, reply.Body.Close())
		for name, count := range lines {
			p.Await("the lines of "+name, func() bool { return strings.Count(written(dir, name), "\n") >= count })
		}
		p.Await("the spooled file's new name", func() bool {
			_, err := os.Stat(filepath.Join(dir, "spool/batch.COMPLETED"))
			return err == nil
		})
		p.Stop()
		return dir
	}
	ours, theirs := play(runSluice), play(runFlume)
	for name := range lines {
		if got, want := written(ours, name), written(theirs, name); got != want {
			t.Errorf("%s: Sluice wrote\n%sand Flume\n%s", name, got, want)
		}
	}
}

// Sluice waits until Flume has drained its file channel, and then goes on from Flume's positions.
func TestHandover(t *testing.T) {
	t.Parallel()
	dir := workspace(t, "all")
	conf, err := os.ReadFile(filepath.Join(dir, "handover.conf"))
	must(t, err)
	server.WriteFile(t, dir, "stuck.conf", strings.Replace(string(conf), "a.sinks = k", "", 1))
	server.WriteFile(t, dir, "drain.conf", strings.Replace(string(conf), "a.sources = r", "", 1))
	sluice := func() (string, int) {
		cmd := server.Sluice(t, "agent", "-n", "a", "-f", "handover.conf", "--once")
		cmd.Dir = dir
		out, _ := cmd.CombinedOutput() // its status says
		return string(out), cmd.ProcessState.ExitCode()
	}

	flume := runFlume(t, dir, "stuck.conf")
	flume.Await("its position", func() bool {
		positions, _ := os.ReadFile(filepath.Join(dir, "positions.json")) // not there at first
		return strings.Contains(string(positions), `"pos":14`)
	})
	flume.Stop()
	if out, status := sluice(); status != 2 || !strings.Contains(out, "Flume left 3 events") {
		t.Fatalf("status %d: %s", status, out)
	}

	flume = runFlume(t, dir, "drain.conf")
	flume.Await("the drain", func() bool { return written(dir, "all") == "one\ntwo\nthree\n" })
	flume.Stop()
	server.WriteFile(t, dir, "app.log", "one\ntwo\nthree\nfour\n")
	if out, status := sluice(); status != 0 || written(dir, "all") != "one\ntwo\nthree\nfour\n" {
		t.Errorf("status %d, with %q: %s", status, written(dir, "all"), out)
	}
}
