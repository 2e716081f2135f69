package backward

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/term"
)

// estimate is the distance from the start of a search to a cube.
type estimate struct {
	total    int64
	subgoals []subgoal
}

// subgoal is a cell of a cube that the start does not satisfy. A numeric constraint has one for each of its cells.
type subgoal struct {
	cell  int
	cost  int64 // of the whole constraint
	shift int64 // by which a number must move
}

// binding gives some symbols of a cube the values that they have in a store. It is indexed by symbol.
type binding []boundValue

type boundValue struct {
	value   int64
	isBound bool
}

func (b binding) lookUp(symbol int) (int64, bool) {
	if symbol == query.NoSymbol {
		return 0, true
	}
	return b[symbol].value, b[symbol].isBound
}

func (b binding) bind(symbol int, value int64) { b[symbol] = boundValue{value, true} }

// locate returns where a cell is, if its index and item are bound.
func (b binding) locate(cell query.CubeCell) (query.Location, bool) {
	index, hasIndex := b.lookUp(cell.Index)
	item, hasItem := b.lookUp(cell.Item)
	return query.Location{Array: cell.Array, Index: index, Item: item}, hasIndex && hasItem
}

func bindConstants(q *query.Cube) binding {
	b := make(binding, len(q.Symbols))
	for symbol := range q.Symbols {
		if q.IsConstant(symbol) {
			b.bind(symbol, q.Symbols[symbol][0].Lo)
		}
	}
	return b
}

// extend binds the value of each cell that can be located, and calls mismatch for those that the store does not satisfy.
func (b binding) extend(q *query.Cube, store *query.Store, done []bool, mismatch func(cell int)) {
	for progress := true; progress; {
		progress = false
		for i, cell := range q.Cells {
			if done[i] || cell.Value == query.NoSymbol {
				continue
			}
			location, located := b.locate(cell)
			if !located {
				continue
			}
			done[i], progress = true, true
			actual := store.Read(location)
			if expected, bound := b.lookUp(cell.Value); bound && expected != actual || !q.Symbols[cell.Value].Contains(actual) {
				mismatch(i)
			} else {
				b.bind(cell.Value, actual)
			}
		}
	}
}

// evaluateSum returns a constraint's sum, with the initial value for each cell that cannot be located, and whether
// there is no such cell.
func (b binding) evaluateSum(q *query.Cube, store *query.Store, constraint *query.Constraint) (sum int64, complete bool) {
	complete = true
	for _, monomial := range constraint.Monomials {
		cell := q.Cells[monomial.Var]
		if location, located := b.locate(cell); located {
			sum += monomial.Coefficient * store.Read(location)
		} else {
			sum, complete = sum+monomial.Coefficient*cell.Array.Initial, false
		}
	}
	return sum, complete
}

func (b binding) breaksDistinct(q *query.Cube) bool {
	return slices.ContainsFunc(q.Distinct, func(pair [2]int) bool {
		left, hasLeft := b.lookUp(pair[0])
		right, hasRight := b.lookUp(pair[1])
		return hasLeft && hasRight && left == right
	})
}

// maxTrials bounds the records in a fitting status, the newest first, that are compared with one record of a cube.
const maxTrials = 8

// matchRecords binds each record of a cube for which the store has one that satisfies all that the cube says of it and
// of what it refers to. It marks the cells that are then satisfied.
func matchRecords(q *query.Cube, store *query.Store) (binding, []bool) {
	b, satisfied := bindConstants(q), make([]bool, len(q.Cells))
	try := func(symbol int, id int64) bool {
		trial, done, matches := slices.Clone(b), make([]bool, len(q.Cells)), q.Symbols[symbol].Contains(id)
		for i, cell := range q.Cells { // the cells at other constants are matched in their own turn
			done[i] = satisfied[i] || cell.Index != symbol && q.IsConstant(cell.Index)
		}
		skipped := slices.Clone(done)
		trial.bind(symbol, id)
		trial.extend(q, store, done, func(int) { matches = false })
		for i := 0; matches && i < len(q.Linear); i++ {
			sum, complete := trial.evaluateSum(q, store, &q.Linear[i])
			matches = !complete || q.Linear[i].Set.Contains(sum) || !slices.ContainsFunc(q.Linear[i].Monomials, func(m term.Monomial) bool {
				_, located := b.locate(q.Cells[m.Var])
				return !located
			})
		}
		if matches = matches && !trial.breaksDistinct(q); matches {
			b = trial
			for i := range done {
				satisfied[i] = satisfied[i] || done[i] && !skipped[i]
			}
		}
		return matches
	}
	for _, referred := range [...]bool{false, true} {
		for i, cell := range q.Cells {
			if cell.Array.Kind == encode.StatusArray && !satisfied[i] && isReferredTo(q, cell.Index) == referred {
				trials := 0
				for _, id := range slices.Backward(store.IDs(cell.Array.Entity)) {
					if !q.Symbols[cell.Value].Contains(store.Read(query.Location{Array: cell.Array, Index: id})) {
						continue
					}
					if trials++; trials > maxTrials || try(cell.Index, id) {
						break
					}
				}
			}
		}
	}
	return b, satisfied
}

