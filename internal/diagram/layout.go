package diagram

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/rivo/uniseg"

	"github.com/temper/temper/internal/textio"
)

// The layout is Sugiyama's: nodes go on the even layers, from the top down, and edge labels on the odd ones. An edge has
// a cell on each layer that it crosses. It is vertical within a layer and curves only between layers, so it never
// crosses a node or a label. Self-loops are listed inside their node.

// Sizes, in pixels, for a 12 px monospace font.
const (
	charWidth   = 7.3
	lineHeight  = 15.0
	padding     = 9.0
	labelIndent = 5.0 // from an edge to its label
	cellGap     = 16.0
	minLayerGap = 24.0
	maxLayerGap = 80.0
	margin      = 30.0
)

const (
	maxCells   = 50_000
	sweepCount = 24
)

// ErrTooLarge is returned for a graph whose layout would need more than maxCells cells.
var ErrTooLarge = errors.New("too-large: the diagram has too many long arrows to lay out; try Graphviz, with --format dot")

// cell is a node, an edge label or a dummy vertex.
type cell struct {
	x           float64 // of a node's center, or of an edge's line
	left, right float64 // the extents on each side of x
	height      float64
	layer       *layer
	above       []*cell
	below       []*cell
	dummy       bool
}

func (c *cell) top() float64    { return c.layer.top + (c.layer.height-c.height)/2 }
func (c *cell) bottom() float64 { return c.top() + c.height }

type layer struct {
	cells       []*cell
	top, height float64
}

type layout struct {
	width, height float64
	layers        []*layer
	nodeCells     []*cell
	selfLoops     [][]*edge // by node
	routes        []route
}

// route is an edge's cells from the top down, including its two nodes.
type route struct {
	*edge
	cells []*cell
	label *cell
}

func measureText(text string) float64 {
	return charWidth * float64(uniseg.StringWidth(textio.EscapeControls(text)))
}

func measureLabels(labels []label) (width, height float64) {
	for _, l := range labels {
		width = max(width, measureText(l.text))
	}
	return width, lineHeight * float64(len(labels))
}

func computeLayout(g *Graph) (*layout, error) {
	ranks, cellCount := assignRanks(g), 0
	for _, e := range g.edges {
		cellCount += 2 * max(ranks[e.from]-ranks[e.to], ranks[e.to]-ranks[e.from])
	}
	if cellCount > maxCells {
		return nil, ErrTooLarge
	}
	l := &layout{selfLoops: make([][]*edge, len(g.nodes))}
	for i, n := range g.nodes {
		extent := (measureText(n.name) + 3*padding) / 2
		l.nodeCells = append(l.nodeCells, l.addCell(2*ranks[i], &cell{left: extent, right: extent, height: lineHeight + 2*padding}))
	}
	for i := range g.edges {
		if e := &g.edges[i]; e.from == e.to {
			width, height := measureLabels(e.labels)
			box := l.nodeCells[e.from]
			box.left = max(box.left, (width+measureText(selfLoopPrefix)+3*padding)/2)
			box.right, box.height = box.left, box.height+height
			l.selfLoops[e.from] = append(l.selfLoops[e.from], e)
		} else {
			l.addRoute(e, 2*ranks[e.from], 2*ranks[e.to])
		}
	}
	l.reduceCrossings()
	l.assignX()
	l.assignY()
	return l, nil
}

// assignRanks is longest-path layering, after a depth-first search has removed the back edges.
func assignRanks(g *Graph) []int {
	successors := make([][]int, len(g.nodes))
	for _, e := range g.edges {
		successors[e.from] = append(successors[e.from], e.to)
	}
	finishTime := make([]int, len(g.nodes)) // 0: not visited
	var postorder []int
	var visit func(int)
	visit = func(n int) {
		if finishTime[n] != 0 {
			return
		}
		finishTime[n] = -1
		for _, to := range successors[n] {
			visit(to)
		}
		postorder = append(postorder, n)
		finishTime[n] = len(postorder)
	}
	if initial := slices.IndexFunc(g.nodes, func(n node) bool { return n.initial }); initial >= 0 {
		visit(initial)
	}
	for n := range g.nodes {
		visit(n)
	}
	ranks := make([]int, len(g.nodes))
	for _, n := range slices.Backward(postorder) {
		for _, to := range successors[n] {
			if finishTime[to] < finishTime[n] {
				ranks[to] = max(ranks[to], ranks[n]+1)
			}
		}
	}
	return ranks
}

func (l *layout) addCell(layerIndex int, c *cell) *cell {
	for len(l.layers) <= layerIndex {
		l.layers = append(l.layers, &layer{})
	}
	c.layer = l.layers[layerIndex]
	c.layer.cells = append(c.layer.cells, c)
	return c
}

