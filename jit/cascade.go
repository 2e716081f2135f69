package jit

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// maxReactions bounds the time and memory of one cascade, which can grow exponentially in the number of hops.
const maxReactions = 1 << 18

// ErrTooManyReactions is the error of a cascade that exceeds the limit on its number of reactions.
var ErrTooManyReactions = fmt.Errorf("too-large: the cascade has more than %d reactions", maxReactions)

// Supervisor is the World of a cascade. The cascade decides which reactions are sent, to which records and in which
// order; the Supervisor stores the records and decides what each outcome means. [Action.Run] has one that lists the
// reactions, and package host has one that enforces transactions. An error from any method ends the cascade.
//
// Add is called as soon as a reaction creates a record, and Record must return that record from then on.
type Supervisor interface {
	World
	Aggregator
	// Acquire returns the record that a step is about to change in place, or nil if there is none.
	Acquire(entity *Entity, id string) (*Record, error)
	// BeforeStep is called before reaction.Record is sent the action.
	BeforeStep(action *Action, reaction *Reaction) error
	// AfterReaction is called when the outcome is known, before the reactions to it run. The request itself is reported
	// with Depth 0. The reaction and its Route are valid only during the call.
	AfterReaction(reaction *Reaction) error
}

// Runner runs cascades depth first. It is also the World that their steps see. It is not safe for concurrent use.
type Runner struct {
	Supervisor
	// DetectUnderflow makes the Runner set [Step.Underflowed], which costs a copy of the record for a step with a `-=`.
	DetectUnderflow bool
	// MaxDerivedIDBytes, unless it is 0, makes `create_if_missing` derive an id from the SHA-256 of its source's id where
	// the result would otherwise be longer.
	MaxDerivedIDBytes int

	route         []int
	spawned       []string // by the current step
	reactionCount int
	current       Reaction // reused, since a reaction is reported before the next one starts
}

// Run sends an action to a record and runs the cascade. The caller must have acquired the record. A refusal is not an
// error: it is reported to the Supervisor. An overflow is, and gives a [*Refusal].
func (c *Runner) Run(a *Action, r *Record, params map[string]value.Value) error {
	var p *Params
	if len(params) > 0 {
		p = a.Params(params)
	}
	return c.run(a, r, p, params)
}

func (c *Runner) run(a *Action, r *Record, p *Params, params map[string]value.Value) error {
	if r.entity != a.entity {
		return errForeignHandle
	}
	c.route, c.reactionCount = c.route[:0], 0
	c.current = Reaction{
		Action: a.Name(), Params: params, From: r.Status(), To: r.Status(), Record: r, Block: ir.None,
		Entity: r.entity.Name(), ID: r.ID(),
	}
	return c.step(a, p)
}

// step sends the action to the record of the current reaction, reports the outcome and runs the reactions to it.
func (c *Runner) step(a *Action, p *Params) error {
	reaction := &c.current
	r := reaction.Record
	b := a.blockFor(r.status)
	if b != nil {
		reaction.Block = b.index
	}
	if err := c.BeforeStep(a, reaction); err != nil {
		return err
	}
	underflows := c.DetectUnderflow && b != nil && b.underflows(r, p)
	c.spawned = nil
	reaction.result, reaction.params = a.Step(r, p, c), p
	switch result := reaction.result; {
	case result.site.err != nil || result.site.kind == Overflow:
		return result.Err()
	case !result.Accepted():
		reaction.Outcome, reaction.Refusal = Refused, result.refusal()
		return c.AfterReaction(reaction)
	}
	reaction.Outcome, reaction.To, reaction.Spawned, reaction.Underflowed = Accepted, r.Status(), c.spawned, underflows
	if err := c.AfterReaction(reaction); err != nil {
		return err
	}
	return c.runReactions(cause{source: r, snapshot: r, block: b, params: p, spawned: c.spawned})
}

// underflows reports whether a `-=` of the block would subtract more than its counter holds.
func (b *block) underflows(r *Record, p *Params) bool {
	if !slices.ContainsFunc(b.effects, func(e effect) bool { return e.op == ir.Decrease }) || b.checkParams(r, p).site != nil {
		return false
	}
	r = r.Clone()
	single := block{action: b.action, node: &ir.Block{}, paramRules: b.paramRules, to: b.to}
	for i := range b.effects {
		if e := &b.effects[i]; e.op == ir.Decrease {
			if order, _ := b.evaluateArgument(e.node.Arg, r, p).Compare(r.fields[e.field].value()); order > 0 {
				return true
			}
		}
		single.effects = b.effects[i : i+1]
		single.apply(r, p, storedSpawns(nil))
	}
	return false
}

// cause is an accepted step, as its reactions see it.
type cause struct {
	source   *Record
	snapshot *Record // the source as the step left it
	block    *block
	params   *Params
	spawned  []string
}

func (c *Runner) runReactions(from cause) error {
	if len(from.block.reactions) > 1 {
		from.snapshot = from.source.Clone() // the cascade of an earlier sibling may step the source again
	}
	for position, trigger := range from.block.reactions {
		if c.reactionCount++; c.reactionCount > maxReactions {
			return ErrTooManyReactions
		}
		c.route = append(c.route, position)
		if err := c.runReaction(&from, trigger); err != nil {
			return err
		}
		c.route = c.route[:len(c.route)-1]
	}
	return nil
}

