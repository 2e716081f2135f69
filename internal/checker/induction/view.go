package induction

import (
	"encoding/binary"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// viewKey names a view: so many distinct records of a type, with the features of a level.
type viewKey struct {
	entity *encode.Entity // nil if the arity is 0
	arity  int
	level  Level
}

// view is the features that lemmas are made of, and the samples that refute candidates.
type view struct {
	viewKey
	predicates, numbers []*feature

	sampleCount, exampleCount int
	// literals holds the samples in which a predicate is false, at twice its index, and true, at the next.
	literals []sampleSet
	modes    map[int]*sampleSet
	hulls    map[int]*hull
	lemmas   map[candidate]*Lemma
}

// A mode is the statuses of a view's records. For one record it is the StateID, and for two, first*states + second.
const (
	absentMode = -1 // there is no record with the id
	anyMode    = -2 // each mode but absentMode
)

// sampleSet is a bit for each sample.
type sampleSet []uint64

func (s *sampleSet) add(index int) {
	for len(*s) <= index/64 {
		*s = append(*s, 0)
	}
	(*s)[index/64] |= 1 << (index % 64)
}

// intersect reports whether some sample is in all three sets.
func intersect(a, b, c sampleSet) bool {
	for i := range min(len(a), len(b), len(c)) {
		if a[i]&b[i]&c[i] != 0 {
			return true
		}
	}
	return false
}

// sample is what is known of a view in one state.
type sample struct {
	mode     int
	literals []int32 // those that are known to hold, ascending
	numbers  []int64
	known    []bool // parallel to numbers
}

// addSample records a state that the templates cannot tell from a reachable one.
func (v *view) addSample(s *sample) {
	modes := []int{s.mode, anyMode}
	if s.mode == absentMode || v.arity == 0 {
		modes = modes[:1]
	}
	for _, mode := range modes {
		if v.modes[mode] == nil {
			v.modes[mode] = new(sampleSet)
		}
		v.modes[mode].add(v.sampleCount)
		if v.hulls == nil {
			v.hulls = map[int]*hull{}
		}
		if v.hulls[mode] == nil {
			v.hulls[mode] = newHull(s)
		}
		v.hulls[mode].add(s)
	}
	for _, literal := range s.literals {
		v.literals[literal].add(v.sampleCount)
	}
	v.sampleCount++
}

// candidate identifies a lemma of a view. It says that no state has the mode together with the literals, or that the
// mode implies an equation.
type candidate struct {
	mode          int
	first, second int32 // noLiteral if there are fewer
	equation      string
}

const noLiteral = -1

// form is a class of candidates.
type form uint8

const (
	unitForm    form = iota // at most one literal, or an equation
	ownPairForm             // two literals, neither of which reads through a reference
	pairForm                // any two literals
)

// findCandidate returns a candidate of a form that no sample refutes and that excludes a state, or nil. It prefers those
// that read only the relevant arrays.
func (p *Prover) findCandidate(v *view, s *sample, form form, relevant []*encode.Array) *Lemma {
	if v.modes[s.mode] == nil {
		return p.findLemma(v, candidate{mode: s.mode, first: noLiteral, second: noLiteral}, nil)
	}
	modes := []int{anyMode, s.mode}
	if s.mode == absentMode || v.arity == 0 {
		modes = modes[1:]
	}
	var preferred, others []int32
	for _, literal := range s.literals {
		switch predicate := v.predicates[literal/2]; {
		case form == ownPairForm && predicate.isRelated:
		case slices.ContainsFunc(predicate.arrays, func(a *encode.Array) bool { return !slices.Contains(relevant, a) }):
			others = append(others, literal)
		default:
			preferred = append(preferred, literal)
		}
	}
	if form == unitForm {
		if lemma := p.findClause(v, modes, preferred, noLiteral); lemma != nil {
			return lemma
		}
		if lemma := p.findEquation(v, modes, s); lemma != nil {
			return lemma
		}
		return p.findClause(v, modes, others, noLiteral)
	}
	literals := slices.Concat(preferred, others)
	p.AddWork(int64(len(literals) * len(literals) / 16))
	for i, second := range literals {
		if lemma := p.findClause(v, modes, literals[:i], second); lemma != nil {
			return lemma
		}
	}
	return nil
}

// findClause returns the first lemma that no sample refutes which excludes one of some literals together with another.
func (p *Prover) findClause(v *view, modes []int, literals []int32, other int32) *Lemma {
	for _, literal := range literals {
		first, second := literal, other
		if other != noLiteral && other < literal {
			first, second = other, literal
		}
		for _, mode := range modes {
			if !intersect(*v.modes[mode], v.literals[first], v.literals[max(first, second)]) {
				if lemma := p.findLemma(v, candidate{mode: mode, first: first, second: second}, nil); lemma != nil {
					return lemma
				}
			}
		}
	}
	return nil
}

func (p *Prover) findEquation(v *view, modes []int, s *sample) *Lemma {
	for _, mode := range modes {
		for _, equation := range v.hulls[mode].equations {
			if residual, known := equation.evaluate(s); known && residual != 0 {
				if lemma := p.findLemma(v, candidate{mode: mode, first: noLiteral, second: noLiteral, equation: equation.key()}, equation); lemma != nil {
					return lemma
				}
			}
		}
	}
	return nil
}

// refutes reports whether a sample breaks a lemma of its view.
func (s *sample) refutes(lemma *Lemma) bool {
	has := func(literal int32) bool { return literal == noLiteral || slices.Contains(s.literals, literal) }
	if lemma.mode != s.mode && (lemma.mode != anyMode || s.mode == absentMode) {
		return false
	}
	if lemma.equation != nil {
		residual, known := lemma.equation.evaluate(s)
		return known && residual != 0
	}
	return has(lemma.first) && has(lemma.second)
}

// selectRecords returns a view's records in a state. A view of no record gets one that only lends it the state.
func (p *Prover) selectRecords(v *view, state encode.State, ids []term.Term) []encode.Record {
	records := make([]encode.Record, max(v.arity, 1))
	for i := range records {
		records[i] = state.Record(v.entity, ids[i])
	}
	return records
}

// featureKey selects the predicates or the numbers of a view whose first record has an id, after a transaction or, if
// that is nil, before it.
type featureKey struct {
	view        *view
	transaction *encode.Transaction
	id          term.Term
	predicates  bool
}

// encodeFeatures returns the terms of some features. It keeps them, since the queries of one transaction share their ids.
func (p *Prover) encodeFeatures(key featureKey) []term.Term {
	if known, found := p.features[key]; found {
		return known
	}
	state, features := p.Pre(), key.view.numbers
	if key.transaction != nil {
		state = key.transaction.Post
	}
	if key.predicates {
		features = key.view.predicates
	}
	records, terms := p.selectRecords(key.view, state, []term.Term{key.id, p.placeholders[1]}), make([]term.Term, len(features))
	for i, f := range features {
		terms[i] = f.encode(records)
	}
	p.AddWork(int64(8 * len(features)))
	p.features[key] = terms
	return terms
}

// encodeMode returns when a view's records have a mode.
func encodeMode(v *view, records []encode.Record, mode int) term.Term {
	t, conditions := records[0].Terms, []term.Term{term.True}
	if v.arity == 2 {
		conditions[0] = t.Not(t.Equal(records[0].Index, records[1].Index))
	}
	for i, r := range records[:v.arity] {
		switch mode {
		case absentMode:
			conditions = append(conditions, t.Not(r.Exists()))
		case anyMode:
			conditions = append(conditions, r.Exists())
		default:
			conditions = append(conditions, r.StatusIn(v.decodeMode(mode, i)))
		}
	}
	return t.And(conditions...)
}

func (v *view) decodeMode(mode, record int) ir.StateID {
	if record < v.arity-1 {
		mode /= len(v.entity.States)
	}
	return ir.StateID(mode % len(v.entity.States))
}

// equation says that the sum of each coefficient times its number, plus the last element, is 0.
type equation []int64

func (e equation) evaluate(s *sample) (residual int64, known bool) {
	residual = e[len(e)-1]
	for i, coefficient := range e[:len(e)-1] {
		exact := true
		if coefficient != 0 {
			residual, exact = solver.MultiplyAdd(residual, coefficient, s.numbers[i])
		}
		if coefficient != 0 && !s.known[i] || !exact {
			return 0, false
		}
	}
	return residual, true
}

func (e equation) key() string {
	var key []byte
	for _, coefficient := range e {
		key = binary.AppendVarint(key, coefficient)
	}
	return string(key)
}

// hull is a basis of the equations that all samples satisfy.
type hull struct{ equations []equation }

func newHull(s *sample) *hull {
	h := &hull{}
	for i, number := range s.numbers {
		if s.known[i] {
			e := make(equation, len(s.numbers)+1)
			e[i], e[len(s.numbers)] = 1, -number
			h.equations = append(h.equations, e)
		}
	}
	return h
}

// add is the join of Karr's domain: it eliminates the sparsest equation that the sample breaks from the others.
func (h *hull) add(s *sample) {
	var pivot equation
	var pivotResidual int64
	countTerms := func(e equation) int {
		return len(slices.DeleteFunc(slices.Clone(e), func(c int64) bool { return c == 0 }))
	}
	for _, e := range h.equations {
		if residual, _ := e.evaluate(s); residual != 0 && (pivot == nil || countTerms(e) < countTerms(pivot)) {
			pivot, pivotResidual = e, residual
		}
	}
	if pivot == nil {
		return
	}
	var kept []equation
	for _, e := range h.equations {
		if residual, _ := e.evaluate(s); residual == 0 {
			kept = append(kept, e)
		} else if combined := combine(e, pivotResidual, pivot, -residual); combined != nil {
			kept = append(kept, combined)
		}
	}
	h.equations = kept
}

// combine returns the sum of two multiples of equations in lowest terms, or nil if that is 0 or its coefficients are large.
func combine(a equation, aFactor int64, b equation, bFactor int64) equation {
	const largestCoefficient = 1 << 20
	result, divisor := make(equation, len(a)), int64(0)
	for i := range a {
		product, firstExact := solver.MultiplyAdd(0, a[i], aFactor)
		sum, secondExact := solver.MultiplyAdd(product, b[i], bFactor)
		if !firstExact || !secondExact {
			return nil
		}
		result[i], divisor = sum, solver.GCD(divisor, sum)
	}
	if divisor == 0 {
		return nil
	}
	if result[slices.IndexFunc(result, func(c int64) bool { return c != 0 })] < 0 {
		divisor = -divisor
	}
	for i := range result {
		if result[i] /= divisor; i < len(a)-1 && max(result[i], -result[i]) > largestCoefficient {
			return nil
		}
	}
	return result
}
