package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/spec"
)

func init() { register(verifyCommand) }

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Prove what the specs claim, or show the requests that break it",
		Long: `Verify checks every rule for any number of records, and for all counter values and parameters.

Exit codes: 0 everything is proved, 1 an error was found, 2 could not run, 3 something is undecided.`,
		Example: `  temper verify --specs-dir specs
  temper verify --format html --output report.html
  temper verify --baseline temper-baseline.json --update-baseline`,
		Args: noArguments,
	}
	flags, budget := addCheckFlags(cmd), addBudgetFlags(cmd)
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "list each check, with the lemmas that its proof needed")
	certificateDir := cmd.Flags().String("certificate", "", "write an SMT-LIB file to this `directory` for each check that needed lemmas")
	var delivery project.Delivery
	choiceFlag(cmd, &delivery, "delivery", "async verifies every reaction as asynchronous, as the Rust temper's server runs it (default declared)",
		project.Declared, project.Async)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return flags.run(cmd, func(ctx context.Context, set *spec.Set, config *project.Config) (*finding.Report, error) {
			options, err := budget.options(config.Budgets)
			if err != nil {
				return nil, err
			}
			config.Delivery = cmp.Or(delivery, config.Delivery)
			defer runtime.KeepAlive(tuneCollector(options.MaxMemory))
			status := startProgress()
			defer status.clear()
			options.Progress = status.showSearch
			if *certificateDir == "" {
				return project.Verify(ctx, set, config, options)
			}
			if err := os.MkdirAll(*certificateDir, 0o777); err != nil {
				return nil, fmt.Errorf("--certificate: %w", err)
			}
			var certificates certificateSet
			options.Certificate = certificates.add
			r, err := project.Verify(ctx, set, config, options)
			if r == nil {
				return nil, err
			}
			return r, errors.Join(err, certificates.writeFiles(*certificateDir))
		})
	}
	return cmd
}
