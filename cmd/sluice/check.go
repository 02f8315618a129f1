package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "check CONFIG",
		Short:   "Find every mistake in a config, without running it",
		Example: "  sluice check sluice.yaml",
		Args:    oneConfig,
		RunE: func(_ *cobra.Command, args []string) error {
			p, err := load(args[0])
			if err != nil {
				return err
			}
			sources, flows, sinks := p.Size()
			fmt.Printf("%s is fine: %s, %s, %s\n", args[0], count(sources, "source"), count(flows, "flow"), count(sinks, "sink"))
			return nil
		},
	}
}
