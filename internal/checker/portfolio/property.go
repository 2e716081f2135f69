package portfolio

import (
	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/induction"
	"github.com/temper/temper/internal/checker/liveness"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/verify/search"
)

// Property is something that may be reachable from the empty store, in terms that each model can encode. Exactly one of
// State, Events, Transaction, Escape and FairRule says what.
type Property struct {
	Entity      *encode.Entity
	Requirement Requirement

	// State is a condition on one record of Entity, between transactions.
	State liveness.Condition
	// Events happen in a transaction, under the condition that When gives. If When is nil, the transaction commits.
	Events []query.EventKey
	When   func(query.Occurrence) term.Term
	// Transaction returns when a transaction that goes to a record of Entity is the one that is looked for.
	Transaction func(*encode.Transaction) term.Term
	// Escape is reachable if its claim is false, and FairRule if some fair run never satisfies its goal.
	Escape   *liveness.Escape
	FairRule *ir.Liveness

	// Shows reports whether a run of the runtime ends with the property. If it is nil, each run that the model gives does.
	// Where makeForwardGoal applies, it is the only evidence, so it must test the whole property.
	Shows func(*replay.Run) bool
	// Invariant is the negation of State in the spec language, if other proofs may use that as a lemma.
	Invariant string
	// SingleRecord leaves out the methods on the whole store.
	SingleRecord bool

	Answer
	lemma *induction.Lemma
	// isShortest is set once no search could shorten Run.
	isShortest bool
}

// Answer is what is known of a Property.
type Answer struct {
	Outcome system.Outcome
	Engine  search.Engine
	// Run shows that the property is reachable. A Witness has none.
	Run        *replay.Run
	CycleStart *int
	// Proof is set if induction has shown that it is unreachable.
	Proof *induction.Proof
	// Trivial is set if no values at all satisfy it.
	Trivial bool
	// Reason and Failure say why the outcome is Unknown.
	Reason  string
	Failure *finding.InductionFailure
}

// IsReachable reports whether the runtime has shown the property.
func (a *Answer) IsReachable() bool { return a.Outcome == system.Reachable }

// IsUnreachable reports whether it is proved that no store has the property.
func (a *Answer) IsUnreachable() bool { return a.Outcome == system.Unreachable }

func (p *Property) isLiveness() bool { return p.Escape != nil || p.FairRule != nil }

func (p *Property) isOpen() bool { return p.Outcome == system.Unknown }

// encodeEvent returns when an occurrence of one of the property's events counts. A witness may ignore field invariants.
func (p *Property) encodeEvent(o query.Occurrence) term.Term {
	t := o.Transaction.Post.Terms
	switch {
	case p.When != nil:
		return t.And(o.When, p.When(o))
	case p.Requirement == Witness:
		return t.And(o.When, o.Transaction.RelaxedGuard)
	}
	return t.And(o.When, o.Transaction.Guard)
}
