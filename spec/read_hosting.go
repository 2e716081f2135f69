package spec

import (
	"slices"

	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/spec/expr"
)

func (r *reader) readHosting(root *node) {
	e, automaton := r.Entity, root.Get("automaton")
	e.PrincipalRecord = flag(automaton, "principal_record")
	e.PrincipalRecordSet = r.variableOfType(automaton, "principal_record_set", List)
	if e.PrincipalRecordSet.Text != "" && !e.PrincipalRecord {
		r.report(badValue, e.PrincipalRecordSet.At, "`principal_record_set` needs `principal_record = true`")
	}
	if e.PrincipalRecord && r.typeName != "" && (r.typeName[0] < 'A' || r.typeName[0] > 'Z') {
		r.report(badValue, r.keyAt(automaton.Get("principal_record")), "the name of a principal record must start with a letter from A to Z")
	}
	e.Timeouts = readEach(r, root.List("state_timeout"), "a timeout of", "state", r.readTimeout)
	e.FieldInvariants = readEach(r, root.List("field_invariant"), "the field invariant", "name", r.readFieldInvariant)
	e.Integrations = readEach(r, root.List("integration"), "", "", r.readIntegration)
	e.Webhooks = readEach(r, root.List("webhook"), "", "", r.readWebhook)
	e.ContextEntities = readEach(r, root.List("context_entity"), "the context entity", "name", r.readContextEntity)
	e.Keys = readEach(r, root.List("key"), "the key", "name", r.readKey)
	e.Vectors = readEach(r, root.List("vector"), "the vector", "name", r.readVector)
	r.addTimeoutStates()
	e.Carries = readEach(r, root.List("carry"), "", "", r.readCarry)
	e.Groups = readEach(r, root.List("group"), "the group", "name", r.readGroup)
	e.Admission = r.readAdmission(root.Get("admission"))
	r.checkDerivedID()
	r.checkGroups()
}

// readEach reads an array of tables. If unique names a key, no two of them may have the same value there.
func readEach[T any](r *reader, tables []*node, what, unique string, read func(*node) T) []T {
	var all []T
	seen := uniqueNames{}
	for _, t := range tables {
		if unique != "" {
			r.declareUnique(seen, what, r.name(t, unique))
		}
		all = append(all, read(t))
	}
	return all
}

func (r *reader) readPositive(t *node, key string) int64 {
	if count(t, key, 1) == 0 {
		r.reportInvalidValue(t.Get(key), "a number above 0")
	}
	return count(t, key, 0)
}

func (r *reader) readFieldInvariant(t *node) FieldInvariant {
	b := r.builder(t)
	r.requireKey(t, "[[field_invariant]]", "assert", "require")
	assert := b.join(expr.And, parseExpression(r, t.Get("assert"), expr.ParseCondition))
	if t.Get("require") != nil {
		assert = b.joined(expr.And, "require", builder.predicate)
	}
	if t.Get("when") != nil {
		assert = b.op(expr.Implies, b.joined(expr.And, "when", builder.predicate), assert)
	}
	return FieldInvariant{Named: r.named(t), Assert: r.checkCondition(storedRecordSlot, assert), Message: text(t, "message")}
}

func (r *reader) readContextEntity(t *node) ContextEntity {
	return ContextEntity{Named: r.named(t), Type: r.recordTypeUse(r.name(t, "entity_type")), Field: r.checkReference(r.name(t, "id_field"))}
}

func (r *reader) readKey(t *node) UniqueKey {
	key := UniqueKey{Named: r.named(t), Fields: r.names(t, "properties"), EntityID: flag(t, "entity_id")}
	for _, field := range key.Fields {
		if isStatus(r.recordFieldUse(field).Text) {
			r.report(ignoredKey, field.At, "the status is no field, so no record ever holds this key")
		} else if v := r.Entity.variables[field.Text]; key.EntityID && (v == nil || v.Type != Ref && v.Type != anyType) {
			r.report(typeMismatch, field.At, "%#q is no ref variable, so it could change after the id is derived from it", field.Text)
		}
	}
	if n := t.Get("properties"); n != nil && len(key.Fields) == 0 {
		r.report(badValue, r.keyAt(n), "a key needs at least one property")
	}
	return key
}

