package host

import (
	"math/bits"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// This file over-approximates the values that a variable can hold, with or without an erasure, and under-approximates
// those that a parameter accepts.

// typeSet is a set of types of values.
type typeSet uint8

const (
	nullType typeSet = 1 << iota // or absent
	stringType
	negativeType
	countType
	boolType
	listType
	otherType

	allTypes = otherType<<1 - 1
)

var (
	typeNames  = []string{"null", "a string", "a negative integer", "an integer", "a boolean", "a list", "a fraction or an object"}
	fieldTypes = map[ir.FieldKind]typeSet{
		ir.AnyField: allTypes, ir.IntField: negativeType | countType, ir.CounterField: countType, ir.BoolField: boolType, ir.ListField: listType,
	}
	paramTypes = map[ir.ParamKind]typeSet{
		ir.AnyParam: allTypes, ir.IntParam: negativeType | countType, ir.CountParam: countType, ir.BoolParam: boolType,
		ir.StringParam: stringType, ir.ListParam: listType, ir.NoParam: 0,
	}
)

func (s typeSet) includes(other typeSet) bool { return other&^s == 0 }

// describeFirst names one type of a set that is not empty.
func (s typeSet) describeFirst() string { return typeNames[bits.TrailingZeros8(uint8(s))] }

func getValueType(v value.Value) typeSet {
	switch v.Kind() {
	case value.Absent, value.Null:
		return nullType
	case value.String:
		return stringType
	case value.Int:
		if v.Int() < 0 {
			return negativeType
		}
		return countType
	case value.Bool:
		return boolType
	case value.List:
		return listType
	case value.Fraction, value.Other:
	}
	return otherType
}

// findParamRule returns nil if the block does not declare the parameter.
func findParamRule(block *ir.Block, id ir.ParamID) *ir.Param {
	if i := slices.IndexFunc(block.Params, func(param ir.Param) bool { return param.ID == id }); i >= 0 {
		return &block.Params[i]
	}
	return nil
}

// getParamTypes returns the types that a block can read from a parameter. Rule may be nil.
func getParamTypes(rule *ir.Param) typeSet {
	switch {
	case rule == nil:
		return nullType
	case rule.Required:
		return paramTypes[rule.Kind] &^ nullType
	}
	return paramTypes[rule.Kind] | nullType
}

// getAcceptedTypes returns the types of which each block of action accepts every value as the argument param.
func (e *entityRules) getAcceptedTypes(action *ir.Action, param ir.ParamID) typeSet {
	accepted := allTypes
	for i := range action.Blocks {
		rule := findParamRule(&action.Blocks[i], param)
		if rule != nil && rule.NonEmpty {
			accepted &^= stringType
		}
		if rule != nil || e.Strict {
			accepted &= getParamTypes(rule)
		}
	}
	return accepted
}

// inferTypes returns the types of an argument. Action is ir.None if x reads no parameter.
func (e *entityRules) inferTypes(action ir.ActionID, x *ir.Expr) (types typeSet) {
	switch {
	case x.Op == ir.FieldRef:
		return e.inferFieldTypes(x.Field)
	case x.Op == ir.ParamRef && action != ir.None:
		for i := range e.Actions[action].Blocks {
			types |= getParamTypes(findParamRule(&e.Actions[action].Blocks[i], x.Param))
		}
		return types
	}
	return getConstantType(x)
}

// inferFieldTypes returns the types of a field's initial value and of each value that can be written to it.
func (e *entityRules) inferFieldTypes(id ir.FieldID) typeSet {
	field := &e.Fields[id]
	switch {
	case id == ir.IDField:
		return stringType
	case field.Kind != ir.AnyField || field.Input:
		return fieldTypes[field.Kind]
	}
	types := getValueType(field.Initial)
	for a := range e.Actions {
		for b := range e.Actions[a].Blocks {
			types |= inferWrittenTypes(&e.Actions[a].Blocks[b], id)
		}
	}
	for _, carry := range e.Carries {
		for _, setting := range carry.Set {
			if setting.Field == id {
				types |= getConstantType(setting.Expr())
			}
		}
	}
	return types
}

// inferWrittenTypes returns the types that a block can write to an ir.AnyField.
func inferWrittenTypes(block *ir.Block, field ir.FieldID) (types typeSet) {
	for _, param := range block.Params {
		if param.Store == field {
			types |= paramTypes[param.Kind]
		}
	}
	for _, effect := range block.Effects {
		switch {
		case effect.Field != field || !effect.Op.WritesField():
		case effect.Op == ir.Spawn:
			types |= stringType
		case effect.Arg.Op == ir.ParamRef:
			types |= getParamTypes(findParamRule(block, effect.Arg.Param))
		default:
			types |= getConstantType(effect.Arg)
		}
	}
	return types
}

// getConstantType returns allTypes unless x is a literal.
func getConstantType(x *ir.Expr) typeSet {
	if x.Op == ir.Literal {
		return getValueType(x.Value)
	}
	return allTypes
}
