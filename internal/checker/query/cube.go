package query

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/term"
)

// Cube is a set of states: those for which there are values of its symbols that satisfy all of its constraints.
type Cube struct {
	// Symbols holds the tags that each symbol may have.
	Symbols []term.Set
	// Focused makes symbol 0 stand for one given id, in place of some id.
	Focused  bool
	Cells    []CubeCell
	Distinct [][2]int // pairs of symbols
	Linear   []Constraint
}

// NoSymbol stands for a part of a cell that its array does not have.
const NoSymbol = -1

// CubeCell is one cell. Index, Item and Value are symbols; a numeric cell has no Value.
type CubeCell struct {
	Array              *encode.Array
	Index, Item, Value int
}

// Constraint says that a sum of numeric cells is in a set. The Var of each monomial is an index of Cube.Cells.
type Constraint struct {
	Monomials []term.Monomial
	Set       term.Set
}

// IsConstant reports whether a symbol has only one possible value.
func (q *Cube) IsConstant(symbol int) bool {
	set := q.Symbols[symbol]
	return len(set) == 1 && set[0].Lo == set[0].Hi
}

// CountUses returns, for each symbol, 1 if it is only the value of one cell, and otherwise more.
func (q *Cube) CountUses() []int {
	uses := make([]int, len(q.Symbols))
	if q.Focused {
		uses[0] += 2
	}
	for _, cell := range q.Cells {
		for _, symbol := range [...]int{cell.Index, cell.Index, cell.Item, cell.Item, cell.Value} {
			if symbol != NoSymbol {
				uses[symbol]++
			}
		}
	}
	for _, pair := range q.Distinct {
		uses[pair[0]] += 2
		uses[pair[1]] += 2
	}
	return uses
}

// EncodeCube returns when a cube holds in a state, for the values of [Context.Symbol].
func (c *Context) EncodeCube(q *Cube, state encode.State) term.Term {
	symbols, uses := make([]term.Term, len(q.Symbols)), q.CountUses()
	for i := range symbols {
		if uses[i] > 1 { // the others are defined by their cells
			symbols[i] = c.Symbol(i)
		}
	}
	return c.encodeCube(q, state, symbols)
}

// EncodeClosed returns when a focused cube holds in a state for a given id. It reports false if the cube has a symbol
// that no chain of cells leads to from that id, since the result would then need a quantifier.
func (c *Context) EncodeClosed(q *Cube, state encode.State, focus term.Term) (term.Term, bool) {
	symbols := make([]term.Term, len(q.Symbols))
	symbols[0] = focus
	x := c.encodeCube(q, state, symbols)
	return x, !slices.Contains(symbols, term.False)
}

// encodeCube defines each symbol that is term.False by the first cell that holds it.
func (c *Context) encodeCube(q *Cube, state encode.State, symbols []term.Term) term.Term {
	t := c.Terms
	for i := range symbols {
		if q.IsConstant(i) && (i > 0 || !q.Focused) {
			symbols[i] = t.Const(q.Symbols[i][0].Lo)
		}
	}
	var conjuncts []term.Term
	values := make([]term.Term, len(q.Cells))
	for progress := true; progress; {
		progress = false
		for i, cell := range q.Cells {
			item := term.False
			if cell.Item != NoSymbol {
				item = symbols[cell.Item]
			}
			if values[i] != term.False || symbols[cell.Index] == term.False || cell.Item != NoSymbol && item == term.False {
				continue
			}
			switch values[i], progress = state.Read(cell.Array, symbols[cell.Index], item), true; {
			case cell.Value == NoSymbol:
			case symbols[cell.Value] == term.False:
				symbols[cell.Value] = values[i]
			default:
				conjuncts = append(conjuncts, t.Equal(values[i], symbols[cell.Value]))
			}
		}
	}
	if slices.Contains(symbols, term.False) {
		return term.False
	}
	for i, symbol := range symbols {
		conjuncts = append(conjuncts, t.In(symbol, q.Symbols[i]))
	}
	for _, pair := range q.Distinct {
		conjuncts = append(conjuncts, t.Not(t.Equal(symbols[pair[0]], symbols[pair[1]])))
	}
	for _, constraint := range q.Linear {
		sum := t.Const(0)
		for _, monomial := range constraint.Monomials {
			sum = c.AddNumbers(sum, t.Scale(monomial.Coefficient, values[monomial.Var]))
		}
		conjuncts = append(conjuncts, t.In(sum, constraint.Set))
	}
	return t.And(conjuncts...)
}

func mix(hash, n uint64) uint64 {
	hash = (hash ^ n) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
}

func hashSet(set term.Set) (hash uint64) {
	for _, interval := range set {
		hash = mix(mix(hash+1, uint64(interval.Lo)), uint64(interval.Hi))
	}
	return hash
}

// Fingerprint returns a hash that does not depend on the order of symbols, cells or constraints. It is colour
// refinement (Weisfeiler and Leman), so it may take two different cubes for one. Only heuristics may use it.
func (c *Context) Fingerprint(q *Cube) uint64 {
	colours, next, cells := make([]uint64, len(q.Symbols)), make([]uint64, len(q.Symbols)), make([]uint64, len(q.Cells))
	for i, set := range q.Symbols {
		colours[i] = hashSet(set)
	}
	if q.Focused {
		colours[0]++
	}
	var sum uint64
	for range 3 {
		sum = 0
		for i, cell := range q.Cells {
			cells[i] = c.numberArray(cell.Array)
			for _, symbol := range [...]int{cell.Index, cell.Item, cell.Value} {
				if symbol != NoSymbol {
					cells[i] = mix(cells[i], colours[symbol])
				}
			}
		}
		for _, constraint := range q.Linear {
			hash := hashSet(constraint.Set)
			for _, monomial := range constraint.Monomials {
				hash += mix(cells[monomial.Var], uint64(monomial.Coefficient))
			}
			sum += mix(hash, 1)
			for _, monomial := range constraint.Monomials {
				next[q.Cells[monomial.Var].Index] += mix(hash, cells[monomial.Var])
			}
		}
		for i, cell := range q.Cells {
			for role, symbol := range [...]int{cell.Index, cell.Item, cell.Value} {
				if symbol != NoSymbol {
					next[symbol] += mix(cells[i], uint64(role))
				}
			}
		}
		for _, pair := range q.Distinct {
			next[pair[0]] += mix(colours[pair[1]], 3)
			next[pair[1]] += mix(colours[pair[0]], 3)
		}
		for i := range colours {
			colours[i], next[i] = mix(colours[i], next[i]), 0
			sum += colours[i]
		}
	}
	return sum
}

// numberArray returns a hash of an array that is the same in each run.
func (c *Context) numberArray(array *encode.Array) uint64 {
	if c.arrayNumbers[array] == 0 {
		c.arrayNumbers[array] = mix(uint64(len(c.arrayNumbers)+1), 0)
	}
	return c.arrayNumbers[array]
}
