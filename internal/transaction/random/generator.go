package random

import (
	"math/rand/v2"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

const (
	poolSize    = 4 // of each type, the number of newest records that are chosen from
	pendingOdds = 4 // one request in so many uses pending work, if there is any
)

// Generator draws requests to the records of some types. It caches what it derives from the specs.
type Generator struct {
	// Discards, if it is set, reports whether the caller will discard a request for an action. Such a request gets no
	// parameters, which saves most of its cost; the requests after it stay the same.
	Discards func(ir.EntityID, ir.ActionID) bool

	engine *transaction.Engine
	types  []ir.EntityID
	rng    *rand.Rand

	usages          map[variable]*usage
	actionsFrom     map[stateKey][]ir.ActionID
	blockConstants  map[*ir.Block]*constants
	globalConstants *constants
}

type stateKey struct {
	entity ir.EntityID
	status ir.StateID
}

// NewGenerator returns a generator for types, which must not be empty.
func NewGenerator(engine *transaction.Engine, types []ir.EntityID, rng *rand.Rand) *Generator {
	return &Generator{
		engine: engine, types: types, rng: rng, usages: map[variable]*usage{}, actionsFrom: map[stateKey][]ir.ActionID{},
		blockConstants: map[*ir.Block]*constants{}, globalConstants: collectGlobalConstants(engine, types),
	}
}

func pick[T any](g *Generator, from []T) T { return from[g.rng.IntN(len(from))] }

// drawChance returns true with probability 1/odds.
func (g *Generator) drawChance(odds int) bool { return g.rng.IntN(odds) == 0 }

// DrawRequest returns a request other than a creation. Found is false if the type or record that it draws has none.
func (g *Generator) DrawRequest(store *transaction.Memory) (request transaction.Request, found bool) {
	if pending := store.AllPending(); len(pending) > 0 && g.drawChance(pendingOdds) {
		return g.drawPendingRequest(store, pick(g, pending)), true
	}
	entity := pick(g, g.types)
	record := g.drawRecord(store, entity)
	if record == nil {
		return request, false
	}
	return g.drawAction(store, entity, record)
}

// DrawRequestTo is like DrawRequest, for one record that exists and the deliveries that it has sent.
func (g *Generator) DrawRequestTo(store *transaction.Memory, ref transaction.Ref) (request transaction.Request, found bool) {
	var pending []*transaction.Pending
	for _, p := range store.AllPending() {
		if p.Ref == ref || p.Kind == transaction.Delivery && p.Source == ref {
			pending = append(pending, p)
		}
	}
	if len(pending) > 0 && g.drawChance(2) {
		return g.drawPendingRequest(store, pick(g, pending)), true
	}
	return g.drawAction(store, ref.Entity, store.Lookup(ref))
}

func (g *Generator) drawAction(store *transaction.Memory, entity ir.EntityID, record *jit.Record) (request transaction.Request, found bool) {
	actions := g.listActions(entity, jitraw.Status(record))
	if len(actions) == 0 {
		return request, false
	}
	action := pick(g, actions)
	isDiscarded := g.Discards != nil && g.Discards(entity, action)
	return transaction.Send(entity, record.ID(), action, g.drawParams(store, entity, record, action, isDiscarded)), true
}

// DrawCreation returns a request for a new record, with values for most of its inputs.
func (g *Generator) DrawCreation(store *transaction.Memory, entity ir.EntityID, id string) transaction.Request {
	var inputs value.Object
	for index, field := range g.engine.Entity(entity).Fields {
		if !field.Input || g.drawChance(omitOdds) {
			continue
		}
		if inputs == nil {
			inputs = value.Object{}
		}
		inputs[field.Name] = g.drawValue(store, ir.AnyParam, g.inferUsage(variable{entity, ir.None, index}), g.globalConstants)
	}
	return transaction.Create(entity, id, inputs)
}

// DrawFirstAction returns a creation together with an action for the new record. Found is false if a client can send none.
func (g *Generator) DrawFirstAction(store *transaction.Memory, creation transaction.Request) (request transaction.Request, found bool) {
	record, err := jitraw.Entity(g.engine.Tables(), creation.Entity).New(creation.ID, creation.Inputs)
	if err != nil {
		return request, false
	}
	request, found = g.drawAction(store, creation.Entity, record)
	request.Create, request.Inputs = true, creation.Inputs
	return request, found
}

func (g *Generator) drawPendingRequest(store *transaction.Memory, p *transaction.Pending) transaction.Request {
	switch {
	case p.Kind != transaction.Call:
		return transaction.Fire(p)
	case g.drawChance(2):
		return transaction.Fail(p, "failed")
	}
	action := ir.ActionID(g.rng.IntN(len(g.engine.Entity(p.Entity).Actions)+1) - 1) // ir.None too
	if len(p.Call.OnSuccess) > 0 {
		action = g.engine.ActionID(p.Entity, pick(g, p.Call.OnSuccess))
	}
	return transaction.Succeed(p, action, g.drawParams(store, p.Entity, store.Lookup(p.Ref), action, false))
}

// drawRecord returns nil if entity has no record.
func (g *Generator) drawRecord(store *transaction.Memory, entity ir.EntityID) *jit.Record {
	if len(store.Records(entity)) == 0 {
		return nil
	}
	records := store.Records(entity)
	return pick(g, records[max(len(records)-poolSize, 0):])
}

// listActions returns the actions that a client may send and that have a block for a status.
func (g *Generator) listActions(entity ir.EntityID, status ir.StateID) []ir.ActionID {
	key, all := stateKey{entity, status}, g.engine.Entity(entity).Actions
	actions, cached := g.actionsFrom[key]
	if cached {
		return actions
	}
	for id := range all {
		if all[id].AllowsClient() && all[id].SelectBlock(status) != nil {
			actions = append(actions, ir.ActionID(id))
		}
	}
	g.actionsFrom[key] = actions
	return actions
}

func (g *Generator) drawParams(store *transaction.Memory, entity ir.EntityID, record *jit.Record, id ir.ActionID, isDiscarded bool) (params value.Object) {
	if id == ir.None {
		return nil
	}
	action := &g.engine.Entity(entity).Actions[id]
	block := action.SelectBlock(jitraw.Status(record))
	if block == nil || len(block.Params) == 0 {
		return nil
	}
	if !isDiscarded {
		params = make(value.Object, len(block.Params))
	}
	for _, param := range block.Params {
		if param.Required || param.NonEmpty || !g.drawChance(omitOdds) {
			drawn := g.drawValue(store, param.Kind, g.inferUsage(variable{entity, id, int(param.ID)}), g.collectBlockConstants(block))
			if !isDiscarded {
				params[action.Params[param.ID]] = drawn
			}
		}
	}
	return params
}

// DrawConstant returns one of the specs' strings, or a short one.
func (g *Generator) DrawConstant() string { return pick(g, g.globalConstants.texts).Text() }
