package ir

import (
	"slices"

	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
)

// Compile turns the entities that loaded into tables.
func Compile(set *spec.Set) *Program {
	c := &compiler{program: &Program{}, ids: map[string]EntityID{}, crossInvariants: map[string][]spec.CrossInvariant{}}
	for _, inv := range set.CrossInvariants {
		c.crossInvariants[inv.Type.Text] = append(c.crossInvariants[inv.Type.Text], inv)
	}
	for i, source := range set.Entities {
		e := c.declare(source)
		c.ids[source.Name.Text], c.entities = EntityID(i), append(c.entities, e)
		c.program.Entities = append(c.program.Entities, e.node)
	}
	// Each pass needs the one before it to have seen every entity.
	for _, pass := range []func(*entityCompiler){
		(*entityCompiler).compileActions, (*entityCompiler).compileProperties, (*entityCompiler).passArguments,
		(*entityCompiler).finishSpawns, (*entityCompiler).compileHosting, (*entityCompiler).finalize,
	} {
		for _, e := range c.entities {
			pass(e)
		}
	}
	c.program.Derive()
	return c.program
}

type compiler struct {
	program  *Program
	ids      map[string]EntityID
	entities []*entityCompiler

	crossInvariants map[string][]spec.CrossInvariant // by the type that they are on
}

func (c *compiler) entityID(name string) EntityID { return idOf(c.ids, name) }

func idOf[ID ~int32](ids map[string]ID, name string) ID {
	if id, known := ids[name]; known {
		return id
	}
	return None
}

type entityCompiler struct {
	*compiler
	source       *spec.Entity
	node         *Entity
	stateIDs     map[string]StateID
	fieldIDs     map[string]FieldID
	refIDs       map[string]FieldID // of the ref variables, by their names in snake case
	actionIDs    map[string]ActionID
	linkIDs      map[Link]LinkID
	aggregateIDs map[string]AggregateID // by signature
	actions      []*actionCompiler
	written      map[FieldID]bool
	related      map[*Expr]string // the field that each RelatedField names
}

var fieldKinds = map[spec.Type]FieldKind{spec.Int: IntField, spec.Counter: CounterField, spec.Bool: BoolField, spec.List: ListField}

func (c *compiler) declare(source *spec.Entity) *entityCompiler {
	node := &Entity{
		Name: source.Name.Text, At: source.At, Strict: source.Strict,
		Fields: []Field{{Name: "Id", Initial: value.OfNull()}}, Actions: make([]Action, len(source.Actions)),
	}
	e := &entityCompiler{
		compiler: c, source: source, node: node, stateIDs: map[string]StateID{}, actionIDs: map[string]ActionID{},
		fieldIDs: map[string]FieldID{"Id": IDField, "id": IDField}, refIDs: map[string]FieldID{},
		linkIDs: map[Link]LinkID{}, written: map[FieldID]bool{}, related: map[*Expr]string{},
		aggregateIDs: map[string]AggregateID{},
	}
	for i, state := range source.States {
		e.stateIDs[state.Text], node.States = StateID(i), append(node.States, State{Name: state.Text, At: state.At})
	}
	node.Initial = e.state(source.Initial)
	for _, name := range source.Terminal {
		state := &node.States[e.state(name)]
		state.Terminal, state.TerminalAt = true, name.At
	}
	for _, v := range source.Variables {
		id := e.field(v.Name.Text)
		node.Fields[id] = Field{
			Name: v.Name.Text, At: v.At, Kind: fieldKinds[v.Type], Declared: true, Initial: v.Initial, RenamedFrom: v.RenamedFrom.Text,
		}
		if v.Storage.Indexed || v.Storage.Unindexed {
			node.Fields[id].QueryIndexed = new(v.Storage.Indexed)
		}
		if v.Type == spec.Ref {
			e.refIDs[spec.SnakeCase(v.Name.Text)] = id
		}
	}
	for i, action := range source.Actions {
		e.actionIDs[action.Name.Text], node.Actions[i].Name = ActionID(i), action.Name.Text
		node.Actions[i].Senders = compileSenders(action.Senders)
		e.actions = append(e.actions, &actionCompiler{
			entityCompiler: e, source: action, node: &node.Actions[i], paramIDs: map[string]ParamID{}, passed: map[string]bool{},
		})
	}
	return e
}

func (e *entityCompiler) state(name spec.Name) StateID { return idOf(e.stateIDs, name.Text) }

