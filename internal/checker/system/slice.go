package system

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/temper/temper/internal/checker/term"
)

// Slice is the cone of influence of some queries. The omitted transitions write none of its variables, so it has the
// same verdicts and shortest traces as the whole system.
type Slice struct {
	*System
	Queries []int // indexes into the argument of Slices
}

// Slices groups queries by cone of influence. If share is set, a query also joins a group whose cone contains its own,
// so that fewer searches are needed.
func (s *System) Slices(queries []Query, share bool) []Slice {
	deps := newDependencies(s)
	type group struct {
		cone    *big.Int
		size    int
		queries []int
	}
	var groups []*group
	byCone := map[string]*group{}
	for i := range queries {
		cone := deps.queryCone(&queries[i])
		key := string(cone.Bytes())
		if byCone[key] == nil {
			byCone[key] = &group{cone: cone, size: len(deps.members(cone))}
			groups = append(groups, byCone[key])
		}
		byCone[key].queries = append(byCone[key].queries, i)
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return b.size - a.size })
	var kept []*group
	var outside big.Int
	for _, g := range groups {
		superset := -1
		if share {
			superset = slices.IndexFunc(kept, func(k *group) bool { return outside.AndNot(g.cone, k.cone).Sign() == 0 })
		}
		if superset < 0 {
			kept = append(kept, g)
		} else {
			kept[superset].queries = append(kept[superset].queries, g.queries...)
		}
	}
	result := make([]Slice, len(kept))
	for i, g := range kept {
		slices.Sort(g.queries)
		result[i] = Slice{deps.restrict(g.cone), g.queries}
	}
	return result
}

// dependencies is the dependency graph of the state variables. A cone is a bit set over the indexes of
// System.StateVars.
type dependencies struct {
	sys     *System
	index   map[term.Var]int
	writers [][]writer
	cones   []*big.Int
}

// writer is an index into System.Transitions, and one into the updates of that transition.
type writer struct{ transition, update int }

func newDependencies(s *System) *dependencies {
	n := len(s.StateVars)
	d := &dependencies{s, make(map[term.Var]int, n), make([][]writer, n), make([]*big.Int, n)}
	for i, v := range s.StateVars {
		d.index[v] = i
	}
	for r, transition := range s.Transitions {
		for u, update := range transition.Updates {
			i := d.index[update.Var]
			d.writers[i] = append(d.writers[i], writer{r, u})
		}
	}
	return d
}

func (d *dependencies) queryCone(q *Query) *big.Int {
	cone := new(big.Int)
	for _, root := range q.Roots() {
		for _, v := range d.sys.Terms.Node(root).Vars {
			if i, ok := d.index[v]; ok && cone.Bit(i) == 0 {
				cone.Or(cone, d.variableCone(i))
			}
		}
	}
	return cone
}

// variableCone returns variable i and every variable that it transitively depends on.
func (d *dependencies) variableCone(i int) *big.Int {
	if d.cones[i] != nil {
		return d.cones[i]
	}
	cone := new(big.Int).SetBit(new(big.Int), i, 1)
	worklist := []int{i}
	read := func(x term.Term) {
		for _, v := range d.sys.Terms.Node(x).Vars {
			switch j, ok := d.index[v]; {
			case !ok || cone.Bit(j) == 1:
			case d.cones[j] != nil:
				cone.Or(cone, d.cones[j])
			default:
				cone.SetBit(cone, j, 1)
				worklist = append(worklist, j)
			}
		}
	}
	for ; len(worklist) > 0; worklist = worklist[1:] {
		for _, w := range d.writers[worklist[0]] {
			transition := &d.sys.Transitions[w.transition]
			read(transition.Guard)
			read(transition.Updates[w.update].Value)
		}
	}
	d.cones[i] = cone
	return cone
}

func (d *dependencies) members(cone *big.Int) []int {
	var members []int
	for i := range cone.BitLen() {
		if cone.Bit(i) == 1 {
			members = append(members, i)
		}
	}
	return members
}

func (d *dependencies) restrict(cone *big.Int) *System {
	slice := &System{Terms: d.sys.Terms}
	var writers []writer
	for _, i := range d.members(cone) {
		slice.StateVars, writers = append(slice.StateVars, d.sys.StateVars[i]), append(writers, d.writers[i]...)
	}
	slices.SortFunc(writers, func(a, b writer) int { return cmp.Or(a.transition-b.transition, a.update-b.update) })
	updates, start := make([]Update, len(writers)), 0
	for i, w := range writers {
		transition := d.sys.Transitions[w.transition]
		if updates[i] = transition.Updates[w.update]; i+1 == len(writers) || writers[i+1].transition != w.transition {
			transition.Updates, start = updates[start:i+1:i+1], i+1
			slice.Transitions = append(slice.Transitions, transition)
		}
	}
	return slice
}

// Roots returns the conditions of q.
func (q *Query) Roots() []term.Term {
	roots := make([]term.Term, 0, len(q.Cases)+1)
	for _, c := range q.Cases {
		roots = append(roots, c.Condition)
	}
	return append(roots, q.Target)
}

// Roots returns the guard and the values of the updates.
func (r *Transition) Roots() []term.Term {
	roots := append(make([]term.Term, 0, len(r.Updates)+1), r.Guard)
	for _, update := range r.Updates {
		roots = append(roots, update.Value)
	}
	return roots
}
