package main

import (
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tool/diff"
	"github.com/temper/temper/internal/tool/gitspecs"
	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/report"
	"github.com/temper/temper/spec"
)

func init() { register(diffCommand) }

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff (OLD_DIR NEW_DIR | --against GIT_REF [DIR])",
		Short: "Show what a change to the specs breaks for records and clients that exist",
		Long: `Diff compares behaviour, not text. It shows the shortest requests that the old specs accept and the new ones refuse
or end differently, and the old records that the new specs cannot hold. What is newly allowed is listed too.

Exit codes: 0 nothing breaks, 1 something breaks or a spec does not load, 2 could not run, 3 something is undecided.`,
		Example: `  temper diff old/specs specs
  temper diff --against origin/main --specs-dir specs`,
	}
	specs, format, budget := addSpecFlags(cmd), formatFlag(cmd), addBudgetFlags(cmd)
	against := cmd.Flags().String("against", "", "take the old specs from this git `revision` of the same directories")
	baselinePath := cmd.Flags().String("baseline", "", "accept the changes that this `file` lists")
	updateBaseline := cmd.Flags().Bool("update-baseline", false, "write the breaking and undecided changes to the baseline")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *against != "" && len(args) <= 1:
			specs.dirs = append(specs.dirs, args...)
		case *against == "" && len(args) == 2 && len(specs.dirs) == 0:
			specs.dirs = args[1:]
		default:
			return errors.New("diff takes OLD_DIR and NEW_DIR, or --against GIT_REF; see temper diff --help")
		}
		if *updateBaseline && *baselinePath == "" {
			return errors.New("--update-baseline needs --baseline FILE")
		}
		baseline, err := project.OpenChangeBaseline(*baselinePath, *updateBaseline)
		if err != nil {
			return err
		}
		after, config, err := specs.load()
		if err != nil {
			return err
		}
		options, err := budget.options(config.Budgets)
		if err != nil {
			return err
		}
		options.Delivery = config.Delivery.Mode()
		var before *spec.Set
		if *against == "" {
			before, err = spec.LoadDirs(args[0])
		} else {
			before, err = gitspecs.Load(cmd.Context(), *against, config.SpecsDirs)
		}
		if err != nil {
			return err
		}
		for _, set := range []*spec.Set{after, before} {
			if err := requireLoaded(cmd, set, *format); err != nil {
				return err
			}
		}
		status := startProgress()
		options.Progress = status.showSearch
		r, err := diff.Run(cmd.Context(), before, after, options)
		if status.clear(); err != nil {
			return err
		}
		if *updateBaseline {
			if cmd.Context().Err() != nil {
				return errors.New(*baselinePath + " is not updated, since the run was interrupted")
			}
			if err := baseline.Update(r.ListFailing()); err != nil {
				return err
			}
		}
		r.Accept(baseline.Accept)
		r.Warnings = baseline.ListStale()
		maps.Copy(after.Sources, before.Sources)
		if err := writeChanges(cmd.OutOrStdout(), *format, r, reportOptions(after)); err != nil {
			return err
		}
		return diffCodes[r.Verdict]
	}
	return cmd
}

var diffCodes = map[diff.Verdict]exitCode{diff.NoChange: exitClean, diff.Compatible: exitClean, diff.Broken: exitFound, diff.Incomplete: exitUndecided}

func writeChanges(out io.Writer, format report.Format, r *diff.Report, options report.Options) error {
	if format == report.JSON {
		return report.Encode(out, r)
	}
	err := report.Findings(out, slices.Concat(r.Changes, r.Warnings), options)
	if r.Verdict == diff.NoChange {
		printf(out, "no change: both versions behave the same\n")
		return err
	}
	printf(out, "%s: %d breaking, %d undecided, %d newly allowed, %d other", r.Verdict,
		r.Count(diff.Breaking), r.Count(finding.Undecided), r.Count(diff.Allowed), r.Count(diff.Changed))
	if len(r.Accepted) > 0 {
		printf(out, ", %d accepted by the baseline", len(r.Accepted))
	}
	printf(out, "\n")
	return err
}
