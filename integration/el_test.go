//go:build integration

package integration

import (
	"encoding/json"
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"sluice/component"
	"sluice/integration/java"
	"sluice/internal/expr"
	"sluice/internal/expr/el"
	"sluice/record"
)

var nifiVersion = flag.String("nifi", "1.28.1", "the NiFi to compare Expression Language with; 2.x needs Java 21 or later on PATH")

func nifi2() bool { return strings.HasPrefix(*nifiVersion, "2.") }

// askNiFi puts questions to testdata/ExpressionLanguage.java.
func askNiFi[Q any](t *testing.T, version string, questions []Q) []elAnswer {
	t.Helper()
	var input strings.Builder
	for _, q := range questions {
		if err := json.NewEncoder(&input).Encode(q); err != nil {
			t.Fatal(err)
		}
	}
	artifacts := []string{"org.apache.nifi:nifi-expression-language:" + version}
	if version[0] == '1' {
		artifacts = append(artifacts, "com.jayway.jsonpath:json-path:2.9.0")
	}
	output := json.NewDecoder(strings.NewReader(java.Run(t, java.Classpath(t, artifacts...), "testdata/ExpressionLanguage.java", input.String())))
	answers := make([]elAnswer, len(questions))
	for i := range answers {
		if err := output.Decode(&answers[i]); err != nil {
			t.Fatal(err)
		}
	}
	return answers
}

func (a elAnswer) agrees(b elAnswer) bool {
	return a.Value == b.Value && (a.Error == "") == (b.Error == "")
}

func (c *elCase) evaluate() elAnswer {
	tree, err := el.Parse(c.Expression)
	if err != nil {
		return elAnswer{Error: "at load: " + err.Error()}
	}
	e, err := expr.Compile(tree, expr.Text, expr.EL, &component.Scope{Shape: component.Shape{Attributes: true}})
	if err != nil {
		return elAnswer{Error: "at load: " + err.Error()}
	}
	r := new(record.Record)
	for _, name := range slices.Sorted(maps.Keys(c.Attributes)) {
		r.Attributes = append(r.Attributes, record.Attribute{Name: name, Value: c.Attributes[name]})
	}
	v, err := e.Eval(r, new(record.Arena))
	if err != nil {
		return elAnswer{Error: err.Error()}
	}
	return elAnswer{Value: v.Text()}
}

// TestExpressionLanguageAgainstNiFi gives generated expressions to NiFi and to
// us. The generator does not steer round the intended differences: they are
// recognised afterwards, and counted.
func TestExpressionLanguageAgainstNiFi(t *testing.T) {
	signatures := elSignatures
	if nifi2() {
		signatures += elSignatures2
	}
	cases := elGenerate(signatures, 24000)
	same, intended, unexplained := map[string]bool{}, map[string]int{}, map[string]int{}
	values := 0
	for i, theirs := range askNiFi(t, *nifiVersion, cases) {
		c := cases[i]
		c.ours, c.theirs = c.evaluate(), theirs
		if c.differs = c.subject != nil && c.subject.differs || slices.ContainsFunc(c.args, func(arg *elCase) bool { return arg.differs }); c.differs {
			continue
		}
		if c.differs = !c.ours.agrees(c.theirs); !c.differs {
			if c.ours.Error == "" && !same[c.Expression] {
				values++
			}
			same[c.Expression] = true
		} else if reason := c.intended(); reason != "" {
			intended[reason]++
		} else if unexplained[c.function]++; unexplained[c.function] <= 3 {
			t.Errorf("%s\n  on   %q\n  ours %.200q\n  NiFi %.200q", c.Expression, c.inputs(), c.ours, c.theirs)
		}
	}
	t.Logf("%d distinct expressions agree, %d of them on a value; intended differences: %v", len(same), values, intended)
	if len(unexplained) > 0 || values < 10000 {
		t.Errorf("expected 10,000 to agree on a value, and no differences but the intended; these differ: %v", unexplained)
	}
}

// inputs returns the values of the subject and the arguments.
func (c *elCase) inputs() (values []string) {
	for _, part := range append([]*elCase{c.subject}, c.args...) {
		if part != nil {
			values = append(values, part.ours.Value)
		}
	}
	return values
}
