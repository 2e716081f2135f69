package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// translator turns the conditions of one block, or of one trigger, into formulas.
type translator struct {
	program   *ir.Program
	entity    *ir.Entity
	block     *ir.Block // nil for a trigger
	variables map[string]*variable
}

func (p *pass) newTranslator(block *ir.Block) *translator {
	return &translator{program: p.program, entity: p.Entity, block: block, variables: map[string]*variable{}}
}

func (t *translator) condition(e *ir.Expr) *formula {
	if e.Op.Class() != ir.ConnectiveClass {
		return t.test(e)
	}
	f := &formula{kind: disjunction}
	for _, arg := range e.Args {
		f.operands = append(f.operands, t.condition(arg))
	}
	switch e.Op {
	case ir.Not:
		return f.operands[0].negate()
	case ir.Implies:
		f.operands[0] = f.operands[0].negate()
	case ir.And:
		f.kind = conjunction
	case ir.Or:
	case ir.Literal, ir.Status, ir.FieldRef, ir.ParamRef, ir.RelatedStatus, ir.RelatedField, ir.Len, ir.Add, ir.Sub, ir.Mul, ir.AggregateRef,
		ir.IsTrue, ir.Empty, ir.NonBlank, ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Gt, ir.Ge, ir.OneOf, ir.NoneOf, ir.Contains, ir.NotContains:
	}
	return f
}

func (t *translator) statusIn(states []ir.StateID) *formula {
	names := make(map[string]bool, len(states))
	for _, state := range states {
		names[t.entity.States[state].Name] = true
	}
	return &formula{kind: atom, variable: t.variableOf(&ir.Expr{Op: ir.Status}), test: func(v value.Value) bool { return names[v.Text()] }}
}

func constantFormula(holds bool) *formula {
	if holds {
		return &formula{kind: conjunction}
	}
	return &formula{kind: disjunction}
}

func (t *translator) test(e *ir.Expr) *formula {
	if e.Op.IsComparison() {
		if f := t.linearTest(e); f != nil {
			return f
		}
	}
	subject := e.Args[0]
	switch e.Op {
	case ir.Contains, ir.NotContains:
		return t.membership(e)
	case ir.Empty:
		if t.isList(subject) {
			return t.isEmptyList(subject)
		}
	case ir.Eq, ir.Ne:
		if subject.Op == ir.Literal || e.Args[1].Op != ir.Literal && exprKey(subject) > exprKey(e.Args[1]) {
			e, subject = &ir.Expr{Op: e.Op, Args: []*ir.Expr{e.Args[1], subject}}, e.Args[1]
		}
	case ir.Literal, ir.Status, ir.FieldRef, ir.ParamRef, ir.RelatedStatus, ir.RelatedField, ir.Len, ir.Add, ir.Sub, ir.Mul, ir.AggregateRef,
		ir.IsTrue, ir.NonBlank, ir.Lt, ir.Le, ir.Gt, ir.Ge, ir.OneOf, ir.NoneOf, ir.Not, ir.And, ir.Or, ir.Implies:
	}
	var constants []value.Value
	for _, arg := range e.Args[1:] {
		if arg.Op != ir.Literal || arg.Value.Kind() == value.Fraction {
			return t.opaque(e)
		}
		constants = append(constants, arg.Value)
	}
	test := func(v value.Value) bool { return evaluateTest(e.Op, v, constants) }
	if subject.Op == ir.Literal {
		return constantFormula(test(subject.Value))
	}
	return &formula{kind: atom, variable: t.variableOf(subject), constants: constants, test: test, source: exprKey(e)}
}

// evaluateTest applies a test to a subject and the constants that follow it.
func evaluateTest(op ir.Op, subject value.Value, constants []value.Value) bool {
	switch op {
	case ir.IsTrue:
		return subject.Bool()
	case ir.Empty:
		return subject.Empty()
	case ir.NonBlank:
		return subject.Kind() == value.String && strings.TrimSpace(subject.Text()) != ""
	case ir.Eq, ir.OneOf:
		return slices.ContainsFunc(constants, subject.Equal)
	case ir.Ne, ir.NoneOf:
		return !slices.ContainsFunc(constants, subject.Equal)
	case ir.Lt, ir.Le, ir.Gt, ir.Ge:
		order, ok := subject.Compare(constants[0])
		return ok && op.HoldsFor(order)
	case ir.Literal, ir.Status, ir.FieldRef, ir.ParamRef, ir.RelatedStatus, ir.RelatedField, ir.Len, ir.Add, ir.Sub, ir.Mul, ir.AggregateRef,
		ir.Contains, ir.NotContains, ir.Not, ir.And, ir.Or, ir.Implies:
	}
	panic("lint: a test against constants was expected")
}

