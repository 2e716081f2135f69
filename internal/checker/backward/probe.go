package backward

import (
	"cmp"
	"slices"
)

// probes lets a greedy search leave a region of unreachable cubes with low estimates. When it stalls, it defers its
// queue and starts again from one task.
type probes struct {
	deferred     []*task
	probeCount   int
	bestEstimate int64 // of the present probe, or 0
	stalled      int   // the preimages since bestEstimate fell
}

const maxStalled = 48

// startProbe takes the task that is nearest to the goal, or each fourth time the most promising one.
func (s *search) startProbe() {
	s.deferred = append(s.deferred, s.queue...)
	if len(s.queue) > 0 {
		s.probeCount++
	}
	next := slices.MinFunc(s.deferred, func(a, b *task) int {
		byPriority := cmp.Or(slices.Compare(a.priority[:], b.priority[:]), a.order-b.order)
		if s.probeCount%4 == 0 {
			return byPriority
		}
		return cmp.Or(cmp.Compare(a.length, b.length), byPriority)
	})
	s.AddWork(int64(len(s.deferred) / 2))
	s.deferred = slices.DeleteFunc(s.deferred, func(t *task) bool { return t == next })
	s.queue, s.bestEstimate, s.stalled = append(s.queue[:0], next), 0, 0
}
