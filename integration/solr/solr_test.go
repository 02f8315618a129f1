//go:build integration

package solr

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/integration/kdc"
	"sluice/integration/server"
)

func ago(d time.Duration) string { return time.Now().Add(-d).UTC().Format(time.RFC3339) }

// The cases share a server, because a JVM is slow to start. Kerberos comes last and changes it.
func TestSolr(t *testing.T) {
	s := newSolr(t, "late", "dated", "shard1", "shard2", "xml", "mixed", "read", "written", "ranger_audits", "kerberos")
	s.start()
	t.Run("late documents", s.testLate)
	t.Run("no versions", s.testDated)
	t.Run("shards that commit at different times", s.testShards)
	t.Run("XML as SolrJ writes it", s.testXML)
	t.Run("bad documents", s.testBadDocuments)
	t.Run("check", s.testCheck)
	t.Run("the examples into HDFS", s.testExamples)
	t.Run("outage", s.testOutage)
	t.Run("SPNEGO", s.testSPNEGO)
}

func (s *solr) testLate(t *testing.T) {
	now := ago(0)
	s.index(t, "late", now, 0, 2500)
	p := newPipeline(t, s.options("late")+", date_field: evtTime, query: '-reqUser:u9999'", justUser, toFile)
	p.once(t)
	s.index(t, "late", ago(time.Hour), 2500, 2510)
	s.index(t, "late", now, 0, 100) // as when Ranger replays its spool
	s.index(t, "late", now, 9999, 10000)
	p.once(t)
	p.once(t)
	wantEachOnce(t, p.lines(), 2510)

	since := newPipeline(t, s.options("late")+", date_field: evtTime, query: '-reqUser:u9999', start: '"+ago(time.Minute*30)+"'", justUser, toFile)
	since.once(t)
	wantEachOnce(t, since.lines(), 2500)
}

func (s *solr) testDated(t *testing.T) {
	s.index(t, "dated", ago(0), 0, 10)
	p := newPipeline(t, s.options("dated")+", date_field: evtTime, page_size: 3", justUser, toFile)
	if log := p.once(t); !strings.Contains(log, "cannot be sorted by _version_") {
		t.Errorf("no warning in %s", log)
	}
	s.index(t, "dated", ago(time.Hour), 10, 20)
	p.once(t)
	wantEachOnce(t, p.lines(), 20)
}

func (s *solr) testShards(t *testing.T) {
	s.call(t, "shard1/update", `[{"auditId":"0","reqUser":"u0"}]`)
	s.index(t, "shard2", ago(0), 1, 5)
	p := newPipeline(t, s.options("shard1?shards="+s.url("shard1")+","+s.url("shard2")), justUser, toFile)
	if p.once(t); len(p.lines()) != 4 {
		t.Fatalf("before the first shard commits, got %q", p.lines())
	}
	s.call(t, "shard1/update?commit=true", "[]")
	p.once(t)
	wantEachOnce(t, p.lines(), 5)
}

func (s *solr) testXML(t *testing.T) {
	s.call(t, "xml/update?commit=true", `[
		{"auditId":"a","evtTime":"2026-03-01T09:00:00.25Z","reqUser":"<é> & \"😀\"\u0001\n\t'","tags":["x","y"],"ratio":1e21,"allowed":true},
		{"auditId":"b","evtTime":"2026-03-01T09:00:00Z","reqUser":"","result":-9007199254740993,"ratio":2,"client.\"a\"":"b"}]`)
	p := newPipeline(t, s.options("xml")+", format: xml", "", toFile)
	p.once(t)
	if want := strings.ReplaceAll(string(s.call(t, "solrj-xml?core=xml", "")), "\x00", "\n"); p.output() != want || strings.Count(want, "<doc>") != 2 {
		t.Errorf("got\n%s\nwant\n%s", p.output(), want)
	}
	p = newPipeline(t, s.options("xml")+", format: xml, date_field: evtTime, fields: [tags], query: 'auditId:a'", "", toFile)
	if p.once(t); p.output() != `<doc><field name="tags">x</field><field name="tags">y</field></doc>`+"\n" {
		t.Errorf("with fields, got %s", p.output())
	}
}

