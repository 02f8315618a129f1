//go:build integration

// Package syslog tests the syslog source and sink against rsyslog and logger.
package syslog

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sluice/integration/server"
	"sluice/internal/testcert"
)

// rig is a folder, and the port at which one program listens for the other.
type rig struct {
	*testing.T
	dir   string
	port  int
	certs testcert.Files
}

func newRig(t *testing.T) rig {
	server.Debian(t, "rsyslog", "rsyslog-openssl", "bsdutils")
	return rig{t, t.TempDir(), server.FreePort(t), testcert.New(t)}
}

func (r rig) write(name, config string) string {
	return server.WriteFile(r, r.dir, name, strings.NewReplacer(
		"DIR", r.dir, "PORT", strconv.Itoa(r.port), "CA_FILE", r.certs.CA, "CERT_FILE", r.certs.Cert, "KEY_FILE", r.certs.Key).Replace(config))
}

func (r rig) sluice(config string) *server.Process {
	return server.Start(r, server.Sluice(r, "run", r.write("sluice.yaml", config)))
}

func (r rig) rsyslog(config string) *server.Process {
	const global = `global(workDirectory="DIR" maxMessageSize="64k" net.enableDNS="off" processInternalMessages="on"
  defaultNetstreamDriverCAFile="CA_FILE" defaultNetstreamDriverCertFile="CERT_FILE" defaultNetstreamDriverKeyFile="KEY_FILE")
action(type="omfile" file="DIR/rsyslog.log")
`
	return server.Start(r, exec.Command("/usr/sbin/rsyslogd", "-n", "-i", "NONE", "-f", r.write("rsyslog.conf", global+config)))
}

func (r rig) output() string {
	data, _ := os.ReadFile(filepath.Join(r.dir, "out.log")) // it may be still to come
	return string(data)
}

