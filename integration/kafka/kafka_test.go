//go:build integration

package kafka

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"sluice/integration/kdc"
	"sluice/integration/server"
)

// site is a folder with two pipelines: in.log to a topic, and that topic to out.log.
type site struct {
	t                  *testing.T
	dir, send, receive string
	written            int
}

// newSite takes options for both ends, and then some for the source, as entries of a YAML map.
func newSite(t *testing.T, topic, connection, source string) *site {
	s := &site{t: t, dir: t.TempDir()}
	s.send = server.WriteFile(t, s.dir, "send.yaml", fmt.Sprintf(`
sources: {in: {type: file, paths: [in.log]}}
flows: {all: {from: in, to: out}}
sinks: {out: {type: kafka, topic: %s, key: '${message:substring(0,8)}', %s}}`, topic, connection))
	s.receive = server.WriteFile(t, s.dir, "receive.yaml", fmt.Sprintf(`
sources: {in: {type: kafka, topics: %[1]s, group: %[1]s, %s, %s}}
flows: {all: {from: in, steps: [set: {message: '${sluice-id} ${message}'}], to: out}}
sinks: {out: {type: file, path: out.log, format: text}}`, topic, connection, source))
	return s
}

func (s *site) append(text string) {
	s.t.Helper()
	f, err := os.OpenFile(filepath.Join(s.dir, "in.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = f.WriteString(text)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) write(n int) {
	var text strings.Builder
	for range n {
		s.written++
		fmt.Fprintf(&text, "%08d is the number of this line\n", s.written)
	}
	s.append(text.String())
}

// count reads out.log. Every repeat of a line must have the id of the first.
func (s *site) count() (lost, repeated int) {
	data, _ := os.ReadFile(filepath.Join(s.dir, "out.log")) // it may not be there yet
	ids := map[string]string{}
	for line := range strings.Lines(string(data[:bytes.LastIndexByte(data, '\n')+1])) {
		id, text, _ := strings.Cut(line, " ")
		if first, seen := ids[text]; seen && first != id {
			s.t.Fatalf("%q has the ids %s and %s", text, first, id)
		} else if seen {
			repeated++
		}
		ids[text] = id
	}
	return s.written - len(ids), repeated
}

func (s *site) complete() bool {
	lost, _ := s.count()
	return lost == 0
}

func (s *site) once(config string) {
	s.t.Helper()
	server.Run(s.t, server.Sluice(s.t, "run", config, "--once"))
}

func (s *site) wantExactlyOnce() {
	s.t.Helper()
	if lost, repeated := s.count(); lost != 0 || repeated != 0 {
		s.t.Errorf("of %d lines, %d are lost and %d repeated", s.written, lost, repeated)
	}
}

func TestKafka(t *testing.T) {
	realm := kdc.Start(t)
	b := Start(t, realm)
	plain := "brokers: " + b.Plain
	tls := fmt.Sprintf("brokers: %s, tls: {ca_file: %s}, username: %s, password: ", b.TLS, b.CA, User)
	kerberos := fmt.Sprintf("brokers: %s, kerberos: {principal: sluice, keytab: %s, config: %s", b.GSSAPI, realm.Keytab(t, "sluice"), realm.Config)

	for name, connection := range map[string]string{
		"open": plain, "scram": tls + Password, "plain": tls + Password + ", mechanism: plain", "gssapi": kerberos + "}",
	} {
		t.Run(name, func(t *testing.T) {
			b.CreateTopic(name, 3)
			s := newSite(t, name, connection, "")
			for range 2 {
				s.write(5000)
				s.once(s.send)
				s.once(s.receive)
			}
			if s.wantExactlyOnce(); b.Committed(name) != s.written {
				t.Errorf("the group is at %d of %d", b.Committed(name), s.written)
			}
		})
	}

	t.Run("check explains", func(t *testing.T) {
		b.CreateTopic("private", 1)
		if _, err := b.Admin.CreateACLs(t.Context(), kadm.NewACLs().Topics("private").Allow("User:"+User).AllowHosts("*").
			Operations(kadm.OpDescribe).ResourcePatternType(kadm.ACLPatternLiteral)); err != nil {
			t.Fatal(err)
		}
		check := func(topic, connection, want string) {
			t.Helper()
			s := newSite(t, topic, connection, "")
			for _, config := range []string{s.send, s.receive} {
				out, err := server.Sluice(t, "check", config, "--connect").CombinedOutput()
				if (err == nil) != (want == "") || !strings.Contains(string(out), want) || strings.Contains(string(out), Password) {
					t.Errorf("with %s: want %q, got %v: %s", connection, want, err, out)
				}
			}
		}
		check("scram", tls+Password, "")
		check("scram", tls+Password+"x", "the credentials are wrong")
		check("scram", tls+Password+", mechanism: scram-sha-256", "another mechanism")
		check("scram", "tls: true, brokers: "+b.TLS, "unknown CA")
		check("scram", "brokers: "+b.TLS, "tls")
		check("scram", "brokers: "+b.GSSAPI, "credentials")
		check("scram", kerberos+", service: other}", "wrong principal")
		check("absent", plain, "UNKNOWN_TOPIC")
		check("private", tls+Password, "no permission")
	})

	t.Run("too large for the broker", func(t *testing.T) {
		b.CreateTopic("small", 2, "max.message.bytes", "20000")
		s := newSite(t, "small", plain, "")
		s.write(3000)
		for range 2000 {
			s.append(rand.Text())
		}
		s.append("\n")
		s.write(3000)
		s.once(s.send)
		s.once(s.receive)
		s.wantExactlyOnce()
		if dead := server.Run(t, server.Sluice(t, "state", "dead-letters", s.send)); strings.Count(dead, "MESSAGE_TOO_LARGE") != 1 {
			t.Errorf("want one dead letter, got %.500s", dead)
		}
	})

	t.Run("start at the end", func(t *testing.T) {
		b.CreateTopic("late", 2)
		early := newSite(t, "late", plain, "")
		early.append("from before the group was there\n")
		early.once(early.send)
		s := newSite(t, "late", plain, "start: end")
		s.once(s.receive)
		s.write(100)
		s.once(s.send)
		s.once(s.receive)
		s.wantExactlyOnce()
	})

	t.Run("a topic is made again", func(t *testing.T) {
		b.CreateTopic("again", 1)
		s := newSite(t, "again", plain, "")
		s.write(100)
		s.once(s.send)
		receiver := server.Start(t, server.Sluice(t, "run", s.receive))
		receiver.Await("the first lines", s.complete)
		if _, err := b.Admin.DeleteTopic(t.Context(), "again"); err != nil {
			t.Fatal(err)
		}
		b.CreateTopic("again", 1)
		s.write(300)
		s.once(s.send)
		receiver.Await("the new topic's lines", s.complete)
		s.wantExactlyOnce()
	})

	t.Run("a killed consumer repeats nothing", func(t *testing.T) {
		b.CreateTopic("killed", 3)
		s := newSite(t, "killed", plain, "")
		server.Start(t, server.Sluice(t, "run", s.send))
		for range 3 {
			receiver := server.Start(t, server.Sluice(t, "run", s.receive))
			s.write(20_000)
			receiver.Await("some of the new lines", func() bool { lost, _ := s.count(); return lost < 20_000 })
			receiver.Kill()
		}
		server.Start(t, server.Sluice(t, "run", s.receive)).Await("all lines", func() bool { return b.Committed("killed") == s.written })
		s.wantExactlyOnce()
	})

	t.Run("a node that never returns takes nothing with it", func(t *testing.T) {
		b.CreateTopic("doomed", 3)
		s, doomed := newSite(t, "doomed", plain, ""), newSite(t, "doomed", plain, "session_timeout: 6s")
		s.write(1000)
		s.once(s.send)
		server.WriteFile(t, doomed.dir, "out.log/in the way", "") // its sink cannot deliver
		node := server.Start(t, server.Sluice(t, "run", doomed.receive))
		node.Await("a backlog", func() bool { return strings.Contains(node.Log(), "cannot deliver") })
		time.Sleep(time.Second) // some chances to commit too soon
		node.Kill()
		s.once(s.receive)
		s.wantExactlyOnce()
	})

	t.Run("outage", func(t *testing.T) {
		b.CreateTopic("outage", 3)
		s := newSite(t, "outage", plain+", timeout: 3s", "")
		sender, receiver := server.Start(t, server.Sluice(t, "run", s.send)), server.Start(t, server.Sluice(t, "run", s.receive))
		s.write(50_000)
		receiver.Await("some lines", func() bool { lost, _ := s.count(); return lost < s.written })
		s.write(50_000)
		b.Kill()
		s.write(50_000)
		sender.Await("the sink's complaint", func() bool { return strings.Contains(sender.Log(), "cannot deliver") })
		receiver.Await("the source's complaint", func() bool { return strings.Contains(receiver.Log(), "the source stopped") })
		b.Restart()
		receiver.Await("all lines", func() bool { return s.complete() && b.Committed("outage") == b.Count("outage") })
		_, repeated := s.count()
		if t.Logf("of %d lines none is lost, and %d are repeated", s.written, repeated); s.written+repeated != b.Count("outage") {
			t.Errorf("the source repeated lines: the topic has only %d", b.Count("outage"))
		}
	})
}
