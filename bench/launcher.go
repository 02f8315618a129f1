//go:build linux

package main

import (
	"context"
	"encoding/json"
	"os"
	"syscall"
	"time"
)

// The kernel starts a child's ru_maxrss at the peak of its parent, which for this
// program can be above that of the one being measured. So a command that runs to
// its end is started by a fresh copy of this program, which has touched only a few
// megabytes, and which leaves the figures in a file.
const (
	launcherArg = "-launcher"
	usageFile   = "usage.json"
)

// runToExit measures a command that ends by itself.
func (b *bench) runToExit(dir folder, c command) (u usage, err error) {
	self, err := os.Executable()
	if err != nil {
		return u, err
	}
	c.argv = append([]string{self, launcherArg}, c.argv...)
	p, err := b.start(dir, c)
	if err != nil {
		return u, err
	}
	<-p.exited
	if p.err != nil {
		return u, p.explain(p.err)
	}
	report, err := os.ReadFile(dir.file(usageFile))
	if err != nil {
		return u, err
	}
	err = json.Unmarshal(report, &u)
	return u, err
}

// launch is all that the fresh copy does.
func launch(argv []string) error {
	cmd := child(context.Background(), argv)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	begin := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	wall, state := time.Since(begin), cmd.ProcessState
	report, err := json.Marshal(newUsage(state.UserTime()+state.SystemTime(), wall, state.SysUsage().(*syscall.Rusage).Maxrss))
	if err != nil {
		return err
	}
	return os.WriteFile(usageFile, report, 0o644)
}
