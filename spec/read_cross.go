package spec

import (
	"strings"

	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

func (r *reader) readCrossInvariants(root *node) {
	if count(root, "version", 1) != 1 {
		r.reportInvalidValue(root.Get("version"), "1")
	}
	for _, t := range root.List("relation_override") {
		r.relations = append(r.relations, Relation{Type: r.recordTypeUse(r.name(t, "from_entity")), Property: text(t, "navigation_property")})
	}
	r.crossInvariants = readEach(r, root.List("invariant"), "the invariant", "name", r.readCrossInvariant)
}

func (r *reader) readCrossInvariant(t *node) CrossInvariant {
	inv := CrossInvariant{Named: r.named(t), Eventual: text(t, "kind") == "eventual"}
	if inv.Eventual {
		r.requireKey(t, "an eventual invariant", "window_ms")
		inv.WindowMillis = r.readPositive(t, "window_ms")
	} else if n := t.Get("window_ms"); n != nil {
		r.report(ignoredKey, r.keyAt(n), "`window_ms` has no effect on a hard invariant").Help = `remove it, or set kind = "eventual"`
	}
	if on := t.Get("on"); on != nil {
		inv.Type, inv.Action = r.readOn(on)
	}
	if test := parseExpression(r, t.Get("assert"), expr.ParseRelatedTest); test != nil {
		inv.Assert = r.crossAssert(t, test)
	}
	return inv
}

func (r *reader) readOn(on *node) (entity, action Name) {
	before, after, _ := strings.Cut(on.Text, ".")
	if before == "" || after == "" {
		r.reportInvalidValue(on, "Type.Action or Type.*")
		return entity, action
	}
	locate := r.source.Within(on)
	entity = Name{before, locate(0, len(before))}
	if after != "*" {
		action = Name{after, locate(len(before)+1, len(on.Text))}
	}
	r.recordTypeRead(entity)
	r.foreign = append(r.foreign, foreignName{entity: entity.Text, kind: ActionSymbol, name: action})
	return entity, action
}

func (r *reader) crossAssert(t *node, test *expr.Node) *expr.Node {
	related := test.Args[0]
	r.recordTypeRead(nameOf(related.Args[0]))
	if field := related.Args[2]; isStatus(field.Name) {
		field.Op, field.Name = expr.Status, ""
		for _, state := range test.Args[1].Args {
			(&checker{reader: r}).resolveStateName(related, state)
		}
	}
	if test.Op == expr.In {
		return test
	}
	b := r.builder(t)
	return b.op(expr.And, b.op(expr.Ne, related, b.constant(value.OfNull())), test)
}
