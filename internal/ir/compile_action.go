package ir

import (
	"slices"

	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
)

type actionCompiler struct {
	*entityCompiler
	source   *spec.Action
	node     *Action
	paramIDs map[string]ParamID
	passed   map[string]bool // the parameters that reactions pass to it
	blocks   []*blockCompiler
}

type blockCompiler struct {
	*actionCompiler
	node    *Block
	indexes map[ParamID]int // into node.Params
	spawns  []*Trigger
}

func (e *entityCompiler) compileActions() {
	calls := newCallCompiler(e.source, e.node)
	for _, a := range e.actions {
		steps := slices.DeleteFunc(slices.Clone(a.source.Blocks), func(b *spec.Block) bool { return b.Kind == spec.Output })
		a.node.Blocks = mapSlice(steps, func(source *spec.Block) Block {
			return Block{At: source.At, From: e.states(source.From), To: e.state(source.To)}
		})
		for i, source := range steps {
			b := &blockCompiler{actionCompiler: a, node: &a.node.Blocks[i], indexes: map[ParamID]int{}}
			a.blocks = append(a.blocks, b)
			b.compileParams(source)
			b.compileGuard(source)
			b.compileEffects(source, calls)
		}
		a.node.Triggers = mapSlice(a.source.Triggers, a.trigger)
	}
}

func (a *actionCompiler) param(name string) ParamID {
	id := idOf(a.paramIDs, name)
	if id == None {
		id = ParamID(len(a.node.Params))
		a.paramIDs[name], a.node.Params = id, append(a.node.Params, name)
	}
	return id
}

// declare returns the block's rule for a parameter, which is valid until the next call.
func (b *blockCompiler) declare(name string) *Param {
	id := b.param(name)
	if _, known := b.indexes[id]; !known {
		p := Param{ID: id, Store: b.storeFor(name)}
		if p.Store != None && b.fieldKind(p.Store) == IntField {
			p.Kind = IntParam
		}
		b.indexes[id], b.node.Params = len(b.node.Params), append(b.node.Params, p)
	}
	return &b.node.Params[b.indexes[id]]
}

func (e *entityCompiler) storeFor(param string) FieldID {
	if isStatus(param) {
		return None
	}
	id := idOf(e.fieldIDs, param)
	if len(e.refIDs) > 0 && (id == None || !e.node.Fields[id].Declared) {
		id = idOf(e.refIDs, spec.SnakeCase(param))
	}
	if id == None {
		id = e.field(param)
	}
	if kind := e.fieldKind(id); id == IDField || kind != AnyField && kind != IntField {
		return None
	}
	e.written[id] = true
	return id
}

func (b *blockCompiler) require(id ParamID, kind ParamKind) {
	p := &b.node.Params[b.indexes[id]]
	p.Kind, p.Required = p.Kind.intersect(kind), true
}

// intersect is the kind of the values that have both kinds.
func (k ParamKind) intersect(other ParamKind) ParamKind {
	switch {
	case k == AnyParam, k == IntParam && other == CountParam:
		return other
	case other == AnyParam, k == other, k == CountParam && other == IntParam:
		return k
	}
	return NoParam
}

var declaredKinds = map[spec.Type]ParamKind{
	spec.String: StringParam, spec.Ref: StringParam, spec.Bool: BoolParam, spec.Counter: CountParam,
	spec.Int: IntParam, spec.List: ListParam,
}

func (b *blockCompiler) compileParams(source *spec.Block) {
	binds := b.entityCompiler.node.Strict || len(source.Constraints) > 0
	for _, written := range source.Params {
		switch p := b.declare(written.Name.Text); {
		case written.Nullable:
			continue
		case written.Type == spec.Ref:
			b.require(p.ID, StringParam)
		case binds:
			p.Kind = p.Kind.intersect(declaredKinds[written.Type])
		}
		b.addHostParam(written)
	}
}

func (b *blockCompiler) scope() scope { return scope{entityCompiler: b.entityCompiler, block: b} }

func (b *blockCompiler) compileGuard(source *spec.Block) {
	b.node.Guard = mapSlice(slices.Concat(source.Constraints, source.Guard), func(n *expr.Node) Clause {
		cond := b.scope().condition(n)
		b.inferParams(cond)
		return Clause{At: n.At, Cond: cond, Text: n.String()}
	})
	for _, constraint := range source.Constraints {
		b.require(b.param(constraint.Args[0].Name), b.constrainedKind(constraint))
	}
}

// constrainedKind is stricter than a guard: a constraint takes only a value that its field could be given.
func (e *entityCompiler) constrainedKind(constraint *expr.Node) ParamKind {
	if constraint.Op == expr.Gt {
		return CountParam
	}
	if v := e.source.Variable(constraint.Args[len(constraint.Args)-1].Name); v != nil && constraint.Op != expr.NonBlank {
		return declaredKinds[v.Type]
	}
	return StringParam
}

var effectOps = map[expr.Verb]EffectOp{
	expr.Set: Set, expr.Increase: Increase, expr.Decrease: Decrease, expr.Append: Append, expr.Remove: Remove,
	expr.RemoveAt: RemoveAt, expr.Spawn: Spawn, expr.Emit: Emit, expr.Schedule: Schedule, expr.ScheduleAt: ScheduleAt,
}

func (b *blockCompiler) compileEffects(source *spec.Block, calls *callCompiler) {
	for _, s := range source.Effects {
		if s.Verb != expr.Call {
			b.node.Effects = append(b.node.Effects, b.effect(s))
		}
	}
	b.node.Effects = append(b.node.Effects, calls.effects(b.source, source)...)
}

func (b *blockCompiler) effect(s *expr.Statement) Effect {
	effect := Effect{At: s.At, Op: effectOps[s.Verb], Field: None, Text: s.String()}
	if s.Field != nil {
		effect.Field = b.field(s.Field.Name)
		b.written[effect.Field] = b.written[effect.Field] || effect.Op != ScheduleAt
	}
	if s.Arg != nil {
		effect.Arg = b.scope().expr(s.Arg)
	}
	switch {
	case effect.Op == Spawn:
		effect.Child = b.child(s)
	case s.Subject != nil:
		effect.Name = s.Subject.Value.Text()
	case effect.Op == Append || effect.Op == Remove:
		b.requireAll(effect.Arg, StringParam)
	case effect.Op == Set:
		b.requireAll(effect.Arg, assignedKinds[b.fieldKind(effect.Field)])
	default:
		b.requireAll(effect.Arg, CountParam)
	}
	return effect
}

// assignedKinds gives the kind of a parameter that is assigned to a field.
var assignedKinds = map[FieldKind]ParamKind{AnyField: StringParam, CounterField: CountParam, BoolField: BoolParam, ListField: ListParam}

// requireAll requires each parameter that a value reads.
func (b *blockCompiler) requireAll(arg *Expr, kind ParamKind) {
	arg.Walk(func(x *Expr) {
		if x.Op == ParamRef {
			b.require(x.Param, kind)
		}
	})
}
