package lsp

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
)

// completer offers all that is valid at a cursor. The editor narrows it down to what was typed.
type completer struct {
	*snapshot
	*cursor
	own *spec.Entity
}

func (q *query) complete() (any, error) {
	at := q.cursor()
	if at == nil {
		return nil, nil
	}
	snap := q.snapshot
	if q.file(q.path).Entity == nil { // the half-written line makes it invalid TOML
		documents := maps.Clone(q.documents)
		documents[q.path] = &document{text: at.text}
		var err error
		if snap, err = q.load(documents); err != nil {
			return nil, err
		}
	}
	c := completer{snap, at, snap.file(q.path).Entity}
	if at.inKey {
		return c.keys(), nil
	}
	return c.values(), nil
}

func (c completer) keys() (items []completionItem) {
	if c.table == nil {
		return nil
	}
	variants := c.table.Variants
	tag := c.siblingText(c.table.Tags...)
	selected := slices.IndexFunc(variants, func(v spec.Variant) bool { return v.Name == tag })
	for _, key := range c.table.Keys {
		// More tables may follow under one header.
		given := c.owner().Get(key.Name) != nil && key.Shape != spec.TablesShape
		foreign := selected >= 0 && !variants[selected].Has(key.Name) && slices.ContainsFunc(variants, func(v spec.Variant) bool { return v.Has(key.Name) })
		if !given && !foreign && !key.Ignored {
			items = append(items, completionItem{key.Name, propertyItem, key.Doc})
		}
	}
	return items
}

func (c completer) values() []completionItem {
	if c.table == nil { // a table of arguments
		return c.argument()
	}
	if key := c.table.Key(c.key); key != nil && len(key.Values) > 0 {
		return keywordItems(valueItem, key.Values...)
	}
	switch c.key {
	case "guard", "assert", "eventually", "effect":
		return c.expression()
	case "senders":
		return c.senders()
	case "from", "to", "terminal", "allow_indefinite_states", "when", "to_state", "reaches", "can_reach", "place", "state", "values":
		return statesOf(c.own)
	case "initial":
		if c.owner().Get("states") != nil {
			return statesOf(c.own)
		}
	case "required_status", "forbidden_status":
		return statesOf(c.entity(c.siblingText("entity_type")))
	case "on_timeout", "on_success", "on_failure", "reset_on", "fire_now_on", "then", "relies_on", "weak", "strong":
		return actionsOf(c.own)
	case "action", "target_action", "initial_action":
		if target := c.siblingText("target_entity", "entity_type"); target != "" {
			return actionsOf(c.entity(target))
		}
		return actionsOf(c.own)
	case "target_entity", "entity_type", "from_entity":
		return c.types()
	case "param", "amount":
		return c.params()
	case "var", "list", "field", "id_field", "entity_id_source", "store_id_in", "as", "reference", "params", "properties",
		"property", "model_property":
		return fieldsOf(c.own)
	}
	return nil
}

func (c completer) senders() []completionItem {
	if entity, _, qualified := strings.Cut(c.leading, "."); qualified {
		return actionsOf(c.entity(entity))
	}
	return append(keywordItems(keywordItem, spec.ClientSender, spec.TimerSender, spec.IntegrationSender), c.types()...)
}

func (c completer) argument() []completionItem {
	switch key := c.owner().Key; {
	case key == "args" && afterParams(c.leading) != nil:
		return c.params()
	case key == "args" || key == "params_from" || key == "set" || c.key == "expr":
		return append(fieldsOf(c.own), keywordItems(keywordItem, "Id")...)
	}
	return nil
}

// Patterns for the text before the word being typed in an expression. Each is compiled on first use, to keep start-up short.
var (
	afterParams   = pattern(`\bparams\.\w*$`)
	afterRelated  = pattern(`(\w+)\[[\w.]+\]\.\w*$`)
	afterMember   = pattern(`(\w+)\.\w*$`)
	inRange       = pattern(`\b(?:count|sum|exists|all)\s*\(\s*\w+\s+in\s+\w*$`)
	lastRange     = pattern(`(?s).*\b(?:count|sum|exists|all)\s*\(\s*(\w+)\s+in\s+(\w+)`)
	inReference   = pattern(`\w\[\w*$`)
	afterStatus   = pattern(`(?:(\w+)(?:\[[\w.]+\])?\.)?\bstatus\s*(?:[=!]=|(?:not\s+)?in\s*\[(?:\s*'[^']*'\s*,)*)\s*'[^']*$`)
	afterSchedule = pattern(`\bschedule(?:_at)?\(\s*'[^']*$`)
	afterSpawn    = pattern(`\bspawn\(\s*(?:'([^']+)'\s*,\s*)?'[^']*$`)
)

