//go:build integration

// Package solr tests the solr source and sink against Solr itself.
package solr

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sluice/integration/java"
	"sluice/integration/server"
)

const password = "correct-horse"

// solr is one server, whose cores outlive its restarts.
type solr struct {
	*server.Process
	t               *testing.T
	home, classpath string
	port            int
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSolr prepares cores. The one called "dated" has no update log, and so no versions.
func newSolr(t *testing.T, cores ...string) *solr {
	s := &solr{t: t, home: t.TempDir(), port: server.FreePort(t)}
	jars := filepath.SplitList(java.Classpath(t, "org.apache.solr:solr-core:9.8.1", "org.eclipse.jetty:jetty-server:10.0.22",
		"org.eclipse.jetty:jetty-servlet:10.0.22", "org.apache.hadoop:hadoop-auth:3.4.1"))
	// Hadoop brings an older servlet API and a second logger.
	jars = slices.DeleteFunc(jars, func(jar string) bool {
		return strings.Contains(jar, "javax.servlet-api") || strings.Contains(jar, "reload4j")
	})
	classes := t.TempDir()
	s.classpath = strings.Join(append(jars, classes), string(filepath.ListSeparator))
	server.Run(t, exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", s.classpath, "-d", classes, "testdata/Launcher.java"))
	server.WriteFile(t, s.home, "solr.xml", fmt.Sprintf(`<solr><str name="allowUrls">127.0.0.1:%d</str></solr>`, s.port))
	for _, core := range cores {
		must(t, os.CopyFS(filepath.Join(s.home, core, "conf"), os.DirFS("testdata/conf")))
		server.WriteFile(t, s.home, core+"/core.properties", fmt.Sprintf("versions=%t\n", core != "dated"))
	}
	hash := sha256.Sum256([]byte("salt" + password))
	hash = sha256.Sum256(hash[:])
	server.WriteFile(t, s.home, "security.json", fmt.Sprintf(`{"authentication": {"class": "solr.BasicAuthPlugin", "blockUnknown": true, "credentials": {"sluice": "%s %s"}}}`,
		base64.StdEncoding.EncodeToString(hash[:]), base64.StdEncoding.EncodeToString([]byte("salt"))))
	return s
}

func (s *solr) start(kerberos ...string) {
	cmd := java.Command(s.classpath, "Launcher", append([]string{s.home, strconv.Itoa(s.port)}, kerberos...)...)
	// The properties let cores query each other as shards.
	cmd.Args = slices.Insert(cmd.Args, 1, "-XX:TieredStopAtLevel=1", "-Dsolr.http1=true", "-Dbasicauth=sluice:"+password,
		"-Dsolr.httpclient.builder.factory=org.apache.solr.client.solrj.impl.PreemptiveBasicAuthClientBuilderFactory")
	s.Process = server.Start(s.t, cmd)
	s.Await("Solr", func() bool { return strings.Contains(s.Log(), "launched") })
}

func (s *solr) url(path string) string {
	return fmt.Sprintf("http://127.0.0.1:%d/solr/%s", s.port, path)
}

// options returns a connector's options for a core, as the inside of a YAML map.
func (s *solr) options(core string) string {
	return fmt.Sprintf("type: solr, url: '%s', username: sluice, password: %s", s.url(core), password)
}

// call posts body, if there is one. It waits out a core that is loading.
func (s *solr) call(t *testing.T, path, body string) (text []byte) {
	t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	s.Await(path, func() bool {
		request, err := http.NewRequest(method, s.url(path), strings.NewReader(body))
		must(t, err)
		request.Close = true
		request.SetBasicAuth("sluice", password)
		request.Header.Set("Content-Type", "application/json")
		reply, err := http.DefaultClient.Do(request)
		must(t, err)
		text, err = io.ReadAll(reply.Body)
		must(t, err)
		must(t, reply.Body.Close())
		if reply.StatusCode != http.StatusOK && reply.StatusCode != http.StatusServiceUnavailable {
			t.Fatalf("%s: %s: %s", path, reply.Status, text)
		}
		return reply.StatusCode == http.StatusOK
	})
	return text
}

// index adds documents whose users are numbered from up to to, and commits them.
func (s *solr) index(t *testing.T, core, evtTime string, from, to int) {
	t.Helper()
	var documents []string
	for n := from; n < to; n++ {
		documents = append(documents, fmt.Sprintf(`{"auditId":"%d","reqUser":"u%[1]d","evtTime":%q}`, n, evtTime))
	}
	s.call(t, core+"/update?commit=true", "["+strings.Join(documents, ",")+"]")
}

// users returns the reqUser of each searchable document.
func (s *solr) users(t *testing.T, core string) (users []string) {
	t.Helper()
	var reply struct {
		Response struct{ Docs []struct{ ReqUser string } }
	}
	must(t, json.Unmarshal(s.call(t, core+"/select?q=*:*&rows=100000&fl=reqUser", ""), &reply))
	for _, d := range reply.Response.Docs {
		users = append(users, d.ReqUser)
	}
	return users
}

// pipeline is a folder with a config in it.
type pipeline struct{ dir, config string }

func newPipeline(t *testing.T, source, steps, sink string) pipeline {
	dir := t.TempDir()
	return pipeline{dir, server.WriteFile(t, dir, "sluice.yaml",
		fmt.Sprintf("sources: {in: {%s}}\nflows: {f: {from: in, steps: [%s], to: out}}\nsinks: {out: {%s}}\n", source, steps, sink))}
}

const (
	fromFile = "type: file, paths: 'in*.log'"
	toFile   = "type: file, path: out.log, format: text"
	justUser = "json, set: {message: '${reqUser}'}"
)

func (p pipeline) start(t *testing.T) *server.Process {
	return server.Start(t, server.Sluice(t, "run", p.config))
}

func (p pipeline) once(t *testing.T) string {
	t.Helper()
	return server.Run(t, server.Sluice(t, "run", p.config, "--once"))
}

func (p pipeline) output() string {
	data, _ := os.ReadFile(filepath.Join(p.dir, "out.log")) // it may not be there yet
	return string(data)
}

func (p pipeline) lines() []string { return strings.Fields(p.output()) }

func (p pipeline) write(t *testing.T, from, to int) {
	var text strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&text, "{\"reqUser\":\"u%d\"}\n", n)
	}
	server.WriteFile(t, p.dir, fmt.Sprintf("in%d.log", from), text.String())
}

// wantEachOnce checks that got is u0 up to un, in any order.
func wantEachOnce(t *testing.T, got []string, n int) {
	t.Helper()
	seen := map[string]bool{}
	for _, user := range got {
		seen[user] = true
	}
	lost := 0
	for i := range n {
		if !seen["u"+strconv.Itoa(i)] {
			lost++
		}
	}
	if t.Logf("%d wanted, %d lost, %d repeated", n, lost, len(got)-len(seen)); lost > 0 || len(got) != n {
		t.Errorf("got %d, want each of %d once", len(got), n)
	}
}
