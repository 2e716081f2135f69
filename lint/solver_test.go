package lint_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/temper/temper/jit"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/value"
)

var (
	atoms = strings.Split("n > 1|n == 0|n + i <= 1|i + n >= 2|2 * n != i|i < 0|n < i|i <= n|b|empty(xs)|'a' in xs|len(xs) >= 1|s == 'a'|T[r].s != 1|empty(s)|"+
		"s == null|s in ['a', '']|status == 'A'|T[r].status == 'A'|T[r].status != 'B'|T[r].status != null|T[r].n > 0|T[r].n <= 0|T[r].s >= 1|T[r].s <= 1|T[r].s == 1", "|")
	fieldValues = map[string][]string{
		"n": {"0", "1", "2"}, "i": {"-1", "0", "1", "2"}, "b": {"true", "false"}, "xs": {"[]", `["a"]`, `["b"]`},
		"s": {"null", `""`, `"a"`, `"b"`, "1", "1.0", "[]"}, "r": {`""`, `"1"`, `"9"`, `["1", "2"]`, `["2", "9"]`},
	}
)

func randomCondition(rng *rand.Rand, depth int) string {
	switch choice := rng.IntN(5); {
	case depth == 0 || choice < 2:
		return atoms[rng.IntN(len(atoms))]
	case choice == 2:
		return "!(" + randomCondition(rng, depth-1) + ")"
	}
	return "(" + randomCondition(rng, depth-1) + []string{" && ", " || ", " => "}[rng.IntN(3)] + randomCondition(rng, depth-1) + ")"
}

func randomRecord(t *testing.T, rng *rand.Rand, entity *jit.Entity, id string) *jit.Record {
	t.Helper()
	fields := map[string]value.Value{}
	for _, name := range []string{"n", "i", "b", "xs", "s", "r"} {
		var v value.Value
		if err := v.UnmarshalJSON([]byte(fieldValues[name][rng.IntN(len(fieldValues[name]))])); err != nil {
			t.Fatal(err)
		}
		fields[name] = v
	}
	record, err := entity.Restore(id, []string{"A", "B"}[rng.IntN(2)], fields)
	if err != nil {
		t.Fatal(err)
	}
	return record
}

// The runtime is the oracle: it must refuse each guard that the lint calls impossible.
func TestImpossibleGuardIsNeverAccepted(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	text := "[automaton]\nname = 'T'\nstates = ['A', 'B']\ninitial = 'A'\n"
	for name, kind := range map[string]string{"n": "counter", "i": "int", "b": "bool", "xs": "list", "s": "string"} {
		text += fmt.Sprintf("[[state]]\nname = %q\ntype = %q\n", name, kind)
	}
	for i := range 600 {
		clauses := make([]string, 5)
		for j := range clauses {
			clauses[j] = randomCondition(rng, 2)
		}
		text += fmt.Sprintf("[[action]]\nname = 'Go%d'\nguard = %q\n", i, strings.Join(clauses, " && "))
	}
	files := fstest.MapFS{"t.ioa.toml": {Data: []byte(text)}}
	tables, err := jit.Compile(files)
	if err != nil {
		t.Fatal(err)
	}
	entity := tables.Entities()[0]
	impossible := map[string]string{}
	for _, f := range run(t, spec.Dir{FS: files}) {
		if f.Rule == "impossible-guard" {
			impossible[f.Name] = f.Message
		}
	}
	if len(impossible) < 50 {
		t.Fatalf("only %d guards are reported", len(impossible))
	}
	for range 1000 {
		var world jit.Memory
		for _, id := range []string{"1", "2"} {
			if err := world.Add(randomRecord(t, rng, entity, id)); err != nil {
				t.Fatal(err)
			}
		}
		record := randomRecord(t, rng, entity, "0")
		for _, action := range entity.Actions() {
			if message := impossible[action.Name()]; message != "" && action.Can(record, nil, &world).Accepted() {
				t.Fatalf("%s, but it is accepted with %v", message, record.Fields())
			}
		}
	}
}
