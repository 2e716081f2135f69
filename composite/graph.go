package composite

import (
	"cmp"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/linkgraph"
	"github.com/temper/temper/spec"
)

// Graph is the links of a spec set. It is immutable, and each method returns a new slice.
type Graph struct {
	program *ir.Program
	links   []Link
}

// New returns the graph of set. A type whose file has a load error is not in it, and counts as not loaded.
func New(set *spec.Set) *Graph {
	g := &Graph{program: ir.Compile(set)}
	for _, entity := range g.program.Entities {
		g.links = append(g.links, linksOf(g.program, entity)...)
	}
	slices.SortStableFunc(g.links, func(a, b Link) int { return cmp.Compare(a.From, b.From) })
	return g
}

// Types returns the names of the loaded types, sorted.
func (g *Graph) Types() []string {
	names := make([]string, len(g.program.Entities))
	for i, entity := range g.program.Entities {
		names[i] = entity.Name
	}
	slices.Sort(names)
	return names
}

// Links returns every link, sorted by From.
func (g *Graph) Links() []Link { return slices.Clone(g.links) }

// LinksFrom returns the links by which a type reads and sends to others, or to itself.
func (g *Graph) LinksFrom(typeName string) []Link {
	return slices.DeleteFunc(g.Links(), func(link Link) bool { return link.From != typeName })
}

// LinksTo returns the links by which a type, loaded or not, is read or sent to.
func (g *Graph) LinksTo(typeName string) []Link {
	return slices.DeleteFunc(g.Links(), func(link Link) bool { return link.To != typeName })
}

// Components partitions the loaded types into the sets that links connect, in either direction. The result and each
// component are sorted.
func (g *Graph) Components() [][]string {
	var components [][]string
	for _, ids := range linkgraph.Components(g.program) {
		names := make([]string, len(ids))
		for i, id := range ids {
			names[i] = g.program.Entities[id].Name
		}
		slices.Sort(names)
		components = append(components, names)
	}
	slices.SortFunc(components, slices.Compare)
	return components
}
