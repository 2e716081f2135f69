package query

import (
	"cmp"
	"slices"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/term"
)

// projection is an implicant while its choices are eliminated. Names are merged by congruence closure.
type projection struct {
	*Context
	classes  []nameClass
	byTerm   map[term.Term]int
	cells    []projectedCell
	distinct [][2]int
	linear   []term.Term // atoms over numeric variables
	isEmpty  bool        // the implicant needs a derived id that the runtime cannot give
}

type nameClass struct {
	parent    int
	domain    term.Set
	generated bool
	chosen    bool // it has a parameter or another choice of the client
}

// projectedCell is a cell variable. Index, item and value are classes, or NoSymbol.
type projectedCell struct {
	variable           term.Var
	array              *encode.Array
	index, item, value int
	removed            bool
}

// Project returns a cube that holds in the last model, and in each state of which the implicant holds for some
// choices. It is empty if the model gives a generated id, or one derived from that, an earlier value.
// Focus, unless it is term.False, becomes symbol 0.
func (c *Context) Project(implicant Implicant, focus term.Term) *Cube {
	p := &projection{Context: c, byTerm: map[term.Term]int{}}
	if focus != term.False {
		p.findClass(focus)
	}
	for _, atom := range implicant.Atoms {
		p.addAtom(atom)
	}
	p.linear = c.eliminateNumbers(p.linear, func(v term.Var) bool { return c.Info(v).Kind != encode.Cell })
	for _, atom := range p.linear {
		for _, monomial := range c.listMonomials(atom) {
			p.addCell(monomial.Var)
		}
	}
	p.closeCongruence()
	for p.removeUnusedNames(focus != term.False) {
	}
	return p.buildCube(focus != term.False)
}

func (p *projection) find(class int) int {
	for class != NoSymbol && p.classes[class].parent != class {
		class = p.classes[class].parent
	}
	return class
}

func (p *projection) union(a, b int) {
	if a, b = p.find(a), p.find(b); a != b {
		a, b = min(a, b), max(a, b) // the focus is class 0, and stays a root
		p.classes[a].domain = p.classes[a].domain.Intersect(p.classes[b].domain)
		p.classes[a].generated, p.classes[b].parent = p.classes[a].generated || p.classes[b].generated, a
		p.classes[a].chosen = p.classes[a].chosen || p.classes[b].chosen
	}
}

// findClass returns the class of a name: a variable or a constant.
func (p *projection) findClass(name term.Term) int {
	if name == term.False {
		return NoSymbol
	}
	if class, known := p.byTerm[name]; known {
		return p.find(class)
	}
	class := len(p.classes)
	v, isVariable := p.Terms.Node(name).Variable()
	p.byTerm[name] = class
	hasKind := func(kind encode.VariableKind) bool { return isVariable && p.Info(v).Kind == kind }
	p.classes = append(p.classes, nameClass{class, p.Terms.Range(name), hasKind(encode.Generated), hasKind(encode.Choice)})
	if hasKind(encode.Cell) {
		p.addCell(v)
	}
	return class
}

func (p *projection) addCell(v term.Var) {
	if slices.ContainsFunc(p.cells, func(cell projectedCell) bool { return cell.variable == v }) {
		return
	}
	info := *p.Info(v)
	cell := projectedCell{variable: v, array: info.Array, index: p.findClass(info.Index), item: p.findClass(info.Item), value: NoSymbol}
	if !info.Array.Numeric {
		cell.value = p.byTerm[p.Terms.Value(v)]
	}
	p.cells = append(p.cells, cell)
}

func (p *projection) addAtom(atom term.Term) {
	node := *p.Terms.Node(atom)
	monomials := p.Terms.Node(node.Args[0]).Monomials
	if p.Terms.Variable(monomials[0].Var).Numeric {
		p.linear = append(p.linear, atom)
		return
	}
	first := p.findClass(p.Terms.Value(monomials[0].Var))
	if len(monomials) == 1 {
		p.classes[first].domain = p.classes[first].domain.Intersect(node.Set)
	} else if second := p.findClass(p.Terms.Value(monomials[1].Var)); node.Set.Contains(0) {
		p.union(first, second)
	} else {
		p.distinct = append(p.distinct, [2]int{first, second})
	}
}

func isSingleton(set term.Set) bool { return len(set) == 1 && set[0].Lo == set[0].Hi }