// add appends numbered lines to the input.
func (r rig) add(format string, from, to int) {
	var lines []byte
	for n := from; n < to; n++ {
		lines = fmt.Appendf(lines, format+"\n", n)
	}
	f, err := os.OpenFile(filepath.Join(r.dir, "in.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		r.Fatal(err)
	}
	if _, err := f.Write(lines); err != nil || f.Close() != nil {
		r.Fatal(err)
	}
}

// await waits until no line up to number n is missing. So a lost line is a wait that fails.
func (r rig) await(p *server.Process, n int) {
	r.Helper()
	number := regexp.MustCompile(`line \d+\.`)
	p.Await(fmt.Sprint("every line up to ", n), func() bool {
		return len(slices.Compact(slices.Sorted(slices.Values(number.FindAllString(r.output(), -1))))) > n
	})
}

// count checks that the output has n different lines, all of which fit pattern.
func (r rig) count(pattern string, n int) {
	r.Helper()
	re, seen, repeated := regexp.MustCompile("^"+pattern+"\n$"), map[string]bool{}, 0
	for line := range strings.Lines(r.output()) {
		match := re.FindStringSubmatch(line)
		if match == nil {
			r.Fatalf("%q does not fit %s", line, pattern)
		}
		if seen[match[1]] {
			repeated++
		}
		seen[match[1]] = true
	}
	if r.Logf("of %d lines, %d are lost and %d repeated", n, n-len(seen), repeated); len(seen) != n {
		r.Fail()
	}
}

const receiver = `
sources: {in: {type: syslog, listen: "127.0.0.1:PORT", %s}}
flows: {all: {from: in, steps: [syslog, sql: "SELECT peer, facility, severity, appname, structured_data, message"], to: out}}
sinks: {out: {type: file, path: out.log}}`

func (r rig) listening(options string) *server.Process {
	p := r.sluice(fmt.Sprintf(receiver, options))
	p.Await("it listens", func() bool { return strings.Contains(p.Log(), "listening") })
	return p
}

func TestFromLogger(t *testing.T) {
	r := newRig(t)
	p, want := r.listening(""), ""
	long := strings.Repeat("x", 60_000)
	for i, c := range []struct{ flags, text, data string }{
		{"--udp --rfc3164", "old", "null"},
		{"--tcp --rfc3164", "old", "null"},
		{"--udp --rfc5424=notq --size 61000", long, "null"},
		{"--tcp --rfc5424=notq --octet-count", "two\nlines", "null"},
		{`--tcp --rfc5424=notq --sd-id a@1 --sd-param k="v\]"`, "data", `{"a@1":{"k":"v]"}}`},
	} {
		text := fmt.Sprintf("%s line %d.", c.text, i)
		args := append(strings.Fields(c.flags), "--server", "127.0.0.1", "--port", strconv.Itoa(r.port), "-p", "local3.err", "-t", "app", text)
		server.Run(t, exec.Command("logger", args...))
		r.await(p, i)
		want += fmt.Sprintf(`{"peer":"127.0.0.1","facility":"local3","severity":"err","appname":"app","structured_data":%s,"message":%q}`+"\n", c.data, text)
	}
	if got := r.output(); got != want {
		t.Errorf("got\n%swant\n%s", strings.ReplaceAll(got, long, "..."), strings.ReplaceAll(want, long, "..."))
	}
}

const (
	ourTLS   = `tls: {ca_file: CA_FILE, cert_file: CERT_FILE, key_file: KEY_FILE}`
	theirTLS = `StreamDriver="ossl" StreamDriverMode="1" StreamDriverAuthMode="x509/certvalid"`
)

// Sluice is stopped and started again while rsyslog has more to forward.
func TestFromRsyslog(t *testing.T) {
	for name, c := range map[string]struct{ ours, theirs string }{
		"RFC 3164 in lines":         {"", ""},
		"RFC 5424 counted over TLS": {ourTLS, theirTLS + ` TCP_Framing="octet-counted" template="RSYSLOG_SyslogProtocol23Format"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			p := r.listening(c.ours)
			r.add("line %d.", 0, 5000)
			r.rsyslog(`module(load="imfile")
input(type="imfile" file="DIR/in.log" tag="app:" facility="mail" severity="warning" ruleset="forward")
ruleset(name="forward") {
  action(type="omfwd" target="127.0.0.1" port="PORT" protocol="tcp" action.resumeRetryCount="-1" action.resumeInterval="1" ` + c.theirs + `)
}`)
			r.await(p, 4999)
			if status := p.Stop(); status != 0 {
				t.Errorf("exit status %d", status)
			}
			r.add("line %d.", 5000, 10_000)
			r.await(r.listening(c.ours), 9999)
			pattern := `{"peer":"127.0.0.1","facility":"mail","severity":"warning","appname":"app","structured_data":null,"message":"line (\d+)\."}`
			r.count(pattern, 10_000)
		})
	}
}

// rsyslog is killed, and comes back while Sluice has more to send.
func TestToRsyslog(t *testing.T) {
	const tcp = `module(load="imtcp" %s) input(type="imtcp" address="127.0.0.1" port="PORT" ruleset="store")`
	for name, c := range map[string]struct{ ours, theirs, line, want string }{
		"relayed": {"", fmt.Sprintf(tcp, ""), "<38>Feb  5 07:08:09 db1 sshd[7]: line %d.", `auth.info db1 sshd  line (\d+)\.`},
		"formatted over TLS": {
			"hostname: edge, facility: local1, severity: warn, " + ourTLS,
			fmt.Sprintf(tcp, `StreamDriver.Name="ossl" StreamDriver.Mode="1" StreamDriver.AuthMode="x509/certvalid"`),
			"line %d.", `local1.warning edge all line (\d+)\.`,
		},
		"RFC 3164 by UDP": {
			"protocol: udp, rfc: 3164, hostname: edge", `module(load="imudp") input(type="imudp" address="127.0.0.1" port="PORT" ruleset="store")`,
			"line %d.", `user.info edge all  line (\d+)\.`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, half := newRig(t), 5000
			if strings.Contains(c.ours, "udp") {
				half = 50 // which fit in any receive buffer
			}
			config := c.theirs + `
template(name="parts" type="string" string="%syslogfacility-text%.%syslogseverity-text% %hostname% %programname% %msg%\n")
ruleset(name="store") { action(type="omfile" file="DIR/out.log" template="parts") }`
			r.add(c.line, 0, half)
			p := r.sluice(`
sources: {in: {type: file, paths: in.log}}
flows: {all: {from: in, to: out}}
sinks: {out: {type: syslog, server: "127.0.0.1:PORT", ` + c.ours + `}}`)
			outages := func(n int) func() bool { return func() bool { return strings.Count(p.Log(), "cannot deliver") >= n } }
			p.Await("the first outage", outages(1))
			receiver := r.rsyslog(config)
			p.Await("its end", func() bool { return strings.Contains(p.Log(), "working again") })
			r.await(receiver, half-1)
			receiver.Kill()
			r.add(c.line, half, 2*half)
			p.Await("the second outage", outages(2))
			receiver = r.rsyslog(config)
			r.await(receiver, 2*half-1)
			p.Stop()
			receiver.Stop()
			r.count(c.want, 2*half)
		})
	}
}
