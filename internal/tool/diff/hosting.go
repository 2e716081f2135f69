package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/tool/diff/product"
	"github.com/temper/temper/spec"
)

// version is an entity as one set of specs has it. The IR lacks some of what a service acts on.
type version struct {
	*spec.Entity
	compiled        *ir.Entity
	crossInvariants []spec.CrossInvariant
	// variables maps the name of each field that both versions have to its name in the new one.
	variables map[string]string
}

func matchVariables(m *product.Mapping) (forOld, forNew map[string]string) {
	forOld, forNew = map[string]string{}, map[string]string{}
	for id, old := range m.Old.Fields {
		if match := m.NewFields[id]; match != ir.None && old.Declared && m.New.Fields[match].Declared {
			name := m.New.Fields[match].Name
			forOld[old.Name], forNew[name] = name, name
		}
	}
	return forOld, forNew
}

func listVersions(set *spec.Set, program *ir.Program) []version {
	versions := make([]version, len(set.Entities))
	for id, e := range set.Entities {
		versions[id] = version{Entity: e, compiled: program.Entities[id]}
	}
	for _, rule := range set.CrossInvariants {
		if id := program.FindEntity(rule.Type.Text); id != ir.None {
			versions[id].crossInvariants = append(versions[id].crossInvariants, rule)
		}
	}
	return versions
}

func (v version) getNewName(field spec.Name) string {
	return cmp.Or(v.variables[field.Text], field.Text)
}

// collectSettings leaves out those of the variables, actions and parameters that the other version lacks.
func (v version) collectSettings(other version) map[string]*setting {
	s := &settings{map[string]*setting{}, map[string]int{}}
	s.addChecks(v)
	s.addHosting(v.Entity)
	for _, field := range v.Variables {
		if name, isShared := v.variables[field.Name.Text]; isShared {
			s.add(attributeRules, "variable", name, field.At, values{
				"query_indexed":             fmt.Sprint(!field.Storage.Unindexed),
				"overflow_inline_max_bytes": fmt.Sprint(field.Storage.InlineMaxBytes), "overflow_ttl_seconds": fmt.Sprint(field.Storage.BlobTTLSeconds),
			})
			if field.Type == spec.Ref {
				s.add(restrictionRules, "check of the ref", name, field.At, values{"entity_type": field.RefType.Text})
			}
		}
	}
	for id, action := range v.Actions {
		if other.Action(action.Name.Text) != nil {
			s.addAction(action, listReceivedParams(other.compiled, action.Name.Text))
			s.addReactions(action)
			s.addSenders(&v.compiled.Actions[id], action.At, v.hasOpenCallback() && other.hasOpenCallback())
			s.addCalls(v.compiled, &v.compiled.Actions[id])
		}
	}
	return s.byTitle
}

func (s *settings) addChecks(v version) {
	for _, rule := range v.FieldInvariants { // whether one refuses more is put to the verifier
		s.add(neutralRules, "field_invariant", rule.Name.Text, rule.At, values{"assert": rule.Assert.String(), "message": rule.Message})
	}
	for _, rule := range v.crossInvariants {
		s.add(constraintRules, "cross-invariant", rule.Name.Text, rule.At, values{
			"on": cmp.Or(rule.Action.Text, "*"), "assert": rule.Assert.String(), "eventual": fmt.Sprint(rule.Eventual), "window_ms": fmt.Sprint(rule.WindowMillis),
		})
	}
	for _, rule := range v.compiled.Liveness {
		if rule.Kind != ir.Eventually {
			continue
		}
		formatActions := func(ids []ir.ActionID) string {
			return formatSet(mapSlice(ids, func(id ir.ActionID) string { return v.compiled.Actions[id].Name }))
		}
		keys := values{"eventually": rule.Text, "relies_on": formatActions(rule.ReliesOn), "fairness": ""}
		if rule.Fairness != nil {
			keys["fairness"] = fmt.Sprintf("{ weak = %s, strong = %s }", cmp.Or(formatActions(rule.Fairness.Weak), "[]"), cmp.Or(formatActions(rule.Fairness.Strong), "[]"))
		}
		s.add(neutralRules, "liveness rule", rule.Name, rule.At, keys) // a service must send what it relies on
	}
	for _, key := range v.Keys {
		s.add(constraintRules, "key", key.Name.Text, key.At, values{"properties": formatList(mapSlice(key.Fields, v.getNewName)), "entity_id": fmt.Sprint(key.EntityID)})
	}
}

