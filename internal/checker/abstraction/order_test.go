package abstraction

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// topology is footprints over variables whose numbering reflects their structure.
type topology struct {
	variables  int
	footprints []footprint
}

func (s *topology) addTransition(reads []int32, writes ...int32) {
	s.footprints = append(s.footprints, footprint{reads: reads, writes: writes})
}

// orderShuffled orders the topology with its variables and transitions shuffled, and returns each variable's level.
func (s *topology) orderShuffled(t *testing.T, seed uint64) []int {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	alias := random.Perm(s.variables)
	rename := func(variables []int32) (renamed []int32) {
		for _, v := range variables {
			renamed = append(renamed, int32(alias[v]))
		}
		slices.Sort(renamed)
		return renamed
	}
	var shuffled []footprint
	for _, i := range random.Perm(len(s.footprints)) {
		shuffled = append(shuffled, footprint{reads: rename(s.footprints[i].reads), writes: rename(s.footprints[i].writes)})
	}
	order := orderVariables(slices.Repeat([]uint32{3}, s.variables), shuffled)
	levels := make([]int, s.variables)
	for v := range levels {
		if levels[v] = slices.Index(order, int32(alias[v])); levels[v] < 0 || len(order) != s.variables {
			t.Fatalf("%v is no order of %d variables", order, s.variables)
		}
	}
	return levels
}

// width returns the cutwidth: the most variables below a level that share a transition with one above it.
func (s *topology) width(levels []int) int {
	reach := slices.Clone(levels)
	for _, f := range s.footprints {
		all, top := slices.Concat(f.reads, f.writes), s.variables
		for _, v := range all {
			top = min(top, levels[v])
		}
		for _, v := range all {
			reach[v] = min(reach[v], top)
		}
	}
	open := make([]int, s.variables+1)
	for v := range levels {
		for level := reach[v]; level < levels[v]; level++ {
			open[level]++
		}
	}
	return slices.Max(open)
}

// newRecords returns count records of three variables each: a status, at a multiple of three, and two fields.
func newRecords(count int32) *topology {
	s := &topology{variables: 3 * int(count)}
	for status := int32(0); status < 3*count; status += 3 {
		s.addTransition([]int32{status}, status)
		s.addTransition([]int32{status}, status+1)
		s.addTransition([]int32{status, status + 1, status + 2}, status, status+2)
	}
	return s
}

func (s *topology) addGuardRead(reader, read int32) {
	s.addTransition([]int32{3 * reader, 3 * read}, 3*reader)
}

func newChain(count int32) *topology {
	s := newRecords(count)
	for i := range count - 1 {
		s.addGuardRead(i+1, i)
		s.addTransition([]int32{3 * i, 3 * (i + 1)}, 3*(i+1), 3*i+1)
	}
	return s
}

func TestOrderPutsReadersAboveWhatTheyRead(t *testing.T) {
	for seed := range uint64(5) {
		levels := newChain(50).orderShuffled(t, seed)
		for i := range 49 {
			if levels[3*(i+1)] > levels[3*i] {
				t.Fatalf("seed %d: record %d lies below the one that it reads", seed, i+1)
			}
		}
	}
}

func TestOrderPutsAHubAtTheLeaves(t *testing.T) {
	s := newRecords(50)
	var spokes []int32
	for i := int32(1); i < 50; i++ {
		s.addTransition([]int32{0, 1, 3 * i, 3*i + 1}, 2, 3*i, 3*i+2)
		spokes = append(spokes, 3*i)
	}
	s.addTransition(spokes, 0)
	if level := s.orderShuffled(t, 1)[0]; level < s.variables-3 {
		t.Errorf("the hub is at level %d of %d", level, s.variables)
	}
}

