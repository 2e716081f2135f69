package oracle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
)

// Category classifies a [Disagreement].
type Category string

// The categories.
const (
	FalsePass  Category = "false pass"  // the report lacks a violation that the oracle has a witness for
	FalseAlarm Category = "false alarm" // the oracle contradicts a finding, or its trace does not show it
	LongTrace  Category = "long trace"  // the oracle has a shorter witness
	// MissedWarning is not a fault of the verifier, which leaves out a warning that it cannot decide.
	MissedWarning Category = "missed warning"
	// SuspectedPass is not definite: a liveness rule is proved, and the oracle finds no path to its goal from some state.
	SuspectedPass Category = "suspected pass"
)

// IsFault reports whether a disagreement of this category shows a fault in the verifier.
func (c Category) IsFault() bool { return c == FalsePass || c == FalseAlarm || c == LongTrace }

// Disagreement is one difference between a report and the oracle.
type Disagreement struct {
	Category Category
	Rule     string
	Message  string
}

func (d Disagreement) String() string { return string(d.Category) + ": " + d.Message }

// checkKinds holds the finding.Check.Kind that covers each kind of violation.
var checkKinds = map[Kind]string{
	InvariantViolated: "invariant", TerminalExit: "terminal", EntryRuleViolated: "entry-rule", DroppedReaction: "reaction",
	CascadeTooDeep: "cascade-depth", LivenessViolated: "liveness",
}

// contradictions holds, for each rule whose findings claim an absence, the kind of fact that refutes one.
var contradictions = map[string]Kind{
	"dead-transition": BlockFires, "unreachable-state": StatusReached, "vacuous-invariant": PremiseHolds,
	"trivial-invariant": InvariantViolated, "dead-trigger": ReactionSent, "undeliverable-reaction": ReactionAccepted,
	"needless-drop-ok": ReactionRefused, "dropped-timer": ScheduleAccepted,
}

var warningKinds = []Kind{MissingTarget, CounterUnderflow, StaleCallback, TimeoutNotRearmed}

type comparison struct {
	*Result
	report        *finding.Report
	disagreements []Disagreement
}

// Compare holds a report on the same program against the facts.
func (r *Result) Compare(report *finding.Report) []Disagreement {
	c := &comparison{Result: r, report: report}
	for fact, witness := range r.Facts {
		if fact.Kind.IsError() || slices.Contains(warningKinds, fact.Kind) {
			c.checkViolation(fact, witness)
		}
	}
	for i := range report.Findings {
		if f := &report.Findings[i]; f.Severity != finding.Undecided {
			c.checkFinding(f)
		}
	}
	for _, check := range report.Checks {
		if check.Kind != checkKinds[LivenessViolated] || check.Result != finding.Proved {
			continue
		}
		if witness, found := r.FindSuspectedViolation(check.Entity, check.Name); found {
			c.add(SuspectedPass, string(LivenessViolated), "%s.%s seems to have no path to its goal after\n%s", check.Entity, check.Name, witness)
		}
	}
	slices.SortFunc(c.disagreements, func(a, b Disagreement) int { return strings.Compare(a.String(), b.String()) })
	return c.disagreements
}

func (c *comparison) add(category Category, rule, format string, args ...any) {
	c.disagreements = append(c.disagreements, Disagreement{category, rule, fmt.Sprintf(format, args...)})
}

// checkViolation requires a finding for a violation, or else that its check is undecided.
func (c *comparison) checkViolation(fact Fact, witness Witness) {
	rule := string(fact.Kind)
	isReported, isUndecided, shortest := false, false, -1
	for i := range c.report.Findings {
		switch f := &c.report.Findings[i]; {
		case f.Entity != fact.Entity || f.Name != fact.Name:
		case f.Severity == finding.Undecided:
			isUndecided = true
		case f.Rule == rule:
			isReported = true
			isSame := f.Trace != nil && f.Status == fact.Status && (fact.At.Line == 0 || f.Position == fact.At)
			if length := countSteps(f.Trace); isSame && (shortest < 0 || length < shortest) {
				shortest = length
			}
		}
	}
	isProved := slices.ContainsFunc(c.report.Checks, func(check finding.Check) bool {
		return check.Result == finding.Proved && check.Kind == checkKinds[fact.Kind] && check.Entity == fact.Entity && check.Name == fact.Name &&
			(fact.At.Line == 0 || check.Position == fact.At)
	})
	switch {
	case !isReported && !fact.Kind.IsError():
		c.add(MissedWarning, rule, "%s, shown by\n%s", fact, witness)
	case isProved || !isReported && !isUndecided:
		c.add(FalsePass, rule, "%s, shown by\n%s", fact, witness)
	case shortest > witness.Length && !witness.IsCycle && fact.Kind.IsError():
		c.add(LongTrace, rule, "%s has %d steps, and the oracle needs %d:\n%s", fact, shortest, witness.Length, witness)
	}
}

func countSteps(trace []finding.Request) int {
	count := 0
	for i := range trace {
		count += int(max(trace[i].Repeat, 1))
	}
	return count
}

