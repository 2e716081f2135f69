package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify/search"
)

type property = portfolio.Property

// results is what the rules have found in some types.
type results struct {
	findings   []finding.Finding
	checks     []finding.Check
	notChecked []string
	err        error
}

// checker applies the rules to a set of types that no link leaves.
type checker struct {
	*Session
	*replay.Replayer
	results
	scope     Scope
	ids       []ir.EntityID
	component *portfolio.Component
	// mentionsBroken is set if a type mentions one whose file has a load error.
	mentionsBroken bool

	asked        []*property
	continuation []func()
	// final holds the work that needs the findings of all rules that report errors.
	final []func()

	fires      map[*ir.Block]*property
	assertions map[*ir.Invariant]*property
	// lost holds the reactions that have been reported as lost or undecided, with true if they are too deep.
	lost map[*ir.Trigger]bool
	// hasUndecidedDepth is set if a cascade may be too deep, which may be all that keeps a block from firing.
	hasUndecidedDepth bool
	// explained holds the states in which an error already says that a record gets stuck.
	explained map[*ir.State]bool
	// suppressed holds the blocks that never fire and are not reported.
	suppressed map[*ir.Block]bool
	// carried holds the blocks that at most a record of an older version can take.
	carried map[*ir.Block]bool
	// lenient checks the same types with the reported reactions made harmless. It is nil until a block is dead.
	lenient *checker
}

func (s *Session) newChecker(replayer *replay.Replayer, ids []ir.EntityID, scope Scope) *checker {
	c := &checker{
		Session: s, Replayer: replayer, scope: scope, ids: ids, component: s.Solver.NewComponent(s.Context, replayer, ids),
		fires: map[*ir.Block]*property{}, assertions: map[*ir.Invariant]*property{}, lost: map[*ir.Trigger]bool{},
		explained: map[*ir.State]bool{}, suppressed: map[*ir.Block]bool{}, carried: map[*ir.Block]bool{},
	}
	c.component.Methods = scope.Methods
	c.component.FillsPool = scope.Rules != nil && !slices.Contains(scope.Rules, "dead-transition")
	c.mentionsBroken = len(scope.Broken) > 0 && slices.ContainsFunc(ids, func(id ir.EntityID) bool {
		return slices.ContainsFunc(listMissingTypes(replayer.Schema.Program, id), func(name string) bool { return name == "" || slices.Contains(scope.Broken, name) })
	})
	return c
}

// listMissingTypes returns the types that a type mentions and that are not loaded, with "" for that of an aggregate.
func listMissingTypes(program *ir.Program, id ir.EntityID) []string {
	entity, names := program.Entities[id], listMissingSenders(program, id)
	names = append(names, program.ListOutsideRefs(entity)...)
	for _, link := range entity.Links {
		if link.Target == ir.None {
			names = append(names, link.Type)
		}
	}
	ir.EachCondition(entity, func(condition *ir.Expr, _ *ir.Action) {
		condition.Walk(func(x *ir.Expr) {
			if x.Op == ir.AggregateRef && x.Entity == ir.None {
				names = append(names, "")
			}
		})
	})
	return names
}

func listMissingSenders(program *ir.Program, id ir.EntityID) (names []string) {
	for _, action := range program.Entities[id].Actions {
		for _, sender := range cmp.Or(action.Senders, &ir.Senders{}).Reactions {
			if !slices.ContainsFunc(program.Entities, func(e *ir.Entity) bool { return e.Name == sender.Type }) {
				names = append(names, sender.Type)
			}
		}
	}
	return names
}

func (c *checker) applyRules() results {
	for _, when := range [...]round{firstRound, afterSteps, lastRound} {
		if when == lastRound {
			c.continuation, c.final = c.final, nil
			c.decidePending()
		}
		for _, r := range all {
			if r.round != when || r.check == nil || c.scope.ErrorsOnly && r.Severity == finding.Warning {
				continue
			}
			for _, id := range c.ids {
				if (c.scope.Rules == nil || slices.Contains(c.scope.Rules, r.Name)) && (c.scope.Types == nil || slices.Contains(c.scope.Types, id)) {
					r.check(c, r, c.Schema.Entities[id])
				}
			}
		}
		c.decidePending()
	}
	return c.results
}

// queueProperty queues a property, whose answer is filled in before the work that `after` queues.
func (c *checker) queueProperty(p property) *property {
	if c.scope.ErrorsOnly && p.Requirement == portfolio.Counterexample {
		p.Requirement = portfolio.Refutation
	}
	c.asked = append(c.asked, &p)
	return &p
}

// after queues work for when the properties so far have their answers. It may ask for more.
func (c *checker) after(work func()) { c.continuation = append(c.continuation, work) }

