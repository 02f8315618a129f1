//go:build integration

package integration

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sluice/integration/java"
	"sluice/internal/jolt"
	"sluice/record"
)

const joltContext = `{"a":{"b":"deep","c":[1,2]},"b":7}`

// TestJoltAgainstJava gives generated chains and inputs to jolt-core and to us.
func TestJoltAgainstJava(t *testing.T) {
	const casesEach = 2500
	classpath := java.Classpath(t, "com.bazaarvoice.jolt:jolt-core:0.1.8", "com.bazaarvoice.jolt:json-utils:0.1.8")
	kinds := []string{"shift", "default", "remove", "cardinality", "sort", "modify", "function", "chain"}
	var chains, inputs []string
	var lines strings.Builder
	for i, kind := range kinds {
		g := joltGenerator{rand.New(rand.NewPCG(4, uint64(i)))}
		for range casesEach {
			chain, input := g.test(kind)
			chains, inputs = append(chains, chain), append(inputs, input)
			fmt.Fprintf(&lines, `{"chain":%s,"input":%s,"context":%s}`+"\n", chain, input, joltContext)
		}
	}
	answers := strings.Split(java.Run(t, classpath, "testdata/JoltOracle.java", lines.String()), "\n")
	for k, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			var differences []string
			compared, changed := 0, 0
			for i := k * casesEach; i < (k+1)*casesEach; i++ {
				got, want := joltRun(t, chains[i], inputs[i]), answers[i]
				if want == "aliased" || strings.HasPrefix(want, "threw") || strings.Contains(want, "Duplicate canonical key") {
					continue // these are among the intended differences
				}
				// Jolt's default adds keys in the order of a hash set, and its cardinality moves them.
				anyOrder := strings.Contains(chains[i], `"default"`) || strings.Contains(chains[i], `"cardinality"`)
				if compared++; got != "null" && got != inputs[i] {
					changed++
				}
				if joltCanonical(got, anyOrder) != joltCanonical(want, anyOrder) {
					differences = append(differences, fmt.Sprintf("chain %s\ninput %s\n  got %s\n want %s", chains[i], inputs[i], got, want))
				}
			}
			t.Logf("%d compared, of which %d changed their input", compared, changed)
			if compared < casesEach*3/4 || changed < casesEach/5 {
				t.Error("too few of the cases test anything")
			}
			if slices.SortFunc(differences, func(a, b string) int { return len(a) - len(b) }); len(differences) > 0 {
				t.Errorf("%d differ; the shortest:\n%s", len(differences), strings.Join(differences[:min(len(differences), 6)], "\n\n"))
			}
		})
	}
}

func joltRun(t *testing.T, chain, input string) string {
	parse := func(text string) record.Value {
		v, err := jolt.ParseJSON(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return v
	}
	transform, err := jolt.Compile("chain", parse(chain), parse(joltContext))
	if err != nil {
		return "refused " + err.Error()
	}
	v, err := new(jolt.Runner).Run(transform, parse(input), new(record.Arena))
	if err != nil {
		return "threw " + err.Error()
	}
	return string(v.AppendJSON(nil))
}

// joltCanonical spells the numbers of an answer in one way, and drops the reason of a refusal.
func joltCanonical(answer string, anyOrder bool) string {
	v, err := jolt.ParseJSON(answer)
	if err != nil {
		word, _, _ := strings.Cut(answer, " ")
		return word
	}
	var plain func(record.Value) record.Value
	plain = func(v record.Value) record.Value {
		for i, item := range v.List() {
			v.List()[i] = plain(item)
		}
		for i, f := range v.Map() {
			v.Map()[i].Value = plain(f.Value)
		}
		if anyOrder {
			slices.SortFunc(v.Map(), func(a, b record.Field) int { return strings.Compare(a.Name, b.Name) })
		}
		switch {
		case v.Kind() != record.KindFloat:
			return v
		case v.Float() == 0: // of either sign
			return record.Float(0)
		}
		return record.Float(v.Float())
	}
	return string(plain(v).AppendJSON(nil))
}
