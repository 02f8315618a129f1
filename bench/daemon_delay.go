//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// A liveLog is a file that a running sluice relays. Its lines are all of one size,
// so the size of an output says how many have arrived.
type liveLog struct {
	*process
	config     sluiceConfig
	path, copy string
	lines      int
}

const liveLineSize = 200

// startLive returns once a first line has gone through, so that start-up is not measured.
func (b *bench) startLive(dir folder) (l *liveLog, err error) {
	l = &liveLog{path: dir.file("live.log"), copy: dir.output(relay.flows[0].name)}
	l.config = newSluiceConfig(dir, l.path, slices.Clone(relay.flows))
	if err := l.write(); err != nil {
		return nil, err
	}
	if l.process, err = b.startDaemon(dir, l.config); err != nil {
		return nil, err
	}
	if err := l.awaitSize(l.copy, liveLineSize); err != nil {
		l.stop()
		return nil, err
	}
	return l, nil
}

func (l *liveLog) write() error {
	l.lines++
	return appendLine(l.path, fmt.Sprintf("%-*s", liveLineSize-1, fmt.Sprint("event ", l.lines)))
}

// check waits for the copy to catch up, and compares it with the log.
func (l *liveLog) check(dir folder) error {
	j, err := newJob(relay, l.path)
	if err != nil {
		return err
	}
	if err := l.awaitSize(l.copy, sizeOf(l.path)); err != nil {
		return err
	}
	return j.check(dir)
}

// writeDelay times lines from their write until they can be read from the output.
// Writes keep to their own uneven schedule, so a stall counts against every line that it holds up.
func writeDelay(b *bench, dir folder, card *scorecard) error {
	const lines, meanGap = 2000, 5 * time.Millisecond
	progress("delay")
	l, err := b.startLive(dir)
	if err != nil {
		return err
	}
	defer l.stop()
	var written []time.Time
	var delays []float64
	gaps, next := rand.New(rand.NewPCG(b.seed, 0)), time.Now()
	err = l.await("the last line", 250*time.Microsecond, func() (bool, error) {
		for arrived := min(int(sizeOf(l.copy)/liveLineSize)-1, len(written)); len(delays) < arrived; {
			delays = append(delays, millisSince(written[len(delays)]))
		}
		if len(written) == lines || time.Now().Before(next) {
			return len(delays) == lines, nil
		}
		written, next = append(written, time.Now()), next.Add(time.Duration(gaps.ExpFloat64()*float64(meanGap)))
		return false, l.write()
	})
	if err != nil {
		return err
	}
	card.score("write to output: median", percentile(delays, 50), " ms", target{})
	card.score("write to output: 99th percentile", percentile(delays, 99), " ms", under(50))
	return l.check(dir)
}

// reloadDelay times a new flow from the save of the config to its first output, while the log grows.
func reloadDelay(b *bench, dir folder, card *scorecard) error {
	const saves = 5
	progress("reload")
	l, err := b.startLive(dir)
	if err != nil {
		return err
	}
	defer l.stop()
	var slowest float64
	for _, added := range matching("", slices.Repeat([]string{`event \d+`}, saves)...).flows {
		l.config.flows = append(l.config.flows, added)
		saved := time.Now()
		if err := l.config.save(dir); err != nil {
			return err
		}
		err := l.await("the new flow", 5*time.Millisecond, func() (bool, error) {
			return sizeOf(dir.output(added.name)) > 0, l.write()
		})
		if err != nil {
			return err
		}
		slowest = max(slowest, millisSince(saved))
	}
	card.score(fmt.Sprintf("saved config to the new flow's output: slowest of %d", saves), slowest, " ms", under(1000))
	return l.check(dir)
}

func millisSince(t time.Time) float64 { return time.Since(t).Seconds() * 1000 }
