package spec

import "maps"

func (r *reader) readGroup(t *node) Group {
	return Group{Named: r.named(t), Members: r.names(t, "states"), Says: text(t, "says")}
}

// checkGroups holds the groups to a tree whose leaves are states.
func (r *reader) checkGroups() {
	e := r.Entity
	groups, members := map[string]Group{}, uniqueNames{}
	for _, g := range e.Groups {
		groups[g.Name.Text] = g
		if e.states[g.Name.Text] {
			r.report(duplicateName, g.Name.At, "the group %#q is named like a state", g.Name.Text)
		}
		if len(g.Members) == 0 {
			r.report(badValue, g.At, "the group %#q is empty", g.Name.Text)
		}
	}
	for _, g := range e.Groups {
		for _, member := range g.Members {
			if _, isGroup := groups[member.Text]; !isGroup {
				r.resolve(e, StateSymbol, member)
			}
			r.declareUnique(members, "the group of", member)
		}
	}
	// Removing every group that is reachable from a root leaves those on or below a cycle.
	left := maps.Clone(groups)
	var remove func(string)
	remove = func(name string) {
		g := left[name]
		delete(left, name)
		for _, member := range g.Members {
			remove(member.Text)
		}
	}
	for name := range groups {
		if _, inner := members[name]; !inner {
			remove(name)
		}
	}
	for _, g := range left {
		r.report(badValue, g.At, "the group %#q lies in a group that holds itself", g.Name.Text)
	}
}
