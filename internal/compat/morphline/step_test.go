package morphline

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sluice/component"
	"sluice/record"
)

// folder writes files, given as names and texts in turn.
func folder(t *testing.T, files ...string) component.Env {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return component.Env{Dir: dir}
}

// outcome says what becomes of one event.
func outcome(env component.Env, o Options, body string, headers ...record.Attribute) string {
	step, err := o.Build(&component.Scope{Env: env})
	if err != nil {
		return "error: " + err.Error()
	}
	out := &component.Output{Arena: new(record.Arena)}
	step.Process([]*record.Record{out.Arena.Line(body, &record.Record{Attributes: headers})}, out)
	var results []string
	for _, r := range out.Kept {
		if results = append(results, record.Map(r.Fields).String()); r.Attributes != nil {
			results = append(results, fmt.Sprint(r.Attributes))
		}
	}
	for _, f := range out.Failed {
		results = append(results, "failed: "+f.Err.Error())
	}
	if out.Drops > 0 {
		results = append(results, "dropped")
	}
	return strings.Join(results, " ")
}

func file(commands string) string {
	return "morphlines : [{ id : m, commands : [\n" + commands + "\n]}]"
}

const locator = `solrLocator { solrUrl : "http://127.0.0.1:1/solr", collection : logs }`

func TestCommands(t *testing.T) {
	for _, c := range []struct{ commands, body, want string }{
		{"{readLine {}}", "a\r\n\nb\rc", `{"message":"a"} {"message":"b"} {"message":"c"}`},
		{"{readLine {}}", "", "dropped"},
		{"{readClob {charset : ISO-8859-1}}", "\xe9\x80", "{\"message\":\"é\u0080\"}"},
		{"{readClob {charset : ISO8859_1}}", "\xe9", `{"message":"é"}`},
		{`{readLine {}}, {convertTimestamp {field : message, inputTimezone : AET}}`, "2020-07-01", `{"message":"2020-06-30T14:00:00.000Z"}`},
		{`{readLine {}}, {extractURIQueryParameters {inputField : message, parameter : q, outputField : q}}`, "/?q&q=a", `{"message":"/?q&q=a","q":"a"}`},
		{`{readMultiLine {regex : " .*"}}`, "a\n b\nc", `{"message":"a\n b"} {"message":"c"}`},
		{`{readCSV {columns : [a, ""], quoteChar : "'"}}`, "'x,''\ny',b, c", `{"a":"x,'\ny","column2":"c"}`},
		{`{readCSV {columns : [a], quoteChar : "'"}}`, "'x", "failed: readCSV at m.conf:2: a quoted value is never closed"},
		{`{readCSV {columns : [a], maxCharactersPerRecord : 2, onMaxCharactersPerRecord : ignoreRecord}}`, "abc\néé", `{"a":"éé"}`},
		{`{readJson {}}, {extractJsonPaths {paths {b : "/a[]/b"}}}, {removeFields {whitelist : ["literal:b"]}}`, `[{"a":[{"b":1},{"b":[2,null]}]}] {"a":[{"b":"x"}]}`, `{"b":[1,2]} {"b":"x"}`},
		{`{setValues {_attachment_mimetype : application/json}}, {extractJsonPaths {paths {b : /b}}}`, `{"b":1}`, "failed: extractJsonPaths at m.conf:2: there is no JSON in _attachment_body; readJson must come first"},
		{`{readAvroContainer {}}`, "", "error: m.conf:2:2: the command readAvroContainer cannot run here: the file source reads Avro container files as JSON; use readJson and extractJsonPaths, or the `json` step"},
		{`{extractJsonPaths {paths {b : /b}}}`, `{}`, "failed: extractJsonPaths at m.conf:2: there is no JSON in _attachment_body; readJson must come first"},
		{"{readLine {}}\n{grok {expressions {message : \"(?<message>a)b\"}}}", "ab", `{"message":["ab","a"]}`},
		{"{readLine {}}\n{grok {expressions {message : a}}}", "a\nab", "failed: grok at m.conf:3: the field message does not match"},
		{`{readLine {}}, {grok {dictionaryResources : [none], expressions {message : "%{IP:ip}"}}}`, "192.0.2.1", `{"message":"192.0.2.1","ip":"192.0.2.1"}`},
		{"{tryRules {rules : [{commands : [{equals {a : 1}}]}]}}", "x", "failed: tryRules at m.conf:2: no rule succeeded; the last: equals at m.conf:2: the field a is not equal to the values given"},
		{"{tryRules {catchExceptions : true, rules : [{commands : [{readJson {}}]}, {commands : [{readLine {}}]}]}}", "x", `{"message":"x"}`},
		{"{if {conditions : [{not {equals {a : []}}}], else : [{dropRecord {}}]}}", "x", "dropped"},
		{`{readLine {}}, {addValues {a : [1, 2]}}, {setValues {message : "@{a}@{a}", c : "@{none}x"}}`, "x", `{"a":[1,2],"message":["11","12","21","22"]}`},
		{`{readLine {}}, {split {inputField : message, outputField : w, separator : "x*", isRegex : true}}`, "aéxb", `{"message":"aéxb","w":["a","é","b"]}`},
		{`{readLine {}}, {convertTimestamp {field : message, inputFormats : ["[yy-MM-dd ss.S]"]}}`, "[70-13-01 01.5]", `{"message":"2071-01-01T00:00:01.005Z"}`},
		{`{readLine {}}, {decodeBase64 {field : message}}, {hashDigest {inputField : message, outputField : h, hashType : md5}}`, "YQ==", `{"message":"a","h":"0cc175b9c0f1b6a831c399e269772661"}`},
		{`{addValues {_attachment_body : y}}, {separateAttachments {}}, {readBlob {outputField : b}}`, "x", `{"b":"x"} {"b":"y"}`},
		{`{readLine {supportedMimeTypes : ["text/*"]}}`, "x", "failed: readLine at m.conf:2: _attachment_mimetype is not one of supportedMimeTypes"},
		{"{readLine {}}, {head {limit : 1}}, {sample {probability : 1}}", "a\nb", `{"message":"a"}`},
		{"{readLine {}}, {loadSolr {" + locator + "}}, {setValues {late : 1}}", "x", `{"message":"x"}`},
		{"{if {conditions : [{equals {a : b}}], then : [{loadSolr {" + locator + "}}]}}", "x", "dropped"},
	} {
		if got := outcome(folder(t, "m.conf", file(c.commands)), Options{File: "m.conf"}, c.body); got != c.want {
			t.Errorf("%s on %q\n got %s\nwant %s", c.commands, c.body, got, c.want)
		}
	}
}

