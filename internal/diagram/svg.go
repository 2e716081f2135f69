package diagram

import (
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/temper/temper/internal/textio"
)

// Style is the style sheet of the SVG elements. A page may set its variables. A label has a color of its own, and does
// not inherit that of the edge or node which it shares with others.
const Style = `
.diagram { font: 12px ui-monospace, "DejaVu Sans Mono", Menlo, Consolas, monospace; color: var(--text, #1f2328); }
.diagram text { fill: currentColor; dominant-baseline: central; }
.diagram .node text { text-anchor: middle; }
.diagram .label { color: var(--text, #1f2328); }
.diagram .background { fill: var(--background, #fff); }
.diagram .box { fill: var(--surface, #f6f8fa); stroke: currentColor; }
.diagram .name { font-weight: bold; }
.diagram .line { fill: none; stroke: currentColor; }
.diagram .arrowhead { fill: currentColor; }
.diagram .external > .box, .diagram .read > .line { stroke-dasharray: 5 3; }
.diagram .async > .line { stroke-width: 2.5; }
.diagram .dead { color: var(--dead, #8c959f); }
.diagram .dead > .box, .diagram .dead > .line { stroke-dasharray: 2 3; }
.diagram .label.dead, .diagram .dead > .name { text-decoration: line-through; }
.diagram .faulty { color: var(--error, #cf222e); }
`

const selfLoopPrefix = "↻ "

type svgWriter struct {
	strings.Builder
	*Graph
	*layout
	ports map[[2]*cell]float64
}

// SVG writes g as a standalone file.
func (g *Graph) SVG(w io.Writer) error {
	svg, err := g.renderSVG("<style>" + Style + "</style>\n")
	if err == nil {
		_, err = io.WriteString(w, svg)
	}
	return err
}

// InlineSVG returns g as an element for a page that includes [Style]. A node has the attribute data-node. An edge has
// data-from, unless it starts at "any state". The label of a transition has data-label and data-block.
func (g *Graph) InlineSVG() (string, error) { return g.renderSVG("") }

func (g *Graph) renderSVG(style string) (string, error) {
	l, err := computeLayout(g)
	if err != nil {
		return "", err
	}
	w := &svgWriter{Graph: g, layout: l, ports: l.assignPorts()}
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" class="diagram" role="img" aria-label="%s" `+
		`width="%.0f" height="%.0f" viewBox="0 0 %.0[2]f %.0[3]f">`+"\n", escapeXML(g.Name), l.width, l.height)
	fmt.Fprintf(w, `%s<rect class="background" width="100%%" height="100%%"/>`+"\n", style)
	for _, r := range l.routes {
		w.writeRoute(r)
	}
	for i := range g.nodes {
		w.writeNode(i)
	}
	return w.String() + "</svg>\n", nil
}

func escapeXML(text string) string {
	return strings.ReplaceAll(html.EscapeString(textio.EscapeControls(text)), "#[", "#&#91;")
}

// assignPorts distributes the edges of each node along its top and bottom. It returns their x, by node and adjacent cell.
func (l *layout) assignPorts() map[[2]*cell]float64 {
	ports := map[[2]*cell]float64{}
	for _, box := range l.nodeCells {
		for _, side := range [][]*cell{box.above, box.below} {
			spacing := min(cellGap, (box.left+box.right-padding)/float64(len(side)))
			for i, c := range slices.SortedFunc(slices.Values(side), compareX) {
				ports[[2]*cell{box, c}] = box.x + spacing*(float64(i)-float64(len(side)-1)/2)
			}
		}
	}
	return ports
}

func (w *svgWriter) openEdge(e *edge) {
	from := ""
	if source := w.nodes[e.from]; !source.external {
		from = ` data-from="` + escapeXML(source.name) + `"`
	}
	fmt.Fprintf(w, `<g class="edge %s %s"%s>`, e.mark(), e.kind, from)
}

func (w *svgWriter) writeRoute(r route) {
	w.openEdge(r.edge)
	first, last := r.cells[0], r.cells[len(r.cells)-1]
	startX := w.ports[[2]*cell{first, r.cells[1]}]
	x := startX
	fmt.Fprintf(w, `<path class="line" d="M%.1f %.1f`, x, first.bottom())
	for i, next := range r.cells[1:] {
		previous, nextX := r.cells[i], next.x
		if next == last {
			nextX = w.ports[[2]*cell{last, previous}]
		}
		y := previous.layer.top + previous.layer.height
		fmt.Fprintf(w, "V%.1fC%.1f %.1f %.1f %.1[3]f %.1[4]f %.1[5]f", y, x, (y+next.layer.top)/2, nextX, next.layer.top)
		x = nextX
	}
	fmt.Fprintf(w, `V%.1f"/>`, last.top())
	if first == w.nodeCells[r.from] {
		w.writeArrowhead(x, last.top(), -1)
	} else {
		w.writeArrowhead(startX, first.bottom(), 1)
	}
	w.writeLabels(r.labels, "", r.label.x+labelIndent, r.label.top())
	w.WriteString("</g>\n")
}

// writeArrowhead draws an arrowhead whose tip is at x, y and whose base is below (direction 1) or above (-1) it.
func (w *svgWriter) writeArrowhead(x, y float64, direction int) {
	fmt.Fprintf(w, `<path class="arrowhead" d="M%.1f %.1fl-3.5 %dh7z"/>`, x, y, 6*direction)
}

func (w *svgWriter) writeBox(c *cell, inset float64) {
	fmt.Fprintf(w, `<rect class="box" x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%.0f"/>`,
		c.x-c.left+inset, c.top()+inset, c.left+c.right-2*inset, c.height-2*inset, 7-inset)
}

func (w *svgWriter) writeLabels(labels []label, prefix string, x, top float64) {
	for i, l := range labels {
		fmt.Fprintf(w, `<text class="label %s" x="%.1f" y="%.1f"`, l.mark, x, top+lineHeight*(float64(i)+0.5))
		if l.action != "" {
			fmt.Fprintf(w, ` data-label="%s" data-block="%d"`, escapeXML(l.action), l.block)
		}
		w.WriteString(">" + prefix + escapeXML(l.text))
		if l.tooltip != "" {
			w.WriteString("<title>" + escapeXML(l.tooltip) + "</title>")
		}
		w.WriteString("</text>")
	}
}

func (w *svgWriter) writeNode(i int) {
	n, box := w.nodes[i], w.nodeCells[i]
	class, top := string(n.mark), box.top()
	if n.external {
		class += " external"
	}
	fmt.Fprintf(w, `<g class="node %s" data-node="%s">`, class, escapeXML(n.name))
	w.writeBox(box, 0)
	if n.terminal {
		w.writeBox(box, 3)
	}
	if n.initial {
		fmt.Fprintf(w, `<circle class="arrowhead" cx="%.1f" cy="%.1f" r="4"/><path class="line" d="M%.1[1]f %.1[2]fV%.1[3]f"/>`,
			box.x, top-minLayerGap+2, top)
		w.writeArrowhead(box.x, top, -1)
	}
	fmt.Fprintf(w, `<text class="name" x="%.1f" y="%.1f">%s</text>`, box.x, top+padding+lineHeight/2, escapeXML(n.name))
	top += padding + lineHeight + 2
	for _, loop := range w.selfLoops[i] {
		w.openEdge(loop)
		w.writeLabels(loop.labels, selfLoopPrefix, box.x, top)
		w.WriteString("</g>")
		top += lineHeight * float64(len(loop.labels))
	}
	w.WriteString("</g>\n")
}
