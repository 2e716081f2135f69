package main

import (
	"bufio"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/internal/tool/simulate"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/report"
)

func init() { register(simulateCommand) }

// simulation is one run of temper simulate.
type simulation struct {
	cmd                 *cobra.Command
	out                 *bufio.Writer
	format              *report.Format
	seed                uint64
	walk, finding       int
	report              string
	save, itf           string
	session             *simulate.Session
	interactive, isWalk bool
	script              []string
	steps               []*simulate.Step
	ran, failed         int
}

func simulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate [SCRIPT]",
		Short: "Step through the specs by hand, from a script, or at random",
		Long: `Simulate runs transactions on a store in memory. With no script it reads commands from standard input, and after each shows
the enabled actions and the reasons for the others. The script "-" is standard input. The commands are:

` + simulate.Usage() + `

Exit codes: 0 all went as expected, 1 an expectation failed or a walk broke an invariant, 2 could not run.`,
		Example: `  temper simulate ride.sim
  temper simulate --walk 100 --seed 7
  temper simulate --report report.json --finding 1 --save bug.sim --itf bug.itf.json`,
		Args: cobra.MaximumNArgs(1),
	}
	s, specs, flags := &simulation{cmd: cmd, format: formatFlag(cmd), steps: []*simulate.Step{}}, addSpecFlags(cmd), cmd.Flags()
	flags.IntVar(&s.walk, "walk", 100, "send this many random `requests`")
	flags.Uint64Var(&s.seed, "seed", 1, "the seed of the walk")
	flags.StringVar(&s.report, "report", "", "run a trace of this `file`, written by verify --format json")
	flags.IntVar(&s.finding, "finding", 0, "which of the report's findings that have a trace, from 1 (default: the first error)")
	flags.StringVar(&s.save, "save", "", "write the commands that ran to this `file`, as a script")
	flags.StringVar(&s.itf, "itf", "", "write the states to this `file`, as ITF JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s.isWalk = flags.Changed("walk") || flags.Changed("seed")
		fromReport := s.report != "" || flags.Changed("finding")
		if s.isWalk && fromReport || len(args) > 0 && (s.isWalk || fromReport) || fromReport && s.report == "" || s.walk < 1 {
			return errors.New("give one of a script, --walk with a number above 0, or --report")
		}
		if err := checkOutputPaths(append(args, s.report), s.save, s.itf); err != nil {
			return err
		}
		tables, err := specs.tables(cmd, *s.format)
		if err != nil {
			return err
		}
		return s.run(tables, args)
	}
	return cmd
}

func (s *simulation) run(tables *jit.Tables, args []string) (err error) {
	s.out = bufio.NewWriter(s.cmd.OutOrStdout())
	defer s.out.Flush()
	var itf simulate.ITF
	if s.session = simulate.New(tables); s.itf != "" {
		s.session.ITF = &itf
	}
	switch {
	case s.isWalk:
		err = s.runLines("the walk", s.session.Walk(s.seed, s.walk))
	case s.report != "":
		err = s.runFinding(tables)
	case len(args) == 0:
		s.interactive = true
		err = s.runFile("-")
	default:
		err = s.runFile(args[0])
	}
	if _ = s.out.Flush(); err == nil && s.save != "" { // the file may be standard output
		err = textio.WriteFileBytes(s.save, []byte(strings.Join(s.script, "\n")+"\n"))
	}
	if err == nil && s.itf != "" {
		err = textio.WriteFile(s.itf, itf.Write)
	}
	if err != nil {
		return err
	}
	return s.conclude()
}

type simulated struct {
	Verdict finding.Verdict  `json:"verdict"`
	Steps   []*simulate.Step `json:"steps"`
}

func (s *simulation) conclude() error {
	verdict, code := finding.Pass, exitClean
	if s.failed > 0 {
		verdict, code = finding.Fail, exitFound
	}
	if *s.format == report.JSON {
		return errors.Join(report.Encode(s.out, simulated{verdict, s.steps}), code)
	}
	if !s.interactive {
		printf(s.out, "%s: %s, %d failed\n", verdict, report.Count(s.ran, "command"), s.failed)
	}
	return code
}

func (s *simulation) runFinding(tables *jit.Tables) error {
	data, err := os.ReadFile(s.report)
	if err != nil {
		return err
	}
	var r finding.Report
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), &r); err != nil {
		return fmt.Errorf("%s is no JSON report: %w", s.report, err)
	}
	traced := slices.DeleteFunc(slices.Concat(r.Findings, r.Accepted), func(f finding.Finding) bool { return f.Trace == nil })
	if !s.cmd.Flags().Changed("finding") {
		s.finding = 1 + max(slices.IndexFunc(traced, func(f finding.Finding) bool { return f.Severity == finding.Error }), 0)
	}
	if s.finding < 1 || s.finding > len(traced) {
		return fmt.Errorf("%s has %s with a trace, so there is no --finding %d", s.report, report.Count(len(traced), "finding"), s.finding)
	}
	if r.Model != finding.CurrentModel {
		return fmt.Errorf("%s is from an older version of temper, whose traces are not transactions; run temper verify again", s.report)
	}
	return s.runLines("the trace", slices.Values(simulate.Script(tables, &traced[s.finding-1], r.Delivery)))
}

func (s *simulation) runLines(name string, script iter.Seq[string]) error {
	number := 0
	for line := range script {
		number++
		if err := s.do(number, line); err != nil {
			return fmt.Errorf("%s:%d: %w", name, number, err)
		}
		if s.isWalk && s.failed > 0 {
			break
		}
	}
	return nil
}

func (s *simulation) runFile(path string) error {
	in, err := openInput(s.cmd, path)
	if err != nil {
		return err
	}
	defer in.Close()
	for script := textio.NewLineReader(in, simulate.MaxLine); ; {
		if path == "-" { // whoever writes the next line may be waiting for the answer to the last
			_ = s.out.Flush() // run reports the errors of standard output
		}
		if s.interactive && isTerminal(os.Stdin) {
			s.cmd.PrintErr("> ")
		}
		line, err := script.Next()
		switch {
		case errors.Is(err, io.EOF) && (s.ran > 0 || s.interactive):
			return nil
		case errors.Is(err, io.EOF):
			return fmt.Errorf("%s has no command", path)
		case err != nil:
			return fmt.Errorf("%s:%d: %w", path, script.Number, err)
		}
		if err = s.do(script.Number, string(line)); err != nil && s.interactive && s.cmd.Context().Err() == nil {
			for text := range strings.Lines(err.Error()) {
				s.cmd.PrintErrln(textio.SanitizeLine(strings.TrimSuffix(text, "\n")))
			}
		} else if err != nil {
			return fmt.Errorf("%s:%d: %w", path, script.Number, err)
		}
	}
}

func (s *simulation) do(number int, line string) error {
	step, err := s.session.Do(s.cmd.Context(), line)
	if err == nil && step != nil && s.interactive {
		err = s.session.AddView(step)
		line = step.AcceptOutcome(line)
	}
	if err != nil {
		return err
	}
	if s.save != "" {
		s.script = append(s.script, line)
	}
	if step == nil {
		return nil
	}
	step.Line = number
	if s.ran++; step.Failure != "" || s.isWalk && step.Broken != nil {
		s.failed++
	}
	if *s.format == report.JSON {
		s.steps = append(s.steps, step)
		return nil
	}
	shown := step.Lines()
	if !s.interactive || !isTerminal(os.Stdin) {
		shown = slices.Insert(shown, 0, textio.SanitizeLine(step.Command))
	}
	for _, text := range shown {
		printf(s.out, "%s\n", text)
	}
	return nil
}