func TestOrderHasSmallCutwidth(t *testing.T) {
	const count = 255
	ring, tree, comb := newRecords(count), newRecords(count), newRecords(count)
	for i := range int32(count) {
		ring.addGuardRead(i, (i+1)%count)
		ring.addGuardRead((i+1)%count, i)
		tree.addGuardRead(i, max(i-1, 0)/2)
		comb.addGuardRead(i, max(i-1, 0)/3*3)
	}
	for _, c := range []struct {
		name     string
		topology *topology
		maxWidth int
	}{
		{"nothing", &topology{}, 0},
		{"unrelated", newRecords(count), 2},
		{"chain", newChain(count), 3},
		{"ring", ring, 4},
		{"tree", tree, 10},
		{"comb", comb, 4},
	} {
		for seed := range uint64(5) {
			if width := c.topology.width(c.topology.orderShuffled(t, seed)); width > c.maxWidth {
				t.Errorf("%s, seed %d: the width is %d, want at most %d", c.name, seed, width, c.maxWidth)
			}
		}
	}
}

func TestOrderKeepsRecordsTogetherInADenseGraph(t *testing.T) {
	const count = 20
	s, random := newRecords(count), rand.New(rand.NewPCG(1, 1))
	for i := range int32(3 * count) {
		s.addGuardRead(i/3, random.Int32N(count))
		s.addTransition([]int32{i / 3 * 3}, i/3*3+1, i/3*3+2)
	}
	s.addTransition(nil, 1, 4, 7, 10)
	levels, totalSpan := s.orderShuffled(t, 1), 0
	for record := range slices.Chunk(levels, 3) {
		totalSpan += slices.Max(record) - slices.Min(record)
	}
	if totalSpan > 4*count {
		t.Errorf("the records span %d levels in all", totalSpan)
	}
}

// One transition can relate many pairs of variables, and its diagram is exponential unless each pair is adjacent.
func TestOrderKeepsRelatedPairsTogether(t *testing.T) {
	const pairs = 40
	for name, relate := range map[string]func(terms *term.Store, r *system.Transition, x, y term.Var){
		"copy": func(terms *term.Store, r *system.Transition, x, y term.Var) {
			r.Updates = append(r.Updates, system.Update{Var: y, Value: terms.Value(x)})
		},
		"comparison": func(terms *term.Store, r *system.Transition, x, y term.Var) {
			r.Guard = terms.And(r.Guard, terms.Equal(terms.Value(x), terms.Value(y)))
		},
		"parameter": func(terms *term.Store, r *system.Transition, x, y term.Var) {
			p := terms.Value(terms.NewVar(term.Variable{Role: term.Param, Domain: term.Between(0, 1), Numeric: true}))
			r.Updates = append(r.Updates, system.Update{Var: x, Value: p}, system.Update{Var: y, Value: p})
		},
	} {
		terms := term.NewStore()
		sys := &system.System{Terms: terms, Transitions: []system.Transition{{Guard: term.True}}}
		for range 2*pairs + 1 {
			sys.StateVars = append(sys.StateVars, terms.NewVar(term.Variable{Domain: term.Between(0, 1), Initial: term.SetOf(0), Numeric: true}))
		}
		sys.Transitions[0].Updates = []system.Update{{Var: sys.StateVars[2*pairs], Value: terms.Const(1)}}
		for i := range pairs {
			relate(terms, &sys.Transitions[0], sys.StateVars[i], sys.StateVars[i+pairs])
		}
		var err error
		func() {
			defer mdd.Catch(&err)
			New(t.Context(), sys, nil, Intervals, 100_000)
		}()
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func BenchmarkOrder(b *testing.B) {
	dense, random := newRecords(1000), rand.New(rand.NewPCG(1, 1))
	for i := range int32(3000) {
		dense.addGuardRead(i/3, random.Int32N(1000))
	}
	for name, s := range map[string]*topology{"tiny": newRecords(1), "chain": newChain(1000), "random": dense} {
		sizes := slices.Repeat([]uint32{3}, s.variables)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				orderVariables(sizes, s.footprints)
			}
		})
	}
}
