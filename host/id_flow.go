package host

import (
	"cmp"
	"errors"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// A proof lets any string be an id, and a store does not. So a value that may become an id is validated where it enters
// the host, and pending work never finds an invalid one. This file is the backward data-flow analysis that finds the
// fields and parameters which hold such values.

// variable is a field or, unless action is ir.None, a parameter.
type variable struct {
	entity ir.EntityID
	action ir.ActionID
	name   string
}

var (
	// idSink stands for each use of a value as the id of a record in the store.
	idSink = variable{ir.None, ir.None, "id"}
	// subjectVariable stands for Caller.Subject, which an `as` sets.
	subjectVariable = variable{ir.None, ir.None, "subject"}
)

// idFlow is a graph of copies.
type idFlow struct {
	inputs    map[variable][]variable
	constants map[variable][]idConstant
}

type idConstant struct {
	owner *entityRules
	value value.Value
}

// collectIDVariables sets the idFields, idParams and idConstants of each type.
func (r *rules) collectIDVariables() {
	f := idFlow{map[variable][]variable{}, map[variable][]idConstant{}}
	for _, e := range r.entities {
		e.idParams = make([][]string, len(e.Actions))
		f.addReferences(e)
		f.addCopies(e)
	}
	visited := map[variable]bool{idSink: true}
	for queue := []variable{idSink}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		for _, input := range f.inputs[v] {
			if !visited[input] {
				visited[input], queue = true, append(queue, input)
			}
		}
		for _, constant := range f.constants[v] {
			constant.owner.idConstants = append(constant.owner.idConstants, constant.value)
		}
		switch {
		case v.entity == ir.None:
		case v.action == ir.None:
			r.entities[v.entity].idFields = append(r.entities[v.entity].idFields, v.name)
		default:
			r.entities[v.entity].idParams[v.action] = append(r.entities[v.entity].idParams[v.action], v.name)
		}
	}
}

func (e *entityRules) getFieldVariable(field ir.FieldID) variable {
	return variable{e.id, ir.None, e.Fields[field].Name}
}

func (e *entityRules) getParamVariable(action ir.ActionID, param ir.ParamID) variable {
	return variable{e.id, action, e.Actions[action].Params[param]}
}

func (f idFlow) addCopy(to, from variable) { f.inputs[to] = append(f.inputs[to], from) }

func (f idFlow) addConstant(to variable, owner *entityRules, v value.Value) {
	f.constants[to] = append(f.constants[to], idConstant{owner, v})
}

// addExpr adds the copy of x, which may be nil. No operator computes a string, so only a leaf can give one.
func (f idFlow) addExpr(to variable, e *entityRules, action ir.ActionID, x *ir.Expr) {
	switch {
	case x == nil:
	case x.Op == ir.Literal:
		f.addConstant(to, e, x.Value)
	case x.Op == ir.FieldRef && x.Field != ir.IDField:
		f.addCopy(to, e.getFieldVariable(x.Field))
	case x.Op == ir.ParamRef && action != ir.None:
		f.addCopy(to, e.getParamVariable(action, x.Param))
	}
}

// addReferences covers every lookup of a loaded type, since a liveness proof may create the record that one names.
func (f idFlow) addReferences(e *entityRules) {
	isLoaded := func(name string) bool {
		_, found := e.engine.EntityID(name)
		return found
	}
	for _, link := range e.Links {
		switch {
		case link.Target == ir.None || link.Field == ir.IDField:
		case link.Field != ir.None:
			f.addCopy(idSink, e.getFieldVariable(link.Field))
		case link.Param == "":
			f.addConstant(idSink, e, value.OfString(link.Static))
		}
	}
	ir.EachCondition(e.Entity, func(condition *ir.Expr, action *ir.Action) {
		condition.Walk(func(x *ir.Expr) {
			if param := e.ParamRead(x); param != ir.None && action != nil && x.Op.IsRelated() && e.Links[x.Link].Target != ir.None {
				f.addCopy(idSink, e.getParamVariable(e.engine.ActionID(e.id, action.Name), param))
			}
		})
	})
	for _, ref := range e.RefFields {
		if isLoaded(ref.Type) {
			f.addCopy(idSink, e.getFieldVariable(ref.Field))
		}
	}
	for _, param := range e.HostParams {
		if isLoaded(param.RefType) {
			f.addCopy(idSink, e.getParamVariable(param.Action, param.Param))
		}
	}
}

