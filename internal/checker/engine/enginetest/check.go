package enginetest

import (
	"context"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"testing"

	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/system"
)

// Explore is an engine under test.
type Explore func(ctx context.Context, sys *system.Finite, limits engine.Limits) engine.Space

// LargeLimits returns limits that no sample reaches.
func LargeLimits(threads int) engine.Limits {
	return engine.Limits{States: 1 << 40, Memory: 1 << 32, Threads: threads}
}

// Run checks the engine on a few hundred small samples.
func Run(t *testing.T, explore Explore) {
	t.Helper()
	for seed := range SeedCount(300) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { RandomSample(seed, 400).Check(t, explore) })
	}
}

// StateCount returns the number of reachable states.
func (s *Sample) StateCount() int { return len(s.order) }

// Check compares every method of the engine's space with the reference search. A path must be shortest if it says so,
// and must not depend on the number of threads.
func (s *Sample) Check(t *testing.T, explore Explore) {
	t.Helper()
	c := checker{
		Sample: s, t: t,
		space: explore(t.Context(), s.System, LargeLimits(3)), singleThreaded: explore(t.Context(), s.System, LargeLimits(1)),
	}
	if err := c.space.Err(); err != nil {
		t.Fatalf("the search ended early: %v", err)
	}
	if got := c.space.Count(); got.Cmp(big.NewInt(int64(s.StateCount()))) != 0 {
		t.Fatalf("Count = %v, want %d", got, s.StateCount())
	}
	c.checkGoal(nil)
	c.checkGoal([]cube{nil})
	for range 4 {
		c.checkGoal(s.drawCubes())
	}
	if s.StateCount() > 0 {
		var farthest cube
		for variable, value := range s.order[s.StateCount()-1] {
			farthest = append(farthest, rangeConstraint{int32(variable), value, value})
		}
		c.checkGoal([]cube{farthest})
	}
}

type checker struct {
	*Sample
	t                     *testing.T
	space, singleThreaded engine.Space
}

func (c checker) checkGoal(cubes []cube) {
	goal := c.encodeCubes(cubes)
	want := c.filter(func(state []uint32) bool { return anyCubeContains(cubes, state) })
	if got := c.space.Intersects(goal); got != (len(want) > 0) {
		c.t.Fatalf("Intersects(%v) = %v", cubes, got)
	}
	if len(want) > 0 {
		path := c.space.PathTo(goal)
		c.checkPath("PathTo", path, want)
		if other := c.singleThreaded.PathTo(goal); !reflect.DeepEqual(path, other) {
			c.t.Fatalf("PathTo = %v with three threads, but %v with one", path, other)
		}
	}
	set := c.space.Restrict(goal)
	c.checkSet("Restrict", set, want)

	steps := append(c.drawSubrelation(), c.drawTransition())
	for _, r := range steps[max(0, len(steps)-2):] {
		c.checkSet("Preimage", c.space.Preimage(c.encodeTransitions([]transition{r})[0], set), c.preimage(r, want))
	}
	steps = c.drawSubrelation()
	backward, wantBackward := c.space.BackwardReachable(c.encodeTransitions(steps), set), c.backwardReachable(steps, want)
	c.checkSet("BackwardReachable", backward, wantBackward)
	reachesGoal := memberOf(wantBackward)
	complement := c.space.Minus(c.space.Restrict(c.encodeCubes([]cube{nil})), backward)
	c.checkSet("Minus", complement, c.filter(func(state []uint32) bool { return !reachesGoal(state) }))
}

// drawSubrelation returns most of the system's transitions, a few of them with a stronger guard.
func (c checker) drawSubrelation() []transition {
	var steps []transition
	for _, r := range c.transitions {
		switch c.rng.IntN(6) {
		case 0:
		case 1:
			strengthened := transitionCase{append(c.drawCube(), r.cases[0].guard...), r.cases[0].updates}
			steps = append(steps, transition{r.writes, []transitionCase{strengthened}})
		default:
			steps = append(steps, r)
		}
	}
	return steps
}

func (c checker) checkSet(method string, got engine.Set, want [][]uint32) {
	if empty := c.space.IsEmpty(got); empty != (len(want) == 0) {
		c.t.Fatalf("%s: IsEmpty = %v, want %d states", method, empty, len(want))
	}
	expected := c.space.Restrict(c.encodeStates(want))
	if !c.space.IsEmpty(c.space.Minus(got, expected)) {
		c.t.Fatalf("%s has extra states", method)
	}
	if !c.space.IsEmpty(c.space.Minus(expected, got)) {
		c.t.Fatalf("%s lacks states", method)
	}
	if len(want) > 0 {
		c.checkPath("PathToSet of "+method, c.space.PathToSet(got), want)
	}
}

// checkPath checks a path to one of targets, of which the first is nearest.
func (c checker) checkPath(method string, path system.Path, targets [][]uint32) {
	if len(path.States) != len(path.Transitions)+1 {
		c.t.Fatalf("%s has %d states and %d transitions", method, len(path.States), len(path.Transitions))
	}
	if len(path.States[0]) != len(c.usedValues) || !anyCubeContains(c.initial, path.States[0]) {
		c.t.Fatalf("%s begins at %v, which is not an initial state", method, path.States[0])
	}
	for i, r := range path.Transitions {
		if !memberOf(c.successors(c.transitions[r], path.States[i]))(path.States[i+1]) {
			c.t.Fatalf("%s: transition %d does not lead from %v to %v", method, r, path.States[i], path.States[i+1])
		}
	}
	end := path.States[len(path.Transitions)]
	if !slices.ContainsFunc(targets, func(state []uint32) bool { return slices.Equal(state, end) }) {
		c.t.Fatalf("%s ends at %v, outside its goal", method, end)
	}
	if nearest := c.depth[stateKey(targets[0])]; path.Shortest && len(path.Transitions) != nearest {
		c.t.Fatalf("%s calls %d steps shortest, but %d are enough", method, len(path.Transitions), nearest)
	}
}

// SeedCount returns how many of n samples a test takes: a sixth with -short, which is for the race detector.
func SeedCount(n uint64) uint64 {
	if testing.Short() {
		return (n + 5) / 6
	}
	return n
}
