package abstraction

import (
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/checker/term"
)

// approximation says how a diagram treats a class whose values disagree about a condition.
type approximation bool

const (
	may  approximation = false // over-approximation: the class is included
	must approximation = true  // under-approximation: the class is excluded
)

// quantifier selects the choice variables that are existentially quantified.
type quantifier struct {
	topRole term.Role // the first of choiceRoles that it binds
	binds   func(term.Role) bool
}

var (
	allChoices   = quantifier{term.External, func(role term.Role) bool { return role != term.State }}
	paramChoices = quantifier{term.Param, term.Role.IsExistential}
)

type encodingKey struct {
	condition     term.Term
	approximation approximation
}

// encode returns the classes of state and choice variables in which the condition x holds.
func (a *Abstraction) encode(x term.Term, m approximation) mdd.Node {
	key := encodingKey{x, m && approximation(!a.exact)}
	if cached, ok := a.encoded[key]; ok {
		return cached
	}
	n := a.terms.Node(x)
	result := mdd.False
	switch n.Op {
	case term.OpFalse, term.OpLinear, term.OpIte: // the last two are not conditions
	case term.OpTrue:
		result = mdd.True
	case term.OpIn:
		result = a.encodeLinearIn(a.summands(a.terms.Node(n.Args[0]).Monomials, 1), 0, n.Set, m)
	case term.OpNot:
		result = a.Diagrams.Not(a.encode(n.Args[0], !m))
	case term.OpAnd, term.OpOr:
		args := make([]mdd.Node, len(n.Args))
		for i, arg := range n.Args {
			args[i] = a.encode(arg, m)
		}
		if n.Op == term.OpAnd {
			result = a.conjoin(args)
		} else {
			result = a.fold(args, mdd.False, a.Diagrams.Or)
		}
	case term.OpExists:
		result = a.exists(n.Args[0], paramChoices, m)
	}
	a.encoded[key] = result
	return result
}

func (a *Abstraction) conjoin(nodes []mdd.Node) mdd.Node {
	return a.fold(nodes, mdd.True, a.Diagrams.And)
}

// fold combines nodes from the bottom level up, which keeps a long conjunction linear.
func (a *Abstraction) fold(nodes []mdd.Node, result mdd.Node, op func(a, b mdd.Node) mdd.Node) mdd.Node {
	slices.SortStableFunc(nodes, func(x, y mdd.Node) int { return int(a.Diagrams.Level(y)) - int(a.Diagrams.Level(x)) })
	for _, node := range nodes {
		result = op(node, result)
	}
	return result
}

// conjunct is one conjunct of a transition: a guard term, or an update that is already a diagram.
type conjunct struct {
	condition term.Term
	update    mdd.Node
	vars      []term.Var
}

func (a *Abstraction) conjuncts(x term.Term) []conjunct {
	var conjuncts []conjunct
	for _, condition := range a.terms.Conjuncts(x) {
		conjuncts = append(conjuncts, conjunct{condition, mdd.True, a.terms.Node(condition).Vars})
	}
	return conjuncts
}

// exists returns the classes in which some values of the variables that q binds satisfy x. In a must-approximation,
// havoc variables are quantified universally.
func (a *Abstraction) exists(x term.Term, q quantifier, m approximation) mdd.Node {
	n := a.terms.Node(x)
	switch {
	case !slices.ContainsFunc(n.Vars, func(v term.Var) bool { return q.binds(a.terms.Variable(v).Role) }):
		return a.encode(x, m)
	case n.Op == term.OpAnd:
		return a.existsConjunction(a.conjuncts(x), q, m)
	case n.Op == term.OpOr:
		disjuncts := make([]mdd.Node, len(n.Args))
		for i, arg := range n.Args {
			disjuncts[i] = a.exists(arg, q, m)
		}
		return a.fold(disjuncts, mdd.False, a.Diagrams.Or)
	}
	return a.quantify(a.encode(x, m), q, m)
}

// existsConjunction is exists for a conjunction, with early quantification: clusters that share no bound variable are
// quantified separately, since their joint diagram can be as large as the product of their own.
func (a *Abstraction) existsConjunction(conjuncts []conjunct, q quantifier, m approximation) mdd.Node {
	var parts []mdd.Node
	for _, cluster := range a.clusterConjuncts(conjuncts, q) {
		if len(cluster) == 1 && cluster[0].update == mdd.True {
			parts = append(parts, a.exists(cluster[0].condition, q, m))
			continue
		}
		var nodes []mdd.Node
		for _, c := range cluster {
			nodes = append(nodes, a.encode(c.condition, m), c.update)
		}
		parts = append(parts, a.quantify(a.conjoin(nodes), q, m))
	}
	return a.conjoin(parts)
}

