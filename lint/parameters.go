package lint

import (
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
)

var undeclaredParameter = &rule{
	Rule: warning("undeclared-parameter", "A guard or an effect reads a parameter that its action does not list."),
	check: func(p *pass) {
		for b := range p.blocks {
			known := b.declaredParams()
			visit := func(n *expr.Node) {
				if n.Op == expr.Param && !known[n.Name] {
					known[n.Name] = true
					p.report(n.At, b.action.Name+"."+n.Name, "%s reads the parameter %#q, which is not in its `params`", b.action.Name, n.Name).
						Help = fmt.Sprintf("add %q to `params`, so that callers know to send it", n.Name)
				}
			}
			for _, clause := range slices.Concat(b.source.Constraints, b.source.Guard) {
				clause.Walk(visit)
			}
			for _, effect := range b.source.Effects {
				effect.Arg.Walk(visit)
			}
		}
	},
}

func (b block) declaredParams() map[string]bool {
	formatNames := map[string]bool{}
	for _, param := range b.source.Params {
		formatNames[param.Name.Text] = true
	}
	return formatNames
}

var unstoredParameter = &rule{
	Rule: warning("unstored-parameter", "A parameter is named like a counter, bool or list, so it is not stored, and nothing reads it."),
	check: func(p *pass) {
		for b := range p.blocks {
			lost := map[string]bool{}
			for _, param := range b.Params {
				if param.Store == ir.None && !param.Required {
					lost[b.action.Params[param.ID]] = true
				}
			}
			for _, trigger := range b.action.Triggers {
				for _, arg := range trigger.Args {
					arg.From.Walk(func(x *ir.Expr) {
						if x.Op == ir.ParamRef {
							delete(lost, b.action.Params[x.Param])
						}
					})
				}
			}
			for _, param := range b.source.Params {
				name := param.Name.Text
				if v := p.source.Variable(name); v != nil && lost[name] && !b.spawns() {
					p.report(param.Name.At, b.action.Name+"."+name, "%s ignores its parameter %#q: only effects write a %s",
						b.action.Name, name, v.Type).Help = fmt.Sprintf("add the effect %q, or remove the parameter", suggestEffect(name, v.Type))
				}
			}
		}
	},
}

// spawns reports whether a block forwards its parameters to a child.
func (b block) spawns() bool {
	return slices.ContainsFunc(b.Effects, func(e ir.Effect) bool { return e.Op == ir.Spawn })
}

func suggestEffect(name string, kind spec.Type) string {
	if kind == spec.List {
		return fmt.Sprintf("append(%s, params.%[1]s)", name)
	}
	return fmt.Sprintf("%s = params.%[1]s", name)
}
