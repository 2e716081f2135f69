package lint

import (
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
)

// reaction is a spawn or a trigger that sends an action to a loaded type.
type reaction struct {
	*ir.Trigger
	target          *ir.Entity
	acceptingBlocks []block // the blocks that may take it
	spawn           bool
}

func (p *pass) eachReaction(visit func(reaction)) {
	add := func(trigger *ir.Trigger, spawn bool) {
		if trigger == nil || trigger.Action == ir.None {
			return
		}
		target := p.program.Entities[trigger.Target]
		acceptingBlocks := blocksOf(&target.Actions[trigger.Action], p.set.Entity(target.Name))
		if trigger.Resolver == ir.Create {
			acceptingBlocks = slices.DeleteFunc(acceptingBlocks, func(b block) bool { return !slices.Contains(ir.StatesOrAll(target, b.From), target.Initial) })
			acceptingBlocks = acceptingBlocks[:min(1, len(acceptingBlocks))]
		}
		visit(reaction{trigger, target, acceptingBlocks, spawn})
	}
	for b := range p.blocks {
		for _, effect := range b.Effects {
			add(effect.Child, true)
		}
	}
	for _, action := range p.Actions {
		for i := range action.Triggers {
			add(&action.Triggers[i], false)
		}
	}
}

var refusedReaction = &rule{
	Rule:    warning("refused-reaction", "A spawn or a trigger sends an action that its target can never take."),
	verdict: "dropped-reaction",
	check: func(p *pass) {
		p.eachReaction(func(r reaction) {
			switch {
			case len(r.acceptingBlocks) > 0 || r.AllowsDrop():
			case len(r.target.Actions[r.Action].Blocks) == 0:
				p.report(r.At, r.Name, "%s.%s is an output, so it cannot be sent", r.Type, r.ActionName).
					Help = "send another action, or change its `kind`"
			default:
				initial := r.target.States[r.target.Initial].Name
				p.report(r.At, r.Name, "a new %s is in %s, where it refuses %s", r.Type, initial, r.ActionName).
					Help = "send another action, or add " + initial + " to the `from` of " + r.ActionName
			}
		})
	},
}

var missingArgument = &rule{
	Rule:    warning("missing-argument", "A spawn or a trigger does not pass a parameter that its target reads, or a spawn one that it lists."),
	verdict: "dropped-reaction",
	check: func(p *pass) {
		p.eachReaction(func(r reaction) {
			if len(r.acceptingBlocks) == 0 || r.AllowsDrop() {
				return
			}
			help := "add it to the trigger's `args`"
			if r.spawn {
				help = "a spawn passes its own action's parameters and the fields that it copies; add it to either"
			}
			missing := r.missing(r.acceptingBlocks[0])
			for _, b := range r.acceptingBlocks[1:] {
				missing = slices.DeleteFunc(missing, func(name string) bool { return !slices.Contains(r.missing(b), name) })
			}
			if len(missing) > 0 {
				p.report(r.At, r.Name, "%s does not pass %s to %s.%s", r.Name, formatNames(missing), r.Type, r.ActionName).Help = help
			}
		})
	},
}

// missing returns the parameters that a block expects and is not passed. A trigger chooses its arguments, so it may leave
// out an optional one. A spawn passes them by name alone, where a gap is easy to miss.
func (r reaction) missing(b block) []string {
	passed, formatNames := map[ir.ParamID]bool{}, b.declaredParams()
	for _, arg := range r.Args {
		passed[arg.Param] = true
	}
	var missing []string
	for _, param := range b.Params {
		if name := b.action.Params[param.ID]; !passed[param.ID] && (param.Required || r.spawn && formatNames[name]) {
			missing = append(missing, name)
		}
	}
	return missing
}

var keyedSpawn = &rule{
	Rule: warning("keyed-spawn", "A spawn gives an id to a record whose type derives its ids from a key."),
	check: func(p *pass) {
		eachEffect(p.source, func(s *expr.Statement) {
			if s.Verb != expr.Spawn {
				return
			}
			child := p.set.Entity(s.Type.Value.Text())
			if child != nil && slices.ContainsFunc(child.Keys, func(key spec.UniqueKey) bool { return key.EntityID }) {
				p.report(s.At, child.Name.Text, "the id of a %s comes from its key, so a spawn cannot choose it", child.Name.Text).
					Help = "make the record with a composite action, or drop `entity_id` from the key"
			}
		})
	},
}
