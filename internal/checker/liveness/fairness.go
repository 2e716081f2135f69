package liveness

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/induction"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

const (
	maxAbstractNodes = 600
	maxEnabledCubes  = 32
)

// listFairActions returns the weakly fair actions of a rule, and then the strongly fair ones.
func listFairActions(rule *ir.Liveness) (actions []ir.ActionID, weakCount int) {
	for _, action := range slices.Concat(rule.ReliesOn, rule.Fairness.Weak) {
		if !slices.Contains(actions, action) && !slices.Contains(rule.Fairness.Strong, action) {
			actions = append(actions, action)
		}
	}
	return append(actions, rule.Fairness.Strong...), len(actions)
}

// AllowSystemSteps returns a filter for pending work, and for the requests that send a type one of some actions.
func AllowSystemSteps(entity *encode.Entity, actions []ir.ActionID) func(*encode.Transaction) bool {
	return func(t *encode.Transaction) bool {
		return t.Kind.IsPendingWork() || t.Kind == encode.Request && !t.Creates && t.Entity == entity && slices.Contains(actions, t.Action)
	}
}

// constraint is one fairness constraint on the focus.
type constraint struct {
	predicate int // that is true where it is enabled
	weak      bool
	// meets returns when a transaction discharges it.
	meets func(*encode.Transaction) term.Term
}

// abstraction is the predicate abstraction of the states in which a record does not satisfy the goal of a rule.
type abstraction struct {
	*Checker
	fairGraph
	entity      *encode.Entity
	rule        *ir.Liveness
	focus       encode.Record
	exists      term.Term
	predicates  []Condition
	templates   []term.Term // of the predicates, on the focus
	constraints []constraint
	rankings    []Condition // numbers
	nodes       []abstractNode
	deadline    int64
	proofs      []*induction.Proof
}

type abstractNode struct {
	status int64
	values []bool // of the predicates
}

// DecideFairRuns decides whether each fair run satisfies the goal of an `eventually` rule again and again. It first
// looks at the record alone, and then also at the records that it refers to.
func (c *Checker) DecideFairRuns(entity *encode.Entity, rule *ir.Liveness, work int64) (verdict Verdict) {
	for _, withLinks := range [...]bool{false, true} {
		a := &abstraction{Checker: c, entity: entity, rule: rule, deadline: c.Work() + work}
		a.focus, a.exists = c.encodeFocus(entity, c.Pre())
		a.selectPredicates(withLinks)
		if verdict = a.decide(); verdict.Proof != nil || verdict.Run != nil || len(entity.Links) == 0 {
			break
		}
	}
	return verdict
}

func (a *abstraction) decide() Verdict {
	if !a.findNodes() || !a.findEdges() {
		return Verdict{Reason: "the abstraction of the record has too many states; make the way to the goal depend on fewer fields and records"}
	}
	nodes := make([]int, len(a.nodes))
	for i := range nodes {
		nodes[i] = i
	}
	for a.Work() < a.deadline {
		fair := a.findFairComponent(nodes)
		if fair == nil {
			return Verdict{Proof: a.Prover.Merge(a.proofs)}
		}
		// A fair run visits each node of the component, or stays in a smaller one, so to refute one node is progress.
		remaining := len(nodes)
		for _, node := range fair.nodes {
			if a.Work() >= a.deadline {
				break
			}
			isInside := func(r encode.Record) term.Term { return a.Terms.And(a.encodeNode(node, r), a.encodeUnmet(r)) }
			reached := a.Reach(a.entity, isInside, Thorough)
			if reached.Proof != nil {
				a.proofs, nodes = append(a.proofs, reached.Proof), slices.DeleteFunc(nodes, func(other int) bool { return other == node })
			} else if reached.Run != nil {
				if verdict := a.findLasso(a.entity, a.rule, a.shortenRun(a.entity, isInside, reached)); verdict.Run != nil {
					return verdict
				}
			}
		}
		if len(nodes) == remaining {
			status := a.entity.States[a.entity.FindState(a.nodes[fair.nodes[0]].status)].Name
			return Verdict{Reason: "a fair cycle through " + status + " was neither ruled out nor found on the runtime; " +
				"a timeout in that state, or a counter that bounds the cycle, would settle the check"}
		}
	}
	return Verdict{Reason: "the budget for fair cycles ran out"}
}

func (a *abstraction) encodeUnmet(r encode.Record) term.Term {
	return a.Terms.Not(r.Holds(a.rule.Goal))
}

func (a *abstraction) encodeNode(index int, r encode.Record) term.Term {
	t, node := a.Terms, &a.nodes[index]
	conjuncts := []term.Term{t.EqualsAny(r.Status(), node.status)}
	for i, predicate := range a.predicates {
		x := predicate(r)
		conjuncts = append(conjuncts, t.IteBool(term.Bool(node.values[i]), x, t.Not(x)))
	}
	return t.And(conjuncts...)
}

