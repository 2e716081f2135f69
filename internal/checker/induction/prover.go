package induction

import (
	"cmp"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
)

// Prover proves goals about the types of a query context. Lemmas and samples carry over from one goal to the next.
type Prover struct {
	*query.Context
	// KeepsQueries makes proofs keep what a certificate needs.
	KeepsQueries bool

	references map[*encode.Entity][]reference
	views      map[viewKey]*view
	examples   map[*encode.Entity][]example // under nil, those of the whole store
	lemmas     map[viewKey][]*Lemma         // by type and arity
	// placeholders are the ids of the arbitrary records that a lemma is about.
	placeholders    [2]term.Term
	placeholderVars [2]term.Var
	witnesses       map[term.Var]term.Term
	instances       map[instanceKey]term.Term
	features        map[featureKey][]term.Term
	memo            term.Evaluator // of an observer
	marks           int
}

type instanceKey struct {
	lemma *Lemma
	ids   [2]term.Term
}

// NewProver returns a prover that knows no lemma.
func NewProver(c *query.Context) *Prover {
	p := &Prover{
		Context: c, references: findReferences(c.Schema, c.Types), views: map[viewKey]*view{}, lemmas: map[viewKey][]*Lemma{},
		examples: map[*encode.Entity][]example{}, witnesses: map[term.Var]term.Term{}, instances: map[instanceKey]term.Term{},
		features: map[featureKey][]term.Term{},
	}
	for i := range p.placeholders {
		p.placeholders[i] = c.NewSymbol("any record", true)
		p.placeholderVars[i], _ = c.Terms.Node(p.placeholders[i]).Variable()
	}
	return p
}

// Result is the outcome of an attempt at a proof. With neither field set, the work ran out.
type Result struct {
	Proof *Proof
	// DescribeFailure returns a counterexample to induction that no lemma of the level excludes. It is valid until the
	// next query.
	DescribeFailure func() *finding.InductionFailure
}

// Proof is an inductive invariant that excludes a goal.
type Proof struct {
	prover *Prover
	root   *Lemma
}

// listLemmas returns the root of a proof, and then each lemma that it depends on.
func (p *Proof) listLemmas() []*Lemma {
	p.prover.marks++
	lemmas := []*Lemma{p.root}
	p.root.mark = p.prover.marks
	for i := 0; i < len(lemmas); i++ {
		for _, o := range lemmas[i].obligations {
			for _, used := range o.uses {
				if used.mark != p.prover.marks {
					used.mark, lemmas = p.prover.marks, append(lemmas, used)
				}
			}
		}
	}
	return lemmas
}

// Lemmas returns the lemmas that the proof needs. Those about the whole store are listed under the type global.
func (p *Proof) Lemmas(global *encode.Entity) []finding.Lemma {
	return describeLemmas(p.listLemmas()[1:], global)
}

// Merge returns the proof of the goals of some proofs together.
func (p *Prover) Merge(proofs []*Proof) *Proof {
	root := &Lemma{proved: true}
	for _, proof := range proofs {
		if proof.root.violation == nil {
			root.obligations = append(root.obligations, proof.root.obligations...)
		} else {
			root.obligations = append(root.obligations, obligation{done: true, uses: []*Lemma{proof.root}})
		}
	}
	return &Proof{p, root}
}

// ProveGoal tries to prove that no case of a goal is satisfiable in a reachable state.
func (p *Prover) ProveGoal(cases []query.Case, level Level, work int64) Result {
	root := &Lemma{hasPlan: true, level: level}
	for _, c := range cases {
		root.obligations = append(root.obligations, obligation{Case: c})
	}
	return p.Prove(root, level, work)
}

// minQueryWork lets a small budget finish the query that it has begun, unless that is very large.
const minQueryWork = 60_000

// Prove tries to prove a lemma, by depth-first search through the lemmas that its obligations use.
func (p *Prover) Prove(root *Lemma, level Level, work int64) Result {
	if p.TooLarge() {
		return Result{}
	}
	defer p.LimitQueries(max(work, minQueryWork))()
	root.refuted &^= 1 << level // so that the counterexample is found again
	for deadline := p.Work() + work; p.Work() < deadline && p.Err() == nil; {
		p.marks++
		lemma, open := p.findOpenObligation(root, level)
		if p.TooLarge() { // after an overflow, an obligation may have been simplified to false
			break
		}
		if open == nil {
			proof := &Proof{p, root}
			for _, lemma := range proof.listLemmas() {
				lemma.proved = true
			}
			return Result{Proof: proof}
		}
		switch result := p.discharge(lemma, open, level); {
		case result == solver.Unsatisfiable:
		case result == solver.Satisfiable && lemma == root:
			root.refuted |= 1 << level
			return Result{DescribeFailure: func() *finding.InductionFailure { return p.describeFailure(lemma, open) }}
		case lemma == root || result == solver.Unknown && p.IsOverLimit():
			return Result{}
		default:
			p.refute(lemma, open, level, result == solver.Satisfiable)
		}
	}
	return Result{}
}

