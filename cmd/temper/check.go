package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/report"
	"github.com/temper/temper/spec"
)

// checkFlags is what the commands that give a report of findings share.
type checkFlags struct {
	specs          *specFlags
	format         report.Format
	output         string
	failOn         finding.Severity
	baseline       string
	updateBaseline bool
	verbose        bool
}

// addCheckFlags adds the spec flags, --format, --output, --fail-on, --baseline and --update-baseline.
func addCheckFlags(cmd *cobra.Command) *checkFlags {
	f := checkFlags{specs: addSpecFlags(cmd), format: report.Text}
	choiceFlag(cmd, &f.format, "format", "how to write the report", report.Formats...)
	choiceFlag(cmd, &f.failOn, "fail-on", "the lowest severity that does not exit 0 (default undecided)",
		finding.Error, finding.Undecided, finding.Warning)
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write the report to this `file`, and the text report to standard output")
	flags.StringVar(&f.baseline, "baseline", "", "accept the findings that this `file` lists")
	flags.BoolVar(&f.updateBaseline, "update-baseline", false, "write the current findings to the baseline")
	return &f
}

// checker is project.Lint or project.Verify, bound to its other arguments.
type checker func(ctx context.Context, set *spec.Set, config *project.Config) (*finding.Report, error)

// run loads the specs, checks them, writes the report and returns the exit code.
func (f *checkFlags) run(cmd *cobra.Command, check checker) error {
	set, config, err := f.specs.load()
	if err != nil {
		return err
	}
	config.Baseline, config.UpdateBaseline = cmp.Or(f.baseline, config.Baseline), f.updateBaseline
	if config.UpdateBaseline && config.Baseline == "" {
		return errors.New("--update-baseline needs --baseline FILE, or baseline in " + project.ConfigName)
	}
	r, err := check(cmd.Context(), set, config)
	if r == nil {
		return err
	}
	options := reportOptions(set)
	options.Verbose, options.FailOn = f.verbose, cmp.Or(f.failOn, config.FailOn)
	if err := errors.Join(err, f.write(cmd.OutOrStdout(), r, options)); err != nil {
		return err
	}
	return reportCode(cmd.Context(), r, options.FailOn)
}

func (f *checkFlags) write(stdout io.Writer, r *finding.Report, options report.Options) error {
	if f.output == "" {
		return report.Write(stdout, f.format, r, options)
	}
	// The file comes first, since a reader that closes standard output ends the process.
	inFile := options
	inFile.Color = false
	err := textio.WriteFile(f.output, func(w io.Writer) error { return report.Write(w, f.format, r, inFile) })
	return errors.Join(err, report.Write(stdout, report.Text, r, options))
}
