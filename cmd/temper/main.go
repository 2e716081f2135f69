// Temper verifies the entity state machines described in *.ioa.toml files. Run "temper help" for its commands.
//
// Each command is one file, which calls register from its init function. The other files hold what commands share:
// flags.go and budget.go the flags, load.go the reading of specs, exit.go the exit codes, output.go and progress.go
// the terminal and files.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/textio"
)

var commands []func() *cobra.Command

// register adds a command to temper.
func register(command func() *cobra.Command) { commands = append(commands, command) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal cancels ctx, so that partial results are printed. A second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(int(run(ctx, rootCommand())))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "temper",
		Short: "Verify entity state machines",
		Long: `Temper proves what the *.ioa.toml specs of a directory claim, or shows the requests that break it.

Exit codes: 0 nothing found, 1 found something, 2 could not run, 3 undecided.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("temper {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

// run executes the command line, and prints any error to standard error.
func run(ctx context.Context, root *cobra.Command) (code exitCode) {
	defer func() {
		if panicValue := recover(); panicValue != nil {
			root.PrintErrf("temper: internal fault, please report it: %v\n\n%s", panicValue, debug.Stack())
			code = exitFailure
		}
	}()
	stdout := &errorRecordingWriter{out: root.OutOrStdout()}
	root.SetOut(stdout)
	err := root.ExecuteContext(ctx)
	if stdout.err != nil {
		err = stdout.err
	}
	if err == nil || errors.As(err, &code) {
		return code
	}
	message := strings.ReplaceAll(err.Error(), context.Canceled.Error(), "interrupted")
	lines := strings.Split(strings.TrimSpace(message), "\n")
	for i, line := range lines {
		lines[i] = textio.SanitizeLine(strings.ReplaceAll(line, "\t", "  "))
	}
	root.PrintErrln("temper:", strings.Join(lines, "\n"))
	return exitCodeOf(err)
}
