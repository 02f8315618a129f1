package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func testCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "test CONFIG",
		Short: "Run a config's own tests, without touching a source or a sink",
		Long: `Run the tests in a config. Each takes some lines through the real flows, and says
what some of them must give. No source is read, no sink written, no state kept.

  tests:
    - name: only errors are kept
      lines: ['INFO fine', 'ERROR disk full']
      expect:
        errors: [{level: ERROR, text: disk full}]
        errors.dropped: ['INFO fine']`,
		Example: "  sluice test sluice.yaml",
		Args:    oneConfig,
		RunE: func(cmd *cobra.Command, args []string) error {
			newLog(false)
			p, err := load(args[0])
			if err != nil {
				return err
			}
			results, err := p.Test(cmd.Context())
			if err != nil {
				return err
			} else if len(results) == 0 {
				return fmt.Errorf("%s has no `tests`", args[0])
			}
			failed := 0
			for _, r := range results {
				if r.Diff == "" {
					fmt.Println("ok  ", r.Name)
					continue
				}
				failed++
				fmt.Printf("FAIL %s (%s)\n", r.Name, r.Place)
				for line := range strings.Lines(r.Diff) {
					fmt.Print("     ", line)
				}
			}
			if fmt.Printf("%d passed, %d failed\n", len(results)-failed, failed); failed > 0 {
				return exit{status: exitUnfinished}
			}
			return nil
		},
	}
}