var booleans = []value.Value{value.OfBool(false), value.OfBool(true)}

// opaque returns an unknown boolean that equal tests share.
func (t *translator) opaque(e *ir.Expr) *formula {
	negated := false
	if positive, isNegative := map[ir.Op]ir.Op{ir.Ne: ir.Eq, ir.NotContains: ir.Contains}[e.Op]; isNegative && !ir.ReadsRelated(e) {
		e, negated = &ir.Expr{Op: positive, Args: e.Args}, true
	}
	v := t.intern(exprKey(e), func() variable { return variable{domain: booleans} })
	return &formula{kind: atom, variable: v, test: value.Value.Bool, negated: negated}
}

// membership knows only that an empty list contains nothing.
func (t *translator) membership(e *ir.Expr) *formula {
	if !t.isList(e.Args[1]) || ir.ReadsRelated(e) {
		return t.opaque(e)
	}
	contains := &formula{kind: conjunction, operands: []*formula{
		t.opaque(&ir.Expr{Op: ir.Contains, Args: e.Args}), t.isEmptyList(e.Args[1]).negate(),
	}}
	if e.Op == ir.NotContains {
		return contains.negate()
	}
	return contains
}

func (t *translator) isList(e *ir.Expr) bool {
	return e.Op == ir.FieldRef && t.entity.Fields[e.Field].Kind == ir.ListField
}

func (t *translator) isEmptyList(list *ir.Expr) *formula {
	return t.linearTest(&ir.Expr{Op: ir.Eq, Args: []*ir.Expr{{Op: ir.Len, Args: []*ir.Expr{list}}, {Op: ir.Literal, Value: value.OfInt(0)}}})
}

func (t *translator) intern(key string, create func() variable) *variable {
	if t.variables[key] == nil {
		t.variables[key] = new(create())
	}
	return t.variables[key]
}

func (t *translator) variableOf(e *ir.Expr) *variable {
	return t.intern(exprKey(e), func() variable {
		v := variable{admits: func(value.Value) bool { return true }}
		switch isInteger, isNatural := t.numberKind(e); {
		case isInteger:
			v.admits = admitsIntegers(isNatural)
		case e.Op == ir.Status:
			v.domain = statusValues(t.entity)
		case e.Op == ir.FieldRef && t.entity.Fields[e.Field].Kind == ir.BoolField, t.paramKind(e) == ir.BoolParam:
			v.domain = booleans
		case e.Op == ir.RelatedStatus && t.entity.Links[e.Link].Target != ir.None:
			v.domain = append(statusValues(t.program.Entities[t.entity.Links[e.Link].Target]), value.OfNull(), ir.DeletedValue)
		}
		e.Walk(func(x *ir.Expr) {
			if x.Op.IsRelated() && t.entity.Links[x.Link].Field != ir.None {
				v.multiple = v.multiple || t.entity.Fields[t.entity.Links[x.Link].Field].Reference == ir.MultiReference
			}
		})
		return v
	})
}

func statusValues(e *ir.Entity) []value.Value {
	values := make([]value.Value, len(e.States))
	for i := range e.States {
		values[i] = value.OfString(e.States[i].Name)
	}
	return values
}

// admitsIntegers also admits the integers past int64, which a sum can reach.
func admitsIntegers(onlyNatural bool) func(value.Value) bool {
	return func(v value.Value) bool {
		order, isNumber := v.Compare(value.OfInt(0))
		return isNumber && !strings.Contains(v.Text(), ".") && (order >= 0 || !onlyNatural)
	}
}

// paramKind returns the kind of a required parameter, and AnyParam for any other expression.
func (t *translator) paramKind(e *ir.Expr) ir.ParamKind {
	if e.Op == ir.ParamRef {
		for _, param := range t.block.Params {
			if param.ID == e.Param && param.Required {
				return param.Kind
			}
		}
	}
	return ir.AnyParam
}

