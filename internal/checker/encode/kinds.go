package encode

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// valueKinds says which kinds of value some operator inspects among those that can flow to a location. The others
// behave as opaque values there, and need no numeric variable.
type valueKinds uint8

const (
	numberKind valueKinds = 1 << iota
	listKind
)

var (
	tagsByKinds = [...]term.Set{
		0:                     scalarTags,
		numberKind:            scalarTags.Union(term.SetOf(tagNumber)),
		listKind:              scalarTags.Union(term.SetOf(tagList)),
		numberKind | listKind: valueTags,
	}
	kindsByField = map[ir.FieldKind]valueKinds{ir.IntField: numberKind, ir.CounterField: numberKind, ir.ListField: listKind}
	kindsByParam = map[ir.ParamKind]valueKinds{ir.IntParam: numberKind, ir.CountParam: numberKind, ir.ListParam: listKind}
)

// location is a field, or with an action, a parameter.
type location struct {
	entity *ir.Entity
	action *ir.Action
	index  int32
}

func fieldLocation(e *ir.Entity, f ir.FieldID) location { return location{e, nil, int32(f)} }

// kindAnalysis is a unification-based flow analysis (Steensgaard): locations between which values are copied or
// compared share their valueKinds.
type kindAnalysis struct {
	program *ir.Program
	parent  map[location]location
	kinds   map[location]valueKinds
}

func analyzeKinds(program *ir.Program) *kindAnalysis {
	k := &kindAnalysis{program: program, parent: map[location]location{}, kinds: map[location]valueKinds{}}
	for _, e := range program.Entities {
		k.addFields(e)
		VisitExpressions(e, func(root *ir.Expr, action *ir.Action) {
			root.Walk(func(x *ir.Expr) { k.addOperator(e, action, x) })
		})
		ir.EachReaction(e, func(action ir.ActionID, trigger *ir.Trigger) {
			if trigger.Action != ir.None {
				k.addArguments(e, &e.Actions[action], trigger.Args, program.Entities[trigger.Target], trigger.Action)
			}
		})
		for i := range e.Timeouts {
			k.addArguments(e, nil, e.Timeouts[i].Args, e, e.Timeouts[i].Action)
		}
		for i := range e.Calls {
			k.addReply(e, e.Calls[i].OnSuccess)
		}
	}
	for l := range k.parent { // so that later reads do not write
		k.find(l)
	}
	return k
}

func (k *kindAnalysis) find(l location) location {
	parent, ok := k.parent[l]
	if !ok {
		return l
	}
	root := k.find(parent)
	if root != parent {
		k.parent[l] = root
	}
	return root
}

func (k *kindAnalysis) kindsAt(l location) valueKinds { return k.kinds[k.find(l)] }

func (k *kindAnalysis) mark(l location, kinds valueKinds) {
	if kinds != 0 {
		k.kinds[k.find(l)] |= kinds
	}
}

func (k *kindAnalysis) unify(a, b location) {
	if a, b = k.find(a), k.find(b); a != b {
		k.parent[a] = b
		k.mark(b, k.kinds[a])
	}
}

func (k *kindAnalysis) addFields(e *ir.Entity) {
	for i := range e.Fields {
		field := &e.Fields[i]
		k.mark(fieldLocation(e, ir.FieldID(i)), kindsByField[field.Kind]|classifyLiteral(field.Initial))
		if field.Reference == ir.MultiReference {
			k.mark(fieldLocation(e, ir.FieldID(i)), listKind)
		}
	}
	for a := range e.Actions {
		action := &e.Actions[a]
		for b := range action.Blocks {
			for _, param := range action.Blocks[b].Params {
				l := location{e, action, int32(param.ID)}
				if k.mark(l, kindsByParam[param.Kind]); param.Store != ir.None {
					k.unify(l, fieldLocation(e, param.Store))
				}
			}
			for i := range action.Blocks[b].Effects {
				if effect := &action.Blocks[b].Effects[i]; effect.Op == ir.Set {
					k.addFlow(fieldLocation(e, effect.Field), e, action, effect.Arg)
				}
			}
		}
	}
}

func classifyLiteral(v value.Value) valueKinds {
	switch {
	case v.Kind() == value.Int:
		return numberKind
	case len(v.Items()) > 0:
		return listKind
	}
	return 0
}

func (k *kindAnalysis) addArguments(source *ir.Entity, in *ir.Action, args []ir.Arg, target *ir.Entity, action ir.ActionID) {
	for _, arg := range args {
		if arg.Param != ir.None {
			k.addFlow(location{target, &target.Actions[action], int32(arg.Param)}, source, in, arg.From)
		}
	}
}

// addReply notes that the `on_success` actions of a call get the same reply.
func (k *kindAnalysis) addReply(e *ir.Entity, onSuccess []string) {
	byName := map[string]location{}
	for a := range e.Actions {
		action := &e.Actions[a]
		if !slices.Contains(onSuccess, action.Name) {
			continue
		}
		for index, name := range action.Params {
			l := location{e, action, int32(index)}
			if earlier, known := byName[name]; known {
				k.unify(l, earlier)
			}
			byName[name] = l
		}
	}
}

func (k *kindAnalysis) addOperator(e *ir.Entity, action *ir.Action, x *ir.Expr) {
	for i, arg := range x.Args {
		l, ok := k.locate(e, action, arg)
		switch {
		case !ok:
		case x.Op == ir.Len, i == 1 && (x.Op == ir.Contains || x.Op == ir.NotContains):
			k.mark(l, listKind)
		case x.Op.IsArithmetic() || x.Op.IsInequality():
			k.mark(l, numberKind)
		case x.Op == ir.Eq || x.Op == ir.Ne || x.Op == ir.OneOf || x.Op == ir.NoneOf:
			for _, other := range x.Args {
				k.addFlow(l, e, action, other)
			}
		}
	}
}

// addFlow notes that the values of a location and of an expression are copied or compared.
func (k *kindAnalysis) addFlow(l location, e *ir.Entity, action *ir.Action, x *ir.Expr) {
	switch other, isLocation := k.locate(e, action, x); {
	case isLocation:
		k.unify(l, other)
	case x.Op == ir.Len || x.Op == ir.AggregateRef || x.Op.IsArithmetic():
		k.mark(l, numberKind)
	default:
		k.mark(l, classifyLiteral(x.Value))
	}
}

func (k *kindAnalysis) locate(e *ir.Entity, action *ir.Action, x *ir.Expr) (location, bool) {
	switch {
	case x.Op == ir.FieldRef:
		return fieldLocation(e, x.Field), true
	case x.Op == ir.ParamRef:
		return location{e, action, int32(x.Param)}, true
	case x.Op == ir.RelatedField && x.Field != ir.None:
		return fieldLocation(k.program.Entities[e.Links[x.Link].Target], x.Field), true
	}
	return location{}, false
}