func (c *comparison) checkFinding(f *finding.Finding) {
	kind, claimsAbsence := contradictions[f.Rule]
	if claimsAbsence && (kind != ScheduleAccepted || !c.hasTimeout(f)) {
		c.checkAbsence(f, kind)
	}
	if f.Trace == nil {
		if Kind(f.Rule).IsError() && !claimsAbsence {
			c.add(FalseAlarm, f.Rule, "%s %s.%s has no trace", f.Rule, f.Entity, f.Name)
		}
		return
	}
	if problem := c.checkTrace(f); problem != "" {
		c.add(FalseAlarm, f.Rule, "%s %s.%s %s: %s in\n%s", f.Rule, f.Entity, f.Name, f.Status, problem, formatTrace(f.Setup, f.Trace))
	}
}

// hasTimeout reports whether a finding is about a state timeout. A schedule can send the same action.
func (c *comparison) hasTimeout(f *finding.Finding) bool {
	id, _ := c.engine.EntityID(f.Entity)
	return slices.ContainsFunc(c.program.Entities[id].Timeouts, func(t ir.Timeout) bool {
		return t.Action == c.engine.ActionID(id, f.Name) && t.At.Line == f.Line
	})
}

func (c *comparison) checkAbsence(f *finding.Finding, kind Kind) {
	for fact, witness := range c.Facts {
		if fact.Kind == kind && fact.Entity == f.Entity && fact.Name == f.Name && (fact.At.Line == f.Line || !c.isAmbiguous(fact)) {
			c.add(FalseAlarm, f.Rule, "%s %s.%s is contradicted by\n%s", f.Rule, f.Entity, f.Name, witness)
			return
		}
	}
}

// isAmbiguous reports whether several blocks or reactions have the name of a fact.
func (c *comparison) isAmbiguous(fact Fact) bool {
	id, _ := c.engine.EntityID(fact.Entity)
	if fact.Kind == BlockFires {
		return len(c.program.Entities[id].Actions[c.engine.ActionID(id, fact.Name)].Blocks) > 1
	}
	count := 0
	ir.EachReaction(c.program.Entities[id], func(_ ir.ActionID, trigger *ir.Trigger) {
		if trigger.Name == fact.Name && fact.At.Line > 0 {
			count++
		}
	})
	return count > 1
}

// checkTrace replays the trace of a finding, and says why it does not show the finding, or returns "".
func (c *comparison) checkTrace(f *finding.Finding) string {
	o := *c.oracle
	o.facts, o.lenient = map[Fact]Witness{}, true
	store, current := o.newEmptyState().store, o.newEmptyState()
	var cycle []*state
	err := store.Replay(f.Setup, f.Trace, func(index int, result *transaction.Result) error {
		// Only the previous state is kept, since a trace may be long.
		current = &state{store: store.Clone(), marks: current.marks, parent: &state{store: current.store}}
		o.observeTransaction(current, result)
		if f.CycleStart != nil && index >= *f.CycleStart {
			cycle = append(cycle, current)
		}
		return nil
	})
	if err != nil {
		return err.Error()
	}
	o.observeState(current)
	switch kind := Kind(f.Rule); {
	case kind == LivenessViolated:
		return o.checkLivenessTrace(f, current, cycle)
	case !kind.IsError() && !slices.Contains(warningKinds, kind):
		return ""
	case kind == DroppedTimer && slices.ContainsFunc(store.AllPending(), func(p *transaction.Pending) bool { return p.Kind == transaction.Schedule }),
		kind == DroppedTimer && !c.hasTimeout(f):
		return "" // the finding is about a schedule, and claims an absence
	}
	for fact := range o.facts {
		if string(fact.Kind) == f.Rule && fact.Entity == f.Entity && fact.Name == f.Name && fact.Status == f.Status {
			return ""
		}
	}
	return "the violation does not occur"
}

// checkLivenessTrace requires a record that the rule obliges at the end of the trace, and for which either the cycle
// keeps the goal false or the oracle finds no path to the goal.
func (o *oracle) checkLivenessTrace(f *finding.Finding, end *state, cycle []*state) string {
	id, _ := o.engine.EntityID(f.Entity)
	rules := o.program.Entities[id].Liveness
	index := slices.IndexFunc(rules, func(rule ir.Liveness) bool { return rule.Name == f.Name })
	if f.CycleStart != nil {
		if len(cycle) == 0 && len(end.store.AllPending()) > 0 {
			return "the run stutters although work is pending"
		}
		for _, entry := range f.Trace[*f.CycleStart:] {
			if entry.Sender == "" && (entry.Entity != f.Entity || !slices.Contains(listFairActions(&rules[index]), o.engine.ActionID(id, entry.Action))) {
				return "a client sends " + entry.Action + " within the cycle"
			}
		}
	}
	problem := "no record is subject to the rule at the end"
	for _, record := range end.store.Records(id) {
		ref := transaction.Ref{Entity: id, ID: record.ID()}
		if slices.ContainsFunc(append(cycle, end), func(s *state) bool { return s.store.Lookup(ref) == nil || !o.isObliged(s, ref, index) }) {
			continue
		}
		if f.CycleStart != nil {
			return ""
		}
		path, _ := o.findPathToGoal(end, ref, &rules[index], 1, o.options.Budget/8)
		// has_actions must hold for every answer from outside the store, so a step that needs one contradicts nothing.
		if path == nil || rules[index].Kind == ir.HasActions && len(path.move.run(end.store.Clone()).Reads) > 0 {
			return ""
		}
		problem = fmt.Sprintf("%s meets the rule through\n%s after the last step", ref.ID, Witness{end: path})
	}
	return problem
}
