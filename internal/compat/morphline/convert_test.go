package morphline

import (
	"strings"
	"testing"
)

func TestConvert(t *testing.T) {
	t.Setenv("DC", "never read")
	text := `L { solrUrl : "http://ann:secret@127.0.0.1:1/solr", collection : logs, batchSize : 50 }
		morphlines : [{id : first, commands : [{readLine {charset : UTF-8}}, {setValues {env : prod, n : 1}}]}, {id : to.solr, commands : [
			{readLine {charset : ${CHARSET}}}, {addValues {dc : ${DC}, text : "${env:X}", n : [1, "1"]}}
			{sanitizeUnknownSolrFields {solrLocator : ${L}}}, {loadSolr {solrLocator : ${L}}}]}]`
	for id, want := range map[string][]string{
		"":        {"- readLine: {charset: UTF-8}\n", "- set: {env: prod, n: '1'}", "type: stdout"},
		"to.solr": {"to_solr:", "${env:CHARSET}", "dc: ${env:DC}", "text: $${env:X}", "[1, '1']", "url: http://127.0.0.1:1/solr/logs", "password: ${env:SOLR_PASSWORD}", "unknown_fields: drop", "count: 50"},
	} {
		got, _, err := Convert("m.conf", []byte(text), id)
		for _, part := range want {
			if err != nil || !strings.Contains(string(got), part) || strings.Contains(string(got), "secret") {
				t.Errorf("%v; want %s in\n%s", err, part, got)
			}
		}
	}
}

func TestConvertReadsNoOtherFile(t *testing.T) {
	_, warnings, err := Convert("m.conf", []byte(file(`{grok {dictionaryFiles : [none], expressions {a : "%{A:b}"}}}`)), "")
	if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0].Message, "none is not read now") {
		t.Errorf("got %v and the warnings %v", err, warnings)
	}
	if _, _, err := Convert("m.conf", []byte(`include "other"`), ""); err == nil || !strings.HasPrefix(err.Error(), "m.conf:1:1: no other file") {
		t.Errorf("got %v", err)
	}
}

func TestIs(t *testing.T) {
	for text, want := range map[string]bool{
		file(""): true, "{\"morphlines\":\n[]}": true, "# morphlines : [\na.sources = s": false, "a.sinks.k.morphlineFile = morphlines.conf": false,
	} {
		if Is([]byte(text)) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
