package oracle

import (
	"slices"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
)

// edge is a transaction other than a creation between two states of a search.
type edge struct {
	to      *state
	request *transaction.Request
	ended   []string // the keys of the pending work that it used up, cancelled or restarted
}

// newEdge describes the transaction from a state to another, which the search knows as known.
func newEdge(from, to, known *state) edge {
	e := edge{to: known, request: to.move.request}
	for _, p := range from.store.AllPending() {
		if to.store.Pending(p.Number) == nil {
			e.ended = append(e.ended, formatPendingKey(p))
		}
	}
	return e
}

// fairnessCheck looks for a fair run in which the goal of one rule stays false on one record.
type fairnessCheck struct {
	*search
	ref  transaction.Ref
	rule *ir.Liveness
	fair []ir.ActionID
}

func (s *search) findFairCycles() {
	for id, entity := range s.program.Entities {
		for index := range entity.Liveness {
			rule := &entity.Liveness[index]
			fact := Fact{Kind: LivenessViolated, Entity: entity.Name, Name: rule.Name}
			for _, recordID := range clientIDs[:s.bound[id]] {
				if _, found := s.facts[fact]; found || rule.Fairness == nil {
					break
				}
				c := fairnessCheck{s, transaction.Ref{Entity: ir.EntityID(id), ID: recordID}, rule, listFairActions(rule)}
				candidates := slices.DeleteFunc(slices.Clone(s.states), func(state *state) bool {
					return state.store.Lookup(c.ref) == nil || !s.isObliged(state, c.ref, index)
				})
				if entry := c.findFairComponent(candidates); entry != nil {
					s.facts[fact] = Witness{Length: entry.length, IsCycle: true, end: entry}
				}
			}
		}
	}
}

// isAllowed reports whether a fair run may take an edge infinitely often.
func (c *fairnessCheck) isAllowed(e *edge) bool {
	return e.request.Pending != nil || e.request.Ref == c.ref && slices.Contains(c.fair, e.request.Action)
}

// findFairComponent is the emptiness check of a Streett automaton: it splits states into strongly connected components,
// and searches one that neglects a strongly fair action again without the states that enable it. It returns a state of
// a fair component, or nil.
func (c *fairnessCheck) findFairComponent(states []*state) *state {
	indexes, g := map[*state]int{}, simple.NewDirectedGraph()
	for i, s := range states {
		indexes[s] = i
		g.AddNode(simple.Node(i))
	}
	for i, s := range states {
		for _, e := range s.edges {
			if j, found := indexes[e.to]; found && j != i && c.isAllowed(&e) {
				g.SetEdge(simple.Edge{F: simple.Node(i), T: simple.Node(j)})
			}
		}
	}
	var best *state
	for _, nodes := range topo.TarjanSCC(g) {
		var component []*state
		for _, node := range nodes {
			component = append(component, states[node.ID()])
		}
		slices.SortFunc(component, func(a, b *state) int { return indexes[a] - indexes[b] })
		if entry := c.checkComponent(component); entry != nil && (best == nil || indexes[entry] < indexes[best]) {
			best = entry
		}
	}
	return best
}

func (c *fairnessCheck) checkComponent(component []*state) *state {
	members, taken, ended, hasEdge := map[*state]bool{}, map[ir.ActionID]bool{}, map[string]bool{}, false
	for _, s := range component {
		members[s] = true
	}
	for _, s := range component {
		for _, e := range s.edges {
			if !members[e.to] || !c.isAllowed(&e) {
				continue
			}
			if hasEdge = true; e.request.Pending == nil {
				taken[e.request.Action] = true
			}
			for _, key := range e.ended {
				ended[key] = true
			}
		}
	}
	for _, s := range component {
		if slices.ContainsFunc(s.store.AllPending(), func(p *transaction.Pending) bool { return !ended[formatPendingKey(p)] }) {
			return nil // that work is pending in every state of the component, since nothing ends it
		}
	}
	if !hasEdge {
		return c.checkStuttering(component[0])
	}
	for _, action := range c.fair {
		if taken[action] {
			continue
		}
		disabled := slices.DeleteFunc(slices.Clone(component), func(s *state) bool { return !c.isRefusedForAllParams(s, c.ref, action) })
		if len(disabled) == 0 {
			return nil
		}
		if len(disabled) < len(component) && slices.Contains(c.rule.Fairness.Strong, action) {
			return c.findFairComponent(disabled)
		}
	}
	return component[0]
}

// checkStuttering returns a state with no pending work if no fair action is enabled on any record, and otherwise nil.
func (c *fairnessCheck) checkStuttering(s *state) *state {
	for _, record := range s.store.Records(c.ref.Entity) {
		for _, action := range c.fair {
			if !c.isRefusedForAllParams(s, transaction.Ref{Entity: c.ref.Entity, ID: record.ID()}, action) {
				return nil
			}
		}
	}
	return s
}
