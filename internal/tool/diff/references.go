package diff

import (
	"fmt"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/tool/diff/product"
	"github.com/temper/temper/value"
)

// listRefChanges returns each `ref` whose check at the commit may refuse an old request, although it is not one that an
// existing variable or parameter has gained. The comparison of steps does not include that check.
func (c *Comparison) listRefChanges(m *product.Mapping) (changes []finding.Finding) {
	report := func(at finding.Position, name, refType, cause, help string) {
		open := newUndecided(at, m.Old.Name, name, fmt.Sprintf("the ref %s always names a record of %s, now that %s", name, refType, cause))
		open.Help = help
		if !slices.ContainsFunc(changes, func(f finding.Finding) bool { return f.Name == name }) {
			changes = append(changes, open)
		}
	}
	reportLoaded := func(at finding.Position, name, refType string) {
		report(at, name, refType, refType+" is loaded", "add "+refType+" to the old specs too, or check that each such id names a record")
	}
	for _, ref := range m.New.RefFields {
		field, id := &m.New.Fields[ref.Field], m.TranslateField(ref.Field)
		switch {
		case slices.Contains(m.Old.RefFields, ir.RefField{Field: id, Type: ref.Type}):
			if c.IsNewType(ref.Type) {
				reportLoaded(field.At, field.Name, ref.Type)
			}
		case !m.IsAdded(id) && m.Old.Fields[id].Declared: // it is compared as a setting
		case mayWriteDanglingID(m, ref):
			report(field.At, field.Name, ref.Type, "an existing action writes it", "write it from a ref parameter, a ref variable or a spawn of that type, or in a new action")
		}
	}
	for _, param := range m.Old.HostParams {
		if action := &m.Old.Actions[param.Action]; c.IsNewType(param.RefType) && product.FindAction(m.New, action.Name) != ir.None {
			reportLoaded(action.Blocks[param.Block].At, action.Name+"."+action.Params[param.Param], param.RefType)
		}
	}
	return changes
}

// mayWriteDanglingID reports whether an action that both versions have may store an id that names no record in a `ref`
// of the new version.
func mayWriteDanglingID(m *product.Mapping, ref ir.RefField) bool {
	for id, action := range m.New.Actions {
		if product.FindAction(m.Old, action.Name) == ir.None {
			continue
		}
		for index, block := range action.Blocks {
			isRefParam := func(param ir.ParamID) bool {
				return slices.ContainsFunc(m.New.HostParams, func(p ir.HostParam) bool {
					return int(p.Action) == id && p.Block == index && p.Param == param && p.RefType == ref.Type
				})
			}
			namesRecord := func(x *ir.Expr) bool {
				return x.Op == ir.Literal && x.Value.Empty() || x.Op == ir.ParamRef && isRefParam(x.Param) ||
					x.Op == ir.FieldRef && (x.Field == ir.IDField && m.New.Name == ref.Type || slices.Contains(m.New.RefFields, ir.RefField{Field: x.Field, Type: ref.Type}))
			}
			if slices.ContainsFunc(block.Effects, func(effect ir.Effect) bool {
				return effect.Field == ref.Field && (effect.Op == ir.Set && !namesRecord(effect.Arg) || effect.Op == ir.Spawn && (effect.Child.Type != ref.Type || effect.Child.Async))
			}) || slices.ContainsFunc(block.Params, func(p ir.Param) bool {
				return p.Store == ref.Field && !isRefParam(p.ID) && slices.Contains(listReceivedParams(m.Old, action.Name), action.Params[p.ID])
			}) {
				return true
			}
		}
	}
	return false
}

// checkReferenceKinds asks whether the old version can store a value in a field that the new one restricts to ids. If a
// client can give the field any value, the declarations already say so.
func (s *storedCheck) checkReferenceKinds(m *product.Mapping) {
	for id, old := range m.Old.Fields {
		if !m.IsShared(ir.FieldID(id)) {
			continue
		}
		if field := &m.New.Fields[m.NewFields[id]]; restrictsReference(&old, field) && !acceptsAnyValue(m.Old, ir.FieldID(id)) {
			change := newChange(nowRefused, field.At, m, field.Name, "",
				"a step that gives %s.%s a value other than an id is now refused, since it is a reference", m.Old.Name, field.Name)
			s.queueProperty(m, change, buildInvalidReference(ir.FieldID(id), field), nil, nil)
		}
	}
}

// restrictsReference reports whether the new version of a field holds fewer values as a reference than the old one.
func restrictsReference(old, field *ir.Field) bool {
	return field.Reference != old.Reference && (old.Reference == ir.NoReference || field.Reference == ir.SingleReference)
}

// buildInvalidReference returns the condition that the field id of the union holds what the reference field cannot. It leaves
// out JSON objects: only a client gives one, and no test tells it from both a number and a bool.
func buildInvalidReference(id ir.FieldID, field *ir.Field) *ir.Expr {
	read, zero := &ir.Expr{Op: ir.FieldRef, Field: id}, product.Literal(value.OfInt(0))
	isInvalidList := product.Apply(ir.Contains, product.Literal(value.OfString("")), read)
	if field.Kind == ir.ListField {
		return isInvalidList
	}
	if field.Reference == ir.SingleReference {
		isInvalidList = product.Apply(ir.Ge, product.Apply(ir.Len, read), zero)
	}
	return product.Or(product.Apply(ir.Ge, read, zero), product.Apply(ir.Lt, read, zero), isInvalidList,
		product.FieldEquals(id, value.OfBool(true)), product.FieldEquals(id, value.OfBool(false)))
}
