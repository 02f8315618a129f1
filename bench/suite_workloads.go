//go:build linux

package main

import (
	"cmp"
	"fmt"
	"slices"
)

// A contest is a workload with what sluice should achieve on it.
type contest struct {
	workload
	cpu, wall   target    // how many times faster than the faster of Fluent Bit and rsyslog
	duckShare   float64   // the most it may use of DuckDB's CPU: the yardstick where Fluent Bit is absent
	prefiltered bool      // the peers also run with a text prefilter
	bundled     *workload // the same work by a bundled pattern
}

var contests = []contest{
	{workload: relay, cpu: atLeast(2), wall: over(1), duckShare: 0.6},
	{workload: parse, cpu: atLeast(4), wall: atLeast(3), duckShare: 0.8, bundled: &parseBundled},
	{workload: reduce, cpu: atLeast(4), wall: atLeast(3), duckShare: 0.45, prefiltered: true},
	{workload: route, cpu: atLeast(4), wall: atLeast(3), duckShare: 0.5},
}

func workloadsSuite(b *bench) error {
	var all []*trial
	card := newScorecard()
	for _, c := range contests {
		trials, err := b.hold(c, card)
		if err != nil {
			return err
		}
		all = append(all, trials...)
	}
	fmt.Printf("Median of %d, warm cache. Sluice journals and syncs; the peers do not. Every output matched the reference.\n\n", b.runs)
	usageTable(all).print()
	card.print()
	return nil
}

// hold measures sluice and the peers on one contest, and scores it.
func (b *bench) hold(c contest, card *scorecard) ([]*trial, error) {
	j, err := b.job(c.workload)
	if err != nil {
		return nil, err
	}
	ours := b.sluiceRun(j)
	var bundled, duck, rivals, prefiltered, others []*trial
	if c.bundled != nil {
		j, err := b.job(*c.bundled)
		if err != nil {
			return nil, err
		}
		bundled = append(bundled, b.sluiceRun(j))
	}
	for _, p := range peers {
		if !p.installed() {
			continue
		}
		// DuckDB is a batch engine and no log shipper, so it is scored apart.
		full, quick := &rivals, &prefiltered
		if p.name == duckDB.name {
			full, quick = &duck, &others
		}
		*full = append(*full, p.trial(j, false))
		if c.prefiltered {
			*quick = append(*quick, p.trial(j, true))
		}
	}
	trials := slices.Concat([]*trial{ours}, bundled, rivals, duck, prefiltered, others)
	if err := b.measure(b.runs, trials...); err != nil {
		return nil, err
	}

	scoreLead(card, ours, rivals, c.cpu, c.wall)
	scoreLead(card, ours, prefiltered, atLeast(2), atLeast(2))
	for _, t := range duck {
		card.score(c.name+": share of DuckDB's CPU", ours.CPU/t.CPU, "", atMost(c.duckShare))
	}
	for _, t := range bundled {
		card.score(c.name+": CPU of "+bundledPattern+" over the plain regex", t.CPU/ours.CPU, "x", atMost(1.5))
	}
	return trials, nil
}

// scoreLead compares sluice with whichever rival is best by each measure.
func scoreLead(card *scorecard, ours *trial, rivals []*trial, cpu, wall target) {
	if len(rivals) == 0 {
		return
	}
	lead := func(measure string, goal target, of func(*trial) float64) {
		best := slices.MinFunc(rivals, func(a, b *trial) int { return cmp.Compare(of(a), of(b)) })
		card.score(fmt.Sprintf("%s: lead by %s over %s", ours.job.name, measure, best.tool), of(best)/of(ours), "x", goal)
	}
	lead("CPU", cpu, func(t *trial) float64 { return t.CPU })
	lead("wall time", wall, func(t *trial) float64 { return t.Wall })
}
