package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"sluice/pipeline"
)

// stateFlags is what the state commands share.
type stateFlags struct {
	pipeline.Options
	pipeline.Letters
	agentFlags
	source, step, to string
	letters          bool
}

func stateCommand() *cobra.Command {
	f := new(stateFlags)
	root := f.command("state CONFIG", "Show or settle positions, backlog and dead letters", f.show)
	root.Long = `Show how far each source has read, what waits for each sink, and the dead letters.
Showing works while the pipeline runs; replay, move and drop need it stopped.`
	root.Example = `  sluice state sluice.yaml
  sluice state dead-letters sluice.yaml --flow requests | head
  sluice state replay sluice.yaml --flow requests
  sluice state move sluice.yaml --source web --to frontend
  sluice state drop sluice.yaml --sink old_archive`
	dataDirFlag(root.PersistentFlags(), &f.Options)
	f.add(root.PersistentFlags())

	show := f.command("show CONFIG", "Show positions, backlog and dead letters", f.show)
	list := f.command("dead-letters CONFIG", "Print dead letters, as JSON lines", f.list)
	replay := f.command("replay CONFIG", "Take dead letters through only the flow or sink that failed them", f.replay)
	move := f.command("move CONFIG", "Give a renamed source its positions, or a renamed sink its backlog", f.move)
	drop := f.command("drop CONFIG", "Give up a source's positions, a sink's backlog, a step's state, or dead letters", f.drop)
	for _, cmd := range []*cobra.Command{list, replay, drop} {
		cmd.Flags().StringVar(&f.Flow, "flow", "", "only the dead letters of the flow with this `name`")
	}
	for _, cmd := range []*cobra.Command{list, replay} {
		cmd.Flags().StringVar(&f.Sink, "sink", "", "only the dead letters of the sink with this `name`")
	}
	for _, cmd := range []*cobra.Command{move, drop} {
		cmd.Flags().StringVar(&f.source, "source", "", "the `name` under which the positions are stored")
		cmd.Flags().StringVar(&f.Sink, "sink", "", "the `name` under which the backlog is stored")
		cmd.MarkFlagsMutuallyExclusive("source", "sink")
	}
	replay.Flags().StringVar(&f.to, "to", "", "the new `name` of that flow or sink")
	move.Flags().StringVar(&f.to, "to", "", "its `name` in the config now")
	move.MarkFlagsOneRequired("source", "sink")
	move.MarkFlagsOneRequired("to")
	drop.Flags().BoolVar(&f.letters, "dead-letters", false, "drop dead letters: all, or those of --flow or --sink")
	drop.Flags().StringVar(&f.step, "step", "", "the `key` of a step's state, as an error gave it")
	drop.MarkFlagsOneRequired("source", "sink", "step", "dead-letters")
	drop.MarkFlagsMutuallyExclusive("source", "step", "dead-letters")
	drop.MarkFlagsMutuallyExclusive("sink", "step")
	root.AddCommand(show, list, replay, move, drop)
	return root
}

func (f *stateFlags) command(use, short string, do func(config string, p *pipeline.Pipeline) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: oneConfig,
		RunE: func(_ *cobra.Command, args []string) error {
			p, err := f.load(args[0])
			if err != nil {
				return err
			}
			f.Log = newLog(false)
			return do(args[0], p)
		},
	}
}

// stateArgs returns what follows `sluice state` for the same config and state.
func stateArgs(config string, p *pipeline.Pipeline, o pipeline.Options) string {
	args := []string{config}
	if name := p.AgentName(); name != "" {
		args = append(args, "-n", name)
	}
	if o.DataDir != "" {
		args = append(args, "--data-dir", o.DataDir)
	}
	return shellquote.Join(args...)
}

// withArgs makes the commands that an error suggests ready to paste.
func withArgs(err error, config string, p *pipeline.Pipeline, o pipeline.Options) error {
	if err == nil || !strings.Contains(err.Error(), " CONFIG ") {
		return err
	}
	return errors.New(strings.ReplaceAll(err.Error(), " CONFIG ", " "+stateArgs(config, p, o)+" "))
}

func (f *stateFlags) show(config string, p *pipeline.Pipeline) error {
	status, err := p.Status(f.Options)
	if err != nil {
		return unfinished(err)
	}
	for _, s := range status.Sources {
		fmt.Printf("source %s\n", s.Name)
		for _, position := range s.Positions {
			fmt.Printf("  %s\n", position)
		}
	}
	for _, s := range status.Sinks {
		fmt.Printf("sink %s\n  backlog: %s\n", s.Name, size(s.Backlog))
		if s.Damaged > 0 {
			fmt.Printf("  damaged and set aside: %s\n", size(s.Damaged))
		}
	}
	var letters int64
	for _, group := range status.DeadLetters {
		letters += group.Count
	}
	fmt.Printf("dead letters: %d\n", letters)
	for _, group := range status.DeadLetters {
		fmt.Printf("  %d in %s, such as %s\n", group.Count, group.Where, group.Reason)
	}
	for _, orphan := range status.Orphans {
		fmt.Printf("\n%v\n", withArgs(orphan, config, p, f.Options))
	}
	return nil
}

func (f *stateFlags) list(_ string, p *pipeline.Pipeline) error {
	out := bufio.NewWriter(os.Stdout)
	return unfinished(errors.Join(p.WriteLetters(f.Options, f.Letters, out), out.Flush()))
}

func (f *stateFlags) replay(config string, p *pipeline.Pipeline) error {
	if f.to != "" && (f.Flow == "") == (f.Sink == "") {
		return errors.New("--to needs one of --flow and --sink, with the old name")
	}
	ctx, stop := untilSignal()
	defer stop()
	start := time.Now()
	summary, err := p.Replay(ctx, f.Options, f.Letters, f.to)
	printSummary(summary, time.Since(start))
	if len(summary.Flows) > 0 {
		fmt.Fprintf(os.Stderr, "replayed %s; %d failed again\n", count(summary.Replayed, "dead letter"), summary.DeadLetters)
	}
	return unfinished(withArgs(err, config, p, f.Options))
}

func (f *stateFlags) move(_ string, p *pipeline.Pipeline) error {
	if f.to == "" {
		return errors.New("--to is empty")
	}
	return f.settle(p, "moved")
}

func (f *stateFlags) drop(_ string, p *pipeline.Pipeline) error {
	if !f.letters && f.Flow != "" {
		return errors.New("--flow picks dead letters; add --dead-letters")
	} else if !f.letters {
		return f.settle(p, "dropped")
	}
	dropped, err := p.DropLetters(f.Options, f.Letters)
	if err == nil {
		fmt.Println("dropped", count(dropped, "dead letter"))
	}
	return unfinished(err)
}

func (f *stateFlags) settle(p *pipeline.Pipeline, done string) error {
	move, what, name := p.MoveSink, "the backlog of sink", f.Sink
	if f.source != "" {
		move, what, name = p.MoveSource, "the positions of source", f.source
	} else if f.step != "" {
		move, what, name = func(o pipeline.Options, key, _ string) error { return p.DropStep(o, key) }, "the state of step", f.step
	}
	if err := move(f.Options, name, f.to); err != nil {
		return unfinished(err)
	}
	fmt.Println(done, what, name)
	return nil
}
