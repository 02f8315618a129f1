//go:build integration

package hdfs

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"sluice/integration/kdc"
	"sluice/integration/server"
	"sluice/internal/codec"
	"sluice/internal/testcert"
)

type cluster struct {
	*Setup
	process *server.Process
	input   io.Writer
	asked   int
	login   string // the options that a source or a sink needs
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start starts a cluster with small blocks and quick heartbeats, in which alice owns /logs.
func start(t *testing.T, datanodes int, extra map[string]string, javaOptions string, certAndKey ...string) *cluster {
	properties := map[string]string{"dfs.blocksize": "1m", "dfs.heartbeat.interval": "1", "dfs.replication": strconv.Itoa(min(datanodes, 2))}
	maps.Copy(properties, extra)
	setup, err := Prepare(t.TempDir(), properties)
	must(t, err)
	c := &cluster{Setup: setup, login: "username: alice"}
	cmd := setup.Command(datanodes, certAndKey...)
	cmd.Env = append(os.Environ(), "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 "+javaOptions)
	c.input, err = cmd.StdinPipe()
	must(t, err)
	c.process = server.Start(t, cmd)
	c.shell(t, "-mkdir", "/logs", "/private")
	c.shell(t, "-chown", "alice", "/logs")
	return c
}

// secured is a cluster with Kerberos and https.
type secured struct {
	*cluster
	realm *kdc.KDC
	certs testcert.Files
}

func startSecured(t *testing.T, protection string) secured {
	s := secured{realm: kdc.Start(t), certs: testcert.New(t)}
	keytab := s.realm.Keytab(t, "hdfs/localhost", "HTTP/localhost")
	properties := map[string]string{
		"hadoop.security.authentication":          "kerberos",
		"hadoop.http.authentication.type":         "kerberos",
		"hadoop.rpc.protection":                   protection,
		"dfs.block.access.token.enable":           "true",
		"dfs.http.policy":                         "HTTPS_ONLY",
		"dfs.data.transfer.protection":            "privacy",
		"dfs.encrypt.data.transfer":               "true",
		"dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
		"dfs.namenode.kerberos.principal":         "hdfs/_HOST@" + s.realm.Realm,
		"dfs.datanode.kerberos.principal":         "hdfs/localhost@" + s.realm.Realm,
		"dfs.namenode.keytab.file":                keytab,
		"dfs.datanode.keytab.file":                keytab,
	}
	for _, prefix := range []string{"dfs.web", "hadoop.http"} {
		properties[prefix+".authentication.kerberos.principal"] = "HTTP/localhost@" + s.realm.Realm
		properties[prefix+".authentication.kerberos.keytab"] = keytab
	}
	s.cluster = start(t, 1, properties, "-Djava.security.krb5.conf="+s.realm.Config, s.certs.Cert, s.certs.Key)
	s.login = fmt.Sprintf("kerberos: {principal: alice, keytab: %s, config: %s}", s.realm.Keytab(t, "alice"), s.realm.Config)
	return s
}

// ask gives the launcher a command, and returns its reply.
func (c *cluster) ask(t *testing.T, words ...string) (value int) {
	t.Helper()
	_, err := io.WriteString(c.input, strings.Join(words, "\t")+"\n")
	must(t, err)
	c.asked++
	reply := regexp.MustCompile(fmt.Sprintf(`reply %d: (-?\d+)\n`, c.asked))
	c.process.Await("the reply to "+words[0], func() bool { return reply.MatchString(c.process.Log()) })
	value, err = strconv.Atoi(reply.FindStringSubmatch(c.process.Log())[1])
	must(t, err)
	return value
}

func (c *cluster) shell(t *testing.T, args ...string) {
	t.Helper()
	if c.ask(t, append([]string{"shell"}, args...)...) != 0 {
		t.Fatalf("hdfs dfs %s failed", args)
	}
}

func (c *cluster) sluice(t *testing.T, args ...string) *exec.Cmd {
	cmd := server.Sluice(t, args...)
	cmd.Env = append(os.Environ(), "HADOOP_CONF_DIR="+c.Dir)
	return cmd
}

// once runs a config to its end. On a slow machine that can take more than one try.
func (c *cluster) once(t *testing.T, config string) {
	t.Helper()
	for try := 1; ; try++ {
		if out, err := c.sluice(t, "run", config, "--once").CombinedOutput(); err == nil {
			return
		} else if try == 4 {
			t.Fatalf("%v\n%s", err, out)
		}
	}
}

// probe checks what `sluice check --connect` says of a sink.
func (c *cluster) probe(t *testing.T, options, want string) {
	t.Helper()
	config := server.WriteFile(t, t.TempDir(), "sluice.yaml",
		"sources: {in: {type: file, paths: [in.log]}}\nflows: {all: {from: in, to: out}}\nsinks: {out: {type: hdfs, "+options+"}}\n")
	out, _ := c.sluice(t, "check", config, "--connect").CombinedOutput() // it says why it fails
	if !strings.Contains(string(out), want) {
		t.Errorf("%s: want %q in:\n%s", options, want, out)
	}
}

// fetch returns the lines of all files below a folder, in the order of their names.
func (c *cluster) fetch(t *testing.T, folder string) (lines []string) {
	t.Helper()
	local := filepath.Join(t.TempDir(), "copy")
	c.shell(t, "-get", folder, local)
	must(t, filepath.WalkDir(local, func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || e.IsDir():
		case e.Name()[0] == '.':
			t.Errorf("%s is left behind", name)
		default:
			lines = append(lines, readLines(t, name)...)
		}
		return err
	}))
	return lines
}

func readLines(t *testing.T, name string) (lines []string) {
	t.Helper()
	if filepath.Ext(name) == ".parquet" {
		rows, err := parquet.ReadFile[struct {
			Message string `parquet:"message,optional"`
		}](name)
		must(t, err)
		for _, row := range rows {
			lines = append(lines, row.Message)
		}
		return lines
	}
	data, err := os.ReadFile(name)
	must(t, err)
	if packing := codec.CompressionOf(name); packing != nil {
		r, err := packing.NewReader(strings.NewReader(string(data)))
		must(t, err)
		data, err = io.ReadAll(r)
		must(t, err)
	}
	return strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
}

func line(i int) string { return fmt.Sprintf("%09d %s", i, strings.Repeat("abcdefghi ", 9)) }

// feed appends numbered lines to a file until stop is called, which returns their count.
func feed(t *testing.T, name string) (stop func() int) {
	f, err := os.Create(name)
	must(t, err)
	count := make(chan int)
	go func() {
		defer f.Close() //nolint:errcheck // a lost line fails the test
		for n := 0; ; {
			var text strings.Builder
			for range 200 {
				text.WriteString(line(n) + "\n")
				n++
			}
			_, _ = f.WriteString(text.String()) // likewise
			select {
			case count <- n:
				return
			case <-t.Context().Done():
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	}()
	return func() int { return <-count }
}

// expectEachOnce checks that lines are the first count of feed's, in order.
func expectEachOnce(t *testing.T, what string, lines []string, count int) {
	t.Helper()
	for i, got := range lines {
		if got != line(i) {
			t.Errorf("%s: line %d of %d is %q; %d were written", what, i, len(lines), got, count)
			return
		}
	}
	if len(lines) != count {
		t.Errorf("%s: got %d lines, want %d", what, len(lines), count)
	}
	t.Logf("%s: %d lines, none lost or repeated", what, len(lines))
}
