package induction

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
)

// The bounds of a random walk.
const (
	walkLength     = 80
	recordsPerType = 3
	solverOdds     = 40 // of so many random choices that a guard refuses, the solver mends one
	largestAmount  = 4
)

// AddRandomExamples takes examples from seeded random walks on the model, within an amount of work. An equation between
// many numbers needs as many varied samples, and each costs far less here than as a counterexample to induction.
func (p *Prover) AddRandomExamples(work int64) {
	transactions := slices.DeleteFunc(slices.Clone(p.Transactions()), func(t *encode.Transaction) bool {
		return t.Repeat != term.False || t.Refused || t.Covered
	})
	random := rand.New(rand.NewPCG(uint64(p.Work()), 0)) //nolint:gosec // the walk must be reproducible
	defer p.LimitQueries(minQueryWork)()
	var store *query.Store
	for deadline, steps := p.Work()+work, 0; len(transactions) > 0 && p.Work() < deadline && p.Err() == nil; steps++ {
		if steps%(walkLength+12*len(transactions)) == 0 {
			store = p.NewStore()
		}
		transaction := transactions[random.IntN(len(transactions))]
		if p.AddWork(1); transaction.Creates && len(store.IDs(transaction.Entity)) >= recordsPerType {
			continue
		}
		next := p.TryTransaction(store, transaction, func(v term.Var) int64 { return p.drawChoice(store, transaction, v, random) })
		if next == nil && random.IntN(solverOdds) == 0 {
			if next = store.Fork(); !p.takeRandomStep(next, transaction, random) {
				continue
			}
		}
		if next != nil {
			next.Commit()
			p.AddExamples(next)
			// A record's view also changes when a record that it refers to does, or one that refers to it.
			entity := p.Types[random.IntN(len(p.Types))]
			if id, found := drawRecord(store, entity, random); found {
				p.addExample(entity, example{next, id})
			}
		}
	}
}

// drawRecord returns the id of a record that exists. Of a queue's ids, only the latest are likely to.
func drawRecord(store *query.Store, entity *encode.Entity, random *rand.Rand) (id int64, found bool) {
	const poolSize = 6
	ids := store.IDs(entity)
	ids = slices.DeleteFunc(slices.Clone(ids[max(len(ids)-poolSize, 0):]), func(id int64) bool {
		return store.Read(query.Location{Array: entity.Status, Index: id}) == encode.NullTag
	})
	if len(ids) == 0 {
		return 0, false
	}
	return ids[random.IntN(len(ids))], true
}

// drawChoice returns a value for a choice of a transaction, or one outside its domain for a fresh string.
func (p *Prover) drawChoice(store *query.Store, transaction *encode.Transaction, v term.Var, random *rand.Rand) int64 {
	const freshString = -1
	variable, entity := p.Terms.Variable(v), cmp.Or(transaction.Queue, transaction.Entity)
	switch {
	case variable.Numeric:
		return random.Int64N(largestAmount + 1)
	case p.Terms.Value(v) == p.RootID(entity) && !transaction.Creates:
	case variable.Domain.Overlaps(encode.FreshTags) && random.IntN(4) != 0:
		entity = p.Types[random.IntN(len(p.Types))]
		if references := p.references[transaction.Entity]; len(references) > 0 && !transaction.Creates && random.IntN(4) != 0 {
			entity = references[random.IntN(len(references))].target
		}
	default:
		interval := variable.Domain[random.IntN(len(variable.Domain))]
		if encode.FreshTags.Contains(interval.Lo) {
			return freshString
		}
		return interval.Lo + random.Int64N(min(interval.Hi-interval.Lo, 3)+1)
	}
	if id, found := drawRecord(store, entity, random); found {
		return id
	}
	return freshString
}

// takeRandomStep applies a transaction to a store if that is enabled, with random choices as far as its guard allows them.
func (p *Prover) takeRandomStep(store *query.Store, transaction *encode.Transaction, random *rand.Rand) bool {
	t := p.Terms
	var preferences []term.Term
	prefer := func(x term.Term, entity *encode.Entity) {
		if ids := store.IDs(entity); len(ids) > 0 {
			preferences = append(preferences, t.EqualsAny(x, ids[random.IntN(len(ids))]))
		}
	}
	if !transaction.Creates {
		if prefer(transaction.Index, transaction.Entity); preferences == nil {
			return false
		}
	}
	p.BeginIn(store, query.Search)
	p.Assert(transaction.Guard)
	for _, w := range transaction.Writes() {
		p.Declare(w.When)
		p.Declare(w.Value)
	}
	p.Expand()
	for _, v := range slices.Clone(p.Variables()) {
		switch x := t.Value(v); {
		case p.Info(v).Kind != encode.Choice || x == transaction.Index:
		case t.Variable(v).Numeric:
			preferences = append(preferences, t.EqualsAny(x, random.Int64N(largestAmount+1)))
		default:
			prefer(x, p.Types[random.IntN(len(p.Types))])
		}
	}
	if result, _ := p.CheckSoft(preferences); result != solver.Satisfiable {
		return false
	}
	p.Apply(transaction)
	return true
}
