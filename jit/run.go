package jit

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// Cascade is an accepted request and all that followed.
type Cascade struct {
	Step
	Reactions []Reaction // in the order in which they ran
}

// Step is one action sent to one record. Unless it was accepted, To equals From.
type Step struct {
	Event
	Record      *Record // as it is now, after the whole cascade
	Block       int     // as [Result.Block]
	Undeclared  []string
	Tasks       []Task
	Underflowed bool // a `-=` subtracted more than its counter held; see [Runner.DetectUnderflow]
}

// Reaction is one spawn or trigger whose turn came. Its Step has no Record if none was found.
type Reaction struct {
	Step
	Trigger string // for a spawn, the name of the action that spawns
	Source  *Record
	Entity  string // the target's type
	ID      string // the target's id, if it was resolved
	As      string // the value of the trigger's `as` field, if it has one
	Depth   int    // 1 for a reaction to the request itself
	// Route is the position among its siblings (the block's spawns, then the action's triggers) of each reaction from
	// the request down to this one.
	Route   []int
	Outcome Outcome
	Refusal *Refusal // if the Outcome is Refused
	Created bool     // the target is a new record, which stays even if it refused
	DropOK  bool     // the spec says that a refusal is intended
	// EmptyField names the reference or `as` field for which the Outcome is NotSent. It is "" if the guard is false.
	EmptyField string

	trigger *ir.Trigger
	result  Result // of the step, if one was attempted
	params  *Params
}

// Outcome is what became of a reaction.
type Outcome string

// The outcomes.
const (
	NotSent   Outcome = "not-sent" // its guard is false, or its reference or `as` field is empty
	Accepted  Outcome = "accepted" // also a spawn with no action to send
	Refused   Outcome = "refused"
	TooDeep   Outcome = "too-deep"   // it would have been the ninth hop
	NotLoaded Outcome = "not-loaded" // the tables lack its target's type
	Queued    Outcome = "queued"     // it has delivery = "async", so the caller delivers it after the commit
)

// Run takes a step and then, depth first, every reaction to it. A reaction that is refused is listed and the others go
// on. After an error no record has changed: it is a [*Refusal] if the request or a reaction with
// on_refusal = "rollback" was refused, or a counter overflowed anywhere. With a nil World, no other record exists.
func (a *Action) Run(r *Record, p *Params, w World) (*Cascade, error) {
	c := &collector{outer: w, root: r}
	c.runner.Supervisor = c
	err := c.runner.run(a, r, p, p.all())
	if err == nil {
		err = c.addCreated()
	}
	if err != nil {
		c.rollBack()
		return nil, err
	}
	return &c.cascade, nil
}

// collector is the Supervisor of [Action.Run]. It steps the records of the caller's World in place, with an undo log.
type collector struct {
	runner  Runner
	outer   World
	root    *Record
	cascade Cascade
	created Memory
	undo    map[*Record]*Record
}

func (c *collector) Record(entity, id string) (*Record, error) {
	if c.root.is(entity, id) {
		return c.root, nil
	}
	if r, _ := c.created.Record(entity, id); r != nil || c.outer == nil {
		return r, nil
	}
	return c.outer.Record(entity, id)
}

func (c *collector) Acquire(entity *Entity, id string) (*Record, error) {
	return find(c, c.root, entity, id)
}

func (c *collector) Add(r *Record) error { return c.created.Add(r) }

func (c *collector) NewID(entity string, route []int) string {
	return generateID(c.outer, entity, route)
}

func (c *collector) Status(entity, id string) (string, error) {
	if outside, ok := c.outer.(Outside); ok {
		return outside.Status(entity, id)
	}
	return "", nil
}

// Total adds to the total of the caller's World the records that it does not hold yet.
func (c *collector) Total(g *Aggregate, key string) (value.Value, error) {
	total, _ := c.created.Total(g, key) // they are of these tables
	if c.outer == nil {
		return total.Add(g.amountIn(key, c.root)), nil
	}
	aggregator, ok := c.outer.(Aggregator)
	if !ok {
		return value.Value{}, fmt.Errorf("a condition reads an aggregate over %s, and the World is not a jit.Aggregator", g.entity.Name())
	}
	stored, err := aggregator.Total(g, key)
	if err != nil || g.entity != c.root.entity {
		return total.Add(stored), err
	}
	// The record of the request replaces the World's copy of it, if that is another.
	stale, err := c.outer.Record(g.entity.Name(), c.root.ID())
	if stale != nil {
		stored = stored.Sub(g.amountIn(key, stale))
	}
	return total.Add(stored).Add(g.amountIn(key, c.root)), err
}

func (c *collector) BeforeStep(a *Action, reaction *Reaction) error {
	r := reaction.Record
	// A request with no reactions is a single step, which is atomic by itself.
	if b := a.blockFor(r.status); b == nil || reaction.Depth == 0 && len(b.reactions) == 0 || c.undo[r] != nil {
		return nil
	}
	if c.undo == nil {
		c.undo = map[*Record]*Record{}
	}
	c.undo[r] = r.Clone()
	return nil
}

func (c *collector) AfterReaction(reaction *Reaction) error {
	isRequest := reaction.trigger == nil
	switch {
	case reaction.Refusal != nil && (isRequest || reaction.trigger.Rollback):
		return reaction.Refusal
	case reaction.Outcome == TooDeep && reaction.trigger.Rollback:
		return fmt.Errorf("the reaction %s would be the ninth hop, and rolls back", reaction.Trigger)
	case reaction.result.site != nil:
		reaction.Undeclared, reaction.Tasks = reaction.result.Undeclared(reaction.params), reaction.result.tasks(reaction.Record)
	}
	if isRequest {
		c.cascade.Step = reaction.Step
		return nil
	}
	reaction.Route, reaction.result, reaction.params = slices.Clone(reaction.Route), Result{}, nil
	c.cascade.Reactions = append(c.cascade.Reactions, *reaction)
	return nil
}

// addCreated adds the new records to the caller's World, in the order of their creation.
func (c *collector) addCreated() error {
	for i := range c.cascade.Reactions {
		if reaction := &c.cascade.Reactions[i]; reaction.Created && c.outer != nil {
			if err := c.outer.Add(reaction.Record); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *collector) rollBack() {
	for r, before := range c.undo {
		r.status, r.fields = before.status, before.fields
	}
}
