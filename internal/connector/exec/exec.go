// Package exec is the source that reads a command's output.
package exec

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"sluice/component"
	"sluice/internal/codec"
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

// Build implements component.SourceOptions.
func (o *Options) Build(env component.Env) (component.Source, error) {
	framer, framingErr := o.Framing.Build(env)
	argv, err := o.argv()
	return &source{argv, o.Restart, env.Dir, framer}, errors.Join(framingErr, component.InOption(err, "command"))
}

var quoted = regexp.MustCompile(`\\.|'[^']*'|"(\\.|[^"\\])*"`)

func (o *Options) argv() ([]string, error) {
	switch {
	case strings.TrimSpace(strings.Join(o.Command, "")) == "":
		return nil, errors.New("the command is empty")
	case o.Shell && len(o.Command) > 1:
		return nil, errors.New("with `shell: true` the command is one line, not a list")
	case o.Shell:
		return []string{"/bin/sh", "-c", o.Command[0]}, nil
	case len(o.Command) > 1:
		return o.Command, nil
	}
	argv, err := shellquote.Split(o.Command[0])
	bare := quoted.ReplaceAllString(o.Command[0], "")
	if i := strings.IndexAny(bare, "|&;<>"); i >= 0 && err == nil {
		err = fmt.Errorf("%c needs a shell: set `shell: true`, or put it in quotes if it is part of an argument", bare[i])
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
	case ctx.Err() != nil:
		return nil //nolint:nilerr // we ended it
	case in.Once():
		return err
	case s.restart == "never" && err != nil:
		in.Log().Error("the command failed, and is not started again", "error", err)
		return nil
	case s.restart == "always" && err == nil:
		return fmt.Errorf("%s ended", s.argv[0])
	}
	return err
}

func (s *source) runOnce(ctx context.Context, in component.Intake) error {
	// The command is told of our death when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	p, err := start(s.argv, s.dir)
	if err != nil {
		return err
	}
	defer p.close()
	defer context.AfterFunc(ctx, p.stop)()
	var logging sync.WaitGroup
	logging.Go(func() { logLines(p.stderr, in.Log()) })
	defer logging.Wait()

	// What the command has written exists nowhere else, so a stop still takes it.
	readErr := s.framer.Stream(context.WithoutCancel(ctx), p.stdout, record.Origin{}, in)
	if readErr != nil {
		p.stop()
	}
	if err := p.wait(); err != nil && readErr == nil {
		return fmt.Errorf("%s: %w", s.argv[0], err)
	}
	return readErr
}

func logLines(r io.Reader, log *slog.Logger) {
	for lines := bufio.NewReader(r); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		log.Warn("the command says", "stderr", string(line))
	}
}
