package jolt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/record"
)

// TestFixtures runs the cases of Jolt's own tests, which are kept outside this repository.
func TestFixtures(t *testing.T) {
	const dir = "../../../shared/testdata/jolt"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("Jolt's fixtures are not at", dir)
	}
	modes := map[string]string{"OVERWRITR": "modify-overwrite", "DEFAULTR": "modify-default", "DEFINR": "modify-define"}
	for folder, operations := range map[string]map[string]string{
		"shiftr": {"expected": "shift"}, "defaultr": {"expected": "default"}, "removr": {"expected": "remove"},
		"cardinality": {"expected": "cardinality"}, "chainr/integration": {"expected": "chain"},
		"modifier": modes, "modifier/functions": modes,
		"chainr/specformat": nil, "chainr/specloading": nil,
	} {
		files, _ := filepath.Glob(filepath.Join(dir, folder, "*.json"))
		if len(files) == 0 {
			t.Errorf("%s has no fixtures", folder)
		}
		for _, file := range files {
			t.Run(strings.TrimPrefix(file, dir+"/"), func(t *testing.T) { checkFixture(t, file, operations) })
		}
	}
}

// checkFixture takes the operations by the key of their expected output. With none, the file is a bad chain.
func checkFixture(t *testing.T, file string, operations map[string]string) {
	if filepath.Base(file) == "labelsLookupTest.json" {
		t.Skip("it calls functions that only Jolt's tests have")
	}
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	fixture := mustParse(t, string(text))
	if operations == nil {
		if _, err := Compile("chain", fixture, none); err == nil {
			t.Error("the spec was accepted")
		}
		return
	}
	part := func(name string) record.Value {
		n, _ := view{value: fixture}.get(name)
		return n.value
	}
	checked := false
	for key, operation := range operations {
		if record.IndexExact(fixture.Map(), key) < 0 {
			continue
		}
		transform, err := Compile(operation, part("spec"), part("context"))
		if err != nil {
			t.Fatal(err)
		}
		r := new(Runner)
		got, err := r.Run(transform, part("input"), new(record.Arena))
		if got, want := r.sorted(got).String(), r.sorted(part(key)).String(); err != nil || got != want {
			t.Errorf("%s: %v\n got %s\nwant %s", operation, err, got, want)
		}
		checked = true
	}
	if !checked {
		t.Error("the fixture expects nothing")
	}
}

func mustParse(t testing.TB, text string) record.Value {
	t.Helper()
	v, err := ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}
