package transaction

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
)

// A proof takes every parameter with a `source` to be filled. Pending work acts for the caller who started it, and so
// does all that it starts in turn. This file computes the sources that each kind of work may need, transitively.

// SourceParam is a parameter that is filled from the caller.
type SourceParam struct{ Entity, Action, Name, Source string }

func (p *SourceParam) String() string {
	return fmt.Sprintf("%s.%s, whose parameter %s is the %s", p.Entity, p.Action, p.Name, p.Source)
}

// sourceNode is a step or a kind of pending work. For each source, it holds one parameter that it may lead to, or nil.
type sourceNode struct {
	subject, agentLabel *SourceParam
	predecessors        []sourceEdge
}

type sourceEdge struct {
	from        *sourceNode
	setsSubject bool // by `as`
}

// addParam records that n, and so each of its predecessors, may lead to param.
func (n *sourceNode) addParam(param *SourceParam) {
	slot := &n.subject
	if param.Source == ir.AgentLabelSource {
		slot = &n.agentLabel
	}
	if *slot != nil {
		return
	}
	*slot = param
	for _, edge := range n.predecessors {
		if !edge.setsSubject || param.Source == ir.AgentLabelSource {
			edge.from.addParam(param)
		}
	}
}

// addSuccessor records that n may lead to next.
func (n *sourceNode) addSuccessor(next *sourceNode, setsSubject bool) {
	next.predecessors = append(next.predecessors, sourceEdge{n, setsSubject})
}

// sourceGraph holds the nodes of one type.
type sourceGraph struct {
	blocks   map[*ir.Block]*sourceNode
	steps    []sourceNode // by ActionID: any block, as a reaction sends it
	requests []sourceNode // by ActionID: any block, with its own parameters filled from the caller
	timeouts []sourceNode // by StateID
	calls    map[*ir.OutsideCall]*sourceNode
	// The actions that a call may send if it has no `on_failure`, and if it has no `on_success`.
	compensations, openCallbacks sourceNode
}

// buildSourceGraphs sets e.sources, unless no parameter has a `source`.
func (e *Engine) buildSourceGraphs() {
	hasSource, hasEventually := false, false
	for _, entity := range e.entities {
		hasSource = hasSource || slices.ContainsFunc(entity.HostParams, func(p ir.HostParam) bool { return p.Source != "" })
		hasEventually = hasEventually || slices.ContainsFunc(entity.Liveness, func(l ir.Liveness) bool { return l.Kind == ir.Eventually })
	}
	if !hasSource {
		return
	}
	for _, entity := range e.entities {
		e.sources = append(e.sources, &sourceGraph{
			blocks: map[*ir.Block]*sourceNode{}, calls: map[*ir.OutsideCall]*sourceNode{}, timeouts: make([]sourceNode, len(entity.States)),
			steps: make([]sourceNode, len(entity.Actions)), requests: make([]sourceNode, len(entity.Actions)),
		})
	}
	for id := range e.entities {
		e.addCallEdges(ir.EntityID(id), hasEventually)
		e.addActionEdges(ir.EntityID(id))
		e.addTimeoutEdges(ir.EntityID(id))
	}
	for id, entity := range e.entities {
		for _, p := range entity.HostParams {
			if p.Source == "" {
				continue
			}
			action := &entity.Actions[p.Action]
			param := &SourceParam{entity.Name, action.Name, action.Params[p.Param], p.Source}
			e.sources[id].requests[p.Action].addParam(param)
			for _, timeout := range entity.Timeouts {
				if block := action.SelectBlock(timeout.State); timeout.Action == p.Action && block != nil && block.Declares(p.Param) {
					e.sources[id].timeouts[timeout.State].addParam(param)
				}
			}
		}
	}
}

func (e *Engine) addCallEdges(id ir.EntityID, hasEventually bool) {
	entity, g := &e.entities[id], e.sources[id]
	addCallback := func(node *sourceNode, action ir.ActionID) {
		if action != ir.None && entity.Actions[action].AllowsIntegration() {
			node.addSuccessor(&g.requests[action], false)
		}
	}
	for state := range entity.States {
		addCallback(&g.compensations, FindCompensation(entity.Entity, ir.StateID(state)))
	}
	for action := range entity.Actions {
		// Such a call may also send nothing, so a proof relies on it only for a step that it cannot leave to a client.
		if hasEventually || !entity.Actions[action].AllowsClient() {
			addCallback(&g.openCallbacks, ir.ActionID(action))
		}
	}
	for i := range entity.Calls {
		call, node := &entity.Calls[i], &sourceNode{}
		g.calls[call] = node
		for _, name := range call.OnSuccess {
			addCallback(node, e.ActionID(id, name))
		}
		if len(call.OnSuccess) == 0 {
			node.addSuccessor(&g.openCallbacks, false)
		}
		if call.OnFailure == "" {
			node.addSuccessor(&g.compensations, false)
		} else {
			addCallback(node, e.ActionID(id, call.OnFailure))
		}
	}
}

