//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"sluice/bench/loggen"
)

// A workload takes one log to one file for each flow.
type workload struct {
	name  string
	log   loggen.Kind
	hash  lineHash
	flows []flow
}

type flow struct {
	name  string
	steps []step
	// reference does the flow's work on a line with none of sluice's code. It returns nil to drop the line.
	reference func(line []byte) ([]byte, error)
}

// A step is one of sluice's, with its main option if it needs one.
type step struct{ name, value string }

const (
	accessPattern = `^(?<host>[^ ]+) (?<ident>[^ ]+) (?<user>[^ ]+) \[(?<time>[^\]]+)\] ` +
		`"(?<method>[^ ]+) (?<path>[^ ]+) (?<protocol>[^"]+)" (?<status>[^ ]+) (?<bytes>[^ ]+) ` +
		`"(?<referer>[^"]*)" "(?<agent>[^"]*)"$`
	// legacyPattern finds the fields that Logstash's COMBINEDAPACHELOG does.
	legacyPattern = `^(?<clientip>\S+) (?<ident>\S+) (?<auth>\S+) \[(?<timestamp>[^\]]+)\] ` +
		`"(?<verb>\S+) (?<request>\S+) HTTP/(?<httpversion>[^"]+)" (?<response>\d+) (?:-|(?<bytes>\d+)) ` +
		`(?<referrer>"[^"]*") (?<agent>"[^"]*")$`
	bundledPattern = "%{COMBINEDAPACHELOG}"
	auditCondition = "result = 0 OR (repo = 'cm_hive' AND reqUser != 'hive' AND access = 'SELECT')"
)

// auditHints let a peer skip parsing: each line that meets auditCondition has one
// of them, so long as the JSON is compact.
var auditHints = []string{`"result":0`, `"access":"SELECT"`}

var routePatterns = []string{` WARN `, ` ERROR `, `o\.a\.n\.processors\.standard\.\w+`, `user=(alice|bob)\b`}

var (
	relay        = workload{"relay", loggen.Log4j, hashText, []flow{{"all", nil, keepAll}}}
	parse        = parsing("parse", accessPattern, accessPattern)
	parseBundled = parsing("parse, bundled pattern", bundledPattern, legacyPattern)
	reduce       = workload{"reduce", loggen.Ranger, hashJSON, []flow{{"kept", []step{{"json", ""}, {"where", auditCondition}}, keepAudited}}}
	route        = matching("route", routePatterns...)
	// routeToOne is the nearest thing to route for a tool with a single output.
	routeToOne = matching("route, to one output", strings.Join(routePatterns, "|"))
)

func keepAll(line []byte) ([]byte, error) { return line, nil }

func keepAudited(line []byte) ([]byte, error) {
	var e struct {
		Result                int
		Repo, ReqUser, Access string
	}
	if err := json.Unmarshal(line, &e); err != nil {
		return nil, err
	}
	if e.Result == 0 || e.Repo == "cm_hive" && e.ReqUser != "hive" && e.Access == "SELECT" {
		return line, nil
	}
	return nil, nil
}

// parsing makes JSON of the access log with a grok pattern, for which the reference uses a plain one.
func parsing(name, grok, plain string) workload {
	re := regexp.MustCompile(plain)
	toJSON := func(line []byte) ([]byte, error) {
		groups := re.FindSubmatch(bytes.TrimSuffix(line, newline))
		if groups == nil {
			return nil, errors.New("not in the combined log format")
		}
		var e jx.Encoder
		e.ObjStart()
		for i, field := range re.SubexpNames() {
			if field != "" && groups[i] != nil {
				e.FieldStart(field)
				e.ByteStr(groups[i])
			}
		}
		e.ObjEnd()
		return append(e.Bytes(), '\n'), nil
	}
	return workload{name, loggen.Access, hashJSON, []flow{{"fields", []step{{"grok", grok}}, toJSON}}}
}

// matching has a flow for each pattern, all on the log4j log.
func matching(name string, patterns ...string) workload {
	w := workload{name: name, log: loggen.Log4j, hash: hashText}
	for i, pattern := range patterns {
		re := regexp.MustCompile(pattern)
		keep := func(line []byte) ([]byte, error) {
			if re.Match(line) {
				return line, nil
			}
			return nil, nil
		}
		w.flows = append(w.flows, flow{"rule" + strconv.Itoa(i), []step{{"match", pattern}}, keep})
	}
	return w
}