// findOpenObligation returns an obligation that is not discharged, of the lemma or of one that it uses.
func (p *Prover) findOpenObligation(lemma *Lemma, level Level) (*Lemma, *obligation) {
	if lemma.proved || lemma.mark == p.marks {
		return nil, nil
	}
	if lemma.mark = p.marks; !lemma.hasPlan {
		if lemma.arity == 0 || lemma.view != nil && lemma.mode == absentMode { // any other needs a record
			lemma.obligations = append(lemma.obligations, obligation{})
		}
		for _, transaction := range p.FindEnablers(lemma.template) {
			lemma.obligations = append(lemma.obligations, obligation{Case: query.Case{Transaction: transaction}})
		}
		lemma.hasPlan = true
	}
	p.AddWork(int64(len(lemma.obligations) / 8))
	for i := range lemma.obligations {
		o := &lemma.obligations[i]
		if !o.done || slices.ContainsFunc(o.uses, func(used *Lemma) bool { return used.isRefuted(level) }) {
			o.done, o.uses = false, nil
			return lemma, o
		}
		for _, used := range o.uses {
			if deeper, open := p.findOpenObligation(used, level); open != nil {
				return deeper, open
			}
		}
	}
	return nil, nil
}

// encodeObligation returns the formula that must be unsatisfiable under the lemmas.
func (p *Prover) encodeObligation(lemma *Lemma, o *obligation) term.Term {
	if lemma.violation == nil {
		return o.Condition
	}
	if o.Transaction == nil {
		return lemma.template
	}
	t, after := p.Terms, lemma.violation(p.selectLemmaRecords(lemma, o.Transaction.Post, p.placeholders[:]))
	return t.And(o.Transaction.Guard, after, t.Not(lemma.template))
}

// discharge decides an obligation, under as many lemmas and candidates as it takes to exclude its counterexamples.
func (p *Prover) discharge(lemma *Lemma, o *obligation, level Level) solver.Result {
	formula := p.encodeObligation(lemma, o)
	if o.done = formula == term.False; o.done {
		p.AddWork(10)
		return solver.Unsatisfiable
	}
	if lemma.violation != nil && o.Transaction == nil {
		p.BeginIn(p.NewStore(), query.Proof)
		p.Assert(formula)
		result := p.Check()
		if o.done = result == solver.Unsatisfiable; o.done {
			(&hypotheses{Prover: p}).recordCore(o)
		}
		return result
	}
	p.Begin(query.Proof)
	p.Assert(formula)
	h := &hypotheses{Prover: p, level: level, infers: true, relevant: p.FindInfluence(cmp.Or(lemma.template, formula)).Arrays}
	if level != Statuses {
		h.declareViews(lemma, o.Transaction)
	}
	result := h.solve()
	if o.done = result == solver.Unsatisfiable; o.done {
		h.recordCore(o)
	}
	return result
}

// refute gives up a lemma. If the query has a model, the state after the transaction becomes a sample of its view.
func (p *Prover) refute(lemma *Lemma, o *obligation, level Level, hasModel bool) {
	if lemma.refuted |= 1 << level; lemma.view == nil {
		return
	}
	lemma.refuted = 0xff
	if hasModel && o.Transaction != nil {
		observer := p.observeModel([2]int64{p.Model().Number(p.placeholders[0]), p.Model().Number(p.placeholders[1])})
		observer.withChoices = true
		if s := observer.takeSample(lemma.view, o.Transaction); s != nil {
			p.addSample(lemma.view, s)
		}
	}
	key := viewKey{entity: lemma.entity, arity: lemma.arity}
	p.lemmas[key] = slices.DeleteFunc(p.lemmas[key], func(l *Lemma) bool { return l.view != nil && l.refuted != 0 })
}

func (p *Prover) addSample(v *view, s *sample) {
	v.addSample(s)
	for _, other := range p.lemmas[viewKey{entity: v.entity, arity: v.arity}] {
		if other.view == v && !other.proved && s.refutes(other) {
			other.refuted = 0xff
		}
	}
}

// CheckProved decides the formulas of the present query under the lemmas that have been proved. If they are
// unsatisfiable, the proof holds the lemmas that this needed.
func (p *Prover) CheckProved(formula term.Term) (solver.Result, *Proof) {
	p.Begin(query.Proof)
	p.Assert(formula)
	return p.ContinueProved(formula)
}

// ContinueProved is CheckProved for a query that has begun, and whose formulas imply formula.
func (p *Prover) ContinueProved(formula term.Term) (solver.Result, *Proof) {
	h := &hypotheses{Prover: p}
	if p.TooLarge() {
		return solver.Unknown, nil
	}
	h.assumeInvariants()
	if result := h.solve(); result != solver.Unsatisfiable {
		return result, nil
	}
	only := obligation{Case: query.Case{Condition: formula}, done: true}
	h.recordCore(&only)
	return solver.Unsatisfiable, &Proof{p, &Lemma{proved: true, obligations: []obligation{only}}}
}
