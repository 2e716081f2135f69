package forward

import (
	"context"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

const (
	drawsPerVisit = 4
	startOdds     = 24 // one visit in so many makes a new initial store
)

// frontier holds stores by their distance from the empty one, in transactions other than creations.
type frontier struct {
	levels [][]entry
	// distances holds the least distance of each store, by its hash.
	distances map[uint64]int
}

// shorterSearch is a breadth-first search that samples the successors of a store.
type shorterSearch struct {
	*searcher
	// frontiers[0] starts with at most one record of each type, and frontiers[1] with more.
	frontiers [2]frontier
	current   *frontier
}

// SearchShorter returns, for each goal, the shortest run that it finds of fewer transactions than its limit, or nil. It
// also returns the work that it has used, which can pass maxWork once a run has been found.
func SearchShorter(ctx context.Context, replayer *replay.Replayer, types []ir.EntityID, goals []Goal, limits []int, maxWork int64) (runs []*replay.Run, work int64) {
	s := &shorterSearch{searcher: newSearcher(replayer, types, goals)}
	states := slices.Clone(s.open)
	s.placeholderCount = maxCreatedRecords // addStart uses the first ones
	for i, state := range states {
		state.stepLimit = limits[i]
	}
	// One shorter run is evidence of others, so the search then gets more work.
	const extensionFactor = 3
	isShortened := func(state *goalState) bool { return state.best != nil }
	hasWork := func() bool {
		return s.work < maxWork || s.work < extensionFactor*maxWork && slices.ContainsFunc(states, isShortened)
	}
	for visit := 0; hasWork() && s.findDepthLimit() > 0 && ctx.Err() == nil; visit++ {
		tier := visit % len(s.frontiers)
		if s.current = &s.frontiers[tier]; len(s.current.levels) == 0 || s.rng.IntN(startOdds) == 0 {
			s.addStart(1+tier*(1+s.rng.IntN(maxCreatedRecords-1)), s.work > maxWork/4)
			continue
		}
		from := s.chooseEntry()
		for range drawsPerVisit {
			s.takeRandomStep(&position{from.run.Clone(), from.path})
		}
	}
	return listRuns(states), s.work
}

// findDepthLimit returns the distance from which no store leads to a shorter run.
func (s *shorterSearch) findDepthLimit() (limit int) {
	for _, goal := range s.open {
		limit = max(limit, goal.stepLimit-1)
	}
	return limit
}

// addStart adds a store with up to maxCount new records of each type. With sharesIDs, most have the id of a record of
// each other type, so that one value can refer to several. Such traces are harder to read, so they are tried later.
func (s *shorterSearch) addStart(maxCount int, sharesIDs bool) {
	const skipOdds, ownIDOdds = 8, 6
	at := s.startRun()
	s.remember = func(position) int64 { return 0 }
	for round := range maxCount {
		for _, index := range s.rng.Perm(len(s.types)) {
			entity, id := s.types[index], encode.MakePlaceholder(int64(round+1))
			if !sharesIDs || s.rng.IntN(ownIDOdds) == 0 || slices.ContainsFunc(s.idSources[entity], func(source idSource) bool { return source.staticID != "" }) {
				id = s.chooseID(at.run.Memory, entity)
			}
			if round == 0 && s.rng.IntN(skipOdds) != 0 || round > 0 && s.rng.IntN(2) == 0 {
				s.createRecord(&at, entity, id, false) // a start is at distance 0
			}
		}
	}
	s.remember = s.addIfNearer
	s.work += 1 + s.addIfNearer(at)
}

// chooseEntry draws a few entries, each from a random level, and returns the least visited.
func (s *shorterSearch) chooseEntry() position {
	const candidateCount = 2
	levels := s.current.levels[:min(len(s.current.levels), s.findDepthLimit())]
	var best *entry
	for range candidateCount {
		level := levels[s.rng.IntN(len(levels))]
		for range candidateCount {
			if candidate := &level[s.rng.IntN(len(level))]; best == nil || candidate.useCount < best.useCount {
				best = candidate
			}
		}
	}
	best.useCount++
	return best.position
}

func (s *shorterSearch) addIfNearer(at position) (work int64) {
	f, distance := s.current, at.path.countSteps()
	if distance >= s.findDepthLimit() {
		return 0
	}
	if f.distances == nil {
		f.distances = map[uint64]int{}
	}
	hash, work := s.hashStore(at.run.Memory)
	if known, isKnown := f.distances[hash]; !isKnown || distance < known {
		if f.distances[hash] = distance; distance == len(f.levels) {
			f.levels = append(f.levels, nil)
		}
		f.levels[distance] = append(f.levels[distance], entry{position: at})
	}
	return work
}

// hashStore returns a hash that is equal for stores that differ only in the names of records, in fields that nothing
// reads, or in large numbers.
func (s *shorterSearch) hashStore(store *transaction.Memory) (hash uint64, work int64) {
	for _, entity := range s.types {
		for position, record := range store.Records(entity) {
			recordHash := mixHash(hashStatus(entity, record), uint64(position))
			for field := range ir.FieldID(len(s.replayer.Engine.Entity(entity).Fields)) {
				if field == ir.IDField || s.replayer.Schema.Entities[entity].IsRead(field) {
					recordHash = mixHash(recordHash, s.hashValue(store, jitraw.Get(record, field)))
				}
			}
			hash, work = hash+recordHash, work+1
		}
	}
	for _, p := range store.AllPending() {
		pendingHash := mixHash(mixHash(mixHash(hashText(string(p.Kind)), uint64(p.Entity)), uint64(p.Action)), s.hashValue(store, value.OfString(p.ID)))
		for _, v := range p.Params {
			pendingHash += s.hashValue(store, v)
		}
		hash += mixHash(pendingHash, 0)
	}
	return hash, work
}

// hashValue names a string by the records that have it as their id, if it is a placeholder.
func (s *shorterSearch) hashValue(store *transaction.Memory, v value.Value) uint64 {
	hash := abstractValue(v)
	for _, item := range v.Items() {
		hash = mixHash(hash, s.hashValue(store, value.OfString(item)))
	}
	if v.Text() == "" {
		return hash
	}
	if !encode.IsPlaceholder(v.Text()) {
		return hashText(v.Text())
	}
	for _, entity := range s.types {
		hash = mixHash(hash, uint64(slices.IndexFunc(store.Records(entity), func(r *jit.Record) bool { return r.ID() == v.Text() })))
	}
	return hash
}

func hashText(text string) (hash uint64) {
	for _, character := range text {
		hash = mixHash(hash, uint64(character))
	}
	return hash
}
