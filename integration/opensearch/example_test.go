//go:build integration

package opensearch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"sluice/integration/kafka"
	"sluice/integration/server"
)

// testExample runs examples/kafka-to-search with three parsers, and kills one of them mid-run.
func (n *node) testExample(t *testing.T) {
	const (
		wave = 6000
		line = `192.0.2.8 - - [01/Mar/2026:12:00:01 +0000] "GET /%d HTTP/1.1" 200 17 "-" "curl/8.5.0"`
	)
	b, dir := kafka.Start(t, nil), t.TempDir()
	for _, topic := range []string{"web-raw", "web-parsed", "web-unparsed"} {
		b.CreateTopic(topic, 3)
	}
	for _, name := range []string{"edge.yaml", "parser.yaml", "indexer.yaml"} {
		text, err := os.ReadFile(filepath.Join("../../examples/kafka-to-search", name))
		must(t, err)
		server.WriteFile(t, dir, name, strings.NewReplacer("localhost:9092", b.Plain, "http://localhost:9200", n.url).Replace(string(text)))
	}
	start := func(tier string, number int) *server.Process {
		return server.Start(t, server.Sluice(t, "run", filepath.Join(dir, tier+".yaml"), "--data-dir", filepath.Join(dir, fmt.Sprint(tier, number))))
	}
	total := 0
	write := func() {
		server.WriteFile(t, dir, fmt.Sprintf("logs/access-%d.log", total), numbered(line, total, total+wave)+"not a request\n")
		total += wave
	}
	edge, indexer, victim := start("edge", 0), start("indexer", 0), start("parser", 0)
	start("parser", 1)
	start("parser", 2)
	write()
	edge.Await("a partition for each parser", func() bool {
		groups, _ := b.Admin.DescribeGroups(t.Context(), "web-parsers") // it may not be there yet
		members := groups["web-parsers"].Members
		return len(members) == 3 && !slices.ContainsFunc(members, func(m kadm.DescribedGroupMember) bool {
			assigned, ok := m.Assigned.AsConsumer()
			return !ok || len(assigned.Topics) == 0
		})
	})

	// Killed just after it has produced, a parser has not yet noted that, and produces it again.
	for range 2 {
		write()
		victim.Await("parsed lines", func() bool { return b.Count("web-parsed") > total-wave/10 })
		victim.Kill()
		write()
		victim = start("parser", 0)
	}
	indexer.Await("every line", func() bool {
		return n.count("web-2026.03.01", "*") >= total && b.Committed("web-parsers") == b.Count("web-raw") && b.Committed("web-indexers") == b.Count("web-parsed")
	})
	n.wantEachOnce(t, "web-*", "request", total)
	if unparsed := b.Count("web-unparsed"); unparsed < total/wave {
		t.Errorf("%d lines of %d are in web-unparsed", unparsed, total/wave)
	}
	t.Logf("%d lines were parsed into %d messages", total, b.Count("web-parsed"))
}
