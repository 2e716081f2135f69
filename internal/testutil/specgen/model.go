package specgen

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// entity is a type under construction. A variable's name gives its kind, as [declarations] lists.
type entity struct {
	*generator
	name      string
	strict    bool
	terminal  bool
	variables []string
	// target is the type of which each reference of this one holds ids.
	target  *entity
	actions []*action
	tables  []string // the top-level tables that follow the actions
}

type action struct {
	name     string
	blocks   []*block
	triggers []string
	// senders holds each sender in the set, which `senders` must admit. It is written if restricted is set.
	senders    []string
	restricted bool
}

type block struct {
	from                                 []string
	to                                   string
	params, guards, effects, constraints []string
}

var declarations = map[string]string{
	"b": `type = "bool"`, "n": `type = "counter"`, "m": "type = \"counter\"\ninitial = 1", "x": `type = "int"`,
	"s": `type = "string"`, "t": "type = \"string\"\ninitial = \"x\"", "xs": `type = "list"`,
	"r": `type = "string"`, "q": `type = "string"`, "rs": `type = "list"`, "kid": `type = "string"`, "user": `type = "string"`,
	"total": `type = "counter"`, "amount": `type = "counter"`, "owner": `type = "string"`,
	"held": `type = "bool"`, "holder": `type = "string"`, "working": `type = "bool"`, "lock": `type = "string"`,
}

func (e *entity) declares(name string) bool { return slices.Contains(e.variables, name) }

// refName is the name of the `ref` variable. It differs between types, since a spawn passes on its parameters.
func (e *entity) refName() string { return strings.ToLower(e.name) + "_ref" }

// filterDeclared returns those of the names that the type declares.
func (e *entity) filterDeclared(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !e.declares(name) })
}

func (e *entity) listReferences() []string { return e.filterDeclared("r", "q", "kid", e.refName()) }

func (e *entity) pickAction() *action { return pick(e.generator, e.actions...) }

func (a *action) addSender(sender string) {
	if !slices.Contains(a.senders, sender) {
		a.senders = append(a.senders, sender)
	}
}

// listParams returns the parameters of all blocks.
func (a *action) listParams() []string {
	var names []string
	for _, b := range a.blocks {
		names = append(names, b.params...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// addParam declares a parameter, and returns the expression that reads it.
func (b *block) addParam(name string) string {
	if !slices.Contains(b.params, name) {
		b.params = append(b.params, name)
	}
	return "params." + name
}

func formatList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func (e *entity) addTable(format string, args ...any) {
	e.tables = append(e.tables, fmt.Sprintf(format, args...))
}

func (e *entity) format() string {
	header := fmt.Sprintf("[automaton]\nname = %q\nstates = %s\ninitial = \"A\"\n", e.name, formatList(stateNames))
	if e.terminal {
		header += "terminal = [\"C\"]\n"
	}
	if e.strict {
		header += "strict_action_params = true\n"
	}
	tables := []string{header}
	for _, name := range e.variables {
		tables = append(tables, fmt.Sprintf("[[state]]\nname = %q\n%s\n", name, cmp.Or(declarations[name], fmt.Sprintf("type = \"ref\"\nentity_type = %q", e.target.name))))
	}
	for _, a := range e.actions {
		for _, b := range a.blocks {
			tables = append(tables, e.formatBlock(a, b))
		}
		tables = append(tables, a.triggers...)
	}
	return strings.Join(append(tables, e.tables...), "\n")
}

func (e *entity) formatBlock(a *action, b *block) string {
	var text strings.Builder
	addKey := func(key, v string, isSet bool) {
		if isSet {
			fmt.Fprintf(&text, "%s = %s\n", key, v)
		}
	}
	var params []string
	for _, name := range b.params {
		switch {
		case name == e.refName():
			params = append(params, fmt.Sprintf(`{ name = %q, type = "ref", entity_type = %q }`, name, e.target.name))
		case name == "user":
			params = append(params, `{ name = "user", source = "authenticated_subject" }`)
		case e.strict && paramTypes[name] != "":
			params = append(params, fmt.Sprintf("{ name = %q, type = %q }", name, paramTypes[name]))
		default:
			params = append(params, strconv.Quote(name))
		}
	}
	text.WriteString("[[action]]\n")
	addKey("name", strconv.Quote(a.name), true)
	addKey("senders", formatList(a.senders), a.restricted && a.senders != nil && b == a.blocks[0])
	addKey("from", formatList(b.from), b.from != nil)
	addKey("to", strconv.Quote(b.to), b.to != "")
	addKey("params", "["+strings.Join(params, ", ")+"]", params != nil)
	addKey("constraints", "["+strings.Join(b.constraints, ", ")+"]", b.constraints != nil)
	addKey("guard", strconv.Quote(strings.Join(b.guards, " && ")), b.guards != nil)
	addKey("effect", formatList(b.effects), b.effects != nil)
	return text.String()
}

// paramTypes holds the type of each parameter that is not a string.
var paramTypes = map[string]string{"k": "counter", "x": "int", "f": "bool"}
