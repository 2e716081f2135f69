package jit

import (
	"cmp"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// referenceWrite is one write of a block to a reference. The step is refused if it would change a `ref` that is set,
// or store what the reference cannot hold.
type referenceWrite struct {
	field   ir.FieldID
	kind    ir.ReferenceKind
	isRef   bool       // the field is declared as a `ref`
	param   ir.ParamID // whose value is written, or None if only a dry run can tell the value
	appends bool       // the value is appended to a list

	changed, invalid site
}

func (b *block) lowerReferenceWrites() {
	entity := b.action.entity.node
	add := func(field ir.FieldID, param ir.ParamID, appends bool) {
		b.references = append(b.references, referenceWrite{
			field: field, kind: entity.Fields[field].Reference, param: param, appends: appends, isRef: isRefField(entity, field),
			changed: site{kind: RefChanged, action: b.action, block: b, index: int(field)},
			invalid: site{kind: BadReference, action: b.action, block: b, index: int(field)},
		})
	}
	for i := range b.node.Effects {
		switch e := &b.node.Effects[i]; {
		case e.Op != ir.Set && e.Op != ir.Append || entity.Fields[e.Field].Reference == ir.NoReference:
		case e.Op == ir.Append && e.Arg.Op == ir.ParamRef:
			add(e.Field, e.Arg.Param, true)
		case e.Arg.Op != ir.Literal || isRefField(entity, e.Field) || e.Op == ir.Append && e.Arg.Value.Empty():
			add(e.Field, ir.None, false)
		}
	}
	for _, rule := range b.node.Params {
		if rule.Store != ir.None && entity.Fields[rule.Store].Reference != ir.NoReference {
			add(rule.Store, rule.ID, false)
		}
	}
}

func isRefField(entity *ir.Entity, field ir.FieldID) bool {
	return slices.ContainsFunc(entity.RefFields, func(ref ir.RefField) bool { return ref.Field == field })
}

// generatedIDPlaceholder stands for a generated id in a dry run. Such an id differs from every stored value.
const generatedIDPlaceholder = "<generated id>"

// dryRunSpawns is the World of a dry run, which must not use up an id.
type dryRunSpawns struct{ storedSpawns }

func (dryRunSpawns) spawnID(_ *effect, given string) string {
	return cmp.Or(given, generatedIDPlaceholder)
}

// checkReferences returns the refusal for an invalid write to a reference, or the zero Result.
func (b *block) checkReferences(r *Record, p *Params) Result {
	var after *Record
	for i := range b.references {
		write := &b.references[i]
		var stored value.Value
		if write.param != ir.None {
			stored = b.param(p, write.param)
		} else {
			if after == nil {
				after = r.Clone()
				b.apply(after, p, dryRunSpawns{})
			}
			stored = after.fields[write.field].value()
		}
		switch before := &r.fields[write.field].v; {
		case stored.Kind() == value.Absent:
		case write.isRef && !before.Empty() && (!before.Equal(stored) || after != nil && stored.Text() == generatedIDPlaceholder):
			return write.changed.refuse(r, stored)
		case !write.kind.Holds(stored) || write.appends && stored.Empty():
			return write.invalid.refuse(r, stored)
		}
	}
	return Result{}
}

// describeReferenceKind says what a reference can hold.
func describeReferenceKind(field *ir.Field) string {
	switch {
	case field.Kind == ir.ListField:
		return "a list of ids"
	case field.Reference == ir.MultiReference:
		return "an id, a list of ids, or empty"
	}
	return "an id or empty"
}
