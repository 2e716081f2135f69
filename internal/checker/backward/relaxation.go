package backward

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// unreachable is the cost of what not even the relaxation can achieve. Finite costs saturate at half of it.
const unreachable = 1 << 61

// stepCost is the additive cost of a transaction. A creation costs 1.
const stepCost = 4

// relaxation estimates what it costs to achieve a value from the empty store, as if no write undid another.
type relaxation struct {
	*query.Context
	// additive sums the costs of conjuncts. Otherwise it takes their maximum, in transactions, which is a lower bound.
	additive bool
	writers  []int64  // the cost of each write with all that it needs, by Writer.ID
	strides  []stride // by Writer.ID
	memo     []memoEntry
	round    uint32
}

type memoEntry struct {
	round uint32
	costs [2]int64 // of the condition being false, and true
}

// stride is the most that a write can move a number in each direction.
type stride struct{ down, up int64 }

func newRelaxation(c *query.Context, additive bool) *relaxation {
	r := &relaxation{Context: c, additive: additive, writers: slices.Repeat([]int64{unreachable}, len(c.Writers()))}
	for _, writer := range c.Writers() {
		r.strides = append(r.strides, r.measureStride(writer))
	}
	for changed := true; changed && c.Err() == nil; {
		changed = false
		r.round++
		for _, writer := range c.Writers() {
			if cost := r.costOfWrite(writer); cost < r.writers[writer.ID] {
				r.writers[writer.ID], changed = cost, true
			}
		}
	}
	return r
}

func (r *relaxation) measureStride(writer *query.Writer) (s stride) {
	if writer.Array == nil || !writer.Array.Numeric {
		return s
	}
	if writer.Array.Kind == encode.ItemArray {
		return stride{term.Infinity, 1}
	}
	r.Terms.VisitLeaves(writer.Value, func(leaf *term.Node) {
		switch {
		case len(leaf.Monomials) == 1 && leaf.Monomials[0].Coefficient == 1 && r.Info(leaf.Monomials[0].Var).Array == writer.Array &&
			r.Info(leaf.Monomials[0].Var).Index == writer.Index:
			s = stride{max(s.down, -leaf.Const), max(s.up, leaf.Const)}
		case len(leaf.Monomials) == 0 && leaf.Const == 0 && writer.Array.Domain[0].Lo == 0:
			s.down = term.Infinity
		default:
			s = stride{term.Infinity, term.Infinity}
		}
	})
	return s
}

func addCosts(a, b int64) int64 {
	if a >= unreachable || b >= unreachable {
		return unreachable
	}
	return min(a+b, unreachable/2)
}

func multiplyCost(cost, n int64) int64 {
	if cost > 0 && cost < unreachable && n > unreachable/2/cost {
		return unreachable / 2
	}
	return cost * min(n, unreachable/max(cost, 1))
}

func (r *relaxation) combine(a, b int64) int64 {
	if r.additive {
		return addCosts(a, b)
	}
	return max(a, b)
}

func (r *relaxation) costOfTransaction(transaction *encode.Transaction) int64 {
	switch {
	case transaction.Kind == encode.Creation && r.additive:
		return 1
	case transaction.Kind == encode.Creation:
		return 0
	case transaction.Repeat != term.False && r.additive:
		return stepCost + 1
	case r.additive:
		return stepCost
	}
	return 1
}

func (r *relaxation) costOfWrite(writer *query.Writer) int64 {
	conditions := r.combine(r.costOf(writer.Transaction.RelaxedGuard, true), r.costOf(writer.When, true))
	return addCosts(conditions, r.costOfTransaction(writer.Transaction))
}

// costOf returns the cost of giving a condition a value.
func (r *relaxation) costOf(x term.Term, value bool) int64 {
	if int(x) >= len(r.memo) {
		r.memo = append(r.memo, make([]memoEntry, r.Terms.Len()-len(r.memo))...)
	}
	if r.memo[x].round != r.round {
		r.memo[x] = memoEntry{r.round, [2]int64{-1, -1}}
	}
	index := 0
	if value {
		index = 1
	}
	if r.memo[x].costs[index] < 0 {
		cost := r.computeCost(x, value)
		r.memo[x].costs[index] = cost
	}
	return r.memo[x].costs[index]
}

