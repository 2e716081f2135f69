package portfolio

import (
	"context"
	"errors"
	"sync"

	"github.com/temper/temper/internal/checker/abstraction"
	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/engine/smt"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/verify/search"
)

// Requirement says which results a caller needs, and so how much work a goal justifies.
type Requirement uint8

// The requirements.
const (
	Counterexample         Requirement = iota // a proof, or the shortest trace that can be found
	Refutation                                // a proof, or a trace of any length that this goal's Confirm accepted
	Witness                                   // a proof, or any trace
	OptionalCounterexample                    // the shortest trace that a medium budget finds; a proof only saves the search
	BestEffort                                // a proof or a trace, within a small budget
	BestEffortProof                           // a proof, within a small budget; no trace
)

// mustDecide reports whether a goal may use the SMT engine and the whole budget.
func (r Requirement) mustDecide() bool {
	switch r {
	case Counterexample, Refutation, Witness:
		return true
	case OptionalCounterexample, BestEffort, BestEffortProof:
	}
	return false
}

// reportsTrace reports whether a goal's trace is shown as the counterexample of an error.
func (r Requirement) reportsTrace() bool {
	switch r {
	case Counterexample, Refutation, OptionalCounterexample:
		return true
	case Witness, BestEffort, BestEffortProof:
	}
	return false
}

// Goal is a query, the result that is needed, and a check for its traces.
type Goal struct {
	system.Query
	Requirement Requirement
	// NeedsFinalState gives each trace a FinalState, for a claim about what can follow, which no run can show.
	NeedsFinalState bool
	// MayEditTraces is set if Confirm may accept a trace by replaying other steps, so that it is no witness of its own.
	MayEditTraces bool
	// Confirm reports whether a trace replays on the runtime. The last trace that it accepts is Result.Trace, unless
	// that is a Witness taken from another goal's trace.
	Confirm func(*system.Trace) bool
}

// Result is the result of a Goal.
type Result struct {
	system.QueryResult
	Engine search.Engine
	// Trivial is set with Unreachable if the query is unsatisfiable, even in unreachable states.
	Trivial bool
	// Shortest is set with Reachable if the system has no shorter trace.
	Shortest bool
}

// Solver decides goals. It is safe for concurrent use; at most Options.Threads goroutines work at once.
type Solver struct {
	options        search.Options
	progress       func(count int64)
	z3             *smt.Solver
	workers        chan struct{} // semaphore for the goroutines that ParallelFor may add
	fullBudgetLock sync.Mutex    // held by the one search that may use the whole memory budget
}

// New returns a solver for resolved options. It starts no process until a goal needs one. If progress is not nil, it
// receives the state or node count of a large search.
func New(options search.Options, progress func(count int64)) *Solver {
	return &Solver{options: options, progress: progress, z3: smt.New(options.Z3, options.MaxMemory/2), workers: make(chan struct{}, options.Threads-1)}
}

// Close terminates Z3, if it was started.
func (s *Solver) Close() { s.z3.Close() }

// Effort says how many of its methods Solve may apply.
type Effort uint8

// The efforts.
const (
	Quick   Effort = iota // the interval abstraction; a finer one only to shorten a trace
	Refined               // the finer abstractions too
	Full                  // the whole budget of memory, and Z3
)

// Solve decides goals about sys. No term may be constructed in sys.Terms until it returns.
func (s *Solver) Solve(ctx context.Context, sys *system.System, goals []Goal, effort Effort) []Result {
	tasks, results := make([]*task, len(goals)), make([]Result, len(goals))
	for i := range goals {
		tasks[i] = &task{Goal: &goals[i], Result: &results[i]}
	}
	if sys.Terms.Overflowed() {
		for i := range results {
			results[i].Reason = "its constants add up to more than 64 bits; use smaller ones"
		}
		return results
	}
	s.forEachSlice(ctx, sys, tasks, true, func(shared *job) {
		shared.intervalsErr = shared.checkAbstraction(abstraction.Intervals, mediumBudget)
		if !shared.retainTasks(func(t *task) bool { return effort != Quick || t.Trace != nil || shared.intervalsErr != nil }) {
			return
		}
		s.forEachSlice(ctx, shared.system, shared.openTasks(), false, func(own *job) {
			if len(own.system.StateVars) == len(shared.system.StateVars) {
				own.intervals, own.intervalsErr = shared.intervals, shared.intervalsErr
			}
			own.runPortfolio(effort)
		})
	})
	for _, t := range tasks {
		t.setUnknownReason(ctx)
		t.Shortest = t.Trace != nil && t.Trace.Len() <= t.minTraceLength
	}
	return results
}

func (s *Solver) forEachSlice(ctx context.Context, sys *system.System, tasks []*task, share bool, work func(*job)) {
	slices := sys.Slices(queriesOf(tasks), share)
	s.ParallelFor(len(slices), func(i int) {
		j := &job{Solver: s, ctx: ctx, system: slices[i].System}
		for _, q := range slices[i].Queries {
			j.tasks = append(j.tasks, tasks[q])
		}
		work(j)
	})
}

// task is the working state of a goal.
type task struct {
	*Goal
	*Result
	done           bool
	minTraceLength int64 // lower bound on the length of a trace
	limitErr       error // the limit that prevented a result
	traceTooLong   bool  // a trace did not fit in memory
	traceRejected  bool  // Confirm rejected a trace
}

func queriesOf(tasks []*task) []system.Query {
	queries := make([]system.Query, len(tasks))
	for i, t := range tasks {
		queries[i] = t.Query
	}
	return queries
}

// setUnknownReason sets Reason if the task is undecided.
func (t *task) setUnknownReason(ctx context.Context) {
	switch {
	case t.Outcome != system.Unknown:
	case ctx.Err() != nil:
		t.Reason = ExplainLimit(context.Cause(ctx))
	case t.traceTooLong:
		t.Reason = "a trace was found that is too long for the budget of memory; raise --max-memory"
	case t.limitErr != nil:
		t.Reason = ExplainLimit(t.limitErr)
	case t.traceRejected:
		t.Reason = "a trace was found that the runtime does not follow: it hangs on something that proofs do not track, " +
			"such as the order of a list or a field outside the model, or it is too long to replay"
	case t.Reason == "":
		t.Reason = "no proof and no trace was found"
	}
}

// ExplainLimit returns a message that names the limit behind err, and the flag that raises it.
func ExplainLimit(err error) string {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "the time ran out; raise --timeout"
	case errors.Is(err, engine.ErrStateLimit):
		return err.Error() + "; raise --max-states"
	case isMemoryLimit(err):
		return engine.ErrMemoryLimit.Error() + "; raise --max-memory"
	}
	return "the run was interrupted; let it finish"
}
