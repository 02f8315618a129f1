package grok

import (
	"compress/gzip"
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sluice/record"
)

// shared reads a file of real logs, which are kept beside the repository.
func shared(t *testing.T, name string) string {
	f, err := os.Open(filepath.Join("../../../shared/testdata", name))
	if errors.Is(err, os.ErrNotExist) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	var r io.Reader = f
	if strings.HasSuffix(name, ".gz") {
		if r, err = gzip.NewReader(f); err != nil {
			t.Fatal(err)
		}
	}
	data, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSuffix(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")
}

func get(fields record.Value, name string) string {
	v, _ := (&record.Record{Fields: fields.Map()}).Get(name)
	return v.Text()
}

func TestLoghub(t *testing.T) {
	// Each field must equal these labelled columns, with spaces between.
	type columns map[string]string
	for _, c := range []struct {
		log, pattern string
		fields       columns
	}{
		{"Apache", `%{HTTPD_ERRORLOG}`, columns{"timestamp": "Time", "loglevel": "Level"}},
		{"Hadoop", `%{LOG4JLOG}`, columns{"timestamp": "Date Time", "level": "Level", "thread": "Process", "logger": "Component", "message": "Content"}},
		{"OpenSSH", `%{SYSLOGLINE}`, columns{"timestamp": "Date Day Time", "logsource": "Component", "pid": "Pid", "message": "Content"}},
		{
			"HDFS", `%{INT:day} %{INT:time} %{POSINT:pid} %{LOGLEVEL:level} %{JAVACLASS:class}: %{GREEDYDATA:text}`,
			columns{"day": "Date", "time": "Time", "pid": "Pid", "level": "Level", "class": "Component", "text": "Content"},
		},
		{
			"Linux", `%{SYSLOGTIMESTAMP:time} %{SYSLOGHOST:host} %{DATA:program}(?:\[%{POSINT:pid}\])?: %{GREEDYDATA:text}`,
			columns{"time": "Month Date Time", "host": "Level", "program": "Component", "pid": "PID", "text": "Content"},
		},
		{
			"Zookeeper", `%{TIMESTAMP_ISO8601:time} - %{LOGLEVEL:level} +\[%{DATA:node}:%{DATA:class}@%{INT:id}\] - %{GREEDYDATA:text}`,
			columns{"time": "Date Time", "level": "Level", "node": "Node", "class": "Component", "id": "Id", "text": "Content"},
		},
	} {
		t.Run(c.log, func(t *testing.T) {
			lines := strings.Split(shared(t, "loghub/"+c.log+"_2k.log"), "\n")
			rows, err := csv.NewReader(strings.NewReader(shared(t, "loghub/"+c.log+"_2k.log_structured.csv"))).ReadAll()
			if err != nil || len(rows) != len(lines)+1 {
				t.Fatalf("%d rows for %d lines: %v", len(rows), len(lines), err)
			}
			p := compile(t, load(t), c.pattern)
			for i, line := range lines {
				fields := parse(t, p, line)
				for name, labels := range c.fields {
					var want []string
					for label := range strings.FieldsSeq(labels) {
						want = append(want, strings.Fields(rows[i+1][slices.Index(rows[0], label)])...)
					}
					if got := strings.Fields(get(fields, name)); !slices.Equal(got, want) {
						t.Fatalf("line %d, %s: got %q, want %q", i+1, name, got, want)
					}
				}
			}
		})
	}
}

func TestRealAccessLog(t *testing.T) {
	p := compile(t, load(t), `%{COMBINEDAPACHELOG}`)
	statuses, unmatched := make(map[string]int), []int(nil)
	var total, sizeless int64
	for i, line := range strings.Split(shared(t, "access/apache_combined.log.gz"), "\n") {
		fields := parse(t, p, line)
		if fields.IsNull() {
			unmatched = append(unmatched, i+1)
			fields = parse(t, compile(t, load(t), `%{COMMONAPACHELOG}`), line)
		}
		statuses[get(fields, "response")]++
		size, err := strconv.ParseInt(get(fields, "bytes"), 10, 64)
		if total += size; err != nil {
			sizeless++
		}
	}
	want := map[string]int{"200": 9126, "206": 45, "301": 164, "304": 445, "403": 2, "404": 213, "416": 2, "500": 3}
	if !maps.Equal(statuses, want) || total != 2_747_282_740 || sizeless != 669 || !slices.Equal(unmatched, []int{8899}) {
		t.Errorf("statuses %v, %d bytes, %d without a size, lines %v unmatched", statuses, total, sizeless, unmatched)
	}
}
