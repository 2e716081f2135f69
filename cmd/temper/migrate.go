package main

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/internal/tool/migrate"
	"github.com/temper/temper/report"
	"github.com/temper/temper/spec"
)

func init() { register(migrateCommand) }

func migrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Rewrite the table dialect as expressions",
		Long: `Migrate prints a diff that rewrites guard, effect and predicate tables as expressions. Comments, order and the
digest stay as they are. What has no expression spelling stays too, and is listed on standard error.

With --infer-senders it prints a diff that adds "senders" to each action that a reaction, a timer or a callback sends.
Clients can then no longer send those actions: add "client" where they should.`,
		Args: noArguments,
	}
	specs := addSpecFlags(cmd)
	write := cmd.Flags().BoolP("write", "w", false, "change the files instead of printing the diff")
	inferSenders := cmd.Flags().Bool("infer-senders", false, "add the senders of internal actions instead of rewriting the dialect")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		set, _, err := specs.load()
		if err != nil {
			return err
		}
		if err := requireLoaded(cmd, set, report.Text); err != nil {
			return err
		}
		planner, outcome := migrate.Rewrite, "rewritten; the digest is unchanged"
		if *inferSenders {
			planner, outcome = migrate.InferSenders, `rewritten; add "client" to each list whose action clients may send too`
		}
		plan, err := planMigration(set, planner)
		if err != nil {
			return err
		}
		if *write {
			return applyMigration(cmd, set, plan, planner, outcome)
		}
		for _, change := range plan.Changes {
			printDiff(cmd.OutOrStdout(), change)
		}
		summarizeMigration(cmd, plan, len(plan.Changes), "would be rewritten; --write does it")
		return nil
	}
	return cmd
}

type migrationPlanner = func(sources map[string][]byte) (*migrate.Plan, error)

// planMigration reads the files again, since a set keeps neither line ends nor byte order marks.
func planMigration(set *spec.Set, planner migrationPlanner) (*migrate.Plan, error) {
	sources := map[string][]byte{}
	for _, file := range set.Files {
		contents, err := os.ReadFile(file.Path)
		if err != nil {
			return nil, err
		}
		sources[file.Path] = contents
	}
	return planner(sources)
}

func applyMigration(cmd *cobra.Command, set *spec.Set, plan *migrate.Plan, planner migrationPlanner, outcome string) error {
	for _, change := range plan.Changes {
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		err := textio.WriteFile(change.Path, func(w io.Writer) error {
			_, err := w.Write(change.New)
			return err
		})
		if err != nil {
			return err
		}
	}
	rest, err := planMigration(set, planner) // for the lines as they are now
	if err == nil {
		summarizeMigration(cmd, rest, len(plan.Changes), outcome)
	}
	return err
}

// printDiff keeps tabs and line ends, so that patch can apply the diff, and spells out any other control character.
func printDiff(out io.Writer, change migrate.Change) {
	name := textio.EscapeControls(filepath.ToSlash(change.Path))
	for line := range strings.Lines(udiff.Unified(name+"\t", name+"\t", string(change.Old), string(change.New))) {
		body := strings.TrimRight(line, "\r\n")
		cells := strings.Split(body, "\t")
		for i, cell := range cells {
			cells[i] = textio.SanitizeLine(cell)
		}
		printf(out, "%s%s", strings.Join(cells, "\t"), line[len(body):])
	}
}

func summarizeMigration(cmd *cobra.Command, plan *migrate.Plan, files int, outcome string) {
	for _, why := range slices.Sorted(maps.Keys(plan.Unmigrated)) {
		cmd.PrintErrln("left:", why)
		for _, place := range plan.Unmigrated[why] {
			lines := make([]string, len(place.Lines))
			for i, line := range place.Lines {
				lines[i] = strconv.Itoa(line)
			}
			cmd.PrintErrf("  %s:%s\n", textio.SanitizeLine(place.Path), strings.Join(lines, ", "))
		}
	}
	if files == 0 {
		cmd.PrintErrln("nothing to rewrite")
	} else {
		cmd.PrintErrln(english.Plural(files, "file", ""), outcome)
	}
}
