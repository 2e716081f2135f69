package transaction

import (
	"maps"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// Get returns the part of the caller that fills a parameter with a `source`.
func (c Caller) Get(source string) string {
	if source == ir.AgentLabelSource {
		return c.AgentLabel
	}
	return c.Subject
}

// Set replaces the part of the caller that fills a parameter with a `source`.
func (c *Caller) Set(source, name string) {
	if source == ir.AgentLabelSource {
		c.AgentLabel = name
	} else {
		c.Subject = name
	}
}

// DescribeCaller returns finding.Request.Caller for a transaction.
func (e *Engine) DescribeCaller(result *Result) map[string]string {
	request := &result.Request
	if request.Pending != nil || len(result.Started) == 0 || request.Caller == (Caller{}) {
		return nil
	}
	parts := map[string]string{ir.SubjectSource: request.Caller.Subject, ir.AgentLabelSource: request.Caller.AgentLabel}
	for _, param := range e.entities[request.Entity].HostParams {
		if param.Action == request.Action {
			delete(parts, param.Source)
		}
	}
	if maps.DeleteFunc(parts, func(_, name string) bool { return name == "" }); len(parts) == 0 {
		return nil
	}
	return parts
}

func parseCaller(parts map[string]string) Caller {
	return Caller{Subject: parts[ir.SubjectSource], AgentLabel: parts[ir.AgentLabelSource]}
}

// bindCaller implements Options.BindCallers.
func (e *Engine) bindCaller(request *Request) {
	entity, p := &e.entities[request.Entity], request.Pending
	if len(entity.HostParams) == 0 || p != nil && p.Kind == Delivery {
		return
	}
	var derived Caller
	params := maps.Clone(request.Params)
	for _, param := range entity.HostParams {
		action := &entity.Actions[param.Action]
		name := action.Params[param.Param]
		switch given := params[name]; {
		case param.Source == "" || !request.maySend(param.Action, action):
		case p != nil:
			delete(params, name)
		case given.Kind() != value.String || given.Empty():
		case derived.Get(param.Source) == "":
			derived.Set(param.Source, given.Text())
			request.Caller.Set(param.Source, given.Text())
		default:
			params[name] = value.OfString(derived.Get(param.Source))
		}
	}
	request.Params = params
}

// maySend reports whether an action of the request's type can be its first step.
func (r *Request) maySend(id ir.ActionID, action *ir.Action) bool {
	if p := r.Pending; p != nil && p.Kind == Call && (r.Failed || len(p.Call.OnSuccess) > 0) {
		return r.Failed || slices.Contains(p.Call.OnSuccess, action.Name)
	}
	return r.Action == id
}