func (l *layout) addRoute(e *edge, fromLayer, toLayer int) {
	top, bottom, labelLayer := l.nodeCells[e.from], l.nodeCells[e.to], fromLayer+1 // the label is next to the source
	if fromLayer > toLayer {
		top, bottom, labelLayer = bottom, top, fromLayer-1
	}
	r := route{edge: e, cells: []*cell{top}}
	for index := min(fromLayer, toLayer) + 1; index < max(fromLayer, toLayer); index++ {
		c := l.addCell(index, &cell{dummy: index != labelLayer})
		if !c.dummy {
			width, height := measureLabels(e.labels)
			c.right, c.height, r.label = labelIndent+width, height, c
		}
		r.cells = append(r.cells, c)
	}
	r.cells = append(r.cells, bottom)
	for i, c := range r.cells[1:] {
		c.above, r.cells[i].below = append(c.above, r.cells[i]), append(r.cells[i].below, c)
	}
	l.routes = append(l.routes, r)
}

// reduceCrossings is the barycenter heuristic, in alternating downward and upward sweeps.
func (l *layout) reduceCrossings() {
	for _, layer := range l.layers {
		layer.distributeEvenly()
	}
	for sweep := range sweepCount + 1 {
		layers, neighbors := slices.All(l.layers), func(c *cell) []*cell { return c.above }
		if sweep%2 == 1 {
			layers, neighbors = slices.Backward(l.layers), func(c *cell) []*cell { return c.below }
		}
		for _, layer := range layers {
			for _, c := range layer.cells {
				c.x, _ = c.barycenter(neighbors(c))
			}
			slices.SortStableFunc(layer.cells, compareX)
			layer.distributeEvenly()
		}
	}
}

func compareX(a, b *cell) int { return cmp.Compare(a.x, b.x) }

func (l *layer) distributeEvenly() {
	for i, c := range l.cells {
		c.x = (float64(i) + 0.5) / float64(len(l.cells))
	}
}

// barycenter returns the weighted mean x of neighbors, and the total weight. A segment between two dummy vertices
// weighs most, which keeps long edges straight.
func (c *cell) barycenter(neighbors ...[]*cell) (x, totalWeight float64) {
	const ownWeight, dummyWeight = 0.001, 12
	x, totalWeight = ownWeight*c.x, ownWeight
	for _, side := range neighbors {
		for _, n := range side {
			weight := 1.0
			if n.dummy && c.dummy {
				weight = dummyWeight
			}
			x, totalWeight = x+weight*n.x, totalWeight+weight
		}
	}
	return x / totalWeight, totalWeight
}

func (l *layout) assignX() {
	for range 2 * sweepCount {
		for _, layer := range l.layers {
			layer.alignWithNeighbors()
		}
	}
	left, right := math.Inf(1), math.Inf(-1)
	for _, layer := range l.layers {
		for _, c := range layer.cells {
			left, right = min(left, c.x-c.left), max(right, c.x+c.right)
		}
	}
	for _, layer := range l.layers {
		for _, c := range layer.cells {
			c.x += margin - left
		}
	}
	l.width = max(right-left, 0) + 2*margin
}

// assignY stacks the layers. The gap below a layer grows with its widest curve, so that curves stay distinguishable.
func (l *layout) assignY() {
	const maxWidthPerHeight = 10
	l.height = margin
	for _, layer := range l.layers {
		gap := minLayerGap
		for _, c := range layer.cells {
			layer.height = max(layer.height, c.height)
			for _, next := range c.below {
				gap = max(gap, math.Abs(next.x-c.x)/maxWidthPerHeight)
			}
		}
		layer.top = l.height
		l.height += layer.height + min(gap, maxLayerGap)
	}
}

// alignWithNeighbors moves the cells as near to their barycenters as their order allows. This is isotonic regression,
// by pooling adjacent violators: cells that would overlap move as one block.
func (l *layer) alignWithNeighbors() {
	type block struct {
		first     int
		x, weight float64
	}
	var blocks []block
	offsets := make([]float64, len(l.cells)) // of each cell from the first, at minimum spacing
	for i, c := range l.cells {
		if i > 0 {
			offsets[i] = offsets[i-1] + l.cells[i-1].right + cellGap + c.left
		}
		x, weight := c.barycenter(c.above, c.below)
		b := block{i, x - offsets[i], weight}
		for len(blocks) > 0 && blocks[len(blocks)-1].x > b.x {
			last := blocks[len(blocks)-1]
			blocks = blocks[:len(blocks)-1]
			b = block{last.first, (last.x*last.weight + b.x*b.weight) / (last.weight + b.weight), last.weight + b.weight}
		}
		blocks = append(blocks, b)
	}
	for i, c := range slices.Backward(l.cells) {
		if i < blocks[len(blocks)-1].first {
			blocks = blocks[:len(blocks)-1]
		}
		c.x = blocks[len(blocks)-1].x + offsets[i]
	}
}
