//go:build !race

// The race detector makes pools drop their items, so that every step would seem to allocate.

package pipeline

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"

	"sluice/component"
	"sluice/internal/config"
	"sluice/record"
)

// In a sample, # stands for a number that differs from one record to the next.
const (
	accessSample = `192.0.2.# - ann [02/Mar/2026:09:00:16 +0000] "GET /orders/# HTTP/1.1" 200 512 "-" "curl/8.5.0"`
	solrSample   = `<doc><field name="repo">cm_hive</field><field name="reqData">total &gt; #</field></doc>`
	eventSample  = `{"id":#,"repo":"cm_hive","user":"ann#@example.org","ts":"2026-03-02T09:00:16.820Z","clientip":"192.0.2.#",` +
		`"text":"a \"b\"\n","tags":["x","y"],"http":{"status":200},"agent":"Mozilla/5.0 (X11; Linux x86_64; rv:#.0) Gecko/20100101 Firefox/#.0"}`
)

// allocatingSteps are those that a library makes allocate for each record, and how.
var allocatingSteps = map[string]string{
	"script": "Starlark's values live on the heap",
	"xpath":  "antchfx/xpath copies its query, and its place in the document, as it goes",
}

// The last step of each case is the one measured. Those before it prepare its records.
var allocationCases = []struct {
	sample string
	steps  []string
}{
	{accessSample, []string{`match /orders/\d+`}},
	{accessSample, []string{`exclude /orders/\d*7 `}},
	{accessSample, []string{"grok %{COMBINEDAPACHELOG}"}},
	{accessSample, []string{"mask emails,cards,ips,tokens"}},
	{eventSample, []string{"json"}},
	{solrSample, []string{"xml"}},
	{solrSample, []string{"xml {schema: doc.avsc}"}},
	{solrSample, []string{`xpath {repo: "/doc/field[@name='repo']"}`}},
	{solrSample, []string{"xml", `jolt {spec: {"field": {"*": {"value": "@(1,name)"}}}}`}},
	{eventSample, []string{"json", `jolt {spec: [{operation: default, spec: {env: prod}}, {operation: remove, spec: {agent: ""}}, {operation: sort}]}`}},
	{eventSample, []string{"json", `jolt {operation: modify-overwrite, spec: {repo: "=toUpper", who: "=concat(@(1,user),'/',@(1,id))"}}`}},
	{`level=info id=# msg="a \"b\"" cached`, []string{"kv"}},
	{`#,ann,"a ""b"", c"`, []string{"csv {columns: [id, user, text]}"}},
	{"<34>Mar  2 09:00:16 web1 sshd[#]: accepted", []string{"syslog"}},
	{`<165>1 2026-03-02T09:00:16.820Z web1 app # ID47 [origin ip="192.0.2.#"] started`, []string{"syslog"}},
	{eventSample, []string{"jsonpath {status: $.http.status, last: '$.tags[-1]'}"}},
	{eventSample, []string{"json", "split tags"}},
	{eventSample, []string{"json", "time ts"}},
	{eventSample, []string{"json", "where id > 10 AND UPPER(repo) IN ('CM_HIVE', 'CM_HDFS') AND agent LIKE '%Linux%'"}},
	{eventSample, []string{"json", `where ${id:gt(10):and(${user:toLower():matches('ann\d+@.*')})}`}},
	{eventSample, []string{"json", "sql SELECT id * 2 AS twice, repo || '/' || CAST(id AS VARCHAR) AS path FROM FLOWFILE WHERE id > 10"}},
	{eventSample, []string{"json", "sql {query: 'SELECT clientip, count(*) AS n, sum(id) AS total FROM FLOWFILE GROUP BY clientip', window: 1m}"}},
	{eventSample, []string{"json", `set {env: prod, name: "${user:substringBefore('@'):toUpper()}-${id}"}`}},
	{accessSample, []string{`attributes {set: {at: "${now():toNumber()}"}, default: {env: prod}, extract: {pattern: '^(\S+)', names: ip}, remove_matching: e.*}`}},
	{eventSample, []string{"json", "remove agent,http.status"}},
	{eventSample, []string{"json", "rename {user: email}"}},
	{eventSample, []string{"json", "route {low: id < 10, hive: \"${repo:equals('cm_hive')}\"}"}},
	{eventSample, []string{"json", "dedupe repo,user"}},
	{eventSample, []string{"json", "sample 10"}},
	{eventSample, []string{"json", "sample {rate: 10, key: user}"}},
	{eventSample, []string{"json", "throttle {limit: 5, key: repo}"}},
	{eventSample, []string{"json", "mask {rules: emails, fields: clientip, secret: 0123456789abcdef0123456789abcdef}"}},
	{eventSample, []string{"json", "lookup owners.csv"}},
	{eventSample, []string{"json", "geoip networks.mmdb"}},
	{eventSample, []string{"json", "user_agent agent"}},
	{eventSample, []string{"json", "if {condition: id < 100, then: [{set: {size: small}}], else: [{remove: agent}]}"}},
	{eventSample, []string{"try {steps: [json], else: [kv]}"}},
	{accessSample, []string{`morphline {commands: [{readLine: {}}, {grok: {expressions: {message: '(?<ip>\S+) .*\[(?<timestamp>.*)\] (?<rest>.*)'}}},
		{convertTimestamp: {inputFormats: [unixTimeInMillis, 'dd/MMM/yyyy:HH:mm:ss Z']}}, {split: {inputField: rest, separator: ' ', outputField: words}},
		{if: {conditions: [{equals: {ip: x}}], else: [{setValues: {who: '@{ip}/@{words}'}}]}}, {findReplace: {field: ip, pattern: '.', replacement: '-'}},
		{generateUUID: {}}, {removeFields: {blacklist: ['glob:r*']}}, {logDebug: {format: '{}', args: ['@{}']}}]}`}},
	{eventSample, []string{"morphline {result: attributes, commands: [{readJson: {}}, {extractJsonPaths: {paths: {status: /http/status}}}]}"}},
	{`#,ann,"a ""b"", c"`, []string{`morphline {commands: [{readCSV: {columns: [id, user], quoteChar: '"'}}]}`}},
	{eventSample, []string{"json", "script record['id'] += 1"}},
}

