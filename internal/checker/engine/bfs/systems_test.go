package bfs_test

import (
	"maps"
	"slices"

	"github.com/temper/temper/internal/checker/engine/enginetest"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// systemBuilder builds systems whose variables are all 0 initially.
type systemBuilder struct{ *system.Finite }

// assignment gives a value to some variables.
type assignment map[int32]uint32

func newSystemBuilder(sizes ...uint32) systemBuilder {
	b := systemBuilder{Finite: enginetest.NewSystem(sizes...)}
	b.Initial = mdd.True
	for variable := int32(len(sizes)) - 1; variable >= 0; variable-- {
		b.Initial = b.Diagrams.Range(2*variable, 0, 0, b.Initial)
	}
	return b
}

func (b systemBuilder) cube(expected assignment) mdd.Node {
	all := mdd.True
	for variable, value := range expected {
		all = b.Diagrams.And(all, b.Diagrams.Range(2*variable, value, value, mdd.True))
	}
	return all
}

func (b systemBuilder) addTransition(guard, effect assignment) {
	relation := b.cube(guard)
	for variable, value := range effect {
		relation = b.Diagrams.And(relation, b.Diagrams.Range(2*variable+1, value, value, mdd.True))
	}
	b.Transitions = append(b.Transitions, system.TransitionRelation{Relation: relation, Writes: slices.Sorted(maps.Keys(effect))})
}

// addIncrement adds a transition that increases the first variable by 1 to maxDelta.
func (b systemBuilder) addIncrement(maxDelta uint32) {
	top := b.Sizes[0] - 1
	runs := make([]mdd.Run, top+1)
	runs[top].Last = top
	for old := range top {
		runs[old] = mdd.Run{Last: old, Child: b.Diagrams.Range(1, old+1, min(top, old+maxDelta), mdd.True)}
	}
	b.Transitions = append(b.Transitions, system.TransitionRelation{Relation: b.Diagrams.Make(0, runs), Writes: []int32{0}})
}

// chain has one state on each of its levels.
func chain(length uint32) systemBuilder {
	b := newSystemBuilder(length)
	b.addIncrement(1)
	return b
}

// checklist has 3<<n + 3 states. Its variables are n flags of the given size, the approval and the status.
func checklist(n int32, flagSize uint32) systemBuilder {
	const draft, review, published, archived = 0, 1, 2, 3
	b := newSystemBuilder(append(slices.Repeat([]uint32{flagSize}, int(n)), 2, 4)...)
	approved, status, set := n, n+1, flagSize-1
	done := assignment{status: review}
	for flag := range n {
		b.addTransition(assignment{status: draft}, assignment{flag: set, approved: 0})
		b.addTransition(assignment{status: review}, assignment{flag: set, approved: 0})
		b.addTransition(assignment{status: draft, flag: set}, assignment{flag: 0})
		done[flag] = set
	}
	b.addTransition(assignment{status: draft}, assignment{status: review})
	b.addTransition(assignment{status: review}, assignment{status: draft, approved: 0})
	b.addTransition(done, assignment{approved: 1})
	b.addTransition(assignment{status: review, approved: 1}, assignment{status: published})
	b.addTransition(assignment{status: draft}, assignment{status: archived})
	b.addTransition(assignment{status: published}, assignment{status: archived})
	return b
}

// pipeline has 20 to the power of n states. The first stage's variables come last.
func pipeline(n int32) systemBuilder {
	const idle, running, done, failed = 0, 1, 2, 3
	b := newSystemBuilder(slices.Repeat([]uint32{2, 4, 4}, int(n))...)
	for stage := range n {
		acked, tries, status := 3*stage, 3*stage+1, 3*stage+2
		if stage == n-1 {
			b.addTransition(assignment{status: idle}, assignment{status: running})
			b.addTransition(assignment{status: running}, assignment{status: done})
		} else {
			b.addTransition(assignment{status: idle, status + 3: running}, assignment{status: running})
			b.addTransition(assignment{status: idle, status + 3: done}, assignment{status: running})
			b.addTransition(assignment{status: running, status + 3: done}, assignment{status: done, acked + 3: 1})
		}
		b.addTransition(assignment{status: running}, assignment{status: failed})
		for try := range uint32(3) {
			b.addTransition(assignment{status: failed, tries: try}, assignment{status: idle, tries: try + 1})
		}
		b.addTransition(assignment{status: done}, assignment{acked: 1})
		b.addTransition(assignment{status: done, acked: 1}, assignment{status: idle, acked: 0, tries: 0})
	}
	return b
}

// sparse adds a last variable that is too large for a lane, so that each block has one state.
func (b systemBuilder) sparse() systemBuilder {
	wider := newSystemBuilder(append(slices.Clone(b.Sizes), 100)...)
	var copyNode func(mdd.Node) mdd.Node
	copyNode = func(n mdd.Node) mdd.Node {
		if n <= mdd.True {
			return n
		}
		runs := slices.Clone(b.Diagrams.Runs(n))
		for i := range runs {
			runs[i].Child = copyNode(runs[i].Child)
		}
		return wider.Diagrams.Make(b.Diagrams.Level(n), runs)
	}
	for _, transition := range b.Transitions {
		wider.Transitions = append(wider.Transitions, system.TransitionRelation{Relation: copyNode(transition.Relation), Writes: transition.Writes})
	}
	return wider
}

// tracks has (length+1)^5 states: five rows of flags, each set in order and cleared all at once.
func tracks(length int32) systemBuilder {
	b := newSystemBuilder(slices.Repeat([]uint32{2}, int(5*length))...)
	for first := int32(0); first < 5*length; first += length {
		cleared := assignment{first: 0}
		b.addTransition(nil, assignment{first: 1})
		for flag := first + 1; flag < first+length; flag++ {
			b.addTransition(assignment{flag - 1: 1}, assignment{flag: 1})
			cleared[flag] = 0
		}
		b.addTransition(assignment{first + length - 1: 1}, cleared)
	}
	return b
}
