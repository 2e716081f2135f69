package liveness

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// observed finds a record from the focus, and says when there is one.
type observed struct {
	entity *encode.Entity
	find   func(encode.Record) (encode.Record, term.Term)
}

// selectPredicates chooses the predicates, fairness constraints and ranking functions of an abstraction.
func (a *abstraction) selectPredicates(withLinks bool) {
	records := []observed{{a.entity, func(r encode.Record) (encode.Record, term.Term) { return r, term.True }}}
	for id, link := range a.entity.Links {
		isSingle := link.Param == "" && (link.Field == ir.None || a.entity.Fields[link.Field].Kind != ir.ListField)
		isSelf := link.Field == ir.IDField && link.Target == a.entity.ID
		if link.Target != ir.None && isSingle && !isSelf && (withLinks || readsLink(a.rule.Goal, ir.LinkID(id))) {
			records = append(records, observed{a.Entities[link.Target], func(r encode.Record) (encode.Record, term.Term) {
				target, holdsID := r.Follow(ir.LinkID(id))
				return target, a.Terms.And(holdsID, target.Exists())
			}})
		}
	}
	a.rule.Goal.Walk(func(x *ir.Expr) {
		if x.Op.Class() == ir.TestClass {
			a.addPredicate(func(r encode.Record) term.Term { return r.Holds(x) })
		}
	})
	for i, record := range records {
		a.addTests(record)
		a.addPendingWork(record)
		for state := range ir.StateID(len(record.entity.States) * min(i, 1)) {
			a.addPredicateOf(record, func(r encode.Record) term.Term { return r.StatusIn(state) })
		}
	}
	actions, weakCount := listFairActions(a.rule)
	for i, action := range actions {
		a.addFairAction(action, i < weakCount)
	}
}

func readsLink(x *ir.Expr, link ir.LinkID) (found bool) {
	x.Walk(func(x *ir.Expr) { found = found || x.Op.IsRelated() && x.Link == link })
	return found
}

// addPredicate returns the index of a predicate, or -1 if the state does not decide it.
func (a *abstraction) addPredicate(predicate Condition) int {
	template := predicate(a.focus)
	if i := slices.Index(a.templates, template); i >= 0 {
		return i
	}
	if !a.IsDetermined(template) {
		return -1
	}
	a.predicates, a.templates = append(a.predicates, predicate), append(a.templates, template)
	return len(a.predicates) - 1
}

func (a *abstraction) addPredicateOf(record observed, predicate Condition) int {
	return a.addPredicate(func(focus encode.Record) term.Term {
		r, exists := record.find(focus)
		return a.Terms.And(exists, predicate(r))
	})
}

func (a *abstraction) addRanking(record observed, number Condition) {
	ranking := func(focus encode.Record) term.Term {
		r, exists := record.find(focus)
		return a.Terms.Ite(exists, number(r), a.Terms.Const(0))
	}
	template := ranking(a.focus)
	if a.IsDetermined(template) && !slices.ContainsFunc(a.rankings, func(other Condition) bool { return other(a.focus) == template }) {
		a.rankings = append(a.rankings, ranking)
	}
}

// addTests adds the tests that the guards of a record's type make of its own fields, and the ranking functions that
// their inequalities bound.
func (a *abstraction) addTests(record observed) {
	isOwn := func(x *ir.Expr) (own bool) {
		own = true
		x.Walk(func(x *ir.Expr) { own = own && x.Op != ir.ParamRef && !x.Op.IsRelated() })
		return own
	}
	for _, guard := range record.entity.GuardConditions() {
		guard.Walk(func(x *ir.Expr) {
			if x.Op.Class() != ir.TestClass || x.Args[0].Op == ir.Status || !isOwn(x) || !record.entity.IsEncodable(x) {
				return
			}
			a.addPredicateOf(record, func(r encode.Record) term.Term { return r.Holds(x) })
			if x.Op.IsComparison() && record.entity.IsInteger(x.Args[0]) && record.entity.IsInteger(x.Args[1]) {
				for _, sign := range [...]int64{1, -1} {
					a.addRanking(record, func(r encode.Record) term.Term {
						return a.Terms.Scale(sign, r.Number(&ir.Expr{Op: ir.Sub, Args: x.Args}))
					})
				}
			}
		})
	}
}

