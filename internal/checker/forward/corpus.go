package forward

import (
	"math/rand/v2"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// maxDistinctNumber is the magnitude from which all numbers and lengths give the same feature.
const maxDistinctNumber = 12

// corpus holds the stores that were the first to have some feature, or have it after a shorter path. A feature is a hash; a collision loses only coverage.
type corpus struct {
	engine *transaction.Engine
	types  []ir.EntityID
	// shortest holds, by feature, the length of the shortest path that has it.
	shortest map[uint64]int
	// tiers holds the stores with a new feature of one record, and then those with only a new feature of a pair.
	tiers [2][]entry
}

type entry struct {
	position
	useCount int
}

func newCorpus(engine *transaction.Engine, types []ir.EntityID) *corpus {
	return &corpus{engine: engine, types: types, shortest: map[uint64]int{}}
}

func (c *corpus) isEmpty() bool { return len(c.tiers[0]) == 0 }

// choosePosition returns a copy of an entry. It prefers the least used, so a new one soon gets several walks.
func (c *corpus) choosePosition(rng *rand.Rand) position {
	tier := c.tiers[rng.IntN(len(c.tiers))]
	if len(tier) == 0 {
		tier = c.tiers[0]
	}
	const candidateCount = 4
	best := &tier[rng.IntN(len(tier))]
	for range candidateCount - 1 {
		if candidate := &tier[rng.IntN(len(tier))]; candidate.useCount < best.useCount {
			best = candidate
		}
	}
	best.useCount++
	return position{best.run.Clone(), best.path}
}

// addIfNovel adds a copy of at if its last transaction has produced a new feature, and returns the work used.
func (c *corpus) addIfNovel(at position) (work int64) {
	const pairsPerWork = 8
	const maxWrites = 16 // or the cost of a wide cascade would be quadratic
	var isNovel [len(c.tiers)]bool
	pairCount := int64(0)
	writes := at.path.result.Writes
	for _, write := range writes[:min(len(writes), maxWrites)] {
		status := hashStatus(write.Entity, write.After)
		for field := range c.engine.Entity(write.Entity).Fields {
			feature := mixHash(mixHash(status, uint64(field)), abstractValue(jitraw.Get(write.After, ir.FieldID(field))))
			isNovel[0] = c.addFeature(feature, at.path.length) || isNovel[0]
			pairCount++
		}
		for _, entity := range c.types {
			for _, other := range at.run.Memory.Records(entity) {
				if pairCount++; other != write.After {
					isNovel[1] = c.addFeature(mixHash(^status, hashStatus(entity, other)), at.path.length) || isNovel[1]
				}
			}
		}
	}
	for tier := range c.tiers {
		if isNovel[tier] {
			c.tiers[tier] = append(c.tiers[tier], entry{position: position{at.run.Clone(), at.path}})
			break
		}
	}
	return pairCount / pairsPerWork
}

// addFeature reports whether feature is new, or length is a quarter less than that of its shortest path.
func (c *corpus) addFeature(feature uint64, length int) bool {
	if known, isKnown := c.shortest[feature]; isKnown && 4*length > 3*known {
		return false
	}
	c.shortest[feature] = length
	return true
}

func hashStatus(entity ir.EntityID, record *jit.Record) uint64 {
	return mixHash(uint64(entity), uint64(jitraw.Status(record)))
}

// abstractValue keeps booleans, small numbers and lengths, and of a string only whether it is empty.
func abstractValue(v value.Value) uint64 {
	size := int64(len(v.Items()))
	switch {
	case v.Kind() == value.Int:
		size = v.Int()
	case v.Bool(), v.Text() != "":
		size = 1
	}
	return mixHash(uint64(v.Kind()), uint64(min(max(size, -1), maxDistinctNumber)))
}

// mixHash is a multiplicative hash. Package maphash has a random seed, with which collisions would vary between runs.
func mixHash(hash, next uint64) uint64 {
	const multiplier = 0x9e3779b97f4a7c15
	hash = (hash + 1) * multiplier
	return (hash ^ hash>>32 + next) * multiplier
}
