package product

import (
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

const carryPrefix = "\x00carry "

// ParseNewAction returns the new version's name for an action of [Product.BuildDeployment], and whether it has one.
func ParseNewAction(name string) (action string, isNew bool) {
	return strings.CutPrefix(name, newPrefix)
}

// IsCarryAction reports whether an action of [Product.BuildDeployment] stands for a carry.
func IsCarryAction(name string) bool { return strings.HasPrefix(name, carryPrefix) }

// Phase holds the conditions that tell how far a record of [Product.BuildDeployment] is.
type Phase struct {
	// IsSwapped holds once the record has taken a carry or a step of the new version, and always in a new type.
	IsSwapped *ir.Expr
	// IsReady holds if the record can be in the new version's store as it is.
	IsReady *ir.Expr
}

// BuildDeployment returns a program in which each record takes steps of the old version, then perhaps a carry, and then
// steps of the new version. It also returns the phases, by EntityID.
//
// It over-approximates a real deployment: records leave the old version one by one, and a client stands in for the new
// version's timers and calls.
func (p *Product) BuildDeployment() (program *ir.Program, phases []Phase) {
	program, phases = p.copyUnions(), make([]Phase, len(p.Mappings))
	for _, m := range p.Mappings {
		if m != nil {
			phases[m.ID] = p.addNewVersion(program.Entities[m.ID], m)
		}
	}
	for _, m := range p.Mappings {
		if m == nil {
			continue
		}
		e := program.Entities[m.ID]
		ir.EachReaction(e, func(id ir.ActionID, trigger *ir.Trigger) {
			if int(id) >= len(m.Old.Actions) {
				resolveTarget(program, trigger, newPrefix+trigger.ActionName)
			}
		})
	}
	return program, phases
}

func (p *Product) addNewVersion(e *ir.Entity, m *Mapping) Phase {
	flag := ir.FieldID(len(e.Fields))
	e.Fields = append(e.Fields, ir.Field{Name: "swapped", Kind: ir.BoolField, Declared: true, Initial: value.OfBool(m.IsNewType)})
	isSwapped := &ir.Expr{Op: ir.IsTrue, Args: []*ir.Expr{{Op: ir.FieldRef, Field: flag}}}
	markSwapped := ir.Effect{Op: ir.Set, Field: flag, Arg: &ir.Expr{Op: ir.Literal, Value: value.OfBool(true)}}
	for i := range e.Actions {
		e.Actions[i].Blocks = slices.Clone(e.Actions[i].Blocks)
		requireInBlocks(&e.Actions[i], Not(isSwapped))
	}
	forOld, t := p.NewTranslators(m)
	switchWriteInvariants(e, m, forOld, t, isSwapped)
	carries := p.ListCarries(m)
	// A record in the initial state may have been created after the swap, and then no carry moves it.
	pending := slices.DeleteFunc(slices.Clone(carries), func(c Carry) bool { return c.From == m.Old.Initial })
	mayStep := &ir.Expr{Op: ir.Or, Args: []*ir.Expr{isSwapped, And(StatusIn(e, m.ListSharedStates()...), IsNotCarried(pending))}}
	for id := range ir.ActionID(len(m.New.Actions)) {
		source := &m.New.Actions[id]
		action := t.translateAction(source, source.Params)
		action.Name, action.Senders.Client = newPrefix+source.Name, isSentDirectly(m.New, id)
		requireInBlocks(&action, mayStep)
		if isSentOnlyByTimeouts(m, id) {
			for b := range action.Blocks {
				action.Blocks[b].Guard = append(action.Blocks[b].Guard, ir.Clause{Cond: matchTimeouts(m, t, id, &source.Blocks[b])})
			}
		}
		for i := range action.Triggers {
			action.Triggers[i].Name = source.Triggers[i].Name // for traces
		}
		for b := range action.Blocks {
			action.Blocks[b].Effects = append(action.Blocks[b].Effects, markSwapped)
		}
		copyHostParams(e, addAction(e, action), m.New, id)
	}
	for i, carry := range carries {
		block := ir.Block{From: []ir.StateID{carry.From}, To: t.State(carry.To), Guard: []ir.Clause{{Cond: Not(isSwapped)}, {Cond: carry.Applies}}}
		block.Effects = append(translateSettings(e, t, carry.Set), markSwapped)
		addAction(e, ir.Action{Name: carryPrefix + strconv.Itoa(i), Senders: &ir.Senders{Client: true}, Blocks: []ir.Block{block}})
	}
	return Phase{IsSwapped: isSwapped, IsReady: mayStep}
}

// switchWriteInvariants makes the old version's field invariants and cross-invariants apply to a record until it is
// swapped, and the new version's from then on. The actions of the new version must be the next that e gets.
func switchWriteInvariants(e *ir.Entity, m *Mapping, forOld, forNew *Translator, isSwapped *ir.Expr) {
	e.FieldInvariants, e.CrossInvariants = nil, nil
	for _, rule := range m.Old.FieldInvariants {
		if !slices.ContainsFunc(m.New.FieldInvariants, func(other ir.FieldInvariant) bool { return forNew.Expr(other.Assert) == forOld.Expr(rule.Assert) }) {
			rule.Assert = Or(isSwapped, rule.Assert)
		}
		e.FieldInvariants = append(e.FieldInvariants, rule)
	}
	for _, rule := range m.New.FieldInvariants {
		if !slices.ContainsFunc(m.Old.FieldInvariants, func(other ir.FieldInvariant) bool { return forOld.Expr(other.Assert) == forNew.Expr(rule.Assert) }) {
			rule.Assert = Or(Not(isSwapped), forNew.Expr(rule.Assert))
			e.FieldInvariants = append(e.FieldInvariants, rule)
		}
	}
	for _, rule := range m.Old.CrossInvariants {
		rule.Assert = Or(isSwapped, rule.Assert)
		e.CrossInvariants = append(e.CrossInvariants, rule)
	}
	for _, rule := range m.New.CrossInvariants {
		if rule.Assert = Or(Not(isSwapped), forNew.Expr(rule.Assert)); rule.Action != ir.None {
			rule.Action += ir.ActionID(len(e.Actions))
		}
		e.CrossInvariants = append(e.CrossInvariants, rule)
	}
}

// isSentOnlyByTimeouts reports whether nothing but a state timeout can send an action of the new version. A schedule
// of the old version may still be pending.
func isSentOnlyByTimeouts(m *Mapping, id ir.ActionID) bool {
	action := &m.New.Actions[id]
	if action.AllowsClient() || action.AllowsIntegration() || len(action.Senders.Reactions) > 0 {
		return false
	}
	for _, e := range []*ir.Entity{m.Old, m.New} {
		for effect := range e.Effects() {
			if (effect.Op == ir.Schedule || effect.Op == ir.ScheduleAt) && effect.Name == action.Name {
				return false
			}
		}
	}
	return !slices.ContainsFunc(m.New.Carries, func(carry ir.Carry) bool { return carry.Then == id })
}

// matchTimeouts returns the condition that a request for a block has the state and the constant arguments of a timeout
// of the new version that sends the action id.
func matchTimeouts(m *Mapping, t *Translator, id ir.ActionID, block *ir.Block) *ir.Expr {
	matchesAny := Or()
	for _, timeout := range m.New.Timeouts {
		if timeout.Action != id {
			continue
		}
		matches := And(StatusIn(m.Union, t.State(timeout.State)))
		for _, arg := range timeout.Args {
			// A block reads a string of digits as a number, and a null argument is left out.
			if arg.From.Op == ir.Literal && slices.ContainsFunc(block.Params, func(p ir.Param) bool {
				isNumeric, kind := p.Kind == ir.IntParam || p.Kind == ir.CountParam, arg.From.Value.Kind()
				return p.ID == arg.Param && (kind == value.Int || kind == value.Bool || kind == value.String && !isNumeric)
			}) {
				matches.Args = append(matches.Args, Apply(ir.Eq, &ir.Expr{Op: ir.ParamRef, Param: arg.Param}, arg.From))
			}
		}
		matchesAny.Args = append(matchesAny.Args, matches)
	}
	return matchesAny
}

// isSentDirectly reports whether a client, a timer, a call or a carry can send an action.
func isSentDirectly(e *ir.Entity, id ir.ActionID) bool {
	action := &e.Actions[id]
	return action.AllowsClient() || action.AllowsTimer() || action.AllowsIntegration() ||
		slices.ContainsFunc(e.Carries, func(carry ir.Carry) bool { return carry.Then == id })
}

func requireInBlocks(action *ir.Action, condition *ir.Expr) {
	for b := range action.Blocks {
		action.Blocks[b].Guard = append([]ir.Clause{{Cond: condition}}, action.Blocks[b].Guard...)
	}
}

// translateSettings returns the effects of a carry's `set`. Each value reads the record as it was stored, so it passes
// through a temporary field if a setting before it has written what it reads.
func translateSettings(e *ir.Entity, t *Translator, settings []ir.Setting) (effects []ir.Effect) {
	var written []ir.FieldID
	for i := range settings {
		field, v := translate(t.fields, settings[i].Field), t.Expr(settings[i].Expr())
		isStale := false
		v.Walk(func(x *ir.Expr) { isStale = isStale || x.Op == ir.FieldRef && slices.Contains(written, x.Field) })
		if isStale {
			temporary := &ir.Expr{Op: ir.FieldRef, Field: ir.FieldID(len(e.Fields))}
			e.Fields = append(e.Fields, ir.Field{Name: "temporary " + e.Fields[field].Name, Kind: e.Fields[field].Kind, Declared: true, Initial: e.Fields[field].Initial})
			effects, v = slices.Insert(effects, 0, ir.Effect{Op: ir.Set, Field: temporary.Field, Arg: v}), temporary
		}
		effects, written = append(effects, ir.Effect{Op: ir.Set, Field: field, Arg: v}), append(written, field)
	}
	return effects
}
