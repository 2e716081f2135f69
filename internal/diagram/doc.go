// Package diagram draws specs. A [Builder] makes the [Graph] of an entity or of the links between entities. A Graph
// writes itself as Mermaid, as DOT or, with a layered (Sugiyama) layout, as SVG.
package diagram
