package liveness

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/replay"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// The bounds of one search for a lasso.
const (
	maxConcreteStates = 1500
	lassoWork         = 2_000_000
)

// lassoSearch is the graph of the stores that system steps reach from a real one while a goal stays false.
type lassoSearch struct {
	*Checker
	fairGraph
	entity  *encode.Entity
	rule    *ir.Liveness
	start   *replay.Run
	actions []ir.ActionID // fair ones; constraint i belongs to actions[i]
	stores  []*transaction.Memory
	indexes map[string]int // of stores, by key
	moves   []move         // parallel to edges
	// work numbers the kinds of pending work, as constraints after those of the actions.
	work map[string]int
	// descriptions caches describeWork, since stores share their pending work.
	descriptions     map[*transaction.Pending]string
	saturationPoints map[*ir.Field]int64
}

// move is a transaction that can be repeated in an equal store.
type move struct {
	request transaction.Request
	work    string // the kind of pending work that it uses up, if it does
}

// findLasso looks for a fair run that goes on from a real one and keeps the goal of a rule false for ever.
func (c *Checker) findLasso(entity *encode.Entity, rule *ir.Liveness, start *replay.Run) Verdict {
	s := &lassoSearch{
		Checker: c, entity: entity, rule: rule, start: start, indexes: map[string]int{}, work: map[string]int{},
		descriptions: map[*transaction.Pending]string{}, saturationPoints: findSaturationPoints(start.Schema),
	}
	var weakCount int
	s.actions, weakCount = listFairActions(rule)
	s.isWeak = func(constraint int) bool { return constraint < weakCount }
	if _, unmet := s.addStore(start.Memory); !unmet {
		return Verdict{}
	}
	var expanded, edges []int
	for node, deadline := 0, c.Work()+lassoWork; node < len(s.stores) && node < maxConcreteStates && c.Work() < deadline && c.Err() == nil; node++ {
		s.expand(node)
		if expanded = append(expanded, node); node+1 < len(s.stores) && node&(node+1) != 0 { // after 1, 2, 4... nodes
			continue
		}
		if fair := s.findFairComponent(expanded); fair != nil {
			for i := range s.edges {
				edges = append(edges, i)
			}
			prefix, entry := s.findPath(edges, 0, func(node int) bool { return slices.Contains(fair.nodes, node) })
			return s.replayLasso(prefix, s.findFairCycle(fair, entry))
		}
	}
	return Verdict{}
}

func (s *lassoSearch) replayLasso(prefix, cycle []int) Verdict {
	run := s.start.Clone()
	follow := func(edges []int) bool {
		return !slices.ContainsFunc(edges, func(i int) bool {
			request := s.moves[i].request
			if work := s.moves[i].work; work != "" {
				pending := run.Memory.AllPending()
				request.Pending = pending[slices.IndexFunc(pending, func(p *transaction.Pending) bool { return s.describeWork(p) == work })]
			}
			_, err := run.Send(request)
			return err != nil || s.describeStore(run.Memory) != s.describeStore(s.stores[s.edges[i].to])
		})
	}
	if !follow(prefix) {
		return Verdict{}
	}
	start := run.EndPrefix()
	if !follow(cycle) {
		return Verdict{}
	}
	return Verdict{Run: run, CycleStart: &start}
}

func (s *lassoSearch) describeWork(p *transaction.Pending) string {
	if s.descriptions[p] != "" {
		return s.descriptions[p]
	}
	if p.Kind == transaction.Call {
		s.descriptions[p] = fmt.Sprintf("%s %v %p", p.Kind, p.Ref, p.Call)
	} else {
		s.descriptions[p] = fmt.Sprintf("%s %v %p %d %v", p.Kind, p.Ref, p.Trigger, p.Action, p.Params)
	}
	for _, source := range s.start.Schema.Entities[p.Entity].CallerSources() {
		s.descriptions[p] += " " + strconv.Quote(replay.ReadCaller(p, source).Text())
	}
	return s.descriptions[p]
}

