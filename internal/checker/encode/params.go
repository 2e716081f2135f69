package encode

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/ir"
)

// paramSet is the parameters of one step, by ParamID.
type paramSet struct {
	values []symbolicValue // the tag is term.False until the value is made
	// create makes a value when it is first read, so that an optional parameter that nothing reads has no variable.
	create func(ir.ParamID) symbolicValue
}

func (p *paramSet) get(id ir.ParamID) symbolicValue {
	if p.values[id].tag == term.False {
		p.values[id] = p.create(id)
	}
	return p.values[id]
}

// argument is a parameter as it is sent. It is absent if its tag is.
type argument struct {
	name  string
	value symbolicValue
}

var tagsByParamKind = [ir.NoParam + 1]term.Set{
	ir.IntParam: term.SetOf(tagNumber), ir.CountParam: term.SetOf(tagNumber),
	ir.BoolParam: boolTags, ir.StringParam: stringTags, ir.ListParam: listTags,
}

func findParam(block *ir.Block, id ir.ParamID) *ir.Param {
	if i := slices.IndexFunc(block.Params, func(p ir.Param) bool { return p.ID == id }); i >= 0 {
		return &block.Params[i]
	}
	return nil
}

// chooseParams returns a choice for each parameter of a block among the values that it accepts, and whether there are any.
func (b *builder) chooseParams(e *Entity, action *ir.Action, block *ir.Block) (*paramSet, term.Term) {
	params := &paramSet{values: make([]symbolicValue, len(action.Params))}
	params.create = func(id ir.ParamID) symbolicValue {
		param := findParam(block, id)
		if param == nil {
			return b.makeAbsent()
		}
		return b.chooseParam(action.Params[id], b.findParamTags(e, action, param), param.Kind)
	}
	for i := range block.Params {
		if param := &block.Params[i]; param.Required && len(b.findParamTags(e, action, param)) == 0 {
			return params, term.False
		}
	}
	for _, param := range block.Params {
		if param.Required {
			params.get(param.ID)
		}
	}
	return params, term.True
}

func (b *builder) findParamTags(e *Entity, action *ir.Action, param *ir.Param) term.Set {
	tags := tagsByParamKind[param.Kind]
	if param.Kind == ir.AnyParam {
		tags = tagsByKinds[b.kinds.kindsAt(location{e.source, action, int32(param.ID)})]
	}
	switch {
	case param.NonEmpty:
		return tags.Intersect(IDTags)
	case param.Required:
		return tags.Minus(missingTags)
	}
	return tags.Union(term.SetOf(tagAbsent))
}

func (b *builder) chooseParam(name string, tags term.Set, kind ir.ParamKind) symbolicValue {
	if kind != ir.CountParam {
		return b.newValue(term.Param, name, tags)
	}
	return symbolicValue{tag: b.newVariable(term.Param, name, tags, false), number: b.newVariable(term.Param, name, naturals, true)}
}

// listArguments returns the parameters that have been made, by name.
func (p *paramSet) listArguments(action *ir.Action) []argument {
	var arguments []argument
	for id, v := range p.values {
		if v.tag != term.False {
			arguments = append(arguments, argument{action.Params[id], v})
		}
	}
	return arguments
}

// addArgument appends an argument that is left out if it is null. Of two of one name, the later that is present wins.
func (b *builder) addArgument(arguments []argument, name string, v symbolicValue) []argument {
	present := b.Terms.Not(b.Terms.In(v.tag, missingTags))
	if i := slices.IndexFunc(arguments, func(a argument) bool { return a.name == name }); i >= 0 {
		arguments[i].value = b.selectValue(present, v, arguments[i].value)
		return arguments
	}
	return append(arguments, argument{name, b.selectValue(present, v, b.makeAbsent())})
}

// receiveParams returns arguments as a block reads them, and when it accepts their kinds.
func (b *builder) receiveParams(e *Entity, action *ir.Action, block *ir.Block, arguments []argument) (*paramSet, term.Term) {
	t := b.Terms
	params := &paramSet{values: make([]symbolicValue, len(action.Params)), create: func(ir.ParamID) symbolicValue { return b.makeAbsent() }}
	var conditions []term.Term
	for _, arg := range arguments {
		if id := ir.ParamID(slices.Index(action.Params, arg.name)); findParam(block, id) != nil {
			params.values[id] = arg.value
		} else if e.Strict {
			conditions = append(conditions, t.EqualsAny(arg.value.tag, tagAbsent))
		}
	}
	for _, param := range block.Params {
		arg, tags := params.get(param.ID), tagsByParamKind[param.Kind]
		switch {
		case param.Kind == ir.AnyParam && param.Required:
			tags = valueTags.Minus(missingTags)
		case param.Kind == ir.AnyParam:
			tags = valueTags
		case tags.Contains(tagNumber):
			arg = b.parseDigits(arg)
		}
		if param.NonEmpty {
			tags = tags.Intersect(IDTags)
		}
		fits := t.In(arg.tag, tags)
		if param.Kind == ir.CountParam {
			fits = t.And(fits, t.In(arg.number, naturals))
		}
		if !param.Required {
			fits = t.Or(fits, t.EqualsAny(arg.tag, tagAbsent))
		} else if param.Kind == ir.IntParam || param.Kind == ir.CountParam {
			arg.tag = b.number // as it is whenever the block is accepted
		}
		if param.Store != ir.None && e.Fields[param.Store].Reference == ir.MultiReference && t.EqualsAny(arg.tag, tagList) != term.False {
			fits = t.And(fits, b.hasNoEmptyItem(arg))
		}
		params.values[param.ID], conditions = arg, append(conditions, fits)
	}
	return params, t.And(conditions...)
}
