//go:build integration

package solr

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/integration/hdfs"
	"sluice/integration/server"
)

// Both ways of cutting Ranger audits take the same records from Solr to HDFS.
func (s *solr) testExamples(t *testing.T) {
	var documents []string
	for n := range 300 {
		kind := []string{
			`"repo":"cm_hive","reqUser":"analyst1","access":"SELECT"`,
			`"repo":"cm_hive","reqUser":"hive","access":"USE"`,
			`"repo":"cm_kafka","reqUser":"shop","access":"publish","resource":"orders"`,
		}[n%3]
		documents = append(documents, fmt.Sprintf(`{"auditId":"%d","evtTime":%q,%s}`, n, ago(0), kind))
	}
	s.call(t, "ranger_audits/update?commit=true", "["+strings.Join(documents, ",")+"]")

	setup, err := hdfs.Prepare(t.TempDir(), map[string]string{"dfs.permissions.enabled": "false"})
	must(t, err)
	cmd := setup.Command(1)
	commands, err := cmd.StdinPipe()
	must(t, err)
	cluster, asked := server.Start(t, cmd), 0
	shell := func(args ...string) {
		_, err := fmt.Fprintln(commands, "shell\t"+strings.Join(args, "\t"))
		must(t, err)
		asked++
		cluster.Await(args[0], func() bool { return strings.Contains(cluster.Log(), fmt.Sprintf("reply %d: ", asked)) })
	}
	shell("-ls", "/")

	kept := map[string]string{}
	for _, example := range []string{"ranger-by-record", "ranger-by-attribute"} {
		config := server.Example(t, example+"/cluster.yaml",
			"url: http://localhost:8983/solr/ranger_audits", fmt.Sprintf("url: %s\n    username: sluice\n    password: %s", s.url("ranger_audits"), password),
			"hdfs://localhost:8020/", "hdfs://ns/"+example+"/")
		run := server.Sluice(t, "run", config, "--once")
		run.Env = append(os.Environ(), "HADOOP_CONF_DIR="+setup.Dir)
		server.Run(t, run)
		local := filepath.Join(t.TempDir(), "copy")
		shell("-get", "/"+example+"/audits", local)
		for _, repo := range []string{"cm_hive", "cm_kafka"} {
			files, _ := filepath.Glob(filepath.Join(local, repo, "merged-*")) // the pattern is valid
			if len(files) != 1 {
				t.Fatalf("%s wrote %v for %s", example, files, repo)
			}
			text, err := os.ReadFile(files[0])
			must(t, err)
			if n := strings.Count(string(text), `"repo":"`+repo); n != 100 || strings.Contains(string(text), "USE") {
				t.Errorf("%s kept %d of %s:\n%.300s", example, n, repo, text)
			}
			kept[example] += string(text)
		}
	}
	if kept["ranger-by-record"] != kept["ranger-by-attribute"] {
		t.Error("the two examples kept different records")
	}
}