// describeStore returns a key that is equal for stores that no transaction tells apart.
func (s *lassoSearch) describeStore(memory *transaction.Memory) string {
	var key strings.Builder
	for id, entity := range s.start.Schema.Program.Entities {
		for _, record := range memory.Records(ir.EntityID(id)) {
			fmt.Fprintln(&key, id, jitraw.Status(record))
			for f := range ir.FieldID(len(entity.Fields)) {
				v := jitraw.Get(record, f)
				if point, saturates := s.saturationPoints[&entity.Fields[f]]; saturates {
					v = value.OfInt(min(v.Int(), point))
				}
				if f == ir.IDField || s.start.Schema.Entities[id].IsRead(f) {
					fmt.Fprintln(&key, v)
				}
			}
		}
	}
	var work []string
	for _, p := range memory.AllPending() {
		work = append(work, s.describeWork(p))
	}
	slices.Sort(work)
	return key.String() + strings.Join(work, "\n")
}

// findSaturationPoints returns, for each counter that only grows and is only compared with constants, a value past which no
// condition tells its values apart.
func findSaturationPoints(schema *encode.Schema) map[*ir.Field]int64 {
	points, excluded := map[*ir.Field]int64{}, map[*ir.Field]bool{}
	for _, entity := range schema.Program.Entities {
		resolve := func(x *ir.Expr) *ir.Field {
			if x.Op == ir.RelatedField && x.Field != ir.None {
				return &schema.Program.Entities[entity.Links[x.Link].Target].Fields[x.Field]
			} else if x.Op == ir.FieldRef {
				return &entity.Fields[x.Field]
			}
			return nil
		}
		var visit func(x *ir.Expr)
		visit = func(x *ir.Expr) {
			if x.Op.IsComparison() && resolve(x.Args[0]) != nil && x.Args[1].Value.Kind() == value.Int {
				points[resolve(x.Args[0])] = max(points[resolve(x.Args[0])], min(x.Args[1].Value.Int(), 1<<62)+1)
				return
			}
			excluded[resolve(x)] = true
			for _, arg := range x.Args {
				visit(arg)
			}
		}
		encode.VisitExpressions(entity, func(root *ir.Expr, _ *ir.Action) {
			if root != nil {
				visit(root)
			}
		})
		for effect := range entity.Effects() {
			if effect.Op == ir.Decrease || effect.Op == ir.Increase && effect.Arg.Op != ir.Literal {
				excluded[&entity.Fields[effect.Field]] = true
			}
		}
		for _, key := range entity.Keys {
			for _, field := range key.Fields {
				excluded[&entity.Fields[field]] = true
			}
		}
	}
	for field := range points {
		if excluded[field] || field.Kind != ir.CounterField {
			delete(points, field)
		}
	}
	return points
}

// addStore returns the node of a store, or false if the goal holds there.
func (s *lassoSearch) addStore(memory *transaction.Memory) (node int, unmet bool) {
	key := s.describeStore(memory)
	if node, known := s.indexes[key]; known {
		return node, true
	}
	if holds, err := memory.Holds(memory.Lookup(s.start.Focus), s.rule.Goal); holds || err != nil {
		return 0, false
	}
	s.indexes[key], s.stores, s.demands = len(s.stores), append(s.stores, memory), append(s.demands, nil)
	return len(s.stores) - 1, true
}

func (s *lassoSearch) numberWork(p *transaction.Pending) int {
	key := s.describeWork(p)
	if _, known := s.work[key]; !known {
		s.work[key] = len(s.actions) + len(s.work)
	}
	return s.work[key]
}

func (s *lassoSearch) expand(node int) {
	memory, focus := s.stores[node], s.start.Focus
	for _, p := range memory.AllPending() {
		if slices.Contains(s.demands[node], s.numberWork(p)) {
			continue
		}
		s.demands[node] = append(s.demands[node], s.numberWork(p))
		for _, request := range ListEnds(s.start.Engine, p) {
			s.try(node, move{request, s.describeWork(p)})
		}
	}
	for i, action := range s.actions {
		disabled := true
		for _, params := range listParams(s.entity.Entity, action) {
			disabled = s.try(node, move{request: transaction.Send(focus.Entity, focus.ID, action, params)}) && disabled
		}
		if !disabled || !s.entity.Actions[action].AllowsClient() && s.canAccept(memory, action) {
			s.demands[node] = append(s.demands[node], i)
		}
	}
}

