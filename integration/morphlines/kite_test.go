//go:build integration

package morphlines

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/component"
	"sluice/integration/java"
	"sluice/internal/compat/morphline"
	"sluice/internal/hocon"
	"sluice/record"
)

const morphlinesFile = "testdata/morphlines.conf"

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) several(most int, separator string, one func() string) string {
	parts := make([]string, g.IntN(most+1))
	for i := range parts {
		parts[i] = one()
	}
	return strings.Join(parts, separator)
}

func (g generator) body(kind string) string {
	switch kind {
	case "json":
		return g.pick("", "", "", "", `{"a":1} `) + g.pick(g.object(3), g.object(3), "["+g.object(2)+","+g.object(2)+"]", `{"a":`)
	case "time":
		t := time.UnixMilli(1e12 + g.Int64N(1e12)).UTC()
		return g.pick(fmt.Sprint(t.UnixMilli()), g.pick("2026-13-32", "2026-11-01 01:30:00", "2026-03-08 02:30:00", "2026-03-01 12:30:00", "2026-3-1 1:2:3,4", "soon"),
			t.Format(g.pick("2006-01-02T15:04:05.000Z", "2006-01-02T15:04:05Z", "2006-01-02T15:04:05", "2006-01-02 15:04:05,000", "2006-01-02")),
			t.In(time.FixedZone("", 19800)).Format("[02/Jan/2006:15:04:05 -0700]"),
			t.Format(g.pick("060102150405", time.Stamp, time.DateTime, time.UnixDate, time.ANSIC, time.RFC1123)))
	case "uri":
		return g.pick("", "http://example.org", "https://ann@example.org:8443", "file://", "mailto:ann") + g.pick("/", "/a/b%20c", "/a+b", "/a b", "/%zz") +
			g.pick("", "?", "?q=a+b&r=1&q=%C3%A9&q=3", "?r=1;q=2") + g.pick("", "#top")
	}
	return g.several(10, "", func() string {
		return g.pick("a", "b", "abc", "é", "12", "-7", "k=1", "k=", "WARN", "INFO", " ", " ", " ", ",", ",", ";", `"`, `""`, "#", "\t", "\n", "\r\n", "\r")
	})
}

func (g generator) object(depth int) string {
	return fmt.Sprintf(`{"a":%s,"%s":%s}`, g.value(depth-1), g.pick("b", "b", "c"), g.value(depth-1))
}

func (g generator) value(depth int) string {
	switch n := g.IntN(3); {
	case depth > 0 && n == 0:
		return g.object(depth)
	case depth > 0 && n == 1:
		return "[" + g.several(3, ",", func() string { return g.value(depth - 1) }) + "]"
	}
	return g.pick("1", "2.5", "12345678901", "true", "null", `"x"`, `"a\"é"`, `""`)
}

// TestAgainstKite gives the same morphlines and events to Kite and to us.
func TestAgainstKite(t *testing.T) {
	const casesEach = 400
	text, err := os.ReadFile(morphlinesFile)
	if err != nil {
		t.Fatal(err)
	}
	root, err := hocon.Options{}.Parse(morphlinesFile, string(text))
	if err != nil {
		t.Fatal(err)
	}
	var ids, bodies, hosts []string
	var lines strings.Builder
	for i, m := range root.Get("morphlines").Items {
		id, g := m.Get("id").Text, generator{rand.New(rand.NewPCG(6, uint64(i)))}
		kind, _, _ := strings.Cut(id, "-")
		ids = append(ids, id)
		for range casesEach {
			body, host := g.body(kind), g.pick("web1", "web2", "web3")
			bodies, hosts = append(bodies, body), append(hosts, host)
			if err := json.NewEncoder(&lines).Encode([]any{id, body, map[string]string{"host": host}}); err != nil {
				t.Fatal(err)
			}
		}
	}
	classpath := java.Classpath(t, "org.kitesdk:kite-morphlines-core:1.1.0", "org.kitesdk:kite-morphlines-json:1.1.0")
	answers := strings.Split(java.Run(t, classpath, "testdata/KiteOracle.java", lines.String(), morphlinesFile), "\n")
	for k, id := range ids {
		t.Run(id, func(t *testing.T) {
			step, err := (&morphline.Options{File: morphlinesFile, ID: id}).Build(&component.Scope{Env: component.Env{Dir: "."}})
			if err != nil {
				t.Fatal(err)
			}
			var differences []string
			fruitful := 0
			for i := k * casesEach; i < (k+1)*casesEach; i++ {
				got, want := canonical(t, runEvent(step, bodies[i], hosts[i])), canonical(t, answers[i])
				if got != want {
					differences = append(differences, fmt.Sprintf("body %q\n got %s\nwant %s", bodies[i], got, want))
				}
				if strings.HasPrefix(want, "[{") {
					fruitful++
				}
			}
			if fruitful < 5 {
				t.Errorf("only %d of the events gave a record", fruitful)
			}
			report(t, differences)
		})
	}
}

func runEvent(step component.Step, body, host string) string {
	out := &component.Output{Arena: new(record.Arena)}
	step.Process([]*record.Record{out.Arena.Line(body, &record.Record{Attributes: []record.Attribute{{Name: "host", Value: host}}})}, out)
	if len(out.Failed) > 0 {
		return `"failed"`
	}
	var results []record.Value
	for _, r := range out.Kept {
		results = append(results, record.Map(r.Fields))
	}
	return record.List(results).String()
}

// canonical sorts keys, and spells numbers and escapes in one way.
func canonical(t *testing.T, text string) string {
	var v any
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	sorted, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(sorted)
}

func report(t *testing.T, differences []string) {
	t.Helper()
	if slices.SortFunc(differences, func(a, b string) int { return len(a) - len(b) }); len(differences) > 0 {
		t.Errorf("%d differ; the shortest:\n%s", len(differences), strings.Join(differences[:min(len(differences), 4)], "\n\n"))
	}
}
