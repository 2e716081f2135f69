package diff

import (
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/tool/diff/product"
	"github.com/temper/temper/internal/transaction"
)

// listCallerChanges returns the requests that now need a part of their caller, because a timer or a call that they start
// may lead to a parameter with a `source`. A host refuses them without it.
func (c *Comparison) listCallerChanges() (changes []finding.Finding) {
	if !slices.ContainsFunc(c.New.Entities, func(e *ir.Entity) bool {
		return slices.ContainsFunc(e.HostParams, func(p ir.HostParam) bool { return p.Source != "" })
	}) {
		return nil
	}
	for _, m := range c.Mappings {
		if m == nil {
			continue
		}
		report := func(at finding.Position, name, request string, param *transaction.SourceParam) {
			changes = append(changes, newChange(nowRefused, at, m, name, "give such requests a Caller",
				"%s is now refused if its caller has no %s: it starts work that may lead to %s.%s", request, param.Source, param.Entity, param.Action))
		}
		if param := c.findNewSource(m, ir.None, m.Old.Initial); param != nil {
			report(m.New.At, m.New.Name, "a new "+m.New.Name, param)
		}
		for id, action := range m.Old.Actions {
			newID := product.FindAction(m.New, action.Name)
			if newID == ir.None || !action.AllowsClient() {
				continue
			}
			for _, state := range slices.Concat(ir.BlockStates(m.Old, &action)...) {
				if param := c.findNewSource(m, ir.ActionID(id), state); param != nil {
					report(m.New.Actions[newID].Blocks[0].At, action.Name, m.New.Name+"."+action.Name, param)
					break
				}
			}
		}
	}
	return changes
}

// findNewSource returns a parameter whose source only the new version needs for an old action in an old state, or nil.
// The action ir.None stands for the creation of a record.
func (c *Comparison) findNewSource(m *product.Mapping, action ir.ActionID, state ir.StateID) *transaction.SourceParam {
	newAction, newState := action, m.New.FindState(m.Old.States[state].Name)
	if newState == ir.None {
		return nil
	}
	if action != ir.None {
		newAction = product.FindAction(m.New, m.Old.Actions[action].Name)
	}
	for _, param := range c.newEngine().ListPendingSources(m.NewID, newAction, newState) {
		if !slices.ContainsFunc(m.Old.HostParams, func(p ir.HostParam) bool { return p.Action == action && p.Source == param.Source }) &&
			!slices.ContainsFunc(c.oldEngine().ListPendingSources(m.ID, action, state), func(p *transaction.SourceParam) bool { return p.Source == param.Source }) {
			return param
		}
	}
	return nil
}
