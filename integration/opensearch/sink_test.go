//go:build integration

package opensearch

import (
	"fmt"
	"strings"
	"testing"

	"sluice/integration/server"
)

func TestOpenSearch(t *testing.T) {
	n := startNode(t)
	t.Run("documents", n.testDocuments)
	t.Run("data stream", n.testDataStream)
	t.Run("blocked index", n.testBlockedIndex)
	t.Run("example", n.testExample)
	t.Run("outage", n.testOutage)
}

// config writes a pipeline from the JSON lines of dir's logs to a sink with these options.
func (n *node) config(t *testing.T, dir, options string) string {
	return server.WriteFile(t, dir, "sluice.yaml", fmt.Sprintf(`
sources: {in: {type: file, paths: ['*.log']}}
flows: {all: {from: in, steps: [json], to: out}}
sinks: {out: {type: elasticsearch, url: '%s', %s}}`, n.url, options))
}

func numbered(format string, from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}

func (n *node) testDocuments(t *testing.T) {
	dir := t.TempDir()
	must(t, n.try("PUT", "_ingest/pipeline/strict", `{"processors":[{"fail":{"if":"ctx.n == -1","message":"no negatives"}}]}`, nil))
	config := n.config(t, dir, "index: 'docs-${app}', compression: gzip, pipeline: strict")
	server.WriteFile(t, dir, "a.log", numbered(`{"app":"My App/1","n":%d,"id":"n%[1]d"}`, 0, 5000)+
		`{"app":"My App/1","n":"not a number"}`+"\n"+`{"app":"My App/1","n":-1}`+"\n"+
		`{"app":"My App/1","big":"`+strings.Repeat("x", 400_000)+`"}`+"\n"+`{"app":"other"}`+"\n")
	server.Run(t, server.Sluice(t, "check", config, "--connect"))
	server.Run(t, server.Sluice(t, "run", config, "--once"))
	n.wantEachOnce(t, "docs-my_app_1", "id", 5000)
	dead := server.Run(t, server.Sluice(t, "state", "dead-letters", config))
	if strings.Count(dead, `"reason"`) != 3 || !strings.Contains(dead, "mapper_parsing_exception") || !strings.Contains(dead, "no negatives") || n.count("docs-other", "*") != 1 {
		t.Errorf("want three dead letters and one other document; the dead letters are %.1500s", dead)
	}
}

func (n *node) testDataStream(t *testing.T) {
	dir := t.TempDir()
	must(t, n.try("PUT", "_index_template/stream", `{"index_patterns":["stream"],"data_stream":{}}`, nil))
	server.WriteFile(t, dir, "a.log", `{"a":1}`+"\n"+`{"a":1}`+"\n"+`{"@timestamp":"2001-01-01T00:00:00Z"}`+"\n")
	server.Run(t, server.Sluice(t, "run", n.config(t, dir, "index: stream"), "--once"))
	if all, old := n.count(".ds-stream-*", "*"), n.count("stream", "@timestamp:<2002-01-01"); all != 3 || old != 1 {
		t.Errorf("the stream has %d documents, %d with their own time; want 3 and 1", all, old)
	}
}

func (n *node) testBlockedIndex(t *testing.T) {
	must(t, n.try("PUT", "blocked", "", nil))
	for i, way := range [][3]string{
		{"blocked/_block/write", "blocked/_settings", `{"index.blocks.write":false}`},
		{"blocked/_close", "blocked/_open", ""},
	} {
		dir, method := t.TempDir(), []string{"PUT", "POST"}[i]
		must(t, n.try(method, way[0], "", nil))
		server.WriteFile(t, dir, "a.log", numbered(`{"id":"n%d"}`, 100*i, 100*i+100))
		sluice := server.Start(t, server.Sluice(t, "run", n.config(t, dir, "index: blocked")))
		sluice.Await("its complaint", func() bool { return strings.Contains(sluice.Log(), "cannot deliver") })
		must(t, n.try(method, way[1], way[2], nil))
		sluice.Await("the documents", func() bool { return n.count("blocked", "*") == 100*i+100 })
	}
}

func (n *node) testOutage(t *testing.T) {
	const total = 30_000
	dir := t.TempDir()
	config := n.config(t, dir, "index: outage, batch: {count: 200}")
	server.WriteFile(t, dir, "a.log", numbered(`{"id":"n%d"}`, 0, total-1000))
	sluice := server.Start(t, server.Sluice(t, "run", config))
	sluice.Await("some documents", func() bool { return n.count("outage", "*") > 0 })
	n.process.Kill()
	server.WriteFile(t, dir, "b.log", numbered(`{"id":"n%d"}`, total-1000, total))
	sluice.Await("its complaint", func() bool { return strings.Contains(sluice.Log(), "cannot deliver") })
	sluice.Kill() // so that it forgets which documents were taken
	sluice = server.Start(t, server.Sluice(t, "run", config))
	n.restart()
	sluice.Await("all documents", func() bool { return n.count("outage", "*") >= total })
	sluice.Stop()
	server.Run(t, server.Sluice(t, "run", config, "--once"))
	n.wantEachOnce(t, "outage", "id", total)
	if dead := server.Run(t, server.Sluice(t, "state", "dead-letters", config)); strings.Contains(dead, `"reason"`) {
		t.Errorf("repeats became dead letters: %.500s", dead)
	}
}
