package spec

import (
	"cmp"
	"strings"

	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

// readEntity declares the states, variables and actions before it resolves any use of them.
func (r *reader) readEntity(root *node) {
	r.readAutomaton(root.Get("automaton"))
	r.readVariables(root.List("state"))
	r.readActions(root.List("action"))
	r.readHosting(root)
	r.readClaims(root)
	r.checkIdentities()
}

func (r *reader) readAutomaton(t *node) {
	e := &Entity{
		states: map[string]bool{}, variables: map[string]*Variable{}, refs: map[string]*Variable{},
		actions: map[string]*Action{}, identities: map[string]bool{}, triggered: map[string]bool{},
		mentioned: map[string]bool{},
	}
	r.Entity = e
	if t == nil {
		return
	}
	e.Named, e.Strict = r.named(t), flag(t, "strict_action_params")
	r.typeName = e.Name.Text
	r.recordOccurrence(r.symbol(EntitySymbol, r.typeName), e.Name.At, true)
	seen := uniqueNames{}
	for _, state := range r.names(t, "states") {
		if r.declareUnique(seen, "the state", state) {
			e.States, e.states[state.Text] = append(e.States, state), true
			r.recordOccurrence(r.symbol(StateSymbol, state.Text), state.At, true)
		}
	}
	if states := t.Get("states"); states != nil && len(e.States) == 0 {
		r.report(badValue, r.keyAt(states), "an entity needs at least one state")
	}
	e.Initial = r.resolveKey(StateSymbol, t, "initial")
	e.Terminal = r.resolveList(StateSymbol, t, "terminal")
	e.Indefinite = r.resolveList(StateSymbol, t, "allow_indefinite_states")
}

var typeNames = map[string]Type{
	"string": String, "status": String, "ref": Ref, "bool": Bool, "counter": Counter, "uint64": Counter,
	"int": Int, "integer": Int, "list": List, "set": List,
}

const (
	maxRefs = 16
	// DefaultInlineMaxBytes is Storage.InlineMaxBytes where a spec does not give it.
	DefaultInlineMaxBytes = 128 << 10
)

func (r *reader) readVariables(tables []*node) {
	seen, refs := uniqueNames{}, uniqueNames{}
	for _, t := range tables {
		v := r.readVariable(t)
		r.recordOccurrence(r.symbol(FieldSymbol, v.Name.Text), v.Name.At, true)
		if old := r.Entity.variables[v.Name.Text]; old != nil && old.sameAs(v) {
			r.report(nonportable, v.Name.At, "the variable %#q is declared twice, and is read once", v.Name.Text).
				Help = "remove this declaration"
			continue
		}
		if !r.declareUnique(seen, "the variable", v.Name) || v.Name.Text == "" {
			continue
		}
		r.Entity.Variables, r.Entity.variables[v.Name.Text] = append(r.Entity.Variables, v), v
		if v.Type == Counter {
			r.counters = append(r.counters, v)
		}
		if v.Type == Ref {
			r.declareRef(v, refs)
		}
	}
	r.checkRenames()
}

// checkRenames ensures that each stored value has one destination.
func (r *reader) checkRenames() {
	seen := uniqueNames{}
	for _, v := range r.Entity.Variables {
		if old := v.RenamedFrom; r.Entity.variables[old.Text] != nil {
			r.report(badValue, old.At, "%#q cannot be renamed from %#q, which is still declared", v.Name.Text, old.Text).
				Help = "remove the old variable, or copy its value with the `set` of a [[carry]]"
		} else {
			r.rejectReserved(old)
			r.declareUnique(seen, "a rename from", old)
		}
	}
}

func (r *reader) declareRef(v *Variable, seen uniqueNames) {
	name := Name{SnakeCase(v.Name.Text), v.Name.At}
	if !r.declareUnique(seen, "the reference", name) {
		return
	}
	if r.Entity.refs[name.Text] = v; len(seen) == maxRefs+1 {
		r.report(tooLarge, v.Name.At, "an entity may have %d ref variables", maxRefs)
	}
}

func (v *Variable) sameAs(w *Variable) bool {
	return v.Type == w.Type && v.Initial.Equal(w.Initial) && v.RefType.Text == w.RefType.Text && v.Storage == w.Storage &&
		v.RenamedFrom.Text == w.RenamedFrom.Text
}

func (r *reader) readVariable(t *node) *Variable {
	v := &Variable{Named: r.named(t), Type: typeNames[cmp.Or(text(t, "type"), "string")], Storage: Storage{
		Indexed:        flag(t, "query_indexed"),
		Unindexed:      text(t, "query_indexed") == "false",
		InlineMaxBytes: count(t, "overflow_inline_max_bytes", DefaultInlineMaxBytes),
		BlobTTLSeconds: count(t, "overflow_ttl_seconds", 0),
	}}
	v.RenamedFrom = r.name(t, "renamed_from")
	r.rejectReserved(v.Name)
	if r.invalidKeys[invalidKey{t, "type"}] {
		v.Type = anyType
	}
	v.RefType = r.refType(t, v.Type)
	initial := cmp.Or(t.Get("initial"), &node{Kind: tomltree.String})
	r.quotedCounter = r.quotedCounter || v.Type == Counter && initial.Kind == tomltree.String && t.Get("initial") != nil
	if v.Initial = r.valueAs(v.Type, initial); v.Type == Ref && !v.Initial.Empty() {
		r.report(ignoredKey, r.keyAt(initial), "`initial` has no effect: a ref starts unset, since it may only name a record that exists").Help = "remove it"
		v.Initial = value.OfString("")
	}
	return v
}

func (r *reader) rejectReserved(name Name) {
	switch n := name.Text; {
	case isID(n), isStatus(n), n == "has_spec", n == "HasSpec", strings.HasPrefix(n, "ctx_") && strings.HasSuffix(n, "_status"):
		r.report(badValue, name.At, "the name %#q is reserved", n).Help = "choose another name"
	}
}

// isID reports whether a field's name stands for the record's own id.
func isID(name string) bool { return name == "Id" || name == "id" }

func isStatus(name string) bool { return name == "Status" || name == "status" }

func (r *reader) refType(t *node, of Type) Name {
	if of == Ref {
		r.requireKey(t, "a ref", "entity_type")
	} else if n := t.Get("entity_type"); n != nil && !r.invalidKeys[invalidKey{t, "type"}] {
		r.report(badValue, r.keyAt(n), "only a ref has an `entity_type`").Help = `set type = "ref"`
	}
	return r.recordTypeUse(r.name(t, "entity_type"))
}

// inferVariableType makes an int a counter, and a string a list, if an effect writes it as one.
func (r *reader) inferVariableType(s *expr.Statement) {
	if s.Field == nil || r.Entity.variables[s.Field.Name] == nil {
		return
	}
	switch v := r.Entity.variables[s.Field.Name]; {
	case v.Type == Int && (s.Verb == expr.Set || s.Verb == expr.Increase || s.Verb == expr.Decrease):
		v.Type = Counter
		if v.Initial.Int() < 0 {
			r.report(badValue, v.Name.At, "an effect writes %#q, so it is a counter and cannot start below 0", v.Name.Text)
		}
	case v.Type == String && (s.Verb == expr.Append || s.Verb == expr.Remove || s.Verb == expr.RemoveAt):
		v.Type, v.Initial = List, splitList(v.Initial.Text())
		r.report(nonportable, v.Name.At, "%#q is declared as a string, but an effect writes it as a list", v.Name.Text).
			Help = `it is read as a list: set type = "list"`
	}
}
