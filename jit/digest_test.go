package jit_test

import (
	"os"
	"strings"
	"testing"

	"github.com/temper/temper/jit"
)

func TestTheDigestFollowsMeaningAlone(t *testing.T) {
	invariant := func(keys ...string) string { return "[[invariant]]\nname = \"I\"\n" + strings.Join(keys, "\n") }
	const timeout = "[[state_timeout]]\nstate = \"A\"\non_timeout = \"Go\"\nafter_seconds = "
	const eventually = "[[liveness]]\nname = \"L\"\neventually = "
	const fieldInvariant = "[[field_invariant]]\nname = \"F\"\n"
	// The specs of a group are equivalent, and no two groups are.
	groups := [][]string{
		{"", "# a comment", action("Told", `kind = "output"`), action("Go2", `kind = "output"`)},
		{action("Go"), action("Go", `guard = "true"`, `hint = "h"`), action("Go", `effect = "emit Went"`), action("Go", `kind = "input"`)},
		{action("Go", `to = "B"`)},
		{action("Go", `from = ["A", "B"]`), action("Go", `from = ["B", "A"]`)},
		{action("Go", `from = ["A"]`)},
		{action("Go", `params = ["p", "q"]`), action("Go", `params = ["q", "p"]`)},
		{action("Go") + action("Stop"), action("Stop") + action("Go")},
		{action("Go", `to = "A"`) + "\n" + action("Go", `to = "B"`)},
		{action("Go", `to = "B"`) + "\n" + action("Go", `to = "A"`)},
		{
			action("Go", `guard = "b && (c && n > 1)"`), action("Go", `guard = "(b && c) && n >= 2 && true"`),
			action("Go", `guard = [{ type = "is_true", var = "b" }, { type = "is_true", var = "c" }, { type = "min_count", var = "n", min = 2 }]`),
		},
		{action("Go", `guard = "b && c && n >= 1"`)},
		{action("Go", `guard = "b && c || n >= 2"`)},
		{action("Go", `guard = "b => c"`), action("Go", `guard = "!b || c"`)},
		{action("Go", `guard = "false"`), action("Go", `guard = "b && !true"`)},
		{action("Go", `guard = "Box[r].status != 'Open'"`), action("Go", `guard = "Box[r].status not in ['Open', 'Open']"`)},
		{action("Go", `guard = "!(Box[r].status == 'Open')"`)},
		{action("Go", `guard = "Box[q].status != 'Open'"`)},
		{action("Go", `effect = ["n += 1"]`), action("Go", `effect = "increment n"`), action("Go", `effect = [{ type = "increment", var = "n" }]`)},
		{action("Go", `effect = ["n += 2"]`)},
		{action("Go", `effect = ["n -= 1"]`)},
		{action("Go", `effect = ["m += 1"]`)},
		{action("Go", `effect = ["append(xs, params.xs)"]`), action("Go", `effect = [{ type = "list_append", var = "xs" }]`)},
		{action("Go", `effect = ["schedule('Go', 5)"]`), action("Go", `effect = [{ type = "schedule", action = "Go", delay_seconds = 5 }]`)},
		{
			action("Go", `effect = ["spawn('Box', 'Close', kid)"]`),
			action("Go", `effect = [{ type = "spawn", entity_type = "Box", initial_action = "Close", store_id_in = "kid", entity_id_source = "{uuid}" }]`),
		},
		{
			action("Go", trigger("t", "Box.Close", byField("r"), `guard = "status == 'A' && b"`, `args = { x = "'x'", y = "n" }`)),
			action("Go", trigger("t", "Box.Close", `type = "field", field = "r"`, `to_state = "A"`, `guard = { type = "bool_true", field = "b" }`,
				`params_from = { y = "n" }`, `params = { x = "x" }`)),
		},
		{action("Go", trigger("t", "Box.Close", sameID))},
		{action("Go", trigger("t", "Box.Close", sameID, "drop_ok = true"))},
		{action("Go", trigger("t", "Box.Close", create))},
		{action("Go", trigger("t", "Box.Lose", create))},
		{invariant(`when = ["A", "B"]`, `assert = "n > 0"`), invariant(`assert = "status in ['B', 'A'] => n >= 1"`)},
		{invariant(`assert = "n > 0"`)},
		{invariant(`assert = "never(B)"`), invariant(`assert = "status != 'B'"`)},
		{invariant(`assert = "ordering(A, B)"`)},
		{invariant(`when = ["B"]`, `assert = "no_further_transitions"`), `terminal = ["B"]`},
		{invariant(`assert = "no_further_transitions"`), `terminal = ["A", "B"]`},
		{action("Go") + timeout + "5"},
		{action("Go") + timeout + "6"},
		{
			action("Go", `effect = "trigger t"`, "[[integration]]", `name = "t"`, `trigger = "t"`, `type = "wasm"`, `module = "m"`),
			action("Go", "[[action.triggers]]", `name = "t"`, `kind = "wasm"`, `module = "m"`),
		},
		{action("Go", "[[action.triggers]]", `name = "t"`, `kind = "wasm"`, `module = "other"`)},
		{
			fieldInvariant + `assert = "x == 1 => empty(y)"`,
			fieldInvariant + `when = { field = "x", equals = 1 }` + "\n" + `require = { field = "y", empty = true }`,
		},
		{fieldInvariant + `assert = "x == 2 => empty(y)"`},
		{"[[key]]\nname = \"K\"\nproperties = [\"s\"]"},
		{"strict_action_params = true"},
		{"principal_record = true"},
		{action("Go", `cedar_gate = { principal = "p", resource = "r", action = "a" }`)},
		{action("Go", `record_parent_event = false`)},
		{variable("k", "counter", "1"), variable("k", "counter", `"1"`)},
		{variable("k", "counter", "2")},
		{"[[liveness]]\nname = \"L\"\nreaches = [\"B\"]"},
		{action("Go", `senders = ["timer", "Box"]`), action("Go", `senders = ["Box", "timer"]`)},
		{action("Go", `senders = ["timer", "Box.Close"]`)},
		{action("Go", `senders = []`)},
		{action("Go", trigger("t", "Box.Close", sameID, `on_refusal = "rollback"`))},
		{action("Go", trigger("t", "Box.Close", sameID, `delivery = "async"`))},
		{action("Go") + timeout + "5\ndrop_ok = true"},
		{action("Go", "[[action.triggers]]", `name = "t"`, `kind = "wasm"`, `module = "m"`, "drop_ok = true")},
		{action("Go", "[[action.triggers]]", `name = "t"`, `kind = "wasm"`, `module = "m"`, "cancel_on_exit = true")},
		{variable("k", "counter", "2") + "\nrenamed_from = \"j\""},
		{action("Go", `effect = ["n += 2 * m"]`), action("Go", `effect = ["n += m * 2"]`)},
		{action("Go", `guard = "Box[params.p].status == 'Open' && Box[params.q].status != null"`)},
		{action("Go", `guard = "Box[params.q].status == 'Open' && Box[params.p].status != null"`)},
		{invariant(`assert = "exists(x in Box)"`), invariant(`assert = "count(y in Box where true) > 0"`)},
		{invariant(`assert = "exists(x in T)"`)},
		{invariant(`assert = "exists(x in T where x.s == Id)"`)},
		{invariant(`assert = "exists(x in T where x.s == s)"`)},
		{invariant(`assert = "exists(x in T where x.b)"`)},
		{invariant(`assert = "sum(x in T: x.n) > 0"`)},
		{action("Go") + eventually + `"b"`},
		{action("Go") + eventually + `"c"`},
		{action("Go") + eventually + `"b"` + "\nrelies_on = [\"Go\"]"},
		{action("Go") + eventually + `"b"` + "\nfairness = {}"},
		{action("Go") + eventually + `"b"` + "\nfairness = { weak = [\"Go\"] }"},
		{action("Go") + eventually + `"b"` + "\nfairness = { strong = [\"Go\"] }"},
		{"[[carry]]\nfrom = \"A\"\nset = { n = \"m + 1\" }", "[[carry]]\nfrom = \"A\"\nset = { n = { expr = \"m + 1\" } }"},
		{"[[carry]]\nfrom = \"A\"\nset = { n = \"m + 2\" }"},
		{"[[liveness]]\nname = \"L\"\ncan_reach = [\"B\"]"},
	}
	seen := map[string]string{}
	for _, group := range groups {
		digest := compile(t, box, entity("T", "A B", group[0], vars)).Digest()
		if other, ok := seen[digest]; ok {
			t.Errorf("one digest for\n%s\nand\n%s", other, group[0])
		}
		seen[digest] = group[0]
		for _, body := range group {
			if compile(t, entity("T", "A B", body, vars), box).Digest() != digest {
				t.Errorf("two digests for\n%s\nand\n%s", group[0], body)
			}
		}
	}
}

// Hosts store digests, so a spec that the first release could run keeps the digest that it had there.
func TestDigestIsStableAcrossReleases(t *testing.T) {
	assertEqual(t, must(jit.Compile(os.DirFS("testdata/stable-digest"))).Digest(), "4ecd114e8084f5805d91b11b1618f3235c99878000b29a02b80b204f0087d8f8")
}
