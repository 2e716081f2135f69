package jit

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// slot holds one field. Bounds and counter effects touch only n, which spares them copying a Value.
type slot struct {
	n int64       // an Int, a Bool as 0 or 1, or the length of a List
	v value.Value // of an Int or a Bool, only the kind is kept up to date
}

var zeroValue = value.OfInt(0)

// slotOf returns a slot that holds v. A record edits its lists in place, so a list's spare capacity is cut off
// wherever the list enters or leaves a slot. A list that has some is thus in an array that the record made.
func slotOf(v value.Value) slot {
	if v.Kind() == value.List {
		return listSlot(slices.Clip(v.Items()))
	}
	return slot{v.Int(), v}
}

func listSlot(items []string) slot { return slot{int64(len(items)), value.OfList(items...)} }

// value is for a reader that keeps no list past the next step. Others call [Record.share].
func (s *slot) value() value.Value {
	switch s.v.Kind() {
	case value.Int:
		return value.OfInt(s.n)
	case value.Bool:
		return value.OfBool(s.n != 0)
	case value.List:
		return value.OfList(slices.Clip(s.v.Items())...)
	case value.Absent, value.Null, value.String, value.Fraction, value.Other:
	}
	return s.v
}

// share returns a field that the caller may retain. If that is a list, the record notes that it may no longer move the items.
func (r *Record) share(id ir.FieldID) value.Value {
	s := &r.fields[id]
	if items := s.v.Items(); cap(items) > len(items) && !r.shared.Load() {
		r.shared.Store(true)
	}
	return s.value()
}

// exclusiveItems returns the items of a list in an array that nobody else has, and which has spare capacity.
func (r *Record) exclusiveItems(id ir.FieldID) []string {
	if r.shared.Load() {
		r.shared.Store(false)
		for i := range r.fields {
			r.fields[i] = slotOf(r.fields[i].value())
		}
	}
	items := r.fields[id].v.Items()
	if cap(items) == len(items) {
		return slices.Grow(items, 2) // so that the next append leaves spare capacity too
	}
	return items
}
