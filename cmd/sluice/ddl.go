package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"sluice/internal/secure"
)

func ddlCommand() *cobra.Command {
	var table string
	cmd := &cobra.Command{
		Use:   "ddl CONFIG SINK",
		Short: "Print the CREATE EXTERNAL TABLE of a Parquet sink, for Hive or Spark",
		Example: `  sluice ddl sluice.yaml archive
  sluice ddl sluice.yaml archive --table logs.web > web.sql`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			newLog(false)
			p, err := load(args[0])
			if err != nil {
				return err
			}
			ddl, err := p.DDL(cmd.Context(), args[1], table)
			fmt.Print(ddl)
			return unfinished(secure.Explain(err))
		},
	}
	cmd.Flags().StringVar(&table, "table", "", "the table's `name`, or database.name; by default the sink's")
	return cmd
}