func (r *reader) checkDerivedID() {
	derived := false
	for _, key := range r.Entity.Keys {
		if key.EntityID && derived {
			r.report(badValue, key.At, "only one key may have `entity_id = true`")
		}
		derived = derived || key.EntityID
	}
}

func (r *reader) readVector(t *node) Vector {
	return Vector{
		Named: r.named(t), Field: r.resolveKey(FieldSymbol, t, "property"), ModelField: r.resolveKey(FieldSymbol, t, "model_property"),
		Dims: r.readPositive(t, "dims"), Metric: text(t, "metric"),
	}
}

func (r *reader) readCarry(t *node) Carry {
	c := Carry{
		From: r.name(t, "from"), Then: r.resolveKey(ActionSymbol, t, "then"), As: r.readActingUser(t),
		Guard: r.checkCondition(storedRecordSlot, parseExpression(r, t.Get("guard"), expr.ParseCondition)),
	}
	if c.To = r.resolve(r.Entity, StateSymbol, r.name(t, "to", "from")); c.To != c.From {
		r.recordOccurrence(r.symbol(StateSymbol, c.From.Text), c.From.At, false)
	}
	if c.As.Text != "" {
		r.requireKey(t, "[[carry]] with `as`", "then")
	}
	if then := r.Entity.actions[c.Then.Text]; then != nil && r.Entity.states[c.To.Text] &&
		!slices.ContainsFunc(then.Blocks, func(b *Block) bool { return b.acceptedIn(c.To.Text) }) {
		r.report(badValue, c.Then.At, "%s is not accepted in %s, where the carry leaves the record", c.Then.Text, c.To.Text)
	}
	for _, n := range t.List("set") {
		name := r.resolve(r.Entity, FieldSymbol, Name{n.Key, r.keyAt(n)})
		if v := r.Entity.variables[n.Key]; v != nil {
			if from := r.readSetting(v, n); from != nil {
				c.Set = append(c.Set, Arg{name, from})
			}
		}
	}
	c.Set = sortedArgs(c.Set)
	return c
}

var settingTable = table("a computed value", required("expr", TextShape, "The value, computed from the stored fields."))

// readSetting reads one value of a carry's `set`: a constant, or an expression over the stored record. The expression is
// written as `{ expr = "a + b" }` or, for a number, as a string. It returns nil for one that does not parse.
func (r *reader) readSetting(v *Variable, n *node) *expr.Node {
	source := n
	if _, isInteger := parseInteger(n); n.Kind == tomltree.Table && v.Type != Untyped {
		r.validateTable(n, settingTable)
		source = n.Get("expr")
	} else if v.Type.baseType() != Int || n.Kind != tomltree.String || n.Text == "" || isInteger {
		return literal(r.valueAs(v.Type, n), r.valueAt(n))
	}
	from := parseExpression(r, source, expr.ParseArgument)
	if from != nil {
		(&checker{reader: r, slot: carrySetSlot}).checkArgument(from, v.Type)
	}
	return from
}

const (
	defaultQueueDepth          = 100
	defaultQueueTimeoutSeconds = 30
)

func (r *reader) readAdmission(t *node) *Admission {
	if t == nil {
		return nil
	}
	return &Admission{
		MaxCreates: count(t, "max_concurrent_creates", 0),
		MaxActions: mapOf(t.List("max_concurrent_actions"), func(n *node) int64 {
			r.resolve(r.Entity, ActionSymbol, Name{n.Key, r.keyAt(n)})
			return n.Int()
		}),
		QueueDepth:          count(t, "queue_depth", defaultQueueDepth),
		QueueTimeoutSeconds: count(t, "queue_timeout_seconds", defaultQueueTimeoutSeconds),
	}
}
