package jit

import "github.com/temper/temper/internal/ir"

// Option is one action's standing on a record.
type Option struct {
	Action *Action
	// Needs names the parameters that a request must send. Clauses that read them have not been evaluated.
	Needs []string
	// Refusal says why no request can be accepted now. It is nil if the action is enabled.
	Refusal *Refusal
}

// Enabled lists every action but the outputs, in written order, with the reason for each that is not enabled.
func (r *Record) Enabled(w World) ([]Option, error) {
	var options []Option
	for _, a := range r.entity.actions {
		if len(a.node.Blocks) == 0 {
			continue
		}
		option, result := Option{Action: a}, Result{site: &a.noBlock, from: r.status}
		if b := a.blockFor(r.status); b != nil {
			option.Needs, result = b.requiredParams(), b.checkParameterlessClauses(r, w)
		}
		if result.site.err != nil {
			return nil, result.site.err
		}
		if !result.Accepted() {
			option.Refusal = result.refusal()
		}
		options = append(options, option)
	}
	return options, nil
}

func (b *block) requiredParams() []string {
	var names []string
	for _, rule := range b.node.Params {
		if rule.Required {
			names = append(names, b.action.node.Params[rule.ID])
		}
	}
	return names
}

// checkParameterlessClauses judges the clauses that read no parameter.
func (b *block) checkParameterlessClauses(r *Record, w World) Result {
	for i := range b.guard {
		c, readsParam := &b.guard[i], false
		c.cond.Walk(func(e *ir.Expr) { readsParam = readsParam || r.entity.node.ParamRead(e) != ir.None })
		if readsParam {
			continue
		}
		if result := b.evaluate(c, r, nil, w); result.site != nil {
			return result
		}
	}
	return Result{site: &b.accepted, from: r.status}
}
