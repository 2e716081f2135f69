package mutate

import (
	"context"
	"slices"
	"sync"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/rules"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/tool/diff"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify/search"
)

// checkKey identifies one check of the verifier, whatever its result.
type checkKey struct {
	entity, name string
	at           finding.Position
}

func makeCheckKey(f *finding.Finding) checkKey { return checkKey{f.Entity, f.Name, f.Position} }

// runner evaluates the mutants of one program.
type runner struct {
	session *rules.Session
	// failing holds the checks that the specs themselves fail or leave undecided.
	failing map[checkKey]bool
	// failingAlone holds those that they fail in a cheap stage, which may lack some suppresses for a dead transition.
	failingAlone map[checkKey]bool

	lock sync.Mutex
	// exercised holds the checks that some mutant fails or leaves undecided.
	exercised map[checkKey]bool
}

// Run evaluates every mutant of a set that has loaded, and calls progress after each, one call at a time. What a budget leaves open
// is undecided. Its error is about the options.
func Run(ctx context.Context, set *spec.Set, options search.Options, progress func(done, total int)) (*Report, error) {
	options, err := options.Resolved()
	if err != nil {
		return nil, err
	}
	session, err := rules.NewSession(ctx, divideMemory(options))
	if err != nil {
		return nil, err
	}
	defer session.Close()
	program := ir.Compile(set)
	r := &runner{session: session, failing: map[checkKey]bool{}, failingAlone: map[checkKey]bool{}, exercised: map[checkKey]bool{}}
	report := &Report{Counts: map[Result]int{Killed: 0, Equivalent: 0, Survived: 0, Undecided: 0}, Mutants: []*Mutant{}, Failing: []Check{}, Idle: []Check{}}
	for _, f := range r.verify(program, rules.Scope{}) {
		r.failing[makeCheckKey(&f)], report.Failing = true, append(report.Failing, makeCheck(&f))
	}
	for _, f := range r.verify(program, rules.Scope{Methods: portfolio.SingleRecordMethods}) {
		r.failingAlone[makeCheckKey(&f)] = f.Severity == finding.Error || r.failingAlone[makeCheckKey(&f)]
	}
	mutations, done := listMutationsByComponent(session, set, program), 0
	session.Solver.ParallelFor(len(mutations), func(i int) {
		r.evaluate(&mutations[i])
		r.lock.Lock()
		defer r.lock.Unlock()
		done++
		progress(done, len(mutations))
	})
	session.Solver.ParallelFor(len(mutations), func(i int) { r.exerciseInvariants(&mutations[i]) })
	for _, m := range mutations {
		report.Mutants = append(report.Mutants, m.Mutant)
		report.Counts[m.Result]++
	}
	if session.Context.Err() == nil { // otherwise some mutants were not tried
		report.Idle = r.listIdleInvariants(program)
	}
	report.Failing, report.Score = slices.Compact(report.Failing), report.computeScore()
	return report, nil
}

// divideMemory gives each mutant a share of the budget of memory, and leaves as many threads as there are shares. The
// share does not depend on the number of threads, so neither does the report.
func divideMemory(options search.Options) search.Options {
	const minShare, maxShareCount = 256 << 20, 16
	shareCount := min(max(options.MaxMemory/minShare, 1), maxShareCount)
	options.MaxMemory, options.Threads = options.MaxMemory/shareCount, min(options.Threads, int(shareCount))
	return options
}

// verify returns the errors and the undecided checks within a scope.
func (r *runner) verify(program *ir.Program, scope rules.Scope) []finding.Finding {
	scope.ErrorsOnly = true
	report, _ := r.session.Verify(program, scope) // the error is about certificates, which need lemmas
	return slices.DeleteFunc(report.Findings, func(f finding.Finding) bool { return f.Severity == finding.Warning })
}

const (
	invariantRule = "invariant-violated"
	livenessRule  = "liveness-violated"
)

// listSafetyRules returns every rule but that of liveness, which costs more than all others together.
func listSafetyRules() (names []string) {
	for _, rule := range rules.List() {
		if rule.Name != livenessRule {
			names = append(names, rule.Name)
		}
	}
	return names
}

