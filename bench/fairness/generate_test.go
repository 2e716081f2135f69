package fairness_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	stateCount  = 4
	actionCount = 6
)

// generateSpec returns a spec whose record has finitely many states, with timeouts, a call, a bounded counter and one
// `eventually` rule with weak fairness. It also returns the actions in the rule's `relies_on`.
func generateSpec(seed uint64) (text string, reliesOn []string) {
	rng := rand.New(rand.NewPCG(seed, 0))
	var out strings.Builder
	write := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	write(`automaton = { name = "Job", states = ["S0", "S1", "S2", "S3"], initial = "S0" }`)
	write(`state = [{ name = "n", type = "counter", initial = 0 }]`)

	// Action i leaves status i%3, so the last status, which is the goal, is final.
	const sourceCount = stateCount - 1
	drawActionFrom := func(status int) int { return status + sourceCount*rng.IntN(actionCount/sourceCount) }
	caller := rng.IntN(actionCount)
	for action := range actionCount {
		from, to := action%sourceCount, rng.IntN(stateCount)
		if action < sourceCount && rng.IntN(4) > 0 {
			to = from + 1
		}
		write("[[action]]\nname = \"A%d\"\nfrom = [\"S%d\"]\nto = \"S%d\"", action, from, to)
		switch rng.IntN(8) {
		case 0, 1:
			write("guard = \"n < 2\"\neffect = [\"n += 1\"]")
		case 2:
			write(`guard = "n >= 2"`)
		case 3:
			write(`effect = ["n = 0"]`)
		}
		// With cancel_on_exit and a change of status, at most one call is pending.
		if action == caller && to != from && to < sourceCount {
			write("[[action.triggers]]\nname = \"call\"\nkind = \"wasm\"\nmodule = \"m\"\ncancel_on_exit = true\ndrop_ok = true")
			write("on_success = \"A%d\"\non_failure = \"A%d\"", drawActionFrom(to), drawActionFrom(to))
		}
		if rng.IntN(3) > 0 {
			reliesOn = append(reliesOn, fmt.Sprint("A", action))
		}
	}
	for status := range sourceCount {
		if rng.IntN(3) > 0 {
			write("[[state_timeout]]\nstate = \"S%d\"\nafter_seconds = 1\ndrop_ok = true\non_timeout = \"A%d\"", status, drawActionFrom(status))
			if rng.IntN(2) == 0 {
				write(`reset_on = ["A%d"]`, drawActionFrom(status))
			}
		}
	}
	write("[[liveness]]\nname = \"Ends\"\neventually = \"status == 'S3'\"\nfairness = {}")
	if len(reliesOn) > 0 {
		write(`relies_on = ["%s"]`, strings.Join(reliesOn, `", "`))
	}
	return out.String(), reliesOn
}
