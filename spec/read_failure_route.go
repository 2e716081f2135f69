package spec

import (
	"slices"
	"strings"
)

// permanentFailure is the category that nikstern/temper gives to an error with no category of its own. Every error of
// an integration is of that kind here, so the route of this category is the call's OnFailure.
const permanentFailure = "permanent"

// FailureRoute sends an action when a call fails in one way.
type FailureRoute struct {
	Category string
	Action   Name
}

// readFailureRoutes resolves the routes of a call that block starts. It needs the `from` and `to` of every block.
func (r *reader) readFailureRoutes(t *node, block *Block, call *Call) {
	routes, seen := t.List("failure_routes"), uniqueNames{}
	if len(routes) > 0 && t.Get("on_failure") != nil {
		r.report(badValue, r.keyAt(t.Get("on_failure")), "a trigger cannot have both `on_failure` and `failure_routes`").
			Help = `move the action to a route with category = "` + permanentFailure + `"`
	}
	for _, table := range routes {
		category := r.name(table, "category")
		r.declareUnique(seen, "the failure category", category)
		r.requireKey(table, "a failure route", "action", "to_state")
		route := FailureRoute{Category: category.Text, Action: r.routedAction(table, block)}
		if call.FailureRoutes = append(call.FailureRoutes, route); route.Category == permanentFailure {
			call.OnFailure = route.Action
		}
	}
}

func (r *reader) routedAction(route *node, source *Block) Name {
	name, state := r.resolveKey(ActionSymbol, route, "action"), r.resolveKey(StateSymbol, route, "to_state")
	action, committed := r.Entity.actions[name.Text], source.To.Text
	switch {
	case action == nil && !r.Entity.states[state.Text]: // reported above
	case committed == "":
		r.report(badValue, r.valueAt(route), "a failure route needs %s to have a `to`", source.Name.Text)
	case action == nil:
		return r.onlyActionInto(state, source)
	case !slices.ContainsFunc(action.Blocks, func(b *Block) bool { return b.acceptedIn(committed) }):
		r.report(badValue, name.At, "%s is not accepted in %s, where %s leaves the record", name.Text, committed, source.Name.Text).
			Help = "add " + committed + " to its `from`, or name another action"
	}
	return name
}

// onlyActionInto returns the action that leads to a state from the one that source leaves the record in.
func (r *reader) onlyActionInto(state Name, source *Block) Name {
	var candidates []string
	for _, action := range r.Entity.Actions {
		if action.Name.Text != source.Name.Text && slices.ContainsFunc(action.Blocks, func(b *Block) bool {
			return b.Kind != Output && b.To.Text == state.Text && containsName(b.From, source.To.Text)
		}) {
			candidates = append(candidates, action.Name.Text)
		}
	}
	if len(candidates) == 1 {
		return Name{candidates[0], state.At}
	}
	r.report(badValue, state.At, "`to_state` needs exactly one action from %s to %s, and there are %d", source.To.Text, state.Text, len(candidates)).
		Help = strings.TrimSuffix("name the callback with `action`: "+strings.Join(candidates, ", "), ": ")
	return Name{}
}
