//go:build integration

package hdfs

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/integration/server"
)

func TestSimple(t *testing.T) {
	c := start(t, 3, nil, "")
	c.shell(t, "-mkdir", "/logs/striped")
	c.shell(t, "-chown", "alice", "/logs/striped")
	c.ask(t, "erasure-code", "/logs/striped")

	t.Run("check", func(t *testing.T) {
		for _, root := range []string{"hdfs://ns", "hdfs://", "hdfs://" + c.Properties["dfs.namenode.rpc-address.ns.b"], "webhdfs://ns"} {
			c.probe(t, "username: alice, path: '"+root+"/logs/new/dt=%Y/'", "ok   sink")
			c.probe(t, "username: alice, path: '"+root+"/private/new/'", "no permission to write in /private")
		}
		c.probe(t, "username: alice, path: 'hdfs://"+c.Properties["dfs.namenode.rpc-address.ns.a"]+"/logs/'", "Standby")
		c.probe(t, "username: alice, path: 'hdfs://ns/logs/striped/new/'", "it is erasure coded, which needs WebHDFS")
	})
	t.Run("sink", func(t *testing.T) { c.stream(t, "hdfs://ns", "/logs/native", "kill", "fail-over", "kill", "outage") })
	t.Run("sink in an erasure-coded folder", func(t *testing.T) { c.stream(t, "webhdfs://ns", "/logs/striped/web", "kill") })
	t.Run("ddl from the files", func(t *testing.T) {
		config := server.WriteFile(t, t.TempDir(), "sluice.yaml", `
sources: {in: {type: file, paths: [in.log]}}
flows: {all: {from: in, steps: [json], to: out}}
sinks: {out: {type: hdfs, path: 'hdfs://ns/logs/native/parquet/', format: parquet, username: reader}}
`)
		want := "`message` STRING\n)\nSTORED AS PARQUET\nLOCATION 'hdfs://ns/logs/native/parquet';"
		if got := server.Run(t, c.sluice(t, "ddl", config, "out")); !strings.Contains(got, want) {
			t.Errorf("got %s", got)
		}
	})
	t.Run("more files than handles", c.scatter)
	t.Run("source", func(t *testing.T) { c.follow(t, "hdfs://ns", "/logs/in") })
	t.Run("source in an erasure-coded folder", func(t *testing.T) {
		c.shell(t, "-put", server.WriteFile(t, t.TempDir(), "a.log", "striped\n"), "/logs/striped/a.log")
		if out, err := c.sluice(t, "run", "--once", c.readConfig(t, "hdfs://ns/logs/striped/*")).CombinedOutput(); err == nil || !strings.Contains(string(out), "erasure coded") {
			t.Errorf("got %v: %s", err, out)
		}
		config := c.readConfig(t, "webhdfs://ns/logs/striped/*")
		if c.once(t, config); received(config) != "striped" {
			t.Errorf("got %q", received(config))
		}
	})
}

func TestKerberosWithEncryptedTransfer(t *testing.T) {
	c := startSecured(t, "authentication")
	t.Run("check", func(t *testing.T) {
		active, noConf := c.Properties["dfs.namenode.rpc-address.ns.b"], "conf_dir: "+confDir(t, nil)
		c.probe(t, "path: 'hdfs://ns/logs/', "+c.login, "ok   sink")
		c.probe(t, "path: 'hdfs://ns/private/', "+c.login, "no permission")
		c.probe(t, "path: 'hdfs://ns/logs/'", "the cluster uses Kerberos")
		c.probe(t, "path: 'hdfs://"+active+"/logs/', "+noConf, "set kerberos")
		c.probe(t, "path: 'hdfs://ns/logs/', "+strings.Replace(c.login, "}", ", service: nn}", 1), "wrong principal")
	})
	t.Run("source", func(t *testing.T) { c.follow(t, "hdfs://ns", "/logs/in") })
	t.Run("sink", func(t *testing.T) {
		c.realm.Admin(t, "modprinc", "-maxlife", ticketLife.String(), "alice")
		c.stream(t, "hdfs://ns", "/logs/out", "outlive the tickets", "fail-over", "kill")
	})
}

func TestPrivacy(t *testing.T) {
	c := startSecured(t, "privacy")
	untrusting := c.login
	c.login += ", tls: {ca_file: " + c.certs.CA + "}"
	t.Run("check", func(t *testing.T) {
		c.probe(t, "path: 'hdfs://ns/logs/', "+c.login, "ok   sink")
		c.probe(t, "path: 'swebhdfs://ns/private/', "+c.login, "no permission")
		c.probe(t, "path: 'hdfs://ns/logs/', "+untrusting, "unknown CA")
		unaware := maps.Clone(c.Properties)
		delete(unaware, "hadoop.rpc.protection")
		c.probe(t, "path: 'hdfs://ns/logs/', conf_dir: "+confDir(t, unaware)+", "+untrusting, "hadoop.rpc.protection=privacy")
	})
	t.Run("source", func(t *testing.T) { c.follow(t, "hdfs://ns", "/logs/in") })
	t.Run("sink", func(t *testing.T) {
		c.realm.Admin(t, "modprinc", "-maxlife", ticketLife.String(), "alice")
		c.stream(t, "hdfs://ns", "/logs/out", "outlive the tickets", "fail-over", "kill", "outage")
	})
}

const ticketLife = 8 * time.Second

func confDir(t *testing.T, properties map[string]string) string {
	return filepath.Dir(server.WriteFile(t, t.TempDir(), "hdfs-site.xml", XML(properties)))
}

