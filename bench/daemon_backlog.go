//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/dustin/go-humanize"
)

// drainBacklog shows that memory does not follow the backlog, by comparison with one a tenth of the size.
func drainBacklog(b *bench, dir folder, card *scorecard) error {
	j, err := b.job(relay)
	if err != nil {
		return err
	}
	var small drain
	err = b.inFolder(func(dir folder) (err error) {
		small, err = b.drain(dir, j, b.backlog/10)
		return err
	})
	if err != nil {
		return err
	}
	large, err := b.drain(dir, j, b.backlog)
	if err != nil {
		return err
	}
	name := "backlog of " + humanize.Bytes(uint64(large.size))
	card.score(name+": drained at", float64(large.size)/1e6/large.took.Seconds(), " MB/s", target{})
	card.score(name+": peak memory", large.peak, " MB", smallMemory)
	growth := flatMemory
	if large.size < 5*small.size {
		growth = target{} // whole copies of the log made the two too alike to show any
	}
	card.score(name+": growth over one of "+humanize.Bytes(uint64(small.size)), large.peak/small.peak, "x", growth)
	return nil
}

type drain struct {
	size int64
	took time.Duration // from the first byte out to the last
	peak float64       // MB, over both filling and draining
}

// drain fills the journal with whole copies of j's input, to at least that size,
// while the sink cannot deliver. Then it lets the sink work.
func (b *bench) drain(dir folder, j job, size uint64) (d drain, err error) {
	progress("backlog: %s", humanize.Bytes(size))
	copies := int(math.Ceil(float64(size) / float64(sizeOf(j.input))))
	if j, err = j.repeated(copies, dir.file("backlog.log")); err != nil {
		return d, err
	}
	d.size = sizeOf(j.input)

	// A plain file stands where the sink needs a folder.
	if err := errors.Join(os.Remove(dir.outputs()), os.WriteFile(dir.outputs(), nil, 0o644)); err != nil {
		return d, err
	}
	config := newSluiceConfig(dir, j.input, j.flows)
	config.sink["allowance"] = fmt.Sprintf("%dMiB", 2*d.size>>20+1)
	// Sluice deletes the input once all of it is safe, so what comes out later comes from the journal.
	config.source["after_read"], config.source["settle"] = "delete", "100ms"
	p, err := b.startDaemon(dir, config)
	if err != nil {
		return d, err
	}
	defer p.stop()
	err = p.await("the journal to take the input", 50*time.Millisecond, func() (bool, error) { return sizeOf(j.input) == 0, nil })
	if err != nil {
		return d, err
	}

	if err := os.Remove(dir.outputs()); err != nil {
		return d, err
	}
	out := dir.output(j.flows[0].name)
	if err := p.awaitSize(out, 1); err != nil {
		return d, err
	}
	begin := time.Now()
	if err := p.awaitSize(out, d.size); err != nil {
		return d, err
	}
	d.took = time.Since(begin)
	u, err := p.usage()
	if err != nil {
		return d, err
	}
	d.peak = u.Peak
	return d, j.check(dir)
}
