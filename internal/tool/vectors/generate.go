package vectors

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

type generator struct {
	Encoded
	ctx      context.Context
	program  *ir.Program
	engine   *transaction.Engine
	members  map[memberQuery]Record
	tables   *jit.Tables
	entities map[string]*ir.Entity
	seen     map[[sha256.Size]byte]bool // each vector so far
	names    map[string]int
	// What the runtime has been seen to do.
	accepted    map[*ir.Block]bool
	refused     map[*ir.Clause]bool
	sent        map[*ir.Trigger]bool
	coveredKeys map[transaction.Key]bool // Text names the action that claims the key
}

// ChooseProtocol returns [CascadeProtocol] unless the tables use `senders`, rollback, asynchronous delivery or
// `cancel_on_exit`, which only [TransactionProtocol] tests.
func ChooseProtocol(tables *jit.Tables) Protocol {
	needed := false
	for _, node := range jitraw.Program(tables).Entities {
		ir.EachReaction(node, func(_ ir.ActionID, trigger *ir.Trigger) { needed = needed || trigger.Rollback || trigger.Async })
		needed = needed || slices.ContainsFunc(node.Actions, func(a ir.Action) bool { return a.Senders != nil }) ||
			slices.ContainsFunc(node.Calls, func(call ir.OutsideCall) bool { return call.CancelOnExit })
	}
	if needed {
		return TransactionProtocol
	}
	return CascadeProtocol
}

// Generate makes the vectors of some tables. They list their records, which need not be reachable, and their answers
// are the runtime's. The same tables give the same file. If ctx ends, the remaining actions are listed as uncovered.
func Generate(ctx context.Context, tables *jit.Tables, protocol Protocol) *Encoded {
	g := &generator{
		ctx: ctx, tables: tables, program: jitraw.Program(tables), engine: transaction.NewEngine(tables),
		entities: map[string]*ir.Entity{}, seen: map[[sha256.Size]byte]bool{}, names: map[string]int{}, members: map[memberQuery]Record{},
		accepted: map[*ir.Block]bool{}, refused: map[*ir.Clause]bool{}, sent: map[*ir.Trigger]bool{}, coveredKeys: map[transaction.Key]bool{},
	}
	g.Format, g.Digest = protocol, tables.Digest()
	for _, node := range g.program.Entities {
		g.entities[node.Name] = node
	}
	for _, node := range g.program.Entities {
		if protocol == TransactionProtocol && ctx.Err() == nil {
			g.coverEntity(node)
		}
		for a := range node.Actions {
			uncoveredCount := len(g.Uncovered)
			if ctx.Err() == nil {
				g.coverAction(node, &node.Actions[a])
			}
			if ctx.Err() != nil {
				g.Uncovered = append(g.Uncovered[:uncoveredCount], node.Name+"."+node.Actions[a].Name+": the timeout expired")
			}
		}
	}
	g.Count = len(g.lines)
	return &g.Encoded
}

func (g *generator) newTestCase(node *ir.Entity, action *ir.Action, block *ir.Block, states []ir.StateID) *testCase {
	param := func(id ir.ParamID) []variable {
		if !slices.ContainsFunc(block.Params, func(p ir.Param) bool { return p.ID == id }) {
			return nil
		}
		return []variable{{name: action.Params[id]}}
	}
	root := frame{key: key{node.Name, ir.DefaultRecordID(node)}, node: node, param: param}
	return &testCase{generator: g, root: root, action: action, block: block, states: states, chosen: map[variable]value.Value{}}
}

func (g *generator) coverAction(node *ir.Entity, action *ir.Action) {
	blockStates := ir.BlockStates(node, action)
	base := g.newTestCase(node, action, &ir.Block{}, []ir.StateID{node.Initial})
	for b, states := range blockStates {
		if len(states) > 0 { // an earlier block may shadow this one altogether, and then it has no behaviour
			base = g.newTestCase(node, action, &action.Blocks[b], states)
			base.coverBlock()
		}
	}
	base.solve(base.guard)
	taken := slices.Concat(blockStates...)
	for id, state := range node.States {
		if !slices.Contains(taken, ir.StateID(id)) && (len(blockStates) > 0 || ir.StateID(id) == node.Initial) {
			base.choose(variable{key: base.root.key}, value.OfString(state.Name))
			base.add("from "+state.Name, base.request())
		}
	}
	for t := range action.Triggers {
		base.requireCovered(g.sent[&action.Triggers[t]] || len(blockStates) == 0, describeReaction(&action.Triggers[t]))
	}
}

func describeReaction(reaction *ir.Trigger) string {
	if reaction.Target == ir.None {
		return fmt.Sprintf("the reaction %s, since %s is not loaded", reaction.Name, reaction.Type)
	}
	return "the reaction " + reaction.Name
}

func (s *testCase) requireCovered(covered bool, what string) {
	if !covered {
		s.Uncovered = append(s.Uncovered, s.root.entity+"."+s.action.Name+": "+what)
	}
}

func (s *testCase) coverBlock() {
	for _, state := range s.states {
		name := s.root.node.States[state].Name
		s.tryVector("from "+name, func() []goal {
			s.choose(variable{key: s.root.key}, value.OfString(name))
			return s.guard()
		})
	}
	if len(s.block.Effects) > 0 {
		s.nonZeroDefaults = true
		s.tryVector("effects", s.guard)
		s.nonZeroDefaults = false
	}
	s.coverParams()
	if s.Format == TransactionProtocol {
		s.coverSenders()
	}
	for i := range s.block.Guard {
		s.coverClause(i)
	}
	for _, trigger := range ir.Reactions(s.action, s.block) {
		s.coverReaction(trigger)
	}
	for _, spawn := range ir.Reactions(&ir.Action{}, s.block) {
		s.requireCovered(s.sent[spawn], describeReaction(spawn))
	}
	s.requireCovered(s.accepted[s.block], "acceptance from "+s.root.node.States[s.states[0]].Name)
}

