package specgen

import (
	"fmt"
	"slices"
	"strings"
)

func (e *entity) generateClaims() {
	in := scope{entity: e, related: true, keyed: true, unkeyed: true}
	for i := range 1 + e.IntN(2) {
		assert := in.generateCondition(1)
		if e.oneIn(3) {
			e.addTable("[[invariant]]\nname = \"I%d\"\nwhen = %s\nassert = %q\n", i, formatList(e.pickStates()), assert)
		} else {
			e.addTable("[[invariant]]\nname = \"I%d\"\nassert = %q\n", i, fmt.Sprintf("status == '%s' => (%s)", e.pickText("B", "C"), assert))
		}
	}
	e.generateGuardInvariant()
	switch e.IntN(8) {
	case 0:
		e.addTable("[[invariant]]\nname = \"Order\"\nassert = \"ordering(B, C)\"\n")
	case 1:
		e.addTable("[[invariant]]\nname = \"Final\"\nwhen = [\"C\"]\nassert = \"no_further_transitions\"\n")
	case 2:
		assert := scope{entity: e}.generateCondition(1)
		if references := e.listReferences(); len(references) > 0 && e.oneIn(2) {
			assert = in.generateStatusTest(e.target.name + "[" + e.pickText(references...) + "].status")
		}
		if b := e.pickAction().blocks[0]; b.to != "" && !slices.Equal(b.from, []string{b.to}) {
			e.addTable("[[entry_rule]]\nname = \"Entry\"\nplace = %q\nassert = %q\n", b.to, assert)
		}
	}
	if e.has(Liveness) {
		from, targets := "from = "+formatList(e.pickStates())+"\n", formatList(e.pickStates())
		goal := e.pickText("has_actions = true", "reaches = "+targets, "reaches = [\"C\"]", "can_reach = "+targets)
		if goal != "has_actions = true" && e.oneIn(4) {
			from = ""
		}
		e.addTable("[[liveness]]\nname = \"Live\"\n%s%s\n", from, goal)
	}
	if e.has(Eventually) {
		e.generateEventually(in)
	}
}

// generateGuardInvariant claims that a guard stays true in the state that its block leads to. Whether it does depends on
// all other writers, which makes it a hard check in either direction.
func (e *entity) generateGuardInvariant() {
	b := e.pickAction().blocks[0]
	if len(b.guards) == 0 || b.to == "" {
		return
	}
	assert := e.pickText(b.guards...)
	for _, reference := range e.listReferences() {
		assert = strings.ReplaceAll(assert, "params."+reference, reference)
	}
	if !strings.Contains(assert, "params.") {
		e.addTable("[[invariant]]\nname = \"Kept\"\nassert = %q\n", fmt.Sprintf("status == '%s' => %s", b.to, assert))
	}
}

func (e *entity) generateEventually(in scope) {
	goal := in.generateStatusTest("status")
	if e.oneIn(3) {
		goal = in.generateCondition(1)
	}
	groups := map[string][]string{}
	for _, a := range e.actions {
		group := e.pickText("relies_on", "relies_on", "weak", "strong", "")
		groups[group] = append(groups[group], a.name)
	}
	fairness := ""
	if e.oneIn(3) {
		groups["relies_on"] = slices.Concat(groups["relies_on"], groups["weak"], groups["strong"])
	} else {
		fairness = fmt.Sprintf("fairness = { weak = %s, strong = %s }\n", formatList(groups["weak"]), formatList(groups["strong"]))
	}
	e.addTable("[[liveness]]\nname = \"Ends\"\neventually = %q\nrelies_on = %s\n%s", goal, formatList(groups["relies_on"]), fairness)
}

func (e *entity) generateConstraints() {
	if fields := append(e.listReferences(), e.filterDeclared("s")...); len(fields) > 0 && e.uses(Constraints, 2) {
		e.addTable("[[key]]\nname = \"Unique\"\nproperties = [%q]\n", e.pickText(fields...))
	}
	if e.uses(Constraints, 3) {
		e.addTable("[[field_invariant]]\nname = \"Valid\"\nassert = %q\n", fmt.Sprintf("status == 'A' || (%s)", scope{entity: e}.generateCondition(0)))
	}
	if references := e.listReferences(); len(references) > 0 && e.uses(Constraints, 3) {
		e.crossInvariants = append(e.crossInvariants, fmt.Sprintf("[[invariant]]\nname = \"Cross%s\"\non = \"%s.%s\"\nassert = 'related(%s, %s).status %s %s'\n%s",
			e.name, e.name, e.pickAction().name, e.target.name, e.pickText(references...), e.pickText("in", "not in"), formatList(e.pickStates()),
			e.pickText("", "", "kind = \"eventual\"\nwindow_ms = 1000\n")))
	}
	if e.uses(Constraints, 4) {
		e.generateCreationConstraint()
	}
}

// generateCreationConstraint adds a constraint that a new record may violate until its first action.
func (e *entity) generateCreationConstraint() {
	if references := e.listReferences(); len(references) > 0 && e.oneIn(3) {
		e.crossInvariants = append(e.crossInvariants, fmt.Sprintf("[[invariant]]\nname = \"Always%s\"\non = \"%s.*\"\nassert = 'related(%s, %s).status in %s'\n",
			e.name, e.name, e.target.name, e.pickText(references...), formatList(e.pickStates())))
		return
	}
	assert := scope{entity: e}.generateCondition(0)
	e.addTable("[[field_invariant]]\nname = \"Initialized\"\nassert = %q\n", e.pickText("status != 'A'", assert, "status != 'A' || ("+assert+")"))
}
