package backward

import (
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/term"
)

const (
	quickQueryWork  = 25_000 // bounds the first attempt at a preimage
	shallowHopLimit = 2
)

// postponement keeps the preimages under a large cascade from using up a search's work before the cheap ones are tried.
type postponement struct {
	queryWork int64 // of one preimage
	postponed []*task
	// substitutes has a key for each transaction that has exceeded quickQueryWork. Its value is the same with a cascade
	// of at most shallowHopLimit hops, or else the key. The map is nil once the postponed tasks have their turn.
	substitutes map[*encode.Transaction]*encode.Transaction
}

// run searches until done is set, no task is left, or it has spent the work. It reports whether it has computed each
// preimage.
func (s *search) run(work int64) (exhausted bool) {
	deadline := s.Work() + work
	if s.queryWork = quickQueryWork; !s.runQueue(deadline) {
		return false
	}
	postponed := s.postponed
	s.postponement, s.queue = postponement{queryWork: max(deadline-s.Work(), quickQueryWork)}, nil
	for _, t := range postponed {
		s.push(t)
	}
	return s.runQueue(deadline) && len(s.postponed) == 0
}

// postpone sets a task aside, and queues the same for the substitute of its transaction.
func (s *search) postpone(t *task) {
	if t.isSubstitute {
		return
	}
	if s.postponed = append(s.postponed, t); s.substitutes == nil || t.transaction == nil {
		return
	}
	substitute := s.substitutes[t.transaction]
	if substitute == nil {
		if substitute = t.transaction; substitute.Kind == encode.Request && substitute.Repeat == term.False {
			substitute = s.EncodeShallow(substitute, shallowHopLimit)
		}
		s.substitutes[t.transaction] = substitute
	}
	if substitute != t.transaction && t.parent != nil { // the condition of a root is about the transaction's own variables
		s.push(&task{priority: t.priority, minLength: t.minLength, node: node{parent: t.parent, transaction: substitute, length: t.length}, isSubstitute: true})
	}
}
