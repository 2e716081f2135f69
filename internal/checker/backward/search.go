package backward

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/query"
	"github.com/temper/temper/internal/checker/solver"
	"github.com/temper/temper/internal/checker/term"
)

// node is a cube from which its transaction leads to its parent's cube, or at the root meets a case of the goal.
type node struct {
	cube        *query.Cube
	parent      *node
	transaction *encode.Transaction // nil at the root of a goal about a state
	condition   term.Term           // at the root
	length      int64               // in transactions other than creations
	estimate    estimate
	lowerBound  int64 // on the transactions that lead to the cube; 0 in a greedy search
}

// task is a preimage that has not been computed yet.
type task struct {
	priority  [3]int64
	order     int
	minLength int64 // of a trace through it, in a search with a limit
	node            // without its cube and estimates
	// excluded holds the negations of the implicants that have been found so far.
	excluded []term.Term
	// creates is set if this is the only task of its parent, and is the symbol of the record that it must create, plus 1.
	creates int
	// isSubstitute is set if it stands in for a postponed task.
	isSubstitute bool
}

type taskQueue []*task

func (q taskQueue) Len() int      { return len(q) }
func (q taskQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q taskQueue) Less(i, j int) bool {
	return cmp.Or(slices.Compare(q[i].priority[:], q[j].priority[:]), q[i].order-q[j].order) < 0
}
func (q *taskQueue) Push(x any) { *q = append(*q, x.(*task)) }
func (q *taskQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// strategy is what differs between the searches.
type strategy interface {
	// evaluate sets the estimates of a new node, and reports whether to expand it.
	evaluate(n *node) bool
	// extraCost returns how much more it costs to achieve a subgoal by a write than in the best way.
	extraCost(goal subgoal, writer *query.Writer) int64
	allows(transaction *encode.Transaction) bool
	// check decides the query of a preimage.
	check() solver.Result
}

// search is one best-first search.
type search struct {
	*query.Context
	strategy
	relaxed bool      // field invariants and cross-invariants are ignored
	focus   term.Term // unless it is term.False, the variable of the record that all cubes are about
	exact   bool      // a cube must not depend on a havoc variable
	// closedWorld adds that it must not depend on an answer from outside the store.
	closedWorld bool
	// limit, unless it is 0, makes the search A*: it is the length that a trace must stay below.
	limit int64
	// followsEstimates makes such a search greedy, so that the limit only prunes.
	followsEstimates bool
	done             bool

	postponement
	// isIncomplete is set once a preimage has had maxImplicants, or a havoc variable, with which its cubes may lose states.
	isIncomplete bool

	queue taskQueue
	probes
	taskCount int
	visited   map[uint64]int64 // the least length of each cube, by its fingerprint
}

// maxImplicants bounds the predecessors that one transaction gives to one cube.
const maxImplicants = 48

// runQueue reports whether it has left no task in the queue that could give a result.
func (s *search) runQueue(deadline int64) bool {
	for !s.done && len(s.queue)+len(s.deferred) > 0 {
		if s.Work() > deadline || s.Err() != nil {
			return false
		}
		if s.stalled++; len(s.queue) == 0 || s.limit == 0 && !s.exact && s.stalled > maxStalled {
			s.startProbe()
		}
		switch t := heap.Pop(&s.queue).(*task); {
		case s.limit > 0 && t.minLength >= s.limit:
		case s.substitutes[t.transaction] != nil:
			s.postpone(t)
		default:
			s.computePreimage(t)
		}
	}
	return len(s.queue)+len(s.deferred) == 0
}

func (s *search) push(t *task) {
	if s.limit == 0 || t.minLength < s.limit {
		if s.followsEstimates {
			t.priority[0] = 0
		}
		s.taskCount++
		t.order = s.taskCount
		heap.Push(&s.queue, t)
	}
}

// reorderByEstimate turns an A* search into a greedy one with the same limit.
func (s *search) reorderByEstimate() {
	s.followsEstimates = true
	for _, t := range s.queue {
		t.priority[0] = 0
	}
	heap.Init(&s.queue)
}

func countSteps(transaction *encode.Transaction) int64 {
	if transaction == nil || transaction.Kind == encode.Creation {
		return 0
	}
	return 1
}

// encodeStep returns when a node's transaction leads to its parent or meets the goal.
func (s *search) encodeStep(n *node) term.Term {
	if n.parent == nil {
		return n.condition
	}
	guard := n.transaction.Guard
	if s.relaxed {
		guard = n.transaction.RelaxedGuard
	}
	return s.Terms.And(guard, s.EncodeCube(n.parent.cube, n.transaction.Post))
}

func (s *search) computePreimage(t *task) {
	formula := s.encodeStep(&t.node)
	restore := s.LimitQueries(s.queryWork)
	s.Begin(query.Search)
	restore()
	s.Assert(formula)
	if t.parent != nil { // a transaction that does not enter the cube is no progress
		s.Assert(s.Terms.Not(s.EncodeCube(t.parent.cube, s.Pre())))
	}
	if t.creates > 0 {
		s.Assert(s.Terms.Equal(t.transaction.Index, s.Symbol(t.creates-1)))
	}
	for _, exclusion := range t.excluded {
		s.Assert(exclusion)
	}
	isSatisfiable := formula != term.False && s.check() == solver.Satisfiable
	if s.isIncomplete = s.isIncomplete || s.IsRestricted; !isSatisfiable {
		if s.IsOverLimit() {
			s.postpone(t)
		} else if t.creates > 0 && len(t.excluded) == 0 {
			s.pushWriters(t.parent)
		}
		return
	}
	implicant := s.FindImplicant(formula)
	s.isIncomplete = s.isIncomplete || !implicant.Exact
	if !s.exact || implicant.Exact && (!implicant.ReadsOutside || !s.closedWorld) {
		n := t.node
		n.cube = s.Project(implicant, s.focus)
		s.addNode(&n)
	}
	if t.excluded = append(t.excluded, s.Terms.Not(s.Terms.And(implicant.Atoms...))); len(t.excluded) < maxImplicants {
		if t.priority[1]++; s.limit == 0 {
			t.priority[0]++
		}
		s.push(t)
	} else {
		s.isIncomplete = true
	}
}

func (s *search) addNode(n *node) {
	fingerprint := s.Fingerprint(n.cube)
	if length, seen := s.visited[fingerprint]; seen && (length <= n.length || s.limit == 0) {
		return
	}
	s.visited[fingerprint] = n.length
	if !s.evaluate(n) {
		return
	}
	if n.estimate.total < s.bestEstimate || s.bestEstimate == 0 {
		s.bestEstimate, s.stalled = n.estimate.total, 0
	}
	if cell := findFreshRecord(n.cube, n.estimate.subgoals); cell >= 0 {
		status := n.cube.Cells[cell]
		if i := slices.IndexFunc(s.Creators(status.Array.Entity), isClientCreation); i >= 0 {
			if creation := s.Creators(status.Array.Entity)[i].Transaction; s.allows(creation) {
				s.pushTask(n, creation, 0, 0).creates = status.Index + 1
				return
			}
		}
	}
	s.pushWriters(n)
}

func isClientCreation(writer *query.Writer) bool { return writer.Transaction.Kind == encode.Creation }

// pushWriters queues the preimage of a cube under each transaction that can enter it.
func (s *search) pushWriters(n *node) {
	type candidate struct {
		transaction     *encode.Transaction
		extraCost, gain int64
	}
	var candidates []candidate
	indexes := map[*encode.Transaction]int{}
	readsPending := slices.ContainsFunc(n.cube.Cells, func(cell query.CubeCell) bool { return cell.Array.Pending })
	for i, cell := range n.cube.Cells {
		var values term.Set
		if cell.Value != query.NoSymbol {
			values = n.cube.Symbols[cell.Value]
		}
		goal := subgoal{cell: i}
		if j := slices.IndexFunc(n.estimate.subgoals, func(g subgoal) bool { return g.cell == i }); j >= 0 {
			goal = n.estimate.subgoals[j]
		}
		s.VisitWriters(cell.Array, values, func(writer *query.Writer) {
			if writer.Transaction.Covered && !readsPending && !s.exact || !s.allows(writer.Transaction) {
				return
			}
			next := candidate{writer.Transaction, s.extraCost(goal, writer), goal.cost}
			if j, known := indexes[next.transaction]; !known {
				indexes[next.transaction], candidates = len(candidates), append(candidates, next)
			} else if old := &candidates[j]; next.extraCost < old.extraCost || next.extraCost == old.extraCost && next.gain > old.gain {
				*old = next
			}
		})
	}
	for _, c := range candidates {
		if c.extraCost < unreachable {
			s.pushTask(n, c.transaction, c.extraCost, c.gain)
		}
	}
}

// pushTask queues a preimage. Of equally promising ones, the one that achieves the costliest subgoal goes first, since
// that tends to be achieved last.
func (s *search) pushTask(parent *node, transaction *encode.Transaction, extraCost, gain int64) *task {
	t := &task{node: node{parent: parent, transaction: transaction, length: parent.length + countSteps(transaction)}}
	promise := addCosts(parent.estimate.total, extraCost)
	if s.limit > 0 {
		t.minLength = max(t.length, parent.length+parent.lowerBound)
		t.priority = [3]int64{t.minLength, promise, -gain}
	} else {
		t.priority = [3]int64{addCosts(promise, parent.length), -parent.length, -gain}
	}
	s.push(t)
	return t
}
