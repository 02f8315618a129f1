package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice/pipeline"
)

func runCommand() *cobra.Command {
	var o pipeline.Options
	cmd := &cobra.Command{
		Use:   "run CONFIG",
		Short: "Run a pipeline",
		Long: `Run a pipeline until SIGTERM or SIGINT. It goes on where the last run ended.
Saving the config, or SIGHUP, reloads it.`,
		Example: `  sluice run sluice.yaml
  sluice run sluice.yaml --once
  sluice run /etc/sluice/web.yaml --data-dir /var/lib/sluice/web`,
		Args: oneConfig,
		RunE: func(_ *cobra.Command, args []string) error {
			return run(args[0], o, func(context.Context, pipeline.Options) (*pipeline.Pipeline, error) { return load(args[0]) })
		},
	}
	cmd.Flags().BoolVar(&o.Once, "once", false, "read what is there, deliver it, and exit")
	dataDirFlag(cmd.Flags(), &o)
	return cmd
}

func dataDirFlag(flags *pflag.FlagSet, o *pipeline.Options) {
	flags.StringVar(&o.DataDir, "data-dir", "", "the `folder` that holds the state (default .sluice/<config name> beside the config)")
}

func run(config string, o pipeline.Options, prepare func(context.Context, pipeline.Options) (*pipeline.Pipeline, error)) error {
	ctx, stop := untilSignal()
	defer stop()
	o.Reload, o.Log = hangups(), newLog(!o.Once)
	// A closed stdout is then an outage of that sink, not the end of the others.
	signal.Ignore(syscall.SIGPIPE)
	p, err := prepare(ctx, o)
	if err != nil {
		return err
	}
	if !o.Once {
		o.Log.Info("starting", "config", config, "pid", os.Getpid())
	}
	start := time.Now()
	summary, err := p.Run(ctx, o)
	printSummary(summary, time.Since(start))
	if summary.DeadLetters > 0 {
		fmt.Fprintf(os.Stderr, "%s kept as dead letters; see: sluice state %s\n", count(summary.DeadLetters, "failed record"), stateArgs(config, p, o))
	}
	return unfinished(withArgs(err, config, p, o))
}

// hangups turns each burst of SIGHUP into a request to reload.
func hangups() <-chan struct{} {
	signals, reloads := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(signals, syscall.SIGHUP)
	go func() {
		for range signals {
			reloads <- struct{}{}
		}
	}()
	return reloads
}

func load(config string) (*pipeline.Pipeline, error) {
	return warned(pipeline.Load(config, pipeline.Builtin()))
}

// warned prints the warnings of a config that has just been loaded.
func warned(p *pipeline.Pipeline, err error) (*pipeline.Pipeline, error) {
	if err != nil {
		return nil, err
	}
	printWarnings(p.Warnings())
	return p, nil
}

func printWarnings(warnings pipeline.Problems) {
	for _, warning := range warnings.AsWarnings() {
		fmt.Fprintln(os.Stderr, warning)
	}
}
