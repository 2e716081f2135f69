package encode

import (
	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// A declared list is modelled as a multiset: its length, and how often it holds each item. The order is not kept.

func (r Record) readList(f *field) symbolicValue {
	t := r.Terms
	counts := func(item term.Term) term.Term {
		isString := t.In(item, stringTags)
		if isString == term.False {
			return r.zero
		}
		return t.Ite(isString, r.Read(f.counts, r.Index, item), r.zero)
	}
	parts := []term.Term{r.Read(f.number, r.Index, term.False)}
	for _, item := range r.trackedItems(f) {
		parts = append(parts, counts(t.Const(item)))
	}
	length := t.Sum(parts)
	return symbolicValue{t.Ite(t.EqualsAny(length, 0), t.Const(tagEmptyList), t.Const(tagList)), length, counts}
}

// assignList replaces a list, if the value is one.
func (x *execution) assignList(r Record, f *field, list symbolicValue) {
	t, when, untracked := x.Terms, x.Terms.In(list.tag, listTags), x.computeLength(list)
	for _, item := range x.trackedItems(f) {
		untracked = t.SaturatingSub(untracked, x.countItem(list, t.Const(item)))
	}
	x.writeCell(r, f.number, when, untracked)
	x.writeCounts(r, f, when, term.False, func(item term.Term) term.Term { return x.countItem(list, item) })
	if f.duplicates != nil && x.mode == singleMode {
		x.writeCell(r, f.duplicates, when, t.Const(tagTrue))
	}
}

func (x *execution) writeCounts(r Record, f *field, when, item term.Term, counts func(item term.Term) term.Term) {
	x.log = append(x.log, write{entity: r.Entity, array: f.counts, index: r.Index, branch: x.branch, when: when, value: item, counts: counts})
}

// changeList runs an append, a remove or a remove_at.
func (x *execution) changeList(r Record, effect *ir.Effect, arg symbolicValue) {
	t, f := x.Terms, &r.Entity.fields[effect.Field]
	list, item, when := r.readList(f), arg.tag, t.In(arg.tag, stringTags)
	if effect.Op == ir.RemoveAt {
		when = t.And(t.EqualsAny(arg.tag, tagNumber), t.In(arg.number, naturals), t.In(x.add(arg.number, -1, list.number), term.AtMost(-1)))
		item = x.pickItem(r, effect.Field, when)
	}
	change := func(count term.Term) term.Term { return t.SaturatingSub(count, x.one) }
	if effect.Op == ir.Append {
		change = func(count term.Term) term.Term { return t.Add(count, x.one) }
	}
	untracked := t.And(when, t.Not(t.EqualsAny(item, x.trackedItems(f)...)))
	others := r.Read(f.number, r.Index, term.False)
	if effect.Op == ir.Remove {
		x.writeCell(r, f.number, untracked, x.clampToZero(x.add(others, -1, list.counts(item))))
		change = func(term.Term) term.Term { return x.zero }
	} else {
		x.writeCell(r, f.number, untracked, change(others))
	}
	if effect.Op == ir.Append && f.duplicates != nil && x.mode == singleMode {
		x.writeCell(r, f.duplicates, t.And(untracked, t.In(list.counts(item), positive)), t.Const(tagTrue))
	}
	x.writeCounts(r, f, when, item, func(other term.Term) term.Term {
		count := list.counts(other)
		return t.Ite(t.Equal(other, item), change(count), count)
	})
}
