package server

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// patience is how long anything may take on a slow and busy machine.
const patience = 3 * time.Minute

// Process is a program that runs until it is stopped, or its test ends.
type Process struct {
	t      testing.TB
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Start starts cmd with its output in a log, whose end is shown if the test fails.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, log: filepath.Join(t.TempDir(), "log"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_, _ = cmd.Wait(), log.Close() // tests ask the process's state, not its error
		close(p.exited)
	}()
	t.Cleanup(func() {
		if p.Kill(); t.Failed() {
			text := p.Log()
			t.Logf("the end of the output of %s:\n%s", filepath.Base(cmd.Path), text[max(0, len(text)-4000):])
		}
	})
	return p
}

// Log returns all that it has printed.
func (p *Process) Log() string {
	data, _ := os.ReadFile(p.log) // it exists while the test runs
	return string(data)
}

// Stop ends it and its children with SIGTERM, and returns its exit status.
func (p *Process) Stop() int { return p.end(syscall.SIGTERM) }

// Kill ends it and its children at once.
func (p *Process) Kill() { p.end(syscall.SIGKILL) }

func (p *Process) end(signal syscall.Signal) int {
	select {
	case <-p.exited:
	default:
		_ = syscall.Kill(-p.cmd.Process.Pid, signal) // it may just have ended
		select {
		case <-p.exited:
		case <-time.After(patience):
			p.t.Errorf("%s does not end", p.cmd.Path)
			return -1
		}
	}
	return p.cmd.ProcessState.ExitCode()
}

// Await waits until done, and fails at once if the process ends first.
func (p *Process) Await(what string, done func() bool) {
	p.t.Helper()
	for deadline := time.After(patience); !done(); {
		select {
		case <-p.exited:
			p.t.Fatalf("%s ended before %s", filepath.Base(p.cmd.Path), what)
		case <-deadline:
			p.t.Fatalf("gave up waiting for %s", what)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// AwaitPort waits until something listens on a loopback port.
func (p *Process) AwaitPort(port int) {
	p.t.Helper()
	p.Await("port "+strconv.Itoa(port), func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port))
		return err == nil && conn.Close() == nil
	})
}

// FreePort returns a loopback port that nothing uses.
func FreePort(t testing.TB) int {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := l.Addr().(*net.TCPAddr).Port
	if err := l.Close(); err != nil {
		t.Fatal(err)
	}
	return port
}
