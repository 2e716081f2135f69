package term

// Evaluator evaluates quantifier-free terms under one assignment of the variables, each term once. The zero value
// needs a Reset.
type Evaluator struct {
	store  *Store
	lookUp func(Var) int64
	epoch  uint32
	cache  []evaluation
}

type evaluation struct {
	epoch uint32
	value int64
}

// Reset forgets all results, and takes the values of variables from lookUp.
func (e *Evaluator) Reset(store *Store, lookUp func(Var) int64) {
	e.store, e.lookUp = store, lookUp
	e.epoch++
}

// Holds evaluates a condition.
func (e *Evaluator) Holds(x Term) bool { return e.Number(x) != 0 }

// Number evaluates a number, or a condition as 0 or 1.
func (e *Evaluator) Number(x Term) int64 {
	if int(x) >= len(e.cache) {
		e.cache = append(e.cache, make([]evaluation, e.store.Len()+len(e.cache)/4-len(e.cache))...)
	}
	if e.cache[x].epoch != e.epoch {
		value := evaluateNode(e.store.Node(x), e.Number, e.lookUp)
		e.cache[x] = evaluation{e.epoch, value}
	}
	return e.cache[x].value
}

// Evaluate is [Evaluator.Number] with no memo, for a small term.
func (t *Store) Evaluate(x Term, lookUp func(Var) int64) int64 {
	return evaluateNode(t.Node(x), func(arg Term) int64 { return t.Evaluate(arg, lookUp) }, lookUp)
}

func evaluateNode(node *Node, evaluate func(Term) int64, lookUp func(Var) int64) int64 {
	holds := false
	switch node.Op {
	case OpLinear:
		sum := node.Const
		for _, monomial := range node.Monomials {
			sum += monomial.Coefficient * lookUp(monomial.Var)
		}
		return sum
	case OpIte:
		if evaluate(node.Args[0]) != 0 {
			return evaluate(node.Args[1])
		}
		return evaluate(node.Args[2])
	case OpFalse:
	case OpTrue:
		holds = true
	case OpIn:
		holds = node.Set.Contains(evaluate(node.Args[0]))
	case OpNot:
		holds = evaluate(node.Args[0]) == 0
	case OpAnd, OpOr:
		holds = node.Op == OpAnd
		for _, arg := range node.Args {
			if (evaluate(arg) != 0) != holds {
				holds = !holds
				break
			}
		}
	case OpExists:
		panic("term: cannot evaluate a quantifier")
	}
	if holds {
		return 1
	}
	return 0
}
