package diagram

import "slices"

// mark is what the findings say about an element of a diagram. It is also the element's class in SVG.
type mark string

const (
	dead   mark = "dead"
	faulty mark = "faulty"
)

// Graph is a directed graph with labelled edges.
type Graph struct {
	Name      string
	nodes     []node
	edges     []edge
	edgeIndex map[edgeKey]int
}

type node struct {
	name              string
	initial, terminal bool
	external          bool // "any state", or a type that is not loaded
	mark              mark
}

// edgeKind is also the edge's class in SVG.
type edgeKind string

const (
	stepEdge  edgeKind = "" // a transition, or a synchronous reaction
	asyncEdge edgeKind = "async"
	readEdge  edgeKind = "read" // of a related record or an aggregate
)

// edgeKey identifies the labels that share one edge.
type edgeKey struct {
	from, to int
	kind     edgeKind
	faulty   bool // lost reactions have an edge of their own
}

type edge struct {
	edgeKey
	labels []label
}

type label struct {
	text    string
	tooltip string
	mark    mark
	// action and block identify the transition, in the diagram of an entity.
	action string
	block  int
}

// mark returns dead if every label is dead.
func (e *edge) mark() mark {
	switch {
	case e.faulty:
		return faulty
	case slices.ContainsFunc(e.labels, func(l label) bool { return l.mark != dead }):
		return ""
	}
	return dead
}

func newGraph(name string) *Graph { return &Graph{Name: name, edgeIndex: map[edgeKey]int{}} }

// IsEmpty reports whether g has no node.
func (g *Graph) IsEmpty() bool { return len(g.nodes) == 0 }

func (g *Graph) addNode(n node) int {
	g.nodes = append(g.nodes, n)
	return len(g.nodes) - 1
}

// addLabel adds l to the edge of key, and creates that edge if it is absent.
func (g *Graph) addLabel(key edgeKey, l label) {
	key.faulty = l.mark == faulty
	i, ok := g.edgeIndex[key]
	if !ok {
		i = len(g.edges)
		g.edgeIndex[key] = i
		g.edges = append(g.edges, edge{edgeKey: key})
	}
	g.edges[i].labels = append(g.edges[i].labels, l)
}