func (e *Engine) addActionEdges(id ir.EntityID) {
	entity, g := &e.entities[id], e.sources[id]
	for a := range entity.Actions {
		action := &entity.Actions[a]
		g.requests[a].addSuccessor(&g.steps[a], false)
		for b := range action.Blocks {
			block, node := &action.Blocks[b], &sourceNode{}
			g.blocks[block] = node
			g.steps[a].addSuccessor(node, false)
			if block.To != ir.None && !slices.Equal(block.From, []ir.StateID{block.To}) {
				node.addSuccessor(&g.timeouts[block.To], false)
			}
			for i := range block.Effects {
				e.addEffectEdges(id, node, &block.Effects[i])
			}
			for _, trigger := range ir.Reactions(action, block) {
				e.addReactionEdges(node, trigger)
			}
		}
	}
}

func (e *Engine) addEffectEdges(id ir.EntityID, node *sourceNode, effect *ir.Effect) {
	g := e.sources[id]
	if action := e.ActionID(id, effect.Name); action != ir.None && (effect.Op == ir.Schedule || effect.Op == ir.ScheduleAt) {
		node.addSuccessor(&g.requests[action], false)
	}
	for _, call := range effect.Calls {
		node.addSuccessor(g.calls[&e.entities[id].Calls[call]], false)
	}
}

func (e *Engine) addReactionEdges(node *sourceNode, trigger *ir.Trigger) {
	if trigger.Target == ir.None {
		return
	}
	target, setsSubject := e.sources[trigger.Target], trigger.As != ir.None
	if trigger.Resolver != ir.ByLink {
		node.addSuccessor(&target.timeouts[e.entities[trigger.Target].Initial], setsSubject)
	}
	if trigger.Action != ir.None {
		node.addSuccessor(&target.steps[trigger.Action], setsSubject)
	}
}

func (e *Engine) addTimeoutEdges(id ir.EntityID) {
	entity, g := &e.entities[id], e.sources[id]
	for _, timeout := range entity.Timeouts {
		node := &g.timeouts[timeout.State]
		if block := entity.Actions[timeout.Action].SelectBlock(timeout.State); block != nil {
			node.addSuccessor(g.blocks[block], false)
		}
		for _, action := range slices.Concat(timeout.ResetOn, timeout.FireNowOn) {
			if block := entity.Actions[action].SelectBlock(timeout.State); block != nil && (block.To == ir.None || block.To == timeout.State) {
				g.blocks[block].addSuccessor(node, false)
			}
		}
	}
}

// FindMissingSource returns a parameter that the work may lead to and that p.Caller cannot fill, or nil. For a Timeout
// with no p.Timeout it considers every block of the action.
func (e *Engine) FindMissingSource(p *Pending) *SourceParam {
	if e.sources == nil {
		return nil
	}
	var node *sourceNode
	switch g := e.sources[p.Entity]; {
	case p.Kind == Call:
		node = g.calls[p.Call]
	case p.Timeout != nil:
		node = &g.timeouts[p.Timeout.State]
	case p.Action == ir.None:
	case p.Trigger != nil:
		node = &g.steps[p.Action]
	default:
		node = &g.requests[p.Action]
	}
	switch {
	case node == nil:
	case node.subject != nil && p.Caller.Subject == "":
		return node.subject
	case p.Caller.AgentLabel == "":
		return node.agentLabel
	}
	return nil
}

// ListPendingSources returns, for each source, a parameter that may be needed by the work which an action starts in a
// state. The action ir.None stands for the creation of a record.
func (e *Engine) ListPendingSources(entity ir.EntityID, action ir.ActionID, state ir.StateID) []*SourceParam {
	if e.sources == nil {
		return nil
	}
	node := &e.sources[entity].timeouts[state]
	if action != ir.None {
		if node = e.sources[entity].blocks[e.entities[entity].Actions[action].SelectBlock(state)]; node == nil {
			return nil
		}
	}
	return slices.DeleteFunc([]*SourceParam{node.subject, node.agentLabel}, func(p *SourceParam) bool { return p == nil })
}

// checkPendingCallers refuses a transaction that starts work which may need a `source` that its caller lacks.
func (t *transaction) checkPendingCallers() error {
	request := &t.result.Request
	if t.engine.sources == nil || t.options.TrustSourceParams {
		return nil
	}
	// Pending work was checked when it started, except for an action that an integration chooses. Work that an earlier
	// release stored unchecked runs as far as its caller allows.
	if p := request.Pending; p != nil && (p.Kind != Call || request.Failed || len(p.Call.OnSuccess) > 0) {
		return nil
	}
	for _, p := range t.started {
		if param := t.engine.FindMissingSource(p); param != nil && !t.cancelled[p] {
			return t.refuseRequest(BadCaller, param.Name, "the request starts a %s that may lead to %s, and the request has none", p.Kind, param)
		}
	}
	return nil
}
