package pipeline_test

import (
	"context"
	"log"
	"os"
	"strings"

	"sluice/pipeline"
)

// A Kite morphline runs as one step. To choose among several in a file, give
// the Value "{file: testdata/morphline.conf, id: logins}".
func ExamplePipe_morphline() {
	_, err := pipeline.Pipe(context.Background(), pipeline.PipeOptions{
		In:    strings.NewReader("1772366400 ann admin,audit\n1772366460 bob guest\n"),
		Out:   os.Stdout,
		Steps: []pipeline.Step{{Name: "morphline", Value: "testdata/morphline.conf"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"timestamp":"2026-03-01T12:00:00.000Z","user":"ann","role":["admin","audit"]}
	// {"timestamp":"2026-03-01T12:01:00.000Z","user":"bob","role":"guest"}
}
