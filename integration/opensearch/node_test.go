//go:build integration

// Package opensearch tests the elasticsearch sink, and the example that ends in
// it, against conda-forge's OpenSearch.
package opensearch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/integration/server"
)

// node is one OpenSearch on loopback, which runs until its test ends.
type node struct {
	t         *testing.T
	url       string
	dir, home string
	process   *server.Process
}

const (
	nobody = 65534

	nodeConfig = `network.host: 127.0.0.1
http.port: %d
transport.port: %d
discovery.type: single-node
http.max_content_length: 300kb
cluster.routing.allocation.disk.threshold_enabled: false
path.data: %[3]s/data
path.logs: %[3]s/logs
`
	jvmOptions = `-Xms512m
-Xmx512m
-XX:+UseSerialGC
-XX:TieredStopAtLevel=1
-Djava.io.tmpdir=${OPENSEARCH_TMPDIR}
-javaagent:agent/opensearch-agent.jar
`
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startNode runs a copy of the installation: OpenSearch refuses to run as root,
// and no other user can reach root's cache.
func startNode(t *testing.T) *node {
	prefix := server.Conda(t, "opensearch=3.5.0")
	dir, err := os.MkdirTemp("", "sluice-opensearch-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o755))
	copied, work, port := filepath.Join(dir, "prefix"), filepath.Join(dir, "work"), server.FreePort(t)
	if exec.Command("cp", "-al", prefix, copied).Run() != nil {
		must(t, os.RemoveAll(copied))
		server.Run(t, exec.Command("cp", "-a", prefix, copied))
	}
	n := &node{t: t, url: fmt.Sprint("http://localhost:", port), dir: dir, home: filepath.Join(copied, "libexec/opensearch")}
	must(t, os.MkdirAll(filepath.Join(n.home, "plugins"), 0o755))
	modules, _ := filepath.Glob(filepath.Join(n.home, "modules/*")) // the pattern is valid
	for _, module := range modules {
		if !slices.Contains([]string{"transport-netty4", "ingest-common", "lang-painless"}, filepath.Base(module)) {
			must(t, os.RemoveAll(module))
		}
	}
	server.WriteFile(t, work, "config/opensearch.yml", fmt.Sprintf(nodeConfig, port, server.FreePort(t), work))
	server.WriteFile(t, work, "config/jvm.options", jvmOptions)
	server.WriteFile(t, work, "config/log4j2.properties", "appender.out.type=Console\nappender.out.name=out\nrootLogger.level=warn\nrootLogger.appenderRef.out.ref=out\n")
	must(t, os.Mkdir(filepath.Join(work, "tmp"), 0o750))
	if os.Geteuid() == 0 {
		server.Run(t, exec.Command("chown", "-R", fmt.Sprint(nobody), work))
	}
	n.restart()
	return n
}

func (n *node) restart() {
	args := []string{filepath.Join(n.home, "bin/opensearch")}
	if os.Geteuid() == 0 {
		args = append([]string{"setpriv", fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody), "--clear-groups"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = n.home, []string{
		"PATH=" + os.Getenv("PATH"), "OPENSEARCH_JAVA_HOME=" + filepath.Join(n.dir, "prefix/lib/jvm"),
		"OPENSEARCH_PATH_CONF=" + filepath.Join(n.dir, "work/config"), "OPENSEARCH_TMPDIR=" + filepath.Join(n.dir, "work/tmp"),
	}
	n.process = server.Start(n.t, cmd)
	n.process.Await("OpenSearch to answer", func() bool { return n.try("GET", "_cluster/health?wait_for_status=yellow", "", nil) == nil })
}

// try makes a request, and decodes its reply into result unless that is nil.
func (n *node) try(method, path, body string, result any) error {
	request, err := http.NewRequest(method, n.url+"/"+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(reply.Body)
	switch err = errors.Join(err, reply.Body.Close()); {
	case err == nil && reply.StatusCode/100 != 2:
		return fmt.Errorf("%s %s: %s", method, path, data)
	case err == nil && result != nil:
		return json.Unmarshal(data, result)
	}
	return err
}

// count returns how many documents match a query, or -1 if the node cannot say.
func (n *node) count(index, query string) int {
	var result struct{ Count int }
	if n.try("POST", index+"/_refresh", "", nil) != nil || n.try("GET", index+"/_count?q="+url.QueryEscape(query), "", &result) != nil {
		return -1
	}
	return result.Count
}

// wantEachOnce wants total documents, no two of which agree in a text field.
func (n *node) wantEachOnce(t *testing.T, index, field string, total int) {
	t.Helper()
	var result struct {
		Aggregations struct{ Repeats struct{ Buckets []any } }
	}
	got := n.count(index, "*")
	must(t, n.try("POST", index+"/_search", fmt.Sprintf(`{"size":0,"aggs":{"repeats":{"terms":{"field":"%s.keyword","min_doc_count":2}}}}`, field), &result))
	if repeats := result.Aggregations.Repeats.Buckets; got != total || len(repeats) > 0 {
		t.Errorf("%s has %d documents of %d, and these twice: %v", index, got, total, repeats)
	}
}
