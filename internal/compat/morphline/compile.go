package morphline

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice/component"
	"sluice/internal/config"
	"sluice/internal/hocon"
	"sluice/internal/suggest"
)

// A command does its work on a row and then calls the rest of its chain. It
// returns nil for Kite's true, a *failure for its false, and any other error
// for an exception.
type command func(x *run, r *row) error

// A failure is a test that did not hold. Conditions fail for most records, so
// each failure is made once, at load.
type failure struct{ reason string }

func (f *failure) Error() string { return f.reason }

func failed(err error) bool {
	_, is := err.(*failure) //nolint:errorlint // one that is wrapped has become an exception
	return is
}

// A builder makes the command that p describes. It reports mistakes to p, and
// what it returns is then never run.
type builder func(p *params, next command) command

var builders map[string]builder

func init() { // the commands that hold others refer back to the table
	builders = map[string]builder{
		"pipe": pipe, "if": ifThenElse, "not": not, "tryRules": tryRules, "dropRecord": dropRecord,
		"head": head, "sample": sample, "separateAttachments": separateAttachments,
		"equals": equals, "contains": contains,

		"readLine": readLine, "readMultiLine": readMultiLine, "readClob": readClob, "readBlob": readBlob,
		"readCSV": readCSV, "readJson": readJSON, "extractJsonPaths": extractJSONPaths,

		"setValues": setValues, "addValues": addValues, "addValuesIfAbsent": addValuesIfAbsent,
		"removeFields": removeFields, "removeValues": removeValues, "replaceValues": replaceValues,
		"generateUUID": generateUUID, "addCurrentTime": addCurrentTime, "addLocalHost": addLocalHost,

		"grok": grokCommand, "findReplace": findReplace, "split": split, "splitKeyValue": splitKeyValue,
		"translate": translate, "convertTimestamp": convertTimestamp, "toString": toString,
		"toByteArray": toByteArray, "decodeBase64": decodeBase64, "hashDigest": hashDigest,
		"extractURIComponents": extractURIComponents, "extractURIComponent": extractURIComponent,
		"extractURIQueryParameters": extractURIQueryParameters,

		"loadSolr": loadSolr, "sanitizeUnknownSolrFields": sanitizeUnknownSolrFields,
	}
	for name, level := range logLevels {
		builders[name] = logAt(level)
	}
	for _, name := range []string{"JMX", "CSV", "SLF4J", "HTTP"} {
		builders["startReportingMetricsTo"+name] = jvmMetrics
	}
	builders["registerJVMMetrics"] = jvmMetrics
}

const useScript = "write it as a `script` step"

// refusals lists Kite's commands that cannot run here, with the nearest alternative.
var refusals = []struct{ names, why string }{
	{"java", "it compiles Java; " + useScript},
	{"solrCell detectMimeType", "it needs Apache Tika; extract the text before Sluice reads it"},
	{"tokenizeText", "it needs Lucene; leave the analysis to Solr, or " + useScript},
	{"xquery xslt convertHTML", "it needs Saxon or TagSoup; use the `xml` or `xpath` step"},
	{"extractHBaseCells", "it needs HBase's indexer; export the rows as JSON, and use a `script` step"},
	{"readProtobuf extractProtobufPaths", "it loads Java classes; convert the messages to JSON, or " + useScript},
	{"readAvro readAvroContainer readAvroParquetFile extractAvroPaths extractAvroTree", "the file source reads Avro container files as JSON; use readJson and extractJsonPaths, or the `json` step"},
	{"toAvro writeAvroToByteArray", "give the sink `format: avro`"},
	{"readSequenceFile readRCFile", "it needs Hadoop's classes; export the file as text, JSON or Avro"},
	{"decompress unpack", "the file source unpacks compressed files by itself"},
	{"openHdfsFile downloadHdfsFile", "use the `hdfs` source, or copy the file before the start"},
	{"geoIP", "put the `geoip` step after the morphline"},
	{"userAgent", "put the `user_agent` step after the morphline"},
	{"generateSolrSequenceKey", "leave it out: the `solr` sink gives a stable key to each record that has none"},
	{"callParentPipe", "it makes a loop; write out the commands, or " + useScript},
}

// A compiler gathers what is learnt of one morphline.
type compiler struct {
	env     component.Env
	folder  string // of the morphline's file
	offline bool   // read no file

	first    command
	patterns int
	ordered  bool
	solr     *Solr
	sanitize *params // of sanitizeUnknownSolrFields, if it is there

	problems, warnings config.Problems
}

// problem places a message at a line or, for commands written in YAML, at a path.
func problem(at hocon.Pos, path, message string) config.Problem {
	if at.File == "" {
		return config.Problem{File: path, Message: message}
	}
	return config.Problem{File: at.File, Line: at.Line, Column: at.Column, Message: message}
}

// chain compiles a list of commands that ends in last.
func (c *compiler) chain(list []*hocon.Value, path string, last command) command {
	for i, item := range slices.Backward(list) {
		last = c.command(item, fmt.Sprintf("%s[%d]", path, i), last)
	}
	return last
}

func (c *compiler) command(v *hocon.Value, path string, next command) command {
	if v.Kind != hocon.Object || len(v.Fields) != 1 {
		c.problems = append(c.problems, problem(v.Pos, path, "a command is an object of one key, such as { readLine { charset : UTF-8 } }"))
		return next
	}
	f := v.Fields[0]
	build, known := builders[f.Key]
	if !known {
		c.problems = append(c.problems, problem(f.Pos, path, refusal(className(f))))
		return next
	}
	p := c.params(f.Key, f.Pos, f.Value, path)
	defer p.checkUnread()
	return build(p, next)
}

// className undoes what HOCON makes of com.example.Mine without quotes.
func className(f hocon.Field) string {
	if slices.Contains([]string{"com", "org", "net", "io"}, f.Key) {
		name := f.Key
		for len(f.Value.Fields) == 1 && f.Key == strings.ToLower(f.Key) {
			f = f.Value.Fields[0]
			name += "." + f.Key
		}
		return name
	}
	return f.Key
}

func refusal(name string) string {
	for _, r := range refusals {
		if slices.Contains(strings.Fields(r.names), name) {
			return fmt.Sprintf("the command %s cannot run here: %s", name, r.why)
		}
	}
	if hint := suggest.Hint(name, slices.Sorted(maps.Keys(builders))); hint != "" {
		return fmt.Sprintf("there is no command %q%s", name, hint)
	}
	return fmt.Sprintf("there is no command %q; if it is a Java class of your own, %s", name, useScript)
}