// TestStepsDoNotAllocatePerRecord is about a step that has warmed up: its memory
// has grown, and its keys and caches have seen these values before.
func TestStepsDoNotAllocatePerRecord(t *testing.T) {
	const records = 250
	// AllocsPerRun does this too, but by then a warm matcher may sit in the other processor's pool.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	dir, covered := allocationFiles(t), map[string]bool{}
	for _, c := range allocationCases {
		last := c.steps[len(c.steps)-1]
		name, _, _ := strings.Cut(last, " ")
		covered[name] = true
		t.Run(name, func(t *testing.T) {
			allocations := testing.AllocsPerRun(10, warmStep(t, dir, c.sample, records, c.steps))
			// A few for the whole batch are allowed.
			switch perRecord, reason := allocations > records/50, allocatingSteps[name]; {
			case perRecord && reason == "":
				t.Errorf("%s: %v allocations for %d records", last, allocations, records)
			case perRecord:
				t.Logf("%.0f allocations a record, as %s", allocations/records, reason)
			case reason != "":
				t.Errorf("%s no longer allocates; take it out of allocatingSteps", name)
			}
		})
	}
	for _, typ := range Builtin().Steps {
		if !covered[typ.Name] {
			t.Errorf("the %s step has no case in allocationCases", typ.Name)
		}
	}
}

// warmStep returns a function that takes one batch through the last of the steps.
func warmStep(t *testing.T, dir, sample string, records int, steps []string) (process func()) {
	t.Helper()
	arena, like := new(record.Arena), &record.Record{Time: time.Now(), Origin: new(record.Origin)}
	var batch []*record.Record
	for like.Event = range records {
		batch = append(batch, arena.Line(strings.ReplaceAll(sample, "#", strconv.Itoa(like.Event)), like))
	}
	scope := &component.Scope{Env: component.Env{Dir: dir}, Flow: "test", Shape: component.LineShape()}
	for _, text := range steps {
		step, in := buildStep(t, text, scope), batch
		out := &component.Output{Arena: new(record.Arena), Origin: like.Origin}
		if router, ok := step.(component.Router); ok {
			out.Routed = make([][]*record.Record, len(router.Routes()))
		}
		process = func() {
			out.Reset()
			out.Arena.Reset()
			step.Process(in, out)
		}
		for range 5 {
			process()
		}
		if len(out.Failed) > 0 {
			t.Fatalf("%s: %v", text, out.Failed[0].Err)
		}
		batch = slices.Clone(out.Kept)
	}
	return process
}

func buildStep(t *testing.T, text string, scope *component.Scope) component.Step {
	t.Helper()
	name, value, _ := strings.Cut(text, " ")
	parsed, problems := config.StepFromFlag(name, value, Builtin().Steps)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	step, err := parsed.Options.Build(scope)
	if stateful, ok := step.(component.Stateful); ok && err == nil {
		err = stateful.Restore(nil)
	}
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return step
}

// allocationFiles returns a folder with the files that the cases name.
func allocationFiles(t *testing.T) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	networks, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test-ASN", IncludeReservedNetworks: true})
	must(err)
	_, network, err := net.ParseCIDR("192.0.2.0/24")
	must(err)
	must(networks.Insert(network, mmdbtype.Map{"autonomous_system_organization": mmdbtype.String("Example")}))
	var database bytes.Buffer
	_, err = networks.WriteTo(&database)
	must(err)
	schema, err := os.ReadFile("../examples/ranger-by-record/solr-doc.avsc")
	must(err)

	dir := t.TempDir()
	must(os.WriteFile(filepath.Join(dir, "networks.mmdb"), database.Bytes(), 0o600))
	must(os.WriteFile(filepath.Join(dir, "doc.avsc"), schema, 0o600))
	must(os.WriteFile(filepath.Join(dir, "owners.csv"), []byte("repo,owner\ncm_hive,data\n"), 0o600))
	return dir
}
