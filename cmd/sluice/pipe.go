package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"sluice/component"
	"sluice/pipeline"
)

func pipeCommand() *cobra.Command {
	o := pipeline.PipeOptions{In: os.Stdin, Out: os.Stdout, Settings: map[string]string{}}
	var failed string
	var quiet bool
	cmd := &cobra.Command{
		Use:   "pipe [FILE...] [steps]",
		Short: "Take files or standard input through steps, to standard output",
		Long: `Take files or standard input through steps, to standard output. Nothing is
remembered. Files that end in .gz or .zst are unpacked.

Each step is a flag, and they apply in the order given. A step's value is its
main option, or a map of its options as in a config.

Exit status: 0 done, 1 could not finish, 2 bad usage, 3 some records failed and
no --failed file took them.`,
		Example: `  sluice pipe app.log --match ' ERROR ' --exclude 'healthz'
  sluice pipe access.log.gz --grok '%{COMBINEDAPACHELOG}' \
      --sql 'SELECT clientip, request FROM FLOWFILE WHERE response >= 500' --format csv
  sluice pipe audit.log --json --where 'result = 0' --set 'who=${reqUser}' --failed bad.json
  sluice pipe audit.log --json --time '{field: evtTime, timezone: Europe/Berlin}' --set 'utc=${_time}'`,
		RunE: func(_ *cobra.Command, files []string) error {
			o.Files = files
			return pipe(o, failed, quiet)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	for _, typ := range pipeline.Builtin().Steps {
		stepFlag(flags, typ, &o.Steps)
	}
	for _, setting := range pipeline.PipeSettings() {
		usage := setting.Help
		if len(setting.Choices) > 0 {
			usage = "One of " + strings.Join(setting.Choices, ", ") + ". " + usage
		}
		set := func(value string) error {
			o.Settings[setting.Name] = value
			return nil
		}
		if setting.IsSwitch() {
			flags.BoolFunc(setting.Flag(), usage, set)
		} else {
			flags.Func(setting.Flag(), usage, set)
		}
	}
	flags.StringArrayVar(&o.Patterns, "patterns", nil, "A grok dictionary of your own: the `path` of a file or a folder.")
	flags.StringVar(&failed, "failed", "", "Write failed records and their reasons to this `file`, as JSON lines.")
	flags.BoolVarP(&quiet, "quiet", "q", false, "Show no progress and no summary.")
	return cmd
}

// stepValue is the flag of one kind of step. They all append to one list, which keeps their order.
type stepValue struct {
	name, main string
	steps      *[]pipeline.Step
}

const noValue = "{}"

func (v stepValue) String() string { return "" }
func (v stepValue) Type() string   { return v.main }

func (v stepValue) Set(value string) error {
	if value == noValue && v.main == "" {
		value = ""
	}
	*v.steps = append(*v.steps, pipeline.Step{Name: v.name, Value: value})
	return nil
}

func stepFlag(flags *pflag.FlagSet, typ component.Type[component.StepOptions], steps *[]pipeline.Step) {
	main := pipeline.MainOption(typ)
	flag := flags.VarPF(stepValue{typ.Name, main, steps}, typ.Name, "", typ.Summary)
	if main == "" {
		flag.NoOptDefVal = noValue
	}
}

func pipe(o pipeline.PipeOptions, failed string, quiet bool) (err error) {
	size, err := checkInputs(o.Files, failed)
	if err != nil {
		return err
	}
	if failed != "" {
		f := &lazyFile{path: failed}
		defer func() { err = errors.Join(err, unfinished(f.close(err == nil))) }()
		o.Failed = f
	}
	var stderr io.Writer = os.Stderr
	finish := func() {}
	// A bar would be torn by records that go to the same terminal.
	if !quiet && term.IsTerminal(int(os.Stderr.Fd())) && !term.IsTerminal(int(os.Stdout.Fd())) {
		o.Progress, stderr, finish = showProgress(size)
	}
	o.Log = newLogTo(stderr, false)

	// SIGINT and SIGPIPE keep their usual effect: the process ends without a word.
	start := time.Now()
	summary, err := pipeline.Pipe(context.Background(), o)
	finish()
	if quiet {
		summary.Flows = nil
	}
	printSummary(summary, time.Since(start))
	if err == nil && summary.DeadLetters > 0 && failed == "" {
		return exit{exitFailed, fmt.Errorf("%s failed; keep them with --failed FILE", count(summary.DeadLetters, "record"))}
	}
	return unfinished(err)
}

// checkInputs returns the size of the inputs, or 0 if it is unknown, and refuses
// an output that is one of them.
func checkInputs(files []string, failed string) (size int64, err error) {
	stdout, _ := os.Stdout.Stat() // what cannot be seen is no input
	failedFile, _ := os.Stat(failed)
	known := true
	if len(files) == 0 {
		files = []string{"-"}
	}
	for _, name := range files {
		info, err := os.Stat(name)
		if name == "-" {
			info, err = os.Stdin.Stat()
		}
		switch {
		case err != nil && strings.HasPrefix(name, "{"):
			return 0, fmt.Errorf("%q is no file; a step with no main option takes its options after =, as in --json='%[1]s'", name)
		case err != nil || !info.Mode().IsRegular():
			known = false
		case os.SameFile(info, stdout) || os.SameFile(info, failedFile):
			return 0, fmt.Errorf("%s is both an input and an output", name)
		default:
			size += info.Size()
		}
	}
	if !known {
		return 0, nil
	}
	return size, nil
}

// lazyFile is created at its first write, or else at the end of a good run: a
// mistyped command must not empty the failures of the last one.
type lazyFile struct {
	path string
	file *os.File
}

func (f *lazyFile) Write(p []byte) (n int, err error) {
	if f.file == nil {
		if f.file, err = os.Create(f.path); err != nil {
			return 0, err
		}
	}
	return f.file.Write(p)
}

func (f *lazyFile) close(goodRun bool) error {
	if f.file == nil && !goodRun {
		return nil
	}
	if _, err := f.Write(nil); err != nil {
		return err
	}
	return f.file.Close()
}
