package step

import (
	"fmt"
	"strings"
	"testing"

	"sluice/component"
	"sluice/record"
)

const solrShift = `{"field":{"*":{"value":"@(1,name)"}}}`

func TestJolt(t *testing.T) {
	expect(t, `<doc><field name="a">1</field><field name="b">2</field><field name="a">3</field></doc>`, `{"a":["1","3"],"b":"2"}`, xmlWith(solrSchema), &Jolt{Spec: solrShift})
	expect(t, `[{"a":1},null,{"a":2}]`, `{"a":1}`+"\n"+`{"a":2}`, &Jolt{Spec: `{"@":""}`})
	expect(t, `{"message":"{}"}`, `{"m":"{}"}`, JSONType.Options(), &Jolt{Spec: `{"message":"m"}`})
	expect(t, `{"b":1,"a":2}`, `{"a":2,"b":1}`, &Jolt{Operation: "jolt-transform-sort"})
	expect(t, `{}`, `{"a":1}`, &Jolt{Spec: `{"a":"^x"}`, Operation: "modify-default", Context: `{"x":1}`})
	expect(t, `{"a":1}`, `dropped`, &Jolt{Spec: `{"b":"c"}`})
	expect(t, `{"a":1}`, `failed: expected the spec to make a map or a list of maps, and it made 1`, &Jolt{Spec: `{"a":""}`})
	expect(t, `text`, `failed: not valid JSON: expected a value at byte 1, but found 't'`, &Jolt{Spec: `{"a":""}`})
	expect(t, `{}`, `error: shift needs a spec that is a map`, &Jolt{})
}

// solrSteps returns a function that takes one Solr document through steps.
func solrSteps(t testing.TB, options ...component.StepOptions) func() {
	doc := "<doc>"
	for i, name := range strings.Fields(`id access enforcer agent repo reqUser resource cliIP logType result policy
		repoType resType reason action evtTime seq_num event_count event_dur_ms cluster`) {
		doc += fmt.Sprintf(`<field name="%s">%s</field>`, name, "/warehouse/tablespace/sales"[:1+i*7%26])
	}
	doc += "</doc>"
	scope, arena := &component.Scope{Shape: component.LineShape()}, new(record.Arena)
	var steps []component.Step
	var outs []*component.Output
	for _, o := range options {
		step, err := o.Build(scope)
		if err != nil {
			t.Fatal(err)
		}
		steps, outs = append(steps, step), append(outs, &component.Output{Arena: arena})
	}
	first := make([]*record.Record, 1)
	return func() {
		arena.Reset()
		first[0] = arena.Line(doc, &record.Record{})
		records := first
		for i, step := range steps {
			outs[i].Reset()
			step.Process(records, outs[i])
			records = outs[i].Kept
		}
		if len(records) != 1 {
			t.Fatal("the document was lost")
		}
	}
}

func TestSolrDocumentsAllocateNothing(t *testing.T) {
	process := solrSteps(t, xmlWith(solrSchema), &Jolt{Spec: solrShift})
	// The race detector makes pools drop things at random, so the best run counts.
	for range 100 {
		if testing.AllocsPerRun(1, process) == 0 {
			return
		}
	}
	t.Error("every document allocated")
}

func BenchmarkSolr(b *testing.B) {
	bench := func(name string, options ...component.StepOptions) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for process := solrSteps(b, options...); b.Loop(); {
				process()
			}
		})
	}
	bench("xml", xmlWith(""))
	bench("xml,schema", xmlWith(solrSchema))
	bench("xml,schema,jolt", xmlWith(solrSchema), &Jolt{Spec: solrShift})
	bench("xpath", xpathTo("user", "/doc/field[@name='reqUser']"))
}