func (s *settings) addHosting(e *spec.Entity) {
	for _, t := range e.Timeouts {
		s.add(neutralRules, "state_timeout", t.State.Text, t.State.At, values{
			"after_seconds": fmt.Sprint(t.AfterSeconds), "on_timeout": t.Action.Text, "args": formatArguments(t.Args),
			"reset_on": formatSet(mapSlice(t.ResetOn, getText)), "fire_now_on": formatSet(mapSlice(t.FireNowOn, getText)), "drop_ok": fmt.Sprint(t.DropOK),
		})
	}
	for _, w := range e.Webhooks {
		s.add(endpointRules, "webhook", w.Name.Text, w.At, values{
			"path": w.Path, "method": w.Method, "action": w.Action.Text, "entity_id": w.EntityID, "extract": formatMap(w.Extract),
			"signature": w.Signature, "hmac_secret": w.HMACSecret, "hmac_header": w.HMACHeader,
		})
	}
	for _, c := range e.Carries {
		guard := ""
		if c.Guard != nil {
			guard = c.Guard.String()
		}
		s.add(neutralRules, "carry from", c.From.Text, c.From.At, values{"to": c.To.Text, "guard": guard, "set": formatArguments(c.Set), "then": c.Then.Text, "as": c.As.Text})
	}
	for _, c := range e.ContextEntities {
		s.add(neutralRules, "context_entity", c.Name.Text, c.At, values{"entity_type": c.Type.Text, "id_field": c.Field.Text})
	}
	for _, v := range e.Vectors {
		s.add(neutralRules, "vector", v.Name.Text, v.At, values{
			"property": v.Field.Text, "model_property": v.ModelField.Text, "dims": fmt.Sprint(v.Dims), "metric": v.Metric,
		})
	}
	if a := e.Admission; a != nil {
		s.add(neutralRules, "admission", "", e.At, values{
			"max_concurrent_creates": fmt.Sprint(a.MaxCreates), "max_concurrent_actions": formatMap(a.MaxActions),
			"queue_depth": fmt.Sprint(a.QueueDepth), "queue_timeout_seconds": fmt.Sprint(a.QueueTimeoutSeconds),
		})
	}
	s.add(attributeRules, "automaton", "", e.At, values{"principal_record": fmt.Sprint(e.PrincipalRecord), "principal_record_set": e.PrincipalRecordSet.Text})
}

// listReceivedParams returns the parameters that an action lists or reads, or that a reaction, a timeout or a
// failed call passes to it.
func listReceivedParams(e *ir.Entity, action string) []string {
	id := product.FindAction(e, action)
	if id == ir.None {
		return nil
	}
	return slices.Concat(e.Actions[id].Params, product.ListPassedParams(e, id))
}

// addAction adds the settings of an action. SharedParams holds the parameters that the other version receives.
func (s *settings) addAction(action *spec.Action, sharedParams []string) {
	perBlock := func(value func(*spec.Block) string) string {
		return formatPerItem(action.Blocks, value, func(b *spec.Block) string { return "from " + formatSet(mapSlice(b.From, getText)) })
	}
	s.add(attributeRules, "action", action.Name.Text, action.At, values{
		"record_parent_event": perBlock(func(b *spec.Block) string { return fmt.Sprint(!b.Composition.SkipParentEvent) }),
		"cedar_gate": perBlock(func(b *spec.Block) string {
			if gate := b.Composition.Gate; gate != nil {
				return formatList([]string{gate.Principal, gate.Resource, gate.Action})
			}
			return ""
		}),
		"sub_writes": perBlock(func(b *spec.Block) string {
			return formatSet(mapSlice(b.Composition.SubWrites, func(w spec.SubWrite) string {
				return strings.TrimSpace(w.Type.Text + "." + w.Action.Text + " " + w.GeneratedFrom)
			}))
		}),
	})
	for name := range listHostParams(action) {
		param := func(b *spec.Block) spec.Param {
			if i := slices.IndexFunc(b.Params, func(p spec.Param) bool { return p.Name.Text == name }); i >= 0 {
				return b.Params[i]
			}
			return spec.Param{}
		}
		full, known := action.Name.Text+"."+name, slices.Contains(sharedParams, name)
		if entity := perBlock(func(b *spec.Block) string { return param(b).RefType.Text }); known && entity != "" {
			s.add(restrictionRules, "check of the ref", full, action.At, values{"entity_type": entity})
		}
		// One that is new counts too, since it refuses a request that has no caller.
		if source := perBlock(func(b *spec.Block) string { return param(b).Source }); source != "" {
			s.add(sourceRules, "source of", full, action.At, values{"source": source})
		}
	}
}

// hasOpenCallback reports whether some call has no on_success, so that it may end with any action.
func (v version) hasOpenCallback() bool {
	return slices.ContainsFunc(v.compiled.Calls, func(call ir.OutsideCall) bool { return len(call.OnSuccess) == 0 })
}