// guard returns the goals that make the block accept.
func (s *testCase) guard() []goal { return s.clauses(s.block.Guard) }

func (s *testCase) clauses(clauses []ir.Clause) (goals []goal) {
	for _, clause := range clauses {
		goals = append(goals, s.buildGoals(s.root, clause.Cond, true)...)
	}
	return goals
}

func (s *testCase) coverParams() {
	if !s.solve(s.guard) {
		return
	}
	addVariant := func(name, how string, v value.Value) {
		request := s.request()
		if request.Params[name] = v; v.Kind() == value.Absent {
			delete(request.Params, name)
		}
		s.add(name+" "+how, request)
	}
	for _, rule := range s.block.Params {
		name := s.action.Params[rule.ID]
		if rule.Required {
			addVariant(name, "left out", value.Value{})
		}
		if rule.Kind == ir.IntParam || rule.Kind == ir.CountParam {
			addVariant(name, "negative", value.OfInt(-1))
			addVariant(name, "as digits", value.OfString(s.value(variable{name: name}).String()))
			addVariant(name, "no number", value.OfString("many"))
		}
	}
	if len(s.block.Params) > 0 || s.root.node.Strict {
		addVariant("undeclared", "given", value.OfString(textPrefix+"undeclared"))
	}
}

// coverClause puts one clause at each of its boundaries. The other clauses hold, or if they cannot, those before it.
func (s *testCase) coverClause(i int) {
	guard := s.block.Guard
	at := func(boundary *ir.Expr) {
		for _, others := range [][]ir.Clause{slices.Concat(guard[:i], guard[i+1:]), guard[:i]} {
			if s.tryVector(guard[i].Text, func() []goal { return append(s.buildGoals(s.root, boundary, true), s.clauses(others)...) }) {
				return
			}
		}
	}
	for _, boundary := range s.boundaries(guard[i].Cond) {
		at(boundary)
	}
	if !s.refused[&guard[i]] {
		at(expr(ir.Not, guard[i].Cond))
	}
	s.requireCovered(s.refused[&guard[i]], "refusal by "+guard[i].Text)
}

// solve discards all choices and chooses values that meet some goals.
func (s *testCase) solve(goals func() []goal) bool {
	clear(s.chosen)
	s.hints, s.evaluation = s.hints[:0], evaluation{}
	all := goals()
	s.budget = cmp.Or(s.attemptLimit, maxAttempts)
	for _, g := range all {
		s.budget += len(g.variables)
	}
	if s.ctx.Err() != nil || !s.satisfyGoals(all) {
		return false
	}
	if s.Format == TransactionProtocol && s.action != nil {
		s.repair(all)
	}
	return true
}

// tryVector adds a vector that meets some goals, if it finds one.
func (s *testCase) tryVector(what string, goals func() []goal) bool {
	found := s.solve(goals)
	if found {
		s.add(what, s.request())
	}
	return found
}

func (s *testCase) add(what string, request *Request) {
	switch {
	case s.ctx.Err() != nil:
	case s.Format == TransactionProtocol:
		s.addTransaction(what, Question{Request: *request})
	default:
		s.addCascade(what, request)
	}
}

func (s *testCase) addCascade(what string, request *Request) {
	w := s.newWorld()
	cascade, err := w.run(request)
	q := &Question{Records: w.listed, Request: *request}
	outcome, failure := w.outcome(cascade, err)
	if len(s.members) > 0 && failure == nil { // an aggregate also covers the records that were listed after it was read
		outcome, failure = q.computeOutcome(s.engine, CascadeProtocol)
	}
	if failure == nil && s.addVector(what, q, outcome) { // what a cascade that is too large would cover stays uncovered
		s.recordCoverage(cascade, err)
	}
}

// addVector adds a vector unless an equal one exists. It reports false if the vector is too large.
func (g *generator) addVector(what string, q *Question, outcome *Outcome) bool {
	unnamed := encodeJSON(Vector{*q, *outcome})
	if len(unnamed) > maxLine/2 {
		return false
	}
	hash := sha256.Sum256(unnamed)
	if g.seen[hash] {
		return true
	}
	g.seen[hash] = true
	name := q.Request.Entity + "." + q.Request.Action + ": " + what
	if q.Request.Create {
		name = "new " + q.Request.Entity + ": " + what
	} else if q.Request.Action == "" {
		name = q.Request.Entity + ": " + what
	}
	if g.names[name]++; g.names[name] > 1 {
		name = fmt.Sprintf("%s (%d)", name, g.names[name])
	}
	g.lines = append(g.lines, insertName(unnamed, name))
	return true
}

func (s *testCase) recordCoverage(cascade *jit.Cascade, err error) {
	if refusal, refused := errors.AsType[*jit.Refusal](err); refused {
		if refusal.Clause >= 0 {
			s.refused[&s.action.Blocks[refusal.Block].Guard[refusal.Clause]] = true
		}
		return
	}
	s.accepted[&s.action.Blocks[cascade.Block]] = true
	for i := range cascade.Reactions {
		if r := &cascade.Reactions[i]; r.Outcome != jit.NotSent && r.Outcome != jit.NotLoaded {
			s.sent[jitraw.Trigger(r)] = true
		}
	}
}
