package main

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/host"
	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/internal/tool/journal"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/report"
)

func init() { register(replayCommand) }

// replayRun is one run of temper replay.
type replayRun struct {
	journal.Journal
	cmd    *cobra.Command
	specs  *specFlags
	format *report.Format
	filter journal.Filter
	out    *bufio.Writer
}

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay JOURNAL",
		Short: "Audit a journal against the specs, list its events, or rebuild its records",
		Long: `Replay reads a host's SQLite file or PostgreSQL connection string, a JSON Lines file, or for "-" standard input. It changes nothing.
It reports the first event of each record at which the journal and the specs diverge.

Exit codes: 0 they agree, 1 a divergence or a bad event, 2 could not run, 3 some event could not be judged.`,
		Example: `  temper replay app.db
  temper replay events.jsonl --list --entity Trip --action End
  temper replay events.jsonl --rebuild --until 2027-01-05T09:00:00Z`,
		Args: cobra.ExactArgs(1),
	}
	r, flags := &replayRun{cmd: cmd, specs: addSpecFlags(cmd), format: formatFlag(cmd)}, cmd.Flags()
	list := flags.Bool("list", false, "list the events")
	rebuild := flags.Bool("rebuild", false, "print the records that the events give, checking no guard")
	flags.StringVar(&r.filter.Entity, "entity", "", "only records of this `type`, which is also that of a line that names none")
	flags.StringVar(&r.filter.ID, "id", "", "only records with this `id`, which is also that of a line that names none")
	flags.StringVar(&r.filter.Action, "action", "", "with --list, only events of this `action`")
	complete := flags.Bool("complete", false, "the JSON Lines hold every event of every record, in commit order")
	layouts := []string{time.RFC3339, time.DateOnly}
	flags.TimeVar(&r.filter.Since, "since", time.Time{}, layouts, "with --list, only events from this time on")
	flags.TimeVar(&r.filter.Until, "until", time.Time{}, layouts, "with --list or --rebuild, only events up to this time")
	cmd.MarkFlagsMutuallyExclusive("list", "rebuild")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*list && (flags.Changed("action") || flags.Changed("since") || !*rebuild && flags.Changed("until")) {
			return errors.New("--action and --since go with --list, and --until with --list or --rebuild")
		}
		closer, err := r.open(args[0])
		if err != nil {
			return err
		}
		defer closer.Close()
		r.Of, r.Complete, r.out = r.filter.Ref, *complete, bufio.NewWriter(cmd.OutOrStdout())
		defer r.out.Flush()
		switch {
		case *list:
			return r.list()
		case *rebuild:
			return r.rebuild()
		}
		return r.audit()
	}
	return cmd
}

func (r *replayRun) open(name string) (closer io.Closer, err error) {
	if name == "-" {
		in, err := openInput(r.cmd, name)
		r.Lines = in
		return in, err
	}
	r.Journal, closer, err = journal.Open(r.cmd.Context(), name)
	return closer, err
}

func (r *replayRun) linef(format string, args ...any) {
	printf(r.out, "%s\n", textio.SanitizeLine(fmt.Sprintf(format, args...)))
}

func (r *replayRun) formatPosition(position int64) string {
	if r.Store != nil {
		return fmt.Sprint("position ", position)
	}
	return fmt.Sprint("line ", position)
}

// showBad lists the bad events, and returns the exit code that they call for.
func (r *replayRun) showBad(out io.Writer, tally *journal.Tally) exitCode {
	for _, bad := range tally.BadEvents {
		printf(out, "%s: bad event: %s\n", r.formatPosition(bad.Position), textio.SanitizeLine(bad.Message))
	}
	if more := int(tally.BadCount) - len(tally.BadEvents); more > 0 {
		printf(out, "and %s\n", report.Count(more, "more bad event"))
	}
	if tally.BadCount > 0 {
		return exitFound
	}
	return exitClean
}

func (r *replayRun) list() error {
	var tally journal.Tally
	encoder := jsontext.NewEncoder(r.out, jsontext.AllowInvalidUTF8(true))
	err := r.Each(r.cmd.Context(), r.filter, &tally, func(e *host.Event) error {
		if *r.format == report.JSON {
			_ = json.MarshalEncode(encoder, e, json.Deterministic(true)) // run reports the errors of standard output
		} else {
			r.linef("%d  %s  %s  %s", e.Position, e.At.Format(time.RFC3339), e.Ref(), journal.Describe(e))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.showBad(r.cmd.ErrOrStderr(), &tally)
}

func (r *replayRun) rebuild() (err error) {
	var tables *jit.Tables
	if r.Store == nil {
		if tables, err = r.specs.tables(r.cmd, *r.format); err != nil {
			return err
		}
	}
	rebuilt, err := r.Rebuild(r.cmd.Context(), tables, r.filter)
	if err != nil {
		return err
	}
	if *r.format == report.JSON {
		return errors.Join(report.Encode(r.out, rebuilt), r.showBad(io.Discard, &rebuilt.Tally))
	}
	for _, record := range rebuilt.Records {
		fields := journal.Assignments(record.Fields)
		if fields != "" {
			fields = ": " + fields
		}
		r.linef("%s is %s%s", record.Ref(), record.Status, fields)
	}
	return r.showBad(r.out, &rebuilt.Tally)
}

func (r *replayRun) audit() error {
	tables, err := r.specs.tables(r.cmd, *r.format)
	if err != nil {
		return err
	}
	audit, err := r.Audit(r.cmd.Context(), tables, r.filter.Ref)
	if err != nil {
		return err
	}
	if *r.format == report.JSON {
		return errors.Join(report.Encode(r.out, audit), verdictCode(audit.Verdict))
	}
	for i := range audit.Divergences {
		r.showSides("diverges", &audit.Divergences[i])
	}
	if audit.FirstUndecided != nil {
		r.showSides("is undecided", audit.FirstUndecided)
	}
	_ = r.showBad(r.out, &audit.Tally) // the verdict has it
	if audit.EarlierEvents > 0 {
		r.linef("judged by the stored tables of an earlier version, not by the specs: %s", report.Count(int(audit.EarlierEvents), "event"))
	}
	r.linef("%s: %s, %s; %d diverged, %d bad, %d undecided, %d repeated", audit.Verdict, report.Count(int(audit.Events), "event"),
		report.Count(audit.Records, "record"), len(audit.Divergences), audit.BadCount, audit.Undecided, audit.Repeated)
	return verdictCode(audit.Verdict)
}

func (r *replayRun) showSides(what string, d *journal.Divergence) {
	r.linef("%s: %s %s at its event %d", r.formatPosition(d.Position), d.Ref, what, d.Event)
	r.linef("  journal: %s", d.Journal)
	r.linef("  specs:   %s", d.Specs)
}

func verdictCode(verdict finding.Verdict) exitCode {
	return map[finding.Verdict]exitCode{finding.Pass: exitClean, finding.Fail: exitFound, finding.Incomplete: exitUndecided}[verdict]
}
