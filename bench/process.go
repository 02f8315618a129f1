//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A command is a program to run in a folder.
type command struct {
	argv   []string
	stdout string // a file, if the output is wanted
	daemon bool   // it goes on running at the end of its input
}

// A process is a running command. Whoever starts one stops it.
type process struct {
	cmd     *exec.Cmd
	log     string
	started time.Time
	exited  chan struct{}
	err     error // valid once exited is closed
}

// child returns a command that cannot outlive this process.
func child(ctx context.Context, argv []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (b *bench) start(dir folder, c command) (*process, error) {
	p := &process{cmd: child(b.ctx, c.argv), log: dir.file("stderr"), exited: make(chan struct{})}
	stderr, err := openToAppend(p.log)
	if err != nil {
		return nil, err
	}
	defer stderr.Close() //nolint:errcheck // the child writes to its own copy
	stdout, err := openToAppend(cmp.Or(c.stdout, p.log))
	if err != nil {
		return nil, err
	}
	defer stdout.Close() //nolint:errcheck // likewise
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = string(dir), stdout, stderr
	// No tuning variable, start-up file or locale of the user's may sway a run.
	p.cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + string(dir), "LC_ALL=C", "TZ=UTC0"}
	p.started = time.Now()
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill() // fails only if it has gone already
	<-p.exited
}

// explain adds the process's last words to an error.
func (p *process) explain(problem error) error {
	log, err := os.ReadFile(p.log)
	return errors.Join(fmt.Errorf("%w\n%s", problem, log[max(0, len(log)-2000):]), err)
}

// sleep waits, and fails if the process ends meanwhile.
func (p *process) sleep(d time.Duration) error {
	select {
	case <-p.exited:
		return p.explain(fmt.Errorf("it ended early (%s)", p.cmd.ProcessState))
	case <-time.After(d):
		return nil
	}
}

// patience bounds a wait, so that a stuck process is an error and not a hang.
const patience = 5 * time.Minute

// await asks at each interval until done says yes or fails.
func (p *process) await(what string, interval time.Duration, done func() (bool, error)) error {
	for begin := time.Now(); time.Since(begin) < patience; {
		ok, err := done()
		if ok && err == nil {
			return nil
		}
		if err = cmp.Or(err, p.sleep(interval)); err != nil {
			return fmt.Errorf("waiting for %s: %w", what, err)
		}
	}
	return p.explain(fmt.Errorf("waited %s for %s", patience, what))
}

// awaitSize waits for a file to reach that size.
func (p *process) awaitSize(path string, size int64) error {
	return p.await("output in "+path, 2*time.Millisecond, func() (bool, error) { return sizeOf(path) >= size, nil })
}

// usage is the cost of the process so far.
func (p *process) usage() (usage, error) {
	pid := p.cmd.Process.Pid
	// The id that clock_getcpuclockid(3) gives. The times in /proc come only in steps of 10 ms.
	var cpu unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|2), &cpu); err != nil {
		return usage{}, p.explain(fmt.Errorf("cannot read its CPU time: %w", err))
	}
	peak, err := procField(fmt.Sprintf("/proc/%d/status", pid), "VmHWM")
	if err != nil {
		return usage{}, p.explain(err)
	}
	var kib int64
	_, err = fmt.Sscan(peak, &kib)
	return newUsage(time.Duration(cpu.Nano()), time.Since(p.started), kib), err
}
