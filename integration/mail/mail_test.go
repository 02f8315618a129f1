//go:build integration

// Package mail tests the mail sink against Mailpit.
package mail

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sluice/integration/server"
	"sluice/internal/testcert"
)

const password = "correct-horse"

// mailpit is one server, whose mail outlives its restarts.
type mailpit struct {
	*server.Process
	t         *testing.T
	dir       string
	smtp, api int
	certs     testcert.Files
	flags     []string
}

// start starts a server with a login and the given flag for TLS, or with neither.
func start(t *testing.T, tlsFlag string) *mailpit {
	m := &mailpit{t: t, dir: t.TempDir(), smtp: server.FreePort(t), api: server.FreePort(t), certs: testcert.New(t)}
	if tlsFlag != "" {
		m.flags = []string{tlsFlag, "--smtp-tls-cert", m.certs.Cert, "--smtp-tls-key", m.certs.Key, "--smtp-auth-file", server.WriteFile(t, m.dir, "users", "sluice:"+password)}
	}
	m.restart()
	return m
}

func (m *mailpit) restart() {
	m.Process = server.Start(m.t, exec.Command(filepath.Join(server.Conda(m.t, "mailpit=1.30.1"), "bin", "mailpit"), append([]string{
		"--smtp", fmt.Sprint("127.0.0.1:", m.smtp), "--listen", fmt.Sprint("127.0.0.1:", m.api),
		"--database", filepath.Join(m.dir, "mail.db"), "--disable-version-check", "--smtp-disable-rdns",
	}, m.flags...)...))
	m.AwaitPort(m.smtp)
	m.AwaitPort(m.api)
}

type message struct{ ID, Subject, Text string }

func (m *mailpit) get(path string, into any) {
	m.t.Helper()
	reply, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/api/v1/%s", m.api, path))
	if err != nil {
		m.t.Fatal(err)
	}
	if err, closeErr := json.NewDecoder(reply.Body).Decode(into), reply.Body.Close(); err != nil || closeErr != nil {
		m.t.Fatal(err, closeErr)
	}
}

func (m *mailpit) messages() []message {
	var list struct{ Messages []message }
	m.get("messages", &list)
	for i := range list.Messages {
		m.get("message/"+list.Messages[i].ID, &list.Messages[i])
	}
	return list.Messages
}

// counted adds up the records that the digests report.
func (m *mailpit) counted() (records int) {
	for _, digest := range m.messages() {
		var n int
		if _, err := fmt.Sscanf(digest.Text, "%d record", &n); err != nil {
			m.t.Fatalf("%v in %s", err, digest.Text)
		}
		records += n
	}
	return records
}

func (m *mailpit) login() string {
	return fmt.Sprintf("username: sluice, password: %s, tls: {ca_file: '%s'}", password, m.certs.CA)
}

func (m *mailpit) config(options string) string {
	return server.WriteFile(m.t, m.dir, "sluice.yaml", fmt.Sprintf(`
sources: {in: {type: file, paths: '*.log'}}
flows: {errors: {from: in, to: out}}
sinks: {out: {type: mail, server: '127.0.0.1:%d', from: Sluice <sluice@example.com>, to: [ops@example.com], subject: '${message}', %s}}
`, m.smtp, options))
}

func (m *mailpit) log(name string, lines int) {
	server.WriteFile(m.t, m.dir, name+".log", strings.Repeat("ERROR "+name+"\n", lines))
}

func TestBurstIsOneDigestOverEachTransport(t *testing.T) {
	for _, flag := range []string{"--smtp-require-starttls", "--smtp-require-tls", ""} {
		m := start(t, flag)
		options := "tls: false"
		if flag != "" {
			options = fmt.Sprintf("%s, implicit_tls: %t", m.login(), flag == "--smtp-require-tls")
		}
		m.log("café", 200_000)
		server.Run(t, server.Sluice(t, "run", "--once", m.config(options+", gather: 1h")))
		got := m.messages()
		if len(got) != 1 || got[0].Subject != "ERROR café (200000 records)" || !strings.Contains(got[0].Text, "and 199980 more") {
			t.Errorf("with %q, got %+v", flag, got)
		}
	}
}

func TestCheckExplains(t *testing.T) {
	check := func(m *mailpit, options, want string) {
		t.Helper()
		out, _ := server.Sluice(t, "check", "--connect", m.config(options)).CombinedOutput() // the text says how it went
		if !strings.Contains(string(out), want) || strings.Contains(string(out), password) || len(m.messages()) > 0 {
			t.Errorf("with %s: want %q and no mail, got %s", options, want, out)
		}
	}
	m := start(t, "--smtp-require-starttls")
	check(m, m.login(), "ok  ")
	check(m, strings.Replace(m.login(), password, password+"x", 1), "the username or password is wrong")
	check(m, "username: sluice, password: "+password, "unknown CA")
	check(m, "tls: false", "wants TLS or a login")
	check(m, "tls: false, username: sluice, password: "+password, "wants TLS or a login") // loopback needs no permission for that
	check(start(t, ""), "", "set `tls: false`")
}

func TestRestartsNeitherLoseNorStorm(t *testing.T) {
	m := start(t, "")
	for _, name := range []string{"a", "b", "c"} {
		m.log(name, 10)
		out, err := server.Sluice(t, "run", "--once", m.config("tls: false, gather: 1h, period: 1h")).CombinedOutput()
		if waits := name != "a"; (err != nil) != waits || strings.Contains(string(out), "less than a period ago") != waits {
			t.Fatalf("run %s: %v\n%s", name, err, out)
		}
	}
	if got := m.messages(); len(got) != 1 {
		t.Fatalf("three runs in one period sent %+v", got)
	}
	server.Run(t, server.Sluice(t, "run", "--once", m.config("tls: false, period: 1ms")))
	if got := m.messages(); len(got) != 2 || m.counted() != 30 {
		t.Errorf("once the period had passed, got %+v", got)
	}
}

func TestBelowTheThresholdIsNoMailAndNoFailure(t *testing.T) {
	m := start(t, "")
	config := m.config("tls: false, threshold: 15, period: 1h")
	for i, name := range []string{"a", "b"} {
		m.log(name, 10)
		server.Run(t, server.Sluice(t, "run", "--once", config))
		if got := m.counted(); got != i*20 {
			t.Fatalf("after run %s, %d records are mailed", name, got)
		}
	}
}

func TestOutage(t *testing.T) {
	m := start(t, "--smtp-require-starttls")
	// The burst is several times the allowance.
	config := m.config(m.login() + ", gather: 100ms, period: 1s, allowance: 4MiB")
	m.log("before", 10)
	sluice := server.Start(t, server.Sluice(t, "run", config))
	sluice.Await("the first mail", func() bool { return strings.Contains(sluice.Log(), "mailed a digest") })
	m.Stop()
	m.log("during", 500_000)
	sluice.Await("the outage", func() bool { return strings.Contains(sluice.Log(), "cannot deliver") })
	sluice.Kill()
	sluice = server.Start(t, server.Sluice(t, "run", config))
	m.restart()
	sluice.Await("every record", func() bool { return m.counted() >= 500_010 })
	sluice.Stop()
	server.Run(t, server.Sluice(t, "run", "--once", m.config(m.login()+", period: 1ms")))
	if t.Logf("%d records in %d mails", m.counted(), len(m.messages())); m.counted() != 500_010 {
		t.Error("want 500010 records")
	}
}
