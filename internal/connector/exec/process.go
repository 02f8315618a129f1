package exec

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"sluice/internal/vfs"
)

// stopWait is how long a command has to end after SIGTERM.
const stopWait = 2 * time.Second

// process is a running command and all that it has started, as one process group.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr pipe

	mu     sync.Mutex
	reaped bool // the group's number may be another's by now
}

// start gives the command pipes of our own, so that all it wrote is read, however early it ends.
func start(argv []string, dir string) (*process, error) {
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer vfs.Release(stdoutEnd)
	stderr, stderrEnd, err := os.Pipe()
	if err != nil {
		vfs.Release(stdout)
		return nil, err
	}
	defer vfs.Release(stderrEnd)
	p := &process{cmd: exec.Command(argv[0], argv[1:]...), stdout: pipe{stdout}, stderr: pipe{stderr}}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = dir, stdoutEnd, stderrEnd, ownGroup()
	if err := p.cmd.Start(); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// stop asks the group to end, and later makes it.
func (p *process) stop() {
	p.signal(syscall.SIGTERM)
	time.AfterFunc(stopWait, p.kill)
}

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	p.stdout.end()
	p.stderr.end()
}

func (p *process) signal(sig syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.reaped {
		_ = syscall.Kill(-p.cmd.Process.Pid, sig) // it may have ended already
	}
}

// wait waits for the command, and ends what it left running, which would pile up with each restart.
func (p *process) wait() error {
	err := p.cmd.Wait()
	p.kill()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reaped = true
	return err
}

func (p *process) close() {
	vfs.Release(p.stdout.file)
	vfs.Release(p.stderr.file)
}

// pipe is output that we can stop waiting for: a daemon that left the group may hold it open for ever.
type pipe struct{ file *os.File }

// end makes what the pipe holds by now the last that is read.
func (p pipe) end() {
	_ = p.file.SetReadDeadline(time.Now()) // it may be closed by now
}

func (p pipe) Read(buf []byte) (int, error) {
	n, err := p.file.Read(buf)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	// Past its deadline a file gives nothing, even if bytes are waiting.
	if conn, err := p.file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buf) }) // on any error, n stays below 1
	}
	if n < len(buf) {
		return max(n, 0), io.EOF
	}
	return n, nil
}
