//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

func oneIdleFile(b *bench, dir folder, card *scorecard) error {
	u, err := b.idleOn(dir, 1)
	if err != nil {
		return err
	}
	card.score("one idle file: CPU", 100*u.CPU/u.Wall, "% of a core", target{})
	card.score("one idle file: peak memory", u.Peak, " MB", under(25))
	return nil
}

func manyIdleFiles(b *bench, dir folder, card *scorecard) error {
	u, err := b.idleOn(dir, 10_000)
	if err != nil {
		return err
	}
	card.score("10,000 idle files: CPU", 100*u.CPU/u.Wall, "% of a core", under(1))
	card.score("10,000 idle files: peak memory", u.Peak, " MB", under(100))
	return nil
}

// idleOn tails that many files. Its times are for a spell after all have been read; its peak is since the start.
func (b *bench) idleOn(dir folder, files int) (u usage, err error) {
	progress("idle: tailing %d", files)
	logs, out := dir.file("logs"), dir.output(relay.flows[0].name)
	if err := os.Mkdir(logs, 0o755); err != nil {
		return u, err
	}
	var size int64
	write := func(i int) error {
		line := fmt.Sprintf("service %d reports at byte %d", i, size)
		size += int64(len(line)) + 1
		return appendLine(filepath.Join(logs, fmt.Sprintf("service-%d.log", i)), line)
	}
	for i := range files {
		if err := write(i); err != nil {
			return u, err
		}
	}
	p, err := b.startDaemon(dir, newSluiceConfig(dir, filepath.Join(logs, "*.log"), relay.flows))
	if err != nil {
		return u, err
	}
	defer p.stop()
	if err := p.awaitSize(out, size); err != nil {
		return u, err
	}
	var marks [2]usage
	for i, spell := range []time.Duration{2 * time.Second, b.idle} { // the first lets it finish its commits
		if err := p.sleep(spell); err != nil {
			return u, err
		}
		if marks[i], err = p.usage(); err != nil {
			return u, err
		}
	}
	// Doing nothing counts only if it was still watching.
	if err := write(files / 2); err != nil {
		return u, err
	}
	return usage{marks[1].CPU - marks[0].CPU, marks[1].Wall - marks[0].Wall, marks[1].Peak}, p.awaitSize(out, size)
}
