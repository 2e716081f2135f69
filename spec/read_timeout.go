package spec

import (
	"cmp"
	"slices"
)

func (r *reader) readTimeout(t *node) Timeout {
	timeout := Timeout{
		State: r.resolveKey(StateSymbol, t, "state"), AfterSeconds: r.readPositive(t, "after_seconds"),
		Action: r.warnIfOutput(r.resolveKey(ActionSymbol, t, "on_timeout")), Args: (&checker{reader: r, slot: timeoutArgSlot}).readArgs(t, r.typeName, text(t, "on_timeout")),
		ResetOn: r.resolveList(ActionSymbol, t, "reset_on"), FireNowOn: r.resolveList(ActionSymbol, t, "fire_now_on"),
		Says: text(t, "says"), DropOK: flag(t, "drop_ok"), At: r.keyAt(cmp.Or(t.Get("on_timeout"), t)),
	}
	for _, action := range timeout.FireNowOn {
		if action.Text == timeout.Action.Text || containsName(timeout.ResetOn, action.Text) {
			r.report(badValue, action.At, "`fire_now_on` cannot name the `on_timeout` action or one in `reset_on`")
		} else if a := r.Entity.actions[action.Text]; a != nil && !a.staysIn(timeout.State.Text) {
			r.report(badValue, action.At, "`fire_now_on` needs an action that is accepted in %s and stays there", timeout.State.Text)
		}
	}
	return timeout
}

// acceptedIn reports whether a block is a step out of a state, its guard apart.
func (b *Block) acceptedIn(state string) bool {
	return b.Kind != Output && (len(b.From) == 0 || containsName(b.From, state))
}

func (a *Action) staysIn(state string) bool {
	return slices.ContainsFunc(a.Blocks, func(b *Block) bool { return b.acceptedIn(state) && cmp.Or(b.To.Text, state) == state })
}

func (r *reader) addTimeoutStates() {
	timed := map[string][]Name{}
	for _, timeout := range r.Entity.Timeouts {
		timed[timeout.Action.Text] = append(timed[timeout.Action.Text], timeout.State)
	}
	for _, action := range r.Entity.Actions {
		for _, b := range action.Blocks {
			if len(b.From) > 0 && len(timed[action.Name.Text]) > 0 {
				b.From = distinct(append(b.From, timed[action.Name.Text]...))
			}
		}
	}
}

func distinct(names []Name) []Name {
	var kept []Name
	seen := map[string]bool{}
	for _, name := range names {
		if !seen[name.Text] {
			seen[name.Text], kept = true, append(kept, name)
		}
	}
	return kept
}
