package solver

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
)

type atomKind uint8

const (
	constantAtom atomKind = iota
	gateAtom              // the conjunction of encoding.inputs[first:second]
	memberAtom            // column first is in the set of term second; its negation is in that of term bound
	equalAtom             // columns first and second are equal
	boundAtom             // column first is at most bound
)

// atom is the meaning of a Boolean variable.
type atom struct {
	kind          atomKind
	first, second int32
	bound         int64
}

// column is a variable of a theory: a variable of the store, or a sum of several numeric ones.
type column struct {
	variable term.Var
	sum      []coefficient // nil unless it is a sum
	divisor  int64         // of all of its values
	numeric  bool
	domain   term.Set
	atoms    []literal // its memberAtom or boundAtom variables
}

type coefficient struct {
	column int32
	factor int64
}

// cached is an entry of a table that Reset empties by advancing the epoch.
type cached struct {
	epoch uint32
	value int32
}

// encoding maps terms to literals and columns.
type encoding struct {
	epoch    uint32
	byTerm   []cached // the literal of a condition, or the column of a sum
	byVar    []cached
	negation []term.Term // of each OpIn term that has been encoded; it outlasts Reset
	inputs   []literal
	stack    []literal
	columns  []column
	declared []term.Var
	// declaredTerms holds, by term, the last epoch in which Declare visited it.
	declaredTerms []uint32
}

func (e *encoding) resetEncoding() {
	e.epoch++
	e.inputs, e.columns, e.declared = e.inputs[:0], e.columns[:0], e.declared[:0]
}

// entry returns element index of a table, which it extends with zero values if necessary.
func entry[T any](table *[]T, index int) *T {
	if index >= len(*table) {
		*table = append(*table, make([]T, index+1+len(*table)/4-len(*table))...)
	}
	return &(*table)[index]
}

// Variables returns each variable of the formulas and each declared one, in the order of first occurrence.
func (s *Solver) Variables() []term.Var { return s.declared }

// Size returns the number of Boolean variables of the query.
func (s *Solver) Size() int { return len(s.variables) }

// Declare makes later models assign each variable of a condition or a number, even if no formula has it.
func (s *Solver) Declare(x term.Term) {
	visited := entry(&s.declaredTerms, int(x))
	if *visited == s.epoch || entry(&s.byTerm, int(x)).epoch == s.epoch {
		return
	}
	*visited = s.epoch
	node := s.terms.Node(x)
	for _, monomial := range node.Monomials {
		s.findColumn(monomial.Var)
	}
	for _, arg := range node.Args {
		s.Declare(arg)
	}
}

func (s *Solver) findColumn(v term.Var) int32 {
	known := entry(&s.byVar, int(v))
	if known.epoch != s.epoch {
		variable := s.terms.Variable(v)
		if variable.Numeric && len(variable.Domain) != 1 {
			panic("solver: the domain of a numeric variable must be one interval")
		}
		*known = cached{s.epoch, s.addColumn(column{variable: v, divisor: 1, numeric: variable.Numeric, domain: variable.Domain})}
		s.declared = append(s.declared, v)
	}
	return known.value
}

func (s *Solver) addColumn(c column) int32 {
	index := len(s.columns)
	s.columns = slices.Grow(s.columns, 1)[:index+1]
	c.atoms = s.columns[index].atoms[:0]
	s.columns[index] = c
	return int32(index)
}

// encode returns the literal of a condition. The solver must be at level 0.
func (s *Solver) encode(x term.Term) literal {
	if known := entry(&s.byTerm, int(x)); known.epoch == s.epoch {
		return literal(known.value)
	}
	s.Work++
	var result literal
	switch node := s.terms.Node(x); node.Op {
	case term.OpFalse:
		result = falseLiteral
	case term.OpTrue:
		result = trueLiteral
	case term.OpNot:
		result = s.encode(node.Args[0]).negate()
	case term.OpAnd:
		result = s.encodeGate(node.Args, 0)
	case term.OpOr:
		result = s.encodeGate(node.Args, 1).negate()
	case term.OpIn:
		result = s.encodeAtom(x)
	case term.OpLinear, term.OpIte, term.OpExists:
		panic("solver: expected a quantifier-free condition")
	}
	s.byTerm[x] = cached{s.epoch, int32(result)}
	return result
}

// encodeGate returns the conjunction of the arguments, or of their negations if sign is 1.
func (s *Solver) encodeGate(args []term.Term, sign literal) literal {
	base := len(s.stack)
	s.Work += int64(len(args) / 3)
	for _, arg := range args {
		input := s.encode(arg) ^ sign
		s.stack = append(s.stack, input)
	}
	return s.conjoin(base)
}

// conjoin pops the stack down to base, and returns the conjunction of what it held.
func (s *Solver) conjoin(base int) literal {
	inputs := s.stack[base:]
	s.stack = s.stack[:base]
	slices.Sort(inputs)
	inputs = slices.DeleteFunc(slices.Compact(inputs), func(l literal) bool { return l == trueLiteral })
	for i, input := range inputs {
		if input == falseLiteral || i > 0 && inputs[i-1] == input.negate() {
			return falseLiteral
		}
	}
	switch len(inputs) {
	case 0:
		return trueLiteral
	case 1:
		return inputs[0]
	}
	first := len(s.inputs)
	s.inputs = append(s.inputs, inputs...)
	gate := s.newVariable(atom{kind: gateAtom, first: int32(first), second: int32(len(s.inputs))},
		!slices.ContainsFunc(inputs, func(l literal) bool { return !s.isPreferred(l) }))
	for i, input := range inputs {
		s.addClause(gate.negate(), input)
		inputs[i] = input.negate()
	}
	s.addClause(append(inputs, gate)...)
	return gate
}

