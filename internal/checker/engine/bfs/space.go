package bfs

import (
	"context"
	"errors"
	"math/big"
	"math/bits"

	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
)

// ErrGoalsReached is the Err of a search that stopped early because it had reached all its goals.
var ErrGoalsReached = errors.New("the search stopped after reaching all its goals")

// minStatesToStopEarly is the state count below which a search continues after reaching its goals.
const minStatesToStopEarly = 8192

// Explore searches sys. If stopGoals is not empty, a large search stops at the end of the level in which it has reached
// all of them. A search that exceeds a limit keeps its complete levels or, if there is none, some initial states. Paths
// are shortest even in an incomplete space.
func Explore(ctx context.Context, sys *system.Finite, limits engine.Limits, stopGoals []mdd.Node) engine.Space {
	s := &space{search: newSearch(ctx, sys, limits), system: sys}
	s.goals.layout = s.layout
	s.err = s.insertInitial(sys.Initial)
	pendingGoals, checkedLevels := stopGoals, 0 // pendingGoals[0] is not in the first checkedLevels levels
	for level := s.collectFrontier(nil); len(level) > 0; level = s.collectFrontier(nil) {
		s.addLevel(level)
		if s.err != nil {
			break
		}
		for s.count >= minStatesToStopEarly && len(pendingGoals) > 0 && checkedLevels < len(s.levels) {
			if s.blocksIntersect(s.levels[checkedLevels], pendingGoals[0]) {
				pendingGoals, checkedLevels = pendingGoals[1:], 0
			} else {
				checkedLevels++
			}
		}
		if len(stopGoals) > 0 && len(pendingGoals) == 0 {
			s.err = ErrGoalsReached
		} else {
			s.err = s.expandLevel(level)
		}
		if s.err != nil {
			break
		}
	}
	s.workers = nil
	if s.err != nil {
		s.visited = visitedSet{}
	}
	return s
}

// space is the result of a search.
type space struct {
	*search
	system  *system.Finite
	err     error
	count   int64
	levels  [][]uint64 // by depth
	members uint64     // union over all blocks
	goals   blockEvaluator

	writeMasks    []uint64     // for each transition, the key bits that it may change
	parentEdges   []parentEdge // for each level, the edge that the last path used
	blocksByIndex []uint64     // all blocks, computed on demand
	sets          [][]uint64
	graph         *reverseGraph
	setBytes      int64 // allocated since the search
}

// addLevel records a level. Only an incomplete first level can exceed the state limit, and is truncated to it.
func (s *space) addLevel(level []uint64) {
	for at := s.keyWords; at < len(level); at += s.blockWords() {
		for level[at] != 0 && s.count+int64(bits.OnesCount64(level[at])) > s.limits.States {
			level[at] &^= 1 << (bits.Len64(level[at]) - 1)
		}
		s.count += int64(bits.OnesCount64(level[at]))
		s.members |= level[at]
	}
	s.levels = append(s.levels, level)
	s.levelCount.Add(1)
}

func (s *space) Err() error { return s.err }

func (s *space) Count() *big.Int { return big.NewInt(s.count) }

func (s *space) Intersects(goal mdd.Node) bool {
	if s.store.Level(goal) >= 2*s.firstLane {
		return s.goals.members(goal)&s.members != 0
	}
	if s.err == nil {
		return s.blocksIntersect(s.allBlocks(), goal)
	}
	for _, level := range s.levels {
		if s.blocksIntersect(level, goal) {
			return true
		}
	}
	return false
}

func (s *space) blocksIntersect(blocks []uint64, goal mdd.Node) bool {
	for ; len(blocks) > 0; blocks = blocks[s.blockWords():] {
		if s.goals.membersAt(goal, blocks[:s.keyWords])&blocks[s.keyWords] != 0 {
			return true
		}
	}
	return false
}

// allBlocks returns the blocks of a complete space, by index.
func (s *space) allBlocks() []uint64 {
	if s.blocksByIndex == nil {
		s.blocksByIndex = s.visited.assignIndexes(s.blocks.Load())
	}
	return s.blocksByIndex
}
