//go:build linux

package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
)

// accessQuery reads the access log as CSV split at spaces, which DuckDB does much faster than a regex.
const accessQuery = `SELECT host, ident, "user", stamp[2:] || ' ' || zone[:-2] AS "time",
  words[1] AS method, words[2] AS path, words[3] AS protocol, status, bytes, referer, agent
FROM (SELECT *, string_split(request, ' ') AS words
  FROM read_csv(%s, columns={%s}, delim=' ', quote='"', escape='\', header=false, auto_detect=false))`

// auditQuery parses each line once for all four fields.
const auditQuery = `SELECT json
FROM (SELECT json, json_extract_string(json, ['result', 'repo', 'reqUser', 'access']) AS f FROM %s)
WHERE f[1] = '0' OR (f[2] = 'cm_hive' AND f[3] != 'hive' AND f[4] = 'SELECT')`

func setUpDuckDB(j job, dir folder, prefilter bool) (command, error) {
	// Whole lines are CSV with no quoting, and a delimiter that no log has.
	const wholeLines = "delim '\x01', quote '', escape '', header false"
	input := sqlText(j.input)
	lines := "read_csv(" + input + ", columns={line: 'VARCHAR'}, delim='\x01', quote='', escape='', header=false, auto_detect=false)"
	script := fmt.Sprintf("SET autoinstall_known_extensions=false; SET preserve_insertion_order=false; SET threads=%d;", runtime.NumCPU())
	write := func(f flow, query, format string) {
		script += fmt.Sprintf("COPY (%s) TO %s (FORMAT %s);", query, sqlText(dir.output(f.name)), format)
	}
	switch j.name {
	case relay.name:
		write(j.flows[0], "FROM "+lines, "csv, "+wholeLines)
	case parse.name:
		columns := joinEach(strings.Fields("host ident user stamp zone request status bytes referer agent"), ", ",
			func(name string) string { return sqlText(name) + ": 'VARCHAR'" })
		write(j.flows[0], fmt.Sprintf(accessQuery, input, columns), "json")
	case reduce.name:
		events := "read_ndjson_objects(" + input + ")"
		if prefilter {
			hints := joinEach(auditHints, " OR ", func(hint string) string { return "contains(json, " + sqlText(hint) + ")" })
			events = "(FROM " + events + " WHERE " + hints + ")"
		}
		write(j.flows[0], fmt.Sprintf(auditQuery, events), "csv, "+wholeLines)
	case route.name:
		script += "CREATE TEMP TABLE log AS FROM " + lines + ";" // read once, not four times
		for i, f := range j.flows {
			write(f, "FROM log WHERE regexp_matches(line, "+sqlText(routePatterns[i])+")", "csv, "+wholeLines)
		}
	default:
		return command{}, fmt.Errorf("no query for %s", j.name)
	}
	return command{argv: []string{"-init", os.DevNull, "-bail", "-c", script}}, nil
}

func sqlText(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
