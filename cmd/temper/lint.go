package main

import (
	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/tool/project"
)

func init() { register(lintCommand) }

func lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint",
		Short: "Report load errors and all else that needs no search",
		Long: `Lint loads the specs and looks for slips in guards, variables, parameters and references. It proves nothing.

Exit codes: 0 no error, 1 an error was found, 2 could not run.`,
		Example: `  temper lint --specs-dir specs
  temper lint --fail-on warning --format github`,
		Args: noArguments,
	}
	flags := addCheckFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return flags.run(cmd, project.Lint) }
	return cmd
}