// addPendingWork adds the constraints that each timer fires, each call ends and each reaction is delivered.
func (a *abstraction) addPendingWork(record observed) {
	t, entity := a.Terms, record.entity
	// The work is discharged by a transaction that uses some up, by one that cancels or restarts it, and by one that
	// makes the focus refer to another record.
	add := func(pending Condition, discharges func(*encode.Transaction, encode.Record) term.Term) {
		predicate := a.addPredicateOf(record, pending)
		a.constraints = append(a.constraints, constraint{predicate: predicate, meets: func(transaction *encode.Transaction) term.Term {
			before, _ := record.find(a.focus)
			after, exists := record.find(transaction.Post.Record(a.entity, a.focus.Index))
			return t.And(a.templates[predicate], t.Or(discharges(transaction, before), t.Not(t.And(exists, pending(after), t.Equal(before.Index, after.Index)))))
		}})
	}
	addCounter := func(count Condition, usesUp func(*encode.Transaction, encode.Record) term.Term) {
		add(func(r encode.Record) term.Term { return t.In(count(r), term.AtLeast(1)) }, usesUp)
		a.addRanking(record, count)
	}
	readCounter := func(field ir.FieldID) Condition {
		return func(r encode.Record) term.Term { return r.Number(&ir.Expr{Op: ir.FieldRef, Field: field}) }
	}
	if entity.Armed != ir.None {
		add(func(r encode.Record) term.Term { return r.IsTrue(entity.Armed) }, func(transaction *encode.Transaction, r encode.Record) term.Term {
			armed, _, _ := entity.Arrays(entity.Armed)
			return a.encodeWrites(transaction, r, armed, nil)
		})
	}
	// A counter is discharged by any write that does not add to it.
	counters := make([]ir.FieldID, 0, len(entity.Schedules)+len(entity.CallFields))
	for _, schedule := range entity.Schedules {
		counters = append(counters, schedule.Count)
	}
	for _, call := range entity.CallFields {
		counters = append(counters, call.Count)
	}
	for _, counter := range counters {
		addCounter(readCounter(counter), func(transaction *encode.Transaction, r encode.Record) term.Term {
			_, array, _ := entity.Arrays(counter)
			return a.encodeWrites(transaction, r, array, func(value term.Term) term.Term { return t.In(t.Sub(value, readCounter(counter)(r)), term.AtMost(-1)) })
		})
	}
	a.addQueues(record, addCounter)
}

// encodeWrites returns when a transaction writes a cell of a record, with a value that selects accepts unless that is nil.
func (a *abstraction) encodeWrites(transaction *encode.Transaction, r encode.Record, array *encode.Array, selects func(term.Term) term.Term) term.Term {
	t, writes := a.Terms, term.False
	for _, w := range transaction.Writes() {
		if w.Array != array {
			continue
		}
		hit := t.And(w.When, t.Equal(w.Index, r.Index))
		if selects != nil {
			hit = t.And(hit, selects(w.Value))
		}
		writes = t.Or(writes, hit)
	}
	return writes
}

// addQueues adds the asynchronous reactions that are on their way to a record.
func (a *abstraction) addQueues(record observed, addCounter func(Condition, func(*encode.Transaction, encode.Record) term.Term)) {
	for _, queue := range a.Types {
		if queue.Queue == nil || queue.Queue.Trigger.Target != record.entity.ID {
			continue
		}
		aggregate := &ir.Aggregate{Key: encode.QueueTarget}
		count := func(r encode.Record) term.Term { return r.ReadAggregate(queue, aggregate, r.Index) }
		addCounter(count, func(transaction *encode.Transaction, r encode.Record) term.Term {
			return a.Terms.And(term.Bool(transaction.Queue == queue), a.Terms.Equal(transaction.Index, r.Index))
		})
	}
}

// addFairAction adds the constraint that the focus takes an action where a transaction that sends it surely commits.
func (a *abstraction) addFairAction(action ir.ActionID, weak bool) {
	t, steps := a.Terms, a.listSteps(a.entity, action)
	var cubes []*query.Cube
	for _, step := range steps {
		if step.Transaction.Entity != a.entity || step.Transaction.Action != action || a.Work() > a.deadline {
			continue
		}
		formula := t.And(step.Condition, t.Equal(step.Transaction.Index, a.focus.Index))
		a.Begin(query.Search)
		a.Assert(formula)
		for i := 0; i < maxEnabledCubes && a.Check() == solver.Satisfiable; i++ {
			implicant := a.FindImplicant(formula)
			cube := a.Project(implicant, a.focus.Index)
			if _, closed := a.EncodeClosed(cube, a.Pre(), a.focus.Index); closed && implicant.Exact {
				cubes = append(cubes, cube)
			}
			a.Assert(t.Not(t.And(implicant.Atoms...)))
		}
	}
	predicate := a.addPredicate(func(r encode.Record) term.Term { return a.encodeUnion(cubes, r) })
	a.constraints = append(a.constraints, constraint{predicate, weak, func(transaction *encode.Transaction) term.Term {
		taken := term.False
		for _, step := range steps {
			if step.Transaction == transaction {
				taken = t.Or(taken, step.Condition)
			}
		}
		return taken
	}})
}
