package system

import (
	"github.com/temper/temper/internal/checker/mdd"
)

// Finite is a finite transition system, the input of the search engines. Variable i has the values 0 to Sizes[i]-1. In
// Diagrams, level 2i is its current value and level 2i+1 its next value, so a set of states is a diagram over the even
// levels. The variables are already ordered for decision diagrams.
type Finite struct {
	Diagrams    *mdd.Store
	Sizes       []uint32
	Initial     mdd.Node
	Transitions []TransitionRelation
}

// TransitionRelation is one disjunct of the partitioned transition relation. It may be nondeterministic.
type TransitionRelation struct {
	// Relation relates a state to the next values of Writes. It tests no other odd level; a variable of Writes whose
	// odd level it skips can get any value.
	Relation mdd.Node
	Writes   []int32 // ascending; the other variables keep their values
}

// Path is a run of a Finite system: Transitions[i] leads from States[i] to States[i+1].
type Path struct {
	States      [][]uint32
	Transitions []int
	Shortest    bool // no shorter run reaches the same goal
}
