package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"sluice/pipeline"
)

func printSummary(s pipeline.Summary, took time.Duration) {
	if len(s.Flows) > 0 {
		width := len("flow")
		for _, f := range s.Flows {
			width = max(width, len(f.Name))
		}
		table := tabwriter.NewWriter(os.Stderr, 0, 0, 0, ' ', tabwriter.AlignRight)
		row := func(name string, cells ...string) {
			fmt.Fprintf(table, "%-*s\t  %s\t\n", width, name, strings.Join(cells, "\t  "))
		}
		row("flow", "records in", "records out", "bytes in", "bytes out", "cut", "failed")
		for _, f := range s.Flows {
			row(f.Name, humanize.Comma(f.In), humanize.Comma(f.Out), size(f.BytesIn), size(f.BytesOut), cut(f.BytesIn, f.BytesOut), humanize.Comma(f.Failed))
			if f.Tolerated > 0 {
				s.Notices = append(s.Notices, fmt.Sprintf("in flow %q, a step failed %s and kept the record (on_failure: keep)", f.Name, count(f.Tolerated, "time")))
			}
		}
		_ = table.Flush() // stderr is where its failure would go
		fmt.Fprintf(os.Stderr, "in %v\n", took.Round(time.Millisecond))
	}
	for _, notice := range s.Notices {
		fmt.Fprintln(os.Stderr, "warning:", notice)
	}
}

// cut is negative if the output is larger, as parsed JSON often is.
func cut(in, out int64) string {
	if in == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(in-out)/float64(in))
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}