// canAccept reports whether some pending work of the focus could send an action that a block has the status for.
func (s *lassoSearch) canAccept(memory *transaction.Memory, action ir.ActionID) bool {
	status := jitraw.Status(memory.Lookup(s.start.Focus))
	return slices.ContainsFunc(memory.AllPending(), func(p *transaction.Pending) bool {
		return p.Ref == s.start.Focus && (p.Action == action || p.Kind == transaction.Call)
	}) && slices.ContainsFunc(s.entity.Actions[action].Blocks, func(b ir.Block) bool { return len(b.From) == 0 || slices.Contains(b.From, status) })
}

// ListEnds returns a few of the requests that can use up pending work.
func ListEnds(engine *transaction.Engine, p *transaction.Pending) []transaction.Request {
	if p.Kind != transaction.Call {
		return []transaction.Request{transaction.Fire(p)}
	}
	requests := []transaction.Request{transaction.Fail(p, "error"), transaction.Succeed(p, ir.None, nil)}
	for _, name := range p.Call.OnSuccess {
		if action := engine.ActionID(p.Entity, name); action != ir.None {
			for _, params := range listParams(engine.Entity(p.Entity), action) {
				requests = append(requests, transaction.Succeed(p, ir.None, params))
			}
		}
	}
	return requests
}

var sampleValues = map[ir.ParamKind][2]value.Value{
	ir.AnyParam: {value.OfString("a"), value.OfString("")}, ir.StringParam: {value.OfString("a"), value.OfString("")},
	ir.IntParam: {value.OfInt(0), value.OfInt(1)}, ir.CountParam: {value.OfInt(0), value.OfInt(1)},
	ir.BoolParam: {value.OfBool(false), value.OfBool(true)}, ir.ListParam: {value.OfList(), value.OfList("a")},
}

// listParams returns a few sets of values for the required parameters of each block of an action.
func listParams(entity *ir.Entity, id ir.ActionID) []value.Object {
	var all []value.Object
	for _, block := range entity.Actions[id].Blocks {
		for variant := range 2 {
			params := value.Object{}
			for _, param := range block.Params {
				if param.Required {
					params[entity.Actions[id].Params[param.ID]] = sampleValues[param.Kind][variant]
				}
			}
			if variant == 0 || len(params) > 0 {
				all = append(all, params)
			}
		}
	}
	return all
}

// try adds the edge of a move. It reports whether the move is a request that no parameters could make commit.
func (s *lassoSearch) try(node int, m move) (disabled bool) {
	before := s.stores[node]
	after := before.Clone()
	const workPerTransaction, workPerPending = 100, 10
	s.AddWork(int64(workPerTransaction + workPerPending*len(before.AllPending())))
	result, err := after.Run(m.request)
	if err != nil {
		return false
	}
	if !result.Committed() && m.work == "" {
		cause := result.Refusal.Cause
		return result.Refusal.Reason == transaction.BadSender || len(result.Reads) == 0 &&
			(len(s.entity.Actions[m.request.Action].Params) == 0 || result.Refusal.Step == 0 && cause != nil && cause.Kind == jit.WrongStatus)
	}
	to, unmet := s.addStore(after)
	if !unmet {
		return false
	}
	e := edge{from: node, to: to}
	for _, p := range before.AllPending() {
		if after.Pending(p.Number) == nil {
			e.meets = append(e.meets, s.numberWork(p))
		}
	}
	for i := range result.Steps {
		if step := &result.Steps[i]; result.Committed() && step.Stepped() && step.Ref == s.start.Focus && slices.Contains(s.actions, step.Action) {
			e.meets = append(e.meets, slices.Index(s.actions, step.Action))
		}
	}
	s.edges, s.moves = append(s.edges, e), append(s.moves, m)
	return false
}
