package ir

import (
	"slices"

	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
)

// callCompiler finds the outside calls that each block starts.
type callCompiler struct {
	node         *Entity
	integrations map[string][]*spec.Call // by their `trigger`
	triggers     map[string][]*spec.Call // of all actions, by name
	hooks        map[string]*spec.Call   // for the names that are neither
	ids          map[*spec.Call]CallID
}

func newCallCompiler(source *spec.Entity, node *Entity) *callCompiler {
	c := &callCompiler{
		node: node, integrations: map[string][]*spec.Call{}, triggers: map[string][]*spec.Call{},
		hooks: map[string]*spec.Call{}, ids: map[*spec.Call]CallID{},
	}
	for _, call := range source.Integrations {
		c.integrations[call.Trigger] = append(c.integrations[call.Trigger], call)
	}
	for _, action := range source.Actions {
		for _, call := range action.Calls {
			c.triggers[call.Name.Text] = append(c.triggers[call.Name.Text], call)
		}
	}
	return c
}

// effects returns one Call for each name that a block starts: its action's triggers, those that its effects name, and
// the webhook integrations that name its action.
func (c *callCompiler) effects(action *spec.Action, block *spec.Block) []Effect {
	var effects []Effect
	indexes := map[string]int{}
	start := func(name string, call *spec.Call) {
		if _, started := indexes[name]; !started {
			indexes[name] = len(effects)
			effects = append(effects, Effect{At: call.At, Op: Call, Field: None, Name: name, Text: "trigger " + name})
		}
		if effect, id := &effects[indexes[name]], c.id(call); !slices.Contains(effect.Calls, id) {
			effect.Calls = append(effect.Calls, id)
		}
	}
	for _, call := range action.Calls {
		start(call.Name.Text, call)
	}
	for _, s := range block.Effects {
		if s.Verb != expr.Call {
			continue
		}
		name := s.Subject.Value.Text()
		for _, call := range c.integrations[name] {
			start(name, call)
		}
		if _, started := indexes[name]; !started {
			start(name, c.findTriggerOrHook(name, s))
		}
	}
	for _, call := range c.integrations[action.Name.Text] {
		if call.Kind == "webhook" {
			start(call.Trigger, call)
		}
	}
	return effects
}

// findTriggerOrHook returns the trigger of a name if just one other action has it, and otherwise a hook of that name.
func (c *callCompiler) findTriggerOrHook(name string, s *expr.Statement) *spec.Call {
	if triggers := c.triggers[name]; len(triggers) == 1 {
		return triggers[0]
	}
	if c.hooks[name] == nil {
		c.hooks[name] = &spec.Call{Name: spec.Name{Text: name}, At: s.At, Kind: "hook", Handler: name}
	}
	return c.hooks[name]
}

func (c *callCompiler) id(call *spec.Call) CallID {
	id, known := c.ids[call]
	if !known {
		id = CallID(len(c.node.Calls))
		c.ids[call], c.node.Calls = id, append(c.node.Calls, OutsideCall{
			Name: call.Name.Text, Kind: call.Kind, Handler: call.Handler, URL: call.URL, Method: call.Method,
			Headers: call.Headers, BodyTemplate: call.BodyTemplate, OnFailure: call.OnFailure.Text, Config: call.Config,
			OnSuccess: mapSlice(call.OnSuccess, func(action spec.Name) string { return action.Text }),
			DropOK:    call.DropOK, CancelOnExit: call.CancelOnExit, At: call.At,
		})
	}
	return id
}
