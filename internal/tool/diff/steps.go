package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/portfolio"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/tool/diff/product"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
)

// divergence is one way in which the versions of an action can make a transaction end differently.
type divergence struct {
	rule *finding.Rule
	// claim completes the sentence "it is not known whether the action ...".
	claim  string
	events []encode.EventKind
	// oldCommits says whether the old version commits the transaction.
	oldCommits bool
	// describe returns how the versions of a step diverge, or "" if they do not diverge in this way.
	describe func(*stepPair) string
}

var (
	refusal    = &divergence{nowRefused, "refuses a request that it accepted", []encode.EventKind{encode.NewRefuses}, true, (*stepPair).describeRefusal}
	newResult  = &divergence{endsDifferently, "ends differently", []encode.EventKind{encode.ResultsDiffer}, true, (*stepPair).describeResults}
	newTasks   = &divergence{otherTasks, "schedules, calls or emits something else", []encode.EventKind{encode.TasksDiffer}, true, (*stepPair).describeTasks}
	acceptance = &divergence{nowAccepted, "accepts a request that it refused", []encode.EventKind{encode.NewAccepts}, false, (*stepPair).describeAcceptance}
	delivery   = &divergence{endsDifferently, "accepts a reaction that was dropped", []encode.EventKind{encode.NewTakesEffect}, true, (*stepPair).describeDelivery}
	// avoidedAbort is a step that both versions accept, and after which only the old one refuses the transaction.
	avoidedAbort = &divergence{
		nowAccepted, "lets a transaction commit that was refused", []encode.EventKind{encode.NewRefuses, encode.ResultsDiffer}, false,
		(*stepPair).describeAvoidedAbort,
	}
)

// stepComparison asks how the versions of the actions diverge.
type stepComparison struct {
	*Comparison
	schema *encode.Schema
	pairs  []*encode.ActionPair
	// tracksSwap is set if the product tracks added fields, so that it matters when the swap happens.
	tracksSwap bool
}

func (c *Comparison) newStepComparison() *stepComparison {
	program, pairs := c.BuildLockstep()
	return &stepComparison{
		Comparison: c, schema: encode.NewPairSchema(program, pairs), pairs: pairs,
		tracksSwap: slices.ContainsFunc(program.Entities, func(e *ir.Entity) bool { return product.FindAction(e, product.SwapAction) != ir.None }),
	}
}

// FindDifference returns the shortest trace on which the steps of the versions diverge, or else an undecided finding.
// It returns nil only if it is proved that every transaction ends alike in both.
func (c *Comparison) FindDifference() *finding.Finding {
	changes := c.newStepComparison().findChanges(func(all []*divergence) [][]*divergence { return [][]*divergence{all} })
	if len(changes) == 0 {
		return nil
	}
	countRequests := func(f finding.Finding) (count uint64) {
		for _, request := range f.Trace {
			count += uint64(request.Repeat)
		}
		return count - 1 // a finding with no trace sorts last
	}
	return new(slices.MinFunc(changes, func(a, b finding.Finding) int { return cmp.Compare(countRequests(a), countRequests(b)) }))
}

// listStepChanges returns a finding for each action and each divergence that is not ruled out.
func (c *Comparison) listStepChanges() []finding.Finding {
	return c.newStepComparison().findChanges(func(all []*divergence) [][]*divergence { return slices.Collect(slices.Chunk(all, 1)) })
}

// findChanges asks one question for each action and each group of its divergences.
func (s *stepComparison) findChanges(group func([]*divergence) [][]*divergence) []finding.Finding {
	var questions, followUps []*question
	byPair := make([][]*question, len(s.pairs))
	for i, pair := range s.pairs {
		divergences := []*divergence{refusal, newResult, acceptance, newTasks}
		if slices.ContainsFunc(s.schema.ReceivedReactions(&s.schema.Entities[pair.Entity].Actions[pair.Action]), (*ir.Trigger).AllowsDrop) {
			divergences = append(divergences, delivery)
		}
		for _, members := range group(divergences) {
			byPair[i] = append(byPair[i], s.askDivergence(pair, members))
		}
		questions = append(questions, byPair[i]...)
	}
	questions = append(questions, s.askRefusalPolicies()...)
	s.decide(s.schema, questions)
	for i, pair := range s.pairs {
		// The single-record model rules a divergence out whether or not its transaction commits. Induction does not.
		if len(listChanges(byPair[i])) == 0 && slices.ContainsFunc(byPair[i], func(q *question) bool { return q.Proof != nil }) {
			followUps = append(followUps, s.askDivergence(pair, []*divergence{avoidedAbort}))
		}
	}
	s.decide(s.schema, followUps)
	return listChanges(append(questions, followUps...))
}