// areSame reports whether two classes are known to have one value.
func (p *projection) areSame(a, b int) bool {
	a, b = p.find(a), p.find(b)
	return a == b || isSingleton(p.classes[a].domain) && slices.Equal(p.classes[a].domain, p.classes[b].domain)
}

// closeCongruence merges the cells of one array whose indexes are equal.
func (p *projection) closeCongruence() {
	for merged := true; merged; {
		merged = false
		for i := range p.cells {
			for j := range i {
				later, earlier := &p.cells[i], &p.cells[j]
				if later.removed || earlier.removed || later.array != earlier.array || !p.areSame(later.index, earlier.index) || !p.areSame(later.item, earlier.item) {
					continue
				}
				later.removed, merged = true, true
				if p.union(later.index, earlier.index); later.value != NoSymbol {
					p.union(later.value, earlier.value)
				} else {
					p.linear = p.substitute(p.linear, later.variable, p.Terms.Value(earlier.variable))
				}
			}
		}
	}
	p.distinct = slices.DeleteFunc(p.distinct, p.absorbDisequality)
}

// absorbDisequality reports whether the domains of two classes say that they differ, after it has tried to make them.
func (p *projection) absorbDisequality(pair [2]int) bool {
	a, b := &p.classes[p.find(pair[0])], &p.classes[p.find(pair[1])]
	if isSingleton(a.domain) {
		b.domain = b.domain.Minus(a.domain)
	} else if isSingleton(b.domain) {
		a.domain = a.domain.Minus(b.domain)
	}
	return a.generated || b.generated || !a.domain.Overlaps(b.domain)
}

// removeUnusedNames removes the constraints of one name that a string which the store does not hold satisfies, and
// reports whether it found one.
func (p *projection) removeUnusedNames(focused bool) bool {
	for class := range p.classes {
		isFocus := focused && class == 0 && !p.classes[0].generated
		if p.classes[class].parent != class || isFocus || !p.isMentioned(class) || !p.classes[class].generated && !p.canBeUnused(class) {
			continue
		}
		for i := range p.cells {
			if cell := &p.cells[i]; !cell.removed && (p.find(cell.index) == class || p.find(cell.item) == class) {
				if cell.removed = true; cell.array.Numeric {
					p.linear = p.substitute(p.linear, cell.variable, p.Terms.Const(p.lookUpUnused(cell, class)))
				} else if cell.array.Kind == encode.DerivedIDArray {
					p.markDerivedAsGenerated(p.find(cell.value), focused)
				}
			}
		}
		p.distinct = slices.DeleteFunc(p.distinct, func(pair [2]int) bool { return p.find(pair[0]) == class || p.find(pair[1]) == class })
		return true
	}
	return false
}

// markDerivedAsGenerated handles the id that is derived from a generated one. It is as new as its source, and no path
// can choose it.
func (p *projection) markDerivedAsGenerated(class int, focused bool) {
	p.isEmpty = p.isEmpty || p.classes[class].generated || p.classes[class].chosen || focused && class == 0 || !p.canBeUnused(class)
	p.classes[class].generated = true
}

// lookUpUnused returns the value of a numeric cell that an unused name indexes. A field of a record that does not
// exist is never read, so the model's value serves.
func (p *projection) lookUpUnused(cell *projectedCell, class int) int64 {
	if cell.array.Kind == encode.AggregateArray || p.find(cell.item) == class {
		return 0
	}
	return p.lookUp(cell.variable)
}

func (p *projection) isMentioned(class int) bool {
	return slices.ContainsFunc(p.distinct, func(pair [2]int) bool { return p.find(pair[0]) == class || p.find(pair[1]) == class }) ||
		slices.ContainsFunc(p.cells, func(cell projectedCell) bool {
			return !cell.removed && (p.find(cell.index) == class || p.find(cell.item) == class)
		})
}

func (p *projection) canBeUnused(class int) bool {
	if !p.classes[class].domain.Contains(encode.FreshTags[0].Hi) {
		return false
	}
	for i := range p.cells {
		cell := &p.cells[i]
		switch isIndex := p.find(cell.index) == class; {
		case cell.removed:
		case p.find(cell.value) == class:
			return false
		case isIndex && cell.array.Kind == encode.StatusArray:
			if value := p.find(cell.value); !p.classes[value].domain.Contains(encode.NullTag) || p.countHolders(value) > 1 || p.isMentioned(value) {
				return false
			}
		case isIndex && cell.array.Kind != encode.AggregateArray:
			return false
		case (isIndex || p.find(cell.item) == class) && !p.allowsZero(cell.variable):
			return false
		}
	}
	return true
}

