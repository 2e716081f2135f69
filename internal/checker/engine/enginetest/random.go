package enginetest

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// Sample is a random system and the explicit description from which its diagrams were built. The reference search reads
// only the description.
type Sample struct {
	System *system.Finite

	rng *rand.Rand
	// usedValues has the values that each variable can get: all those of a small domain, a few of a huge one.
	usedValues  [][]uint32
	initial     []cube
	transitions []transition
	depth       map[string]int // of each reachable state
	order       [][]uint32     // the reachable states, nearest first
}

// cube is a conjunction of range constraints on variables.
type cube []rangeConstraint

type rangeConstraint struct {
	variable    int32
	first, last uint32
}

type transition struct {
	writes []int32
	cases  []transitionCase
}

type transitionCase struct {
	guard   cube
	updates []update // one for each write
}

// update relates the current value of source to the next value of the written variable.
type update struct {
	source int32
	allows func(old, next uint32) bool
}

// NewSystem returns a system over variables of the given sizes, with no initial state and no transition.
func NewSystem(sizes ...uint32) *system.Finite {
	var levels []uint32
	for _, size := range sizes {
		levels = append(levels, size, size)
	}
	return &system.Finite{Diagrams: mdd.New(context.Background(), levels, math.MaxInt32), Sizes: sizes}
}

// RandomSample returns the sample of a seed. It has at most maxStates reachable states.
func RandomSample(seed uint64, maxStates int) *Sample {
	rng := rand.New(rand.NewPCG(seed, 0))
	for {
		s := &Sample{rng: rng}
		s.drawVariables()
		s.drawInitial()
		for range rng.IntN(3 + 2*len(s.usedValues)) {
			s.transitions = append(s.transitions, s.drawTransition())
		}
		if s.exploreReference(maxStates) {
			s.System.Initial = s.encodeCubes(s.initial)
			s.System.Transitions = s.encodeTransitions(s.transitions)
			return s
		}
	}
}

func (s *Sample) drawVariables() {
	count, wide := s.rng.IntN(9), s.rng.IntN(3) == 0
	if wide {
		count += 4
	}
	var sizes []uint32
	for range count {
		size := []uint32{1, 2, 2, 2, 3, 3, 4, 5, 9}[s.rng.IntN(9)]
		var usedValues []uint32
		for value := range size {
			usedValues = append(usedValues, value)
		}
		if wide && s.rng.IntN(2) == 0 {
			size = math.MaxUint32 >> s.rng.IntN(12)
			usedValues = []uint32{0, size / 2, size - 1}
		}
		sizes, s.usedValues = append(sizes, size), append(s.usedValues, usedValues)
	}
	s.System = NewSystem(sizes...)
}

func (s *Sample) drawInitial() {
	for range []int{0, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4}[s.rng.IntN(15)] {
		var start cube
		for variable := range int32(len(s.usedValues)) {
			if !s.hasSmallDomain(variable) || s.rng.IntN(8) > 0 {
				value := s.drawValue(variable)
				start = append(start, rangeConstraint{variable, value, value})
			}
		}
		s.initial = append(s.initial, start)
	}
}

func (s *Sample) hasSmallDomain(variable int32) bool {
	return len(s.usedValues[variable]) == int(s.System.Sizes[variable])
}

func (s *Sample) drawValue(variable int32) uint32 {
	return s.usedValues[variable][s.rng.IntN(len(s.usedValues[variable]))]
}

// drawVariableSubset returns up to maxCount variables, ascending.
func (s *Sample) drawVariableSubset(maxCount int) []int32 {
	var variables []int32
	for _, variable := range s.rng.Perm(len(s.usedValues))[:s.rng.IntN(min(maxCount, len(s.usedValues))+1)] {
		variables = append(variables, int32(variable))
	}
	slices.Sort(variables)
	return variables
}

func (s *Sample) drawCube() cube {
	var b cube
	for _, variable := range s.drawVariableSubset(3) {
		x, y := s.drawValue(variable), s.drawValue(variable)
		b = append(b, rangeConstraint{variable, min(x, y), max(x, y)})
	}
	return b
}

func (s *Sample) drawCubes() []cube {
	cubes := make([]cube, 1+s.rng.IntN(2))
	for i := range cubes {
		cubes[i] = append(s.drawCube(), s.drawCube()...)
	}
	return cubes
}

func (s *Sample) drawTransition() transition {
	r := transition{writes: s.drawVariableSubset(3), cases: make([]transitionCase, 1+s.rng.IntN(2))}
	for i := range r.cases {
		r.cases[i].guard = s.drawCube()
		for _, variable := range r.writes {
			r.cases[i].updates = append(r.cases[i].updates, s.drawUpdate(variable))
		}
	}
	return r
}

func (s *Sample) drawUpdate(variable int32) update {
	constant := s.drawValue(variable)
	switch s.rng.IntN(10) {
	case 0:
		return update{variable, func(_, _ uint32) bool { return true }}
	case 1:
		return update{variable, func(old, next uint32) bool { return next >= old }}
	case 2:
		return update{variable, func(old, next uint32) bool { return next == old }}
	case 3:
		return update{int32(s.rng.IntN(len(s.usedValues))), func(old, next uint32) bool { return next == old }}
	case 4, 5, 6:
		return update{variable, func(old, next uint32) bool { return next == old+1 }}
	default:
		return update{variable, func(_, next uint32) bool { return next == constant }}
	}
}
