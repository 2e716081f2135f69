package induction

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/term"
)

// observer evaluates terms in a state of which only some cells are known.
type observer struct {
	*Prover
	// ids holds the values of the placeholders.
	ids [2]int64
	// read returns a cell, or false if it is not known.
	read func(query.Location) (int64, bool)
	// withChoices takes the other variables from the last model.
	withChoices bool
	missing     bool
}

func (p *Prover) observeModel(ids [2]int64) *observer {
	return &observer{Prover: p, ids: ids, read: p.ReadModel}
}

// evaluate returns the value of a term, and whether the known cells decide it.
func (o *observer) evaluate(x term.Term) (value int64, known bool) {
	o.missing = false
	if o.withChoices { // the terms after a transaction share many subterms
		o.memo.Reset(o.Terms, o.lookUp)
		value = o.memo.Number(x)
	} else {
		value = o.Terms.Evaluate(x, o.lookUp)
	}
	return value, !o.missing
}

func (o *observer) lookUp(v term.Var) (value int64) {
	known := false
	switch info := o.Info(v); {
	case o.missing:
	case v == o.placeholderVars[0]:
		return o.ids[0]
	case v == o.placeholderVars[1]:
		return o.ids[1]
	case info.Kind == encode.Cell:
		location := query.Location{Array: info.Array, Index: o.Terms.Evaluate(info.Index, o.lookUp)}
		if info.Item != term.False {
			location.Item = o.Terms.Evaluate(info.Item, o.lookUp)
		}
		value, known = o.read(location)
	case o.withChoices:
		if value, known = o.Value(v); !known && info.Kind == encode.Defined {
			return o.memo.Number(info.Definition)
		}
	case info.Kind == encode.Defined:
		return o.Terms.Evaluate(info.Definition, o.lookUp)
	}
	o.missing = o.missing || !known
	return value
}

// takeSample returns what is known of a view after a transaction, or if that is nil in the present state. It returns nil
// if the mode is not known.
func (o *observer) takeSample(v *view, transaction *encode.Transaction) *sample {
	state := o.Pre()
	if transaction != nil {
		state = transaction.Post
	}
	records, s := o.selectRecords(v, state, o.placeholders[:]), &sample{}
	for _, r := range records[:v.arity] {
		status, known := o.evaluate(r.Status())
		if !known || status == encode.NullTag && v.arity == 2 {
			return nil
		}
		s.mode = s.mode*len(v.entity.States) + int(v.entity.FindState(status))
	}
	evaluate := func(f *feature, x term.Term) (int64, bool) {
		if s.mode == absentMode && !f.byID {
			return 0, false
		}
		return o.evaluate(x)
	}
	for i, x := range o.encodeFeatures(featureKey{v, transaction, o.placeholders[0], true}) {
		if value, known := evaluate(v.predicates[i], x); known {
			s.literals = append(s.literals, int32(2*i)+int32(value))
		}
	}
	s.numbers, s.known = make([]int64, len(v.numbers)), make([]bool, len(v.numbers))
	for i, x := range o.encodeFeatures(featureKey{v, transaction, o.placeholders[0], false}) {
		s.numbers[i], s.known[i] = evaluate(v.numbers[i], x)
	}
	o.AddWork(int64(len(v.predicates)))
	return s
}

// findView returns a view, which starts with the sample of the empty store.
func (p *Prover) findView(key viewKey) *view {
	if p.views[key] == nil {
		v, empty := p.buildView(key), p.NewStore()
		o := &observer{Prover: p, ids: [2]int64{encode.FreshTags[0].Lo}, read: func(l query.Location) (int64, bool) { return empty.Read(l), true }}
		if s := o.takeSample(v, nil); s != nil {
			v.addSample(s)
		}
		v.lemmas, p.views[key] = map[candidate]*Lemma{}, v
	}
	v := p.views[key]
	for examples := p.examples[key.entity]; v.exampleCount < len(examples); v.exampleCount++ {
		p.sampleExample(v, examples[v.exampleCount])
	}
	return v
}

// example is a record of a reachable store.
type example struct {
	store *query.Store
	id    int64
}

// maxExamples bounds the examples of one type.
const maxExamples = 600

// AddExamples takes the records that a reachable store has changed since its fork as samples. Each refutes candidates
// that would otherwise cost queries. The store must not change any more.
func (p *Prover) AddExamples(store *query.Store) {
	p.addExample(nil, example{store: store})
	for _, record := range store.ListChanged() {
		p.addExample(record.Array.Entity, example{store, record.Index})
	}
}

func (p *Prover) addExample(entity *encode.Entity, e example) {
	if len(p.examples[entity]) < maxExamples {
		p.examples[entity] = append(p.examples[entity], e)
	}
}

func (p *Prover) sampleExample(v *view, e example) {
	pairs := [][2]int64{{e.id}}
	if v.arity == 2 {
		const maxOthers = 4
		others := slices.DeleteFunc(slices.Clone(e.store.IDs(v.entity)), func(id int64) bool { return id == e.id })
		pairs = nil
		for _, other := range others[:min(len(others), maxOthers)] {
			pairs = append(pairs, [2]int64{e.id, other}, [2]int64{other, e.id})
		}
	}
	cache := map[query.Location]int64{} // an aggregate costs a pass over its records
	read := func(location query.Location) (int64, bool) {
		if _, known := cache[location]; !known {
			cache[location] = e.store.Read(location)
		}
		return cache[location], true
	}
	for _, ids := range pairs {
		o := &observer{Prover: p, ids: ids, read: read}
		if s := o.takeSample(v, nil); s != nil {
			p.addSample(v, s)
		}
	}
}

// ListPredicates returns the predicates of a type's view that have no havoc variable, so that each state decides them.
func (p *Prover) ListPredicates(entity *encode.Entity, level Level) []func(encode.Record) term.Term {
	var predicates []func(encode.Record) term.Term
	for _, f := range p.findView(viewKey{entity, 1, level}).predicates {
		if p.IsDetermined(f.template) {
			predicates = append(predicates, func(r encode.Record) term.Term { return f.encode([]encode.Record{r}) })
		}
	}
	return predicates
}
