package spec_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
)

const door = "[automaton]\nname = \"Door\"\nstates = [\"Closed\", \"Open\"]\ninitial = \"Closed\"\n"

func files(namesAndTexts ...string) spec.Dir {
	fsys := fstest.MapFS{}
	for pair := range slices.Chunk(namesAndTexts, 2) {
		fsys[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return spec.Dir{FS: fsys, Path: "specs"}
}

func TestDirectoryWithoutSpecsErrorListsCandidates(t *testing.T) {
	for want, dir := range map[string]spec.Dir{
		"no *.ioa.toml file in specs":                       files("cross-invariants.toml", "", ".#door.ioa.toml", door),
		"if door.toml is a spec":                            files("door.toml", door),
		"there are specs in " + filepath.Join("specs", "a"): files("a/door.ioa.toml", door),
	} {
		if _, err := spec.Load(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for path, want := range map[string]string{"missing": "cannot read the specs directory", "doc.go": "doc.go is a file"} {
		if _, err := spec.LoadDirs(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestADirectoryGivenTwiceIsReadOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mes spécs")
	if err := os.CopyFS(dir, files("door.ioa.toml", door).FS); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Dir(dir))
	if set := load(t, dir, "mes spécs/"); len(set.Files) != 1 || len(set.Findings) != 0 {
		t.Errorf("read %d files, found %v", len(set.Files), set.Findings)
	}
}

func TestWhatIsNotCheckedIsListed(t *testing.T) {
	set, err := spec.Load(files(
		"door.ioa.toml", door+"[[field_invariant]]\nname = \"A\"\nassert = \"!empty(a)\"\n", "cross-invariants.toml", "",
		"policies/door.cedar", "", "old/a.ioa.toml", "", "old/b.ioa.toml", "", "door.ioa.toml.bak", "", "temper.toml", "",
	))
	if err != nil {
		t.Fatal(err)
	}
	want := "1 field invariant; specs/cross-invariants.toml; 1 policy file under specs; 2 specs in subdirectories of specs; " +
		"specs/door.ioa.toml.bak, which is not read because of its name"
	if got := filepath.ToSlash(strings.Join(set.NotChecked, "; ")); got != want {
		t.Errorf("got %s", got)
	}
}

func TestLimits(t *testing.T) {
	guard := func(text string) string { return door + "[[action]]\nname = \"A\"\nguard = \"" + text + "\"\n" }
	nest := func(before, middle, after string, n int) string {
		return strings.Repeat(before, n) + middle + strings.Repeat(after, n)
	}
	for name, c := range map[string]struct{ source, rule string }{
		"size":           {strings.Repeat("#", spec.MaxFileSize+1), "too-large"},
		"arrays":         {"a = " + nest("[", "", "]", 100), "too-large"},
		"very deep":      {"a = " + nest("{a=", "1", "}", 100_000), "too-large"},
		"dotted keys":    {nest("a.", "a = 1", "", 100), "too-large"},
		"parentheses":    {guard(nest("(", "true", ")", 64)), "too-large"},
		"at the limit":   {guard(nest("(", "true", ")", 63)), ""},
		"negations":      {guard(nest("!", "true", "", 100_000)), "too-large"},
		"implications":   {guard(nest("true => ", "true", "", 100)), "too-large"},
		"sum":            {guard(nest("1 + ", "1 > 0", "", 64)), "too-large"},
		"long and level": {guard(nest("1 > 0 && ", "true", "", 10_000)), ""},
		"UTF-16":         {"\xff\xfe[\x00a\x00", "syntax"},
		"Latin-1":        {"# caf\xe9\n" + door, "syntax"},
	} {
		var rules []string
		for _, f := range spec.LoadSources(map[string][]byte{"a.ioa.toml": []byte(c.source)}).Findings {
			rules = append(rules, f.Rule)
		}
		if got := strings.Join(rules, " "); got != c.rule {
			t.Errorf("%s: got %q, want %q", name, got, c.rule)
		}
	}
}

func TestTooManyFiles(t *testing.T) {
	set, err := spec.Load(generateSpecs(spec.MaxFiles + 1))
	if err != nil || len(set.Findings) != 1 || set.Findings[0].Rule != "too-large" || len(set.Entities) > 0 {
		t.Errorf("got %v, %v", set.Findings, err)
	}
}

func TestOccurrencesCoverNamesInsideStrings(t *testing.T) {
	set := spec.LoadSources(map[string][]byte{"door.ioa.toml": []byte(door + `[[state]]
name = "n"
type = "counter"
[[action]]
name = "Turn"
params = ["by"]
guard = "n < params.by && Door[next].status == 'Open'"
effect = "schedule('Turn', 1)"
`)})
	var got []string
	for _, name := range set.Files[0].Names {
		if text := covered(set, name.At); text != name.Name || name.Entity != "Door" {
			t.Errorf("%+v covers %q", name, text)
		}
		got = append(got, fmt.Sprintf("%02d %s %s %t", name.At.Line, name.Kind, name.Name, name.Declares))
	}
	slices.Sort(got)
	want := []string{
		"02 entity type Door true", "03 state Closed true", "03 state Open true", "04 state Closed false",
		"06 variable n true", "09 action Turn true", "10 parameter by true", "11 entity type Door false",
		"11 parameter by false", "11 state Open false", "11 variable n false", "11 variable next false", "12 action Turn false",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEachKeyOfAVariantIsDescribed(t *testing.T) {
	seen := map[*spec.Table]bool{}
	var check func(*spec.Table)
	check = func(schema *spec.Table) {
		if schema == nil || seen[schema] {
			return
		}
		seen[schema] = true
		for _, key := range schema.Keys {
			if key.Doc == "" || (key.Shape >= spec.TableShape) != (key.Table != nil) {
				t.Errorf("%s: the key %s lacks its doc or its table", schema.Title, key.Name)
			}
			check(key.Table)
		}
		for _, variant := range schema.Variants {
			for name := range strings.SplitSeq(strings.Join(slices.Concat(variant.Needs, variant.Takes), "|"), "|") {
				if name != "" && schema.Key(name) == nil {
					t.Errorf("%s: %s lists the unknown key %s", schema.Title, variant.Name, name)
				}
			}
		}
	}
	check(spec.FileSchema)
	check(spec.CrossInvariantsSchema)
}

func TestSnakeCase(t *testing.T) {
	for name, want := range map[string]string{"FileVersion": "file_version", "owner_id": "owner_id", "HTTPRoute": "http_route", "Owner_Id": "owner_id"} {
		if got := spec.SnakeCase(name); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func generateSpecs(n int) spec.Dir {
	var all []string
	for i := range n {
		all = append(all, fmt.Sprintf("%d.ioa.toml", i), strings.Replace(door, "Door", fmt.Sprint("Door", i), 1)+actions(6))
	}
	return files(all...)
}

func actions(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "[[state]]\nname = \"n%d\"\ntype = \"counter\"\ninitial = 0\n", i)
		fmt.Fprintf(&text, "[[action]]\nname = \"A%[1]d\"\nfrom = [\"Closed\"]\nguard = \"n%[1]d < 3\"\neffect = [\"n%[1]d += 1\"]\n", i)
	}
	return text.String()
}

func benchmarkLoad(b *testing.B, name string, dir spec.Dir) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			set, err := spec.Load(dir)
			if err != nil || len(ir.Compile(set).Entities) == 0 {
				b.Fatal(err, set)
			}
		}
	})
}

func BenchmarkLoadAndCompile(b *testing.B) {
	benchmarkLoad(b, "files=1000", generateSpecs(1000))
	for _, n := range []int{1000, 10_000} {
		benchmarkLoad(b, fmt.Sprint("actions=", n), files("a.ioa.toml", door+actions(n)))
		guard := "[[action]]\nname = \"B\"\nguard = \"" + strings.Repeat("Id != 'é' && ", 10*n) + "true\""
		benchmarkLoad(b, fmt.Sprint("clauses=", 10*n), files("a.ioa.toml", door+guard))
	}
	if dir := filepath.Join(shared, "corpus/tables/katagami-commons"); exists(dir) {
		benchmarkLoad(b, "katagami-commons", spec.Dir{FS: os.DirFS(dir)})
	}
}

func TestDocumentedExampleLoads(t *testing.T) {
	manual, err := os.ReadFile("../docs/spec-language.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(manual), "```toml")
	example, _, _ = strings.Cut(example, "```")
	if set := spec.LoadSources(map[string][]byte{"order.ioa.toml": []byte(example)}); set.Entity("Order") == nil {
		t.Error(set.Findings)
	}
}
