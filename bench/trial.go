//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"
	"syscall"
	"time"
)

// usage is what a run cost.
type usage struct {
	CPU  float64 // seconds, user and system
	Wall float64 // seconds
	Peak float64 // resident MB, of a million bytes
}

func newUsage(cpu, wall time.Duration, peakKiB int64) usage {
	return usage{cpu.Seconds(), wall.Seconds(), float64(peakKiB) * 1024 / 1e6}
}

// A setup writes a tool's config for a job into a folder, and says how to run it.
type setup func(j job, dir folder) (command, error)

// A trial is one tool on one job.
type trial struct {
	tool  string
	setup setup
	job   job
	usage // the medians, once measured
}

// measure fills in the usage of each trial. They take turns, so that a change
// in the machine's pace falls on all of them.
func (b *bench) measure(runs int, trials ...*trial) error {
	figures := make([]struct{ cpu, wall, peak []float64 }, len(trials))
	progress("%s: measuring", trials[0].job.name)
	for range runs {
		for i, t := range trials {
			err := b.inFolder(func(dir folder) error {
				u, err := b.runOnce(dir, t)
				f := &figures[i]
				f.cpu, f.wall, f.peak = append(f.cpu, u.CPU), append(f.wall, u.Wall), append(f.peak, u.Peak)
				return err
			})
			if err != nil {
				return fmt.Errorf("%s on %s: %w", t.tool, t.job.name, err)
			}
		}
	}
	for i, f := range figures {
		trials[i].usage = usage{percentile(f.cpu, 50), percentile(f.wall, 50), percentile(f.peak, 50)}
	}
	return nil
}

// percentile goes by nearest rank, so it is always one of the values.
func percentile(values []float64, p float64) float64 {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(p*float64(len(values))/100))-1]
}

func (b *bench) runOnce(dir folder, t *trial) (u usage, err error) {
	c, err := t.setup(t.job, dir)
	if err != nil {
		return u, err
	}
	// Start with the input in the page cache, and with nothing of an earlier run left to write back.
	if _, _, err := countLines(t.job.input); err != nil {
		return u, err
	}
	syscall.Sync()
	if c.daemon {
		u, err = b.runToLastWrite(dir, c, t.job)
	} else {
		u, err = b.runToExit(dir, c)
	}
	if err != nil {
		return u, err
	}
	return u, t.job.check(dir)
}

// runToLastWrite measures a daemon up to the last time that its outputs grew.
func (b *bench) runToLastWrite(dir folder, c command, j job) (u usage, err error) {
	p, err := b.start(dir, c)
	if err != nil {
		return u, err
	}
	defer p.stop()
	return p.awaitLastWrite(dir, j)
}

// awaitLastWrite returns the usage at the last time that the job's outputs grew.
func (p *process) awaitLastWrite(dir folder, j job) (u usage, err error) {
	// Counting lines takes CPU from the daemon, so it waits for a lull.
	const lull = 300 * time.Millisecond
	size, counted, grew := int64(0), int64(-1), time.Now()
	err = p.await("the last line", 5*time.Millisecond, func() (done bool, err error) {
		if now := j.written(dir); now != size {
			size, grew = now, time.Now()
			u, err = p.usage()
		} else if size != counted && time.Since(grew) > lull {
			counted = size
			done, err = j.complete(dir)
		}
		return done, err
	})
	return u, err
}
