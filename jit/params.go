package jit

import (
	"maps"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

// Params holds the parameters of one action. A step only reads it, so it can be used again. A nil *Params has none.
type Params struct {
	action  *Action
	values  []argument             // by ParamID
	unknown map[string]value.Value // those that no block declares
}

// Params returns parameters for this action, starting with the given ones, which may be nil.
func (a *Action) Params(values map[string]value.Value) *Params {
	p := &Params{action: a, values: make([]argument, len(a.node.Params))}
	for name, v := range values {
		p.Set(name, v)
	}
	return p
}

// Set gives a parameter by name and returns p. The zero Value takes it away again.
func (p *Params) Set(name string, v value.Value) *Params {
	id, declared := p.action.paramsBy[name]
	switch {
	case declared:
		p.values[id] = newArgument(v)
	case v.Kind() == value.Absent:
		delete(p.unknown, name)
	case p.unknown == nil:
		p.unknown = map[string]value.Value{name: v}
	default:
		p.unknown[name] = v
	}
	return p
}

// param returns a parameter as the block reads it: absent unless the block declares it, and a number where a string
// of digits stands for one.
func (b *block) param(p *Params, id ir.ParamID) value.Value {
	rule := b.paramRules[id]
	if p == nil || rule == nil {
		return value.Value{}
	}
	return p.values[id].as(rule)
}

// checkParams returns the refusal for invalid parameters, or the zero Result.
func (b *block) checkParams(r *Record, p *Params) Result {
	if p != nil && p.action != b.action {
		return Result{site: &foreignHandleSite}
	}
	if b.strict {
		if name, found := b.firstUndeclared(p); found {
			return b.undeclared.refuse(r, value.OfString(name))
		}
	}
	for i := range b.params {
		rule := &b.params[i]
		if p == nil && rule.Required || p != nil && !p.values[rule.ID].satisfies(rule) {
			return b.badParam[i].refuse(r, b.param(p, rule.ID))
		}
	}
	for _, i := range b.nonEmptyParams {
		if v := p.values[b.params[i].ID].slot.v; v.Text() == "" { // it is required, so p is not nil
			return b.badParam[i].refuse(r, v)
		}
	}
	return Result{}
}

// eachUndeclared visits the given parameters that the block does not declare.
func (b *block) eachUndeclared(p *Params, visit func(name string)) {
	if p == nil {
		return
	}
	for id := range p.values {
		if b.paramRules[id] == nil && p.values[id].kinds != 0 {
			visit(b.action.node.Params[id])
		}
	}
	for name := range p.unknown {
		visit(name)
	}
}

func (b *block) firstUndeclared(p *Params) (first string, found bool) {
	b.eachUndeclared(p, func(name string) {
		if !found || name < first {
			first, found = name, true
		}
	})
	return first, found
}

// Undeclared lists, sorted, those of the step's parameters that its block does not declare and so did not store.
func (r Result) Undeclared(p *Params) []string {
	var names []string
	if b := r.site.block; b != nil && p != nil && p.action == b.action {
		b.eachUndeclared(p, func(name string) { names = append(names, name) })
	}
	slices.Sort(names)
	return names
}

// all returns every parameter as it was given.
func (p *Params) all() map[string]value.Value {
	if p == nil {
		return nil
	}
	all := make(map[string]value.Value, len(p.values)+len(p.unknown))
	maps.Copy(all, p.unknown)
	for id := range p.values {
		if g := &p.values[id]; g.kinds != 0 {
			all[p.action.node.Params[id]] = g.slot.v
		}
	}
	return all
}
