//go:build integration

package mail

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/integration/server"
)

// A second sluice stands in for Splunk.
func TestSplunkTenthExample(t *testing.T) {
	m, dir, port := start(t, ""), t.TempDir(), server.FreePort(t)
	splunk := server.Start(t, server.Sluice(t, "run", server.WriteFile(t, dir, "splunk.yaml", fmt.Sprintf(`
sources: {hec: {type: splunk_hec, listen: '127.0.0.1:%d', token: replace-me}}
flows: {all: {from: hec, to: index}}
sinks: {index: {type: file, path: '${sourcetype}.log'}}`, port))))
	splunk.AwaitPort(port)

	config := server.Example(t, "splunk-tenth/sluice.yaml", "localhost:8088", fmt.Sprint("127.0.0.1:", port), "localhost:1025", fmt.Sprint("127.0.0.1:", m.smtp))
	server.Run(t, server.Sluice(t, "check", config, "--connect"))
	server.Run(t, server.Sluice(t, "run", config, "--once"))
	splunk.Stop()

	indexed, err := os.ReadFile(filepath.Join(dir, "access_json.log"))
	if events := strings.Count(string(indexed), "\n"); err != nil || events < 8 || events > 16 || strings.Count(string(indexed), `"response":"50`) != 4 {
		t.Errorf("of 120 requests, %d reached Splunk: %v\n%s", events, err, indexed)
	}
	if digests := m.messages(); len(digests) != 1 || m.counted() != 4 {
		t.Errorf("the mail is %v", digests)
	}
	if ddl := server.Run(t, server.Sluice(t, "ddl", config, "archive")); !strings.Contains(ddl, "`clientip` STRING") || !strings.Contains(ddl, "`dt`") {
		t.Errorf("the table is %s", ddl)
	}
	if days, _ := filepath.Glob(filepath.Join(filepath.Dir(config), "out/requests/dt=2026-03-0?/*.parquet")); len(days) != 2 {
		t.Errorf("the archive is %v", days)
	}
}
