package smt

import (
	"context"
	"errors"
	"fmt"

	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// Lemmas is invariants of a system that are already proved. The solver assumes them.
type Lemmas struct {
	BlockedCubes []system.BlockedCube
	Unreachable  []term.Term // state predicates that hold in no reachable state
}

// Solver decides queries with one z3 subprocess, which it starts on demand and restarts after a failure. It is safe for
// concurrent use; queries are serialized.
type Solver struct {
	program string
	memory  int64
	lock    chan struct{} // a mutex on process that can be awaited with a context
	process *subprocess
}

// New returns a solver that runs program, or the z3 on the PATH if program is empty, with a limit of about memory
// bytes. It starts no process.
func New(program string, memory int64) *Solver {
	if program == "" {
		program = "z3"
	}
	return &Solver{program: program, memory: memory, lock: make(chan struct{}, 1)}
}

// Close waits for the current query and terminates the subprocess.
func (s *Solver) Close() {
	s.lock <- struct{}{}
	defer func() { <-s.lock }()
	s.stop()
}

func (s *Solver) stop() {
	if s.process != nil {
		s.process.kill()
		<-s.process.exited
		s.process = nil
	}
}

// Solve decides query. It does not modify sys.Terms. Unless ctx ends first, the result depends only on the arguments
// and the version of Z3.
func (s *Solver) Solve(ctx context.Context, sys *system.System, query system.Query, lemmas Lemmas) system.QueryResult {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return unknown(timeoutReason)
	}
	if ctx.Err() != nil {
		return unknown(timeoutReason)
	}
	outcome, err := s.solveInSubprocess(ctx, sys, query, lemmas)
	switch {
	case err == nil:
		return outcome
	case ctx.Err() != nil:
		return unknown(timeoutReason)
	case errors.Is(err, errMemory):
		return unknown(fmt.Sprintf("Z3 %v; raise --max-memory", err))
	case errors.Is(err, errStart):
		return unknown(fmt.Sprintf("this needs the Z3 solver, which %v; install z3, or name it with --z3 or TEMPER_Z3", err))
	}
	return unknown(fmt.Sprintf("the Z3 solver %q failed: %v; install z3 4.8.12 or later, or name another with --z3 or TEMPER_Z3",
		s.program, err))
}

const (
	timeoutReason  = "time ran out before Z3 answered; raise --timeout"
	overflowReason = "its numbers do not fit in 64 bits; use smaller constants"
	budgetReason   = "Z3 found neither a proof nor a trace within its budget; " +
		"state how the counters relate as a further invariant, or name a newer Z3 with --z3 or TEMPER_Z3"
	traceLengthReason     = "Z3 shows that it can happen, but found no trace short enough to replay; try it with smaller constants"
	targetUndecidedReason = "Z3 could neither prove that a target is reachable from every `from` state nor find a counterexample; " +
		"state how the counters relate as a further invariant, or bound them in the guards"
)

func unknown(reason string) system.QueryResult { return system.QueryResult{Reason: reason} }

func (s *Solver) solveInSubprocess(ctx context.Context, sys *system.System, query system.Query, lemmas Lemmas) (system.QueryResult, error) {
	isNew := s.process == nil
	if isNew {
		var err error
		if s.process, err = startSubprocess(s.program, s.memory); err != nil {
			return system.QueryResult{}, err
		}
	}
	stopKill := context.AfterFunc(ctx, s.process.kill)
	z3 := &session{process: s.process}
	if isNew {
		z3.selfTest()
	}
	outcome := newProblem(z3, sys).solve(query, lemmas)
	if !stopKill() || z3.err != nil {
		s.stop()
		if z3.process.exitCode == outOfMemoryExitCode {
			return system.QueryResult{}, errMemory
		}
	}
	return outcome, z3.err
}
