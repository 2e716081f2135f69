package diff

import (
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/tool/diff/product"
	"github.com/temper/temper/internal/transaction"
)

// deploymentInvariant is an assertion of the new version, on the records that have left the old one.
type deploymentInvariant struct {
	mapping *product.Mapping
	rule    *ir.Invariant
	broken  *ir.Expr
}

// listDeploymentChanges returns the invariants that the new version's own steps break on a record of the old one.
//
// A proof of the new version starts from the empty store. It covers the old records too if the new version could have
// produced each of them: see [Comparison.findUncoveredTypes]. Known holds the changes so far.
func (c *Comparison) listDeploymentChanges(known []finding.Finding) []finding.Finding {
	uncovered := c.findUncoveredTypes(known)
	if len(uncovered) == 0 {
		return nil
	}
	extended := *c
	extended.Product = c.IncludeNewTypes()
	return extended.checkDeployment(extended.listInvariants(uncovered, known))
}

// listInvariants returns the assertions of the new version's types that no known change is about.
func (c *Comparison) listInvariants(types []ir.EntityID, known []finding.Finding) (candidates []deploymentInvariant) {
	for _, id := range types {
		m := c.FindMapping(c.New.Entities[id].Name)
		for i := range m.New.Invariants {
			rule := &m.New.Invariants[i]
			if rule.Kind == ir.Assertion && !slices.ContainsFunc(known, func(f finding.Finding) bool { return f.Position == rule.At }) {
				candidates = append(candidates, deploymentInvariant{mapping: m, rule: rule})
			}
		}
	}
	return candidates
}

func (c *Comparison) checkDeployment(candidates []deploymentInvariant) []finding.Finding {
	if len(candidates) == 0 {
		return nil
	}
	program, phases := c.BuildDeployment()
	for i, candidate := range candidates {
		m, rule := candidate.mapping, candidate.rule
		_, forNew := c.NewTranslators(m)
		applies := phases[m.ID].IsSwapped
		if ir.ReadsRelated(rule.Assert) { // a step of another record can break it
			applies = phases[m.ID].IsReady
		}
		candidates[i].broken = product.And(applies, product.Not(restrictToStates(m, forNew.States(rule.When), forNew.Expr(rule.Assert))))
		declareCondition(program.Entities[m.ID], candidates[i].broken)
	}
	schema := encode.NewSchema(program, false)
	questions := make([]*question, len(candidates))
	for i, candidate := range candidates {
		questions[i] = c.askDeployment(schema, candidate)
	}
	c.decide(schema, questions)
	return listChanges(c.removeViolated(candidates, questions))
}

// removeViolated returns the deployment questions of the candidates, without those that are proved and those whose
// invariant the new version breaks with no old record, which `verify` reports.
func (c *Comparison) removeViolated(candidates []deploymentInvariant, deployments []*question) (kept []*question) {
	schema := encode.NewSchema(c.New, false)
	var unproved, questions []*question
	for i, candidate := range candidates {
		if deployments[i].IsUnreachable() {
			continue
		}
		e := candidate.mapping.New
		broken := product.And(product.StatusIn(e, ir.StatesOrAll(e, candidate.rule.When)...), product.Not(candidate.rule.Assert))
		unproved, questions = append(unproved, deployments[i]), append(questions, &question{
			Entity: schema.Entities[candidate.mapping.NewID], Requirement: portfolio.Refutation,
			State: func(record encode.Record) term.Term { return record.Holds(broken) },
			Shows: func(run *replay.Run) bool { return holdsAtEnd(run, broken) },
		})
	}
	c.decide(schema, questions)
	for i, q := range questions {
		if !q.IsReachable() {
			kept = append(kept, unproved[i])
		}
	}
	return kept
}

func (c *Comparison) askDeployment(schema *encode.Schema, invariant deploymentInvariant) *question {
	m, rule := invariant.mapping, invariant.rule
	change := newChange(brokenInvariant, rule.At, m, rule.Name, "", "an old %s can break %s after the swap", m.Old.Name, rule.Name)
	if m.IsNewType {
		change.Message = "old records can make a new " + m.New.Name + " break " + rule.Name + " after the swap"
	}
	property := portfolio.Property{Entity: schema.Entities[m.ID], State: func(record encode.Record) term.Term { return record.Holds(invariant.broken) }}
	return newQuestion(property, newUndecided(rule.At, m.Old.Name, rule.Name, change.Message), func(run *replay.Run) *finding.Finding {
		if !holdsAtEnd(run, invariant.broken) {
			return nil
		}
		ordered, oldEntryCount, end := c.replayDeployment(run)
		if end == nil || !holdsAtEnd(end, invariant.broken) {
			return nil
		}
		shown := change
		shown.Setup, shown.Trace = ordered.setup, ordered.trace
		shown.Help = describeSwap(oldEntryCount) + "; give such records the values that the new specs expect with a [[carry]], or guard the last request"
		return &shown
	})
}

// splitAtSwap returns the parts of a run of the deployment product that come before the swap and after it, without carries.
func (c *Comparison) splitAtSwap(run *replay.Run) (before, after script) {
	setup, trace := run.Describe()
	isNewEntry := func(entry *finding.Request, _ int) bool {
		_, isNew := product.ParseNewAction(entry.Action)
		return isNew
	}
	before.trace, after.trace = trace, trace
	for _, record := range setup {
		if c.IsNewType(record.Entity) || record.SameTransaction && isNewEntry(&trace[record.Before], 0) {
			after.setup = append(after.setup, record)
		} else {
			before.setup = append(before.setup, record)
		}
	}
	return before.filter(func(entry *finding.Request, _ int) bool {
		return !isNewEntry(entry, 0) && !product.IsCarryAction(entry.Action)
	}), after.filter(isNewEntry)
}

// replayDeployment replays a run of the deployment product in the order of a real deployment: the old version's
// transactions, then every carry that applies, then the new version's transactions. End is nil if that fails.
func (c *Comparison) replayDeployment(run *replay.Run) (ordered script, oldEntryCount int, end *replay.Run) {
	ordered, after := c.splitAtSwap(run)
	oldEntryCount, end = len(ordered.trace), run.Start(false)
	end.Focus, end.Memory.Options = run.Focus, run.Memory.Options
	if end.Memory.Replay(ordered.setup, ordered.trace, nil) != nil {
		return ordered, 0, nil
	}
	applyCarries(end)
	if end.Memory.Replay(after.setup, after.trace, nil) != nil {
		return ordered, 0, nil
	}
	for _, record := range after.setup {
		record.Before += oldEntryCount
		ordered.setup = append(ordered.setup, record)
	}
	for _, entry := range after.trace {
		entry.Action, _ = product.ParseNewAction(entry.Action)
		e := c.FindMapping(entry.Entity).New
		if id := product.FindAction(e, entry.Action); !e.Actions[id].AllowsClient() && !slices.ContainsFunc(e.Carries, func(carry ir.Carry) bool { return carry.Then == id }) {
			return ordered, 0, nil // the product lets a client stand in for a timer or a call
		}
		ordered.trace = append(ordered.trace, entry)
	}
	return ordered, oldEntryCount, end
}

func applyCarries(run *replay.Run) {
	for entity, e := range run.Schema.Program.Entities {
		for action := range ir.ActionID(len(e.Actions)) {
			if !product.IsCarryAction(e.Actions[action].Name) {
				continue
			}
			for _, record := range slices.Clone(run.Memory.Records(ir.EntityID(entity))) {
				_, _ = run.Memory.Run(transaction.Send(ir.EntityID(entity), record.ID(), action, nil)) // it is refused unless it applies
			}
		}
	}
}