func (s *stepComparison) askDivergence(pair *encode.ActionPair, divergences []*divergence) *question {
	m, byEvent := s.Mappings[pair.Entity], map[encode.EventKind]*divergence{}
	name := m.Old.Actions[pair.Action].Name
	property := portfolio.Property{Entity: s.schema.Entities[pair.Entity], When: func(o query.Occurrence) term.Term {
		if d, queue := byEvent[o.Kind], o.Transaction.Queue; d != delivery || queue == nil || !queue.Queue.Trigger.AllowsDrop() {
			return o.Transaction.OldVersionCommits(d.oldCommits)
		}
		return term.True // an asynchronous reaction is dropped by refusing its transaction
	}}
	for _, d := range divergences {
		for _, kind := range d.events {
			byEvent[kind], property.Events = d, append(property.Events, query.EventKey{Kind: kind, Block: pair.KeyBlock(s.schema.Program)})
		}
	}
	claim := divergences[0].claim
	if len(divergences) > 1 {
		claim = "behaves differently"
	}
	open := newUndecided(m.New.Actions[product.FindAction(m.New, name)].Blocks[0].At, m.Old.Name, name, m.Old.Name+"."+name+" "+claim)
	return newQuestion(property, open, func(run *replay.Run) *finding.Finding {
		if !endsWithStep(run, func(step transaction.Step) bool {
			return step.Entity == pair.Entity && (step.Action == pair.Action || step.Action == pair.ClientProbe)
		}) {
			return nil
		}
		return s.replayWitness(run, func(w *witness) *finding.Finding { return w.findDivergence(m, pair.Action, divergences) })
	})
}

// endsWithStep reports whether a run's last transaction has a step that matches. It saves most replays of a random search.
func endsWithStep(run *replay.Run, matches func(transaction.Step) bool) bool {
	return run.Last() != nil && slices.ContainsFunc(run.Last().Steps, matches)
}

// askRefusalPolicies returns a question for each old trigger whose reaction the new version may send with another drop_ok.
func (s *stepComparison) askRefusalPolicies() (questions []*question) {
	for _, pair := range s.pairs {
		m, action := s.Mappings[pair.Entity], &s.schema.Entities[pair.Entity].Actions[pair.Action]
		for i := range action.Triggers {
			old := &action.Triggers[i]
			counterparts := slices.DeleteFunc(slices.Clone(m.New.Actions[product.FindAction(m.New, action.Name)].Triggers), func(t ir.Trigger) bool {
				return t.Type != old.Type || t.ActionName != old.ActionName
			})
			changed := slices.IndexFunc(counterparts, func(t ir.Trigger) bool { return t.AllowsDrop() != old.AllowsDrop() })
			if changed >= 0 && old.Target != ir.None {
				isMixed := slices.ContainsFunc(counterparts, func(t ir.Trigger) bool { return t.AllowsDrop() == old.AllowsDrop() })
				questions = append(questions, s.askRefusalPolicy(pair, old, counterparts[changed].At, isMixed))
			}
		}
	}
	return questions
}

// askRefusalPolicy asks whether a trigger's reaction can fail, so that only the version with drop_ok commits. If isMixed,
// the new version has triggers with and without drop_ok for that reaction, so the question includes which one sends it.
func (s *stepComparison) askRefusalPolicy(pair *encode.ActionPair, trigger *ir.Trigger, at finding.Position, isMixed bool) *question {
	m := s.Mappings[pair.Entity]
	property := portfolio.Property{
		Entity: s.schema.Entities[m.ID],
		Events: []query.EventKey{{Kind: encode.Refused, Trigger: trigger}, {Kind: encode.NotFound, Trigger: trigger}},
	}
	rule, claim := nowRefused, fmt.Sprintf("a request is now refused where its reaction %s was dropped, since that no longer has drop_ok", trigger.Name)
	if !trigger.AllowsDrop() {
		rule, claim = nowAccepted, fmt.Sprintf("a request now commits although its reaction %s fails, since that now has drop_ok", trigger.Name)
		property.When = func(o query.Occurrence) term.Term {
			return o.Transaction.Post.Terms.And(o.Transaction.Starts, term.Bool(o.Transaction.Kind != encode.Delivery || !o.Transaction.Refused))
		}
	}
	if isMixed {
		property.Events = []query.EventKey{{Kind: encode.DropOKDiffers, Trigger: trigger}}
		property.When = func(o query.Occurrence) term.Term {
			return o.Transaction.Post.Terms.And(o.Transaction.OldReactionFails(trigger), o.Transaction.OldVersionCommits(trigger.AllowsDrop()))
		}
	}
	return newQuestion(property, newUndecided(at, m.Old.Name, trigger.Name, claim), func(run *replay.Run) *finding.Finding {
		if !endsWithStep(run, func(step transaction.Step) bool {
			return step.Trigger == trigger && step.Outcome == jit.Refused || step.Entity == pair.Entity && step.Action == pair.ClientProbe && step.Action != ir.None
		}) {
			return nil
		}
		return s.replayWitness(run, func(w *witness) *finding.Finding {
			if w.old.Committed() != trigger.AllowsDrop() || w.new.Committed() == trigger.AllowsDrop() || !w.hasFailedReaction(trigger) {
				return nil
			}
			change := rule.At(at, m.Old.Name, trigger.Name, claim)
			change.Action = m.Old.Actions[pair.Action].Name
			return &change
		})
	})
}