// stream sends a growing file to HDFS in three formats, through each mishap in turn.
func (c *cluster) stream(t *testing.T, root, folder string, mishaps ...string) {
	dir := t.TempDir()
	config := server.WriteFile(t, dir, "sluice.yaml", fmt.Sprintf(`
sources: {in: {type: file, paths: [in.log]}}
flows: {all: {from: in, to: [text, gzip, parquet]}}
sinks:
  text: {type: hdfs, path: '%[1]s/text/dt=%%Y-%%m-%%d/', roll: {size: 2500KB}, %[2]s}
  gzip: {type: hdfs, path: '%[1]s/gzip/a b+c;d%%%%20é/at=%%Y:%%m/', compression: gzip, %[2]s}
  parquet: {type: hdfs, path: '%[1]s/parquet/', format: parquet, roll: {size: 1500KB}, %[2]s}
`, root+folder, c.login+", timeout: 15s"))
	stop := feed(t, filepath.Join(dir, "in.log"))
	sluice := server.Start(t, c.sluice(t, "run", config))
	progress := func() {
		before := c.ask(t, "size", folder+"/text")
		sluice.Await("more lines in HDFS", func() bool { return c.ask(t, "size", folder+"/text") > before+300_000 })
	}
	for _, mishap := range mishaps {
		switch progress(); mishap {
		case "kill":
			time.Sleep(500 * time.Millisecond) // between two syncs, so that there is something to cut off
			sluice.Kill()
			sluice = server.Start(t, c.sluice(t, "run", config))
		case "outage":
			c.ask(t, "stop")
			c.ask(t, "start")
		case "outlive the tickets":
			time.Sleep(ticketLife)
		default:
			c.ask(t, mishap)
		}
	}
	progress()
	count := stop()
	sluice.Stop()
	c.once(t, config)
	for _, format := range []string{"text", "gzip", "parquet"} {
		expectEachOnce(t, format, c.fetch(t, folder+"/"+format), count)
	}
	if leases := c.ask(t, "leases"); leases != 0 {
		t.Errorf("%d files are still open", leases)
	}
}

// scatter writes to so many files that they are closed and appended to again.
func (c *cluster) scatter(t *testing.T) {
	const count, files = 8000, 24
	dir := t.TempDir()
	var input strings.Builder
	for i := range count {
		input.WriteString(line(i) + "\n")
	}
	server.WriteFile(t, dir, "in.log", input.String())
	config := server.WriteFile(t, dir, "sluice.yaml", fmt.Sprintf(`
sources: {in: {type: file, paths: [in.log]}}
flows: {all: {from: in, to: out}}
sinks: {out: {type: hdfs, path: 'hdfs:///logs/many/n=${message:substring(0,9):toNumber():mod(%d)}/', %s}}
`, files, c.login))
	sluice := c.sluice(t, "run", config, "--once")
	limited := exec.Command("sh", append([]string{"-c", `ulimit -n 64 && exec "$@"`, "sh"}, sluice.Args...)...)
	limited.Env = sluice.Env
	server.Run(t, limited)
	expectEachOnce(t, "all files", slices.Sorted(slices.Values(c.fetch(t, "/logs/many"))), count)
}

func (c *cluster) readConfig(t *testing.T, glob string) string {
	return server.WriteFile(t, t.TempDir(), "sluice.yaml", fmt.Sprintf(`
sources: {in: {type: hdfs, paths: ['%s'], interval: 200ms, %s}}
flows: {all: {from: in, to: out}}
sinks: {out: {type: file, path: out.log}}
`, glob, c.login))
}

// received returns the lines that a readConfig has read, sorted.
func received(config string) string {
	data, _ := os.ReadFile(filepath.Join(filepath.Dir(config), "out.log")) // it may not exist yet
	return strings.Join(slices.Sorted(strings.FieldsSeq(string(data))), " ")
}

// follow reads files that Hadoop's own client writes, flushes, renames and replaces.
func (c *cluster) follow(t *testing.T, root, folder string) {
	config := c.readConfig(t, root+folder+"/**")
	sluice := server.Start(t, c.sluice(t, "run", config))
	expect := func(want string) {
		t.Helper()
		sluice.Await(want, func() bool { return len(received(config)) >= len(want) })
		if got := received(config); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	log := folder + "/dt=1/app.log"
	for _, name := range []string{"_SUCCESS", ".hidden", "a._COPYING_", "_temporary/part"} {
		c.ask(t, "write", folder+"/"+name, "unwanted|")
		c.ask(t, "close", folder+"/"+name)
	}
	c.ask(t, "write", log, "a|")
	expect("a")
	// After the first flush, the namenode's length stays behind.
	c.ask(t, "write", log, "b|c")
	expect("a b")
	sluice.Kill()
	c.ask(t, "write", log, "c|d|e")
	sluice = server.Start(t, c.sluice(t, "run", config))
	expect("a b cc d")

	c.ask(t, "fail-over")
	c.ask(t, "close", log)
	c.shell(t, "-mv", log, log+".1")
	c.ask(t, "write", log, "f|")
	c.ask(t, "close", log)
	expect("a b cc d e f")

	c.ask(t, "write", log, "g|")
	c.ask(t, "close", log)
	packed := server.WriteFile(t, t.TempDir(), "old.log", "h\ni\n")
	server.Run(t, exec.Command("gzip", packed))
	c.shell(t, "-put", packed+".gz", folder)
	sluice.Stop()
	c.once(t, config)
	if got := received(config); got != "a b cc d e f g h i" {
		t.Errorf("got %q", got)
	}
}
