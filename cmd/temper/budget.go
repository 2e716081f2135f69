package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/verify"
	"github.com/temper/temper/verify/search"
)

// budgetFlags is the flags that limit a search.
type budgetFlags struct {
	project.Budgets
	engine search.Engine
	z3     string
}

// addBudgetFlags adds --threads, --timeout, --max-states, --max-memory, --engine and --z3.
func addBudgetFlags(cmd *cobra.Command) *budgetFlags {
	var f budgetFlags
	flags := cmd.Flags()
	flags.IntVar(&f.Threads, "threads", 0, "how many cores to use (default: all)")
	flags.DurationVar(&f.Timeout, "timeout", 0, "time for the whole run (default "+search.DefaultTimeout.String()+")")
	flags.Int64Var(&f.MaxStates, "max-states", 0, "states that one explicit search may visit (default 200000000)")
	flags.Var(&f.MaxMemory, "max-memory", "memory for the whole run, as in 512MiB (default: 2GiB, or half of what there is)")
	flags.StringVar(&f.z3, "z3", "", "the Z3 `program` (default: $TEMPER_Z3, or z3 on the PATH)")
	choiceFlag(cmd, &f.engine, "engine", "use only this engine (default: choose for each question)",
		search.BFS, search.Symbolic, search.SMT)
	return &f
}

// options returns the budgets, preferring a flag to the configured value.
func (f *budgetFlags) options(configured project.Budgets) (verify.Options, error) {
	if f.Threads < 0 || f.Timeout < 0 || f.MaxStates < 0 {
		return verify.Options{}, errors.New("--threads, --timeout and --max-states cannot be negative")
	}
	return verify.Options{
		Threads:   cmp.Or(f.Threads, configured.Threads),
		Timeout:   cmp.Or(f.Timeout, configured.Timeout),
		MaxStates: cmp.Or(f.MaxStates, configured.MaxStates),
		MaxMemory: resolveMemoryBudget(int64(cmp.Or(f.MaxMemory, configured.MaxMemory))),
		Engine:    f.engine,
		Z3:        cmp.Or(f.z3, os.Getenv("TEMPER_Z3")),
	}, nil
}
