package diff

import (
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/tool/diff/product"
)

// declarationCheck collects the changes of one type that need no search.
type declarationCheck struct {
	*product.Mapping
	changes []finding.Finding
}

func listDeclarationChanges(m *product.Mapping) []finding.Finding {
	d, entity := &declarationCheck{Mapping: m}, m.New.Name
	if oldState, newState := m.Old.States[m.Old.Initial], m.New.States[m.New.Initial]; oldState.Name != newState.Name {
		d.report(startsDifferently, newState.At, newState.Name, "a new %s starts in %s instead of %s", entity, newState.Name, oldState.Name)
	}
	if m.New.Strict && !m.Old.Strict {
		d.report(nowRefused, m.New.At, entity, "%s now refuses inputs, and parameters that an action does not declare", entity)
	} else if m.Old.Strict && !m.New.Strict {
		d.report(nowAccepted, m.New.At, entity, "%s now takes inputs, and parameters that an action does not declare", entity)
	}
	d.compareOldFields()
	d.listAddedFields()
	d.compareActions()
	return d.changes
}

func (d *declarationCheck) report(rule *finding.Rule, at finding.Position, name, format string, args ...any) {
	d.changes = append(d.changes, newChange(rule, at, d.Mapping, name, "", format, args...))
}

var kindNames = [...]string{
	ir.AnyField: "any value", ir.IntField: "an int", ir.CounterField: "a counter", ir.BoolField: "a bool", ir.ListField: "a list",
}

func (d *declarationCheck) compareOldFields() {
	entity := d.New.Name
	for id, old := range d.Old.Fields {
		if d.NewFields[id] == ir.None {
			if old.Declared || !old.Input {
				d.report(removedField, old.At, old.Name, "%s no longer keeps %s", entity, old.Name)
			}
			continue
		}
		field := d.New.Fields[d.NewFields[id]]
		if field.Name != old.Name {
			d.report(otherSetting, field.At, field.Name, "a swap moves the values of %s.%s to %s", entity, old.Name, field.Name)
		}
		switch {
		case field.Kind != old.Kind:
			d.report(retypedField, field.At, field.Name, "%s.%s now holds %s instead of %s", entity, field.Name, kindNames[field.Kind], kindNames[old.Kind])
		case !field.Initial.Equal(old.Initial):
			d.report(startsDifferently, field.At, field.Name, "a new %s starts with %s = %s instead of %s", entity, field.Name, field.Initial, old.Initial)
		case old.Input && field.Name != old.Name && !d.New.Strict:
			d.report(nowRefused, field.At, field.Name, "a new %s must now be given %s as %s", entity, old.Name, field.Name)
		case old.Input && !field.Input && !d.New.Strict:
			d.report(nowRefused, field.At, field.Name, "a new %s can no longer be given %s, since an action now writes it", entity, field.Name)
		case field.Reference == old.Reference || !acceptsAnyValue(d.Old, ir.FieldID(id)):
		case restrictsReference(&old, &field):
			d.report(nowRefused, field.At, field.Name, "%s.%s is now a reference, so a request that gives it a value other than an id is refused", entity, field.Name)
		default:
			d.report(nowAccepted, field.At, field.Name, "%s.%s can now be given a value other than an id", entity, field.Name)
		}
	}
}

// acceptsAnyValue reports whether a client can try to store a value that is no string in the field f.
func acceptsAnyValue(e *ir.Entity, f ir.FieldID) bool {
	return e.Fields[f].Input || slices.ContainsFunc(e.Actions, func(action ir.Action) bool {
		return slices.ContainsFunc(action.Blocks, func(block ir.Block) bool {
			return slices.ContainsFunc(block.Params, func(p ir.Param) bool { return p.Store == f && p.Kind != ir.StringParam })
		})
	})
}

func (d *declarationCheck) listAddedFields() {
	for id, field := range d.New.Fields {
		switch old := slices.Index(d.NewFields, ir.FieldID(id)); {
		case field.Input && !d.Old.Strict && (old < 0 || !d.Old.Fields[old].Input):
			d.report(added, field.At, field.Name, "%s has the new input %s", d.New.Name, field.Name)
		case old < 0 && field.Declared:
			d.report(added, field.At, field.Name, "%s has the new variable %s", d.New.Name, field.Name)
		}
	}
}

func (d *declarationCheck) compareActions() {
	entity := d.New.Name
	for _, old := range d.Old.Actions {
		if len(old.Blocks) > 0 && product.FindAction(d.New, old.Name) == ir.None {
			d.report(removedAction, old.Blocks[0].At, old.Name, "%s no longer takes %s", entity, old.Name)
		}
	}
	for _, action := range d.New.Actions {
		switch old := product.FindAction(d.Old, action.Name); {
		case len(action.Blocks) == 0:
		case old == ir.None:
			d.report(added, action.Blocks[0].At, action.Name, "%s has the new action %s", entity, action.Name)
		default:
			for _, param := range action.Params {
				if !slices.Contains(d.Old.Actions[old].Params, param) {
					d.report(added, action.Blocks[0].At, action.Name, "%s.%s has the new parameter %s", entity, action.Name, param)
				}
			}
			d.checkStrictParams(old, &action)
		}
	}
}

// checkStrictParams reports each parameter of a failed call that a strict type used to leave out, and that can now reach
// a shared field or a reaction. The comparison of steps sees only what the old version receives.
func (d *declarationCheck) checkStrictParams(old ir.ActionID, action *ir.Action) {
	if !d.Old.Strict {
		return
	}
	for _, name := range d.ListSystemParams(old) {
		if slices.ContainsFunc(action.Blocks, func(block ir.Block) bool {
			return len(ir.Reactions(action, &block)) > 0 || slices.ContainsFunc(block.Params, func(p ir.Param) bool {
				return action.Params[p.ID] == name && p.Store != ir.None && d.IsShared(d.TranslateField(p.Store))
			})
		}) {
			open := newUndecided(action.Blocks[0].At, d.Old.Name, action.Name+"."+name, d.Old.Name+"."+action.Name+" ends differently, now that it receives "+name)
			open.Help = "a failed call passes it; check the field that stores it and the reactions that read it"
			d.changes = append(d.changes, open)
		}
	}
}

// listNewlyLoadedTargets returns the reactions whose target type only the new version has. The old version accepted each of
// them, and the product has no record of that type.
func (c *Comparison) listNewlyLoadedTargets(m *product.Mapping) (changes []finding.Finding) {
	ir.EachReaction(m.Old, func(action ir.ActionID, trigger *ir.Trigger) {
		if trigger.Target == ir.None && !trigger.AllowsDrop() && c.New.FindEntity(trigger.Type) != ir.None {
			open := newUndecided(trigger.At, m.Old.Name, trigger.Name, "the reaction "+trigger.Name+" can fail, now that "+trigger.Type+" is loaded")
			open.Action, open.Help = m.Old.Actions[action].Name, "add "+trigger.Type+" to the old specs too, or check that each stored reference names a record"
			changes = append(changes, open)
		}
	})
	return changes
}
