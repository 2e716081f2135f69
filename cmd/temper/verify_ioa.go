package main

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/tool/ioa"
	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/report"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
)

// The caller kills verify-ioa after 30 seconds.
const ioaTimeout = 25 * time.Second

func init() { register(verifyIOACommand) }

func verifyIOACommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify-ioa",
		Short: "Verify one spec from standard input, for the Rust temper's server",
		Long: `Verify-ioa reads one spec from standard input and writes one line of JSON, as "temper serve --verify-subprocess"
expects. It checks the entity alone, runs no lints and reads no temper.toml.

Exit codes: 0 everything is proved, 1 anything else, with the findings on standard error, 2 could not run.`,
		Args: cobra.NoArgs,
	}
	budget := addBudgetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := budget.options(project.Budgets{Timeout: ioaTimeout})
		if err != nil {
			return err
		}
		if options.EntityOnly = true; options.Z3 == "" {
			options.Z3 = findZ3()
		}
		source, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), spec.MaxFileSize+1))
		if err != nil {
			return err
		}
		set := spec.LoadSources(map[string][]byte{"stdin.ioa.toml": source})
		r, err := verify.Run(cmd.Context(), set, options)
		if err != nil {
			return err
		}
		result := ioa.NewResult(r)
		if err := json.MarshalEncode(jsontext.NewEncoder(cmd.OutOrStdout(), jsontext.AllowInvalidUTF8(true)), result, json.Deterministic(true)); err != nil || result.AllPassed {
			return err
		}
		// On a failure the caller shows standard error and ignores standard output.
		if err := report.Write(cmd.ErrOrStderr(), report.Text, r, report.Options{Sources: set.Sources}); err != nil {
			return err
		}
		return exitFound
	}
	return cmd
}

// findZ3 finds Z3 for a caller that passes no PATH. It returns "" if there is none.
func findZ3() string {
	for _, name := range []string{"z3", "/usr/local/bin/z3", "/usr/bin/z3", "/opt/homebrew/bin/z3", "/opt/local/bin/z3"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}
