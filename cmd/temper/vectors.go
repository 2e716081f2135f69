package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/internal/tool/journal"
	"github.com/temper/temper/internal/tool/vectors"
	"github.com/temper/temper/report"
	"github.com/temper/temper/verify/search"
)

func init() { register(vectorsCommand) }

func vectorsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vectors",
		Short: "Write conformance vectors for another runtime, or hold one to them",
		Long: `Vectors writes test cases that cover each block's acceptance, each guard clause at its boundary, and each reaction.

Exit codes: 0 all is covered, 1 a spec does not load, 2 could not run, 3 something is not covered.`,
		Example: `  temper vectors --specs-dir specs --output vectors.jsonl
  temper vectors run vectors.jsonl -- python3 adapter.py`,
		Args: noArguments,
	}
	cmd.AddCommand(vectorsRunCommand(), vectorsAdapterCommand())
	specs, format := addSpecFlags(cmd), formatFlag(cmd)
	output := cmd.Flags().StringP("output", "o", "", "write the vectors to this `file`, and a summary to standard output")
	protocol := cmd.Flags().Int("protocol", 0, "1 tests cascades, 2 transactions (default: 1 unless the specs need 2)")
	timeout := cmd.Flags().Duration("timeout", 0, "time for the whole run (default "+search.DefaultTimeout.String()+")")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *timeout < 0 || *protocol != 0 && !vectors.Protocol(*protocol).IsKnown() {
			return errors.New("--protocol is 1 or 2, and --timeout cannot be negative")
		}
		config, err := specs.settings()
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), cmp.Or(*timeout, config.Budgets.Timeout, search.DefaultTimeout))
		defer cancel()
		tables, err := specs.tables(cmd, *format)
		if err != nil {
			return err
		}
		file := vectors.Generate(ctx, tables, cmp.Or(vectors.Protocol(*protocol), vectors.ChooseProtocol(tables)))
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		summary := cmd.OutOrStdout()
		if *output == "" {
			summary, err = cmd.ErrOrStderr(), file.Write(cmd.OutOrStdout())
		} else {
			err = textio.WriteFile(*output, file.Write)
		}
		if err != nil {
			return err
		}
		return showCoverage(summary, *format, &file.Header)
	}
	return cmd
}

func showCoverage(out io.Writer, format report.Format, header *vectors.Header) error {
	code := exitClean
	if header.Uncovered != nil {
		code = exitUndecided
	}
	if format == report.JSON {
		return errors.Join(report.Encode(out, header), code)
	}
	for _, what := range header.Uncovered {
		printf(out, "not covered: %s\n", textio.SanitizeLine(what))
	}
	printf(out, "%s, %d not covered\n", report.Count(header.Count, "vector"), len(header.Uncovered))
	return code
}

func vectorsAdapterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "adapter",
		Short:   "Answer vectors on standard input with temper's own runtime",
		Example: "  temper vectors run vectors.jsonl -- temper vectors adapter --specs-dir specs",
		Args:    noArguments,
	}
	specs := addSpecFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		tables, err := specs.tables(cmd, report.Text)
		if err != nil {
			return err
		}
		in, err := openInput(cmd, "-")
		if err != nil {
			return err
		}
		defer in.Close()
		return vectors.Serve(tables, in, cmd.OutOrStdout())
	}
	return cmd
}

func vectorsRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE -- COMMAND...",
		Short: "Hold an adapter to a file of vectors",
		Long: `Run starts the command and puts each vector to it, as one line of JSON that it answers with one.

Exit codes: 0 all passed, 1 a wrong answer or an adapter that hangs, dies or prints garbage, 2 could not run, 3 skipped.`,
	}
	format := formatFlag(cmd)
	timeout := cmd.Flags().Duration("timeout", 30*time.Second, "time for each reply")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.ArgsLenAtDash() != 1 || len(args) < 2 || *timeout <= 0 {
			return errors.New("usage: temper vectors run FILE [--timeout 30s] -- COMMAND [ARGUMENT]")
		}
		in, err := openInput(cmd, args[0])
		if err != nil {
			return err
		}
		defer in.Close()
		file, err := vectors.Read(in)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		r, err := vectors.Run(cmd.Context(), file, vectors.Adapter{Command: args[1:], Stderr: cmd.ErrOrStderr(), Timeout: *timeout})
		if err != nil {
			return err
		}
		if *format == report.JSON {
			return errors.Join(report.Encode(cmd.OutOrStdout(), r), verdictCode(r.Verdict))
		}
		showConformance(cmd.OutOrStdout(), r)
		return verdictCode(r.Verdict)
	}
	return cmd
}

func showConformance(out io.Writer, r *vectors.Report) {
	linef := func(format string, args ...any) {
		printf(out, "%s\n", textio.SanitizeLine(fmt.Sprintf(format, args...)))
	}
	for _, failed := range r.Failed {
		linef("failed: %s", failed.Name)
		for _, record := range failed.Records {
			linef("  given %s %q in %s (%s)", record.Entity, record.ID, record.Status, journal.Assignments(record.Fields))
		}
		for i := range failed.Pending {
			linef("  given the %s", &failed.Pending[i])
		}
		if failed.Request.Action != "" { // otherwise the name of the vector says what happens
			linef("  sent %s(%s)", failed.Request.Action, journal.Assignments(failed.Request.Params))
		}
		for _, why := range failed.Why {
			linef("  %s", why)
		}
	}
	for _, skipped := range r.Skipped {
		linef("skipped: %s: %s", skipped.Name, skipped.Why[0])
	}
	for _, fault := range r.Faults {
		linef("failed: %s", fault)
	}
	linef("%s: %d passed, %d failed, %d skipped, %d not run", r.Verdict, r.Passed, len(r.Failed), len(r.Skipped), r.NotRun)
}
