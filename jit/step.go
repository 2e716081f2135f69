package jit

import (
	"github.com/temper/temper/value"
)

// Step takes one step on a record; a refused step changes nothing. It does not run spawns or triggers: see
// [Action.Run]. With a nil World, no other record exists.
func (a *Action) Step(r *Record, p *Params, w World) Result { return a.step(r, p, w, true) }

// Can returns what [Action.Step] would, and changes nothing.
func (a *Action) Can(r *Record, p *Params, w World) Result { return a.step(r, p, w, false) }

func (b *block) step(r *Record, p *Params, w World, commit bool) Result {
	from := r.status
	if result := b.checkParams(r, p); result.site != nil {
		return result
	}
	for i := range b.guard {
		var result Result
		switch c := &b.guard[i]; {
		case c.measure != unbounded:
			if n := r.fields[c.field].n; c.excludes(n) {
				return Result{site: c.refused, from: from, kind: c.kind, packed: packed{n: n}}
			}
		case c.sums != nil:
			if left, holds, ok := c.sums.test(r, p); !ok {
				result = b.evaluate(c, r, p, w)
			} else if !holds {
				return Result{site: c.refused, from: from, kind: value.Int, packed: packed{n: left}}
			}
		case c.related != nil:
			result = b.testRelated(c, r, p, w)
		default:
			result = b.evaluate(c, r, p, w)
		}
		if result.site != nil {
			return result
		}
	}
	if b.overflowCheck.mayOverflow(r, p) && b.overflows(r, p) {
		return Result{site: &b.overflow, from: from}
	}
	if b.references != nil {
		if result := b.checkReferences(r, p); result.site != nil {
			return result
		}
	}
	if commit {
		b.apply(r, p, w)
	}
	return Result{site: &b.accepted, from: from}
}