func (r *relaxation) computeCost(x term.Term, value bool) int64 {
	node := r.Terms.Node(x)
	switch node.Op {
	case term.OpNot:
		return r.costOf(node.Args[0], !value)
	case term.OpIn:
		if !value {
			return r.costOf(r.Terms.Not(x), true)
		}
		return r.costOfAtom(r.Terms.Node(node.Args[0]).Monomials, node.Set)
	case term.OpAnd, term.OpOr:
		all, cost := (node.Op == term.OpAnd) == value, int64(0)
		if !all {
			cost = unreachable
		}
		for _, arg := range node.Args {
			if all {
				cost = r.combine(cost, r.costOf(arg, value))
			} else {
				cost = min(cost, r.costOf(arg, value))
			}
		}
		return cost
	case term.OpTrue, term.OpFalse, term.OpLinear, term.OpIte, term.OpExists:
	}
	if x == term.Bool(value) {
		return 0
	}
	return unreachable
}

func (r *relaxation) costOfAtom(monomials []term.Monomial, set term.Set) int64 {
	var sum int64
	for _, monomial := range monomials {
		info := r.Info(monomial.Var)
		if info.Kind != encode.Cell || info.Array.IsInput() {
			return 0
		}
		sum += monomial.Coefficient * info.Array.Initial
	}
	if array := r.Info(monomials[0].Var).Array; !array.Numeric && len(monomials) == 1 {
		return r.costOfName(array, set)
	} else if !array.Numeric || set.Contains(sum) {
		return 0
	}
	cost := int64(unreachable)
	for _, monomial := range monomials {
		cost = min(cost, r.costOfShift(r.Info(monomial.Var).Array, findShift(sum, set, monomial.Coefficient)))
	}
	return cost
}

// isFree reports whether a cell has one of the values with no transaction but the creation of its record.
func isFree(array *encode.Array, values term.Set) bool {
	if array.Kind == encode.StatusArray {
		return values.Contains(encode.NullTag)
	}
	return values.Contains(array.Initial) || array.IsInput() || array.Kind == encode.DerivedIDArray
}

func (r *relaxation) costOfName(array *encode.Array, values term.Set) int64 {
	if isFree(array, values) {
		return 0
	}
	cost := int64(unreachable)
	r.VisitWriters(array, values, func(writer *query.Writer) { cost = min(cost, r.writers[writer.ID]) })
	return cost
}

// findShift returns how far a variable with a coefficient must move to take a sum to the nearest value of a set.
func findShift(sum int64, set term.Set, coefficient int64) int64 {
	var distance int64
	for _, interval := range set {
		if to := min(max(sum, interval.Lo), interval.Hi) - sum; distance == 0 || max(to, -to) < max(distance, -distance) {
			distance = to
		}
	}
	if shift := distance / coefficient; shift*coefficient == distance {
		return shift
	} else if (distance > 0) == (coefficient > 0) {
		return shift + 1
	}
	return distance/coefficient - 1
}

// costOfShift returns the cost of moving a number by an amount that is not 0.
func (r *relaxation) costOfShift(array *encode.Array, shift int64) int64 {
	if array.Kind == encode.AggregateArray {
		return r.costOfContributions(array.Aggregate, shift)
	}
	cost := int64(unreachable)
	r.VisitWriters(array, nil, func(writer *query.Writer) { cost = min(cost, r.costOfRepeating(writer, shift)) })
	return cost
}

func (r *relaxation) costOfRepeating(writer *query.Writer, shift int64) int64 {
	reach := r.strides[writer.ID].up
	if shift < 0 {
		reach, shift = r.strides[writer.ID].down, -shift
	}
	switch {
	case reach == 0:
		return unreachable
	case !r.additive:
		return r.writers[writer.ID]
	}
	return addCosts(r.writers[writer.ID], multiplyCost(stepCost, (shift-1)/reach))
}

func (r *relaxation) costOfContributions(aggregate *encode.Aggregate, shift int64) int64 {
	entity := aggregate.Array.Entity
	record := r.Pre().Record(entity, r.RootID(entity))
	member, amount := record.Contribution(aggregate.Aggregate, term.False)
	if aggregate.Key != ir.None {
		member = r.Terms.And(member, r.Terms.In(record.Tag(&ir.Expr{Op: ir.FieldRef, Field: aggregate.Key}), encode.IDTags))
	}
	cost := r.costOf(r.Terms.And(member, r.Terms.Not(r.Terms.EqualsAny(amount, 0))), true)
	switch {
	case !r.additive:
		return cost
	case aggregate.Term == nil:
		return multiplyCost(addCosts(cost, stepCost), max(shift, -shift))
	}
	return addCosts(cost, stepCost) // more than the cost of the record that takes its place in a preimage
}
