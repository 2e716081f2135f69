package jit

import (
	"math"

	"github.com/temper/temper/internal/ir"
)

// fastPath is the flattest form of a block that has no parameters, tests only bounds, and changes only counters and bools
// by constants. Such a step needs no call at all, which halves its time.
type fastPath struct {
	bounds  []bound // the guard, and the bounds that rule out an overflow
	updates []counterUpdate
}

// counterUpdate is an effect as n = max(n&keep + by, 0).
type counterUpdate struct {
	field    ir.FieldID
	keep, by int64
}

// lowerFastPath returns the fast path of a lowered block, if it has one.
func (b *block) lowerFastPath() (p fastPath, ok bool) {
	if len(b.node.Params) > 0 || b.overflowCheck.bits&b.overflowCheck.mask != 0 {
		return fastPath{}, false
	}
	for i := range b.guard {
		if b.guard[i].measure == unbounded {
			return fastPath{}, false
		}
		p.bounds = append(p.bounds, b.guard[i].bound)
	}
	for _, field := range b.overflowCheck.fields {
		p.bounds = append(p.bounds, bound{count, field, 0, math.MaxInt64 &^ b.overflowCheck.mask})
	}
	for i := range b.effects {
		e := &b.effects[i]
		if !e.literal || e.op != ir.Set && e.op != ir.Increase && e.op != ir.Decrease {
			return fastPath{}, false
		}
		s := counterUpdate{field: e.field, keep: -1, by: e.constant.n}
		switch kind := b.action.entity.node.Fields[e.field].Kind; {
		case kind != ir.CounterField && kind != ir.BoolField:
			return fastPath{}, false
		case e.op == ir.Set:
			s.keep = 0
		case e.op == ir.Decrease:
			s.by = -s.by
		}
		p.updates = append(p.updates, s)
	}
	return p, true
}

// step accepts a block whose fast path applies, and leaves every other case to [block.step].
func (a *Action) step(r *Record, p *Params, w World, commit bool) Result {
	if r.entity != a.entity {
		return Result{site: &foreignHandleSite}
	}
	from, fields := r.status, r.fields
	b := a.blockFor(from)
	if b == nil {
		return Result{site: &a.noBlock, from: from}
	}
	if !b.hasFastPath || p != nil {
		return b.step(r, p, w, commit)
	}
	for _, c := range b.fastPath.bounds {
		if c.excludes(fields[c.field].n) {
			return b.step(r, p, w, commit)
		}
	}
	if commit {
		b.setStatus(r)
		for _, s := range b.fastPath.updates {
			n := &fields[s.field].n
			*n = max(*n&s.keep+s.by, 0)
		}
	}
	return Result{site: &b.accepted, from: from}
}
