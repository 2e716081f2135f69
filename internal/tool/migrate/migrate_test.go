package migrate

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/spec"
)

const path = "box.ioa.toml"

func read(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func migrated(t *testing.T, text string) (string, map[Reason][]Location) {
	t.Helper()
	plan, err := Rewrite(map[string][]byte{path: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	if len(plan.Changes) > 0 {
		text = string(plan.Changes[0].New)
	}
	return text, plan.Unmigrated
}

func TestEachLayoutIsRewrittenOnceAndKeepsTheFormOfItsFile(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for name, saved := range map[string]func(string) string{
		"plain": strings.Clone, "CRLF": crlf, "no last line end": strings.TrimSpace,
		"BOM and CRLF": func(text string) string { return byteOrderMark + crlf(text) },
	} {
		want := saved(read(t, "layouts.want.toml"))
		for _, from := range []string{saved(read(t, "layouts.ioa.toml")), want} {
			if got, _ := migrated(t, from); got != want {
				t.Errorf("%s: %s", name, cmp.Diff(want, got))
			}
		}
	}
}

func TestUnmigratedConstructsAreListed(t *testing.T) {
	text := read(t, "layouts.ioa.toml")
	at := func(part string) []Location {
		return []Location{{path, linesAt(text, []int{strings.Index(text, part)})}}
	}
	want := map[Reason][]Location{
		leftType: at("float"), leftEmit: at("Packed"), leftText: at("it's"), leftSpawn: at("spawn"),
		leftTrigger: at("Bell"), leftInvariant: at("no_further"),
	}
	if _, left := migrated(t, text); !cmp.Equal(want, left) {
		t.Error(cmp.Diff(want, left))
	}
}

func TestEquivalentDetectsChangesOutsideTheDigest(t *testing.T) {
	text := read(t, "layouts.ioa.toml")
	for _, edit := range [][2]string{
		{"max = 9", "max = 8"}, {`"Packed"`, `"Filled"`}, {"GoneIsFinal", "Final"}, {"# gross", ""}, {`"Input"`, `"internal"`},
	} {
		if equivalent(path, text, strings.Replace(text, edit[0], edit[1], 1)) {
			t.Errorf("%q passes for %q", edit[1], edit[0])
		}
	}
}

func TestAFileWhoseRewriteWouldDifferIsLeftWhole(t *testing.T) {
	// In a table of dotted keys, the new `initial` would land outside its table.
	const text = "state.name = 'n'\nstate.type = 'uint64'\n[automaton]\nname = 'A'\nstates = ['S']\ninitial = 'S'\n"
	if got, left := migrated(t, text); got != text || len(left[leftFile]) != 1 {
		t.Errorf("got %s, leaving %v", got, left)
	}
}

func FuzzRewriteIsEquivalentAndIdempotent(f *testing.F) {
	f.Add(read(f, "layouts.ioa.toml"))
	f.Fuzz(func(t *testing.T, text string) {
		once, _ := migrated(t, text)
		twice, _ := migrated(t, once)
		load := func(text string) []string {
			return semanticFingerprint(spec.LoadSources(map[string][]byte{path: []byte(text)}))
		}
		if once != twice || !cmp.Equal(load(text), load(once)) {
			t.Errorf("first run:\n%s\nsecond run:\n%s", once, twice)
		}
	})
}
