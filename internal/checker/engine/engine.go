package engine

import (
	"errors"
	"math/big"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// Errors for a search that exceeded its Limits.
var (
	ErrStateLimit  = errors.New("the search ran out of its budget of states")
	ErrMemoryLimit = errors.New("the search ran out of its budget of memory")
)

// Limits bounds one search; its context bounds time. Whether States or Memory is exceeded depends only on the system,
// never on Threads or the clock.
type Limits struct {
	States int64 // that explicit search may visit
	Memory int64 // bytes
	// PathMemory is the bytes that one path may take, if that is more than Memory: a small search can find a long path.
	PathMemory int64
	Threads    int
	// Progress, if set, is called periodically, by one goroutine at a time, with the count of states or nodes.
	Progress func(count int64)
}

// Set is a handle to a set of reachable states. It is valid only in the Space that returned it.
type Set int32

// Space is the states that a search reached. Its methods are deterministic, are not safe for concurrent use, and call
// [mdd.Abort] when a limit is exceeded. Diagram arguments belong to the system's store, and may have been built after
// the search.
type Space interface {
	// Err returns why the search ended early, or nil if the space is every reachable state. After an error only Count,
	// Intersects and PathTo may be called.
	Err() error
	// Count returns the number of states.
	Count() *big.Int
	// Intersects reports whether a state of the space is in goal.
	Intersects(goal mdd.Node) bool
	// PathTo returns a path from an initial state to a state in goal, which the space must intersect.
	PathTo(goal mdd.Node) system.Path

	// Restrict returns the states of the space that are in states.
	Restrict(states mdd.Node) Set
	// Preimage returns the states with a successor in s under transition, which need not be one of the system's.
	Preimage(transition system.TransitionRelation, s Set) Set
	// BackwardReachable returns the states from which transitions reach s in zero or more steps. They must be a
	// subrelation of the system's.
	BackwardReachable(transitions []system.TransitionRelation, s Set) Set
	// Minus returns the states of a that are not in b.
	Minus(a, b Set) Set
	// IsEmpty reports whether s has no state.
	IsEmpty(s Set) bool
	// PathToSet returns a path from an initial state to a state of s, which must not be empty.
	PathToSet(s Set) system.Path
}
