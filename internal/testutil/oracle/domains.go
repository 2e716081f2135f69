package oracle

import (
	"reflect"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// domains is what the text of a program says about the values that are worth trying.
type domains struct {
	// observedFields holds, by EntityID, the fields that the program mentions other than as the store of a parameter.
	observedFields  [][]ir.FieldID
	numbers         []value.Value
	largestConstant int64
	texts           []value.Value       // the string literals that are not statuses
	staticIDs       map[string][]string // by type
	outsideStatuses map[string][]string // by type: the answers to a read of a type that is not loaded
	hasOutsideReads bool
	hasFairness     bool
	// isReactionTarget holds the actions that a trigger or spawn sends.
	isReactionTarget map[actionKey]bool
}

type actionKey struct {
	entity ir.EntityID
	action ir.ActionID
}

// walkValues visits everything below v. Reflection keeps the oracle complete when the IR gets a new field.
func walkValues(v reflect.Value, visit func(any)) {
	if v.Kind() == reflect.Pointer && v.IsNil() || !v.CanInterface() {
		return
	}
	visit(v.Interface())
	switch {
	case v.Kind() == reflect.Pointer:
		walkValues(v.Elem(), visit)
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			walkValues(v.Index(i), visit)
		}
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[ir.Param]():
		for i := range v.NumField() {
			walkValues(v.Field(i), visit)
		}
	}
}

func appendUnique[T any](list []T, item T, equal func(T, T) bool) []T {
	if slices.ContainsFunc(list, func(other T) bool { return equal(item, other) }) {
		return list
	}
	return append(list, item)
}

func newDomains(program *ir.Program) domains {
	d := domains{
		observedFields: make([][]ir.FieldID, len(program.Entities)), numbers: []value.Value{value.OfInt(0), value.OfInt(1), value.OfInt(2)},
		staticIDs: map[string][]string{}, outsideStatuses: map[string][]string{}, isReactionTarget: map[actionKey]bool{},
	}
	for id, entity := range program.Entities {
		d.observedFields[id] = append(d.observedFields[id], ir.IDField)
		for _, link := range entity.Links {
			if link.Static != "" {
				d.staticIDs[link.Type] = append(d.staticIDs[link.Type], link.Static)
			}
			if link.Target == ir.None && d.outsideStatuses[link.Type] == nil {
				d.outsideStatuses[link.Type] = []string{"", "OtherStatus"}
			}
		}
		walkValues(reflect.ValueOf(entity), func(item any) {
			switch item := item.(type) {
			case ir.FieldID:
				d.observedFields[id] = append(d.observedFields[id], item)
			case ir.Trigger:
				d.isReactionTarget[actionKey{item.Target, item.Action}] = true
			case ir.Fairness:
				d.hasFairness = true
			case *ir.Expr:
				d.scanExpression(program, entity, item)
			}
		})
	}
	for id, fields := range d.observedFields {
		slices.Sort(fields)
		d.observedFields[id] = slices.DeleteFunc(slices.Compact(fields), func(field ir.FieldID) bool {
			return field < 0 || int(field) >= len(program.Entities[id].Fields) // the field of a RelatedField is of another type
		})
	}
	return d
}

// scanExpression collects the constants among the operands of x.
func (d *domains) scanExpression(program *ir.Program, entity *ir.Entity, x *ir.Expr) {
	if x.Op.IsRelated() {
		if link := entity.Links[x.Link]; link.Target == ir.None {
			d.hasOutsideReads = true
		} else if x.Op == ir.RelatedField {
			d.observedFields[link.Target] = append(d.observedFields[link.Target], x.Field)
		}
	}
	if x.Op == ir.Literal && x.Value.Kind() == value.Int && x.Value.Int() > 0 && x.Value.Int() < 30 { // not the delay of a schedule
		d.largestConstant = max(d.largestConstant, x.Value.Int())
		d.numbers = appendUnique(d.numbers, x.Value, value.Value.Equal)
	}
	d.hasOutsideReads = d.hasOutsideReads || program.ComparesWithDeleted(entity, x)
	status := slices.IndexFunc(x.Args, func(arg *ir.Expr) bool { return arg.Op == ir.Status || arg.Op == ir.RelatedStatus })
	for _, arg := range x.Args {
		switch {
		case arg.Op != ir.Literal || arg.Value.Kind() != value.String || arg.Value.Empty():
		case status < 0:
			d.texts = appendUnique(d.texts, arg.Value, value.Value.Equal)
		case x.Args[status].Op == ir.RelatedStatus:
			if name := entity.Links[x.Args[status].Link].Type; d.outsideStatuses[name] != nil && !slices.Contains(d.outsideStatuses[name], arg.Value.Text()) {
				d.outsideStatuses[name] = append(d.outsideStatuses[name], arg.Value.Text())
			}
		}
	}
}

func (d *domains) isObserved(entity ir.EntityID, field ir.FieldID) bool {
	return slices.Contains(d.observedFields[entity], field)
}
