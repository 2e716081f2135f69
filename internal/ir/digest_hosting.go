package ir

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/temper/temper/finding"
)

// hosting returns the text of the nodes that a host acts on.
func (c canonicalizer) hosting() string {
	h := &c.entity.Hosting
	parts := []string{
		formatSet("timeouts", formatEach(h.Timeouts, c.timeout)...),
		formatSet("field_invariants", formatEach(h.FieldInvariants, func(inv *FieldInvariant) string {
			return formatList("assert", quote(inv.Name), c.condition(inv.Assert), quote(inv.Message))
		})...),
		formatSet("cross_invariants", formatEach(h.CrossInvariants, func(inv *CrossInvariant) string {
			return formatList("assert", quote(inv.Name), c.actionName(inv.Action), c.condition(inv.Assert), flag(inv.Eventual),
				formatJSON(inv.WindowMillis))
		})...),
		formatSet("refs", formatEach(h.RefFields, func(ref *RefField) string { return formatList("ref", c.field(ref.Field), quote(ref.Type)) })...),
		formatSet("host_params", formatEach(h.HostParams, c.hostParam)...),
		formatSet("keys", formatEach(h.Keys, func(key *Key) string {
			return formatList("key", quote(key.Name), flag(key.EntityID),
				formatList("fields", formatEach(key.Fields, func(id *FieldID) string { return c.field(*id) })...))
		})...),
		formatList("carries", formatEach(h.Carries, c.carry)...),
		formatSet("webhooks", formatEach(h.Webhooks, c.webhook)...),
		formatJSON(h.Admission),
	}
	return formatList("hosting", append(parts, formatEach(h.DelegatedKeys, func(key *string) string { return quote(*key) })...)...)
}

// formatJSON returns the text of data that holds no id. Its options are part of the digest, so they must not change.
func formatJSON[T int64 | *Admission | *Webhook | *OutsideCall](data T) string {
	// Strings, numbers and maps of them always encode.
	text, _ := json.Marshal(data, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
	return string(text)
}

func (c canonicalizer) actionName(id ActionID) string {
	if id == None {
		return "-"
	}
	return quote(c.entity.Actions[id].Name)
}

func (c canonicalizer) actionNames(ids []ActionID) string {
	return formatSet("actions", formatEach(ids, func(id *ActionID) string { return c.actionName(*id) })...)
}

func (c canonicalizer) timeout(t *Timeout) string {
	text := formatList("timeout", c.state(t.State), formatJSON(t.Seconds), c.actionName(t.Action), c.args(t.Args),
		c.actionNames(t.ResetOn), c.actionNames(t.FireNowOn))
	return appendIfUsed(text, t.DropOK, "drop_ok")
}

func (c canonicalizer) hostParam(p *HostParam) string {
	return formatList("param", c.actionName(p.Action), formatJSON(int64(p.Block)), quote(c.entity.Actions[p.Action].Params[p.Param]),
		quote(p.RefType), quote(p.Source))
}

func (c canonicalizer) carry(carry *Carry) string {
	return formatList("carry", quote(carry.From), c.state(carry.To), c.condition(carry.Guard), c.actionName(carry.Then), c.field(carry.As),
		formatSet("set", formatEach(carry.Set, func(s *Setting) string { return formatList("set", c.field(s.Field), c.value(s.Expr())) })...))
}

func (c canonicalizer) webhook(w *Webhook) string {
	rest := *w
	rest.Action = None
	return formatList("webhook", c.actionName(w.Action), formatJSON(&rest))
}

// calls returns the texts of the outside calls that an effect starts.
func (c canonicalizer) calls(e *Effect) []string {
	return formatEach(e.Calls, func(id *CallID) string { return c.entity.Calls[*id].Signature() })
}

// Signature returns the canonical text of a call. Stores hold hashes of it.
func (c OutsideCall) Signature() string {
	c.At = finding.Position{}
	return formatJSON(&c)
}

// CarrySignature returns the canonical text of a carry of e, which identifies it across versions of a spec.
func (p *Program) CarrySignature(e *Entity, carry *Carry) string {
	return canonicalizer{program: p, entity: e}.carry(carry)
}

// ValueSignature returns the canonical text of a value that reads only a record of e.
func (e *Entity) ValueSignature(x *Expr) string { return canonicalizer{entity: e}.value(x) }
