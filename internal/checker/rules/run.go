package rules

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"sync"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/abstraction"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/ir/linkgraph"
	"github.com/temper/temper/verify/search"
)

// Session is the budgets, the threads and the Z3 process that one or more verifications share.
type Session struct {
	// Context ends when the time or the memory runs out.
	Context context.Context
	Solver  *portfolio.Solver
	options search.Options

	stopTimer, stopMonitor func()

	progressLock sync.Mutex
	progress     search.Progress
}

// NewSession returns a session, which must be closed. Its error is about the options.
func NewSession(ctx context.Context, options search.Options) (*Session, error) {
	options, err := options.Resolved()
	if err != nil {
		return nil, err
	}
	s := &Session{options: options}
	ctx, s.stopTimer = context.WithTimeout(ctx, options.Timeout)
	s.Context, s.stopMonitor = cancelAtMemoryLimit(ctx)
	s.Solver = portfolio.New(options, func(count int64) { s.advance(func(p *search.Progress) { p.States = count }) })
	return s, nil
}

// Close ends Z3, if it was started.
func (s *Session) Close() {
	s.stopMonitor()
	s.stopTimer()
	s.Solver.Close()
}

func (s *Session) advance(change func(*search.Progress)) {
	if s.options.Progress != nil {
		s.progressLock.Lock()
		defer s.progressLock.Unlock()
		change(&s.progress)
		s.options.Progress(s.progress)
	}
}

// NewReplayer returns the schema and the runtime of a program.
func (s *Session) NewReplayer(program *ir.Program) *replay.Replayer {
	return replay.New(s.Context, jitraw.New(program), encode.NewSchema(program, false))
}

// ApplyDelivery returns a program as it runs under the session's mode of delivery.
func (s *Session) ApplyDelivery(program *ir.Program) *ir.Program {
	if s.options.Delivery == finding.AsyncDelivery {
		return program.WithAsyncDelivery()
	}
	return program
}

// Scope selects what [Session.Verify] checks. The zero value selects everything.
type Scope struct {
	// Broken names the types whose files have load errors. Nothing that depends on one is reported.
	Broken []string
	// ErrorsOnly leaves out warnings and lemmas, and takes any trace for the shortest.
	ErrorsOnly bool
	// Linked, unless it is nil, leaves out the types that are not linked to one of these.
	Linked []ir.EntityID
	// Rules, unless it is nil, names the rules to apply. Without `dead-transition`, each block is taken to fire.
	Rules []string
	// Types, unless it is nil, lists the types to apply them to.
	Types []ir.EntityID
	// Methods selects the methods that decide the checks.
	Methods portfolio.Methods
	// Fired holds the blocks that the caller has seen fire on the runtime, which need no search.
	Fired map[BlockKey]bool
}

// BlockKey locates a block in a program.
type BlockKey struct {
	Entity ir.EntityID
	Action ir.ActionID
	Index  int
}

// Verify applies the rules to a program. What is not settled when a budget runs out is reported as undecided. Its error
// is one of search.Options.Certificate.
func (s *Session) Verify(program *ir.Program, scope Scope) (*finding.Report, error) {
	report := &finding.Report{Model: finding.CurrentModel, Delivery: s.options.Delivery, EntityOnly: s.options.EntityOnly}
	for _, entity := range program.Entities {
		report.Entities = append(report.Entities, entity.Name)
	}
	program = s.ApplyDelivery(program)
	replayer, components := s.NewReplayer(program), linkgraph.Components(program)
	components = slices.DeleteFunc(components, func(ids []ir.EntityID) bool {
		return scope.Linked != nil && !slices.ContainsFunc(ids, func(id ir.EntityID) bool { return slices.Contains(scope.Linked, id) })
	})
	s.advance(func(p *search.Progress) { p.Total += len(components) })
	results := make([]results, len(components))
	s.Solver.ParallelFor(len(components), func(i int) {
		s.advance(func(p *search.Progress) { p.Model, p.States = program.Entities[components[i][0]].Name, 0 })
		results[i] = s.newChecker(replayer, components[i], scope).applyRules()
		s.advance(func(p *search.Progress) { p.Done++ })
	})
	var errs []error
	for _, r := range results {
		report.Findings, report.Checks = append(report.Findings, r.findings...), append(report.Checks, r.checks...)
		report.NotChecked, errs = append(report.NotChecked, r.notChecked...), append(errs, r.err)
	}
	sortChecks(report.Checks)
	markInternalLemmas(program, report.Checks)
	report.Finalize()
	return report, errors.Join(errs...)
}

// ErrBudget is the error of a [Session.Count] that ran out of a budget.
var ErrBudget = errors.New("the count did not finish")

// Count returns the number of states of one record of each type, with no counter past maxCount.
func (s *Session) Count(program *ir.Program, maxCount int64) (*big.Int, error) {
	if maxCount < 0 || maxCount > abstraction.MaxBound {
		return nil, fmt.Errorf("the largest count must be from 0 to %d", abstraction.MaxBound)
	}
	total, schema := big.NewInt(1), encode.NewSchema(program, false)
	for _, ids := range linkgraph.Components(program) {
		sys, err := encode.BuildWired(schema, ids)
		if errors.Is(err, encode.ErrTooLarge) {
			return nil, fmt.Errorf("%w: %w", ErrBudget, err)
		}
		count, err := s.Solver.Count(s.Context, sys, maxCount)
		if err != nil {
			return nil, fmt.Errorf("%w: %s", ErrBudget, portfolio.ExplainLimit(err))
		}
		total.Mul(total, count)
	}
	return total, nil
}