func (s *Solver) encodeAtom(x term.Term) literal {
	node := s.terms.Node(x)
	sum, set := node.Args[0], node.Set
	monomials := s.terms.Node(sum).Monomials
	first := s.findColumn(monomials[0].Var)
	if s.columns[first].numeric {
		return s.encodeIntervals(s.findSum(sum), set)
	}
	opposite := *entry(&s.negation, int(x))
	if opposite == term.False {
		opposite = s.terms.Not(x)
		s.negation[x] = opposite
	}
	var result literal
	if len(monomials) == 1 {
		result = s.newVariable(atom{kind: memberAtom, first: first, second: int32(x), bound: int64(opposite)}, s.isDefaultIn(first, set))
		s.columns[first].atoms = append(s.columns[first].atoms, result)
	} else if result = s.newVariable(atom{kind: equalAtom, first: first, second: s.findColumn(monomials[1].Var)}, false); !set.Contains(0) {
		result = result.negate()
	}
	*entry(&s.byTerm, int(opposite)) = cached{s.epoch, int32(result.negate())}
	*entry(&s.byTerm, int(x)) = cached{s.epoch, int32(result)}
	return result
}

// isDefaultIn reports whether a set has the value that a column gets where nothing constrains it.
func (s *Solver) isDefaultIn(index int32, set term.Set) bool {
	value := s.computeDefault(index)
	return set.Contains(value) || !s.columns[index].domain.Contains(value) && set.Contains(s.FreshName)
}

func (s *Solver) computeDefault(index int32) (value int64) {
	if s.columns[index].sum == nil {
		return s.terms.Variable(s.columns[index].variable).DefaultValue
	}
	for _, c := range s.columns[index].sum {
		value += c.factor * s.computeDefault(c.column)
	}
	return value
}

// findSum returns the column of a linear term that has no constant.
func (s *Solver) findSum(sum term.Term) int32 {
	node := s.terms.Node(sum)
	if v, ok := node.Variable(); ok {
		return s.findColumn(v)
	}
	if known := entry(&s.byTerm, int(sum)); known.epoch == s.epoch {
		return known.value
	}
	c := column{numeric: true, domain: s.terms.Range(sum), sum: make([]coefficient, len(node.Monomials))}
	for i, monomial := range node.Monomials {
		c.sum[i], c.divisor = coefficient{s.findColumn(monomial.Var), monomial.Coefficient}, GCD(c.divisor, monomial.Coefficient)
	}
	s.byTerm[sum] = cached{s.epoch, s.addColumn(c)}
	return s.byTerm[sum].value
}

func (s *Solver) encodeIntervals(index int32, set term.Set) literal {
	base := len(s.stack)
	for _, interval := range set {
		low := trueLiteral
		if interval.Lo != term.MinusInfinity {
			low = s.findBound(index, interval.Lo-1).negate()
		}
		s.stack = append(s.stack, low, s.findBound(index, interval.Hi))
		inside := s.conjoin(len(s.stack) - 2)
		s.stack = append(s.stack, inside.negate())
	}
	return s.conjoin(base).negate()
}

// findBound returns the literal that a numeric column is at most bound.
func (s *Solver) findBound(index int32, bound int64) literal {
	c := &s.columns[index]
	if bound >= c.domain[0].Hi {
		return trueLiteral
	}
	if bound < c.domain[0].Lo {
		return falseLiteral
	}
	bound = FloorDivide(bound, c.divisor) * c.divisor
	for _, l := range c.atoms {
		if s.variable(l).bound == bound {
			return l
		}
	}
	result := s.newVariable(atom{kind: boundAtom, first: index, bound: bound}, s.computeDefault(index) <= bound)
	c.atoms = append(c.atoms, result)
	return result
}

// memberSet returns the values that a literal of a memberAtom allows.
func (s *Solver) memberSet(l literal) term.Set {
	if l.negative() {
		return s.terms.Node(term.Term(s.variable(l).bound)).Set
	}
	return s.terms.Node(term.Term(s.variable(l).second)).Set
}

// propagateAtom assigns the atoms of the same column that a true literal decides.
func (s *Solver) propagateAtom(l literal) []literal {
	v := s.variable(l)
	if v.reason < 0 || v.kind != memberAtom && v.kind != boundAtom {
		return nil // what implied l has implied its consequences too
	}
	for _, other := range s.columns[v.first].atoms {
		implied := noLiteral
		switch bound := s.variable(other).bound; {
		case other == l&^1:
		case v.kind == boundAtom && !l.negative() && v.bound < bound:
			implied = other
		case v.kind == boundAtom && l.negative() && bound < v.bound:
			implied = other.negate()
		case v.kind == boundAtom:
		case s.value(other) != isFalse && !s.memberSet(l).Overlaps(s.memberSet(other)):
			implied = other.negate()
		case s.value(other) != isTrue && !s.memberSet(l).Overlaps(s.memberSet(other.negate())):
			implied = other
		}
		if implied == noLiteral {
			continue
		}
		if conflict := s.imply(l, implied); conflict != nil {
			return conflict
		}
	}
	return nil
}
