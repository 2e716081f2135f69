package portfolio

import (
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
)

// fillPoolIfNeeded searches for a witness of each block, if the cheapest stages leave a required property open. The
// records that witnesses leave in the pool shorten later searches, and refute most of the false candidate lemmas.
func (c *Component) fillPoolIfNeeded(open []*Property) {
	if !c.FillsPool {
		return
	}
	cheapestStages := firstStages[:2]
	c.runStoreStages(open, cheapestStages)
	if !slices.ContainsFunc(open, func(p *Property) bool { return p.isOpen() && p.Requirement.mustDecide() }) {
		return
	}
	var witnesses []*Property
	for _, entity := range c.types {
		for a := 0; entity.Queue == nil && a < len(entity.Actions); a++ {
			for b := range entity.Actions[a].Blocks {
				key := query.EventKey{Kind: encode.Stepped, Block: &entity.Actions[a].Blocks[b]}
				witnesses = append(witnesses, &Property{Entity: entity, Requirement: Witness, Events: []query.EventKey{key}})
			}
		}
	}
	c.FillsPool = false
	c.runStoreStages(witnesses, cheapestStages)
}
