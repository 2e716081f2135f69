package spec_test

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
)

// A fixture states each finding on its line as `# want RULE at TEXT: MESSAGE`. The finding's position must start with
// TEXT, and its message or help must hold MESSAGE.
var wantPattern = regexp.MustCompile(`^(\S+) at (.*?): (.*?) ?$`)

func fixtures(t testing.TB) []string {
	dirs, err := filepath.Glob("testdata/findings/*")
	if err != nil || len(dirs) == 0 {
		t.Fatal("no fixtures", err)
	}
	return dirs
}

func load(t testing.TB, dirs ...string) *spec.Set {
	t.Helper()
	set, err := spec.LoadDirs(dirs...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func covered(set *spec.Set, at finding.Position) string {
	line := []rune(strings.Split(string(set.Sources[at.File]), "\n")[at.Line-1])
	return string(line[at.Column-1 : at.EndColumn-1])
}

func TestFixturesGiveExactlyTheFindingsThatTheyState(t *testing.T) {
	for _, dir := range fixtures(t) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			set := load(t, dir)
			left := slices.Clone(set.Findings)
			for file, source := range set.Sources {
				for i, line := range strings.Split(string(source), "\n") {
					for _, want := range strings.Split(line, "# want ")[1:] {
						parts := wantPattern.FindStringSubmatch(want)
						found := slices.IndexFunc(left, func(f finding.Finding) bool {
							return f.File == file && f.Line == i+1 && f.Rule == parts[1] &&
								strings.HasPrefix(covered(set, f.Position), parts[2]) && strings.Contains(f.Message+" "+f.Help, parts[3])
						})
						if found < 0 {
							t.Errorf("%s:%d: missing %s", file, i+1, want)
							continue
						}
						left = slices.Delete(left, found, found+1)
					}
				}
			}
			for _, f := range left {
				t.Errorf("%s:%d: unexpected %s at %s: %s (%s)", f.File, f.Line, f.Rule, covered(set, f.Position), f.Message, f.Help)
			}
		})
	}
}

func TestOnlyFilesWithoutErrorsLoad(t *testing.T) {
	for dir, want := range map[string]string{"follow-on": "Archive Door", "links": "Archive Box", "loose": "Door", "idle-keys": "Door Lid", "keys": ""} {
		var names []string
		for _, e := range load(t, "testdata/findings/"+dir).Entities {
			names = append(names, e.Name.Text)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: loaded %q, want %q", dir, got, want)
		}
	}
}

func TestEachFixRemovesItsFinding(t *testing.T) {
	fixes := 0
	for _, dir := range fixtures(t) {
		set := load(t, dir)
		for _, f := range set.Findings {
			if f.Fix == nil {
				continue
			}
			fixes++
			lines := strings.Split(string(set.Sources[f.File]), "\n")
			line := []rune(lines[f.Fix.Line-1])
			lines[f.Fix.Line-1] = string(line[:f.Fix.Column-1]) + f.Fix.Text + string(line[f.Fix.EndColumn-1:])
			sources := maps.Clone(set.Sources)
			sources[f.File] = []byte(strings.Join(lines, "\n"))
			for _, after := range spec.LoadSources(sources).Findings {
				if after.File == f.File && after.Line == f.Line && after.Column == f.Column {
					t.Errorf("%s:%d: after the fix %q: %s", f.File, f.Line, f.Fix.Text, after.Message)
				}
			}
		}
	}
	if fixes < 15 {
		t.Errorf("only %d findings have a fix", fixes)
	}
}

func TestByteOrderMarkAndCRLFChangeNothing(t *testing.T) {
	for _, dir := range fixtures(t) {
		plain, saved := load(t, dir), map[string][]byte{}
		for file, source := range plain.Sources {
			saved[file] = []byte("\uFEFF" + strings.ReplaceAll(string(source), "\n", "\r\n"))
		}
		if diff := cmp.Diff(plain.Findings, spec.LoadSources(saved).Findings); diff != "" {
			t.Errorf("%s: %s", dir, diff)
		}
	}
}
