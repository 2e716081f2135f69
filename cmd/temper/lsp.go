package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/tool/lsp"
)

func init() { register(lspCommand) }

func lspCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Serve an editor on standard input and output",
		Long: `Lsp is a language server for *.ioa.toml files. It lints on each change and verifies on each save.

The budgets are those of one verification.`,
		Args: cobra.NoArgs,
	}
	budget := addBudgetFlags(cmd)
	cmd.Flags().Bool("stdio", true, "has no effect; some editors pass it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		err := lsp.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), lsp.Options{Version: version(), Verify: budget.options})
		if errors.Is(err, lsp.ErrNoShutdown) {
			cmd.PrintErrln("temper:", err)
			return exitFound // as the protocol asks
		}
		return err
	}
	return cmd
}