// runStage verifies a mutant within a scope, and returns the findings that the specs themselves do not have.
func (r *runner) runStage(m *mutation, mutant *ir.Program, scope rules.Scope) []finding.Finding {
	scope.Linked = []ir.EntityID{m.entity}
	findings := slices.DeleteFunc(r.verify(mutant, scope), func(f finding.Finding) bool {
		return r.failing[makeCheckKey(&f)] || scope.Methods != portfolio.AllMethods && f.Severity == finding.Error && r.failingAlone[makeCheckKey(&f)]
	})
	r.lock.Lock()
	defer r.lock.Unlock()
	for i := range findings {
		if scope.Methods == portfolio.AllMethods || findings[i].Severity == finding.Error {
			r.exercised[makeCheckKey(&findings[i])] = true
		}
	}
	return findings
}

func isUndecided(f finding.Finding) bool { return f.Severity == finding.Undecided }

// recordKills reports whether some of the findings is an error, which kills the mutant.
func (m *mutation) recordKills(findings []finding.Finding) bool {
	for i := range findings {
		if check := makeCheck(&findings[i]); findings[i].Severity == finding.Error && !slices.Contains(m.KilledBy, check) {
			m.Result, m.KilledBy = Killed, append(m.KilledBy, check)
		}
	}
	return m.Result == Killed
}

// evaluate classifies a mutant. It applies the cheapest stage first, and stops at the first that settles the result.
func (r *runner) evaluate(m *mutation) {
	if err := context.Cause(r.session.Context); err != nil {
		m.Result, m.NotTried, m.Message, m.Help = Undecided, true, "it was not tried", portfolio.ExplainLimit(err)
		return
	}
	c, original := m.component, m.component.program
	mutant := m.applyTo(original)
	fired := replayWitnesses(r.session, c.witnesses(), mutant, actionKey{m.entity, m.action})
	var findings []finding.Finding
	isComplete := false // every check is decided, liveness too
	for _, scope := range []rules.Scope{
		{Methods: portfolio.SingleRecordMethods, Types: []ir.EntityID{m.entity}}, {Methods: portfolio.QuickMethods, Rules: listSafetyRules()}, {Rules: listSafetyRules()},
	} {
		scope.Fired = fired
		findings = r.runStage(m, mutant, scope)
		if m.recordKills(findings) {
			m.killedEarly = scope.Types != nil || scope.Methods != portfolio.AllMethods && slices.ContainsFunc(findings, isUndecided)
			return
		}
		if isComplete = len(findings) == 0 && slices.Equal(scope.Types, c.types); isComplete || scope.Types == nil && len(findings) == 0 {
			break
		}
	}
	difference := diff.NewComparison(r.session, original, mutant).FindDifference()
	if difference == nil {
		m.Result = Equivalent
		return
	}
	if !isComplete && slices.ContainsFunc(original.Entities, func(e *ir.Entity) bool { return len(e.Liveness) > 0 }) {
		// The invariants serve as lemmas.
		findings = append(findings, r.runStage(m, mutant, rules.Scope{Rules: []string{invariantRule, livenessRule}})...)
	}
	switch {
	case m.recordKills(findings):
	case len(findings) > 0:
		m.Result, m.Message, m.Help = Undecided, findings[0].Message, findings[0].Help
	case difference.Severity == finding.Undecided:
		m.Result, m.Message, m.Help = Undecided, difference.Message, difference.Help
	default:
		m.Result, m.Message, m.Help, m.Setup, m.Trace = Survived, difference.Message, m.help, difference.Setup, difference.Trace
	}
}

// exerciseInvariants checks the invariants on a mutant that a cheap stage has killed, while some of them is still idle.
func (r *runner) exerciseInvariants(m *mutation) {
	if original := m.component.program; m.killedEarly && r.session.Context.Err() == nil && len(r.listIdleInvariants(original)) > 0 {
		r.runStage(m, m.applyTo(original), rules.Scope{Rules: []string{invariantRule}})
	}
}

// listIdleInvariants returns the invariants that hold on the specs and on every mutant.
func (r *runner) listIdleInvariants(program *ir.Program) []Check {
	r.lock.Lock()
	defer r.lock.Unlock()
	checks := []Check{}
	for _, e := range program.Entities {
		for _, rule := range e.Invariants {
			if key := (checkKey{e.Name, rule.Name, rule.At}); !r.exercised[key] && !r.failing[key] {
				checks = append(checks, Check{invariantRule, e.Name, rule.Name, rule.At})
			}
		}
	}
	return checks
}
