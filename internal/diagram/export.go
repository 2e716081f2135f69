package diagram

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/temper/temper/internal/textio"
)

// Nodes are named n0, n1 and so on, so that a spec's text appears only inside quoted labels.

// DOT writes g for Graphviz.
func (g *Graph) DOT(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "digraph \"%s\" {\n  node [shape=box, style=rounded];\n", escapeDOT(g.Name))
	for i, n := range g.nodes {
		style := ""
		switch {
		case n.external:
			style = `, style="rounded,dashed"`
		case n.terminal:
			style = ", peripheries=2"
		}
		fmt.Fprintf(&out, "  n%d [label=\"%s\"%s];\n", i, escapeDOT(n.name), style)
		if n.initial {
			fmt.Fprintf(&out, "  start [shape=point];\n  start -> n%d;\n", i)
		}
	}
	for _, e := range g.edges {
		style := map[edgeKind]string{readEdge: ", style=dashed", asyncEdge: ", style=bold"}[e.kind]
		fmt.Fprintf(&out, "  n%d -> n%d [label=\"%s\"%s];\n", e.from, e.to, e.joinLabels(escapeDOT, `\n`), style)
	}
	_, err := io.WriteString(w, out.String()+"}\n")
	return err
}

// escapeDOT escapes text for a quoted label, in which Graphviz reads backslashes and HTML entities.
func escapeDOT(text string) string {
	for _, pair := range [][2]string{{`\`, `\\`}, {`"`, `\"`}, {"&", "&amp;"}, {"#", "&#35;"}} {
		text = strings.ReplaceAll(textio.EscapeControls(text), pair[0], pair[1])
	}
	return text
}

// Mermaid writes g as a flowchart, which GitHub shows in Markdown.
func (g *Graph) Mermaid(w io.Writer) error {
	var out strings.Builder
	out.WriteString("flowchart TD\n")
	for i, n := range g.nodes {
		shape := `("%s")`
		switch {
		case n.external:
			shape = `{{"%s"}}`
		case n.terminal:
			shape = `[["%s"]]`
		}
		fmt.Fprintf(&out, "  n%d"+shape+"\n", i, escapeMermaid(n.name))
		if n.initial {
			fmt.Fprintf(&out, "  start((\" \")) --> n%d\n", i)
		}
	}
	for _, e := range g.edges {
		arrow := map[edgeKind]string{stepEdge: "-->", readEdge: "-.->", asyncEdge: "==>"}[e.kind]
		fmt.Fprintf(&out, "  n%d %s|\"%s\"| n%d\n", e.from, arrow, e.joinLabels(escapeMermaid, "<br>"), e.to)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// escapeMermaid writes punctuation as entity codes, since Mermaid reads HTML and Markdown inside quotes.
func escapeMermaid(text string) string {
	var out strings.Builder
	for _, r := range textio.EscapeControls(text) {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || r == ' ' || r == '_' {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}

func (e *edge) joinLabels(escape func(string) string, lineBreak string) string {
	lines := make([]string, len(e.labels))
	for i, l := range e.labels {
		lines[i] = escape(l.text)
	}
	return strings.Join(lines, lineBreak)
}
