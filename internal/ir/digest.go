package ir

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Digest returns the SHA-256 of the program's meaning, in hex. It hashes a canonical text that holds names in place of
// ids, no positions, and in sorted order whatever has no order of its own. See adr/digest-of-meaning.md.
func (p *Program) Digest() string {
	hash := sha256.New()
	for _, entity := range p.Entities {
		_, _ = io.WriteString(hash, canonicalizer{program: p, entity: entity}.text()) // a hash takes every write
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// canonicalizer writes the canonical text of one entity. Every name is quoted and every group bracketed, so two meanings never
// share a text.
type canonicalizer struct {
	program *Program
	entity  *Entity
	action  *Action
}

func formatList(head string, parts ...string) string {
	return head + "(" + strings.Join(parts, ",") + ")"
}

// formatSet is a list whose parts have no order. It sorts parts in place.
func formatSet(head string, parts ...string) string {
	slices.Sort(parts)
	return formatList(head, slices.Compact(parts)...)
}

// appendIfUsed appends a marker to a text if a construct is used. A spec that does not use it keeps the digest that it had
// before the construct existed.
func appendIfUsed(text string, used bool, marker string) string {
	if used {
		return text + "+" + marker
	}
	return text
}

// formatEach returns the texts of the items, without those that are empty.
func formatEach[T any](items []T, text func(*T) string) []string {
	texts := make([]string, 0, len(items))
	for i := range items {
		if t := text(&items[i]); t != "" {
			texts = append(texts, t)
		}
	}
	return texts
}

var (
	quote = strconv.Quote
	flag  = strconv.FormatBool
)

func (c canonicalizer) text() string {
	e := c.entity
	return formatList("entity", quote(e.Name), flag(e.Strict), c.state(e.Initial),
		formatSet("states", formatEach(e.States, func(s *State) string { return quote(s.Name) })...),
		c.states(c.terminal()),
		formatSet("fields", formatEach(e.Fields, c.variable)...),
		formatSet("actions", formatEach(e.Actions, c.actionText)...),
		formatSet("invariants", formatEach(e.Invariants, c.invariant)...),
		formatSet("entry_rules", formatEach(e.EntryRules, c.entryRule)...),
		formatSet("liveness", formatEach(e.Liveness, c.liveness)...),
		c.hosting())
}

func (c canonicalizer) state(id StateID) string {
	if id == None {
		return "-"
	}
	return quote(c.entity.States[id].Name)
}

func (c canonicalizer) states(ids []StateID) string {
	return formatSet("states", formatEach(ids, func(id *StateID) string { return c.state(*id) })...)
}

func (c canonicalizer) field(id FieldID) string {
	if id == None {
		return "-"
	}
	return quote(c.entity.Fields[id].Name)
}

func (c canonicalizer) link(id LinkID) string {
	if id == None {
		return "-"
	}
	link := &c.entity.Links[id]
	return appendIfUsed(formatList("link", quote(link.Type), c.field(link.Field), quote(link.Static)), link.Param != "", formatList("param", quote(link.Param)))
}

// terminal returns the states in which no step may be accepted, by either spelling.
func (c canonicalizer) terminal() []StateID {
	var ids []StateID
	everywhere := false
	for i := range c.entity.Invariants {
		if invariant := &c.entity.Invariants[i]; invariant.Kind == NoFurtherTransitions {
			ids, everywhere = append(ids, invariant.When...), everywhere || len(invariant.When) == 0
		}
	}
	for i := range c.entity.States {
		if everywhere || c.entity.States[i].Terminal {
			ids = append(ids, StateID(i))
		}
	}
	return ids
}

func (c canonicalizer) variable(f *Field) string {
	if !f.Declared {
		return "" // only its uses contribute to the text
	}
	text := formatList("field", quote(f.Name), fieldKindNames[f.Kind], f.Initial.String(), flag(f.Input))
	return appendIfUsed(text, f.RenamedFrom != "", formatList("renamed_from", quote(f.RenamedFrom)))
}

func (c canonicalizer) invariant(invariant *Invariant) string {
	switch invariant.Kind {
	case Assertion:
		assert := invariant.Assert
		if len(invariant.When) > 0 {
			assert = &Expr{Op: Implies, Args: []*Expr{c.statusIn(invariant.When), assert}}
		}
		return formatList("assert", quote(invariant.Name), c.condition(assert))
	case Ordering:
		return formatList("ordering", quote(invariant.Name), c.state(invariant.First), c.state(invariant.Later))
	case NoFurtherTransitions: // see terminal
	}
	return ""
}

func (c canonicalizer) entryRule(rule *EntryRule) string {
	return formatList("entry", quote(rule.Name), c.state(rule.Place), c.states(rule.From), c.condition(rule.Assert))
}

func (c canonicalizer) liveness(rule *Liveness) string {
	text := formatList(livenessKindNames[rule.Kind], quote(rule.Name), c.states(rule.From), c.states(rule.Targets))
	if rule.Goal != nil {
		text = appendIfUsed(text, true, formatList("goal", c.condition(rule.Goal), c.actionNames(rule.ReliesOn)))
	}
	if rule.Fairness != nil {
		text = appendIfUsed(text, true, formatList("fairness", c.actionNames(rule.Fairness.Weak), c.actionNames(rule.Fairness.Strong)))
	}
	return text
}

func (c canonicalizer) actionText(a *Action) string {
	if len(a.Blocks) == 0 {
		return "" // an output action is refused like an unknown one
	}
	c.action = a
	text := formatList("action", quote(a.Name), formatList("blocks", formatEach(a.Blocks, c.block)...),
		formatList("triggers", formatEach(a.Triggers, c.trigger)...))
	if a.Senders != nil {
		text = appendIfUsed(text, true, formatSet("senders", formatEach(a.Senders.Names(), func(name *string) string { return quote(*name) })...))
	}
	return text
}

func (c canonicalizer) block(b *Block) string {
	guard := &Expr{Op: And}
	for i := range b.Guard {
		guard.Args = append(guard.Args, b.Guard[i].Cond)
	}
	var effects, calls []string
	for i := range b.Effects {
		// The expression dialect has no emit, and it writes calls apart from the effects.
		if e := &b.Effects[i]; e.Op == Call {
			calls = append(calls, c.calls(e)...)
		} else if e.Op != Emit {
			effects = append(effects, c.effect(e))
		}
	}
	slices.Sort(calls)
	return formatList("block", c.states(b.From), c.state(b.To), formatSet("params", formatEach(b.Params, func(p *Param) string { return c.param(b, p) })...),
		c.condition(guard), formatList("effects", effects...), formatList("calls", calls...))
}

func (c canonicalizer) param(b *Block, p *Param) string {
	required := p.Required
	if p.NonEmpty && c.hasSource(p.ID) {
		required = c.reads(b, p.ID) // that a `source` makes it required follows from the text of the HostParam
	}
	return formatList("param", quote(c.action.Params[p.ID]), paramKindNames[p.Kind], flag(required), c.field(p.Store))
}

func (c canonicalizer) hasSource(id ParamID) bool {
	return slices.ContainsFunc(c.entity.HostParams, func(host HostParam) bool {
		return host.Source != "" && host.Param == id && &c.entity.Actions[host.Action] == c.action
	})
}

// reads reports whether the guard of b, or an effect other than a spawn, reads a parameter.
func (c canonicalizer) reads(b *Block, id ParamID) (found bool) {
	visit := func(x *Expr) { found = found || c.entity.ParamRead(x) == id }
	for i := range b.Guard {
		b.Guard[i].Cond.Walk(visit)
	}
	for i := range b.Effects {
		if b.Effects[i].Op != Spawn {
			b.Effects[i].Arg.Walk(visit)
		}
	}
	return found
}

func (c canonicalizer) effect(e *Effect) string {
	switch e.Op {
	case Spawn:
		return formatList("spawn", c.field(e.Field), c.value(e.Arg), c.trigger(e.Child))
	case Schedule:
		return formatList("schedule", quote(e.Name), c.value(e.Arg))
	case ScheduleAt:
		return formatList("schedule_at", quote(e.Name), c.field(e.Field))
	case Set, Increase, Decrease, Append, Remove, RemoveAt, Emit, Call:
	}
	return formatList(effectOpNames[e.Op], c.field(e.Field), c.value(e.Arg))
}

func (c canonicalizer) trigger(t *Trigger) string {
	text := formatList("trigger", quote(t.Name), c.condition(t.Guard), c.field(t.As), resolverNames[t.Resolver], c.link(t.Link),
		quote(t.Type), quote(t.ActionName), flag(t.DropOK), flag(t.Required), c.args(t.Args))
	return appendIfUsed(appendIfUsed(appendIfUsed(text, t.Rollback, "rollback"), t.Async, "async"), t.Deferred, "deferred")
}

// args keeps the order only of arguments of one name.
func (c canonicalizer) args(args []Arg) string {
	args = slices.Clone(args)
	slices.SortStableFunc(args, func(a, b Arg) int { return strings.Compare(a.Name, b.Name) })
	return formatList("args", formatEach(args, func(a *Arg) string { return formatList("arg", quote(a.Name), c.value(a.From)) })...)
}
