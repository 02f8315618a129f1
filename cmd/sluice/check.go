package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func checkCommand() *cobra.Command {
	var connect bool
	var agent agentFlags
	cmd := &cobra.Command{
		Use:   "check CONFIG",
		Short: "Find every mistake in a config, without running it",
		Example: `  sluice check sluice.yaml
  sluice check sluice.yaml --connect`,
		Args: oneConfig,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			newLog(false)
			p, err := warned(agent.load(args[0]))
			if err != nil {
				return err
			}
			sources, flows, sinks := p.Size()
			fmt.Printf("%s is fine: %s, %s, %s\n", args[0], count(sources, "source"), count(flows, "flow"), count(sinks, "sink"))
			if !connect {
				return nil
			}
			for _, r := range p.Connect(cmd.Context()) {
				switch {
				case r.Doubt != nil:
					fmt.Printf("?    %s: %v\n", r.Subject, r.Doubt)
				case r.Err == nil:
					fmt.Printf("ok   %s\n", r.Subject)
				default:
					fmt.Printf("FAIL %s: %v\n", r.Subject, r.Err)
					err = exit{status: exitUnfinished}
				}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&connect, "connect", false, "also try each server, and explain a failure; no record is sent")
	agent.add(cmd.Flags())
	return cmd
}
