package ir

import (
	"maps"
	"slices"

	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
)

func (e *entityCompiler) compileHosting() {
	source, node, in := e.source, &e.node.Hosting, scope{entityCompiler: e}
	node.Timeouts = mapSlice(source.Timeouts, e.timeout)
	node.FieldInvariants = mapSlice(source.FieldInvariants, func(inv spec.FieldInvariant) FieldInvariant {
		return FieldInvariant{
			Name: inv.Name.Text, At: inv.At, Assert: in.condition(inv.Assert), Text: inv.Assert.String(), Message: inv.Message,
		}
	})
	node.Keys = mapSlice(source.Keys, func(key spec.UniqueKey) Key {
		return Key{Name: key.Name.Text, Fields: mapSlice(key.Fields, e.namedField), EntityID: key.EntityID}
	})
	node.Carries = mapSlice(source.Carries, e.carry)
	node.Webhooks = mapSlice(source.Webhooks, func(w spec.Webhook) Webhook {
		return Webhook{
			Name: w.Name.Text, Path: w.Path, Method: w.Method, Action: e.action(w.Action), EntityID: w.EntityID,
			Extract: w.Extract, Signature: w.Signature, HMACSecret: w.HMACSecret, HMACHeader: w.HMACHeader,
		}
	})
	node.Admission, node.DelegatedKeys = (*Admission)(source.Admission), delegatedKeys(source)
	for _, v := range source.Variables {
		if v.Type == spec.Ref {
			node.RefFields = append(node.RefFields, RefField{Field: e.namedField(v.Name), Type: v.RefType.Text})
		}
	}
	for _, inv := range e.crossInvariants[e.node.Name] {
		node.CrossInvariants = append(node.CrossInvariants, e.crossInvariant(inv))
	}
}

func delegatedKeys(source *spec.Entity) []string {
	keys := map[string]bool{}
	note := func(key string, used bool) {
		if used {
			keys[key] = true
		}
	}
	note("context_entity", len(source.ContextEntities) > 0)
	note("principal_record", source.PrincipalRecord)
	note("vector", len(source.Vectors) > 0)
	for _, v := range source.Variables {
		note("overflow_inline_max_bytes", v.Storage.InlineMaxBytes != spec.DefaultInlineMaxBytes)
		note("overflow_ttl_seconds", v.Storage.BlobTTLSeconds > 0)
	}
	for _, action := range source.Actions {
		for _, trigger := range action.Triggers {
			note("principal", trigger.Principal != "")
		}
		for _, block := range action.Blocks {
			note("cedar_gate", block.Composition.Gate != nil)
			note("sub_writes", len(block.Composition.SubWrites) > 0)
			note("record_parent_event", block.Composition.SkipParentEvent)
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

func (e *entityCompiler) action(name spec.Name) ActionID { return idOf(e.actionIDs, name.Text) }

func (e *entityCompiler) namedField(name spec.Name) FieldID { return e.field(name.Text) }

func (e *entityCompiler) timeout(source spec.Timeout) Timeout {
	t := Timeout{
		State: e.state(source.State), Seconds: source.AfterSeconds, Action: e.action(source.Action),
		Args:    mapSlice(source.Args, scope{entityCompiler: e}.arg),
		ResetOn: mapSlice(source.ResetOn, e.action), FireNowOn: mapSlice(source.FireNowOn, e.action),
		DropOK: source.DropOK, At: source.At,
	}
	for i := range t.Args {
		t.Args[i].Param = idOf(e.actions[t.Action].paramIDs, t.Args[i].Name)
	}
	return t
}

func (e *entityCompiler) carry(source spec.Carry) Carry {
	return Carry{
		From: source.From.Text, To: e.state(source.To), Guard: scope{entityCompiler: e}.condition(source.Guard),
		Set: mapSlice(source.Set, func(set spec.Arg) Setting {
			if set.From.Op != expr.Literal {
				return Setting{Field: e.namedField(set.Name), From: scope{entityCompiler: e}.expr(set.From)}
			}
			return Setting{Field: e.namedField(set.Name), Value: set.From.Value}
		}),
		Then: e.action(source.Then), As: e.namedField(source.As),
	}
}

func (e *entityCompiler) crossInvariant(inv spec.CrossInvariant) CrossInvariant {
	assert := scope{entityCompiler: e}.condition(inv.Assert)
	assert.Walk(func(read *Expr) {
		// The related field need not be declared, and its own spec need not mention it.
		if read.Op == RelatedField && e.node.Links[read.Link].Target != None {
			e.entities[e.node.Links[read.Link].Target].field(e.related[read])
		}
	})
	return CrossInvariant{
		Name: inv.Name.Text, At: inv.At, Action: e.action(inv.Action), Assert: assert, Text: inv.Assert.String(),
		Eventual: inv.Eventual, WindowMillis: inv.WindowMillis,
	}
}

// addHostParam takes a parameter of the block that was added last.
func (b *blockCompiler) addHostParam(written spec.Param) {
	if written.Type == spec.Ref || written.Source != "" {
		node := b.entityCompiler.node
		node.HostParams = append(node.HostParams, HostParam{
			Action: b.action(b.source.Name), Block: len(b.blocks) - 1, Param: b.param(written.Name.Text),
			RefType: written.RefType.Text, Source: written.Source,
		})
	}
}
