package host

import (
	"slices"

	"github.com/temper/temper/internal/ir"
)

// A job identifies its call by the action and the name. Where one action can start different calls of one name, it also
// holds a signature. An index would not do, since tables with one digest may order their calls differently.

type callKey struct{ action, name string }

// indexCalls returns the distinct calls of each action and name, in written order.
func indexCalls(e *ir.Entity) (calls map[callKey][]*ir.OutsideCall, signatures map[*ir.OutsideCall]string) {
	for i := range e.Calls {
		setEntry(&signatures, &e.Calls[i], hashText(e.Calls[i].Signature()))
	}
	for _, action := range e.Actions {
		for _, block := range action.Blocks {
			for _, effect := range block.Effects {
				for _, id := range effect.Calls {
					call, key := &e.Calls[id], callKey{action.Name, e.Calls[id].Name}
					if !slices.ContainsFunc(calls[key], func(other *ir.OutsideCall) bool { return signatures[other] == signatures[call] }) {
						setEntry(&calls, key, append(calls[key], call))
					}
				}
			}
		}
	}
	return calls, signatures
}

// getCallSignature returns the jobPayload.CallSignature of a call that an action starts.
func (e *entityRules) getCallSignature(action string, call *ir.OutsideCall) string {
	if len(e.calls[callKey{action, call.Name}]) > 1 {
		return e.callSignatures[call]
	}
	return ""
}

// findCall returns the call of a job, or nil. With no signature that is the first of its name.
func (e *entityRules) findCall(payload *jobPayload) *ir.OutsideCall {
	for _, call := range e.calls[callKey{payload.Action, payload.Integration}] {
		if payload.CallSignature == "" || payload.CallSignature == e.callSignatures[call] {
			return call
		}
	}
	return nil
}
