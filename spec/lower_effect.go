package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

func (r *reader) readEffects(items []*node) []*expr.Statement {
	hasTables := slices.ContainsFunc(items, func(n *node) bool { return n.Kind == tomltree.Table })
	var effects []*expr.Statement
	for _, item := range items {
		var s *expr.Statement
		if item.Kind == tomltree.Table {
			s = r.builder(item).effect()
		} else if s = parseExpression(r, item, expr.ParseStatement); hasTables {
			r.report(nonportable, r.valueAt(item), "this effect runs, but the Rust temper drops a string that stands beside tables").
				Help = "write all effects of the action in one way"
		}
		if s == nil {
			continue
		}
		if s.ByCount {
			r.report(nonportable, s.Arg.At, "this amount is read as a number, but the Rust temper takes it for a parameter").
				Help = "write `" + s.String() + "`"
		}
		r.inferVariableType(s)
		effects = append(effects, s)
	}
	return effects
}

var effectVerbs = map[string]expr.Verb{
	"increment": expr.Increase, "decrement": expr.Decrease,
	"set_counter_from_param": expr.Set, "set_bool": expr.Set, "set_string": expr.Set,
	"list_append": expr.Append, "list_remove_at": expr.RemoveAt, "emit": expr.Emit, "emit_event": expr.Emit,
	"trigger": expr.Call, "schedule": expr.Schedule, "schedule_at": expr.ScheduleAt,
	"spawn": expr.Spawn, "spawn_entity": expr.Spawn,
}

// effect returns nil for a table of an unknown type.
func (b builder) effect() *expr.Statement {
	verb, known := effectVerbs[text(b.table, "type")]
	if !known {
		return nil
	}
	s := &expr.Statement{Verb: verb, Worded: true, At: b.at}
	switch verb {
	case expr.Set, expr.Increase, expr.Decrease, expr.Append, expr.Remove, expr.RemoveAt:
		b.write(s)
	case expr.Emit, expr.Call:
		s.Subject = b.name(b.table, "event", "name").literal()
	case expr.Schedule:
		s.Subject, s.Arg = b.name(b.table, "action").literal(), b.number(b.table, "delay_seconds")
	case expr.ScheduleAt:
		s.Subject, s.Field = b.name(b.table, "action").literal(), b.fieldIn("field")
	case expr.Spawn:
		b.spawn(s)
	}
	return s
}

func (b builder) write(s *expr.Statement) {
	t := b.table
	s.Field = b.fieldIn("var", "list", "field")
	if n := t.Get("field"); n != nil {
		f := b.report(nonportable, b.keyAt(n), "`field` is read as `var` here, but the Rust temper drops this effect")
		proposeFix(f, "field", "var")
	}
	// A parameter that is only implied is at the table, since the variable's name is at the variable's position.
	implied := Name{s.Field.Name, b.at}
	switch text(t, "type") {
	case "set_counter_from_param":
		s.Arg = cmp.Or(b.name(t, "param"), implied).node(expr.Param)
	case "set_bool":
		s.Arg = b.constant(value.OfBool(t.Get("value") != nil && b.readFlag(t.Get("value"))))
	case "set_string":
		s.Arg = b.name(t, "value").literal()
	case "list_append":
		s.Arg = implied.node(expr.Param)
	case "list_remove_at":
		s.Arg = Name{implied.Text + "_index", b.at}.node(expr.Param)
	default:
		b.amount(s, t.Get("amount"))
	}
}

func (r *reader) readFlag(n *node) bool {
	return r.validateValue(n, &Key{Shape: FlagShape}) && n.Text == "true"
}

func (b builder) amount(s *expr.Statement, amount *node) {
	if amount == nil {
		s.Arg = b.constant(value.OfInt(1))
	} else if number, isNumber := parseInteger(amount); isNumber {
		s.Arg, s.ByCount = literal(value.OfInt(number), b.valueAt(amount)), true
	} else {
		b.validateName(amount)
		s.Arg = b.nameIn(amount).node(expr.Param)
	}
}

func (b builder) spawn(s *expr.Statement) {
	t := b.table
	s.Type = b.name(t, "entity_type").literal()
	if action := b.name(t, "initial_action"); action.Text != "" {
		s.Subject = action.literal()
	}
	if t.Get("store_id_in") != nil {
		s.Field = b.fieldIn("store_id_in")
	}
	if id := b.name(t, "entity_id_source"); id.Text != "" && id.Text != "{uuid}" {
		s.Arg = id.node(expr.Param)
	}
	fields := t.Get("copy_fields")
	if fields == nil {
		return
	}
	locate, offset := b.source.Within(fields), 0
	for part := range strings.SplitSeq(fields.Text, ",") {
		if name := strings.TrimSpace(part); name != "" {
			start := offset + strings.Index(part, name)
			s.Copy = append(s.Copy, Name{name, locate(start, start+len(name))}.node(expr.Name))
		}
		offset += len(part) + 1
	}
}