// numberKind reports whether an operand of a sum is always an integer, and whether it is never negative.
func (t *translator) numberKind(e *ir.Expr) (isInteger, isNatural bool) {
	switch {
	case e.Op == ir.FieldRef:
		kind := t.entity.Fields[e.Field].Kind
		return kind == ir.CounterField || kind == ir.IntField, kind == ir.CounterField
	case e.Op == ir.Len:
		return t.isList(e.Args[0]), true
	case e.Op == ir.AggregateRef && e.Entity != ir.None:
		return true, t.program.Entities[e.Entity].Aggregates[e.Aggregate].Term == nil
	}
	kind := t.paramKind(e)
	return kind == ir.IntParam || kind == ir.CountParam, kind == ir.CountParam
}

// linearForm is a constant plus a sum of integer operands with coefficients.
type linearForm struct {
	constant     value.Value
	coefficients map[string]value.Value // by exprKey
	signed       bool                   // some operand may be negative
}

// addTo adds factor * e to form, and reports false unless e is always an integer.
func (t *translator) addTo(form *linearForm, e *ir.Expr, factor value.Value) bool {
	switch e.Op {
	case ir.Literal:
		form.constant = form.constant.Add(factor.Mul(e.Value))
		return e.Value.Kind() == value.Int
	case ir.Add:
		return t.addTo(form, e.Args[0], factor) && t.addTo(form, e.Args[1], factor)
	case ir.Sub:
		return t.addTo(form, e.Args[0], factor) && t.addTo(form, e.Args[1], factor.Mul(value.OfInt(-1)))
	case ir.Mul:
		return t.addTo(form, e.Args[1], factor.Mul(e.Args[0].Value))
	case ir.Status, ir.FieldRef, ir.ParamRef, ir.RelatedStatus, ir.RelatedField, ir.Len, ir.AggregateRef, ir.IsTrue, ir.Empty, ir.NonBlank,
		ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Gt, ir.Ge, ir.OneOf, ir.NoneOf, ir.Contains, ir.NotContains, ir.Not, ir.And, ir.Or, ir.Implies:
	}
	isInteger, isNatural := t.numberKind(e)
	key := exprKey(e)
	if earlier, found := form.coefficients[key]; found {
		factor = factor.Add(earlier)
	}
	form.coefficients[key], form.signed = factor, form.signed || !isNatural
	return isInteger
}

// linearTest returns a comparison of integer sums as a bound on one normalized linear form, or nil for any other.
func (t *translator) linearTest(e *ir.Expr) *formula {
	zero := value.OfInt(0)
	form := linearForm{constant: zero, coefficients: map[string]value.Value{}}
	if !t.addTo(&form, e.Args[0], value.OfInt(1)) || !t.addTo(&form, e.Args[1], value.OfInt(-1)) || form.constant.Kind() != value.Int {
		return nil
	}
	maps.DeleteFunc(form.coefficients, func(_ string, coefficient value.Value) bool { return coefficient.Equal(zero) })
	operands := slices.Sorted(maps.Keys(form.coefficients))
	if len(operands) == 0 {
		order, _ := form.constant.Compare(zero)
		return constantFormula(e.Op.HoldsFor(order))
	}
	sign, _ := form.coefficients[operands[0]].Compare(zero) // makes the first coefficient positive
	terms := make([]string, len(operands))
	for i, operand := range operands {
		coefficient := form.coefficients[operand].Mul(value.OfInt(int64(sign)))
		if terms[i] = operand; coefficient.Int() != 1 {
			terms[i] = coefficient.String() + "*" + operand
		}
		form.signed = form.signed || coefficient.Int() <= 0
	}
	bound := form.constant.Mul(value.OfInt(int64(-sign)))
	if bound.Kind() != value.Int {
		return nil
	}
	return &formula{
		kind: atom, constants: []value.Value{bound},
		variable: t.intern(strings.Join(terms, "+"), func() variable { return variable{admits: admitsIntegers(!form.signed)} }),
		test: func(v value.Value) bool {
			order, _ := v.Compare(bound)
			return e.Op.HoldsFor(order * sign)
		},
	}
}

// exprKey returns a text that only equal expressions of one block share.
func exprKey(e *ir.Expr) string {
	var key []byte
	e.Walk(func(x *ir.Expr) {
		key = fmt.Appendf(key, "(%d %d %d %d %d %d %d %s)", x.Op, len(x.Args), x.Field, x.Param, x.Link, x.Entity, x.Aggregate, x.Value)
	})
	return string(key)
}
