package diff

import (
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/linkgraph"
)

// findUncoveredTypes returns the types of the new version whose proof may not cover the old store: those that are linked
// to a type whose old records the new version may be unable to produce. Known holds the changes so far.
func (c *Comparison) findUncoveredTypes(known []finding.Finding) (uncovered []ir.EntityID) {
	isAffected := map[string]bool{}
	for _, component := range linkgraph.Components(c.Old) { // the new version may lack a link through which a record was written
		if slices.ContainsFunc(component, func(id ir.EntityID) bool { return !c.isReproducible(id, known) }) {
			for _, id := range component {
				isAffected[c.Old.Entities[id].Name] = true
			}
		}
	}
	for _, component := range linkgraph.Components(c.New) {
		if slices.ContainsFunc(component, func(id ir.EntityID) bool { return isAffected[c.New.Entities[id].Name] }) {
			uncovered = append(uncovered, component...)
		}
	}
	return uncovered
}

// isReproducible reports whether the new version can repeat each step of an old type, with the same result, and a swap
// leaves its records as they are.
func (c *Comparison) isReproducible(id ir.EntityID, known []finding.Finding) bool {
	m := c.Mappings[id]
	if m == nil || m.WritesAddedField() || len(c.ListCarries(m)) > 0 || !c.keepsPendingWork(m) {
		return false
	}
	usesNewType := slices.ContainsFunc(m.Old.Links, func(link ir.Link) bool { return c.IsNewType(link.Type) })
	ir.EachReaction(m.Old, func(_ ir.ActionID, trigger *ir.Trigger) { usesNewType = usesNewType || c.IsNewType(trigger.Type) })
	return !usesNewType && !slices.ContainsFunc(known, func(f finding.Finding) bool { return f.Entity == m.Old.Name && isFailing(f) })
}
