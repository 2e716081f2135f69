package liveness

import (
	"slices"
	"testing"
)

func TestFindFairComponent(t *testing.T) {
	t.Parallel()
	// Constraints 0 and 1 are strong, and constraint 2 is weak. Every node has an implicit loop with no label.
	cycle := []edge{{from: 0, to: 1}, {from: 1, to: 0, meets: []int{1}}}
	for _, c := range []struct {
		name    string
		demands [][]int
		edges   []edge
		want    []int
	}{
		{"a node with no demand stutters", [][]int{{0}, {}}, nil, []int{1}},
		{"a demand that no edge meets excludes its node", [][]int{{0}, {2}}, nil, nil},
		{"a cycle that meets each demand is fair", [][]int{{1}, {1}}, cycle, []int{0, 1}},
		{"a strong demand at one node breaks the cycle", [][]int{{0, 1}, {1}}, cycle, nil},
		{"a weak demand at one node does not", [][]int{{2, 1}, {1}}, cycle, []int{0, 1}},
		{"a weak demand at every node does", [][]int{{2, 1}, {2, 1}}, cycle, nil},
		{"an edge that leaves the component meets nothing", [][]int{{1}, {0}}, []edge{{from: 0, to: 1, meets: []int{1}}}, nil},
		{"a ranking function bounds a loop", [][]int{{1}}, []edge{{meets: []int{1}, lowers: []int{0}}}, nil},
		{"unless another edge raises it", [][]int{{1}}, []edge{{meets: []int{1}, lowers: []int{0}}, {raises: []int{0}}}, []int{0}},
		{"which a second ranking function can bound", [][]int{{1}}, []edge{{meets: []int{1}, lowers: []int{0}}, {raises: []int{0}, lowers: []int{1}}}, nil},
	} {
		g := &fairGraph{demands: c.demands, edges: c.edges, isWeak: func(constraint int) bool { return constraint == 2 }}
		var got []int
		if fair := g.findFairComponent([]int{0, 1}[:len(c.demands)]); fair != nil {
			got = fair.nodes
			if constraint, starved := g.findStarved(g.findFairCycle(fair, got[0]), got[0]); starved {
				t.Errorf("%s: the cycle starves constraint %d", c.name, constraint)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got the nodes %v, want %v", c.name, got, c.want)
		}
	}
}