func (p *projection) countHolders(class int) (count int) {
	for _, cell := range p.cells {
		if !cell.removed && p.find(cell.value) == class {
			count++
		}
	}
	return count
}

// allowsZero reports whether a numeric variable can be 0 whatever the others are.
func (p *projection) allowsZero(v term.Var) bool {
	return !slices.ContainsFunc(p.linear, func(atom term.Term) bool {
		monomials := p.listMonomials(atom)
		return findCoefficient(monomials, v) != 0 && (len(monomials) > 1 || !p.Terms.Node(atom).Set.Contains(0))
	})
}

func (p *projection) buildCube(focused bool) *Cube {
	q := &Cube{Focused: focused}
	if p.isEmpty {
		q.Linear = []Constraint{{}}
	}
	symbols, indexes := map[int]int{NoSymbol: NoSymbol}, map[term.Var]term.Var{}
	toSymbol := func(class int) int {
		class = p.find(class)
		if _, known := symbols[class]; !known {
			symbols[class], q.Symbols = len(q.Symbols), append(q.Symbols, p.classes[class].domain)
		}
		return symbols[class]
	}
	if focused {
		if toSymbol(0); p.classes[0].generated {
			q.Symbols[0] = nil // no id that is given beforehand is generated
		}
	}
	atoms := p.Terms.Conjuncts(p.Terms.And(p.linear...))
	for _, cell := range p.cells {
		isRead := func(atom term.Term) bool { return findCoefficient(p.listMonomials(atom), cell.variable) != 0 }
		if !cell.removed && (cell.value != NoSymbol || slices.ContainsFunc(atoms, isRead)) {
			indexes[cell.variable] = term.Var(len(q.Cells))
			q.Cells = append(q.Cells, CubeCell{cell.array, toSymbol(cell.index), toSymbol(cell.item), toSymbol(cell.value)})
		}
	}
	for _, pair := range p.distinct {
		a, b := toSymbol(pair[0]), toSymbol(pair[1])
		q.Distinct = append(q.Distinct, [2]int{min(a, b), max(a, b)})
	}
	slices.SortFunc(q.Distinct, func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) })
	q.Distinct = slices.Compact(q.Distinct)
	for _, atom := range atoms {
		if atom == term.False {
			q.Linear = append(q.Linear, Constraint{})
		} else if node := p.Terms.Node(atom); atom != term.True {
			constraint := Constraint{slices.Clone(p.Terms.Node(node.Args[0]).Monomials), node.Set}
			for i := range constraint.Monomials {
				constraint.Monomials[i].Var = indexes[constraint.Monomials[i].Var]
			}
			q.Linear = append(q.Linear, constraint)
		}
	}
	return q
}

// projectParams returns a conjunction without some parameters that holds in the last model, and whether it implies
// that they have values that satisfy the implicant. If not, it is implied by that.
func (c *Context) projectParams(implicant Implicant, params []term.Var) (rest term.Term, exact bool) {
	t := c.Terms
	var isEliminated func(v term.Var) bool
	isEliminated = func(v term.Var) bool {
		for _, name := range [...]term.Term{c.Info(v).Index, c.Info(v).Item} {
			if inner, isVariable := t.Node(name).Variable(); isVariable && isEliminated(inner) {
				return true
			}
		}
		return slices.Contains(params, v) || c.Info(v).Kind == encode.Havoc || c.Info(v).Kind == encode.Generated
	}
	exact = implicant.Exact
	var names, numbers []term.Term
	for _, atom := range implicant.Atoms {
		monomials := t.Node(t.Node(atom).Args[0]).Monomials
		switch {
		case slices.ContainsFunc(monomials, func(m term.Monomial) bool { return c.Info(m.Var).Kind == encode.Cell && isEliminated(m.Var) }):
			exact = false // it depends on which other records there are
		case t.Variable(monomials[0].Var).Numeric:
			numbers = append(numbers, atom)
		default:
			names = append(names, atom)
		}
	}
	return t.And(t.And(c.eliminateNames(names, isEliminated)...), t.And(c.eliminateNumbers(numbers, isEliminated)...)), exact
}
