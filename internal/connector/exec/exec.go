// Package exec is the source that reads a command's output.
package exec

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"

	"sluice/component"
	"sluice/internal/codec"
	"sluice/internal/vfs"
	"sluice/record"
)

// SourceType is the exec source.
var SourceType = component.Type[component.SourceOptions]{
	Name:    "exec",
	Summary: "Run a command and read its standard output.",
	Options: func() component.SourceOptions { return &Options{Restart: "always", Framing: codec.DefaultFraming()} },
}

// Options is the options of the exec source.
type Options struct {
	Command []string `option:"command,required" help:"The program and its arguments: a list, or one line that is split at spaces outside quotes."`
	Shell   bool     `option:"shell" help:"Give the one line to /bin/sh, so that pipes, variables and wildcards work."`
	Restart string   `option:"restart" choices:"always,on_failure,never" help:"When to run the command again after it ends."`
	codec.Framing
}

// stopWait is how long a command has to end after SIGTERM.
const stopWait = 2 * time.Second

// Build implements component.SourceOptions.
func (o *Options) Build(env component.Env) (component.Source, error) {
	framer, framingErr := o.Framing.Build(env)
	argv, err := o.argv()
	return &source{argv, o.Restart, env.Dir, framer}, errors.Join(framingErr, component.InOption(err, "command"))
}

func (o *Options) argv() ([]string, error) {
	switch {
	case o.Shell && len(o.Command) > 1:
		return nil, errors.New("with `shell: true` the command is one line, not a list")
	case o.Shell:
		return []string{"/bin/sh", "-c", o.Command[0]}, nil
	case len(o.Command) > 1:
		return o.Command, nil
	}
	argv, err := shellquote.Split(o.Command[0])
	if err == nil && len(argv) == 0 {
		err = errors.New("the command is empty")
	}
	for _, word := range argv {
		if strings.Trim(word, "|&;<>12") == "" && strings.ContainsAny(word, "|&;<>") {
			return nil, fmt.Errorf("%s needs a shell: set `shell: true`, or give the command as a list if it is an argument", word)
		}
	}
	return argv, err
}

type source struct {
	argv    []string
	restart string
	dir     string
	framer  *codec.Framer
}

func (*source) Shape() component.Shape { return component.LineShape() }

// Run asks for a restart by returning an error: the engine does the backing off.
func (s *source) Run(ctx context.Context, in component.Intake) error {
	err := s.runOnce(ctx, in)
	switch {
	case in.Once():
		return err
	case s.restart == "never" && err != nil && ctx.Err() == nil:
		in.Log().Error("the command failed, and is not started again", "error", err)
		return nil
	case s.restart == "always" && err == nil:
		return fmt.Errorf("%s ended", s.argv[0])
	}
	return err
}

func (s *source) runOnce(ctx context.Context, in component.Intake) error {
	// With pipes of our own, all that was written is read, however early the command ends.
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer vfs.Release(stdout)
	stderr, stderrEnd := io.Pipe()
	defer vfs.Release(stderrEnd)
	go logLines(stderr, in)

	cmd := exec.CommandContext(ctx, s.argv[0], s.argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.dir, stdoutEnd, stderrEnd, stopWait
	cmd.SysProcAttr = ownGroup()
	cmd.Cancel = func() error {
		time.AfterFunc(stopWait, func() { _ = stdout.SetReadDeadline(time.Now()) }) // it may be closed by then
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
	err = cmd.Start()
	vfs.Release(stdoutEnd)
	if err != nil {
		return err
	}
	// What the command has written exists nowhere else, so a stop still takes it.
	readErr := s.framer.Stream(context.WithoutCancel(ctx), stdout, record.Origin{}, in)
	if err := cmd.Wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("%s: %w", s.argv[0], err)
	}
	return readErr
}

func logLines(r io.Reader, in component.Intake) {
	for lines := bufio.NewReader(r); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		in.Log().Warn("the command says", "stderr", string(line))
	}
}
