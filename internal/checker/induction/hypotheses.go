package induction

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
)

// hypotheses is the instances of lemmas that one query assumes. They are added on demand: those that the model breaks.
type hypotheses struct {
	*Prover
	level Level
	// infers allows lemmas that are not proved.
	infers bool
	// relevant holds the arrays that the claim itself reads. Candidates about those go first.
	relevant []*encode.Array
	terms    []term.Term
	keys     []instanceKey // parallel to terms
}

// subject is some records of the model that lemmas can be about.
type subject struct {
	viewKey
	ids  [2]term.Term
	tags [2]int64
}

// maxRounds bounds the models that one query excludes by lemmas.
const maxRounds = 300

func (h *hypotheses) solve() solver.Result {
	for range maxRounds {
		if result := h.Check(h.terms...); result != solver.Satisfiable {
			return result
		}
		subjects := h.listSubjects()
		isExcluded := h.assumeKnown(subjects, true) || h.infers && (h.assumeKnown(subjects, false) || h.assumeCandidates(subjects))
		if !isExcluded {
			return solver.Satisfiable
		}
	}
	return solver.Unknown
}

// minimizeCore returns the core of an unsatisfiable query, less each instance of a new lemma that the other instances
// make redundant. One more query here saves the obligations of that lemma.
func (h *hypotheses) minimizeCore() []term.Term {
	isNew := func(instance term.Term) bool {
		lemma := h.keys[slices.Index(h.terms, instance)].lemma
		return !lemma.proved && !lemma.hasPlan
	}
	core := slices.Clone(h.Core())
	known := slices.DeleteFunc(slices.Clone(h.terms), isNew)
	for _, instance := range slices.Backward(slices.Clone(core)) {
		if !isNew(instance) || !slices.Contains(core, instance) {
			continue
		}
		others := slices.Concat(known, slices.DeleteFunc(slices.Clone(core), func(x term.Term) bool { return x == instance || !isNew(x) }))
		if len(others) > 0 && h.Check(others...) == solver.Unsatisfiable {
			core = slices.Clone(h.Core())
		}
	}
	return core
}

// recordCore notes in an obligation which lemmas have made its query unsatisfiable.
func (h *hypotheses) recordCore(o *obligation) {
	o.uses, o.instances = nil, nil
	for _, instance := range h.minimizeCore() {
		key := h.keys[slices.Index(h.terms, instance)]
		if !slices.Contains(o.uses, key.lemma) {
			o.uses = append(o.uses, key.lemma)
		}
		if h.KeepsQueries {
			o.instances = append(o.instances, key)
		}
	}
	if h.KeepsQueries {
		o.formulas = slices.Clone(h.Assertions)
	}
}

// listSubjects returns the whole store, each distinct id of the model, and at the level Pairs each two of one type.
func (h *hypotheses) listSubjects() []subject {
	subjects := []subject{{viewKey: viewKey{level: h.level}, ids: h.placeholders}}
	for _, record := range h.Records {
		next := subject{viewKey{record.Entity, 1, h.level}, [2]term.Term{record.Index}, [2]int64{h.Model().Number(record.Index)}}
		if encode.IDTags.Contains(next.tags[0]) && !slices.ContainsFunc(subjects, func(s subject) bool { return s.entity == next.entity && s.tags == next.tags }) {
			subjects = append(subjects, next)
		}
	}
	singles := subjects[1:]
	for _, a := range singles {
		for _, b := range singles {
			if a.entity == b.entity && a.tags != b.tags && (h.level == Pairs || len(h.lemmas[viewKey{entity: a.entity, arity: 2}]) > 0) {
				subjects = append(subjects, subject{viewKey{a.entity, 2, Pairs}, [2]term.Term{a.ids[0], b.ids[0]}, [2]int64{a.tags[0], b.tags[0]}})
			}
		}
	}
	return subjects
}

// instantiate returns that a lemma holds of some terms, if they are ids.
func (p *Prover) instantiate(lemma *Lemma, ids [2]term.Term) term.Term {
	key := instanceKey{lemma, ids}
	if _, known := p.instances[key]; !known {
		violation := lemma.violation(p.selectLemmaRecords(lemma, p.Pre(), ids[:]))
		for _, id := range ids[:lemma.arity] {
			violation = p.Terms.And(violation, p.Terms.In(id, encode.IDTags))
		}
		p.instances[key] = p.Terms.Not(violation)
	}
	return p.instances[key]
}

