package portfolio

import (
	"context"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/induction"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/verify/search"
)

// Methods is a set of the methods of [Component.Decide].
type Methods uint8

// The sets of methods.
const (
	AllMethods          Methods = iota
	SingleRecordMethods         // the model of one record, with its first effort
	QuickMethods                // those, and the first stages on the whole store
)

// Component decides properties of a set of types that no link leaves. One goroutine must own it.
type Component struct {
	// Methods selects the methods that Decide applies.
	Methods Methods
	// FillsPool is for a caller that asks for no Witness of the blocks. See fillPoolIfNeeded.
	FillsPool bool

	solver   *Solver
	ctx      context.Context
	replayer *replay.Replayer
	types    []*encode.Entity
	singles  map[*encode.Entity]*singleModel
	// store is nil until a property needs more than one record.
	store      *storeModel
	invariants []*Property
	// forwardWork and forwardShorteningWork are what the searches on the runtime have used.
	forwardWork, forwardShorteningWork int64
}

// NewComponent returns a component of the replayer's program.
func (s *Solver) NewComponent(ctx context.Context, replayer *replay.Replayer, ids []ir.EntityID) *Component {
	c := &Component{solver: s, ctx: ctx, replayer: replayer, singles: map[*encode.Entity]*singleModel{}}
	for _, id := range ids {
		c.types = append(c.types, replayer.Schema.Entities[id])
	}
	for _, queue := range replayer.Schema.Entities[len(replayer.Schema.Program.Entities):] {
		if slices.Contains(ids, queue.Queue.Source.ID) {
			c.types = append(c.types, queue)
		}
	}
	return c
}

// Decide fills in the answers of some properties. It applies each method, cheapest first, to those that are still open.
func (c *Component) Decide(properties []*Property) {
	for _, p := range properties {
		if p.Invariant != "" {
			c.invariants = append(c.invariants, p)
		}
	}
	for _, p := range properties {
		if p.isOpen() && p.State == nil && p.Events == nil && p.Transaction == nil && !p.isLiveness() {
			p.Outcome = system.Unreachable // it is one of no events
		}
	}
	c.applyMethods(func() []*Property {
		return slices.DeleteFunc(slices.Clone(properties), func(p *Property) bool { return !p.isOpen() })
	})
	c.shortenTraces(properties)
	for _, p := range properties {
		if p.isOpen() {
			p.Reason = c.explainUnknown(p)
		}
	}
}

func (c *Component) applyMethods(listOpen func() []*Property) {
	// One record, finitely abstracted. It proves, and refutes if its trace needs no other record.
	c.searchSingleRecords(listOpen(), c.chooseFirstEffort)
	if c.Methods == SingleRecordMethods {
		return
	}
	// Any number of records: induction proves, and backward search refutes.
	c.fillPoolIfNeeded(listOpen())
	c.runStoreStages(listOpen(), firstStages)
	if c.Methods == QuickMethods {
		return
	}
	// A few records, with random transactions on the runtime. It only refutes.
	c.searchForward(listOpen())
	// One record again, with the whole budget of memory, and with Z3 for arithmetic that no abstraction keeps.
	c.searchSingleRecords(slices.DeleteFunc(selectRequired(listOpen()), c.needsStore), func(*singleModel) Effort { return Full })
	c.runStoreStages(selectRequired(listOpen()), middleStages)
	c.runStoreStages(selectRequired(listOpen()), lastStages)
	c.decideLiveness(listOpen())
}

func selectRequired(properties []*Property) []*Property {
	return slices.DeleteFunc(properties, func(p *Property) bool { return !p.Requirement.mustDecide() })
}

// needsStore reports whether a property is a liveness rule of a record that depends on others.
func (c *Component) needsStore(p *Property) bool {
	return p.isLiveness() && c.singles[p.Entity] != nil && !c.singles[p.Entity].isIsolated
}

// chooseFirstEffort spends little on a record that depends on others, where havoc variables often leave a property open.
func (c *Component) chooseFirstEffort(model *singleModel) Effort {
	switch {
	case c.solver.options.Engine != search.Auto:
		return Full
	case model.isIsolated || !model.readsOthers:
		return Refined
	}
	return Quick
}

func (c *Component) explainUnknown(p *Property) string {
	switch {
	case c.ctx.Err() != nil:
		return ExplainLimit(context.Cause(c.ctx))
	case p.Reason != "" && !p.isLiveness():
		return p.Reason
	case c.store != nil && c.store.Err() != nil:
		return ExplainLimit(c.store.Err())
	case c.store != nil && c.store.TooLarge():
		return encode.ErrTooLarge.Error()
	case p.Reason != "":
		return p.Reason
	case p.Failure != nil:
		return "no trace to that state was found; an invariant that excludes it would settle the check, since proved invariants serve as lemmas"
	}
	return "no proof and no trace was found within the budget; an invariant that states why it holds may settle the check"
}

// totalJustificationWork is shared by all calls of Justify on a component.
const totalJustificationWork = 400_000

// Justify tries to give a proof by induction to an invariant that a finite model has proved. A host needs its lemmas to
// tell whether the proof covers records that an older version has stored.
func (c *Component) Justify(p *Property) {
	if p.Invariant == "" || !p.IsUnreachable() || p.Proof != nil || p.Trivial {
		return
	}
	s := c.findStore()
	before := s.Work()
	p.Proof = s.prover.Justify(p.lemma, (totalJustificationWork-s.justificationWork)/4)
	s.justificationWork += s.Work() - before
}

// MergeProofs returns one proof of the properties that induction has proved, or nil if there are none.
func (c *Component) MergeProofs(properties []*Property) *induction.Proof {
	var proofs []*induction.Proof
	for _, p := range properties {
		if p.Proof != nil {
			proofs = append(proofs, p.Proof)
		}
	}
	switch len(proofs) {
	case 0:
		return nil
	case 1:
		return proofs[0]
	}
	return c.store.prover.Merge(proofs)
}