func pattern(text string) func(string) []string {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
	return func(s string) []string { return compiled().FindStringSubmatch(s) }
}

func (c completer) expression() []completionItem {
	if strings.Count(c.leading, "'")%2 == 1 {
		return c.quoted()
	}
	if m := afterRelated(c.leading); m != nil {
		return append(keywordItems(keywordItem, "status"), fieldsOf(c.entity(m[1]))...)
	}
	switch member := afterMember(c.leading); {
	case afterParams(c.leading) != nil:
		return c.params()
	case member != nil:
		return append(keywordItems(keywordItem, "status", "Id"), fieldsOf(c.ownerOf(member[1]))...)
	case inRange(c.leading) != nil:
		return c.types()
	case inReference(c.leading) != nil:
		return append(fieldsOf(c.own), keywordItems(keywordItem, "Id", "params")...)
	case c.key == "effect":
		return append(fieldsOf(c.own), keywordItems(keywordItem, "params", "append", "remove", "remove_at", "schedule", "schedule_at", "spawn", "copy")...)
	}
	return slices.Concat(fieldsOf(c.own), c.types(), keywordItems(keywordItem, "status", "params", "len", "empty", "in", "not", "true", "false", "null",
		"Id", expr.Count, expr.Sum, expr.Exists, expr.All, "where"))
}

// ownerOf returns the type that a name stands for: the variable of the last aggregate before the cursor, or a type.
func (c completer) ownerOf(name string) *spec.Entity {
	if m := lastRange(c.leading); m != nil && m[1] == name {
		name = m[2]
	}
	return c.entity(name)
}

func (c completer) quoted() []completionItem {
	if m := afterStatus(c.leading); m != nil && m[1] != "" {
		return statesOf(c.ownerOf(m[1]))
	} else if m != nil {
		return statesOf(c.own)
	}
	if m := afterSpawn(c.leading); m != nil && m[1] != "" {
		return actionsOf(c.entity(m[1]))
	} else if m != nil {
		return c.types()
	}
	if afterSchedule(c.leading) != nil {
		return actionsOf(c.own)
	}
	return nil
}

func keywordItems(kind itemKind, labels ...string) (items []completionItem) {
	for _, label := range labels {
		items = append(items, completionItem{Label: label, Kind: kind})
	}
	return items
}

func (c completer) types() (items []completionItem) {
	for _, file := range c.set.Files {
		if file.Entity != nil && file.Entity.Name.Text != "" {
			items = append(items, completionItem{file.Entity.Name.Text, classItem, "entity"})
		}
	}
	return items
}

// params returns the parameters of the action around the cursor.
func (c completer) params() (items []completionItem) {
	if c.own == nil || len(c.owners) < 2 || c.owners[1].Get("name") == nil {
		return nil
	}
	for _, b := range cmp.Or(c.own.Action(c.owners[1].Get("name").Text), &spec.Action{}).Blocks {
		for _, p := range b.Params {
			if item := (completionItem{p.Name.Text, variableItem, "parameter"}); !slices.Contains(items, item) {
				items = append(items, item)
			}
		}
	}
	return items
}

func statesOf(e *spec.Entity) (items []completionItem) {
	for _, state := range cmp.Or(e, &spec.Entity{}).States {
		items = append(items, completionItem{state.Text, enumItem, "state of " + e.Name.Text})
	}
	return items
}

func actionsOf(e *spec.Entity) (items []completionItem) {
	for _, action := range cmp.Or(e, &spec.Entity{}).Actions {
		if b := action.Blocks[0]; b.Kind != spec.Output {
			items = append(items, completionItem{action.Name.Text, methodItem, describeTransition(b)})
		}
	}
	return items
}

// fieldsOf returns the variables, and then the fields in which parameters are stored.
func fieldsOf(e *spec.Entity) (items []completionItem) {
	if e == nil {
		return nil
	}
	seen := map[string]bool{}
	add := func(name, detail string) {
		if !seen[name] && !strings.Contains(name, marker) {
			seen[name], items = true, append(items, completionItem{name, fieldItem, detail})
		}
	}
	for _, v := range e.Variables {
		add(v.Name.Text, v.Type.String())
	}
	for _, action := range e.Actions {
		for _, b := range action.Blocks {
			for _, p := range b.Params {
				add(p.Name.Text, "stored by "+action.Name.Text)
			}
		}
	}
	return items
}