func TestGeneratedValues(t *testing.T) {
	env := folder(t, "m.conf", file("{readLine {}}, {generateUUID {prefix : p}}, {addCurrentTime {}}, {addLocalHost {}}, {generateUUID {field : message}}"))
	want := `^{"message":"x","id":"p[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}","timestamp":\d{13},"host":"[\d.]+"}$`
	if got := outcome(env, Options{File: "m.conf"}, "x"); !regexp.MustCompile(want).MatchString(got) {
		t.Error(got)
	}
}

func TestAsInterceptor(t *testing.T) {
	for commands, want := range map[string]string{
		`{setValues {dc : "@{host}!"}}, {setValues {host : []}}`: `{"message":"x"} [{dc web!}]`,
		`{readLine {}}`: `{"message":""} [{host web} {message x}]`,
		`{readLine {}}, {setValues {_attachment_body : "@{message}y"}}`: `{"message":"xy"} [{host web} {message x}]`,
		`{addValues {host : b}}`: `failed: the morphline left 2 values in the field "host", and an attribute holds one`,
	} {
		got := outcome(folder(t, "m.conf", file(commands)), Options{File: "m.conf", Result: "attributes"}, "x", record.Attribute{Name: "host", Value: "web"})
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", commands, got, want)
		}
	}
}

func TestFiles(t *testing.T) {
	t.Setenv("SLUICE_TEST_DC", "east")
	env := folder(t, "conf/grok/a", "N \\w", "conf/grok/b/c", "N \\d+", "conf/shared/other", "", "conf/shared.conf", "ENV : test", "conf/m.conf", `include "shared"
		morphlines : [{id : first}, {id : second, commands : [{readLine {}}
			{grok {dictionaryFiles : [grok], expressions {message : "%{N:n}"}}}, {addValues {at : ${ENV}-${SLUICE_TEST_DC}-${WHO}}}]}]`)
	o := Options{File: "conf/m.conf", ID: "second", Variables: component.Pairs{{Key: "WHO", Value: record.Text("me")}}}
	if got, want := outcome(env, o, "12"), `{"message":"12","n":"12","at":"test-east-me"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if o.ID = "secnod"; !strings.HasSuffix(outcome(env, o, ""), `there is no morphline "secnod"; did you mean "second"?`) {
		t.Error(outcome(env, o, ""))
	}
}

func TestEveryMistakeAtOnce(t *testing.T) {
	got := outcome(folder(t, "m.conf", file(`{java {code : "return true;"}}
{if {conditions : [{readline {}}], then : [{com.example.Mine {}}]}}
{grok {findSubstring : true, dictionaryString : "A %{A}", expressions {a : "%{A}", b : "%{B}"}}}
{split {separator : [1]}}`)), Options{File: "m.conf"}, "")
	want := "error: m.conf:2:2: the command java cannot run here: it compiles Java; write it as a `script` step" + `
m.conf:3:21: there is no command "readline"; did you mean "readLine"?
m.conf:3:45: there is no command "com.example.Mine"; if it is a Java class of your own, write it as a ` + "`script`" + ` step
m.conf:4:8: grok: there is no parameter "findSubstring"; did you mean "findSubstrings"?
m.conf:4:76: grok: the grok pattern "A" refers to itself, or is too large once written out
m.conf:4:88: grok: there is no grok pattern "B"; the choices are A
m.conf:5:2: split: give either outputField or outputFields
m.conf:5:2: split: the parameter inputField is missing
m.conf:5:21: split: separator must be text, not a list`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSolr(t *testing.T) {
	env := folder(t, "m.conf", file("{sanitizeUnknownSolrFields {"+locator+"}}, {loadSolr {"+locator+"}}"))
	solr, err := (&Options{File: "m.conf"}).Solr(env)
	if want := (Solr{URL: "http://127.0.0.1:1/solr/logs", Collection: "logs", DropUnknown: true}); err != nil || *solr != want {
		t.Errorf("got %+v and %v, want %+v", solr, err, want)
	}
}
