package forward

import (
	"cmp"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
)

// idSource is an id that a link requires of a record: staticID, or else the id of a record of other.
type idSource struct {
	staticID string
	other    ir.EntityID
}

func listIDSources(engine *transaction.Engine, types []ir.EntityID) map[ir.EntityID][]idSource {
	sources := map[ir.EntityID][]idSource{}
	for _, entity := range types {
		for _, link := range engine.Entity(entity).Links {
			switch {
			case link.Target == ir.None:
			case link.Static != "":
				sources[link.Target] = append(sources[link.Target], idSource{staticID: link.Static})
			case link.Field == ir.IDField && link.Target != entity:
				sources[link.Target] = append(sources[link.Target], idSource{other: entity})
				sources[entity] = append(sources[entity], idSource{other: link.Target})
			}
		}
	}
	return sources
}

// makePlaceholder returns a new id. A replay renames it, so the ids of a minimized trace have no gaps.
func (s *searcher) makePlaceholder() string {
	s.placeholderCount++
	return encode.MakePlaceholder(s.placeholderCount)
}

func (s *searcher) generateID(_ ir.EntityID, route []int) string {
	if s.generatedIDs == nil {
		s.generatedIDs = map[string]string{}
	}
	id := s.makePlaceholder()
	s.generatedIDs[encode.RouteKey(route)] = id
	return id
}

// chooseID returns an id for a new record. Half of the time it is one that a `same_id` or `static` link can find,
// and rarely it is one of the specs' strings.
func (s *searcher) chooseID(store *transaction.Memory, entity ir.EntityID) string {
	const constantOdds = 16
	if s.rng.IntN(constantOdds) == 0 {
		return cmp.Or(s.generator.DrawConstant(), s.makePlaceholder())
	}
	sources := s.idSources[entity]
	if len(sources) == 0 || s.rng.IntN(2) == 0 {
		return s.makePlaceholder()
	}
	source := sources[s.rng.IntN(len(sources))]
	if source.staticID != "" {
		return source.staticID
	}
	if records := store.Records(source.other); len(records) > 0 {
		return records[s.rng.IntN(len(records))].ID()
	}
	return s.makePlaceholder()
}
