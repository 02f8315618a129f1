// Command sluice collects, parses, reduces and delivers logs.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"sluice/pipeline"
)

// Exit statuses.
const (
	exitUnfinished = 1
	exitUsage      = 2
	exitFailed     = 3 // pipe finished, but some records failed and nothing took them
)

func main() { os.Exit(execute()) }

func execute() int {
	root := &cobra.Command{
		Use:   "sluice",
		Short: "Collect, parse, reduce and deliver logs, and lose none",
		Example: `  sluice pipe access.log --grok '%{COMBINEDAPACHELOG}' --where 'response >= 500'
  sluice check sluice.yaml
  sluice run sluice.yaml`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(pipeCommand(), runCommand(), checkCommand(), testCommand(), stateCommand(), ddlCommand(), agentCommand(), convertCommand())
	cmd, err := root.ExecuteC()

	var problems pipeline.Problems
	var failure exit
	switch {
	case err == nil:
		return 0
	case errors.As(err, &problems):
		fmt.Fprintln(os.Stderr, problems.Error())
		return exitUsage
	case errors.As(err, &failure):
		if failure.error != nil {
			fmt.Fprintln(os.Stderr, "sluice:", failure.error)
		}
		return failure.status
	default:
		fmt.Fprintf(os.Stderr, "sluice: %v\nSee '%s --help'.\n", err, cmd.CommandPath())
		return exitUsage
	}
}

// exit is an error from a command's work. Any other error is one of usage.
type exit struct {
	status int
	error
}

func (e exit) Unwrap() error { return e.error }

func unfinished(err error) error {
	if err == nil {
		return nil
	}
	return exit{exitUnfinished, err}
}

// untilSignal ends at the first SIGINT or SIGTERM. A second ends the process.
func untilSignal() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// oneConfig is the check of a command whose one argument is a config file.
func oneConfig(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("give one config file, not %d arguments", len(args))
	}
	return nil
}
