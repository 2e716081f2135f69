package product

import (
	"reflect"
	"slices"
	"strings"

	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
)

// Actions that exist only in a product have a prefix that no spec can write.
const (
	// SwapAction marks the moment at which the new version replaces the old one, for the record that it is sent to.
	SwapAction  = "\x00swap"
	probePrefix = "\x00probe "
	oldPrefix   = "\x00old "
	newPrefix   = "\x00new "
)

// ParseProbe returns the name of the action that a probe stands for, and whether name is that of a probe.
func ParseProbe(name string) (action string, isProbe bool) {
	return strings.CutPrefix(name, probePrefix)
}

// BuildLockstep returns a program that behaves as the old version, and a pair for each action whose versions are not
// equal as IR. The fields that the new version adds change as its actions change them, and [SwapAction] resets them.
func (p *Product) BuildLockstep() (*ir.Program, []*encode.ActionPair) {
	program := p.copyUnions()
	var pairs []*encode.ActionPair
	for _, m := range p.Mappings {
		if m == nil || m.Old == m.New {
			continue
		}
		e := program.Entities[m.ID]
		forOld, forNew := p.NewTranslators(m)
		var entityPairs []*encode.ActionPair
		for id := range ir.ActionID(len(m.Old.Actions)) {
			if pair := addPair(e, m, id, forOld, forNew); pair != nil {
				entityPairs = append(entityPairs, pair)
			}
		}
		trackAddedFields(e, m, entityPairs)
		shared, states := make([]bool, len(e.Fields)), m.ListSharedStates()
		for f := range shared {
			shared[f] = m.IsShared(ir.FieldID(f))
		}
		for _, pair := range entityPairs {
			pair.Shared, pair.States = shared, states
		}
		pairs = append(pairs, entityPairs...)
	}
	return program, pairs
}

// addPair adds the versions of an old action to e, with their probes. It returns nil if there is nothing to compare.
func addPair(e *ir.Entity, m *Mapping, id ir.ActionID, forOld, forNew *Translator) *encode.ActionPair {
	oldAction := &m.Old.Actions[id]
	newID := FindAction(m.New, oldAction.Name)
	if len(oldAction.Blocks) == 0 || newID == ir.None {
		return nil
	}
	newAction, params := &m.New.Actions[newID], slices.Clone(oldAction.Params)
	mergeByKey[ir.ParamID](&params, newAction.Params, func(name string) string { return name })
	oldCopy, newCopy := forOld.translateAction(oldAction, params), forNew.translateAction(newAction, params)
	pair := &encode.ActionPair{
		Entity: m.ID, Action: id, ClientProbe: ir.None, InternalProbe: ir.None,
		OldAllowsClient: oldAction.AllowsClient(), NewAllowsClient: newAction.AllowsClient(),
	}
	isEqual := reflect.DeepEqual(oldCopy, newCopy)
	if isEqual && pair.OldAllowsClient == pair.NewAllowsClient {
		return nil
	}
	oldCopy.Name, newCopy.Name = oldPrefix+oldAction.Name, newPrefix+oldAction.Name
	pair.Old, pair.New = addAction(e, oldCopy), addAction(e, newCopy)
	copyHostParams(e, pair.New, m.New, newID)
	probe := ir.Action{Name: probePrefix + oldAction.Name, Params: oldAction.Params, Blocks: []ir.Block{{To: ir.None}}}
	for param := range ir.ParamID(len(probe.Params)) {
		probe.Blocks[0].Params = append(probe.Blocks[0].Params, describeProbeParam(e, pair, param))
	}
	if pair.OldAllowsClient || pair.NewAllowsClient {
		probe.Senders = &ir.Senders{Client: true}
		pair.ClientProbe = addAction(e, probe)
	}
	systemParams := m.ListSystemParams(id)
	if pair.HasSystemParams = len(systemParams) > 0; !isEqual && (!pair.OldAllowsClient || !pair.NewAllowsClient || pair.HasSystemParams) {
		probe.Name, probe.Senders, probe.Blocks = "\x00internal"+probe.Name, &ir.Senders{}, slices.Clone(probe.Blocks)
		probe.Params, probe.Blocks[0].Params = params, slices.Clip(probe.Blocks[0].Params)
		for _, name := range systemParams {
			probe.Blocks[0].Params = append(probe.Blocks[0].Params, describeProbeParam(e, pair, ir.ParamID(slices.Index(params, name))))
		}
		pair.InternalProbe = addAction(e, probe)
	}
	return pair
}

// ListSystemParams returns the parameters that a timeout or a failed call passes to the old action id, and that only
// the new version declares.
func (m *Mapping) ListSystemParams(id ir.ActionID) []string {
	passed := ListPassedParams(m.Old, id)
	return slices.DeleteFunc(slices.Clone(m.New.Actions[FindAction(m.New, m.Old.Actions[id].Name)].Params), func(name string) bool {
		return !slices.Contains(passed, name) || slices.Contains(m.Old.Actions[id].Params, name)
	})
}

// ListPassedParams returns the parameters that a timeout or a failed call passes to an action, declared or not.
func ListPassedParams(e *ir.Entity, id ir.ActionID) (names []string) {
	for _, timeout := range e.Timeouts {
		for i := 0; timeout.Action == id && i < len(timeout.Args); i++ {
			names = append(names, timeout.Args[i].Name)
		}
	}
	for _, call := range e.Calls {
		if call.OnFailure == e.Actions[id].Name {
			names = append(names, "error", "error_message", "integration")
		} else if call.OnFailure == "" && slices.ContainsFunc(ir.StatesOrAll(e, nil), func(state ir.StateID) bool { return transaction.FindCompensation(e, state) == id }) {
			names = append(names, "error", "error_message", "trigger_action")
		}
	}
	return names
}

// describeProbeParam returns a rule that admits each value on which the versions can diverge.
func describeProbeParam(e *ir.Entity, pair *encode.ActionPair, id ir.ParamID) ir.Param {
	if slices.ContainsFunc(e.HostParams, func(p ir.HostParam) bool {
		return (p.Action == pair.Action || p.Action == pair.New) && p.Param == id && p.Source != ""
	}) { // a host fills it in
		return ir.Param{ID: id, Kind: ir.StringParam, Required: true, NonEmpty: true, Store: ir.None}
	}
	var rules []ir.Param
	for _, block := range slices.Concat(e.Actions[pair.Old].Blocks, e.Actions[pair.New].Blocks) {
		rule := ir.Param{ID: id}
		if i := slices.IndexFunc(block.Params, func(p ir.Param) bool { return p.ID == id }); i >= 0 {
			rule = block.Params[i]
		}
		rule.Store = ir.None
		rules = append(rules, rule)
	}
	if rules = slices.Compact(rules); len(rules) == 1 { // both versions refuse any other value
		return rules[0]
	}
	return ir.Param{ID: id, Store: ir.None}
}
