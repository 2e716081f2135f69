package transaction

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math/big"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// Key is one value of a `[[key]]`.
type Key struct {
	Entity ir.EntityID
	Index  int    // indexes ir.Entity.Keys
	Text   string // a JSON array with the canonical JSON text of each field
}

// KeyChange is a key that a record claims or releases. In Result.Keys every release precedes every claim.
type KeyChange struct {
	Key
	ID      string
	Release bool
}

// checkConstraints checks the store constraints on the written records, as the whole cascade leaves them.
func (t *transaction) checkConstraints() error {
	for i := range t.result.Steps {
		if err := t.checkRefParams(i); err != nil {
			return err
		}
	}
	for _, e := range t.entries {
		if err := t.checkRefFields(e); err != nil {
			return err
		}
	}
	for i := 0; i < len(t.result.Steps) && !t.options.IgnoreWriteInvariants; i++ {
		if err := t.checkWriteInvariants(i); err != nil {
			return err
		}
	}
	return t.checkKeys()
}

func (t *transaction) checkRefParams(index int) error {
	step := &t.result.Steps[index]
	if !step.Stepped() {
		return nil
	}
	entity := &t.engine.entities[step.Entity]
	for _, param := range entity.hostParams[step.Action] {
		if param.RefType == "" || param.Block != step.Block {
			continue
		}
		name := entity.Actions[step.Action].Params[param.Param]
		if err := t.checkRef(index, name, param.RefType, step.Params[name]); err != nil {
			return err
		}
	}
	return nil
}

func (t *transaction) checkRefFields(e *entry) error {
	if e.step == ir.None {
		return nil
	}
	entity := &t.engine.entities[e.Entity]
	for _, ref := range entity.RefFields {
		id := jitraw.Get(e.After, ref.Field)
		if id.Empty() || e.Before != nil && id.Equal(jitraw.Get(e.Before, ref.Field)) {
			continue
		}
		if err := t.checkRef(e.step, entity.Fields[ref.Field].Name, ref.Type, id); err != nil {
			return err
		}
	}
	return nil
}

// checkRef aborts unless id names a record of the type entity. Name is the parameter or field that holds it.
func (t *transaction) checkRef(index int, name, entity string, id value.Value) (err error) {
	exists := false
	switch entityID, loaded := t.engine.entityIDs[entity]; {
	case id.Kind() != value.String || id.Empty():
	case loaded:
		var record *jit.Record
		record, err = t.Lookup(Ref{entityID, id.Text()})
		exists = record != nil
	case t.options.OutsideExists != nil:
		if exists, err = t.options.OutsideExists(t.ctx, entity, id.Text()); !exists {
			t.result.Reads = append(t.result.Reads, Read{Entity: entity, ID: id.Text()})
		}
	default:
		exists = true
	}
	if exists || err != nil {
		return err
	}
	return t.refuse(BadReference, index, name, nil, fmt.Sprintf("%s must be the id of a %s, and %.80s is not", name, entity, id))
}

// checkWriteInvariants checks the field invariants and cross-invariants that the step at index makes due.
func (t *transaction) checkWriteInvariants(index int) error {
	step := &t.result.Steps[index]
	if step.Created == nil && !step.Stepped() {
		return nil
	}
	entity := &t.engine.entities[step.Entity]
	if len(entity.FieldInvariants)+len(entity.CrossInvariants) == 0 {
		return nil
	}
	e, _ := t.loadEntry(step.Ref) // it is cached
	check := func(reason Reason, name string, assert *ir.Expr, message, text string) error {
		if holds, err := t.Holds(e.After, assert); holds || err != nil {
			return err
		}
		violation := jit.Violation{Entity: entity.Name, ID: e.ID, Name: name, Message: cmp.Or(message, "needs "+text)}
		return t.refuse(reason, index, name, nil, violation.Error())
	}
	// A rule on every write is evaluated once for each record, at its last step.
	for i := 0; i < len(entity.FieldInvariants) && e.step == index; i++ {
		rule := &entity.FieldInvariants[i]
		if err := check(FieldInvariant, rule.Name, rule.Assert, rule.Message, rule.Text); err != nil {
			return err
		}
	}
	for i := range entity.CrossInvariants {
		rule := &entity.CrossInvariants[i]
		isDue := rule.Action == ir.None && e.step == index || step.Stepped() && rule.Action == step.Action
		if rule.Eventual || !isDue {
			continue
		}
		if err := check(CrossInvariant, rule.Name, rule.Assert, "", rule.Text); err != nil {
			return err
		}
	}
	return nil
}

// checkKeys lists the key changes in Result.Keys, and aborts if two records would hold one key.
func (t *transaction) checkKeys() error {
	type claim struct {
		key   Key
		entry *entry
	}
	var claims []claim
	for _, e := range t.entries {
		keys := t.engine.entities[e.Entity].Keys
		for i := 0; i < len(keys) && e.step != ir.None; i++ {
			before, after := FormatKey(e.Before, &keys[i]), FormatKey(e.After, &keys[i])
			if before != after && before != "" {
				t.result.Keys = append(t.result.Keys, KeyChange{Key{e.Entity, i, before}, e.ID, true})
			}
			if before != after && after != "" {
				claims = append(claims, claim{Key{e.Entity, i, after}, e})
			}
		}
	}
	if len(claims) == 0 {
		return nil
	}
	holders := map[Key]string{}
	for _, release := range t.result.Keys {
		holders[release.Key] = ""
	}
	for _, c := range claims {
		holder, known := holders[c.key]
		if !known {
			var err error
			if holder, err = t.store.KeyHolder(t.ctx, c.key); err != nil {
				return err
			}
		}
		if holder != "" {
			name := t.engine.entities[c.key.Entity].Keys[c.key.Index].Name
			return t.refuse(DuplicateKey, c.entry.step, name, nil, fmt.Sprintf("%s would have the same key %s as %s",
				t.engine.Format(c.entry.Ref), name, t.engine.Format(Ref{c.key.Entity, holder})))
		}
		holders[c.key] = c.entry.ID
		t.result.Keys = append(t.result.Keys, KeyChange{c.key, c.entry.ID, false})
	}
	return nil
}

// FormatKey returns the Key.Text of a record. It is "" if the record is nil or one of the fields is empty: as with NULL
// in SQL, such a record holds no key.
func FormatKey(record *jit.Record, key *ir.Key) string {
	if record == nil {
		return ""
	}
	texts := make([]string, len(key.Fields))
	for i, field := range key.Fields {
		v := jitraw.Get(record, field)
		if v.Empty() {
			return ""
		}
		if texts[i] = v.String(); v.Kind() == value.Fraction { // 1.50 equals 1.5
			exact, _ := new(big.Rat).SetString(texts[i])
			texts[i] = exact.String()
		}
	}
	// Durable stores hold hashes of this text, so its escaping must not change. Encoding strings cannot fail.
	data, _ := json.Marshal(texts, jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))
	return string(data)
}
