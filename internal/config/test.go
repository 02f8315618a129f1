package config

import (
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"sluice/record"
)

// Test is one item of `tests`: lines in, records out.
type Test struct {
	Name   string `option:"name" help:"What the test shows."`
	Source string `option:"source" help:"The source that the input stands in for, if there are several."`
	File   string `option:"file" help:"A file to take as the input, in place of lines."`
	Input  string
	Time   time.Time // of arrival
	Expect []Expectation
	Place  *Place
}

// Expectation is all that one flow or side output must give, in order. Text is
// compared with a record's message, or else its _raw. A map is compared with its fields.
type Expectation struct {
	Output  string
	Records []record.Value
}

func (d *document) tests(node *yaml.Node) []*Test {
	if node == nil {
		return nil
	} else if node.Kind != yaml.SequenceNode {
		d.fail(node, `"tests" must be a list: start each test with "- "`)
		return nil
	}
	tests := make([]*Test, len(node.Content))
	for i, item := range node.Content {
		tests[i] = d.test(resolve(item), i+1)
	}
	return tests
}

func (d *document) test(node *yaml.Node, number int) *Test {
	t := &Test{Name: fmt.Sprint("test ", number), Place: d.place(fmt.Sprint("test ", number), node)}
	var rest struct {
		Lines  []string   `option:"lines"`
		Time   string     `option:"time"`
		Expect *yaml.Node `option:"expect,required"`
	}
	if !d.decode(t.Place, d.entries(node, "a test"), t, &rest) {
		return t
	}
	if (rest.Lines == nil) == (t.File == "") {
		d.fail(node, `%s needs either "lines" or "file"`, t.Place.Subject)
	}
	for _, line := range rest.Lines {
		t.Input += strings.TrimSuffix(line, "\n") + "\n"
	}
	if rest.Time != "" {
		var err error
		if t.Time, err = time.Parse(time.RFC3339Nano, rest.Time); err != nil {
			d.problems = append(d.problems, t.Place.At(`"time" must be like 2026-03-01T12:00:00Z`, "time"))
		}
	}
	for _, e := range d.entries(rest.Expect, `"expect"`) {
		t.Place.remember([]string{"expect", e.key.Value}, e.key)
		if e.value.Kind != yaml.SequenceNode {
			d.fail(e.value, "what %q gives must be a list of records; write [] for none", e.key.Value)
		}
		t.Expect = append(t.Expect, Expectation{e.key.Value, d.value(e.value, 0).List()})
	}
	return t
}
