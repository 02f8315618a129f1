//go:build linux

package main

import (
	"fmt"
	"io"
	"path/filepath"
)

var (
	smallMemory = under(64)
	// flatMemory is for the peak at ten times the input over the peak at once. The
	// slack is for the collector's timing, which moves a peak from run to run.
	flatMemory = atMost(1.2)
)

func footprintSuite(b *bench) error {
	var all []*trial
	card := newScorecard()
	for _, w := range []workload{relay, parse, parseBundled, reduce, route} {
		trials, err := b.scoreMemory(w, card)
		if err != nil {
			return err
		}
		all = append(all, trials...)
	}
	for _, w := range []workload{relay, parseBundled} {
		if err := b.scoreStartUp(w, card); err != nil {
			return err
		}
	}
	fmt.Printf("Median of %d, but one run at ten times the input. Every output matched the reference.\n\n", b.runs)
	usageTable(all).print()
	card.print()
	return nil
}

func (b *bench) scoreMemory(w workload, card *scorecard) (_ []*trial, err error) {
	j, err := b.job(w)
	if err != nil {
		return nil, err
	}
	run, pipe := b.sluiceRun(j), b.sluicePipe(j)
	if w.name == route.name {
		if pipe.job, err = b.job(routeToOne); err != nil {
			return nil, err
		}
	}
	if err := b.measure(b.runs, run, pipe); err != nil {
		return nil, err
	}

	big, err := j.repeated(10, filepath.Join(b.scratch, "tenfold.log"))
	defer removeAll(big.input, &err)
	if err != nil {
		return nil, err
	}
	big.name += ", ten times"
	tenfold := b.sluiceRun(big)
	if err := b.measure(1, tenfold); err != nil {
		return nil, err
	}

	trials := []*trial{run, tenfold, pipe}
	for _, t := range trials {
		card.score(t.job.name+": peak of "+t.tool, t.Peak, " MB", smallMemory)
	}
	card.score(w.name+": growth at ten times the input", tenfold.Peak/run.Peak, "x", flatMemory)
	return trials, nil
}

func (b *bench) scoreStartUp(w workload, card *scorecard) (err error) {
	const runs = 21 // each is too short for a few to give a steady median
	path := filepath.Join(b.scratch, "ten.log")
	defer removeAll(path, &err)
	if err := appendTo(path, func(out io.Writer) error { return w.log.Write(out, 10, b.seed) }); err != nil {
		return err
	}
	j, err := newJob(w, path)
	if err != nil {
		return err
	}
	t := b.sluicePipe(j)
	if err := b.measure(runs, t); err != nil {
		return err
	}
	card.score(w.name+": sluice pipe on ten lines", t.Wall*1000, " ms", under(20))
	return nil
}
