package diff

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/tool/diff/product"
	"github.com/temper/temper/internal/transaction"
)

// pendingSend is one way in which a timer or a call sends an action to its record.
type pendingSend struct {
	action ir.ActionID
	// key is equal in two versions if they start the work at the same steps, and it sends the same request.
	key string
	// readsRecord is set if the arguments depend on when the timer starts.
	readsRecord bool
}

// listPendingSends returns what the timeouts, schedules and calls of one version of a type can send in the old states.
func listPendingSends(m *product.Mapping, e *ir.Entity, t *product.Translator) (sends []pendingSend) {
	for state := range ir.StateID(len(e.States)) {
		if m.Old.FindState(e.States[state].Name) == ir.None {
			continue
		}
		for i := range e.Timeouts {
			if e.Timeouts[i].State == state {
				sends = append(sends, listTimeoutSends(e, t, &e.Timeouts[i])...)
			}
		}
		for i := range e.Actions {
			if block := e.Actions[i].SelectBlock(state); block != nil {
				for _, send := range listBlockSends(e, t, block) {
					send.key = fmt.Sprintf("%q in %q: %s", e.Actions[i].Name, e.States[state].Name, send.key)
					sends = append(sends, send)
				}
			}
		}
	}
	return sends
}

// listTimeoutSends returns a send for the entry to the state, and one for each action that starts the timer again.
func listTimeoutSends(e *ir.Entity, t *product.Translator, timeout *ir.Timeout) []pendingSend {
	send := pendingSend{action: timeout.Action, key: fmt.Sprintf("timeout of %q sends %q", e.States[timeout.State].Name, e.Actions[timeout.Action].Name)}
	for _, arg := range timeout.Args {
		send.key += fmt.Sprintf(" %q=%p", arg.Name, t.Expr(arg.From))
		arg.From.Walk(func(x *ir.Expr) { send.readsRecord = send.readsRecord || x.Op == ir.FieldRef && x.Field != ir.IDField })
	}
	if send.readsRecord { // a swap starts the timer again if its time differs
		send.key += fmt.Sprint(" after ", timeout.Seconds)
	}
	sends := []pendingSend{send}
	for _, id := range slices.Concat(timeout.ResetOn, timeout.FireNowOn) {
		sends = append(sends, pendingSend{send.action, send.key + " on " + e.Actions[id].Name, send.readsRecord})
	}
	return sends
}

func listBlockSends(e *ir.Entity, t *product.Translator, block *ir.Block) (sends []pendingSend) {
	add := func(action ir.ActionID, how string) {
		if action != ir.None {
			sends = append(sends, pendingSend{action: action, key: fmt.Sprintf("%s %q", how, e.Actions[action].Name)})
		}
	}
	for _, effect := range block.Effects {
		if effect.Op == ir.Schedule {
			add(product.FindAction(e, effect.Name), "schedules")
		}
		if effect.Op == ir.ScheduleAt {
			add(product.FindAction(e, effect.Name), fmt.Sprintf("schedules at %p", t.Expr(&ir.Expr{Op: ir.FieldRef, Field: effect.Field})))
		}
		for _, id := range effect.Calls {
			call := &e.Calls[id]
			how := fmt.Sprintf("call %q with cancel_on_exit = %t", call.Name, call.CancelOnExit)
			for action := range ir.ActionID(len(e.Actions)) {
				if slices.Contains(call.OnSuccess, e.Actions[action].Name) || len(call.OnSuccess) == 0 && e.Actions[action].AllowsIntegration() {
					add(action, how+" succeeds with")
				}
			}
			add(product.FindAction(e, call.OnFailure), how+" fails with")
			for state := ir.StateID(0); call.OnFailure == "" && int(state) < len(e.States); state++ {
				add(transaction.FindCompensation(e, state), fmt.Sprintf("%s fails in %q with", how, e.States[state].Name))
			}
		}
	}
	return sends
}

// keepsPendingWork reports whether the new version can send each request that a timer or a call sends to an old record,
// before the swap or because of it. That is so for each action that is open to clients.
func (c *Comparison) keepsPendingWork(m *product.Mapping) bool {
	forOld, forNew := c.NewTranslators(m)
	surplus := map[string]int{} // of the new version
	newSends := slices.DeleteFunc(listPendingSends(m, m.New, forNew), func(send pendingSend) bool { return m.New.Actions[send.action].AllowsClient() })
	for _, send := range newSends {
		surplus[send.key]++
	}
	for _, send := range listPendingSends(m, m.Old, forOld) {
		if id := product.FindAction(m.New, m.Old.Actions[send.action].Name); id == ir.None || m.New.Actions[id].AllowsClient() {
			continue
		}
		if surplus[send.key]--; surplus[send.key] < 0 {
			return false
		}
	}
	return !slices.ContainsFunc(newSends, func(send pendingSend) bool { return send.readsRecord && surplus[send.key] > 0 })
}