func (f idFlow) addCopies(e *entityRules) {
	for i, field := range e.Fields {
		f.addConstant(e.getFieldVariable(ir.FieldID(i)), e, field.Initial)
	}
	for a := range e.Actions {
		for b := range e.Actions[a].Blocks {
			f.addBlock(e, ir.ActionID(a), &e.Actions[a].Blocks[b])
		}
	}
	ir.EachReaction(e.Entity, func(action ir.ActionID, trigger *ir.Trigger) {
		if trigger.As != ir.None {
			f.addCopy(subjectVariable, e.getFieldVariable(trigger.As))
		}
		for i := 0; i < len(trigger.Args) && trigger.Action != ir.None; i++ {
			f.addExpr(variable{trigger.Target, trigger.Action, trigger.Args[i].Name}, e, action, trigger.Args[i].From)
		}
	})
	for _, timeout := range e.Timeouts {
		for _, arg := range timeout.Args {
			f.addExpr(variable{e.id, timeout.Action, arg.Name}, e, ir.None, arg.From)
		}
	}
	for _, param := range e.HostParams {
		if param.Source == ir.SubjectSource {
			f.addCopy(e.getParamVariable(param.Action, param.Param), subjectVariable)
		}
	}
	for _, call := range e.Calls {
		if action := e.engine.ActionID(e.id, call.OnFailure); action != ir.None {
			f.addConstant(variable{e.id, action, "integration"}, e, value.OfString(call.Name))
		}
	}
}

func (f idFlow) addBlock(e *entityRules, action ir.ActionID, block *ir.Block) {
	for _, param := range block.Params {
		if param.Store != ir.None {
			f.addCopy(e.getFieldVariable(param.Store), e.getParamVariable(action, param.ID))
		}
	}
	for _, effect := range block.Effects {
		switch effect.Op {
		case ir.Spawn:
			f.addExpr(idSink, e, action, effect.Arg)
		case ir.Set, ir.Append:
			f.addExpr(e.getFieldVariable(effect.Field), e, action, effect.Arg)
		case ir.Increase, ir.Decrease, ir.Remove, ir.RemoveAt, ir.Emit, ir.Schedule, ir.ScheduleAt, ir.Call:
		}
	}
}

// validateIDValue refuses a value whose text, or one of whose items, cannot be an id. Name is the variable that holds it.
func validateIDValue(ref Ref, name string, v value.Value) error {
	err := validateName(v.Text())
	for _, item := range v.Items() {
		err = cmp.Or(err, validateName(item))
	}
	if refusal, isInvalid := errors.AsType[*Refusal](err); isInvalid {
		return newRefusal(refusal.Reason, ref, name, "%s may be used as an id, and %v", name, err)
	}
	return nil
}

func validateIDs(ref Ref, names []string, values Values) error {
	for _, name := range names {
		if err := validateIDValue(ref, name, values[name]); err != nil {
			return err
		}
	}
	return nil
}

// validateIDParams accepts ir.None.
func (e *entityRules) validateIDParams(ref Ref, action ir.ActionID, params Values) error {
	if action == ir.None {
		return nil
	}
	return validateIDs(ref, e.idParams[action], params)
}

// usesErrorAsID reports whether the text of a call's failure may become an id.
func (e *entityRules) usesErrorAsID() bool {
	return slices.ContainsFunc(e.idParams, func(names []string) bool {
		return slices.Contains(names, "error") || slices.Contains(names, "error_message")
	})
}