func (a *Abstraction) clusterConjuncts(conjuncts []conjunct, q quantifier) [][]conjunct {
	parent := make([]int, len(conjuncts))
	find := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	firstUse := map[term.Var]int{}
	for i, c := range conjuncts {
		parent[i] = i
		for _, v := range c.vars {
			if j, used := firstUse[v]; used {
				parent[find(i)] = find(j)
			} else if q.binds(a.terms.Variable(v).Role) {
				firstUse[v] = i
			}
		}
	}
	clusters := make([][]conjunct, len(conjuncts))
	for i, c := range conjuncts {
		clusters[find(i)] = append(clusters[find(i)], c)
	}
	return slices.DeleteFunc(clusters, func(c []conjunct) bool { return c == nil })
}

func (a *Abstraction) quantify(node mdd.Node, q quantifier, m approximation) mdd.Node {
	if m == must {
		node = a.Diagrams.ForAllFrom(a.firstLevel[term.Havoc], node)
	}
	return a.Diagrams.ExistsFrom(a.firstLevel[q.topRole], node)
}

func (a *Abstraction) encodeTransitions(m approximation) []system.TransitionRelation {
	relations, updates := make([]system.TransitionRelation, len(a.sys.Transitions)), map[system.Update]mdd.Node{}
	for r, transition := range a.sys.Transitions {
		conjuncts := a.conjuncts(transition.Guard)
		for _, update := range transition.Updates {
			node, cached := updates[update]
			if !cached {
				node = a.encodeByCases(update.Value, m, func(leaf *term.Node) mdd.Node { return a.encodeAssignment(update.Var, leaf, m) })
				updates[update] = node
			}
			node = a.Diagrams.And(node, a.boundedByGuard(update, transition.Guard))
			conjuncts = append(conjuncts, conjunct{term.True, node, a.terms.Node(update.Value).Vars})
			relations[r].Writes = append(relations[r].Writes, a.level[update.Var]/2)
		}
		slices.Sort(relations[r].Writes)
		relations[r].Relation = a.existsConjunction(conjuncts, allChoices, m)
	}
	return relations
}

// mustChangeBy returns the states in which a must-transition changes v by an amount in deltas.
func (a *Abstraction) mustChangeBy(v term.Var, deltas term.Set) mdd.Node {
	result := mdd.False
	for _, transition := range a.sys.Transitions {
		i := slices.IndexFunc(transition.Updates, func(u system.Update) bool { return u.Var == v })
		if i < 0 {
			continue
		}
		value := transition.Updates[i].Value
		node := a.encodeByCases(value, must, func(leaf *term.Node) mdd.Node {
			parts := slices.Clone(leaf.Monomials)
			if j := slices.IndexFunc(parts, func(p term.Monomial) bool { return p.Var == v }); j >= 0 {
				parts[j].Coefficient--
			} else {
				parts = append(parts, term.Monomial{Var: v, Coefficient: -1})
			}
			return a.encodeLinearIn(a.summands(parts, 1), leaf.Const, deltas, must)
		})
		conjuncts := append(a.conjuncts(transition.Guard), conjunct{term.True, node, a.terms.Node(value).Vars})
		result = a.Diagrams.Or(result, a.existsConjunction(conjuncts, allChoices, must))
	}
	return result
}

// encodeByCases encodes a predicate on the number x by case splitting; encodeLeaf encodes it for each OpLinear leaf.
func (a *Abstraction) encodeByCases(x term.Term, m approximation, encodeLeaf func(*term.Node) mdd.Node) mdd.Node {
	if n := a.terms.Node(x); n.Op == term.OpLinear {
		return encodeLeaf(n)
	}
	d, memo := a.Diagrams, map[term.Term]mdd.Node{}
	var encodeTerm func(term.Term) mdd.Node
	encodeTerm = func(x term.Term) mdd.Node {
		if result, ok := memo[x]; ok {
			return result
		}
		n := a.terms.Node(x)
		if n.Op == term.OpLinear {
			memo[x] = encodeLeaf(n)
			return memo[x]
		}
		then, otherwise := encodeTerm(n.Args[1]), encodeTerm(n.Args[2])
		result := d.Or(d.And(a.encode(n.Args[0], m), then), d.Minus(otherwise, a.encode(n.Args[0], !m)))
		if m == must {
			result = d.Or(result, d.And(then, otherwise))
		}
		memo[x] = result
		return result
	}
	return encodeTerm(x)
}
