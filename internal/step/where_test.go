package step

import (
	"errors"
	"slices"
	"testing"

	"sluice/component"
	"sluice/record"
)

var asJSON = JSONType.Options()

// textPairs makes Pairs of keys and texts in turn.
func textPairs(texts ...string) (pairs component.Pairs) {
	for pair := range slices.Chunk(texts, 2) {
		pairs = append(pairs, component.Pair{Key: pair[0], Value: record.Text(pair[1])})
	}
	return pairs
}

// processFields takes one record with these text fields through a step. It also
// checks that the step leaves the record alone, and allocates only to fail it.
func processFields(t *testing.T, options component.StepOptions, texts ...string) (*record.Record, *component.Output) {
	t.Helper()
	step, err := options.Build(&component.Scope{Shape: component.Shape{Open: true}})
	if err != nil {
		t.Fatal(err)
	}
	r := &record.Record{Time: arrival, JSON: "as it came"}
	for _, pair := range textPairs(texts...) {
		r.Fields = append(r.Fields, record.Field{Name: pair.Key, Value: pair.Value})
	}
	before := record.Map(r.Fields).String()
	in, out := []*record.Record{r}, &component.Output{Arena: new(record.Arena)}
	if router, ok := step.(component.Router); ok {
		out.Routed = make([][]*record.Record, len(router.Routes()))
	}
	allocations := testing.AllocsPerRun(10, func() {
		out.Arena.Reset()
		out.Reset()
		step.Process(in, out)
	})
	if allocations > 0 && len(out.Failed) == 0 {
		t.Errorf("%T allocates %v times for a record", options, allocations)
	}
	if after := record.Map(r.Fields).String(); after != before {
		t.Errorf("%T changed its input from %s to %s", options, before, after)
	}
	return r, out
}

func TestWhere(t *testing.T) {
	expect(t, `{"a":"503"}`, `{"a":"503"}`, asJSON, &Where{"a >= 500"})
	expect(t, `{"a":200}`, "dropped", asJSON, &Where{"${a:ge(500)}"})
	expect(t, `{"a":1}`, "dropped", asJSON, &Where{"level <> 'debug'"})
	expect(t, `{"a":"x"}`, `failed: field a: "x" is not a number`, asJSON, &Where{"a > 1"})
	expect(t, `{"id":9223372036854775807}`, "dropped", asJSON, &Where{"id = 9223372036854775806"})
	if r, out := processFields(t, &Where{"a = 1"}, "a", "1"); out.Kept[0] != r {
		t.Error("where made a new record")
	}
}

func TestWherePointsAtTheMistake(t *testing.T) {
	_, err := (&Where{"message = 'x' OR level = 1"}).Build(&component.Scope{Shape: component.LineShape()})
	option, _ := errors.AsType[*component.OptionError](err)
	place, _ := errors.AsType[*component.TextError](err)
	if option == nil || place == nil || option.Path[0] != "condition" || place.Offset != 17 {
		t.Errorf("got %#v in %#v", place, option)
	}
}
