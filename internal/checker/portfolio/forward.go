package portfolio

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/forward"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/verify/search"
)

// totalForwardWork is shared by all forward searches of a component. One that has a property which must be decided may
// use three quarters of what is left, and any other a sixteenth.
const totalForwardWork = 160_000

// minForwardWork is what a search gets even if nothing is left.
const minForwardWork = 5_000

// searchForward runs one random search on the runtime for all the properties that a run can show by itself.
func (c *Component) searchForward(open []*Property) {
	var properties []*Property
	var goals []forward.Goal
	remainingWork := totalForwardWork - c.forwardWork
	maxWork := remainingWork / 16
	for _, p := range open {
		if goal, applies := p.makeForwardGoal(); applies {
			properties, goals = append(properties, p), append(goals, goal)
			if p.Requirement.mustDecide() {
				maxWork = remainingWork / 4 * 3
			}
		}
	}
	if len(goals) == 0 {
		return
	}
	runs, work := forward.Search(c.ctx, c.replayer, c.listSpecTypes(), goals, max(maxWork, minForwardWork))
	c.forwardWork += work
	for i, p := range properties {
		if runs[i] == nil {
			continue
		}
		if p.Answer = (Answer{Outcome: system.Reachable, Engine: search.Forward}); !goals[i].IsWitness {
			p.Run = runs[i]
		}
		p.updateLemma()
	}
}

// listSpecTypes returns the component's types, less the ghost types.
func (c *Component) listSpecTypes() (types []ir.EntityID) {
	for _, entity := range c.types {
		if entity.Queue == nil {
			types = append(types, entity.ID)
		}
	}
	return types
}

// makeForwardGoal returns the property as a test of a run, if that test needs no model to confirm it.
func (p *Property) makeForwardGoal() (goal forward.Goal, applies bool) {
	if p.SingleRecord || p.isLiveness() {
		return goal, false
	}
	goal = forward.Goal{Shows: p.Shows, Focus: ir.None}
	if p.State != nil {
		goal.Focus = p.Entity.ID
	}
	isPlainEvent := p.Events != nil && p.When == nil
	switch p.Requirement {
	case Counterexample, Refutation, OptionalCounterexample:
		return goal, p.Shows != nil
	case BestEffort: // the Shows of other warnings test only a part of their conditions
		return goal, p.Shows != nil && isPlainEvent
	case Witness:
		return forward.Goal{Shows: p.endsWithStep, Focus: ir.None, IsWitness: true}, p.Shows == nil && isPlainEvent
	case BestEffortProof:
	}
	return goal, false
}

// endsWithStep reports whether the last transaction of a run commits, and accepts the block of one of p.Events.
func (p *Property) endsWithStep(run *replay.Run) bool {
	return run.Last() != nil && run.Last().Committed() && slices.ContainsFunc(run.Last().Steps, func(step transaction.Step) bool {
		return slices.Contains(p.Events, query.EventKey{Kind: encode.Stepped, Block: replay.FindBlock(run.Schema.Program, &step)})
	})
}