// assume adds an instance, and reports whether it is new. Proved ones go first, so that cores prefer them.
func (h *hypotheses) assume(lemma *Lemma, ids [2]term.Term) bool {
	instance := h.instantiate(lemma, ids)
	if instance == term.True || slices.Contains(h.terms, instance) {
		return false
	}
	index := len(h.terms)
	if lemma.proved {
		index = 0
	}
	h.terms, h.keys = slices.Insert(h.terms, index, instance), slices.Insert(h.keys, index, instanceKey{lemma, ids})
	return true
}

// assumeKnown adds each proved lemma, or each one whose proof is under way, that the model breaks.
func (h *hypotheses) assumeKnown(subjects []subject, proved bool) (added bool) {
	for _, s := range subjects {
		observer := h.observeModel(s.tags)
		for _, lemma := range h.lemmas[viewKey{entity: s.entity, arity: s.arity}] {
			if lemma.proved != proved || !proved && (!lemma.hasPlan || lemma.isRefuted(h.level)) {
				continue
			}
			if broken, known := observer.evaluate(lemma.template); known && broken != 0 {
				added = h.assume(lemma, s.ids) || added
			}
			h.AddWork(1)
		}
	}
	return added
}

// assumeCandidates adds, for each subject, a candidate that the model breaks. It takes only those of the simplest form
// that any subject has, since an accidental lemma costs a proof of its own, and often needs others like it.
func (h *hypotheses) assumeCandidates(subjects []subject) (added bool) {
	subjects = slices.DeleteFunc(subjects, func(s subject) bool { return s.arity == 0 && h.level == Statuses || s.arity == 2 && h.level != Pairs })
	states := make([]*sample, len(subjects))
	for i, s := range subjects {
		states[i] = h.observeModel(s.tags).takeSample(h.findView(s.viewKey), nil)
	}
	for _, form := range [...]form{unitForm, ownPairForm, pairForm} {
		for i, s := range subjects {
			if states[i] == nil {
				continue
			}
			if lemma := h.findCandidate(h.findView(s.viewKey), states[i], form, h.relevant); lemma != nil {
				added = h.assume(lemma, s.ids) || added
			}
		}
		if added {
			break
		}
	}
	return added
}

// assumeInvariants adds each given lemma that may be used, for each record of the query.
func (h *hypotheses) assumeInvariants() {
	h.Expand()
	for _, record := range slices.Clone(h.Records) {
		for _, lemma := range h.lemmas[viewKey{entity: record.Entity, arity: 1}] {
			if lemma.view == nil && (lemma.proved || h.infers && !lemma.isRefuted(h.level)) {
				h.assume(lemma, [2]term.Term{record.Index})
			}
		}
	}
}

// declareViews brings every feature of the query's records into the query, and the numbers of the records that they
// refer to, since a lemma that is needed may relate cells that the query does not read.
func (h *hypotheses) declareViews(lemma *Lemma, transaction *encode.Transaction) {
	if h.level == Pairs {
		h.AssertWitnesses(h.findWitness)
	}
	h.assumeInvariants()
	declare := func(key viewKey, id term.Term, withPredicates bool) {
		if h.IsOverLimit() {
			return
		}
		v := h.findView(key)
		features := h.encodeFeatures(featureKey{v, nil, id, false})
		if withPredicates {
			features = slices.Concat(h.encodeFeatures(featureKey{v, nil, id, true}), features)
		}
		for _, x := range features {
			h.Declare(x)
		}
		h.AddWork(int64(len(features)))
	}
	declared := len(h.Records)
	for _, record := range slices.Clone(h.Records) {
		h.Declare(h.Pre().Record(record.Entity, record.Index).Status())
		declare(viewKey{record.Entity, 1, h.level}, record.Index, true)
	}
	h.Expand()
	for _, record := range slices.Clone(h.Records[declared:]) {
		declare(viewKey{record.Entity, 1, h.level}, record.Index, false)
	}
	declare(viewKey{level: h.level}, h.placeholders[0], false)
	if lemma.view != nil {
		// The sample after the transaction is evaluated from the cells before it, but needs each choice that it reads.
		for _, w := range transaction.Writes() {
			h.Declare(w.When)
			h.Declare(w.Value)
		}
	}
}

func (p *Prover) findWitness(cell term.Var) term.Term {
	if _, known := p.witnesses[cell]; !known {
		p.witnesses[cell] = p.NewSymbol("a record of the group", true)
	}
	return p.witnesses[cell]
}
