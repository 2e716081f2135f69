package lsp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
)

// hover answers in plain text, so that nothing in a spec is read as markup.
func (q *query) hover() (any, error) {
	if subject := q.subject(); subject != nil {
		at := q.rangeOf(subject.At)
		return hover{markupContent{"plaintext", strings.Join(q.describe(subject.Symbol), "\n")}, &at}, nil
	}
	if c := q.cursor(); c != nil && c.table != nil {
		if doc := c.documentation(); doc != "" {
			return hover{Contents: markupContent{"plaintext", doc}}, nil
		}
	}
	return nil, nil
}

var aggregateDocs = map[string]string{
	expr.Count:  "The number of stored records that satisfy `where`.",
	expr.Sum:    "The sum of a number over the stored records that satisfy `where`.",
	expr.Exists: "Whether some stored record satisfies `where`.",
	expr.All:    "Whether a condition holds of every stored record that satisfies `where`.",
}

var wordEnd, callStart = pattern(`\w*$`), pattern(`^(\w*)\s*\(`)

// documentation describes the key or the aggregate function under the cursor, or returns "".
func (c *cursor) documentation() string {
	if key := c.table.Key(c.key); key != nil && c.inKey {
		return key.Doc
	}
	if call := callStart(c.trailing); call != nil && (c.key == "guard" || c.key == "assert" || c.key == "eventually") {
		if function := wordEnd(c.leading)[0] + call[1]; aggregateDocs[function] != "" {
			return expr.AggregateForm(function) + "\n" + aggregateDocs[function]
		}
	}
	return ""
}

func (s *snapshot) describe(symbol spec.Symbol) []string {
	e := s.entity(symbol.Entity)
	if e == nil {
		return []string{"the type " + symbol.Entity + " is not loaded"}
	}
	switch symbol.Kind {
	case spec.EntitySymbol:
		return []string{"entity " + e.Name.Text, "states: " + joinNames(e.States), "initial: " + e.Initial.Text}
	case spec.StateSymbol:
		return describeState(e, symbol.Name)
	case spec.ActionSymbol:
		return describeAction(e, symbol.Name)
	case spec.ParamSymbol:
		return []string{fmt.Sprintf("parameter %s of %s.%s", symbol.Name, symbol.Entity, symbol.Action)}
	case spec.FieldSymbol:
	}
	return describeField(e, symbol.Name)
}

func joinNames(names []spec.Name) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = name.Text
	}
	return strings.Join(texts, ", ")
}

func containsName(names []spec.Name, text string) bool {
	return slices.ContainsFunc(names, func(name spec.Name) bool { return name.Text == text })
}

// actionsWhere names the actions that have a block for which test holds.
func actionsWhere(e *spec.Entity, test func(*spec.Block) bool) string {
	var names []spec.Name
	for _, action := range e.Actions {
		if slices.ContainsFunc(action.Blocks, func(b *spec.Block) bool { return b.Kind != spec.Output && test(b) }) {
			names = append(names, action.Name)
		}
	}
	return cmp.Or(joinNames(names), "no action")
}

func describeState(e *spec.Entity, state string) []string {
	title := "state " + e.Name.Text + "." + state
	if e.Initial.Text == state {
		title += ", initial"
	}
	if containsName(e.Terminal, state) {
		title += ", terminal"
	}
	return []string{
		title,
		"entered by: " + actionsWhere(e, func(b *spec.Block) bool { return b.To.Text == state }),
		"takes: " + actionsWhere(e, func(b *spec.Block) bool { return len(b.From) == 0 || containsName(b.From, state) }),
	}
}

func describeField(e *spec.Entity, field string) []string {
	title := "undeclared field " + e.Name.Text + "." + field
	stored := true
	if v := e.Variable(field); v != nil {
		title = fmt.Sprintf("%s %s.%s, at first %s", v.Type, e.Name.Text, field, v.Initial)
		if v.RenamedFrom.Text != "" {
			title += ", renamed from " + v.RenamedFrom.Text
		}
		stored = v.Type != spec.Counter && v.Type != spec.Bool && v.Type != spec.List
	}
	return []string{title, "written by: " + actionsWhere(e, func(b *spec.Block) bool {
		return stored && slices.ContainsFunc(b.Params, func(p spec.Param) bool { return p.Name.Text == field }) ||
			slices.ContainsFunc(b.Effects, func(s *expr.Statement) bool {
				return s.Verb != expr.ScheduleAt && s.Field != nil && s.Field.Name == field
			})
	})}
}

func describeAction(e *spec.Entity, name string) []string {
	action := e.Action(name)
	if action == nil {
		return []string{e.Name.Text + " has no action " + name}
	}
	var lines []string
	for _, b := range action.Blocks {
		params := make([]spec.Name, len(b.Params))
		for i, p := range b.Params {
			params[i] = p.Name
		}
		lines = append(lines, fmt.Sprintf("%s action %s.%s(%s): %s", b.Kind, e.Name.Text, name, joinNames(params), describeTransition(b)))
		for _, clause := range slices.Concat(b.Constraints, b.Guard) {
			lines = append(lines, "if "+clause.String())
		}
		for _, effect := range b.Effects {
			lines = append(lines, "then "+effect.String())
		}
		if b.Hint != "" {
			lines = append(lines, b.Hint)
		}
	}
	for _, trigger := range action.Triggers {
		line := "sends " + trigger.Type.Text + "." + trigger.Action.Text
		if trigger.Async {
			line += " asynchronously"
		} else if trigger.Rollback {
			line += ", and rolls back if it is refused"
		}
		lines = append(lines, line)
	}
	if action.Senders != nil {
		lines = append(lines, spec.FormatSenders(action.Senders.Texts()))
	}
	return lines
}

func describeTransition(b *spec.Block) string {
	return cmp.Or(joinNames(b.From), "any state") + " -> " + cmp.Or(b.To.Text, "the same")
}
