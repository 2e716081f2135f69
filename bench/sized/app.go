package sized

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

// App is the type Main, of these sizes, and as many more of the usual size as make up Files: Peer1, Peer2 and so on.
// Each has the actions Tick, Guarded (Clauses and Constants), Blocked (the same, then a false clause), Fan (Triggers,
// to the Peer1 "peer"), Rotate (a list of Items), and Step0 onwards.
type App struct{ Files, Actions, States, Variables, Triggers, Clauses, Constants, Items int }

// Usual is about the size of a real app.
var Usual = App{Files: 10, Actions: 30, States: 10, Variables: 10, Triggers: 3, Clauses: 3, Constants: 10, Items: 10}

// Each runs a benchmark on a small app, on the usual one, and on that grown 10 and 100 times in each direction.
func Each(b *testing.B, run func(*testing.B, App)) {
	b.Run("small", func(b *testing.B) { run(b, App{2, 2, 2, 1, 1, 1, 1, 1}) })
	b.Run("usual", func(b *testing.B) { run(b, Usual) })
	for i, direction := range strings.Fields("files actions states variables triggers clauses constants items") {
		for _, times := range []int{10, 100} {
			a := Usual
			size := []*int{&a.Files, &a.Actions, &a.States, &a.Variables, &a.Triggers, &a.Clauses, &a.Constants, &a.Items}[i]
			*size *= times
			b.Run(fmt.Sprint(direction, "=", *size), func(b *testing.B) { run(b, a) })
		}
	}
}

// MainFile is the name of Main's spec.
const MainFile = "main.ioa.toml"

// Specs returns the files.
func (a App) Specs() fstest.MapFS {
	files := fstest.MapFS{MainFile: {Data: a.spec("Main")}}
	for i := 1; i < a.Files; i++ {
		files[fmt.Sprintf("peer%d.ioa.toml", i)] = &fstest.MapFile{Data: Usual.spec(fmt.Sprint("Peer", i))}
	}
	return files
}

func (a App) spec(name string) []byte {
	text := fmt.Appendf(nil, "[automaton]\nname = %q\nstates = [%s]\ninitial = \"S0\"\n", name, repeat(a.States, `"S%d"`, ", "))
	table := func(header, name, format string, args ...any) {
		text = fmt.Appendf(fmt.Appendf(text, "\n[[%s]]\nname = %q\n", header, name), format+"\n", args...)
	}
	for i := range a.Variables {
		table("state", fmt.Sprint("n", i), "type = \"counter\"\ninitial = 0")
	}
	table("state", "items", "type = \"list\"\ninitial = [%s]", repeat(a.Items, `"item%d"`, ", "))
	table("state", "label", "type = \"string\"\ninitial = \"label%d\"", a.Constants-1)
	table("state", "peer", "type = \"string\"\ninitial = \"peer\"")
	guard := fmt.Sprintf("%s && label in [%s]", repeat(a.Clauses, "n0 != 1%09d", " && "), repeat(a.Constants, "'label%d'", ", "))
	table("action", "Tick", `effect = ["n0 += 1"]`)
	table("action", "Reset", "effect = [%s]", repeat(a.Variables, `"n%d = 0"`, ", "))
	table("action", "Rotate", `effect = ["append(items, 'item')", "remove_at(items, 0)"]`)
	table("action", "Guarded", "guard = %q", guard)
	table("action", "Blocked", "guard = %q", guard+" && len(items) == 0")
	table("action", "Fan", "")
	for i := range a.Triggers {
		table("action.triggers", fmt.Sprint("tell", i),
			"kind = \"entity\"\ntarget_entity = \"Peer1\"\ntarget_action = \"Tick\"\nresolve_target = { kind = \"field\", id_field = \"peer\" }")
	}
	for i := range a.Actions {
		table("action", fmt.Sprint("Step", i), "from = [\"S%d\"]\nto = \"S%d\"\nguard = \"n%d < 100\"\neffect = [\"n%[3]d += 1\"]",
			i%a.States, (i+1)%a.States, i%a.Variables)
	}
	return text
}

func repeat(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}
