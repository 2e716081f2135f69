package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/report"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
)

func init() { register(exploreCommand) }

func exploreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explore DIR...",
		Short: "Count the states of one record of each type",
		Long: `Explore counts the states of one record of each type, in which each reference finds the record of its type.
A request that would take a counter past --max-count is left out. Use it to size a model or to compare engines; it proves nothing.`,
		Example: "  temper explore specs --max-count 3 --engine symbolic",
		Args:    cobra.MinimumNArgs(1),
	}
	format, budget := formatFlag(cmd), addBudgetFlags(cmd)
	maxCount := cmd.Flags().Int64("max-count", 3, "the largest value of a counter")
	cmd.RunE = func(cmd *cobra.Command, dirs []string) error {
		if *maxCount < 0 {
			return errors.New("--max-count cannot be negative")
		}
		options, err := budget.options(project.Budgets{})
		if err != nil {
			return err
		}
		set, err := spec.LoadDirs(dirs...)
		if err != nil {
			return err
		}
		if err := requireLoaded(cmd, set, *format); err != nil {
			return err
		}
		status := startProgress()
		options.Progress = status.showSearch
		states, err := verify.Explore(cmd.Context(), set, *maxCount, options)
		status.clear()
		if err != nil {
			return err
		}
		if *format == report.JSON {
			return report.Encode(cmd.OutOrStdout(), map[string]string{"states": states.String()})
		}
		printf(cmd.OutOrStdout(), "%s states\n", states)
		return nil
	}
	return cmd
}