// enumerate calls visit for each valuation of the status and the predicates of a record, and of some more conditions,
// with which a formula is satisfiable. It reports whether it has visited all.
func (a *abstraction) enumerate(formula term.Term, r encode.Record, more []term.Term, visit func(node abstractNode, values []bool)) bool {
	t := a.Terms
	if formula == term.False {
		return true
	}
	conditions := make([]term.Term, 0, len(a.predicates)+len(more))
	for _, predicate := range a.predicates {
		conditions = append(conditions, predicate(r))
	}
	conditions = append(conditions, more...)
	a.Begin(query.Proof)
	a.Assert(formula)
	for _, x := range append(conditions, r.Status()) {
		a.Declare(x)
	}
	for a.Work() < a.deadline && len(a.nodes) < maxAbstractNodes {
		result, proof := a.Prover.ContinueProved(term.False)
		if result != solver.Satisfiable {
			if proof != nil {
				a.proofs = append(a.proofs, proof)
			}
			return proof != nil
		}
		status, values := a.Model().Number(r.Status()), make([]bool, len(conditions))
		differs := []term.Term{t.Not(t.EqualsAny(r.Status(), status))}
		for i, x := range conditions {
			values[i] = a.Model().Holds(x)
			differs = append(differs, t.IteBool(term.Bool(values[i]), t.Not(x), x))
		}
		visit(abstractNode{status, values[:len(a.predicates)]}, values[len(a.predicates):])
		a.Assert(t.Or(differs...))
	}
	return false
}

// findNodes finds each abstract state that the lemmas allow. It first tries to refute each pair of a status and a
// literal, which leaves far fewer.
func (a *abstraction) findNodes() bool {
	const pairWork = 60_000
	t := a.Terms
	unmet := t.And(a.exists, a.encodeUnmet(a.focus))
	for state := range ir.StateID(len(a.entity.States)) {
		for _, predicate := range a.templates {
			for _, literal := range [...]term.Term{predicate, t.Not(predicate)} {
				a.Prover.ProveGoal([]query.Case{{Condition: t.And(unmet, a.focus.StatusIn(state), literal)}}, induction.Statuses, pairWork)
			}
		}
	}
	a.deadline += a.Work() - min(a.Work(), a.deadline)
	a.isWeak = func(i int) bool { return a.constraints[i].weak }
	return a.enumerate(unmet, a.focus, nil, func(node abstractNode, _ []bool) {
		var demands []int
		for i, c := range a.constraints {
			if node.values[c.predicate] {
				demands = append(demands, i)
			}
		}
		a.nodes, a.demands = append(a.nodes, node), append(a.demands, demands)
	})
}

func (a *abstraction) findEdges() bool {
	t := a.Terms
	actions, _ := listFairActions(a.rule)
	allows := AllowSystemSteps(a.entity, actions)
	for _, transaction := range a.Transactions() {
		if !allows(transaction) || transaction.Repeat != term.False {
			continue
		}
		after, _ := a.encodeFocus(a.entity, transaction.Post)
		labels, matters := a.encodeLabels(transaction, after)
		for from := range a.nodes {
			// A step that changes nothing is the loop that each node has.
			formula := t.And(a.exists, a.encodeNode(from, a.focus), transaction.Guard, a.encodeUnmet(after), t.Or(matters, t.Not(a.encodeNode(from, after))))
			if !a.enumerate(formula, after, labels, func(node abstractNode, values []bool) { a.addEdge(from, node, values) }) {
				return false
			}
		}
	}
	return true
}

// encodeLabels returns when a transaction meets each constraint, and then when it raises and lowers each ranking function.
// It also returns when it does one of the first two.
func (a *abstraction) encodeLabels(transaction *encode.Transaction, after encode.Record) (labels []term.Term, matters term.Term) {
	t := a.Terms
	for _, c := range a.constraints {
		labels = append(labels, c.meets(transaction))
	}
	matters = t.Or(labels...)
	for _, ranking := range a.rankings {
		before := ranking(a.focus)
		change := a.AddNumbers(ranking(after), t.Scale(-1, before))
		raises := t.In(change, term.AtLeast(1))
		labels, matters = append(labels, raises, t.And(t.In(change, term.AtMost(-1)), t.In(before, term.AtLeast(0)))), t.Or(matters, raises)
	}
	return labels, matters
}

func (a *abstraction) addEdge(from int, node abstractNode, values []bool) {
	e := edge{from: from, to: slices.IndexFunc(a.nodes, func(n abstractNode) bool { return n.status == node.status && slices.Equal(n.values, node.values) })}
	if e.to < 0 { // the lemmas exclude the node, so no reachable state has the edge
		return
	}
	for i := range a.constraints {
		if values[i] {
			e.meets = append(e.meets, i)
		}
	}
	for i := range a.rankings {
		if values[len(a.constraints)+2*i] {
			e.raises = append(e.raises, i)
		} else if values[len(a.constraints)+2*i+1] {
			e.lowers = append(e.lowers, i)
		}
	}
	a.edges = append(a.edges, e)
}
