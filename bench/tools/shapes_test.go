package tools

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// shape is specs that grow in one direction. With another limit they are a new version that behaves differently.
type shape struct {
	name  string
	usual int
	write func(n, limit int) []string // the texts of the entities E0, E1 and so on
}

var shapes = []shape{
	{"files", 10, func(n, limit int) (files []string) {
		for i := range n {
			files = append(files, entity(i, 2, limit)+finish(""))
		}
		return files
	}},
	{"links", 3, func(n, limit int) (files []string) {
		for i := range n {
			if files = append(files, entity(i, 2, limit)+finish("")); i > 0 {
				files[i] += trigger(0, i-1)
			}
		}
		return files
	}},
	{"actions", 20, func(n, limit int) []string {
		return []string{entity(0, 2, 3) + repeat(n, "", func(i int) string {
			return fmt.Sprintf("[[action]]\nname = 'A%d'\nfrom = ['S0']\nto = 'S1'\nguard = 'count >= %d'\n", i, limit-2)
		})}
	}},
	{"states", 6, func(n, limit int) []string { // also the depth of a trace
		return []string{entity(0, n, 3) + chain(n) + fmt.Sprintf("[[action]]\nname = 'End'\nfrom = ['S%d']\nguard = 'count >= %d'\n", n-1, limit-2)}
	}},
	{"variables", 10, func(n, limit int) []string {
		return []string{entity(0, 2, limit) + finish("") + flags(n)}
	}},
	{"triggers", 3, func(n, limit int) []string {
		return []string{entity(0, 2, 3) + finish(fmt.Sprint("count >= ", limit-2)) + repeat(n, "", func(i int) string { return trigger(i, 1) }), entity(1, 1, 3)}
	}},
	{"guard", 5, func(n, limit int) []string {
		guard := repeat(n, " && ", func(i int) string { return fmt.Sprintf("params.p != 'v%d'", i) })
		return []string{entity(0, 2, 3) + finish(fmt.Sprint(guard, " && count >= ", limit-2))}
	}},
	{"constants", 10, func(n, limit int) []string { return []string{entity(0, 2, n*n+limit) + finish("")} }},
}

func findShape(among []shape, name string) shape {
	return among[slices.IndexFunc(among, func(s shape) bool { return s.name == name })]
}

// findings has n errors, each with a trace of ten requests, and n warnings that comments silence.
var findings = shape{"findings", 50, func(n, _ int) []string {
	return []string{entity(0, 11, 3) + chain(11) + repeat(n, "", func(i int) string {
		return fmt.Sprintf("[[invariant]]\nname = 'I%d'\nassert = \"status != 'S10'\"\n", i)
	}), entity(1, 1, 3) + repeat(n, "", func(i int) string {
		return fmt.Sprintf("# temper: allow unread-variable: kept for reports\n[[state]]\nname = 'v%d'\ntype = 'bool'\n", i)
	})}
}}

// trace has one error, n requests deep.
var trace = shape{"trace", 30, func(n, _ int) []string {
	return []string{entity(0, n, 3) + chain(n) + fmt.Sprintf("[[invariant]]\nname = 'Far'\nassert = \"status != 'S%d'\"\n", n-1)}
}}

// inTables returns a shape with its guards and effects in the table dialect.
func (s shape) inTables() shape {
	spellings := [][2]string{
		{`guard = ['"](.*)['"]`, `guard = [$1]`},
		{` && `, `, `},
		{`params.p != '(\w+)'`, `{type = 'is_false', var = '$1'}`},
		{`count >= (\d+)`, `{type = 'min_count', var = 'count', min = $1}`},
		{`count < (\d+)`, `{type = 'max_count', var = 'count', max = $1}`},
		{`'count \+= 1'`, `{type = 'increment', var = 'count'}`},
		{`'(\w+) = true'`, `{type = 'set_bool', var = '$1', value = true}`},
	}
	return shape{s.name + "-tables", s.usual, func(n, limit int) []string {
		files := s.write(n, limit)
		if s.name == "guard" {
			files[0] += repeat(n, "", func(i int) string { return fmt.Sprintf("[[state]]\nname = 'v%d'\ntype = 'bool'\n", i) })
		}
		for _, spelling := range spellings {
			from := regexp.MustCompile(spelling[0])
			for i := range files {
				files[i] = from.ReplaceAllString(files[i], spelling[1])
			}
		}
		return files
	}}
}

// entity has a counter up to limit, and an action Tick that is always accepted.
func entity(number, states, limit int) string {
	return fmt.Sprintf(`[automaton]
name = 'E%d'
states = [%s]
initial = 'S0'
[[state]]
name = 'count'
type = 'counter'
[[invariant]]
name = 'Few'
assert = 'count <= %d'
[[action]]
name = 'Tick'
params = ['note']
[[action]]
name = 'Add'
from = ['S0']
guard = 'count < %[3]d'
effect = ['count += 1']
`, number, repeat(states, ", ", func(i int) string { return fmt.Sprintf("'S%d'", i) }), limit)
}

func finish(guard string) string {
	text := "[[action]]\nname = 'Finish'\nfrom = ['S0']\nto = 'S1'\n"
	if guard != "" {
		text += fmt.Sprintf("guard = %q\n", guard)
	}
	return text
}

func chain(states int) string { return repeat(states-1, "", chainStep) }

func chainStep(i int) string {
	return fmt.Sprintf("[[action]]\nname = 'Go%d'\nfrom = ['S%[1]d']\nto = 'S%d'\n", i, i+1)
}

// flags has one action that sets them all.
func flags(n int) string {
	return "[[action]]\nname = 'Set'\neffect = [" + repeat(n, ", ", func(i int) string { return fmt.Sprintf("'f%d = true'", i) }) + "]\n" +
		repeat(n, "", func(i int) string { return fmt.Sprintf("[[state]]\nname = 'f%d'\ntype = 'bool'\n", i) })
}

func trigger(number, target int) string {
	return formatTrigger(fmt.Sprint("t", number), target, "Tick")
}

func formatTrigger(name string, target int, action string) string {
	return fmt.Sprintf("[[action.triggers]]\nname = '%s'\nkind = 'entity'\ntarget_entity = 'E%d'\ntarget_action = '%s'\n"+
		"resolve_target = { kind = 'field', id_field = 'other' }\n", name, target, action)
}

func repeat(n int, between string, text func(int) string) string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = text(i)
	}
	return strings.Join(texts, between)
}