// states leaves out a state that is named again.
func (e *entityCompiler) states(names []spec.Name) []StateID {
	var ids []StateID
	seen := map[StateID]bool{}
	for _, name := range names {
		if id := e.state(name); !seen[id] {
			seen[id], ids = true, append(ids, id)
		}
	}
	return ids
}

// field adds a field that is not declared when it is first named. The empty name is None.
func (e *entityCompiler) field(name string) FieldID {
	id := idOf(e.fieldIDs, name)
	if id == None && name != "" {
		id = FieldID(len(e.node.Fields))
		e.fieldIDs[name], e.node.Fields = id, append(e.node.Fields, Field{Name: name, At: e.node.At, Initial: value.OfNull()})
	}
	return id
}

func (e *entityCompiler) link(entity string, field FieldID, static string) LinkID {
	return e.addLink(Link{Type: entity, Target: e.entityID(entity), Field: field, Static: static})
}

func (e *entityCompiler) addLink(link Link) LinkID {
	id, known := e.linkIDs[link]
	if !known {
		id = LinkID(len(e.node.Links))
		e.linkIDs[link], e.node.Links = id, append(e.node.Links, link)
	}
	return id
}

var (
	invariantKinds = map[spec.InvariantKind]InvariantKind{
		spec.Assertion: Assertion, spec.NoFurtherTransitions: NoFurtherTransitions, spec.Ordering: Ordering,
	}
	livenessKinds = map[spec.LivenessKind]LivenessKind{
		spec.HasActions: HasActions, spec.Reaches: Reaches, spec.CanReach: CanReach, spec.Eventually: Eventually,
	}
)

func (e *entityCompiler) compileProperties() {
	in := scope{entityCompiler: e}
	for _, source := range e.source.Invariants {
		node := Invariant{
			Name: source.Name.Text, At: source.At, Kind: invariantKinds[source.Kind], When: e.states(source.When),
			Text: source.Assert.String(), First: None, Later: None,
		}
		switch node.Kind {
		case Assertion:
			node.Assert = in.condition(source.Assert)
		case Ordering:
			node.First, node.Later = e.stateIDs[source.Assert.Args[0].Value.Text()], e.stateIDs[source.Assert.Args[1].Value.Text()]
		case NoFurtherTransitions:
		}
		e.node.Invariants = append(e.node.Invariants, node)
	}
	e.node.EntryRules = mapSlice(e.source.EntryRules, func(rule spec.EntryRule) EntryRule {
		return EntryRule{
			Name: rule.Name.Text, At: rule.At, Place: e.state(rule.Place), From: e.states(rule.From),
			Assert: in.condition(rule.Assert), Text: rule.Assert.String(),
		}
	})
	e.node.Liveness = mapSlice(e.source.Liveness, e.liveness)
}

func (e *entityCompiler) liveness(source spec.Liveness) Liveness {
	rule := Liveness{
		Name: source.Name.Text, At: source.At, Kind: livenessKinds[source.Kind], From: e.states(source.From),
		Targets: e.states(source.Targets), ReliesOn: mapSlice(source.ReliesOn, e.action),
	}
	if source.Goal != nil {
		rule.Goal, rule.Text = scope{entityCompiler: e}.condition(source.Goal), source.Goal.String()
	}
	if fairness := source.Fairness; fairness != nil {
		rule.Fairness = &Fairness{Weak: mapSlice(fairness.Weak, e.action), Strong: mapSlice(fairness.Strong, e.action)}
	}
	return rule
}

// mapSlice compiles each source, and returns nil for none.
func mapSlice[S, R any](sources []S, compile func(S) R) []R {
	all := slices.Grow([]R(nil), len(sources))
	for _, source := range sources {
		all = append(all, compile(source))
	}
	return all
}

// finalize computes what depends on all fields and all writes.
func (e *entityCompiler) finalize() {
	e.resolveRelatedFields()
	for i := range e.node.Fields {
		f, id := &e.node.Fields[i], FieldID(i)
		f.Input = id != IDField && (f.Kind == AnyField || f.Kind == IntField) && !e.written[id] && !e.node.Strict
	}
}

func (e *entityCompiler) resolveRelatedFields() {
	for read, name := range e.related {
		if target := e.node.Links[read.Link].Target; target != None {
			read.Field = idOf(e.entities[target].fieldIDs, name)
		}
	}
}
