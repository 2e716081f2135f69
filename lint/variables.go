package lint

import (
	"strings"
	"unicode"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
)

var unwrittenVariable = &rule{
	Rule:          warning("unwritten-variable", "A spec reads a variable that nothing can write, so it sees only the initial value."),
	needsWholeSet: true,
	check: func(p *pass) {
		written, references, passed := p.writtenFields(), p.references(), map[string]bool{}
		for _, action := range p.Actions {
			for _, name := range action.Params {
				passed[name] = true
			}
		}
		for id, f := range p.Fields {
			// A reference, and a variable that a parameter is meant for, have rules of their own.
			if !f.Declared || f.Input || written[id] || references[ir.FieldID(id)] || passed[f.Name] || p.isCarried(f.Name) {
				continue
			}
			// One that no spec reads is plain data, which upstream's server lets clients write without an action.
			if f.RenamedFrom != "" || !p.isRead(spec.Symbol{Kind: spec.FieldSymbol, Entity: p.Name, Name: f.Name}) {
				continue
			}
			p.report(f.At, f.Name, "nothing writes %#q, so it is always %s", f.Name, f.Initial).Help = suggestWrite(&f)
		}
	},
}

func suggestWrite(f *ir.Field) string {
	if f.Kind == ir.AnyField || f.Kind == ir.IntField {
		return "under strict_action_params a new record cannot be given it; add a parameter of that name to an action"
	}
	return "add an effect that changes it, or remove it"
}

// writtenFields says for each field whether an effect or a parameter writes it.
func (p *pass) writtenFields() []bool {
	written := make([]bool, len(p.Fields))
	for b := range p.blocks {
		for _, effect := range b.Effects {
			if effect.Op.WritesField() && effect.Field != ir.None {
				written[effect.Field] = true
			}
		}
		for _, param := range b.Params {
			if param.Store != ir.None {
				written[param.Store] = true
			}
		}
	}
	return written
}

func (p *pass) isCarried(field string) bool {
	for _, carry := range p.source.Carries {
		for _, arg := range carry.Set {
			if arg.Name.Text == field {
				return true
			}
		}
	}
	return false
}

var unreadVariable = &rule{
	Rule:          optIn("unread-variable", "No guard, claim, effect or reaction reads a variable."),
	needsWholeSet: true,
	check: func(p *pass) {
		for _, v := range p.source.Variables {
			if name := v.Name.Text; !p.isRead(spec.Symbol{Kind: spec.FieldSymbol, Entity: p.Name, Name: name}) {
				p.report(v.At, name, "no spec reads %#q", name).Help = "use it in a guard or an invariant, or remove it if no client reads it"
			}
		}
	},
}

// isRead reports whether some file names a field other than to declare or write it.
func (r *run) isRead(field spec.Symbol) bool {
	if r.read == nil {
		r.read = map[spec.Symbol]bool{}
		for _, file := range r.set.Files {
			targets := effectTargets(file.Entity)
			for _, use := range file.Names {
				if use.Kind == spec.FieldSymbol && !use.Declares && !targets[use.At] {
					r.read[use.Symbol] = true
				}
			}
		}
	}
	return r.read[field]
}

func effectTargets(e *spec.Entity) map[finding.Position]bool {
	targets := map[finding.Position]bool{}
	if e != nil {
		eachEffect(e, func(s *expr.Statement) {
			if s.Field != nil && s.Verb != expr.ScheduleAt {
				targets[s.Field.At] = true
			}
		})
	}
	return targets
}

func eachEffect(e *spec.Entity, visit func(*expr.Statement)) {
	for _, action := range e.Actions {
		for _, b := range action.Blocks {
			for _, s := range b.Effects {
				visit(s)
			}
		}
	}
}

var unknownField = &rule{
	Rule:          warning("unknown-field", "A spawn copies a field that nothing declares or writes, or a field's name is no identifier."),
	needsWholeSet: true,
	check: func(p *pass) {
		known := map[string]bool{"Id": true, "id": true, "Status": true, "status": true}
		for id, written := range p.writtenFields() {
			known[p.Fields[id].Name] = written || p.Fields[id].Declared || ir.FieldID(id) == ir.IDField
		}
		eachEffect(p.source, func(s *expr.Statement) {
			for _, field := range s.Copy {
				if !known[field.Name] {
					p.report(field.At, field.Name, "the spawn copies %#q, which %s neither declares nor writes", field.Name, p.Name).
						Help = "correct the name, or declare the field in a [[state]]"
				}
			}
		})
		for _, invariant := range p.source.FieldInvariants {
			invariant.Assert.Walk(func(n *expr.Node) {
				if n.Op == expr.Name && !known[n.Name] && !isIdentifier(n.Name) {
					p.report(n.At, n.Name, "%#q is not the name of a field", n.Name).
						Help = "name one field of the record; a path or an expression is not followed"
				}
			})
		}
	},
}

func isIdentifier(name string) bool {
	return strings.IndexFunc(name, unicode.IsDigit) != 0 &&
		!strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// This rule finds only a direct contradiction between two equations.
var impossibleFieldInvariant = &rule{
	Rule: warning("impossible-field-invariant", "A field invariant requires of a field another value than the one at which it applies."),
	check: func(p *pass) {
		for _, invariant := range p.source.FieldInvariants {
			if invariant.Assert.Op != expr.Implies {
				continue
			}
			given := map[string]*expr.Node{}
			eachEquation(invariant.Assert.Args[0], func(test *expr.Node) { given[test.Args[0].String()] = test })
			eachEquation(invariant.Assert.Args[1], func(test *expr.Node) {
				if when := given[test.Args[0].String()]; when != nil && !when.Args[1].Value.Equal(test.Args[1].Value) {
					p.report(invariant.At, invariant.Name.Text, "%s refuses every write that it applies to: %#q contradicts %#q",
						invariant.Name.Text, test, when).Help = "one of the two probably means another field"
				}
			})
		}
	},
}

// eachEquation visits the comparisons with a constant that must hold for n to hold.
func eachEquation(n *expr.Node, visit func(*expr.Node)) {
	if n.Op == expr.Eq && n.Args[1].Op == expr.Literal {
		visit(n)
	} else if n.Op == expr.And {
		for _, arg := range n.Args {
			eachEquation(arg, visit)
		}
	}
}