// atEnd queues work for when each error but `dead-transition` has been reported.
func (c *checker) atEnd(work func()) { c.final = append(c.final, work) }

func (c *checker) decidePending() {
	for len(c.asked)+len(c.continuation) > 0 {
		asked, continuation := c.asked, c.continuation
		c.asked, c.continuation = nil, nil
		c.component.Decide(asked)
		for _, work := range continuation {
			work()
		}
	}
}

// subject is the named thing that a check or a finding is about.
type subject struct {
	entity     *encode.Entity
	kind, name string // as in finding.Check
	at         finding.Position
	action     string // that holds a trigger or a call
	assertion  string
}

func (s subject) makeFinding(r *rule, help, message string) finding.Finding {
	f := r.At(s.at, s.entity.Name, s.name, message)
	f.Help, f.Action = help, s.action
	return f
}

// report adds a finding that has no trace.
func (c *checker) report(r *rule, s subject, help, format string, args ...any) {
	if !c.mentionsBroken {
		c.findings = append(c.findings, s.makeFinding(r, help, fmt.Sprintf(format, args...)))
	}
}

// reportRun adds a finding with the trace of an answer, and returns it. It is valid until the next one is added.
func (c *checker) reportRun(r *rule, s subject, answer *portfolio.Answer, help, format string, args ...any) *finding.Finding {
	f := s.makeFinding(r, help, fmt.Sprintf(format, args...))
	f.Setup, f.Trace = answer.Run.Describe()
	f.CycleStart = answer.CycleStart
	var reads []string
	for _, read := range answer.Run.FinalReads {
		reads = append(reads, fmt.Sprintf("%s %s is %s", read.Entity, read.ID, cmp.Or(read.Status, "missing")))
	}
	if len(reads) > 0 {
		f.Message += " while " + strings.Join(reads, " and ")
	}
	if r.Severity == finding.Error && s.kind != "liveness" {
		f.Help += c.suggestSenders(answer.Run)
	}
	if c.mentionsBroken && (len(reads) > 0 || s.kind == "liveness" || slices.ContainsFunc(f.Trace, func(step finding.Request) bool { return len(step.Reads) > 0 })) {
		return &f
	}
	c.findings = append(c.findings, f)
	return &c.findings[len(c.findings)-1]
}

// suggestSenders names the last request of a trace that a reaction, a timer or a callback also sends, and the line that
// would keep clients from sending it.
func (c *checker) suggestSenders(run *replay.Run) string {
	program := c.Schema.Program
	for entry := run.Last(); entry != nil; entry = entry.Previous {
		request := &entry.Request
		if request.Pending != nil || request.Action == ir.None || program.Entities[request.Entity].Actions[request.Action].Senders != nil {
			continue
		}
		if senders := program.InferSenders(request.Entity, request.Action); senders != nil && !slices.Contains(senders, "client") {
			return fmt.Sprintf("; if no client should send %s.%s, give it `%s`",
				program.Entities[request.Entity].Name, c.Engine.ActionName(request.Entity, request.Action), spec.FormatSenders(senders))
		}
	}
	return ""
}

// conclude lists a check that holds if each property has the expected outcome, and reports it if that is not known.
func (c *checker) conclude(s subject, expected system.Outcome, properties ...*property) {
	check := finding.Check{
		Entity: s.entity.Name, Kind: s.kind, Name: s.name, Result: finding.Proved, Engine: string(search.BFS), Position: s.at, Assertion: s.assertion,
	}
	var open *property
	for _, p := range properties {
		if p.Outcome == system.Unknown {
			open = p
		} else if p.Outcome != expected {
			check.Result = finding.Violated
		}
		if p.Engine != search.Auto && p.Engine != search.BFS {
			check.Engine = string(p.Engine)
		}
	}
	switch {
	case check.Result == finding.Violated:
	case open != nil:
		check.Result, check.Engine = finding.Inconclusive, ""
		if c.report(undecided, s, open.Reason, "%s %s of %s is neither proved nor shown to fail", s.kind, s.name, s.entity.Name); !c.mentionsBroken {
			c.findings[len(c.findings)-1].Induction = open.Failure
		}
	case expected == system.Unreachable && !c.scope.ErrorsOnly:
		c.attachProof(&check, s.entity, properties)
	}
	c.checks = append(c.checks, check)
}

func sortChecks(checks []finding.Check) {
	slices.SortStableFunc(checks, func(a, b finding.Check) int {
		return cmp.Or(cmp.Compare(a.Entity, b.Entity), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
}

func formatStates(e *encode.Entity, states []ir.StateID) string {
	names := make([]string, len(states))
	for i, state := range states {
		names[i] = e.States[state].Name
	}
	return strings.Join(names, " or ")
}
