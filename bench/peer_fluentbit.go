//go:build linux

package main

import (
	"fmt"
	"strings"
)

const auditLua = `function audited(tag, time, e)
  local keep = e.result == 0 or (e.repo == "cm_hive" and e.reqUser ~= "hive" and e.access == "SELECT")
  return keep and 0 or -1, time, e
end`

func setUpFluentBit(j job, dir folder, prefilter bool) (command, error) {
	const file = "fluent-bit.yaml"
	c := command{argv: []string{"-q", "-c", file}, daemon: true}
	tail := object{
		"name": "tail", "path": j.input, "tag": "in", "read_from_head": true,
		"buffer_chunk_size": "256k", "buffer_max_size": "256k",
		"file_cache_advise": false, // or it drops the input from the page cache as it reads
	}
	config := object{
		"service": object{"flush": 0.05, "grace": 1, "log_level": "error", "http_server": false, "json.escape_unicode": false},
		"parsers": []object{{"name": "audit", "format": "json"}, {"name": "access", "format": "regex", "regex": accessPattern}},
	}
	var outputs []object
	textOutput := func(f flow) object {
		out := object{"name": "file", "match": "in", "file": dir.output(f.name), "format": "template", "template": "{log}", "workers": 1}
		outputs = append(outputs, out)
		return out
	}
	// The file output cannot write bare JSON objects.
	jsonOutput := func(tag string) object {
		out := object{"name": "stdout", "match": tag, "format": "json_lines", "json_date_key": false, "workers": 1}
		outputs, c.stdout = append(outputs, out), dir.output(j.flows[0].name)
		return out
	}
	switch {
	case j.name == relay.name:
		textOutput(j.flows[0])
	case j.name == parse.name:
		tail["parser"] = "access"
		jsonOutput("in")
	case j.name == reduce.name && prefilter:
		tail["processors"] = processors(grepAny(auditHints...))
		jsonOutput("in")["processors"] = processors(
			object{"name": "parser", "key_name": "log", "parser": "audit"},
			object{"name": "lua", "call": "audited", "code": auditLua})
	case j.name == reduce.name:
		// On every line, the stream processor needs half the CPU that Lua does.
		tail["parser"], tail["threaded"] = "audit", true
		query := "CREATE STREAM kept WITH (tag='kept') AS SELECT * FROM STREAM:tail.0 WHERE " + auditCondition + ";"
		config["stream_processor"] = []object{{"name": "kept", "exec": query}}
		jsonOutput("kept")
	case j.name == route.name:
		// Lines that no route wants go at the input, before four outputs each look at them.
		tail["processors"] = processors(grepAny(routePatterns...))
		for i, f := range j.flows {
			textOutput(f)["processors"] = processors(grepAny(routePatterns[i]))
		}
	default:
		return c, fmt.Errorf("no config for %s", j.name)
	}
	config["pipeline"] = object{"inputs": []object{tail}, "outputs": outputs}
	return c, dir.writeConfig(file, config)
}

func processors(list ...object) object { return object{"logs": list} }

// grepAny keeps a line that has any of the patterns. Separate rules run faster than an alternation.
func grepAny(patterns ...string) object {
	var rules []string
	for _, p := range patterns {
		rules = append(rules, "log "+strings.ReplaceAll(p, " ", `\x20`)) // a rule is split at spaces
	}
	return object{"name": "grep", "logical_op": "or", "regex": rules}
}
