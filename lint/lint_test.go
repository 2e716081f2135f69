package lint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/lint"
	"github.com/temper/temper/spec"
)

// run returns the lints of a directory, less those of the opt-in rules that are not named.
func run(t *testing.T, dir spec.Dir, optIn ...string) []finding.Finding {
	t.Helper()
	set, err := spec.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(lint.Run(set), func(f finding.Finding) bool {
		return !slices.Contains(optIn, f.Rule) &&
			slices.ContainsFunc(lint.Rules, func(r *finding.Rule) bool { return r.OptIn && r.Name == f.Rule })
	})
}

var expectation = regexp.MustCompile(`# ([a-z-]+): (.*?)( -->)?$`)

// A fixture marks each finding on its line, as "# RULE: part of the message or the help". Its heading names the opt-in
// rules that it turns on.
func TestFixtures(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	fired := map[string]bool{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files, expected := fstest.MapFS{}, map[string]string{}
		for _, file := range archive.Files {
			files[file.Name] = &fstest.MapFile{Data: file.Data}
			for i, line := range strings.Split(string(file.Data), "\n") {
				if m := expectation.FindStringSubmatch(line); m != nil {
					expected[fmt.Sprintf("%s:%d: %s", file.Name, i+1, m[1])] = m[2]
				}
			}
		}
		for _, f := range run(t, spec.Dir{FS: files}, strings.Fields(string(archive.Comment))...) {
			key := fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Rule)
			if text, ok := expected[key]; !ok || !strings.Contains(f.Message+"\n"+f.Help, text) || f.Help == "" {
				t.Errorf("%s: unexpected %s: %s (help: %s)", path, key, f.Message, f.Help)
			}
			fired[f.Rule] = true
			delete(expected, key)
		}
		for key, text := range expected {
			t.Errorf("%s: missing %s: %s", path, key, text)
		}
	}
	for _, rule := range lint.Rules {
		if !fired[rule.Name] {
			t.Errorf("no fixture shows %s", rule.Name)
		}
	}
}

func TestOurSpecsAreClean(t *testing.T) {
	if found := run(t, spec.Dir{FS: os.DirFS("../specs")}); len(found) > 0 {
		t.Errorf("got %+v", found)
	}
}

const door = "[automaton]\nname = 'Door'\nstates = ['Shut']\ninitial = 'Shut'\n"

func TestModelFiles(t *testing.T) {
	const start = `<Edmx><DataServices><Schema><EntityType Name="Door"/>
		<EntityContainer><Singleton Type="House.Door"/></EntityContainer>`
	const end = `</Schema></DataServices></Edmx>`
	for model, want := range map[string]string{
		start + end:            "",
		"\ufeff" + start + end: "",
		"<\x00E\x00":           "UTF-16",
		"<html/>":              "Edmx",
		"":                     "cannot read",
		start + `<EntityType Name="Gate"><Annotation Term="V.StateMachine.States" String="Up"/></EntityType>` + end: "Gate states, but it has no spec",
	} {
		found := run(t, spec.Dir{Path: "my specs/", FS: fstest.MapFS{"door.ioa.toml": {Data: []byte(door)}, "model.csdl.xml": {Data: []byte(model)}}})
		if len(found) != min(1, len(want)) || want != "" && !strings.Contains(found[0].Message, want) {
			t.Errorf("%q: got %+v, want %q", model, found, want)
		}
	}
}

func TestLongGuard(t *testing.T) {
	const n = 2000
	var clauses []string
	for i := range n {
		clauses = append(clauses, fmt.Sprintf("n != %d", i))
	}
	text := door + "[[state]]\nname = 'n'\ntype = 'counter'\n[[action]]\nname = 'A'\neffect = ['n += 1']\n" +
		fmt.Sprintf("guard = '%s && n < %d'\n", strings.Join(clauses, " && "), n)
	found := run(t, spec.Dir{FS: fstest.MapFS{"door.ioa.toml": {Data: []byte(text)}}})
	if len(found) != 1 || found[0].Rule != "impossible-guard" || len(found[0].Message) > 200 {
		t.Errorf("got %.500v", found)
	}
}

func TestBeyond(t *testing.T) {
	lints := []finding.Finding{
		{Rule: "impossible-guard", Entity: "Door", Name: "Open"},
		{Rule: "impossible-guard", Entity: "Gate", Name: "Open"},
		{Rule: "redundant-clause", Entity: "Door", Name: "Open"},
	}
	got := lint.Beyond(lints, []finding.Finding{{Rule: "dead-transition", Entity: "Door", Name: "Open"}})
	if len(got) != 2 || got[0].Entity != "Gate" || got[1].Rule != "redundant-clause" {
		t.Errorf("got %+v", got)
	}
}