func (c *Runner) runReaction(from *cause, trigger *ir.Trigger) error {
	c.current = Reaction{
		Action: trigger.ActionName, Block: ir.None,
		Trigger: trigger.Name, Source: from.source, Entity: trigger.Type, Depth: len(c.route),
		Route: c.route, Outcome: NotSent, DropOK: trigger.AllowsDrop(), trigger: trigger,
	}
	reaction := &c.current
	sent, err := c.prepareMessage(from, reaction)
	switch {
	case err != nil:
		return err
	case !sent && reaction.Depth > ir.MaxHops:
		return nil
	case !sent:
	case trigger.Target == ir.None:
		reaction.Outcome = NotLoaded
	case reaction.Depth > ir.MaxHops && !trigger.Async:
		reaction.Outcome = TooDeep
	default:
		return c.deliver(from.source.entity.tables.entities[trigger.Target], reaction)
	}
	return c.AfterReaction(reaction)
}

// prepareMessage reports whether a reaction is sent. If so it sets the arguments, and the id unless that is still to be
// generated.
func (c *Runner) prepareMessage(from *cause, reaction *Reaction) (bool, error) {
	trigger, node := reaction.trigger, from.source.entity.node
	if trigger.Guard != nil {
		s := scope{record: from.snapshot, self: from.source, world: c}
		if holds := s.holds(trigger.Guard); !holds || s.err != nil {
			return false, s.err
		}
	}
	if trigger.As != ir.None {
		as := from.snapshot.fields[trigger.As].v
		if as.Empty() {
			reaction.EmptyField = node.Fields[trigger.As].Name
			return false, nil
		}
		reaction.As = as.Text()
	}
	if position := c.route[len(c.route)-1]; position < len(from.spawned) {
		reaction.ID = from.spawned[position]
	} else if trigger.Resolver != ir.Create {
		if reaction.ID = c.resolveTargetID(from, trigger); reaction.ID == "" {
			if field := node.Links[trigger.Link].Field; field != ir.None {
				reaction.EmptyField = node.Fields[field].Name
			}
			return false, nil
		}
	}
	reaction.Params = make(map[string]value.Value, len(trigger.Args))
	evaluate := func(x *ir.Expr) value.Value { return from.block.evaluateArgument(x, from.snapshot, from.params) }
	for _, arg := range trigger.Args {
		v := evaluate(arg.From)
		if v.Kind() == value.Fraction && arg.From.Overflows(evaluate) {
			refusal := newRefusal(Overflow, from.source.entity, from.block.action.Name(), from.snapshot.Status())
			refusal.Var = arg.Name
			return false, refusal
		}
		if v.Kind() != value.Absent && v.Kind() != value.Null {
			reaction.Params[arg.Name] = v
		}
	}
	return true, nil
}

// resolveTargetID returns the id that a trigger's link names, or "".
func (c *Runner) resolveTargetID(from *cause, trigger *ir.Trigger) string {
	const suffix = "-derived"
	id := stringOf(from.snapshot.reference(trigger.Link))
	if id != "" || trigger.Resolver != ir.CreateIfMissing {
		return id
	}
	if id = from.source.ID(); c.MaxDerivedIDBytes > 0 && len(id)+len(suffix) > c.MaxDerivedIDBytes {
		id = fmt.Sprintf("%x", sha256.Sum256([]byte(id)))
	}
	return id + suffix
}

// deliver finds the target of a reaction that is sent, and steps it unless the reaction is asynchronous.
func (c *Runner) deliver(entity *Entity, reaction *Reaction) error {
	trigger := reaction.trigger
	if reaction.ID == "" {
		reaction.ID = c.NewID(entity.Name(), nil)
	}
	if !trigger.Deferred {
		if err := c.findTarget(entity, reaction); err != nil {
			return err
		}
	}
	switch {
	case reaction.Refusal != nil:
		reaction.Outcome = Refused
	case trigger.Action == ir.None && !trigger.Deferred:
		reaction.Outcome = Accepted
	case trigger.Async:
		reaction.Outcome = Queued
	default:
		action := entity.actions[trigger.Action]
		if len(reaction.Params) == 0 {
			return c.step(action, nil)
		}
		return c.step(action, action.Params(reaction.Params))
	}
	return c.AfterReaction(reaction)
}

// findTarget sets the record of a reaction, which it creates if the resolver does, or else a refusal.
func (c *Runner) findTarget(entity *Entity, reaction *Reaction) error {
	resolver := reaction.trigger.Resolver
	target, err := c.Acquire(entity, reaction.ID)
	switch {
	case err != nil:
		return err
	case target == nil && resolver == ir.ByLink:
		reaction.Refusal = newRefusal(NoRecord, entity, reaction.Action, "")
		reaction.Refusal.Found = reaction.ID
		return nil
	case target == nil:
		target, reaction.Created = entity.newRecord(reaction.ID), true
		err = c.Add(target)
	case resolver == ir.Create:
		reaction.Refusal = newRefusal(RecordExists, entity, reaction.Action, target.Status())
		reaction.Refusal.Found = reaction.ID
	}
	reaction.Record, reaction.From, reaction.To = target, target.Status(), target.Status()
	return err
}

// NewID implements [World]. It prefixes suffix with the route of the current reaction.
func (c *Runner) NewID(entity string, suffix []int) string {
	return c.Supervisor.NewID(entity, slices.Concat(c.route, suffix))
}

// Status implements [Outside] through the Supervisor.
func (c *Runner) Status(entity, id string) (string, error) {
	if outside, ok := c.Supervisor.(Outside); ok {
		return outside.Status(entity, id)
	}
	return "", nil
}

// Deleted implements [Tombstones] through the Supervisor.
func (c *Runner) Deleted(entity, id string) bool {
	tombstones, ok := c.Supervisor.(Tombstones)
	return ok && tombstones.Deleted(entity, id)
}

func (c *Runner) spawnID(e *effect, id string) string {
	if id == "" {
		id = c.NewID(e.node.Child.Type, []int{e.position})
	}
	c.spawned = append(c.spawned, id)
	return id
}
