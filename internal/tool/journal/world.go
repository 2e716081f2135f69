package journal

import (
	"errors"
	"fmt"
	"slices"

	"github.com/temper/temper/host"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// world is the records as the journal has left them when an event comes.
type world struct {
	*records
	complete bool // the journal has every record, in the order of the commits
	event    *host.Event
	unknown  host.Ref // one that the event's guard read, and whose state is not known; with no ID, all of a type

	hasReadRelated bool // the event's guard read another record or an aggregate

	totals      map[group]value.Value
	hasDiverged map[*jit.Entity]bool // some record of the type
}

type group struct {
	aggregate *jit.Aggregate
	key       string
}

type contribution struct {
	group
	amount value.Value
}

func (w *world) totalOf(g group) value.Value {
	if total, found := w.totals[g]; found {
		return total
	}
	return value.OfInt(0)
}

// updateTotals replaces the contributions of a record with those of its present state.
func (w *world) updateTotals(t *recordState) {
	if !w.complete || t.record == nil || t.isMisfit() {
		return
	}
	for _, c := range t.contributions {
		w.totals[c.group] = w.totalOf(c.group).Sub(c.amount)
	}
	t.contributions = t.contributions[:0]
	for _, aggregate := range t.entity.Aggregates() {
		if key, amount, ok := aggregate.Contribution(t.record); ok && aggregate.Keyed() && !t.deleted {
			c := contribution{group{aggregate, key}, amount}
			t.contributions, w.totals[c.group] = append(t.contributions, c), w.totalOf(c.group).Add(amount)
		}
	}
}

func (w *world) describeUnknown() string {
	if w.unknown.ID == "" {
		return fmt.Sprintf("the guard reads an aggregate over %s, and the journal may not give the state of each", w.unknown.Entity)
	}
	return fmt.Sprintf("the guard reads %s, whose state the journal does not give", w.unknown)
}

// Total implements [jit.Aggregator].
func (w *world) Total(aggregate *jit.Aggregate, key string) (value.Value, error) {
	w.hasReadRelated = true
	if !w.complete || w.hasDiverged[aggregate.Entity()] {
		w.unknown = host.Ref{Entity: aggregate.Entity().Name()}
	}
	return w.totalOf(group{aggregate, key}), nil
}

// Deleted implements [jit.Tombstones].
func (w *world) Deleted(entity, id string) bool {
	t := w.states[host.Ref{Entity: entity, ID: id}]
	return t != nil && t.deleted
}

// Record implements [jit.World].
func (w *world) Record(entity, id string) (*jit.Record, error) {
	ref := host.Ref{Entity: entity, ID: id}
	w.hasReadRelated = true
	switch t := w.states[ref]; {
	case t == nil && w.complete:
	case t == nil || t.diverged || t.isMisfit() || !w.complete && t.at.After(w.event.At):
		w.unknown = ref
	case !t.deleted:
		return t.record, nil
	}
	return nil, nil
}

// Status implements [jit.Outside].
func (w *world) Status(entity, id string) (string, error) {
	w.unknown = host.Ref{Entity: entity, ID: id}
	return "", nil
}

// Add implements [jit.World]. A single step never calls it.
func (w *world) Add(*jit.Record) error { return errors.New("an audit adds no record") }

// NewID implements [jit.World]. It gives the id that the journal has for a spawn's child.
func (w *world) NewID(_ string, route []int) string {
	if position := route[0]; position < len(w.event.Spawned) {
		return w.event.Spawned[position]
	}
	return "(not in the journal)"
}

// withoutRelated returns tables whose guards lack the clauses that read other records.
func withoutRelated(tables *jit.Tables) *jit.Tables {
	program := &ir.Program{}
	for _, row := range jitraw.Program(tables).Entities {
		e := *row
		e.Actions = slices.Clone(e.Actions)
		for a := range e.Actions {
			blocks := slices.Clone(e.Actions[a].Blocks)
			for b := range blocks {
				blocks[b].Guard = slices.DeleteFunc(slices.Clone(blocks[b].Guard), func(c ir.Clause) bool { return ir.ReadsRelated(c.Cond) })
			}
			e.Actions[a].Blocks = blocks
		}
		program.Entities = append(program.Entities, &e)
	}
	return jitraw.New(program)
}
