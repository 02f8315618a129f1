package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"sluice/internal/compat/flume"
	"sluice/internal/compat/morphline"
	"sluice/internal/config"
)

func convertCommand() *cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{
		Use:   "convert FILE",
		Short: "Print a Flume or Morphlines file as a native config",
		Long: `Print a Flume agent or a morphline as native YAML that behaves the same.
Nothing but the file is read. A password becomes ${env:NAME}, and a warning names the variable.`,
		Example: `  sluice convert flume.conf -n edge > edge.yaml
  sluice convert morphline.conf -n parse_logs`,
		Args: oneConfig,
		RunE: func(_ *cobra.Command, args []string) error {
			converted, warnings, err := convert(args[0], f)
			if printWarnings(warnings); err != nil {
				return err
			}
			_, err = os.Stdout.Write(converted)
			return unfinished(err)
		},
	}
	f.add(cmd.Flags())
	cmd.Flags().Lookup("name").Usage = "the `name` of the agent, or the id of the morphline"
	return cmd
}

func convert(file string, f agentFlags) (converted []byte, warnings config.Problems, err error) {
	text, problems := config.ReadFile(file)
	switch {
	case problems != nil:
		return nil, nil, problems
	case morphline.Is(text):
		return morphline.Convert(file, text, f.name)
	case !flume.Recognize(text):
		return nil, nil, config.Problems{{File: file,
			Message: "this is neither a Flume file, with keys such as NAME.sources, nor a Morphlines file, with a list called morphlines"}}
	}
	agent, problems := flume.Translate(file, text, flume.Options{Agent: f.name, Properties: f.properties(), Printing: true})
	if agent == nil {
		return nil, nil, problems
	} else if problems != nil {
		return nil, nil, slices.Concat(problems, agent.Warnings.AsWarnings())
	}
	converted, err = agent.YAML()
	return converted, agent.Warnings, unfinished(err)
}
