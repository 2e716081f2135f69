package tools

import (
	"fmt"
	"testing"
)

// featureShapes grow in the number of uses of a feature whose checks need the model of the whole store.
var featureShapes = []shape{
	{"aggregates", 3, func(n, limit int) []string { // E0 has n counters, each equal to a count of E1 records
		parent := entity(0, 1, limit) + each(n, "[[state]]\nname = 'c%d'\ntype = 'counter'\n"+
			"[[action]]\nname = 'Count%[1]d'\nsenders = ['E1']\neffect = ['c%[1]d += 1']\n"+
			"[[invariant]]\nname = 'Counted%[1]d'\nassert = \"c%[1]d == count(e in E1 where e.other == Id && e.status == 'S1' && e.kind == 'k%[1]d')\"\n")
		child := entity(1, 2, 3) + "[[state]]\nname = 'kind'\ninitial = ''\n" + each(n, "[[action]]\nname = 'Join%d'\nfrom = ['S0']\nto = 'S1'\n"+
			"params = [{ name = 'other', type = 'ref', entity_type = 'E0' }]\neffect = [\"kind = 'k%[1]d'\"]\n"+formatTrigger("t", 0, "Count%[1]d"))
		return []string{parent, child}
	}},
	{"timers", 3, func(n, limit int) []string {
		return []string{entity(0, n+1, limit) + chain(n+1) + timeouts(n)}
	}},
	{"callbacks", 3, func(n, limit int) []string { // each state calls out, and the reply leads to the next
		return []string{entity(0, n+2, limit) + repeat(n+1, "", func(i int) string {
			if i == n {
				return chainStep(i)
			}
			return chainStep(i) + fmt.Sprintf("[[action.triggers]]\nname = 'call%d'\nkind = 'wasm'\nmodule = 'm'\non_success = 'Go%d'\non_failure = 'Tick'\n", i, i+1)
		})}
	}},
	{"deliveries", 3, func(n, limit int) []string { // each step of E0 sends E1 an asynchronous reaction
		return []string{entity(0, n+1, limit) + repeat(n, "", func(i int) string {
			return chainStep(i) + trigger(i, 1) + "delivery = 'async'\n"
		}), entity(1, 1, 3)}
	}},
	{"fairness", 3, func(n, limit int) []string { // timeouts take every fair run through n states
		return []string{entity(0, n+1, limit) + chain(n+1) + timeouts(n) +
			fmt.Sprintf("[[liveness]]\nname = 'Ends'\neventually = \"status == 'S%d'\"\nfairness = {}\n", n)}
	}},
	{"lemmas", 3, func(n, limit int) []string { // n invariants about a related record
		const setFlag = "[[state]]\nname = 'f%d'\ntype = 'bool'\n[[action]]\nname = 'Set%[1]d'\neffect = ['f%[1]d = true']\n"
		return []string{entity(0, 1, limit) + each(n, setFlag+"guard = 'E1[Id].f%[1]d == true'\n"+
			"[[invariant]]\nname = 'Follows%[1]d'\nassert = \"f%[1]d => E1[Id].f%[1]d == true\"\n"), entity(1, 1, 3) + each(n, setFlag)}
	}},
	{"retries", 10, func(n, limit int) []string { // up to n rounds, in each of which the record reacts to itself
		return []string{entity(0, 3, 3) + "[[state]]\nname = 'rounds'\ntype = 'counter'\n" +
			chainStep(0) + fmt.Sprintf("guard = 'rounds < %d'\n", n+limit) +
			"[[action.triggers]]\nname = 'next'\nkind = 'entity'\ntarget_entity = 'E0'\ntarget_action = 'Go1'\nresolve_target = { kind = 'same_id' }\n" +
			chainStep(1) + "effect = ['rounds += 1']\n[[action]]\nname = 'Retry'\nfrom = ['S2']\nto = 'S0'\n"}
	}},
}

func timeouts(n int) string {
	return each(n, "[[state_timeout]]\nstate = 'S%d'\nafter_seconds = 60\non_timeout = 'Go%[1]d'\n")
}

func BenchmarkFeatures(b *testing.B) {
	measureAll(b, featureShapes, nil,
		command{"verify", "verify", ""},
		command{"certificate", "verify --verbose --certificate certificates", ""},
		command{"html", "verify --format html", ""},
		command{"diff", "diff specs new", ""},
		command{"mutate", "mutate", ""},
		command{"simulate", "simulate --walk 1000", ""},
		command{"vectors", "vectors", ""},
	)
	linked := []shape{findShape(shapes, "links"), findShape(shapes, "triggers"), findShape(featureShapes, "aggregates")}
	measureAll(b, linked, nil, command{"async", "verify --delivery async", ""})
	measureAll(b, append(linked, findShape(featureShapes, "timers"), findShape(featureShapes, "callbacks")), nil,
		command{"senders", "migrate --infer-senders", ""})
	measureAll(b, []shape{findShape(shapes, "actions")}, nil,
		command{"diff-baseline", "diff specs new --baseline d.json", "diff specs new --baseline d.json --update-baseline"})
}

// BenchmarkConstant measures the commands that read no spec.
func BenchmarkConstant(b *testing.B) {
	temper := findTemper(b, b.TempDir())
	for _, c := range []command{{"explain", "explain dropped-reaction", ""}, {"schema", "schema", ""}, {"version", "version", ""}} {
		b.Run(c.name, func(b *testing.B) { c.measure(b, temper, b.TempDir(), 0) })
	}
}
