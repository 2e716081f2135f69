package lint

import (
	"slices"
	"strings"

	"github.com/temper/temper/value"
)

// maxSolverSteps bounds the atom evaluations of one query. A lint that would need more reports nothing.
const maxSolverSteps = 1 << 22

// formula is a condition in negation normal form, over atoms that each test one variable.
type formula struct {
	kind     formulaKind
	operands []*formula // of a conjunction or a disjunction
	// The remaining fields belong to an atom.
	variable  *variable
	constants []value.Value // those that test compares with
	test      func(value.Value) bool
	negated   bool
	source    string // identifies the test, whether negated or not
}

type formulaKind uint8

const (
	conjunction formulaKind = iota
	disjunction
	atom
)

// variable is an unknown of the solver: a status, a field, a parameter, a linear form or an opaque test. Variables are
// independent of each other, which over-approximates the values that a record can have.
type variable struct {
	domain []value.Value          // all values, if there are finitely many
	admits func(value.Value) bool // restricts an infinite domain
	// multiple is set if it is read through a reference that may hold several ids, for each of which a test must hold.
	multiple bool
}

func (f *formula) negate() *formula {
	negation := *f
	switch f.kind {
	case atom:
		negation.negated = !f.negated
		return &negation
	case conjunction:
		negation.kind = disjunction
	case disjunction:
		negation.kind = conjunction
	}
	negation.operands = make([]*formula, len(f.operands))
	for i, operand := range f.operands {
		negation.operands[i] = operand.negate()
	}
	return &negation
}

func (f *formula) eachAtom(visit func(*formula)) {
	if f.kind == atom {
		visit(f)
	}
	for _, operand := range f.operands {
		operand.eachAtom(visit)
	}
}

// sharesVariable reports whether some variable occurs in both formulas.
func (f *formula) sharesVariable(other *formula) (shared bool) {
	f.eachAtom(func(a *formula) { other.eachAtom(func(b *formula) { shared = shared || a.variable == b.variable }) })
	return shared
}

// isUnsatisfiable reports whether it is certain that no values satisfy all of the formulas.
func isUnsatisfiable(formulas ...*formula) bool {
	s := solver{unknowns: map[*variable]*unknown{}}
	for _, f := range formulas {
		s.addConjuncts(f)
	}
	components := map[*unknown]*component{}
	for _, conjunct := range s.conjuncts {
		var root *unknown // nil for a constant
		conjunct.eachAtom(func(a *formula) { root = s.unknowns[a.variable].root() })
		if components[root] == nil {
			components[root] = &component{solver: &s, all: formula{kind: conjunction}}
		}
		components[root].all.operands = append(components[root].all.operands, conjunct)
	}
	for _, c := range components {
		if !c.isSatisfiable() {
			return true
		}
	}
	return false
}

// solver decides one query by backtracking search over representative values. Conjuncts that share no variable are
// searched separately.
type solver struct {
	conjuncts []*formula
	unknowns  map[*variable]*unknown
}

// unknown is the state of a variable in one query.
type unknown struct {
	*variable
	parent    *unknown // in the union-find of the variables that share a conjunct
	constants []value.Value
	// witness is the source of the first negated atom. A multiple variable stands for a record that falsifies that test,
	// if one does. Another negated test may be falsified by another record, so it counts as satisfied.
	witness  string
	assigned value.Value // absent while it is unassigned
}

func (u *unknown) root() *unknown {
	for u.parent != nil {
		if u.parent.parent != nil {
			u.parent = u.parent.parent
		}
		u = u.parent
	}
	return u
}

func (s *solver) addConjuncts(f *formula) {
	if f.kind == conjunction {
		for _, operand := range f.operands {
			s.addConjuncts(operand)
		}
		return
	}
	s.conjuncts = append(s.conjuncts, f)
	var first *unknown
	f.eachAtom(func(a *formula) {
		u := s.unknowns[a.variable]
		if u == nil {
			u = &unknown{variable: a.variable}
			s.unknowns[a.variable] = u
		}
		if u.constants = append(u.constants, a.constants...); a.negated && u.witness == "" {
			u.witness = a.source
		}
		if first == nil {
			first = u.root()
		} else if root := u.root(); root != first {
			root.parent = first
		}
	})
}

// representatives yields one value of each class that the atoms over u can distinguish. Most queries are satisfied by
// one of the first, so the fractions, which are slow to compute, come last.
func (u *unknown) representatives(yield func(value.Value) bool) {
	if u.domain != nil {
		slices.Values(u.domain)(yield)
		return
	}
	seen := map[string]bool{}
	yieldNew := func(candidates ...value.Value) bool {
		for _, v := range candidates {
			if !u.admits(v) {
				continue
			}
			if text := v.String(); !seen[text] {
				if seen[text] = true; !yield(v) {
					return false
				}
			}
		}
		return true
	}
	if !yieldNew(value.OfInt(0), value.OfNull(), value.OfBool(false), value.OfBool(true), value.OfString(""), value.OfList()) {
		return
	}
	one, longest := value.OfInt(1), 0
	for _, constant := range u.constants {
		if !yieldNew(constant) || constant.Kind() == value.Int && !yieldNew(constant.Sub(one), constant.Add(one)) {
			return
		}
		longest = max(longest, len(constant.Text()))
	}
	if !yieldNew(value.OfString(strings.Repeat("x", longest+1)), value.OfString(strings.Repeat(" ", longest+1))) {
		return
	}
	for _, constant := range u.constants {
		if constant.Kind() == value.Int && !yieldNew(fraction(constant, ".0").Add(half), fraction(constant, ".0")) {
			return
		}
	}
}

var half = fraction(value.OfInt(0), ".5")

// fraction appends decimals to an integer. 1.0 is ordered like 1, but does not equal it.
func fraction(integer value.Value, decimals string) (v value.Value) {
	_ = v.UnmarshalJSON([]byte(integer.String() + decimals)) // it is valid JSON
	return v
}

// component is the conjuncts that are connected by shared variables.
type component struct {
	*solver
	all       formula
	stepCount int
}

// isSatisfiable also reports true once it runs out of steps.
func (c *component) isSatisfiable() bool {
	holds, unassigned := c.evaluate(&c.all)
	if unassigned == nil || c.stepCount > maxSolverSteps {
		return holds || c.stepCount > maxSolverSteps
	}
	defer func() { unassigned.assigned = value.Value{} }()
	for unassigned.assigned = range unassigned.representatives {
		if c.isSatisfiable() {
			return true
		}
	}
	return false
}

// evaluate returns the truth value of f under the partial assignment, or else a variable that it depends on.
func (c *component) evaluate(f *formula) (holds bool, unassigned *unknown) {
	if f.kind == atom {
		c.stepCount++
		switch u := c.unknowns[f.variable]; {
		case u.multiple && f.negated && f.source != u.witness:
			return true, nil
		case u.assigned.Kind() == value.Absent:
			return false, u
		default:
			return f.test(u.assigned) != f.negated, nil
		}
	}
	decisive := f.kind == disjunction
	for _, operand := range f.operands {
		holds, open := c.evaluate(operand)
		if open == nil && holds == decisive {
			return decisive, nil
		}
		if unassigned == nil {
			unassigned = open
		}
	}
	return !decisive && unassigned == nil, unassigned
}
