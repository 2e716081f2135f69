package spec

import (
	"cmp"
	"slices"
	"strings"
)

func (r *reader) readWebhook(t *node) Webhook {
	w := Webhook{
		Named: r.named(t), Path: text(t, "path"), Method: text(t, "method"), Action: r.warnIfOutput(r.resolveKey(ActionSymbol, t, "action")),
		Signature: cmp.Or(text(t, "signature"), "kernel"), HMACSecret: text(t, "hmac_secret"), HMACHeader: text(t, "hmac_header"),
	}
	w.Extract = mapOf(t.List("extract"), func(n *node) string {
		r.recordParam(w.Action.Text, Name{n.Key, r.keyAt(n)}, false)
		if !isRequestPart(n.Text) {
			r.report(ignoredKey, r.valueAt(n), "%#q is never filled: `extract` takes %s", n.Key, requestParts)
		}
		return n.Text
	})
	if id := t.Get("entity_id"); id != nil {
		r.requireKey(t, "[[webhook]]", "entity_id", "entity_param")
		if w.EntityID = id.Text; !isRequestPart(id.Text) {
			r.reportInvalidValue(id, requestParts)
		}
	} else {
		w.EntityID, w.Method = "query."+cmp.Or(text(t, "entity_param"), "entity_id"), cmp.Or(w.Method, "POST")
	}
	if n := t.Get("entity_lookup"); n != nil && n.Text != "query_param" {
		r.report(ignoredKey, r.keyAt(n), "`entity_lookup` has no effect: the id is read from %s", w.EntityID).
			Help = "say where it is with `entity_id`"
	}
	if n := t.Get("hmac_header"); n != nil && !w.namesItsHeader() {
		r.report(ignoredKey, r.keyAt(n), "`hmac_header` has no effect: the scheme %s has headers of its own", w.Signature).Help = "remove it"
	}
	return w
}

func (w *Webhook) namesItsHeader() bool {
	return w.Signature == "kernel" || w.Signature == "hmac" || w.Signature == "token"
}

const requestParts = "query.K, header.K, body or body.a.b"

// isRequestPart reports whether a text says where a call holds a value.
func isRequestPart(text string) bool {
	part, key, _ := strings.Cut(text, ".")
	return (part == "query" || part == "header") && key != "" || part == "body" && !slices.Contains(strings.Split(text, "."), "")
}
