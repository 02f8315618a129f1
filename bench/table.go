//go:build linux

package main

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// A table is printed as Markdown. Its first row is the heading.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t table) print() {
	widths := make([]int, len(t[0]))
	for _, row := range t {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	for n, row := range t {
		for i, cell := range row {
			fmt.Printf("| %-*s ", widths[i], cell)
		}
		fmt.Println("|")
		if n == 0 {
			for _, width := range widths {
				fmt.Printf("| %s ", strings.Repeat("-", width))
			}
			fmt.Println("|")
		}
	}
	fmt.Println()
}

// A scorecard is a table of figures and their targets.
type scorecard struct{ table }

func newScorecard() *scorecard { return &scorecard{table{{"measure", "figure", "target", "met"}}} }

// A target is a bound on a figure. The zero value is no target.
type target struct {
	words string
	limit float64
	met   func(figure float64) bool
}

func under(n float64) target   { return target{"under", n, func(f float64) bool { return f < n }} }
func over(n float64) target    { return target{"over", n, func(f float64) bool { return f > n }} }
func atMost(n float64) target  { return target{"at most", n, func(f float64) bool { return f <= n }} }
func atLeast(n float64) target { return target{"at least", n, func(f float64) bool { return f >= n }} }

// score adds a row. The unit follows each number as it is, so it brings its own space.
func (s *scorecard) score(measure string, figure float64, unit string, t target) {
	goal, verdict := "", ""
	if t.met != nil {
		goal, verdict = fmt.Sprintf("%s %g%s", t.words, t.limit, unit), "**no**"
		if t.met(figure) {
			verdict = "yes"
		}
	}
	decimals := 2
	if figure >= 10 {
		decimals = 1
	}
	s.add(measure, fmt.Sprintf("%.*f%s", decimals, figure, unit), goal, verdict)
}

// usageTable lists what each trial cost.
func usageTable(trials []*trial) table {
	t := table{{"workload", "tool", "CPU s", "wall s", "peak MB", "lines out"}}
	for _, r := range trials {
		t.add(r.job.name, r.tool, fmt.Sprintf("%.3f", r.CPU), fmt.Sprintf("%.3f", r.Wall),
			fmt.Sprintf("%.1f", r.Peak), humanize.Comma(int64(r.job.linesOut())))
	}
	return t
}
