package jit

import (
	"cmp"
	"fmt"
	"time"

	"github.com/temper/temper/internal/ir"
)

// Violation is a field invariant, or a rule of cross-invariants.toml, that a record breaks. These are no part of a
// step or a proof: a host checks them at its API boundary.
type Violation struct {
	Entity, ID string
	Name       string
	Message    string // the rule's own, or else its assertion
	// Window is zero if the write should be rejected. An eventual rule need only come true within this time.
	Window time.Duration
}

// Error names the record and the rule.
func (v *Violation) Error() string {
	return fmt.Sprintf("%s %q breaks %s: %s", v.Entity, v.ID, v.Name, v.Message)
}

// Check returns the field invariants and then the cross-invariants that a record breaks. Action is what has just
// written the record, or nil if it is new. The error is the World's.
func (r *Record) Check(action *Action, w World) ([]*Violation, error) {
	var violations []*Violation
	s := scope{record: r, self: r, world: w}
	check := func(assert *ir.Expr, name, message string, millis int64) {
		if !s.holds(assert) {
			violations = append(violations, &Violation{r.entity.Name(), r.ID(), name, message, time.Duration(millis) * time.Millisecond})
		}
	}
	node := r.entity.node
	for i := range node.FieldInvariants {
		inv := &node.FieldInvariants[i]
		check(inv.Assert, inv.Name, cmp.Or(inv.Message, "needs "+inv.Text), 0)
	}
	for i := range node.CrossInvariants {
		if inv := &node.CrossInvariants[i]; inv.Action == ir.None || r.entity.actions[inv.Action] == action {
			check(inv.Assert, inv.Name, "needs "+inv.Text, inv.WindowMillis)
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	return violations, nil
}
