package transaction

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
)

// resolveMessage sets the action and parameters that the request sends to its record.
func (t *transaction) resolveMessage(request *Request, step *Step) error {
	switch p := request.Pending; {
	case p == nil:
		if step.Action == ir.None && !request.Create {
			return t.refuseUnknownAction(step, "")
		}
	case p.Kind != Call:
		if step.Params = p.Params; step.Action == ir.None && p.Kind != Delivery {
			return t.refuseUnknownAction(step, "")
		}
	case request.Failed:
		return t.resolveFailure(request, step)
	case step.Action == ir.None && t.actionName != "":
		return t.refuseUnknownAction(step, t.actionName)
	}
	return nil
}

func (t *transaction) refuseUnknownAction(step *Step, name string) error {
	step.Refusal = &jit.Refusal{
		Kind: jit.UnknownAction, Entity: t.engine.entities[step.Entity].Name, Action: name, Block: ir.None, Clause: ir.None,
	}
	return t.refuse(StepRefused, 0, name, step.Refusal, step.Refusal.Error())
}

// resolveFailure selects `on_failure`, or else the compensating action.
func (t *transaction) resolveFailure(request *Request, step *Step) error {
	entity, call := &t.engine.entities[step.Entity], request.Pending
	step.Params = value.Object{"error": value.OfString(request.Error), "error_message": value.OfString(request.Error)}
	if name := call.Call.OnFailure; name != "" {
		step.Params["integration"] = value.OfString(call.Call.Name)
		if step.Action = t.engine.ActionID(step.Entity, name); step.Action == ir.None {
			return t.refuseUnknownAction(step, name)
		}
	} else {
		step.Params["trigger_action"] = value.OfString(t.engine.ActionName(call.Entity, call.Action))
		if step.Action = FindCompensation(entity.Entity, step.From); step.Action == ir.None {
			return t.refuseRequest(NoFailureStep, "", "there is no on_failure, and no compensating action from %s", entity.States[step.From].Name)
		}
	}
	if entity.Strict {
		maps.DeleteFunc(step.Params, func(name string, _ value.Value) bool {
			return !slices.Contains(entity.Actions[step.Action].Params, name)
		})
	}
	return nil
}

// FindCompensation returns the action that a failed call with no `on_failure` sends in a status: the first of Fail,
// MarkFailed, Error and Abort, in any letter case, whose `from` holds the status. It returns ir.None if there is none.
func FindCompensation(entity *ir.Entity, status ir.StateID) ir.ActionID {
	for _, name := range []string{"Fail", "MarkFailed", "Error", "Abort"} {
		for id := range entity.Actions {
			if action := &entity.Actions[id]; strings.EqualFold(action.Name, name) && action.SelectBlock(status) != nil {
				return ir.ActionID(id)
			}
		}
	}
	return ir.None
}

// checkSender enforces `senders` on the request. The loader has enforced it on every reaction, so on deliveries too.
func (t *transaction) checkSender(request *Request, step *Step) error {
	action := &t.engine.entities[step.Entity].Actions[step.Action]
	if action.Senders == nil {
		return nil
	}
	sender := cmp.Or(request.Sender, spec.ClientSender)
	if request.Pending != nil {
		switch request.Pending.Kind {
		case Timeout, Schedule:
			sender = spec.TimerSender
		case Call:
			sender = spec.IntegrationSender
		case Delivery:
			return nil
		}
	}
	allowed := action.Senders.Names()
	if senderType, _, _ := strings.Cut(sender, "."); slices.Contains(allowed, sender) || slices.Contains(allowed, senderType) {
		return nil
	}
	return t.refuseRequest(BadSender, action.Name, "the senders of %s.%s are [%s], which does not include %s",
		t.engine.entities[step.Entity].Name, action.Name, strings.Join(allowed, ", "), sender)
}

// fillSourceParams sets the parameters of the request that have a `source`, unless its block does not declare them.
func (t *transaction) fillSourceParams(request *Request, step *Step) error {
	entity, sent := &t.engine.entities[step.Entity], step.Params
	if step.Trigger != nil {
		return nil // a delivery, like any reaction, has only its arguments
	}
	var filled value.Object
	for _, param := range entity.hostParams[step.Action] {
		if param.Source == "" {
			continue
		}
		name, caller := entity.Actions[step.Action].Params[param.Param], request.Caller.Get(param.Source)
		v, block := value.OfString(caller), entity.Actions[step.Action].SelectBlock(step.From)
		switch trusted := t.options.TrustSourceParams; {
		case trusted && request.Params[name].Kind() != value.Absent:
			v = request.Params[name]
		case sent[name].Kind() != value.Absent:
			return t.refuseRequest(BadCaller, name, "the parameter %s is the %s, and may not be sent", name, param.Source)
		case block != nil && !block.Declares(param.Param):
			continue
		case trusted && request.Pending != nil:
			v = value.OfString(cmp.Or(caller, DefaultCaller))
		case trusted && caller == "":
			continue // the step is refused if its block declares the parameter
		case caller == "":
			return t.refuseRequest(BadCaller, name, "the parameter %s is the %s, and the request has none", name, param.Source)
		}
		if filled == nil {
			filled = value.Object{}
			maps.Copy(filled, sent)
			step.Params = filled
		}
		filled[name] = v
	}
	return nil
}
