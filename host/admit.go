package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/temper/temper/internal/ir"
)

// UnenforceableError refuses tables that need something that the host, as it is configured, cannot do.
type UnenforceableError struct{ Features []UnsupportedFeature }

// UnsupportedFeature is one key of a spec that cannot be enforced.
type UnsupportedFeature struct{ Entity, Key, Why string }

func (e *UnenforceableError) Error() string {
	text := "the host cannot enforce these tables:"
	for _, feature := range e.Features {
		text += fmt.Sprintf("\n  %s, %s: %s", feature.Entity, feature.Key, feature.Why)
	}
	return text
}

// featureChecker finds the unsupported features of one type.
type featureChecker struct {
	*entityRules
	rules   *rules
	options *Options
	err     *UnenforceableError
}

func checkEnforceable(r *rules, options *Options) error {
	err := &UnenforceableError{}
	for _, e := range r.entities {
		c := featureChecker{e, r, options, err}
		c.validateNames()
		c.checkDelegatedKeys()
		c.checkRelatedTypes()
		c.checkCalls()
		c.checkSourceParams()
		ir.EachReaction(e.Entity, c.checkReaction)
	}
	if err.Features != nil {
		return err
	}
	return nil
}

func (c featureChecker) report(key, format string, args ...any) {
	addUnique(&c.err.Features, UnsupportedFeature{c.Name, key, fmt.Sprintf(format, args...)})
}

// validateNames checks entity, state, action and key names and constant ids, because stores write them to text columns.
func (c featureChecker) validateNames() {
	check := func(key, name string) {
		if err := validateName(name); err != nil {
			c.report(key, "%v", err)
		}
	}
	check("name", c.Name)
	for i := range c.States {
		check("states", c.States[i].Name)
	}
	for i := range c.Actions {
		check("action", c.Actions[i].Name)
	}
	for i := range c.Keys {
		check("key", c.Keys[i].Name)
	}
	for _, constant := range c.idConstants {
		if err := validateIDValue(Ref{}, "a constant", constant); err != nil {
			c.report("id", "%v", err)
		}
	}
}

func (c featureChecker) checkDelegatedKeys() {
	check := func(key string, isUsed bool) {
		if isUsed && !slices.Contains(c.options.Handled, key) {
			c.report(key, "the host does not do this; if the service does, list %q in Options.Handled", key)
		}
	}
	check("webhook", len(c.Webhooks) > 0)
	check("admission", c.Admission != nil)
	check("entity_id", slices.ContainsFunc(c.Keys, func(key ir.Key) bool { return key.EntityID }))
	check("window_ms", slices.ContainsFunc(c.CrossInvariants, func(rule ir.CrossInvariant) bool { return rule.Eventual }))
	for _, key := range c.DelegatedKeys {
		check(key, true)
	}
}

func (c featureChecker) checkRelatedTypes() {
	check := func(entity string) {
		if entity != "" && c.rules.lookupEntity(entity) == nil && c.options.Outside[entity] == nil {
			c.report("entity_type", "there is no way to look up a %s; add its spec, or a function to Options.Outside", entity)
		}
	}
	for _, link := range c.Links {
		check(link.Type)
	}
	for _, ref := range c.RefFields {
		check(ref.Type)
	}
	for _, param := range c.HostParams {
		check(param.RefType)
	}
	for _, invariant := range c.Invariants {
		c.checkOutsideFields("assert", invariant.Name, invariant.Assert)
	}
	for _, invariant := range c.CrossInvariants {
		if !invariant.Eventual {
			c.checkOutsideFields("assert", invariant.Name, invariant.Assert)
		}
	}
	ir.EachCondition(c.Entity, func(condition *ir.Expr, action *ir.Action) {
		if action != nil {
			c.checkOutsideFields("guard", action.Name, condition)
		}
	})
}

func (c featureChecker) checkOutsideFields(key, name string, condition *ir.Expr) {
	condition.Walk(func(e *ir.Expr) {
		if e.Op == ir.RelatedField && c.Links[e.Link].Target == ir.None {
			c.report(key, "%s reads a field of a %s, and Options.Outside gives only a status", name, c.Links[e.Link].Type)
		}
	})
}

func (c featureChecker) checkCalls() {
	for i, call := range c.Calls {
		if c.options.Integrations[c.options.getIntegrationName(&c.Calls[i])] == nil {
			c.report("trigger", "Options.Integrations has no function %q", cmp.Or(call.Handler, call.Name))
		}
		c.checkCallbacks("on_success", call.Name, call.OnSuccess...)
		c.checkCallbacks("on_failure", call.Name, call.OnFailure)
	}
}

func (c featureChecker) checkCallbacks(key, call string, actions ...string) {
	for _, action := range actions {
		if action != "" && c.findAction(action) == nil {
			c.report(key, "%s names %s, which is not an action", call, action)
		}
	}
}

// checkSourceParams refuses a parameter that has a source in only some of the blocks that declare it. A proof lets a
// client choose it in the others, which would let that client pose as any caller.
func (c featureChecker) checkSourceParams() {
	for _, param := range c.HostParams {
		action := &c.Actions[param.Action]
		for i := 0; i < len(action.Blocks) && param.Source != ""; i++ {
			hasSameSource := slices.ContainsFunc(c.HostParams, func(other ir.HostParam) bool {
				return other.Action == param.Action && other.Block == i && other.Param == param.Param && other.Source == param.Source
			})
			if action.Blocks[i].Declares(param.Param) && !hasSameSource {
				c.report("source", "the parameter %s of %s is the %s in one block and not in another; give it the same source in each block that uses it",
					action.Params[param.Param], action.Name, param.Source)
			}
		}
	}
}

func (c featureChecker) checkReaction(source ir.ActionID, trigger *ir.Trigger) {
	target := c.rules.lookupEntity(trigger.Type)
	if target == nil {
		key := "spawn"
		if slices.ContainsFunc(c.Actions[source].Triggers, func(other ir.Trigger) bool { return other.Name == trigger.Name }) {
			key = "target_entity"
		}
		c.report(key, "%s sends to a %s, whose spec is not among the tables", trigger.Name, trigger.Type)
		return
	}
	// A proof takes a reaction's arguments to be the written ones, so the host may neither add one nor let one pose as the caller.
	if names := target.listSourceParams(trigger.ActionName); len(names) > 0 {
		c.report("source", "the reaction %s cannot send %s.%s, which takes %s from the caller",
			trigger.Name, trigger.Type, trigger.ActionName, strings.Join(names, ", "))
	}
}
