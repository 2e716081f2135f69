package term

import "slices"

// Valuation is a partial assignment of values to variables.
type Valuation map[Var]int64

// ChoiceVars returns the choice variables of roots, ascending.
func (t *Store) ChoiceVars(roots []Term) []Var {
	var choices []Var
	for _, root := range roots {
		for _, v := range t.Node(root).Vars {
			if t.vars[v].Role != State {
				choices = append(choices, v)
			}
		}
	}
	slices.Sort(choices)
	return slices.Compact(choices)
}

// HasHavoc reports whether x contains a Havoc variable.
func (t *Store) HasHavoc(x Term) bool {
	return slices.ContainsFunc(t.Node(x).Vars, func(v Var) bool { return t.vars[v].Role == Havoc })
}

// IsStatePredicate reports whether x contains only State variables.
func (t *Store) IsStatePredicate(x Term) bool { return len(t.ChoiceVars([]Term{x})) == 0 }

// HasQuantifier reports whether x contains an OpExists, so that no single valuation of the choice variables decides it.
func (t *Store) HasQuantifier(x Term) bool {
	found := false
	if slices.ContainsFunc(t.Node(x).Vars, func(v Var) bool { return t.vars[v].Role.IsExistential() }) {
		t.Visit([]Term{x}, func(_ Term, n *Node) { found = found || n.Op == OpExists })
	}
	return found
}
