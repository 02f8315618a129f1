package grok

import (
	"slices"
	"testing"

	"sluice/component"
	"sluice/record"
)

func FuzzExpand(f *testing.F) {
	f.Add(`%{IP:[client][ip]} %{NUMBER:n:int} %{OWN:own}`, `%{WORD:w}(?<x>\s%{INT:w:float})?`, "10.0.0.1 42 abc 7")
	f.Add(`%{OWN}%{OWN:a}`, `a%{OWN}`, "aa")
	f.Add(`^%{SYSLOGBASE} %{GREEDYDATA:message}`, ``, "Mar  1 12:00:00 host app[1]: hello")
	dictionary, err := Load(component.Env{})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, pattern, definition, text string) {
		dictionary["OWN"] = definition
		p, err := dictionary.Compile(pattern)
		if err != nil {
			return
		}
		spans := make([]int, 2*p.Groups()+2)
		if found, _ := p.Find(text, 0, spans); !found {
			return
		}
		fields, _ := p.Extract(text, spans, new(record.Arena)) // a conversion may fail
		for _, field := range fields {
			if !slices.Contains(p.Fields(), field.Name) {
				t.Fatalf("%q is not among the declared fields %q", field.Name, p.Fields())
			}
		}
	})
}
