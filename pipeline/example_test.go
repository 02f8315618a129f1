package pipeline_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"sluice/component"
	"sluice/pipeline"
	"sluice/record"
)

// Shorter is a step of one's own: its options, and its work.
type Shorter struct {
	Than int `option:"than,main,required" help:"The length at which a line is dropped."`
}

func (s *Shorter) Build(*component.Scope) (component.Step, error) { return s, nil }

func (s *Shorter) Process(in []*record.Record, out *component.Output) {
	for _, r := range in {
		if len(r.Raw) < s.Than {
			out.Keep(r)
		} else {
			out.Drop(r)
		}
	}
}

func ExamplePipe() {
	catalog := pipeline.Builtin()
	catalog.Steps = append(catalog.Steps, component.Type[component.StepOptions]{
		Name:    "shorter",
		Options: func() component.StepOptions { return new(Shorter) },
	})
	summary, err := pipeline.Pipe(context.Background(), pipeline.PipeOptions{
		In:      strings.NewReader("GET /a 200\nGET /a/very/long/path 500\nPUT /b 503\n"),
		Out:     os.Stdout,
		Catalog: catalog,
		Steps: []pipeline.Step{
			{Name: "shorter", Value: "20"},
			{Name: "grok", Value: "%{WORD:verb} %{URIPATH:path} %{INT:status:int}"},
			{Name: "where", Value: "status >= 500"},
		},
	})
	fmt.Println(summary.Flows[0].Dropped, "dropped,", err)
	// Output:
	// {"verb":"PUT","path":"/b","status":503}
	// 2 dropped, <nil>
}
