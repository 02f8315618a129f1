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

func TestConvertKeepsMeaning(t *testing.T) {
	solr := func(address string) string {
		return "{loadSolr {solrLocator {collection : logs, solrUrl : " + address + "}}}"
	}
	for commands, want := range map[string]string{
		`{findReplace {field : a, pattern : 1.10, replacement : 007}}`:    `pattern: '1.10', replacement: '007'`,
		`{readCSV {columns : [01, 2]}}`:                                   `['01', 2]`,
		`{translate {field : a, dictionary {b : 1.50}, fallback : 0.0}}`:  "{b: 1.5}\n                fallback: '0.0'",
		`{addValues {a : [1.10, 010]}}`:                                   `[1.1, 10]`,
		`{addValues {solrLocator : x}}`:                                   `solrLocator: x`,
		`{addValues {a : "$"${PRICE}}}`:                                   `$$${env:PRICE}`,
		`{addValues {a : """caf` + "\xe9" + `"""}}`:                       "caf\ufffd",
		`{hashDigest {inputField : a, outputField : b, hashType : ${H}}}`: `${env:H}`,

		solr(`"http://ann:p/w@127.0.0.1:1/solr"`):      "url: http://127.0.0.1:1/solr/logs\n    username: ann\n",
		solr(`"http://ann@lab:pw@127.0.0.1:1/solr"`):   "username: ann@lab\n",
		solr(`"http://ann%40lab:pw@127.0.0.1:1/solr"`): "username: ann@lab\n",
		solr("${URL}"): "must there end with the name of the collection",
	} {
		converted, warnings, err := Convert("m.conf", []byte(file(commands)), "")
		if got := string(converted) + warnings.Error(); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: %v; want %s in\n%s", commands, err, want, got)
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
		"morphlines : # all\r\n// of them\r\n[]": true,
		file(""):                                 true, "{\"morphlines\":\n[]}": true, "# morphlines : [\na.sources = s": false, "a.sinks.k.morphlineFile = morphlines.conf": false,
	} {
		if Is([]byte(text)) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