func isReferredTo(q *query.Cube, symbol int) bool {
	return slices.ContainsFunc(q.Cells, func(cell query.CubeCell) bool { return cell.Value == symbol })
}

// estimateFrom returns the relaxed cost of the parts of a cube that no records of the store satisfy.
func (r *relaxation) estimateFrom(q *query.Cube, store *query.Store) (e estimate) {
	b, satisfied := matchRecords(q, store)
	for i, cell := range q.Cells {
		if cell.Value == query.NoSymbol || satisfied[i] {
			continue
		}
		if cost := r.costOfName(cell.Array, q.Symbols[cell.Value]); cost > 0 {
			e.total, e.subgoals = r.combine(e.total, cost), append(e.subgoals, subgoal{cell: i, cost: cost})
		}
	}
	for i := range q.Linear {
		constraint := &q.Linear[i]
		sum, _ := b.evaluateSum(q, store, constraint)
		if constraint.Set.Contains(sum) || slices.ContainsFunc(constraint.Monomials, func(m term.Monomial) bool {
			_, located := b.locate(q.Cells[m.Var])
			return q.Cells[m.Var].Array.IsInput() && !located
		}) {
			continue
		}
		cost, first := int64(unreachable), len(e.subgoals)
		for _, monomial := range constraint.Monomials {
			shift := findShift(sum, constraint.Set, monomial.Coefficient)
			cost = min(cost, r.costOfShift(q.Cells[monomial.Var].Array, shift))
			e.subgoals = append(e.subgoals, subgoal{cell: int(monomial.Var), shift: shift})
		}
		for j := first; j < len(e.subgoals); j++ {
			e.subgoals[j].cost = cost
		}
		e.total = r.combine(e.total, cost)
	}
	return e
}

// findFreshRecord returns a cell with the status of a record that nothing else in the cube mentions, and that can have
// just been created. Creating it last then loses no trace. It returns -1 if there is none.
func findFreshRecord(q *query.Cube, subgoals []subgoal) int {
	uses := q.CountUses()
	isInitial := func(i int) bool {
		cell := q.Cells[i]
		if cell.Value != query.NoSymbol {
			return cell.Array.IsInput() || uses[cell.Value] == 1 && q.Symbols[cell.Value].Contains(cell.Array.Initial)
		}
		return cell.Array.IsInput() || cell.Item == query.NoSymbol && !slices.ContainsFunc(q.Linear, func(c query.Constraint) bool {
			return slices.ContainsFunc(c.Monomials, func(m term.Monomial) bool { return int(m.Var) == i }) &&
				(len(c.Monomials) > 1 || !c.Set.Contains(c.Monomials[0].Coefficient*cell.Array.Initial))
		})
	}
	for _, goal := range subgoals {
		status := q.Cells[goal.cell]
		entity := status.Array.Entity
		fresh := status.Array.Kind == encode.StatusArray && entity.Queue == nil && !entity.HasConstraints() &&
			q.Symbols[status.Index].Contains(encode.FreshTags[0].Hi) && (!q.Focused || status.Index != 0)
		for i := 0; fresh && i < len(q.Cells); i++ {
			switch cell := q.Cells[i]; {
			case cell.Value == status.Index || cell.Item == status.Index:
				fresh = false
			case cell.Array.Kind == encode.AggregateArray:
				fresh = cell.Index != status.Index && cell.Array.Entity != entity
			case cell.Index == status.Index:
				fresh = cell.Array.Entity == entity && isInitial(i)
			}
		}
		if fresh {
			return goal.cell
		}
	}
	return -1
}
