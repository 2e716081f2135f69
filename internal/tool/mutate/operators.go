package mutate

import (
	"fmt"
	"math"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// Operator is a kind of mutation.
type Operator string

// The mutation operators.
const (
	DropClause    Operator = "drop-clause"
	NegateClause  Operator = "negate-clause"
	MoveBound     Operator = "move-bound"
	WidenFrom     Operator = "widen-from"
	RetargetTo    Operator = "retarget-to"
	DropEffect    Operator = "drop-effect"
	DropTrigger   Operator = "drop-trigger"
	DropSenders   Operator = "drop-senders"
	IgnoreRefusal Operator = "ignore-refusal"
	DeferTrigger  Operator = "defer-trigger"
)

// mutation is a mutant that has not been evaluated yet.
type mutation struct {
	*Mutant
	component *component
	entity    ir.EntityID
	action    ir.ActionID
	// apply changes a copy of the action that has its own lists of blocks and triggers. It must replace, and not write
	// to, any other list.
	apply func(*ir.Action)
	help  string // what would kill it
	// killedEarly is set if a cheap stage has killed it and may have left some invariants open.
	killedEarly bool
}

// applyTo returns the mutant of a program. It shares all that does not change with the original.
func (m *mutation) applyTo(original *ir.Program) *ir.Program {
	mutant, e := &ir.Program{Entities: slices.Clone(original.Entities)}, new(*original.Entities[m.entity])
	mutant.Entities[m.entity], e.Actions = e, slices.Clone(e.Actions)
	action := &e.Actions[m.action]
	action.Blocks, action.Triggers = slices.Clone(action.Blocks), slices.Clone(action.Triggers)
	m.apply(action)
	return mutant
}

// generator lists the mutations of one action.
type generator struct {
	*ir.Entity
	entity    ir.EntityID
	action    ir.ActionID
	mutations []mutation
}

// listMutations returns every mutation of a program, in the order of its types and actions.
func listMutations(program *ir.Program) []mutation {
	g := &generator{}
	for id, e := range program.Entities {
		g.Entity, g.entity = e, ir.EntityID(id)
		for g.action = range ir.ActionID(len(e.Actions)) {
			for b := range g.current().Blocks {
				g.mutateStates(b)
				g.mutateGuard(b)
				g.mutateEffects(b)
			}
			if len(g.current().Blocks) > 0 {
				g.mutateTriggers()
				g.mutateSenders()
			}
		}
	}
	return g.mutations
}

func (g *generator) current() *ir.Action { return &g.Actions[g.action] }

func (g *generator) add(operator Operator, at finding.Position, description, help string, apply func(*ir.Action)) {
	mutant := &Mutant{Entity: g.Name, Action: g.current().Name, Operator: operator, Position: at, Description: description}
	g.mutations = append(g.mutations, mutation{Mutant: mutant, entity: g.entity, action: g.action, apply: apply, help: help})
}

func (g *generator) mutateStates(b int) {
	block := &g.current().Blocks[b]
	for _, id := range ir.StatesOrAll(g.Entity, nil) {
		state := g.States[id].Name
		if len(block.From) > 0 && !slices.Contains(block.From, id) {
			g.add(WidenFrom, block.At, "`from` gains "+state, "say what must hold in "+state+" or after "+g.current().Name+
				", or what may follow "+state+": an invariant, an entry rule or `terminal`",
				func(a *ir.Action) { a.Blocks[b].From = append(slices.Clip(block.From), id) })
		}
		if block.To != ir.None && block.To != id {
			g.add(RetargetTo, block.At, "`to` becomes "+state, "add an invariant or an entry rule that says what a record in "+state+" has been through",
				func(a *ir.Action) { a.Blocks[b].To = id })
		}
	}
}

func (g *generator) mutateGuard(b int) {
	block := &g.current().Blocks[b]
	for i, clause := range block.Guard {
		help := fmt.Sprintf("add an invariant that depends on `%s`", clause.Text)
		if block.To != ir.None {
			help = fmt.Sprintf("add an invariant or an entry rule for %s that depends on `%s`", g.States[block.To].Name, clause.Text)
		}
		replaceWith := func(cond *ir.Expr) func(*ir.Action) {
			return func(a *ir.Action) {
				a.Blocks[b].Guard = slices.Clone(block.Guard)
				a.Blocks[b].Guard[i].Cond = cond
			}
		}
		g.add(DropClause, clause.At, "`"+clause.Text+"` is dropped", help,
			func(a *ir.Action) { a.Blocks[b].Guard = deleteAt(block.Guard, i) })
		g.add(NegateClause, clause.At, "`"+clause.Text+"` is negated", help, replaceWith(&ir.Expr{Op: ir.Not, Args: []*ir.Expr{clause.Cond}}))
		for _, moved := range listMovedBounds(clause.Cond) {
			g.add(MoveBound, clause.At, "`"+clause.Text+"` has "+moved.description, help, replaceWith(moved.cond))
		}
	}
}

func (g *generator) mutateEffects(b int) {
	block := &g.current().Blocks[b]
	for i, effect := range block.Effects {
		var help string
		switch effect.Op {
		case ir.Set, ir.Increase, ir.Decrease, ir.Append, ir.Remove, ir.RemoveAt:
			help = fmt.Sprintf("add an invariant that ties %s to the status or to another variable", g.Fields[effect.Field].Name)
		case ir.Spawn:
			help = "add an invariant that needs the new " + effect.Child.Type + " or its id"
		case ir.Schedule, ir.ScheduleAt, ir.Call:
			help = "add an `eventually` rule that depends on it"
		case ir.Emit:
			continue // no check can see it
		}
		g.add(DropEffect, effect.At, "`"+effect.Text+"` is dropped", help,
			func(a *ir.Action) { a.Blocks[b].Effects = deleteAt(block.Effects, i) })
	}
}

func (g *generator) mutateTriggers() {
	for i, trigger := range g.current().Triggers {
		help := fmt.Sprintf("add an invariant that ties the %s to the %s", g.Name, trigger.Type)
		g.add(DropTrigger, trigger.At, "the trigger "+trigger.Name+" is dropped", help, func(a *ir.Action) { a.Triggers = deleteAt(a.Triggers, i) })
		if trigger.Rollback {
			g.add(IgnoreRefusal, trigger.At, "the trigger "+trigger.Name+" has drop_ok instead of rolling back", help, func(a *ir.Action) {
				a.Triggers[i].Rollback, a.Triggers[i].Required, a.Triggers[i].DropOK = false, false, true
			})
		}
		if trigger.Target != ir.None && !trigger.Async && !trigger.Rollback {
			g.add(DeferTrigger, trigger.At, "the trigger "+trigger.Name+" is delivered asynchronously", help, func(a *ir.Action) { a.Triggers[i].Async = true })
		}
	}
}

func (g *generator) mutateSenders() {
	if action := g.current(); !action.AllowsClient() {
		g.add(DropSenders, action.Blocks[0].At, "a client may send "+action.Name, "add an invariant that holds only because of who sends "+action.Name,
			func(a *ir.Action) {
				a.Senders = new(*action.Senders)
				a.Senders.Client = true
			})
	}
}

func deleteAt[T any](list []T, i int) []T { return slices.Concat(list[:i], list[i+1:]) }

// movedBound is a condition with one of its bounds off by one.
type movedBound struct {
	cond        *ir.Expr
	description string
}

// strictness gives each ordering the one that differs from it only for equal numbers.
var strictness = map[ir.Op]struct {
	other       ir.Op
	description string
}{
	ir.Lt: {ir.Le, "<= for <"}, ir.Le: {ir.Lt, "< for <="},
	ir.Gt: {ir.Ge, ">= for >"}, ir.Ge: {ir.Gt, "> for >="},
}

func listMovedBounds(x *ir.Expr) []movedBound {
	var moved []movedBound
	replace := func(i int, arg *ir.Expr, description string) {
		y := *x
		y.Args = slices.Clone(x.Args)
		y.Args[i] = arg
		moved = append(moved, movedBound{&y, description})
	}
	for i, arg := range x.Args {
		if arg.Op.Class() != ir.ValueClass {
			for _, inner := range listMovedBounds(arg) {
				replace(i, inner.cond, inner.description)
			}
		}
		n := arg.Value.Int()
		if !x.Op.IsComparison() || arg.Op != ir.Literal || arg.Value.Kind() != value.Int || n == math.MinInt64 || n == math.MaxInt64 {
			continue
		}
		for _, near := range []int64{n - 1, n + 1} {
			replace(i, &ir.Expr{Op: ir.Literal, Value: value.OfInt(near)}, fmt.Sprintf("%d for %d", near, n))
		}
	}
	if flip, ordered := strictness[x.Op]; ordered && len(moved) == 0 {
		moved = append(moved, movedBound{&ir.Expr{Op: flip.other, Args: x.Args}, flip.description})
	}
	return moved
}
