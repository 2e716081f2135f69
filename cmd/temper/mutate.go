package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/internal/tool/mutate"
	"github.com/temper/temper/report"
)

func init() { register(mutateCommand) }

// mutateTimeout is longer than that of verify, since each mutant is verified.
const mutateTimeout = 10 * time.Minute

func mutateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mutate",
		Short: "Make small faults in the specs, and show those that no check catches",
		Long: `Mutate drops and negates guard clauses, moves bounds, widens from, retargets to, drops effects, triggers and senders, and
changes how a reaction is delivered, one at a time, and verifies each result. A mutant that changes behaviour and passes
shows an invariant that is missing.

Exit codes: 0 done, 1 the score is under --min-score or a spec does not load, 2 could not run, 3 a mutant is undecided.`,
		Example: "  temper mutate --specs-dir specs --min-score 80",
		Args:    noArguments,
	}
	specs, format, budget := addSpecFlags(cmd), formatFlag(cmd), addBudgetFlags(cmd)
	cmd.Flags().Lookup("timeout").Usage = "time for the whole run (default " + mutateTimeout.String() + ")"
	minScore := cmd.Flags().Float64("min-score", 0, "the `percentage` of mutants, equivalent ones apart, that must be killed")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !(*minScore >= 0 && *minScore <= 100) {
			return errors.New("--min-score is a percentage, from 0 to 100")
		}
		set, config, err := specs.load()
		if err != nil {
			return err
		}
		config.Budgets.Timeout = mutateTimeout
		options, err := budget.options(config.Budgets)
		if err != nil {
			return err
		}
		options.Delivery = config.Delivery.Mode()
		if err := requireLoaded(cmd, set, *format); err != nil {
			return err
		}
		defer runtime.KeepAlive(allocateBallast(options.MaxMemory))
		status := startProgress()
		r, err := mutate.Run(cmd.Context(), set, options, func(done, total int) {
			const width = 30
			status.showf("[%-*s] %d/%d mutants", width, strings.Repeat("=", width*done/total), done, total)
		})
		if status.clear(); err != nil {
			return err
		}
		if *format == report.JSON {
			err = report.Encode(cmd.OutOrStdout(), r)
		} else {
			err = writeMutants(cmd.OutOrStdout(), r, *minScore, reportOptions(set))
		}
		switch {
		case err != nil:
			return err
		case r.BestScore() < *minScore:
			return exitFound
		case r.Counts[mutate.Undecided] > 0 || cmd.Context().Err() != nil:
			return exitUndecided
		}
		return nil
	}
	return cmd
}

// connectives stands between the description and the message of each mutant that is shown.
var connectives = map[mutate.Result]string{mutate.Survived: ", and no check notices that ", mutate.Undecided: ", and "}

func writeMutants(out io.Writer, r *mutate.Report, minScore float64, options report.Options) error {
	var findings []finding.Finding
	var untried []*mutate.Mutant
	kills := map[string]int{}
	for _, m := range r.Mutants {
		if m.NotTried {
			untried = append(untried, m)
		} else if connectives[m.Result] != "" {
			findings = append(findings, finding.Finding{
				Rule: string(m.Operator), Severity: finding.Severity(m.Result), Position: m.Position, Help: m.Help, Setup: m.Setup, Trace: m.Trace,
				Message: m.Description + connectives[m.Result] + m.Message,
			})
		}
		killers := map[string]bool{}
		for _, check := range m.KilledBy {
			killers[formatCheck(check)] = true
		}
		for name := range killers {
			kills[name]++
		}
	}
	if untried != nil {
		findings = append(findings, finding.Finding{
			Rule: "not-tried", Severity: finding.Undecided, Help: untried[0].Help,
			Message: "the run ended with " + report.Count(len(untried), "mutant") + " not tried",
		})
	}
	for _, check := range r.Idle {
		findings = append(findings, finding.Finding{
			Rule: "idle-invariant", Severity: finding.Warning, Position: check.Position, Message: check.Name + " kills no mutant",
			Help: "see whether it says what was meant: no small fault in an action makes it false",
		})
	}
	err := report.Findings(out, findings, options)
	score := "no score"
	if r.Score != nil {
		score = fmt.Sprintf("score %v%%", math.Floor(*r.Score*10)/10)
	}
	printf(out, "%s: %d killed, %d survived, %d undecided, %d equivalent\n", score,
		r.Counts[mutate.Killed], r.Counts[mutate.Survived], r.Counts[mutate.Undecided], r.Counts[mutate.Equivalent])
	for _, name := range slices.SortedFunc(maps.Keys(kills), func(a, b string) int { return cmp.Or(kills[b]-kills[a], cmp.Compare(a, b)) }) {
		printf(out, "  %4d killed by %s\n", kills[name], textio.SanitizeLine(name))
	}
	if len(r.Failing) > 0 {
		printf(out, "checks that kill nothing, since the specs themselves do not pass them: %d (see temper verify)\n", len(r.Failing))
	}
	if r.BestScore() < minScore {
		printf(out, "fail: the score is under %v%%\n", minScore)
	}
	return err
}

// formatCheck names a check that the spec's author wrote. The built-in ones are too many to list apart.
func formatCheck(check mutate.Check) string {
	if check.Rule == "dead-transition" {
		return check.Rule
	}
	return check.Rule + " " + check.Entity + "." + check.Name
}