func (s *solr) testBadDocuments(t *testing.T) {
	p := newPipeline(t, fromFile, "json", s.options("mixed")+", commit_within: 100ms")
	server.WriteFile(t, p.dir, "in.log", `{"reqUser":"u0","auditId":"own","_version_":12345}
{"reqUser":"not a number","result":"many"}
{"reqUser":"u1","client":{"set":"kept as text"},"tags":["a",null,{"b":1}]}
{"reqUser":"unknown field","colour":"red"}
{"reqUser":"u2","auditId":""}
{"reqUser":"u3","auditId":null}
`)
	p.once(t)
	s.Await("the commit", func() bool { return len(s.users(t, "mixed")) >= 4 })
	wantEachOnce(t, s.users(t, "mixed"), 4)
	letters := server.Run(t, server.Sluice(t, "state", "dead-letters", p.config))
	if strings.Count(letters, `"reason"`) != 2 || !strings.Contains(letters, "unknown field 'colour'") || !strings.Contains(letters, "many") {
		t.Errorf("the dead letters are %s", letters)
	}
}

func (s *solr) testCheck(t *testing.T) {
	check := func(options string, want string) {
		t.Helper()
		out, _ := server.Sluice(t, "check", "--connect", newPipeline(t, options, "", options).config).CombinedOutput() // the text says how it went
		if strings.Count(string(out), want) != 2 || strings.Contains(string(out), password) {
			t.Errorf("want %q of both the source and the sink, got %s", want, out)
		}
	}
	check(s.options("late"), "ok  ")
	check(s.options("late")+"x", "credentials are missing or wrong")
	check(s.options("absent"), "no such collection")
}

func (s *solr) testOutage(t *testing.T) {
	source := newPipeline(t, s.options("read")+", interval: 100ms, page_size: 50", justUser, toFile)
	sink := newPipeline(t, fromFile, "json", s.options("written")+", commit_within: 200ms, batch: {count: 20}")
	s.index(t, "read", ago(0), 0, 8000)
	sink.write(t, 0, 8000)
	reader, writer := source.start(t), sink.start(t)
	reader.Await("the first documents", func() bool { return len(source.lines()) > 0 })
	writer.Await("the first documents", func() bool { return len(s.users(t, "written")) > 0 })
	s.Kill()
	sink.write(t, 8000, 9000)
	reader.Await("the outage", func() bool { return strings.Contains(reader.Log(), "will be started again") })
	writer.Await("the outage", func() bool { return strings.Contains(writer.Log(), "cannot deliver") })
	t.Logf("%d had been read when Solr was killed", len(source.lines()))
	reader.Kill()
	writer.Kill()
	reader, writer = source.start(t), sink.start(t)
	s.start()
	s.index(t, "read", ago(0), 8000, 9000)
	reader.Await("all documents", func() bool { return len(source.lines()) >= 9000 })
	writer.Await("all documents", func() bool { return len(s.users(t, "written")) >= 9000 })
	reader.Stop()
	writer.Stop()
	source.once(t)
	sink.once(t)
	s.call(t, "written/update?commit=true", "[]")
	wantEachOnce(t, source.lines(), 9000)
	wantEachOnce(t, s.users(t, "written"), 9000)
}

// Hadoop's filter, on which Solr's Kerberos plugin is built, stands in front of Solr.
func (s *solr) testSPNEGO(t *testing.T) {
	realm := kdc.Start(t)
	s.Kill()
	must(t, os.Remove(filepath.Join(s.home, "security.json")))
	s.start(realm.Config, realm.Keytab(t, "HTTP/localhost"))
	anonymous := fmt.Sprintf("type: solr, url: 'http://localhost:%d/solr/kerberos'", s.port)
	options := fmt.Sprintf("%s, kerberos: {principal: sluice, keytab: '%s', config: '%s'}", anonymous, realm.Keytab(t, "sluice"), realm.Config)
	p := newPipeline(t, options+", interval: 100ms", justUser, toFile)
	sink := newPipeline(t, fromFile, "json", options+", commit_within: 100ms, batch: {count: 10}")
	sink.write(t, 0, 100)
	sink.start(t)
	p.start(t).Await("all documents", func() bool { return len(p.lines()) >= 100 })
	wantEachOnce(t, p.lines(), 100)
	out, _ := server.Sluice(t, "check", "--connect", newPipeline(t, anonymous, "", toFile).config).CombinedOutput() // the text says how it went
	if !strings.Contains(string(out), "401") {
		t.Errorf("without a ticket: %s", out)
	}
}
