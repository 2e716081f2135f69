package term

import (
	"slices"
)

// Var is the index of a variable in a Store.
type Var int32

// Role says where a variable gets its value. Every role but State is a choice variable, which is fresh in each step.
type Role uint8

// The roles.
const (
	State    Role = iota // part of the state
	External             // input from the environment; every value of its domain is feasible
	Param                // parameter of a transition, chosen by its sender
	Havoc                // over-approximates untracked data; only some of its values are feasible
)

// IsExistential reports whether OpExists binds the variables of this role.
func (r Role) IsExistential() bool {
	switch r {
	case Param, Havoc:
		return true
	case State, External:
	}
	return false
}

// Variable describes a Var.
type Variable struct {
	Name    string // for display; arbitrary text
	Role    Role
	Domain  Set // every value that it can have; no update leaves it
	Initial Set // initial values of a State variable, independent of other variables
	// DefaultValue is the member of Initial that traces prefer.
	DefaultValue int64
	// Numeric is set for integers. Any other variable is symbolic: its values are only copied, tested for membership in
	// sets, and compared for equality.
	Numeric bool
}

// Term is a number or a condition in a Store. Equal terms have equal ids, and a term's arguments have smaller ids.
type Term int32

// The constant conditions.
const (
	False Term = 0
	True  Term = 1
)

// Op is the operator of a term.
type Op uint8

// The operators. OpLinear and OpIte are numbers; the others are conditions.
const (
	OpFalse  Op = iota
	OpTrue      // no arguments
	OpLinear    // Const plus the sum of Monomials
	OpIte       // if Args[0] then Args[1] else Args[2]
	OpIn        // Args[0], an OpLinear with no Const, is in Set
	OpAnd       // of Args
	OpOr        // of Args
	OpNot       // of Args[0]
	OpExists    // Args[0] holds for some values of its Param variables, which occur nowhere outside it
)

// Monomial is one summand of an OpLinear: Coefficient * Var.
type Monomial struct {
	Var         Var
	Coefficient int64
}

// Node is the structure of a Term.
type Node struct {
	Op        Op
	Args      []Term
	Const     int64
	Monomials []Monomial // ascending by Var
	Set       Set
	Vars      []Var // every variable in the term, ascending
}

// chunkBits is the logarithm of the number of nodes in a full chunk.
const chunkBits = 10

// Store interns terms and holds their variables. Concurrent reads are safe while no goroutine constructs a term.
type Store struct {
	vars []Variable
	// chunks holds the nodes. One slice would be copied as it grows, which more than doubles the peak of memory.
	chunks    [][]Node
	nodeCount int
	interner
	sums       map[sumKey]Term
	equalities map[[2]Term]Term
	lifted     []Term // the memo of In, by term; 0 where there is no entry, else the result plus 1
	noVars     bool   // Node.Vars is not computed
	overflowed bool
	wideWork   int64
	workLeft   int // remaining work units, or 0 for no limit
}

// NewStore returns a store with no variables.
func NewStore() *Store {
	return &Store{chunks: [][]Node{{{Op: OpFalse}, {Op: OpTrue}}}, nodeCount: 2, sums: map[sumKey]Term{}, equalities: map[[2]Term]Term{}}
}

// NewStoreWithoutVars returns a store that leaves [Node.Vars] empty, which makes large formulas much cheaper to build.
// It suits callers that use neither slicing nor quantifiers.
func NewStoreWithoutVars() *Store {
	t := NewStore()
	t.noVars = true
	return t
}

// NewVar adds a variable.
func (t *Store) NewVar(v Variable) Var {
	t.vars = append(t.vars, v)
	return Var(len(t.vars) - 1)
}

// Variable describes v.
func (t *Store) Variable(v Var) *Variable { return &t.vars[v] }

// Node returns the structure of x, which must not be changed.
func (t *Store) Node(x Term) *Node { return &t.chunks[x>>chunkBits][x&(1<<chunkBits-1)] }

// Len returns the number of terms.
func (t *Store) Len() int { return t.nodeCount }

func (t *Store) addNode(node *Node) {
	index := t.nodeCount >> chunkBits
	if index == len(t.chunks) {
		t.chunks = append(t.chunks, make([]Node, 0, 1<<chunkBits))
	}
	t.chunks[index] = append(t.chunks[index], *node)
	t.nodeCount++
}

// Overflowed reports whether constant arithmetic overflowed int64 or the work limit was exceeded. If so, terms are
// invalid.
func (t *Store) Overflowed() bool { return t.overflowed }

// SetWorkLimit caps term construction at work units until end is called. Past the cap, Overflowed returns true and new
// terms are invalid.
func (t *Store) SetWorkLimit(work int) (end func()) {
	t.workLeft = work
	return func() { t.workLeft = 0 }
}

// chargeWork deducts work from the limit, and reports whether any remains.
func (t *Store) chargeWork(work int) bool {
	if t.workLeft == 0 {
		return true
	}
	t.workLeft = max(t.workLeft-work, 1)
	t.overflowed = t.overflowed || t.workLeft == 1
	return t.workLeft > 1
}

func (t *Store) varsOf(n *Node) []Var {
	if len(n.Args) == 1 {
		return t.Node(n.Args[0]).Vars
	}
	var vars []Var
	for _, monomial := range n.Monomials {
		vars = append(vars, monomial.Var)
	}
	for _, arg := range n.Args {
		vars = append(vars, t.Node(arg).Vars...)
	}
	slices.Sort(vars)
	return slices.Compact(vars)
}

// Visit calls visit once for each subterm of roots, in postorder.
func (t *Store) Visit(roots []Term, visit func(Term, *Node)) {
	seen := make(map[Term]bool, 2*len(roots))
	var walk func(Term)
	walk = func(x Term) {
		if seen[x] {
			return
		}
		seen[x] = true
		for _, arg := range t.Node(x).Args {
			walk(arg)
		}
		visit(x, t.Node(x))
	}
	for _, root := range roots {
		walk(root)
	}
}
