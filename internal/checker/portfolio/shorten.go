package portfolio

import (
	"cmp"
	"slices"

	"github.com/temper/temper/internal/checker/backward"
	"github.com/temper/temper/internal/checker/forward"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/ir"
)

const (
	shorteningWork    = 200_000
	minShorteningWork = 50_000
	// livenessShorteningWork is larger, since no search on the runtime can take over.
	livenessShorteningWork = 800_000
	maxShortenedLength     = 16
	// totalForwardShorteningWork is shared by all searches of a component on the runtime. Each may use half of what is left.
	totalForwardShorteningWork = 600_000
	// maxShorteningTypes is the size up to which such a search uses all types of a component.
	maxShorteningTypes = 4
)

// shortenTraces looks for shorter traces than those that the counterexamples have. A backward search goes first, since it
// can show that there is none. Where it runs out of work, as on a recursive cascade, a search on the runtime takes over.
func (c *Component) shortenTraces(properties []*Property) {
	var unsettled []*Property
	work := int64(shorteningWork)
	for _, p := range properties {
		isPrinted := p.Requirement == Counterexample || p.Requirement == OptionalCounterexample
		switch {
		case !isPrinted || c.ctx.Err() != nil || p.Run == nil || p.isShortest || p.Run.Len() == 0:
		case p.Escape != nil:
			if p.Run.Len() > maxShortenedLength {
				continue
			}
			if run := c.findStore().liveness.ShortenEscape(*p.Escape, p.Run); p.Shows(run) {
				p.Run = run
			}
		case p.Run.Len() > maxShortenedLength || !c.findStore().searchWithin(p, p.Run.Len(), work, nil):
			// A search that runs out of work is most often followed by others that do.
			unsettled, work = append(unsettled, p), max(work/2, minShorteningWork)
		}
	}
	c.shortenForward(unsettled)
}

func (c *Component) shortenForward(unsettled []*Property) {
	var properties []*Property
	var goals []forward.Goal
	var limits []int
	for _, p := range unsettled {
		if goal, applies := p.makeForwardGoal(); applies {
			properties, goals, limits = append(properties, p), append(goals, goal), append(limits, int(p.Run.Len()))
		}
	}
	types := c.listSpecTypes()
	if len(types) > maxShorteningTypes {
		types = slices.DeleteFunc(types, func(id ir.EntityID) bool {
			return !slices.ContainsFunc(properties, func(p *Property) bool { return len(p.Run.Memory.Records(id)) > 0 })
		})
	}
	if len(goals) == 0 || len(types) > maxShorteningTypes {
		return
	}
	// Each stored state of wide types takes more time and memory than the search counts.
	const usualFieldCount, maxWeight = 24, 8
	fieldCount := 0
	for _, id := range types {
		fieldCount += len(c.replayer.Schema.Program.Entities[id].Fields)
	}
	weight := int64(min(max(fieldCount/usualFieldCount, 1), maxWeight))
	runs, work := forward.SearchShorter(c.ctx, c.replayer, types, goals, limits, (totalForwardShorteningWork-c.forwardShorteningWork)/2/weight)
	c.forwardShorteningWork += work * weight
	for i, p := range properties {
		p.Run = cmp.Or(runs[i], p.Run)
	}
}

// searchWithin gives a property the shortest run that it finds of fewer than limit transactions, out of the spare work.
// It reports whether it has ruled out a shorter one.
func (s *storeModel) searchWithin(p *Property, limit, work int64, accepts func(*backward.Plan, *replay.Run) bool) (exhausted bool) {
	if limit > maxShortenedLength || s.spareWork <= 0 {
		return false
	}
	before := s.Work()
	exhausted = s.planner.FindShorter(backward.Request{
		Goal: s.encodeGoal(p), Start: s.NewStore(), Work: min(work, s.spareWork/4),
		Accept: func(plan *backward.Plan) (int64, bool) { return s.acceptPlan(p, plan, plan.Steps, accepts) },
	}, limit)
	s.spareWork -= s.Work() - before
	return exhausted
}

// LimitForwardShortening lowers the work of all searches for shorter traces on the runtime, for a caller whose
// Property.Shows costs much more than a transaction.
func (c *Component) LimitForwardShortening(work int64) {
	c.forwardShorteningWork = max(totalForwardShorteningWork-work, 0)
}