// addSenders adds an action's `senders`. What a client may send is also compared step by step.
func (s *settings) addSenders(action *ir.Action, at finding.Position, hasOpenCallback bool) {
	names := "anyone"
	if action.Senders != nil {
		names = formatSet(action.Senders.Names())
	}
	s.add(attributeRules, "access to", action.Name, at, values{"senders": names})
	// The loader checks every other sender, but not which action a call with no on_success ends with.
	if !action.AllowsIntegration() && hasOpenCallback {
		s.add(constraintRules, "exclusion of integrations from", action.Name, at, nil)
	}
}

// listHostParams returns the parameters that a host checks or fills in.
func listHostParams(action *spec.Action) map[string]bool {
	names := map[string]bool{}
	for _, block := range action.Blocks {
		for _, param := range block.Params {
			if param.Type == spec.Ref || param.Source != "" {
				names[param.Name.Text] = true
			}
		}
	}
	return names
}

// addReactions knows triggers by what they send, since their names may change.
func (s *settings) addReactions(action *spec.Action) {
	byMessage := map[string][]*spec.Trigger{}
	for _, t := range action.Triggers {
		sends := t.Type.Text + "." + t.Action.Text
		byMessage[sends] = append(byMessage[sends], t)
	}
	for sends, triggers := range byMessage {
		perTrigger := func(value func(*spec.Trigger) string) string {
			return formatPerItem(triggers, value, func(t *spec.Trigger) string {
				if t.Guard == nil {
					return "always"
				}
				return "if " + t.Guard.String()
			})
		}
		s.add(attributeRules, "reaction", action.Name.Text+" -> "+sends, triggers[0].At, values{
			"drop_ok":    perTrigger(func(t *spec.Trigger) string { return fmt.Sprint(t.DropOK && !t.Required) }),
			"on_refusal": perTrigger(func(t *spec.Trigger) string { return map[bool]string{true: "rollback"}[t.Rollback] }),
			"principal":  perTrigger(func(t *spec.Trigger) string { return t.Principal }),
			"name":       perTrigger(func(t *spec.Trigger) string { return t.Name.Text }),
		})
	}
}

// addCalls reads the IR, where an integration and a trigger with the same meaning are equal.
func (s *settings) addCalls(e *ir.Entity, action *ir.Action) {
	seen := map[string]bool{}
	for _, block := range action.Blocks {
		for _, effect := range block.Effects {
			if effect.Op != ir.Call || seen[effect.Name] {
				continue
			}
			seen[effect.Name] = true
			calls := mapSlice(effect.Calls, func(id ir.CallID) *ir.OutsideCall { return &e.Calls[id] })
			slices.SortStableFunc(calls, func(a, b *ir.OutsideCall) int { return strings.Compare(a.Name, b.Name) })
			all := values{}
			for i, c := range calls {
				for key, value := range (values{
					"name": c.Name, "kind": c.Kind, "handler": c.Handler, "url": c.URL, "method": c.Method, "headers": formatMap(c.Headers),
					"body_template": c.BodyTemplate, "on_success": formatList(c.OnSuccess), "on_failure": c.OnFailure, "config": formatMap(c.Config),
					"drop_ok": fmt.Sprint(c.DropOK), "cancel_on_exit": fmt.Sprint(c.CancelOnExit),
				}) {
					if i > 0 {
						value = all[key] + "; " + value
					}
					all[key] = value
				}
			}
			s.add(attributeRules, "call", action.Name+" -> "+effect.Name, effect.At, all)
		}
	}
}

// formatPerItem returns the value that all items have, or else that of each with the item's condition.
func formatPerItem[T any](items []T, value, condition func(T) string) string {
	if all := slices.Compact(mapSlice(items, value)); len(all) <= 1 {
		return strings.Join(all, "")
	}
	return formatList(mapSlice(items, func(item T) string { return cmp.Or(value(item), "nothing") + " " + condition(item) }))
}

func mapSlice[T, R any](items []T, f func(T) R) []R {
	all := make([]R, len(items))
	for i, item := range items {
		all[i] = f(item)
	}
	return all
}

func getText(name spec.Name) string { return name.Text }

func formatList(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "[" + strings.Join(mapSlice(items, strconv.Quote), ", ") + "]"
}

func formatSet(items []string) string {
	return formatList(slices.Compact(slices.Sorted(slices.Values(items))))
}

func formatArguments(args []spec.Arg) string {
	return formatList(mapSlice(args, func(a spec.Arg) string { return a.Name.Text + " = " + a.From.String() }))
}

func formatMap[V any](m map[string]V) string {
	return formatSet(mapSlice(slices.Collect(maps.Keys(m)), func(key string) string { return fmt.Sprint(key, " = ", m[key]) }))
}
